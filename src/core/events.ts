// What every adapter turns its wire into. Ids are unique within one connection; paths are absolute.
import type { Failure } from './failure';
import type { Usage } from './usage';

export type ToolKind = 'read' | 'search' | 'edit' | 'command' | 'web' | 'agent' | 'other';

export interface ToolCall {
  kind: ToolKind;
  /** What is done, in a word or a short phrase: "Read", "Edit", "Run", or the agent's own title. */
  title: string;
  /** What it is done to, where that is not a file: a command line, a pattern, a URL. */
  subject?: string;
  paths?: string[];
  /** The whole input as text for people: the command, or indented JSON. */
  input?: string;
  /** A step of Hitch's own, such as the user's check. No adapter sets this. */
  fromHitch?: true;
}

export type ToolStatus = 'completed' | 'failed' | 'rejected' | 'cancelled';

export interface ProposedEdit {
  path: string;
  /**
   * What the harness would make of the file, given its text on disk (line endings and BOM included; `null` if
   * absent). Returns `null` for a deletion and `undefined` if the result cannot be told.
   */
  apply: (text: string | null) => string | null | undefined;
}

export type Action =
  /** `amendable`: the edit is of one file, and the decision may give other text for it. */
  | { kind: 'edit'; edits: ProposedEdit[]; amendable?: boolean }
  | { kind: 'command'; command: string }
  | { kind: 'read'; paths: string[] }
  /** The agent wants to leave its own planning and begin. The text is Markdown. */
  | { kind: 'plan'; text: string }
  /** `mcp` is set only where the harness itself says which server's tool this is. */
  | { kind: 'other'; title: string; detail?: string; mcp?: { server: string; tool: string } };

/** `content` is the whole text that the file must hold, line endings and BOM included, in place of the proposal. */
export type Decision = { allow: true; content?: string } | { allow: false; reason: string };

export interface Question {
  text: string;
  options: { label: string; detail?: string }[];
  multiple: boolean;
}

/** For each question, the labels chosen or the user's own words. */
export type Answers = string[][];

export interface Todo {
  text: string;
  status: 'pending' | 'active' | 'done';
}

export interface Limits {
  /** In tokens. `size` is absent if the harness does not know the model's window. */
  context?: { used: number; size?: number };
  /** The subscription's limit that is nearest to its end. `resetsAt` is in epoch milliseconds. */
  plan?: { usedPercent?: number; resetsAt?: number };
}

export type TurnEnd = { status: 'completed' | 'stopped' } | { status: 'failed'; error: Failure };

/** Events that are only shown. They go into the journal as they are. `parent` is the call of a sub-agent. */
export type ContentEvent =
  | { type: 'text' | 'thinking'; id: string; delta: string; parent?: string }
  /** May come again for the same id, as the harness learns more of the call. */
  | { type: 'tool-start'; id: string; call: ToolCall; parent?: string }
  /** Output since the last such event. */
  | { type: 'tool-output'; id: string; delta: string }
  /** `output`, if given, is the whole output and replaces the deltas. */
  | { type: 'tool-end'; id: string; status: ToolStatus; output?: string; exitCode?: number }
  /** The agent's whole to-do list. */
  | { type: 'plan'; todos: Todo[] }
  /** Usage since the last such event: a turn's usage is their sum. */
  | { type: 'usage'; usage: Usage }
  /** A part that is absent stays as it was. */
  | ({ type: 'limits' } & Limits)
  /**
   * `limit`: it tries again because of a limit, and this would be its failure if it gave up now.
   * An attempt comes again when more is known of it.
   */
  | { type: 'retry'; attempt: number; reason: string; delayMs?: number; limit?: Failure; cause?: 'unreachable' }
  | { type: 'notice'; level: 'info' | 'warning'; text: string };

/**
 * Content, approvals and questions come between a `turn-start` and its one `turn-end`, also when the agent starts
 * the turn by itself. The end of a turn closes whatever is still open. After `closed` nothing follows, not even a
 * `turn-end`.
 */
export type Event =
  | ContentEvent
  | { type: 'turn-start' }
  | ({ type: 'turn-end' } & TurnEnd)
  | { type: 'approval'; id: string; toolId?: string; action: Action }
  | { type: 'question'; id: string; questions: Question[] }
  /** The harness no longer waits for this approval or question. */
  | { type: 'withdrawn'; id: string }
  /**
   * The harness's own name for the conversation, once it can be resumed by it. A harness that can fork sends it again
   * before each `turn-end`, with `at` naming the point that the conversation has reached.
   */
  | { type: 'thread'; id: string; at?: string }
  /** The process has gone without being asked to. */
  | { type: 'closed'; error: Failure };
