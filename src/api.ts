// The API that `activate()` returns. It stays compatible: later versions only add to it.
import type { Disposable, Event, Uri } from 'vscode';

export interface HitchApi {
  readonly version: 1;
  /** Rejects if there is no folder, the workspace is untrusted, the profile is wrong or missing, or a tool is wrong. */
  startSession(options?: SessionOptions): Promise<Session>;
  /** This workspace's sessions, newest first. */
  sessions(): Promise<Session[]>;
  /**
   * Gives one prompt to several profiles, each in an isolated session, and resolves to the entries, best first.
   * Rejects like `startSession`, before anything is started. An entry that fails does not stop the rest.
   */
  race(options: RaceOptions): Promise<RaceEntry[]>;
}

export interface RaceOptions {
  prompt: string;
  /** Two to eight. One may repeat. */
  profiles: string[];
  /** As in `SessionOptions`. */
  folder?: Uri;
  /** The shell line that checks each entry. By default that of the setting hitch.verify; "" for none. */
  verify?: string;
}

export interface RaceEntry {
  session: Session;
  result: TurnResult;
  /** Whether it changed files and the check passed. Absent in a race without a check. */
  verified?: boolean;
}

export interface SessionOptions {
  /** By default the user's default profile. */
  profile?: string;
  /** A workspace folder, or a folder inside one. By default the agent works in all of them, starting in the first. */
  folder?: Uri;
  /** The agent works in a private copy of the folder as it is now, and `keep` applies its changes. */
  isolated?: boolean;
  /**
   * Once it is disposed, nothing of the conversation is left, in Hitch or in the harness. Its edits stay, as if kept.
   * If it is isolated, those that were not applied go with its copy.
   */
  ephemeral?: boolean;
  /** The caller's own, served over MCP until the session is disposed. They run unasked in every mode. */
  tools?: Tool[];
  /** Answers what the profile's mode would ask the user. By default the user is asked in the chat. */
  approve?: (approval: Approval) => Promise<boolean>;
}

export interface Tool {
  /** Up to 48 letters, digits and single "_" or "-" between them. */
  name: string;
  description: string;
  /** A JSON schema with `"type": "object"`. `run` gets only input that matches it. */
  inputSchema: object;
  /** May be async. Text goes to the agent as it is, any other value as JSON, and an error's message as a failure. */
  run(input: Record<string, unknown>): unknown;
}

export interface Approval {
  kind: 'edit' | 'command' | 'read' | 'plan' | 'other';
  title: string;
  /** The command line, the plan, the paths to read, or the tool's input. */
  detail?: string;
  /**
   * The files of an edit, each whole. `null` is no file; both sides are absent if the result cannot be told.
   * When Hitch asks whether an agent may run a repository's own code, the kind is `other` and these are its files.
   */
  files: { uri: Uri; before?: string | null; after?: string | null }[];
}

/** Disposing ends the running turn and the agent's process. The history and the pending changes stay, unless it is ephemeral. */
export interface Session extends Disposable {
  readonly id: string;
  /** The agent's answer as it streams. */
  readonly onText: Event<string>;
  /**
   * A failed turn resolves too. A prompt sent during a turn waits for it.
   * With `outputSchema`, a JSON schema, the turn completes only with an `output` that matches it.
   */
  send(prompt: string, options?: { outputSchema?: object }): Promise<TurnResult>;
  stop(): Promise<void>;
  /** What is neither kept nor undone. The URIs are in the user's folder, also if the session is isolated. */
  changes(): Promise<{ uri: Uri; kind: 'added' | 'modified' | 'deleted' }[]>;
  /** With no argument, all files. If the session is isolated, merges the changes into the user's files. */
  keep(uri?: Uri): Promise<ReviewResult>;
  /** If the session is isolated and nothing of it is pending, takes back a `keep` of the same since the last turn. */
  undo(uri?: Uri): Promise<ReviewResult>;
  /** The conversation as Markdown. */
  export(): Promise<string>;
}

export interface TurnResult {
  status: 'completed' | 'stopped' | 'failed';
  /** The last answer. */
  text: string;
  /** The profile that gave it. */
  profile: string;
  error?: { kind: string; message: string };
  /** What the harness does not report is absent. */
  usage?: {
    input?: number;
    output?: number;
    reasoning?: number;
    cacheRead?: number;
    cacheWrite?: number;
    costUsd?: number;
  };
  /** Of the check that hitch.verify names, if that ran. */
  verdict?: 'passed' | 'failed' | 'timeout' | 'unstartable';
  /** Matches `outputSchema`. Only a completed turn has it. */
  output?: unknown;
}

/** The files in both lists were not written, and stay pending. */
export interface ReviewResult {
  conflicts: Uri[];
  failed: { uri: Uri; reason: string }[];
}
