// One session's changes across all of its folders: what the rest of Hitch uses of this layer.
import { randomUUID } from 'node:crypto';
import { claimFolders, tryClaimFolders, type Release } from '../runtime/lock';
import { isInside, outermost } from '../runtime/paths';
import { unlessAborted } from '../runtime/time';
import { Recording, timed, type Folders } from './folders';
import { keep, undo, type Selection, type UndoOptions } from './keep-undo';
import { patchOf } from './patch';
import { Recorder, type Watcher } from './recorder';
import { pastUndos, redo, type PastUndo } from './redo';
import { Review, type FileReview, type PendingFile, type Scope, type TurnChange } from './review';
import { emptyOutcome, type Outcome } from './writer';

interface PatchOptions {
  scope?: Scope;
  forReading?: boolean;
}

export class FolderBusy extends Error {}

export class SessionChanges {
  protected readonly reviews: Review[];
  protected recording: Recording | undefined;
  private outsideTurn: Promise<unknown> = Promise.resolve();

  constructor(
    protected readonly folders: Folders,
    protected readonly session: string,
    roots: readonly string[],
  ) {
    // A folder inside another is already in that one's snapshots.
    this.reviews = outermost(roots).map((root) => new Review(folders.get(root), session));
  }

  /** Waits until no other turn, in any window, works in these folders. */
  async claim(signal: AbortSignal, onWait: () => void): Promise<Release> {
    await unlessAborted(this.outsideTurn, signal);
    return claimFolders(this.folders.claims, this.roots, signal, onWait);
  }

  /**
   * Records what changes during `work`, as of no known author: the user sees no agent at work, and so works too.
   * @throws FolderBusy with nothing done, if a turn runs in these folders
   */
  recordOutsideTurn<T>(turn: string, work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const run = async () => {
      const release = await tryClaimFolders(this.folders.claims, this.roots);
      if (!release) throw new FolderBusy();
      try {
        const recording = await this.record(turn, { signal });
        for (const recorder of recording.recorders) recorder.owner = 'unknown';
        return await work().finally(() => recording.end());
      } finally {
        await release();
      }
    };
    const result = run();
    this.outsideTurn = result.catch(() => undefined);
    return result;
  }

  private get roots(): string[] {
    return this.reviews.map(({ folder }) => folder.root);
  }

  /** Needs the claim. @throws FailureError if there is no git. */
  async record(turn: string, watcher: Watcher = {}): Promise<Recording> {
    await this.folders.git.locate();
    const recorders: Recorder[] = [];
    const recording: Recording = new Recording(recorders, () => {
      this.folders.recordings.delete(recording);
      this.recording = undefined;
    });
    try {
      await timed(async () => {
        for (const { folder } of this.reviews) {
          recorders.push(await Recorder.begin(folder, { session: this.session, turn }, watcher));
        }
      });
    } catch (error) {
      await recording.end();
      throw error;
    }
    this.folders.recordings.add(recording);
    return (this.recording = recording);
  }

  /** Stores the files ahead of a first turn, whose own snapshot then reads only what has changed. */
  async warmUp(signal: AbortSignal): Promise<void> {
    await this.folders.git.locate();
    for (const { folder } of this.reviews) await Recorder.warmUp(folder, signal);
  }

  /** Takes in what a running turn has changed since its last snapshot. */
  async checkpoint(): Promise<void> {
    await this.recording?.checkpoint();
  }

  /** Before Hitch writes these files for the running turn. @throws if there is none */
  async cover(files: string[]): Promise<void> {
    if (!this.recording) throw new Error('Your turn has ended.');
    await this.recording.cover(files);
  }

  /** For a sync that brings what a git command in an environment did to these files. */
  disown(files: string[]): void {
    for (const recorder of this.recording?.recorders ?? []) recorder.disown(files);
  }

  /** What the file held before each recorded change, newest first. */
  async *versions(file: string): AsyncGenerator<Buffer> {
    const folder = this.reviews.find(({ folder }) => isInside(folder.root, file))?.folder;
    if (!folder) return;
    const path = folder.relative(file);
    const ids = folder.ledger.records.flatMap((record) =>
      (record.type === 'change' || record.type === 'write') &&
      record.path === path &&
      record.before &&
      'blob' in record.before
        ? record.before.blob
        : [],
    );
    for await (const [id, blobs] of folder.store.load(ids.reverse(), (id) => [id])) {
      const bytes = blobs.get(id);
      if (bytes) yield bytes;
    }
  }

  /** Runs the user's check within the turn. A copy remembers what it wrote, which is no merit of the agent's. */
  checking<T>(check: () => Promise<T>): Promise<T> {
    return check();
  }

  /** Needs the claim. */
  async recover(): Promise<void> {
    for (const { folder } of this.reviews) await Recorder.recover(folder);
  }

  /** What an Undo of `scope` would do. By default all that is pending. */
  async list(scope?: Scope): Promise<PendingFile[]> {
    return (await Promise.all(this.reviews.map((review) => review.list(scope)))).flat();
  }

  /** Some change has no mark. It may be hidden just now, as by a stash, and come back. As of the last `list`. */
  get hasOpen(): boolean {
    return this.reviews.some(({ folder }) => folder.ledger.openPaths(this.session).length > 0);
  }

  /** What each turn did to the files that are pending. */
  async byTurn(): Promise<TurnChange[]> {
    return (await Promise.all(this.reviews.map((review) => review.byTurn()))).flat();
  }

  async file(path: string, scope?: Scope): Promise<FileReview | undefined> {
    const owner = this.reviews.find(({ folder }) => isInside(folder.root, path)) ?? this.reviews[0];
    await owner?.folder.ledger.catchUp();
    for await (const file of owner?.files([owner.folder.relative(path)], scope) ?? []) return file;
    return undefined;
  }

  /** @param nameOf a file's name in the patch. Without one it is left out, like those that are `blocked`. */
  patch(nameOf: (path: string) => string | undefined, { scope, forReading }: PatchOptions = {}): Promise<Buffer> {
    const { reviews, session } = this;
    async function* files() {
      for (const review of reviews) {
        await review.folder.ledger.catchUp();
        for await (const file of review.files(review.folder.ledger.openPaths(session, scope?.kept), scope)) {
          const name = nameOf(review.folder.absolute(file.path));
          if (name && file.blocked === undefined) yield { name, before: file.baseline, after: file.today };
        }
      }
    }
    return patchOf(this.folders.git, files(), forReading);
  }

  keep(selection: Selection = {}): Promise<Outcome> {
    const op = randomUUID();
    return this.inEach((review) => keep(review, op, selection));
  }

  /** @param op the name by which Redo finds it */
  undo(options: UndoOptions = {}, op: string = randomUUID()): Promise<Outcome> {
    return this.inEach((review) => undo(review, op, this.folders.buffers, options));
  }

  /** The Undos that Redo can take back, oldest first. */
  undos(): PastUndo[] {
    for (const { folder } of this.reviews) folder.ledger.refresh();
    const undos = new Map<string, PastUndo>();
    for (const { folder } of this.reviews) {
      for (const { op, at, paths } of pastUndos(folder.ledger, this.session)) {
        undos.set(op, {
          op,
          at,
          paths: [...(undos.get(op)?.paths ?? []), ...paths.map((path) => folder.absolute(path))],
        });
      }
    }
    return [...undos.values()].sort((a, b) => a.at - b.at);
  }

  redo(op: string, force = false): Promise<Outcome> {
    return this.inEach(({ folder }) => redo(folder, this.session, { op, buffers: this.folders.buffers, force }));
  }

  /** For a deleted session: its changes stay on disk, and no longer wait for review. */
  async release(): Promise<void> {
    for (const { folder } of this.reviews) {
      await folder.locked(() => folder.ledger.append([{ type: 'released', session: this.session }]));
    }
  }

  protected async inEach(work: (review: Review) => Promise<Outcome>): Promise<Outcome> {
    let all = emptyOutcome();
    for (const review of this.reviews) {
      const { done, conflicts, failed, marked } = await work(review);
      all = {
        done: all.done.concat(done),
        conflicts: all.conflicts.concat(conflicts),
        failed: all.failed.concat(failed),
        ...(marked && { marked: marked.concat(all.marked ?? []) }),
      };
    }
    return all;
  }
}
