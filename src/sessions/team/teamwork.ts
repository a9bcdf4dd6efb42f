// What a session and its turns know of the tools with which its agent works with others.
import type { Helper } from '../../core/messages';
import type { Tool } from '../../tools/tool';

/** What has ended a wait. `shown` is empty where the wait's own name says it all. */
export interface Happened {
  told: string;
  shown: string;
}

export interface Wait {
  /** Such as "agent-1 or a change to out.log". */
  what: string;
  /** In the session's folders. They may have to be fetched from an environment. */
  files: string[];
  /** Resolves to what has happened, in words for the agent and for the user, or to nothing yet. Never rejects. */
  look(): Promise<Happened | undefined>;
}

export interface Teamwork {
  readonly tools: Tool[];
  /** The agent's own line about what it is doing. */
  readonly status: string | undefined;
  /** The delegated sessions that are at work. */
  readonly helpers: Helper[];
  /** The agent has asked to wait, from when it ends its turn until it is woken. */
  wanted: Wait | undefined;
  /** Call before a turn's end is recorded. Never rejects. */
  endTurn(): Promise<void>;
  stopChildren(): Promise<void>;
}
