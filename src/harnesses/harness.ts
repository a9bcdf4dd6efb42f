// The contract between Hitch and an adapter.
import type { SlashCommand } from '../core/attachments';
import type { Answers, Decision, Event } from '../core/events';
import type { Log } from '../core/log';
import type { ProviderApi, ResolvedProfile } from '../core/profile';

export interface Model {
  id: string;
  label: string;
  detail?: string;
  /** The values that `effort` takes with this model, from least to most, if the harness says. */
  efforts?: string[];
}

/** What the CLI says of its credentials, without trying them. */
export interface Login {
  state: 'signed-in' | 'signed-out' | 'unknown';
  /** What the next request is billed to. */
  payer?: 'subscription' | 'key';
  /** A few words for the user, such as the plan, the providers, or the variable that holds the key. Never a secret. */
  detail?: string;
}

export interface Prompt {
  /** What Hitch adds. Each goes in a block of its own, before the user's words. */
  context: string[];
  text: string;
  /** `data` is base64. */
  images?: { mimeType: string; data: string }[];
}

/**
 * A live conversation. It is an event stream, not request and reply: outcomes arrive through `Launch.emit`.
 * The harness is set up to ask before every edit and command, and the session answers by its mode.
 */
export interface Connection {
  /** False if there was no thread to resume, or the harness could not resume it and began a new one. */
  readonly resumed: boolean;
  /** It has said that it cannot resume a conversation. */
  readonly forgetful?: boolean;
  /** The models on offer. Empty if the harness does not say. */
  models(): Promise<Model[]>;
  /** Applies from the next prompt on. @throws FailureError if the harness refuses it. */
  setModel(id: string): Promise<void>;
  /** Applies from the next prompt on, and outlasts `setModel` if it can. @throws FailureError if it is refused. */
  setEffort(effort: string): Promise<void>;
  /** Makes no model call. */
  login(): Promise<Login>;
  /** The model's window in tokens, if the harness knows it before the first prompt. Makes no model call, never rejects. */
  contextSize?(): Promise<number | undefined>;
  /** Whether "/name" is one of the harness's own commands, or may be. Such a prompt is sent without context. */
  isCommand?(name: string): boolean | Promise<boolean>;
  /** Call only between turns. A `turn-start` follows, then a `turn-end` or `closed`, whatever goes wrong. */
  prompt(prompt: Prompt): void;
  /** Its commands and skills, each of which `isCommand`. Makes no model call. */
  commands?(): Promise<SlashCommand[]>;
  /**
   * Adds a message to the running turn, which does not end before the model has had it. Resolves to false, with
   * nothing delivered, if the turn is over or cannot take it. Without this, Hitch stops the turn and prompts anew.
   */
  steer?(prompt: Prompt): Promise<boolean>;
  /**
   * Has the harness shorten its history, as a turn like that of `prompt`. A `notice` says what came of it, and `limits`
   * gives the new context if that is known. Without this, Hitch starts the harness afresh with a summary of its own.
   */
  compact?(): void;
  /** Ids that are no longer open are ignored, here and in `answer`. */
  decide(id: string, decision: Decision): void;
  /** Without answers, the agent is told that the user skipped the question. */
  answer(id: string, answers?: Answers): void;
  /** Asks the harness to end the turn and its commands. A `turn-end` with status `stopped` follows. */
  interrupt(): void;
  /** Ends the process and all that it started, in under 4 s. Never rejects; no event follows the call. */
  close(): Promise<void>;
}

export interface Installation {
  /** It asks for nothing that the harness `lacks`. Its `skills` are folders that exist, and its paths are absolute. */
  profile: ResolvedProfile;
  /** The program, as an absolute path, and its leading arguments. */
  command: [string, ...string[]];
  /**
   * The private config home of the harness and the profile's account. It exists, and other profiles and windows share
   * it. With `home: "user"` the CLI is not pointed at it, and it only holds files that Hitch makes for the CLI.
   */
  home: string;
  /** The environment to start from, with the profile's own `env` applied. */
  env: Record<string, string>;
}

export interface Launch extends Installation {
  /** Real paths. The first is the working directory; the agent may work in the others too. */
  folders: [string, ...string[]];
  /** The id of an earlier `thread` event. */
  resume?: string;
  /** With `resume`: go on in a copy of that thread, cut back to this `at`. The thread itself stays as it is. */
  forkAt?: string;
  /** Once `close` has resolved, no file of the harness holds any of the conversation. It is never resumed. */
  ephemeral?: boolean;
  /** Gives up starting: `connect` ends the process and rejects. */
  signal: AbortSignal;
  emit: (event: Event) => void;
  log: Log;
}

/** A command for the user to watch in a terminal. */
export interface TerminalCommand {
  command: [string, ...string[]];
  env: Record<string, string>;
  /** What the user must do there, where the command does not say. */
  hint?: string;
}

export interface Capabilities {
  /** It has commands of its own, and its connection has `isCommand`. */
  slashCommands: boolean;
  /** The reason for a rejection reaches the model at once, or only that for an edit. Others go with the next prompt. */
  rejectReasons: boolean | 'edits';
  /** The values of `provider.api` that it speaks. */
  apis: readonly ProviderApi[];
  /** It serves many vendors' models, so a `provider.apiKey` alone does not say whose key it is. */
  anyVendor?: boolean;
}

/** What a profile can ask of a harness, beyond a model and an environment. */
export type Demand =
  | 'provider'
  | 'effort'
  | 'home: private'
  | 'account'
  | 'projectConfig: true'
  | 'projectConfig: false'
  | 'instructions'
  | 'systemPrompt'
  | 'skills'
  | 'mcp'
  | 'tools.builtin: false'
  | 'tools.web: false';

export interface Program {
  name: string;
  minVersion: string;
  installUrl: string;
  /** The vendor's own way to install or update it: a line for a POSIX shell, and one for PowerShell. */
  install: { posix: string; windows: string };
}

export interface Harness {
  id: string;
  name: string;
  /** Absent for a harness that only a profile's `command` can name. */
  program?: Program;
  capabilities: Capabilities;
  /** What it can never honour, each with words that follow "because". The registry refuses such a profile. */
  lacks?: Partial<Record<Demand, string>>;
  /** The CLI's own sign-in, for the same home and login that `connect` uses. `--version` runs in its `env` too. */
  signIn?(installation: Installation): TerminalCommand;
  /** The files of these folders that the CLI would run although the profile has no `projectConfig`. */
  runsRegardless?(folders: readonly string[]): Promise<string[]>;
  /** Makes no model call. @throws FailureError, also for a profile field that this harness cannot honour. */
  connect(launch: Launch): Promise<Connection>;
}
