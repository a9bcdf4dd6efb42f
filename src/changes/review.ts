// What one session has pending in one folder, worked out from the ledger and today's files. Writes nothing.
import { Pace } from '../runtime/pace';
import { deriveBaseline, type Derived } from './baseline';
import { describeGap } from './coverage';
import { summarize, type Summary } from './describe';
import { readFile, stampAt } from './disk';
import type { Folder } from './folder';
import type { Run } from './history';
import { openParts, type Step } from './parts';
import { sketchOf, type Sketch } from './renames';
import {
  blobsOf,
  isUncaptured,
  sameContent,
  sameState,
  stateOf,
  type Content,
  type FileState,
  type Uncaptured,
} from './state';

export interface PendingFile extends Summary {
  /** Absolute. */
  path: string;
  /** Undo would discard other work. */
  conflict: boolean;
  /** In a copy: the user has changed the same lines of their own file, or deleted it. */
  clash?: boolean;
  /** Some of it may not be the session's work. Undo All leaves that part alone. */
  unknown: boolean;
  /** Why it cannot be undone, if a version of it is not in the store. */
  blocked?: string;
  /** Of an added or deleted file, to find renames by. */
  sketch?: Sketch;
}

/** Narrows a review, or widens it. */
export interface Scope {
  /** Only these turns' work. */
  turns?: string[];
  /** For a rewind: what was kept, too. */
  kept?: boolean;
  /** False leaves out what may not be the session's work. */
  unknown?: boolean;
}

export interface TurnChange extends PendingFile {
  turn: string;
}

export type FileReview = { path: string; runs: Run[] } & (
  | ({ blocked?: undefined; today: Content | null; steps: Step[] } & Derived)
  | { blocked: string; today: Content | Uncaptured | null }
);

const MISSING = 'its snapshot is missing from the store';

interface Cached {
  key: string;
  file: PendingFile | undefined;
}

export class Review {
  private readonly cache = new Map<string, Cached>();

  constructor(
    readonly folder: Folder,
    readonly session: string,
  ) {}

  /** Takes no lock, unless it meets with damage. */
  async list(scope?: Scope): Promise<PendingFile[]> {
    const { folder } = this;
    try {
      const files = await this.listAsStored(scope);
      if (!folder.needsMending) return files;
    } catch (error) {
      if (!folder.needsMending && !folder.gone) throw error;
    }
    if (folder.gone) return [];
    await folder.locked(() => folder.mend());
    return this.listAsStored(scope);
  }

  private async listAsStored(scope?: Scope): Promise<PendingFile[]> {
    const { folder, session } = this;
    const cache = scope ? new Map<string, Cached>() : this.cache;
    await folder.ledger.catchUp();
    const paths = folder.ledger.openPaths(session, scope?.kept);
    const keys = new Map<string, string>();
    const pace = new Pace();
    for (const path of paths) {
      if (pace.due) await pace.rest();
      keys.set(path, this.keyOf(path));
    }
    const stale = paths.filter((path) => !keys.get(path) || cache.get(path)?.key !== keys.get(path));
    for await (const review of this.files(stale, scope)) {
      cache.set(review.path, {
        key: review.blocked === MISSING ? '' : (keys.get(review.path) ?? ''),
        file: this.describe(review),
      });
    }
    return paths.sort().flatMap((path) => cache.get(path)?.file ?? []);
  }

  async byTurn(): Promise<TurnChange[]> {
    const changes: TurnChange[] = [];
    const pace = new Pace();
    await this.folder.ledger.catchUp();
    for await (const review of this.files(this.folder.ledger.openPaths(this.session).sort())) {
      const whole = this.describe(review);
      if (!whole) continue;
      for (const [turn, runs] of Map.groupBy(review.runs, (run) => run.turn)) {
        const steps =
          review.blocked === undefined ? review.steps.filter((step) => runs.some(({ id }) => id === step.id)) : [];
        const [first, last] = [steps[0], steps.at(-1)];
        const unknown = runs.some(({ owner }) => owner === 'unknown');
        if (pace.due) await pace.rest();
        changes.push({ ...whole, ...(first && last && summarize(first.before, last.after)), turn, unknown });
      }
    }
    return changes;
  }

  /** Oldest first. */
  runs(path: string, { turns, kept, unknown = true }: Scope = {}): Run[] {
    const runs = this.folder.ledger.openRuns(this.session, path, kept);
    return runs.filter(({ turn, owner }) => (turns?.includes(turn) ?? true) && (unknown || owner === 'session'));
  }

  /** Each file is read when its turn comes, so the caller may write the earlier ones meanwhile. */
  async *files(paths: string[], scope?: Scope): AsyncGenerator<FileReview> {
    const { folder } = this;
    const pace = new Pace();
    const files = [];
    for (const path of paths) {
      if (pace.due) await pace.rest();
      const runs = this.runs(path, scope);
      files.push({ path, runs, around: runs.length > 0 ? folder.ledger.runsAround(this.session, path, runs) : [] });
    }
    const loaded = folder.store.load(files, ({ runs, around }) => blobsOf([...runs, ...around]));
    for await (const [{ path, runs, around }, blobs] of loaded) {
      if (pace.due) await pace.rest();
      yield await this.derive(path, runs, around, blobs, pace, scope?.kept);
    }
  }

  private async derive(
    path: string,
    runs: Run[],
    around: Run[],
    blobs: Map<string, Buffer>,
    pace: Pace,
    reopen = false,
  ): Promise<FileReview> {
    const limits = this.folder.limits();
    let blocked: string | undefined;
    const load = (state: FileState): Content | null => {
      if (isUncaptured(state)) blocked = describeGap(state.gap, limits);
      else if (state) {
        const bytes = blobs.get(state.blob);
        if (bytes) return { bytes, mode: state.mode, ...(state.link && { link: true }) };
        blocked = MISSING;
      }
      return null;
    };
    const stepOf = ({ id, before, after, marked }: Run) => ({ id, before: load(before), after: load(after), marked });
    const others = around.map(stepOf);
    // A missing version of one of those stops nothing.
    blocked = undefined;
    const steps = runs.map((run) => ({ ...stepOf(run), reopen, others }));
    // Comparing a step's two sides is the slow part, and is remembered.
    for (const step of [...steps, ...others]) {
      openParts(step);
      if (pace.due) await pace.rest();
    }
    const today = readFile(this.folder.absolute(path), limits.maxFileBytes);
    if (isUncaptured(today)) return { path, runs, today, blocked: describeGap(today.gap, limits) };
    if (blocked) return { path, runs, today, blocked };
    return { path, runs, today, steps, ...deriveBaseline(today, steps) };
  }

  /** `undefined` if nothing of it is on disk. */
  describe(review: FileReview): PendingFile | undefined {
    const path = this.folder.absolute(review.path);
    if (review.blocked === undefined) {
      const { baseline, today, conflict, parts, runs, hunks } = review;
      if (sameContent(baseline, today)) return undefined;
      const unknown = runs.some(({ id, owner }) => owner === 'unknown' && parts.some(({ step }) => step === id));
      const sketch = baseline && today ? undefined : sketchOf(baseline ?? today);
      // A hunk that spans turns, or is in conflict, may hold lines that have not changed.
      const exact = hunks.length > 0 && hunks.every((hunk) => hunk.parts.length === 1 && !hunk.conflict);
      return { path, ...summarize(baseline, today, exact ? hunks : undefined), conflict, unknown, sketch };
    }
    const { today, runs, blocked } = review;
    const first = runs[0]?.before;
    if (first === undefined || sameState(first, isUncaptured(today) ? today : stateOf(today))) return undefined;
    const kind = !first ? 'added' : today ? 'modified' : 'deleted';
    const unknown = runs.some(({ owner }) => owner === 'unknown');
    return { path, kind, added: 0, removed: 0, binary: true, notes: [], conflict: false, unknown, blocked };
  }

  /** "" where the answer must not be cached. */
  private keyOf(path: string): string {
    const stamp = stampAt(this.folder.absolute(path));
    return stamp && `${this.folder.ledger.revision(this.session, path)} ${stamp}`;
  }
}
