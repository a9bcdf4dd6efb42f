// What one session has pending in one folder, worked out from the ledger and today's files. Writes nothing.
import { Pace } from '../runtime/pace';
import { deriveBaseline, type Derived } from './baseline';
import { describeGap } from './coverage';
import { summarize, type Summary } from './describe';
import { isRecent, lstat, readFile, stampOf } from './disk';
import type { Folder } from './folder';
import type { Run } from './ledger';
import type { Step } from './parts';
import { isUncaptured, sameContent, sameState, stateOf, type Content, type FileState, type Uncaptured } from './state';

/** How many files' versions are held in memory at a time. */
const BATCH = 100;

export interface PendingFile extends Summary {
  /** Absolute. */
  path: string;
  /** Undo would discard other work. */
  conflict: boolean;
  /** Some of it may not be the session's work. Undo All leaves that part alone. */
  unknown: boolean;
  /** Why it cannot be undone, if a version of it is not in the store. */
  blocked?: string;
}

export type FileReview = { path: string; runs: Run[] } & (
  | ({ blocked?: undefined; today: Content | null; steps: Step[] } & Derived)
  | { blocked: string; today: Content | Uncaptured | null }
);

export class Review {
  private readonly cache = new Map<string, { key: string; file: PendingFile | undefined }>();

  constructor(
    readonly folder: Folder,
    readonly session: string,
  ) {}

  async list(): Promise<PendingFile[]> {
    const { folder, session, cache } = this;
    folder.ledger.refresh();
    const paths = folder.ledger.openPaths(session);
    const keys = new Map(paths.map((path) => [path, this.keyOf(path)]));
    const stale = paths.filter((path) => !keys.get(path) || cache.get(path)?.key !== keys.get(path));
    for await (const review of this.files(stale)) {
      cache.set(review.path, { key: keys.get(review.path) ?? '', file: this.describe(review) });
    }
    return paths.sort().flatMap((path) => cache.get(path)?.file ?? []);
  }

  /** Each file is read when its turn comes, so the caller may write the earlier ones meanwhile. */
  async *files(paths: string[], wanted: (run: Run) => boolean = () => true): AsyncGenerator<FileReview> {
    const { folder, session } = this;
    const pace = new Pace();
    for (let at = 0; at < paths.length; at += BATCH) {
      const batch = paths
        .slice(at, at + BATCH)
        .map((path) => ({ path, runs: folder.ledger.openRuns(session, path).filter(wanted) }));
      const states = batch.flatMap(({ runs }) => runs.flatMap((run) => [run.before, run.after]));
      const blobs = await folder.store.get(states.flatMap((state) => (state && 'blob' in state ? state.blob : [])));
      for (const { path, runs } of batch) {
        if (pace.due) await pace.rest();
        yield this.derive(path, runs, blobs);
      }
    }
  }

  private derive(path: string, runs: Run[], blobs: Map<string, Buffer>): FileReview {
    const limits = this.folder.limits();
    const today = readFile(this.folder.absolute(path), limits.maxFileBytes);
    let blocked: string | undefined;
    const load = (state: FileState): Content | null => {
      if (isUncaptured(state)) blocked = describeGap(state.gap, limits);
      else if (state) {
        const bytes = blobs.get(state.blob);
        if (bytes) return { bytes, mode: state.mode, ...(state.link && { link: true }) };
        blocked = 'its snapshot is missing from the store';
      }
      return null;
    };
    const steps = runs.map(({ id, before, after, marked }) => ({
      id,
      before: load(before),
      after: load(after),
      marked,
    }));
    if (isUncaptured(today)) return { path, runs, today, blocked: describeGap(today.gap, limits) };
    if (blocked) return { path, runs, today, blocked };
    return { path, runs, today, steps, ...deriveBaseline(today, steps) };
  }

  /** `undefined` if nothing of it is on disk. */
  describe(review: FileReview): PendingFile | undefined {
    const path = this.folder.absolute(review.path);
    if (review.blocked === undefined) {
      const { baseline, today, conflict, parts, runs } = review;
      if (sameContent(baseline, today)) return undefined;
      const unknown = runs.some(({ id, owner }) => owner === 'unknown' && parts.some(({ step }) => step === id));
      return { path, ...summarize(baseline, today), conflict, unknown };
    }
    const { today, runs, blocked } = review;
    const first = runs[0]?.before ?? null;
    if (sameState(first, isUncaptured(today) ? today : stateOf(today))) return undefined;
    const kind = !first ? 'added' : today ? 'modified' : 'deleted';
    const unknown = runs.some(({ owner }) => owner === 'unknown');
    return { path, kind, added: 0, removed: 0, binary: true, notes: [], conflict: false, unknown, blocked };
  }

  /** "" where the answer must not be cached. */
  private keyOf(path: string): string {
    try {
      const stats = lstat(this.folder.absolute(path));
      if (stats && isRecent(stats)) return '';
      return `${this.folder.ledger.revision(this.session, path)} ${stats ? stampOf(stats) : 'absent'}`;
    } catch {
      return '';
    }
  }
}
