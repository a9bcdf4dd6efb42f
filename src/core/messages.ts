// What the extension host and the chat page say to each other. The host owns all state.
import type { QueuedMessage } from './attachments';
import type { ComposerRequest, ComposerUpdate } from './composer';
import type { Answers } from './events';
import type { Failure, Fix } from './failure';
import type { Item, Patch } from './items';
import type { ChangeCount } from './journal';
import type { Meter } from './meter';
import type { Mode } from './mode';
import type { RowRequest } from './row-actions';

/**
 * `queued`: another turn has the folder. `copying`: for an isolated session. `waiting`: for the user's answer.
 * `sleeping`: the agent has asked to wait.
 */
export type Phase =
  'idle' | 'queued' | 'copying' | 'starting' | 'working' | 'checking' | 'waiting' | 'sleeping' | 'stopping';

/** The last turn ended at a limit, and Hitch will run it again by itself. The phase is `idle` meanwhile. */
export interface Countdown {
  /** Epoch milliseconds. */
  until: number;
  /** The one that will be tried. */
  profile: string;
  attempt: number;
  attempts: number;
}

/** A delegated session at work. `asks`: it waits for the user. */
export interface Helper {
  id: string;
  name: string;
  asks: boolean;
}

export interface ChatState {
  /** The session's id. Absent without a folder. */
  session?: string;
  phase: Phase;
  /** What the agent waits for, and its own line about what it is doing. */
  status?: string;
  helpers?: Helper[];
  /** While `queued`: the session whose turn has the folder, if it runs in this window. */
  waitsFor?: { id: string; title: string };
  /** While `queued`: the prompt could go on in a copy at once. */
  canIsolate?: boolean;
  /** Of an isolated session. `applied`: how many of the user's files hold its work. */
  copy?: { ready: boolean; applied: number };
  readOnly?: boolean;
  /** The session's folders, for showing paths inside them as relative. */
  folders: string[];
  /** Absent while Hitch is still looking for agents, and when it found none. */
  profile?: string;
  /** `profile` rests after a limit until then, and prompts go to this one of its `fallback`. */
  standIn?: { profile: string; until: number };
  countdown?: Countdown;
  /** Absent: the harness's default. */
  model?: string;
  effort?: string;
  mode: Mode;
  /** Why no prompt can be sent: no folder, no trust, no agent, a wrong profile. The draft must stay. */
  problem?: Pick<Failure, 'message' | 'fixes'>;
  /** For a newcomer: the known agents and whether each is installed. Absent while Hitch is looking. */
  agents?: { harness: string; name: string; installed: boolean }[];
  /** What this session has left to review. */
  changes: ChangeCount;
  /** How many review comments wait to be sent. */
  comments: number;
  /** While the phase is `idle`, these wait for the user: the last turn was stopped, failed or was cut off. */
  queue: QueuedMessage[];
  meter: Meter;
}

export type HostMessage =
  /** Shows another conversation, or the same one in a page that has just loaded. */
  | { type: 'reset'; items: Item[]; state: ChatState; more?: boolean }
  /** The end of the conversation that the next `reset` brings. Nothing in it can be pressed. */
  | { type: 'glimpse'; items: Item[] }
  /** Rows in the place of their stand-ins. While there are `more`, here or in a reset, the page asks for them. */
  | { type: 'rows'; patches: Patch[]; more: boolean }
  | { type: 'patches'; patches: Patch[] }
  | { type: 'state'; state: ChatState }
  | { type: 'focus' }
  /** Opens the find box, and goes to the first match of `query` from the row `row` on, if there is one. */
  | { type: 'find'; query?: string; row?: number }
  | ComposerUpdate;

export type PageMessage = ChatRequest | ComposerRequest | RowRequest | { type: 'more-rows' };

export type ChatRequest =
  | { type: 'ready' }
  /** The user has clicked or typed in the page, so commands now mean this chat. */
  | { type: 'focused' }
  | { type: 'stop' }
  /** Runs the last turn, which failed, again. */
  | { type: 'retry' }
  /** After a limit: the same with a profile that the user picks, or once the limit has ended. */
  | { type: 'continue-with' }
  | { type: 'retry-at-reset' }
  | { type: 'cancel-countdown' }
  | { type: 'compact' }
  | { type: 'decide'; id: string; allow: boolean; always?: boolean; reason?: string }
  /** `resend` is the prompt as the user has edited it. */
  | { type: 'rewind'; turn: string; resend?: string }
  | { type: 'fork'; turn: string }
  | { type: 'redo'; op: string }
  /** No answers: the user skipped the question. */
  | { type: 'answer'; id: string; answers?: Answers }
  | { type: 'pick'; what: 'profile' | 'model' | 'mode' }
  | { type: 'review'; what: 'open' | 'keep' | 'undo' | 'comments' | 'opinion' }
  /** `new`: start an isolated session. `move`: the prompt that waits goes on in one. */
  | { type: 'copy-action'; what: 'new' | 'move' | 'terminal' | 'patch' | 'unapply' | 'race' }
  | { type: 'fix'; fix: Fix }
  | { type: 'open-preview'; id: string; path: string }
  | { type: 'open-session'; id: string };
