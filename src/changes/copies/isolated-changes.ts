// The changes of a session that works in a copy. They are recorded and undone there like any others. Keep also
// applies them to the user's files, and that goes into the ledger of the user's folder.
import { randomUUID } from 'node:crypto';
import { lstat, readFile, stampAt, statFile } from '../disk';
import type { Folder } from '../folder';
import { keep, type Selection } from '../keep-undo';
import { Recorder, type Watcher } from '../recorder';
import { adoption } from '../records';
import { reverseWrites } from '../redo';
import type { PendingFile, Review, Scope } from '../review';
import type { Folders, Recording } from '../folders';
import { SessionChanges } from '../session-changes';
import { isUncaptured, sameBytes, type Content } from '../state';
import { foldersOf } from '../turn-folders';
import { emptyOutcome, type Outcome } from '../writer';
import { Applier, transitionOf } from './apply';
import type { Copy } from './copy';
import { inCopy, originOf } from './layout';
import { merge } from './merge';

/** One Keep. `paths` are the user's. */
export interface PastApply {
  op: string;
  at: number;
  paths: string[];
  /** It was of all files. */
  all: boolean;
}

export class IsolatedChanges extends SessionChanges {
  /** How many of the user's files hold its work, as of the last `list`. */
  applied = 0;
  /** Each pending file as it was last compared with the user's. */
  private readonly compared = new WeakMap<PendingFile, { stamp: string; file: PendingFile }>();
  private readonly byChecks = new Set<string>();

  constructor(
    folders: Folders,
    session: string,
    roots: readonly string[],
    readonly copy: Copy,
  ) {
    super(folders, session, roots);
  }

  /** Between turns too: what the user does in the copy would be lost with it unless it is listed. */
  override async checkpoint(): Promise<void> {
    if (this.recording) return super.checkpoint();
    if (this.copy.stage !== 'ready') return;
    for (const { folder } of this.reviews) await Recorder.absorb(folder, this.session);
  }

  override async record(turn: string, watcher?: Watcher): Promise<Recording> {
    await this.checkpoint();
    const recording = await super.record(turn, watcher);
    await recording.cover(this.copy.included).catch(async (error: unknown) => {
      await recording.end();
      throw error;
    });
    return recording;
  }

  override async checking<T>(check: () => Promise<T>): Promise<T> {
    const recorded = async () => {
      await this.checkpoint().catch(() => undefined);
      return this.changeKeys();
    };
    const before = await recorded();
    const result = await check();
    for (const key of (await recorded()).keys()) if (!before.has(key)) this.byChecks.add(key);
    return result;
  }

  /** The files that something else than a check has changed, as far as this window has seen. */
  worked(): Set<string> {
    return new Set([...this.changeKeys()].flatMap(([key, path]) => (this.byChecks.has(key) ? [] : path)));
  }

  override async list(scope?: Scope): Promise<PendingFile[]> {
    if (scope) return super.list(scope);
    this.applied = new Set(this.applies().flatMap(({ paths }) => paths)).size;
    return (await Promise.all(this.reviews.map((review) => this.listWithClashes(review)))).flat();
  }

  /** The user's file with its unsaved text, and what Keep would make of it. `drifted`: it is not as the agent found it. */
  async preview(
    path: string,
  ): Promise<{ yours: Content | null; applied: Content | null; drifted: boolean } | undefined> {
    const [file, origin] = [await this.file(path), originOf(this.copy.layout, path)];
    if (!origin || !file || file.blocked !== undefined) return undefined;
    const disk = readFile(origin, this.folders.limits().maxFileBytes);
    if (isUncaptured(disk)) return undefined;
    const bytes = await this.folders.buffers.unsaved(origin);
    const yours = bytes ? { bytes, mode: disk?.mode ?? 0o644 } : disk;
    const change = transitionOf(this.copy.layout, file);
    return { yours, applied: merge(change, yours).result, drifted: !sameBytes(yours, change.before) };
  }

  override async keep(selection: Selection = {}): Promise<Outcome> {
    const { layout } = this.copy;
    const all = !selection.files && !selection.turns;
    if (all) await this.checkpoint();
    // In another session's copy the change would else never reach the user.
    const adopted = selection.adopt ?? this.reviews.some((review) => this.originFolder(review).isCopy);
    const op = adopted ? adoption(randomUUID()) : randomUUID();
    const record = { type: 'applied', op, session: this.session, ...(all && { all }) } as const;
    return this.inEach(async (review) => {
      const { folder, session } = review;
      const origin = this.originFolder(review);
      await folder.ledger.catchUp();
      const files = selection.files ?? folder.ledger.openPaths(session).map((path) => folder.absolute(path));
      const { gone = [], there = [] } = Object.groupBy(files, (file) => (statFile(file) ? 'there' : 'gone'));
      if (!lstat(origin.root))
        throw new Error(`The folder ${origin.root} does not exist any more. Save a patch instead.`);
      const applier = new Applier({ layout, review, origin, buffers: this.folders.buffers, selection, record });
      return origin.locked(async () => {
        await origin.mend();
        return keep(review, record.op, { ...selection, files: [...gone, ...there] }, applier);
      });
    });
  }

  /** Those that can be taken back, oldest first. */
  applies(): PastApply[] {
    const applies = new Map<string, PastApply>();
    for (const origin of this.reviews.map((review) => this.originFolder(review))) {
      origin.ledger.refresh();
      for (const { op, at, path, next } of origin.ledger.appliedWrites(this.session)) {
        const apply = applies.get(op) ?? { op, at, paths: [], all: next?.type === 'applied' && next.all === true };
        applies.set(op, apply);
        apply.paths.push(origin.absolute(path));
      }
    }
    return [...applies.values()].sort((a, b) => a.at - b.at);
  }

  /** Takes a Keep out of the user's files, around their own edits. Its changes are pending again. Paths are the user's. */
  unapply(op: string, { files, force }: { files?: string[]; force?: boolean } = {}): Promise<Outcome> {
    const { session } = this;
    return this.inEach((review) => {
      const [{ folder }, origin] = [review, this.originFolder(review)];
      return origin.locked(async () => {
        await origin.mend();
        const writes = origin.ledger
          .appliedWrites(session)
          .filter((write) => write.op === op && (files?.includes(origin.absolute(write.path)) ?? true));
        if (writes.length === 0) return emptyOutcome();
        await folder.ledger.catchUp();
        const outcome = await reverseWrites(origin, writes, {
          op: `${op}/unapply`,
          buffers: this.folders.buffers,
          force,
          recordOf: (path) => ({ type: 'unapplied', op, session, path }),
          emptied: foldersOf(folder, session).made,
        });
        const paths = outcome.done.map((path) => folder.relative(inCopy(this.copy.layout, path) ?? path));
        await folder.locked(() => folder.ledger.append(paths.map((path) => ({ type: 'unmark', op, session, path }))));
        return outcome;
      });
    });
  }

  /** What was not applied is gone with the copy. */
  override release(): Promise<void> {
    return this.copy.remove();
  }

  /** The path of each recorded change. */
  private changeKeys(): Map<string, string> {
    const keys = new Map<string, string>();
    for (const { folder } of this.reviews) {
      for (const record of folder.ledger.records) {
        if (record.type === 'change') keys.set(`${record.id} ${folder.root}`, folder.absolute(record.path));
      }
    }
    return keys;
  }

  private originFolder({ folder }: Review): Folder {
    return this.folders.get(originOf(this.copy.layout, folder.root) ?? folder.root);
  }

  private async listWithClashes(review: Review): Promise<PendingFile[]> {
    const { layout } = this.copy;
    const files = await review.list();
    const stale = new Map<string, { file: PendingFile; origin: string; stamp: string }>();
    for (const file of files) {
      const origin = file.blocked ? undefined : originOf(layout, file.path);
      const stamp = origin ? stampAt(origin) : '';
      const known = stamp !== '' && this.compared.get(file)?.stamp === stamp;
      if (origin && !known) stale.set(review.folder.relative(file.path), { file, origin, stamp });
    }
    for await (const reviewed of review.files([...stale.keys()])) {
      const { file, origin = '', stamp = '' } = stale.get(reviewed.path) ?? {};
      if (!file || reviewed.blocked !== undefined) continue;
      const yours = readFile(origin, this.folders.limits().maxFileBytes);
      const clash = !isUncaptured(yours) && merge(transitionOf(layout, reviewed), yours).conflict;
      this.compared.set(file, { stamp, file: clash ? { ...file, clash } : file });
    }
    return files.map((file) => this.compared.get(file)?.file ?? file);
  }
}
