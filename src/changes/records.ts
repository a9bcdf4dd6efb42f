// What the ledger holds. Users keep these records on disk: add to them, and never change what one means.
import { fits, hasShape, type Shapes } from '../runtime/shape';
import type { Move } from './moves';
import type { MarkedPart, Part } from './parts';
import { isState, type FileState } from './state';

/** Paths are relative to the folder, with forward slashes. */
interface Transition {
  path: string;
  before: FileState;
  after: FileState;
}

export interface TurnRef {
  session: string;
  turn: string;
}

export interface Change extends Transition, TurnRef {
  type: 'change';
  id: number;
  at: number;
  owner: 'session' | 'user' | 'unknown';
}

/** Hitch is about to write a file for Undo, Redo or an isolated Keep. Recorded first, so that a kill cannot lose the old bytes. */
export interface Write extends Transition {
  type: 'write';
  op: string;
  at: number;
  /** The record that is to follow once the file is written. If none follows, the writer was killed. */
  next?: Mark | Redo | Applied;
}

/** Cancels the marks that an Undo put on one file. */
export interface Redo {
  type: 'redo';
  op: string;
  path: string;
}

/** Follows the write that brought an isolated session's change into this folder, or took it out again. */
export interface Applied {
  type: 'applied' | 'unapplied';
  /** Of the Keep. */
  op: string;
  session: string;
  path: string;
  /** The Keep was of all files. */
  all?: true;
}

const ADOPTION = 'adopt-';

/** The `op` of a Keep whose writes count as changes of the session that works in the folder. */
export const adoption = (op: string): string => ADOPTION + op;
export const isAdoption = (op: string): boolean => op.startsWith(ADOPTION);

export interface Mark {
  type: 'mark';
  /** Shared by all that one Keep or Undo did. */
  op: string;
  at: number;
  session: string;
  path: string;
  mark: MarkedPart['mark'];
  /** `step` is the id of a run's last change. `done`: none of its parts is open any more. */
  steps: { step: number; parts: Part[]; done: boolean }[];
}

export type LedgerRecord =
  | Change
  | Write
  | Mark
  | ({ type: 'turn-start'; at: number } & TurnRef)
  | { type: 'turn-end'; turn: string }
  /** Folders that a turn made, and the permissions of those that it removed. */
  | ({ type: 'folders'; made: string[]; removed: [path: string, mode: number][] } & TurnRef)
  | Redo
  | Applied
  /** In a copy's ledger: a Keep's marks on one file are cancelled. */
  | { type: 'unmark'; op: string; session: string; path: string }
  /** The user renamed or moved a file or a folder. Earlier records keep the old path. */
  | Move
  /** The session was deleted, so its changes no longer wait for review. */
  | { type: 'released'; session: string }
  /** The user has been told of this many lines of the ledger that cannot be read. */
  | { type: 'damage'; lines: number };

const TURN = { session: 'string', turn: 'string' } as const;
const KEEP = { op: 'string', session: 'string', path: 'string' } as const;
const TRANSITION = { path: 'string', before: isState, after: isState } as const;
const isSteps = (steps: unknown) =>
  Array.isArray(steps) && steps.every((step) => fits(step, { step: 'number', parts: 'array' }));

const SHAPES: Shapes<LedgerRecord> = {
  change: { ...TURN, ...TRANSITION, id: 'number', owner: 'string' },
  write: { ...TRANSITION, op: 'string' },
  mark: { op: 'string', session: 'string', path: 'string', steps: isSteps },
  'turn-start': TURN,
  folders: { ...TURN, made: 'array', removed: 'array' },
  applied: KEEP,
  unapplied: KEEP,
  unmark: KEEP,
  move: { from: 'string', to: 'string' },
};

/** A change that had lost its `before` would read as a new file, which Undo deletes. */
export const isWhole = (record: object): boolean => hasShape(record, SHAPES);
