// The contract between Hitch and an adapter.
import type { Answers, Decision, Event } from '../core/events';
import type { Log } from '../core/log';
import type { ResolvedProfile } from '../core/profile';

export interface Model {
  id: string;
  label: string;
  detail?: string;
}

export interface Prompt {
  /** What Hitch adds. Each goes in a block of its own, before the user's words. */
  context: string[];
  text: string;
}

/**
 * A live conversation. It is an event stream, not request and reply: outcomes arrive through `Launch.emit`.
 * The harness is set up to ask before every edit and command, and the session answers by its mode.
 */
export interface Connection {
  /** False if there was no thread to resume, or the harness could not resume it and began a new one. */
  readonly resumed: boolean;
  /** The models on offer. Empty if the harness does not say. */
  models(): Promise<Model[]>;
  /** Applies from the next prompt on. @throws FailureError if the harness refuses it. */
  setModel(id: string): Promise<void>;
  /** Call only between turns. A `turn-start` follows, then a `turn-end` or `closed`, whatever goes wrong. */
  prompt(prompt: Prompt): void;
  /** Ids that are no longer open are ignored, here and in `answer`. */
  decide(id: string, decision: Decision): void;
  /** Without answers, the agent is told that the user skipped the question. */
  answer(id: string, answers?: Answers): void;
  /** Asks the harness to end the turn and its commands. A `turn-end` with status `stopped` follows. */
  interrupt(): void;
  /** Ends the process and all that it started, in under 4 s. Never rejects; no event follows the call. */
  close(): Promise<void>;
}

export interface Launch {
  profile: ResolvedProfile;
  /** The program, as an absolute path, and its leading arguments. */
  command: [string, ...string[]];
  /** Real paths. The first is the working directory; the agent may work in the others too. */
  folders: [string, ...string[]];
  /** The harness's private config home. It exists, and other profiles and windows share it. */
  home: string;
  /** The environment to start from, with the profile's own `env` applied. */
  env: Record<string, string>;
  /** The id of an earlier `thread` event. */
  resume?: string;
  /** With `resume`: go on in a copy of that thread, cut back to this `at`. The thread itself stays as it is. */
  forkAt?: string;
  /** Gives up starting: `connect` ends the process and rejects. */
  signal: AbortSignal;
  emit: (event: Event) => void;
  log: Log;
}

/** A command for the user to watch in a terminal. */
export interface TerminalCommand {
  command: [string, ...string[]];
  env: Record<string, string>;
}

export interface Capabilities {
  /** Prompts that start with "/" are the harness's own commands, and are sent without context. */
  slashCommands: boolean;
  /** The reason for a rejection always reaches the model. If not, it goes with the next prompt. */
  rejectReasons: boolean;
}

export interface Harness {
  id: string;
  name: string;
  /** Absent for a harness that only a profile's `command` can name. */
  program?: { name: string; minVersion: string; installUrl: string };
  capabilities: Capabilities;
  /** The CLI's own sign-in, for the same login that `connect` uses. */
  signIn?(launch: Pick<Launch, 'command' | 'home' | 'env'>): TerminalCommand;
  /** Makes no model call. @throws FailureError, also for a profile field that this harness cannot honour. */
  connect(launch: Launch): Promise<Connection>;
}
