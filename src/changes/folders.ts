// The folders that a window has touched, and the turns that are being recorded in them.
import { channel } from 'node:diagnostics_channel';
import { join } from 'node:path';
import { Emitter } from '../core/emitter';
import { claimFolders, heldFolders } from '../runtime/lock';
import { isInside, realPath } from '../runtime/paths';
import { copyAround, OWN } from './copies/layout';
import { Folder } from './folder';
import type { Git } from './git';
import type { Lookout } from './lookout';
import { Recorder } from './recorder';
import type { Limits } from './state';
import { noteUserWrites } from './user-writes';
import type { Buffers } from './writer';

const snapshots = channel('hitch:snapshot');

/** For the benchmark, which listens on the channel. */
export async function timed(snapshot: () => Promise<void>): Promise<void> {
  const start = performance.now();
  await snapshot();
  snapshots.publish(performance.now() - start);
}

export class Folders {
  readonly recordings = new Set<Recording>();
  /** Pending changes may be at other paths now, or have been recovered. */
  readonly moved = new Emitter();
  /** Something stored was found damaged. The text is for the user. */
  readonly damaged = new Emitter<string>();
  /** Holds the isolated sessions' copies. */
  readonly copies: string;
  private readonly open = new Map<string, Folder>();
  private readonly recovering = new Set<Folder>();

  /** @param own all that Hitch stores, `storage` included. It is left out of a folder that holds it. */
  constructor(
    readonly storage: string,
    readonly git: Git,
    readonly buffers: Buffers,
    readonly limits: () => Limits,
    readonly own = storage,
    private readonly lookout?: Lookout,
  ) {
    this.copies = realPath(join(own, 'copies'));
  }

  get(root: string): Folder {
    const known = this.open.get(root);
    if (known) return known;
    const report = (text: string) => this.damaged.fire(text);
    const copy = copyAround(this.copies, root);
    const storage = copy ? join(copy, OWN) : this.storage;
    const folder = new Folder(root, storage, this.git, this.limits, this.own, report, copy !== undefined, this.lookout);
    this.open.set(root, folder);
    return folder;
  }

  /** For a copy that is about to be removed. */
  forget(dir: string): void {
    for (const [root, folder] of this.open) {
      if (!isInside(dir, root)) continue;
      folder.gone = true;
      this.open.delete(root);
    }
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
      await timed(async () => {
        for (const recorder of this.recorders) await recorder.end();
      });
    } finally {
      this.onEnd();
    }
  }
}
