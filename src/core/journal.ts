// The records of a session's journal. Users keep these on disk: add to them, and never change what one means.
import type { ApprovalOutcome, ApprovalRequest, Remark } from './approval';
import type { Attachment, Message, QueuedMessage } from './attachments';
import type { Check } from './check';
import type { Answers, ContentEvent, Question, TurnEnd } from './events';
import type { Changed, Handoff, Item, SmallDiff } from './items';
import type { Mode } from './mode';
import type { Usage } from './usage';

export const JOURNAL_VERSION = 1;

export interface Settings {
  profile: string;
  /** The user's choices in the chat, which go before the profile's. */
  model?: string;
  effort?: string;
  mode?: Mode;
}

/** A point in a harness's own conversation. */
export interface Thread {
  profile: string;
  harness: string;
  /** Where the harness keeps it, if not in its default private home: "user", or "account:" and the name. */
  home?: string;
  id: string;
  at?: string;
  /** The thread has gone on past `at`, so it must be forked there and not resumed. */
  fork?: boolean;
}

/** The thread of a profile that the session has left. It lacks the rows from `seen` on, and the work from `turn` on. */
export interface Parked extends Thread {
  seen: number;
  turn: string;
}

/** What the agents know. `thread` holds the whole conversation. */
export interface Threads {
  thread?: Thread;
  parked?: Parked[];
}

/** Where a prompt stands in the transcript, and what the agents knew just before it. */
export interface Checkpoint extends Threads {
  turn: string;
  index: number;
}

export interface ReviewComment {
  path: string;
  /** The first line, from 0, when the comment was made. `quote` finds the place again after edits. */
  line: number;
  quote: string[];
  text: string;
  /** The profile whose finding it is. Absent for the user's own. */
  by?: string;
  severity?: string;
}

/** An isolated session's copy. Each of `places` is a folder of the user's, and the one in `dir` that stands for it. */
export interface CopyLayout {
  dir: string;
  places: { from: string; to: string }[];
}

/** What a session is from its start. */
export interface Nature {
  copy?: CopyLayout;
  /** The id of the session or the race that it belongs to. */
  parent?: string;
  /** Whatever the mode, all that would need an approval is refused. */
  readOnly?: boolean;
  /** Its parent's agent started it. `guards` are the folders of all above it, which it must not edit. */
  delegated?: { name: string; depth: number; guards: string[] };
  /** In place of the setting hitch.verify. */
  verify?: { command: string; repairs: number; timeoutSeconds: number };
}

export interface ChangeCount {
  files: number;
  added: number;
  removed: number;
}

export type JournalRecord =
  | ContentEvent
  /** What a session that this one has delegated to has used. */
  | { type: 'usage'; usage: Usage; delegated: true }
  /** `folders` are where the agent works, so in the copy if there is one. */
  | ({ type: 'created'; at: number; folders: string[] } & Nature)
  | { type: 'title'; title: string }
  | { type: 'settings'; settings: Settings }
  | ({ type: 'thread' } & Thread)
  /** Without a prompt, the agent woke by itself. */
  | { type: 'turn-start'; turn: string; at: number; profile: string; prompt?: string; attachments?: Attachment[] }
  /** The rest of the turn, or all of it, is another profile's. What the last one left open is closed. */
  | ({ type: 'handoff' } & Handoff)
  | ({ type: 'steer' } & Message)
  /** All the messages that wait for the end of a turn. */
  | { type: 'queue'; messages: QueuedMessage[] }
  /** The harness's own conversation is given up, and the next prompt begins one with a summary. */
  | { type: 'thread-dropped' }
  /** `cut`: the window went away during the turn. `planned`: its answer was given in Plan mode. */
  | ({ type: 'turn-end'; at: number; cut?: true; planned?: true; changed?: Changed; check?: Check } & TurnEnd)
  /** What a delegated session has handed in for its `outputSchema`. As text, so that secrets in keys are masked too. */
  | { type: 'result'; json: string }
  | { type: 'approval'; request: ApprovalRequest }
  | { type: 'approval-end'; id: string; outcome: ApprovalOutcome; remark?: Remark }
  /** The hashes of all that is allowed for the rest of the session. */
  | { type: 'grants'; keys: string[] }
  /** All the comments that have not been sent yet. */
  | { type: 'comments'; comments: ReviewComment[] }
  /** Something to tell the agent with the next prompt. */
  | { type: 'note'; text: string }
  /** `op` is also the name of the Undo of its `files`. */
  | { type: 'rewind'; op: string; at: number; turn: string; conversation: boolean; files: number }
  /** "Undo Anyway" took back more files for a rewind. If that had done nothing so far, it begins here, of files only. */
  | { type: 'rewind-files'; op: string; at: number; paths: string[] }
  /** These files hold work of turns that the agent no longer remembers. The next prompt says so. */
  | { type: 'diverged'; paths: string[] }
  | { type: 'unrewind'; op: string }
  /** A forked session begins with another's conversation. */
  | ({ type: 'history'; items: Item[]; checkpoints: Checkpoint[] } & Threads)
  | { type: 'question'; id: string; questions: Question[] }
  | { type: 'question-end'; id: string; answers?: Answers }
  /** The tool's whole output is in this file, beside the journal. */
  | { type: 'output-file'; id: string; file: string; bytes: number }
  | { type: 'output-tail'; id: string; text: string }
  | { type: 'tool-diffs'; id: string; diffs: SmallDiff[] }
  /** The user undid the agent's work in these files. The next prompt says so. */
  | { type: 'undone'; paths: string[]; op?: string }
  | { type: 'redone'; paths: string[]; op?: string }
  /** The user has been told of this many lines of the journal that cannot be read. */
  | { type: 'damage'; lines: number }
  /** The agent has been told of all that was undone or noted up to here. */
  | { type: 'told' }
  /** The agent did nothing with its prompt and may have dropped it, so what went with it is to be told again. */
  | { type: 'unheard' };
