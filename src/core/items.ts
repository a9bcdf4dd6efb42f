// The rows of a transcript. A row's index is its identity: rows are added at the end, and a rewind starts afresh.
import type { Answers, Question, Todo, ToolCall, ToolStatus, TurnEnd } from './events';
import type { ApprovalOutcome, ApprovalRequest, Remark } from './approval';
import type { Attachment } from './attachments';
import type { Check } from './check';
import { plural } from './plural';
import type { Usage } from './usage';

/** The start of what an edit does to one file. Each line begins with "+", "-" or " ", or is "…" between hunks. */
export interface SmallDiff {
  path: string;
  added: number;
  removed: number;
  /** The first changed line in the new file, from 1. */
  line: number;
  lines: string[];
  /** More follows. */
  cut?: true;
}

/** The work of a sub-agent. `parent` is the row of the call that started it, where that is known. */
export interface Nesting {
  nested?: boolean;
  parent?: number;
}

/** Stands for output that is only in the file. */
export const GAP = '…\n';

export interface ToolItem extends Nesting {
  kind: 'tool';
  call: ToolCall;
  status: 'running' | ToolStatus;
  /** All of the output, or its start if `outputFile` is set. */
  output: string;
  outputFile?: { file: string; bytes: number };
  /** With `outputFile`: the end of the output. It follows on from `output`, unless it starts with `GAP`. */
  tail?: string;
  exitCode?: number;
  diffs?: SmallDiff[];
}

/** The conversation goes on with another profile. `why` is Hitch's reason, and absent if the user chose it. */
export interface Handoff {
  from: string;
  to: string;
  why?: string;
}

/** The files that a turn had changed when it broke off. `paths` has only the first few. */
export interface Changed {
  count: number;
  paths: string[];
}

export type Item =
  | { kind: 'prompt'; text: string; attachments?: Attachment[]; turn: string }
  /** A message that joined a running turn. */
  | { kind: 'steer'; text: string; attachments?: Attachment[] }
  | ({ kind: 'text' | 'thinking'; text: string } & Nesting)
  | ToolItem
  | { kind: 'approval'; request: ApprovalRequest; outcome?: ApprovalOutcome; remark?: Remark }
  | { kind: 'question'; id: string; questions: Question[]; open: boolean; answers?: Answers }
  | { kind: 'todos'; todos: Todo[] }
  | { kind: 'notice'; level: 'info' | 'warning'; text: string }
  | ({ kind: 'handoff' } & Handoff)
  /** Marks a rewind, and offers Redo. */
  | { kind: 'rewound'; op: string; turns: number; files: number }
  /** `planned`: the turn was completed in Plan mode, so its answer is a plan to approve. */
  | {
      kind: 'end';
      end: TurnEnd;
      cut?: true;
      planned?: true;
      /** The one that had the turn last. */
      profile: string;
      /** Those that had it before, and whose tokens are part of `usage`. */
      earlier?: string[];
      usage?: Usage;
      /** Where `usage` includes that of delegated sessions: the part without them. */
      ownUsage?: Usage;
      durationMs: number;
      /** Only if it did not complete. */
      changed?: Changed;
      check?: Check;
    };

export type Patch =
  /** Replaces a row, or adds one if `index` is the number of rows. */
  | { op: 'set'; index: number; item: Item }
  /** Adds to the text of a text or thinking row, or to the output of a tool row. */
  | { op: 'append'; index: number; text: string };

/** A row of a turn that does not show that the agent got the prompt. */
export const isAside = (item: Item | undefined): boolean =>
  item?.kind === 'notice' ||
  item?.kind === 'handoff' ||
  (item?.kind === 'tool' && item.call.fromHitch === true) ||
  (item?.kind === 'approval' && item.request.fromHitch === true);

export function applyPatch(items: Item[], patch: Patch): void {
  const item = items[patch.index];
  if (patch.op === 'set') items[patch.index] = patch.item;
  else if (item?.kind === 'tool') items[patch.index] = { ...item, output: item.output + patch.text };
  else if (item && 'text' in item) items[patch.index] = { ...item, text: item.text + patch.text };
}

export function describeRewind({ turns, files }: { turns: number; files: number }): string {
  const parts = [turns > 0 && plural(turns, 'prompt'), files > 0 && `the changes to ${plural(files, 'file')}`];
  return `Rewound ${parts.filter(Boolean).join(' and ')}.`;
}
