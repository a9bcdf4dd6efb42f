// The records of a session's journal. Users keep these on disk: add to them, and never change what one means.
import type { Action, Answers, ContentEvent, Question, TurnEnd } from './events';
import type { Mode } from './mode';

export const JOURNAL_VERSION = 1;

export interface Settings {
  profile: string;
  /** The user's choices in the chat, which go before the profile's. */
  model?: string;
  mode?: Mode;
}

export interface ApprovalFile {
  path: string;
  /** The path as shown: relative, where it is inside the workspace. */
  label: string;
  /** Absent if the result could not be worked out, so that there is no diff. */
  preview?: { kind: 'added' | 'modified' | 'deleted'; added: number; removed: number };
}

export interface ApprovalRequest {
  id: string;
  kind: Action['kind'];
  title: string;
  /** The command, the plan (Markdown) or the tool's input. */
  detail?: string;
  files: ApprovalFile[];
}

/** `stale`: the file changed after the preview was made. `withdrawn`: nobody waits for the answer any more. */
export type ApprovalOutcome = 'allowed' | 'rejected' | 'stale' | 'withdrawn';

export interface ChangeCount {
  files: number;
  added: number;
  removed: number;
}

export type JournalRecord =
  | ContentEvent
  | { type: 'created'; at: number; folders: string[] }
  | { type: 'title'; title: string }
  | { type: 'settings'; settings: Settings }
  | { type: 'thread'; profile: string; harness: string; id: string }
  /** Without a prompt, the agent woke by itself. */
  | { type: 'turn-start'; turn: string; at: number; profile: string; prompt?: string }
  /** `cut`: the window went away during the turn. */
  | ({ type: 'turn-end'; at: number; cut?: true } & TurnEnd)
  | { type: 'approval'; request: ApprovalRequest }
  | { type: 'approval-end'; id: string; outcome: ApprovalOutcome }
  | { type: 'question'; id: string; questions: Question[] }
  | { type: 'question-end'; id: string; answers?: Answers }
  /** The tool's whole output is in this file, beside the journal. */
  | { type: 'output-file'; id: string; file: string; bytes: number }
  /** The user undid the agent's work in these files. The next prompt says so. */
  | { type: 'undone'; paths: string[] }
  | { type: 'redone'; paths: string[] }
  /** The agent has been told of all that was undone up to here. */
  | { type: 'told' };
