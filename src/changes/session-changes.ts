// One session's changes across all of its folders: what the rest of Hitch uses of this layer.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { claimFolders, type Release } from '../runtime/lock';
import { isInside } from '../runtime/paths';
import { Folder } from './folder';
import type { Git } from './git';
import { keep, undo, type Selection, type UndoOptions } from './keep-undo';
import { Recorder } from './recorder';
import { pastUndos, redo, type PastUndo } from './redo';
import { Review, type FileReview, type PendingFile } from './review';
import type { Limits } from './state';
import { emptyOutcome, type Buffers, type Outcome } from './writer';

/** The folders that a window has touched, and the turns that are being recorded in them. */
export class Folders {
  readonly recordings = new Set<Recording>();
  private readonly open = new Map<string, Folder>();

  constructor(
    readonly storage: string,
    readonly git: Git,
    readonly buffers: Buffers,
    private readonly limits: () => Limits,
  ) {}

  get(root: string): Folder {
    const folder = this.open.get(root) ?? new Folder(root, this.storage, this.git, this.limits);
    this.open.set(root, folder);
    return folder;
  }

  /** Call before the editor writes or removes these files (real paths), and the result once it has. */
  userWrites(files: string[]): () => Promise<void> {
    const recorders = [...this.recordings].flatMap((recording) => recording.recorders);
    const finishers = recorders.flatMap((recorder) => {
      const own = files.filter((file) => isInside(recorder.folder.root, file));
      return own.length > 0 ? [recorder.userWrites(own)] : [];
    });
    return async () => void (await Promise.all(finishers.map((finish) => finish())));
  }
}

/** A turn that is being recorded. */
export class Recording {
  constructor(
    readonly recorders: Recorder[],
    private readonly onEnd: () => void,
  ) {}

  get coverage(): string | undefined {
    return this.recorders.flatMap(({ coverage }) => coverage ?? []).join(' ') || undefined;
  }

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
    return claimFolders(join(this.folders.storage, 'claims'), roots, signal, onWait);
  }

  /** Needs the claim. @throws FailureError if there is no git. */
  async record(turn: string, signal?: AbortSignal): Promise<Recording> {
    await this.folders.git.locate();
    const recorders: Recorder[] = [];
    const recording: Recording = new Recording(recorders, () => this.folders.recordings.delete(recording));
    try {
      for (const { folder } of this.reviews) {
        recorders.push(await Recorder.begin(folder, { session: this.session, turn }, signal));
      }
    } catch (error) {
      await recording.end();
      throw error;
    }
    this.folders.recordings.add(recording);
    return recording;
  }

  /** Needs the claim. */
  async recover(): Promise<void> {
    for (const { folder } of this.reviews) await Recorder.recover(folder);
  }

  async list(): Promise<PendingFile[]> {
    return (await Promise.all(this.reviews.map((review) => review.list()))).flat();
  }

  async file(path: string): Promise<FileReview | undefined> {
    const owner = this.reviews.find(({ folder }) => isInside(folder.root, path)) ?? this.reviews[0];
    for await (const file of owner?.files([owner.folder.relative(path)]) ?? []) return file;
    return undefined;
  }

  keep(selection: Selection = {}): Promise<Outcome> {
    const op = randomUUID();
    return this.inEach((review) => keep(review, op, selection));
  }

  undo(options: UndoOptions = {}): Promise<Outcome> {
    const op = randomUUID();
    return this.inEach((review) => undo(review, op, this.folders.buffers, options));
  }

  /** The latest Undo that Redo can take back. */
  lastUndo(): PastUndo | undefined {
    for (const { folder } of this.reviews) folder.ledger.refresh();
    const undos = this.reviews.flatMap(({ folder }) => pastUndos(folder.ledger, this.session));
    return undos.sort((a, b) => a.at - b.at).at(-1);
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
