// One session's changes across all of its folders: what the rest of Hitch uses of this layer.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Emitter } from '../core/emitter';
import { claimFolders, heldFolders, type Release } from '../runtime/lock';
import { isInside } from '../runtime/paths';
import { Folder } from './folder';
import type { Git } from './git';
import { keep, undo, type Selection, type UndoOptions } from './keep-undo';
import { Recorder, type Watcher } from './recorder';
import { pastUndos, redo, type PastUndo } from './redo';
import { Review, type FileReview, type PendingFile, type Scope, type TurnChange } from './review';
import type { Limits } from './state';
import { noteUserWrites } from './user-writes';
import { emptyOutcome, type Buffers, type Outcome } from './writer';

/** The folders that a window has touched, and the turns that are being recorded in them. */
export class Folders {
  readonly recordings = new Set<Recording>();
  /** Pending changes may be at other paths now, or have been recovered. */
  readonly moved = new Emitter();
  /** Something stored was found damaged. The text is for the user. */
  readonly damaged = new Emitter<string>();
  private readonly open = new Map<string, Folder>();
  private readonly recovering = new Set<Folder>();

  /** @param own all that Hitch stores, `storage` included. It is left out of a folder that holds it. */
  constructor(
    readonly storage: string,
    readonly git: Git,
    readonly buffers: Buffers,
    private readonly limits: () => Limits,
    private readonly own = storage,
  ) {}

  get(root: string): Folder {
    const report = (text: string) => this.damaged.fire(text);
    const folder = this.open.get(root) ?? new Folder(root, this.storage, this.git, this.limits, this.own, report);
    this.open.set(root, folder);
    return folder;
  }

  get claims(): string {
    return join(this.storage, 'claims');
  }

  /** Whether a turn is running in any folder, in this window or another. */
  get busy(): boolean {
    return this.recordings.size > 0 || heldFolders(this.claims).length > 0;
  }

  /** Lists what turns have changed that never got their last snapshot, as soon as no window is running them. */
  async recover(signal: AbortSignal): Promise<void> {
    const recover = async (folder: Folder) => {
      await folder.ledger.catchUp();
      if (!folder.ledger.openTurn || this.recorders().some((recorder) => recorder.folder === folder)) return;
      const release = await claimFolders(this.claims, [folder.root], signal, () => undefined);
      await Recorder.recover(folder).finally(release);
      this.moved.fire();
    };
    const folders = [...this.open.values()].filter((folder) => !this.recovering.has(folder));
    for (const folder of folders) this.recovering.add(folder);
    const results = await Promise.allSettled(
      folders.map((folder) => recover(folder).finally(() => this.recovering.delete(folder))),
    );
    for (const result of results) if (result.status === 'rejected' && !signal.aborted) throw result.reason;
  }

  /** Call before the editor writes or removes these files (real paths), and the result once it has. */
  userWrites(files: string[]): () => Promise<void> {
    return noteWrites(this.recorders(), this.heldElsewhere(files), files);
  }

  /** Await it before `userMoves`: the running turns' work must be recorded under the names that it was done to. */
  async checkpoint(): Promise<void> {
    for (const recording of [...this.recordings]) await recording.checkpoint();
  }

  /**
   * Call before the editor renames a file or a folder (real paths), and the result once it has. That resolves to the
   * pending files whose changes could not follow.
   * @param files the old and new paths of all that moves. For a folder that it leaves or enters, these are writes.
   */
  userMoves(from: string, to: string, files: string[]): () => Promise<string[]> {
    const crossed: Recorder[] = [];
    const held: (() => void)[] = [];
    for (const recorder of this.recorders()) {
      const move = recorder.folder.moveOf(from, to);
      if (move) held.push(recorder.userMoves(move));
      else crossed.push(recorder);
    }
    const others = this.heldElsewhere([from, to]).filter((folder) => !folder.moveOf(from, to));
    const written = noteWrites(crossed, others, files);
    return async () => {
      try {
        const follow = [...this.open.values()].map((folder) => folder.follow(from, to));
        const [, ...left] = await Promise.all([written(), ...follow]);
        return [...new Set(left.flat())];
      } finally {
        for (const resume of held) resume();
        this.moved.fire();
      }
    };
  }

  private recorders(): Recorder[] {
    return [...this.recordings].flatMap((recording) => recording.recorders);
  }

  /** Opens the folders around these paths in which another window has a turn, or this one is about to record one. */
  private heldElsewhere(paths: string[]): Folder[] {
    const own = new Set(this.recorders().map(({ folder }) => folder.root));
    return heldFolders(this.claims)
      .filter((root) => !own.has(root) && paths.some((path) => isInside(root, path)))
      .map((root) => this.get(root));
  }
}

function noteWrites(recorders: Recorder[], others: Folder[], files: string[]): () => Promise<void> {
  const finishers: (() => Promise<void>)[] = [];
  const note = ({ root }: Folder, begin: (own: string[]) => () => Promise<void>) => {
    const own = files.filter((file) => isInside(root, file));
    if (own.length > 0) finishers.push(begin(own));
  };
  for (const recorder of recorders) note(recorder.folder, (own) => recorder.userWrites(own));
  for (const folder of others) note(folder, (own) => noteUserWrites(folder, own));
  return async () => void (await Promise.all(finishers.map((finish) => finish())));
}

/** A turn that is being recorded. */
export class Recording {
  constructor(
    readonly recorders: Recorder[],
    private readonly onEnd: () => void,
  ) {}

  /** Files outside every folder are kept in the first one's ledger. */
  async cover(files: string[]): Promise<void> {
    const home = (file: string) =>
      this.recorders.find(({ folder }) => isInside(folder.root, file)) ?? this.recorders[0];
    for (const [recorder, own] of Map.groupBy(files, home)) await recorder?.cover(own);
  }

  async checkpoint(): Promise<void> {
    for (const recorder of this.recorders) await recorder.checkpoint();
  }

  async end(): Promise<void> {
    try {
      for (const recorder of this.recorders) await recorder.end();
    } finally {
      this.onEnd();
    }
  }
}

export class SessionChanges {
  private readonly reviews: Review[];
  private recording: Recording | undefined;

  constructor(
    private readonly folders: Folders,
    private readonly session: string,
    roots: readonly string[],
  ) {
    // A folder inside another is already in that one's snapshots.
    const outermost = roots.filter((root) => !roots.some((other) => other !== root && isInside(other, root)));
    this.reviews = [...new Set(outermost)].map((root) => new Review(folders.get(root), session));
  }

  /** Waits until no other turn, in any window, works in these folders. */
  claim(signal: AbortSignal, onWait: () => void): Promise<Release> {
    const roots = this.reviews.map(({ folder }) => folder.root);
    return claimFolders(this.folders.claims, roots, signal, onWait);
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
      for (const { folder } of this.reviews) {
        recorders.push(await Recorder.begin(folder, { session: this.session, turn }, watcher));
      }
    } catch (error) {
      await recording.end();
      throw error;
    }
    this.folders.recordings.add(recording);
    return (this.recording = recording);
  }

  /** Takes in what a running turn has changed since its last snapshot. */
  async checkpoint(): Promise<void> {
    await this.recording?.checkpoint();
  }

  /** Needs the claim. */
  async recover(): Promise<void> {
    for (const { folder } of this.reviews) await Recorder.recover(folder);
  }

  /** What an Undo of `scope` would do. By default all that is pending. */
  async list(scope?: Scope): Promise<PendingFile[]> {
    return (await Promise.all(this.reviews.map((review) => review.list(scope)))).flat();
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

  private async inEach(work: (review: Review) => Promise<Outcome>): Promise<Outcome> {
    let all = emptyOutcome();
    for (const review of this.reviews) {
      const { done, conflicts, failed } = await work(review);
      all = {
        done: all.done.concat(done),
        conflicts: all.conflicts.concat(conflicts),
        failed: all.failed.concat(failed),
      };
    }
    return all;
  }
}
