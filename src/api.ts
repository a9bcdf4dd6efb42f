// The API that `activate()` returns. It stays compatible: later versions only add to it.
import type { Disposable, Event, Uri } from 'vscode';

export interface HitchApi {
  readonly version: 1;
  /** Rejects if there is no folder, the workspace is untrusted, or the profile is wrong or missing. */
  startSession(options?: SessionOptions): Promise<Session>;
  /** This workspace's sessions, newest first. */
  sessions(): Promise<Session[]>;
}

export interface SessionOptions {
  /** By default the user's default profile. */
  profile?: string;
  /** A workspace folder, or a folder inside one. By default the agent works in all of them, starting in the first. */
  folder?: Uri;
  /** Answers what the profile's mode would ask the user. By default the user is asked in the chat. */
  approve?: (approval: Approval) => Promise<boolean>;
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

/** Disposing ends the running turn and the agent's process. The history and the pending changes stay. */
export interface Session extends Disposable {
  readonly id: string;
  /** The agent's answer as it streams. */
  readonly onText: Event<string>;
  /** A failed turn resolves too. A prompt sent during a turn waits for it. */
  send(prompt: string): Promise<TurnResult>;
  stop(): Promise<void>;
  /** What is neither kept nor undone. */
  changes(): Promise<{ uri: Uri; kind: 'added' | 'modified' | 'deleted' }[]>;
  /** With no argument, all files. */
  keep(uri?: Uri): Promise<ReviewResult>;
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
}

/** The files in both lists were not written, and stay pending. */
export interface ReviewResult {
  conflicts: Uri[];
  failed: { uri: Uri; reason: string }[];
}
