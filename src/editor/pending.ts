// What every session of the workspace has left to review, kept up to date for the trees, the diffs and the chat.
import { window, workspace, type Disposable } from 'vscode';
import type { Selection } from '../changes/keep-undo';
import type { PendingFile } from '../changes/review';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { ChangeCount } from '../core/journal';
import type { Session } from '../sessions/session';
import { setContext } from './context-keys';
import type { Hitch } from './hitch';
import { joinRenames, type Change } from './renamed';
import { uriOf } from './uris';
import { plain } from './words';

const SETTLE_MS = 200;

/** A row of either tree, and what commands are given. */
export interface Target {
  session: Session;
  /** Only this turn's work. */
  turn?: string;
  file?: Change;
}

export type FileTarget = Target & { file: Change };

export const selectionOf = ({ turn, file }: Target): Selection => ({
  turns: turn === undefined ? undefined : [turn],
  files: file && (file.from ? [file.path, file.from.path] : [file.path]),
});

export function countOf(files: PendingFile[]): ChangeCount {
  const sum = (field: 'added' | 'removed') => files.reduce((total, file) => total + file[field], 0);
  return { files: files.length, added: sum('added'), removed: sum('removed') };
}

export class Pending {
  /** A list is different. */
  readonly changed = new Emitter();
  /** The files were looked at again. A baseline may be different even if no list is. */
  readonly refreshed = new Emitter();
  /** Why the changes could not be listed. */
  problem: string | undefined;
  private lists = new Map<Session, Change[]>();
  private byPath = new Map<string, FileTarget[]>();
  private seen = '';
  private running: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private watcher: Disposable | undefined;

  constructor(private readonly hitch: Hitch) {
    const refresh = () => hitch.background(this.refresh());
    hitch.own(
      hitch.sessions.filesChanged.on(refresh),
      hitch.host.folders.damaged.on((text) => void window.showWarningMessage(plain(text))),
      hitch.sessions.changed.on((session) => session ?? refresh()),
      hitch.documents.watch((path) => this.byPath.has(path) || hitch.host.folders.recordings.size > 0),
      // Another window may have kept or undone something.
      window.onDidChangeWindowState(({ focused }) => focused && hitch.background(hitch.reload().then(refresh))),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  /** The sessions with something to review, newest first. */
  sessions(): Session[] {
    return [...this.lists.keys()];
  }

  /** A change is the same object for as long as neither its file nor its marks are different. */
  of(session: Session | undefined): Change[] {
    return (session && this.lists.get(session)) ?? [];
  }

  /** Each session's change to one file. */
  at(path: string | undefined): FileTarget[] {
    return (path !== undefined && this.byPath.get(path)) || [];
  }

  /** One session's change to one file. */
  find(session: string, path: string): FileTarget | undefined {
    return this.at(path).find((target) => target.session.id === session);
  }

  /** In the order of the Changes view. */
  paths(): string[] {
    return [...this.byPath.keys()];
  }

  /** Resolves once the lists show the files as they are now. */
  refresh(): Promise<void> {
    return (this.next ??= this.running.then(() => {
      this.next = undefined;
      return (this.running = this.load());
    }));
  }

  private async load(): Promise<void> {
    const lists = new Map<Session, Change[]>();
    this.problem = undefined;
    for (const session of this.hitch.sessions.list()) {
      try {
        const files = await joinRenames(session, await session.changes.list());
        if (files.length > 0) lists.set(session, files);
      } catch (error) {
        this.problem = `Some changes cannot be listed: ${messageOf(error)}`;
      }
      this.watch();
    }
    this.lists = lists;
    const targets = [...lists].flatMap(([session, files]) => files.map((file) => ({ session, file })));
    this.byPath = Map.groupBy(targets, ({ file }) => file.path);
    const shown = targets.map(({ session, file }) => [session.id, { ...file, sketch: 0, from: file.from?.path }]);
    const now = JSON.stringify([this.problem, shown]);
    if (now !== this.seen) {
      this.seen = now;
      const uris = this.paths().map(uriOf);
      const paths = Object.fromEntries(
        uris.flatMap(({ path, fsPath }) => [[path, true] as const, [fsPath, true] as const]),
      );
      setContext('hitch.pendingPaths', paths);
      setContext('hitch.hasChanges', lists.size > 0);
      this.changed.fire();
    }
    this.refreshed.fire();
    if (lists.size > 0 || this.hitch.host.folders.recordings.size > 0) this.hitch.documents.mergeSoon();
  }

  /** Hand edits, checkouts and stashes change what is pending. This listens to the editor's own watcher. */
  private watch(): void {
    if (this.watcher) return;
    const watcher = (this.watcher = workspace.createFileSystemWatcher('**/*'));
    const soon = () => {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.hitch.background(this.refresh());
      }, SETTLE_MS);
    };
    this.hitch.own(watcher, watcher.onDidChange(soon), watcher.onDidCreate(soon), watcher.onDidDelete(soon));
    this.hitch.own(workspace.onDidSaveTextDocument(soon));
  }
}
