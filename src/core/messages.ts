// What the extension host and the chat page say to each other. The host owns all state.
import type { Answers } from './events';
import type { Failure, Fix } from './failure';
import type { Item, Patch } from './items';
import type { ChangeCount } from './journal';
import type { Mode } from './mode';

/** `queued`: another turn has the folder. `waiting`: for the user's answer. */
export type Phase = 'idle' | 'queued' | 'starting' | 'working' | 'waiting' | 'stopping';

export interface ChatState {
  phase: Phase;
  /** While `queued`: the session whose turn has the folder, if it runs in this window. */
  waitsFor?: { id: string; title: string };
  /** The session's folders, for showing paths inside them as relative. */
  folders: string[];
  /** Absent while Hitch is still looking for agents, and when it found none. */
  profile?: string;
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
}

export type HostMessage =
  /** Shows another conversation, or the same one in a page that has just loaded. */
  | { type: 'reset'; items: Item[]; state: ChatState }
  | { type: 'patches'; patches: Patch[] }
  | { type: 'state'; state: ChatState }
  /** Gives a prompt back to the composer, ahead of whatever is typed there, because it was not delivered. */
  | { type: 'restore'; text: string }
  | { type: 'focus' };

export type PageMessage =
  | { type: 'ready' }
  | { type: 'send'; text: string }
  | { type: 'stop' }
  | { type: 'decide'; id: string; allow: boolean; always?: boolean; reason?: string }
  /** `resend` is the prompt as the user has edited it. */
  | { type: 'rewind'; turn: string; resend?: string }
  | { type: 'fork'; turn: string }
  | { type: 'redo'; op: string }
  /** No answers: the user skipped the question. */
  | { type: 'answer'; id: string; answers?: Answers }
  | { type: 'pick'; what: 'profile' | 'model' | 'mode' }
  | { type: 'review'; what: 'open' | 'keep' | 'undo' | 'comments' }
  | { type: 'fix'; fix: Fix }
  | { type: 'open-preview'; id: string; path: string }
  | { type: 'open-session'; id: string }
  | { type: 'open-file'; path: string }
  | { type: 'open-output'; file: string }
  /** An http, https or mailto link. */
  | { type: 'open-link'; url: string }
  | { type: 'copy'; text: string };
