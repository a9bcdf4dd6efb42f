// What Hitch stores about one folder, by its real path, and the lock that guards it.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { plural } from '../core/plural';
import { withLock } from '../runtime/lock';
import { folderKey, isInside, realPath, relativePath } from '../runtime/paths';
import { readFile, removeScratch } from './disk';
import type { Git } from './git';
import { IgnoreRules } from './ignore-rules';
import { Ledger } from './ledger';
import type { Listings } from './listings';
import type { Lookout } from './lookout';
import { pathAfter, type Move } from './moves';
import type { Write } from './records';
import { SnapshotFile, type Entry, type Snapshot } from './snapshot';
import { isUncaptured, sameState, stateOf, type FileState, type Limits } from './state';
import { Store } from './store';

const DAY_MS = 24 * 60 * 60 * 1000;
/** How long an Undo can be taken back, unless the store runs out of room first. */
const HISTORY_MS = 30 * DAY_MS;
const MAX_PACKS = 200;

export class Folder {
  readonly dir: string;
  readonly store: Store;
  readonly ledger: Ledger;
  readonly latest: SnapshotFile;
  readonly rules: IgnoreRules;
  readonly listings: Listings = new Map();
  /** Removed with its copy. Whoever is still reading it must neither see damage nor make it again. */
  gone = false;

  constructor(
    readonly root: string,
    storage: string,
    git: Git,
    readonly limits: () => Limits,
    own: string,
    /** Tells the user of damage. */
    readonly report: (text: string) => void,
    /** It lies in an isolated session's copy. */
    readonly isCopy = false,
    readonly lookout?: Lookout,
  ) {
    this.dir = join(storage, folderKey(root));
    this.store = new Store(join(this.dir, 'store'), git);
    this.ledger = new Ledger(join(this.dir, 'ledger.jsonl'));
    this.latest = new SnapshotFile(join(this.dir, 'snapshot.jsonl'));
    this.rules = new IgnoreRules(root, git, relativePath(root, realPath(own)));
  }

  /** Runs `work` with the ledger up to date, and nobody else writing to it or to the store. */
  locked<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.gone) return Promise.reject(new Error('This session was deleted.'));
    return withLock(join(this.dir, 'ledger'), async () => {
      await this.ledger.catchUp();
      this.ledger.closeLine();
      this.settleWrite();
      return work();
    });
  }

  /** Completes the ledger after a kill between noting a write and noting its result. The file says which it was. */
  private settleWrite(): void {
    const write = this.ledger.unfinishedWrite;
    if (!write?.next) return;
    const { op, path, after, next } = write;
    const earlier = this.ledger.records.at(-2);
    const before = earlier?.type === 'write' && earlier.op === `${op}/unsaved` ? earlier.before : write.before;
    const content = readFile(this.absolute(path), Infinity);
    const now = isUncaptured(content) ? content : stateOf(content);
    if (sameState(now, after)) return this.ledger.append([next]);
    const failed: Write = { type: 'write', op: `${op}/failed`, at: Date.now(), path, before: after, after: before };
    // Changed since, or half written. A mark of no parts hides nothing, and lets Redo reach the old bytes.
    const unsure = next.type === 'mark' ? { ...next, steps: [] } : next.type === 'applied' ? next : failed;
    this.ledger.append([sameState(now, before) ? failed : unsure]);
  }

  /** Whether reading has met with damage that `mend` has not seen. */
  get needsMending(): boolean {
    return this.store.suspect || this.ledger.shrunk || this.ledger.unreported > 0;
  }

  /** Repairs what can be repaired, and says what it found. Call it under the lock. */
  async mend(): Promise<void> {
    const { ledger, root } = this;
    if (await this.store.mend()) {
      this.report(
        `The snapshots of ${root} were damaged. Hitch has saved all that could be read, and changed none of your files. ` +
          'The Changes view marks any change that can no longer be undone.',
      );
    }
    if (!ledger.shrunk && ledger.unreported === 0) return;
    const what = ledger.shrunk ? 'was deleted or cut short' : `has ${plural(ledger.unreported, 'unreadable line')}`;
    this.report(
      `The record of changes in ${root} ${what}. Your files are as they were, but some changes may be missing from ` +
        'review, or be listed again.',
    );
    ledger.markReported();
  }

  /** The latest snapshot without the files whose bytes the store has lost, so that the next one stores them again. */
  async storedSnapshot(): Promise<Snapshot> {
    const { snapshot } = this.latest;
    const blobOf = (entry: Entry) =>
      entry.kind === 'file' && entry.state && 'blob' in entry.state ? entry.state.blob : '';
    const lost = await this.store.missing(() => [...snapshot.values()].map(blobOf).filter(Boolean));
    return lost.size === 0 ? snapshot : new Map([...snapshot].filter(([, entry]) => !lost.has(blobOf(entry))));
  }

  absolute(path: string): string {
    return resolve(this.root, path);
  }

  relative(path: string): string {
    return relativePath(this.root, path);
  }

  /** The record of a rename (real paths), unless one of its ends is not inside this folder. */
  moveOf(from: string, to: string): Move | undefined {
    const inside = [from, to].every((path) => isInside(this.root, path) && this.relative(path) !== '');
    return inside ? { type: 'move', from: this.relative(from), to: this.relative(to) } : undefined;
  }

  /** Has the changes follow a rename that the user has made. Resolves to the pending files that cannot. */
  async follow(from: string, to: string): Promise<string[]> {
    const { ledger } = this;
    // No turn has run here, and a rename is no reason to store anything.
    if (!existsSync(this.dir)) return [];
    const move = this.moveOf(from, to);
    return this.locked(() => {
      if (move) ledger.append([move]);
      const left = move ? [] : ledger.sessionIds().flatMap((session) => ledger.openPaths(session));
      return left.map((path) => this.absolute(path)).filter((path) => isInside(from, path));
    });
  }

  /** Drops old blobs when that is due, but never those of pending changes. Call it under the lock, between turns. */
  async prune(now = Date.now()): Promise<void> {
    if (!this.store.exists) return;
    removeScratch(this.dir);
    await this.store.removeLeftovers();
    const { bytes, packs } = this.store.measure();
    const marker = join(this.dir, 'pruned');
    const last = (statSync(marker, { throwIfNoEntry: false }) ?? statSync(join(this.dir, 'store', 'HEAD'))).mtimeMs;
    const crowded = bytes > this.limits().maxStoreBytes * 0.75;
    if (!crowded && packs < MAX_PACKS && now - last < 7 * DAY_MS) return;

    const keep = new Set<string>();
    const hold = (...states: FileState[]) => {
      for (const state of states) if (state && !isUncaptured(state)) keep.add(state.blob);
    };
    await this.latest.refresh();
    for (const entry of this.latest.snapshot.values()) if (entry.kind === 'file') hold(entry.state);
    for (const session of this.ledger.sessionIds()) {
      for (const path of this.ledger.openPaths(session)) {
        for (const run of this.ledger.openRuns(session, path)) hold(run.before, run.after);
      }
    }
    const since = now - (crowded ? DAY_MS : HISTORY_MS);
    const recent = new Set<string>();
    for (const record of this.ledger.records.toReversed()) {
      // Redo opens an old change again, so a recent Undo holds on to all the versions of its file.
      if (record.type === 'write' && record.at > since) recent.add(record.path);
      if (record.type === 'move') {
        const back = { ...record, from: record.to, to: record.from };
        for (const path of [...recent]) recent.add(pathAfter(back, path));
      }
      const holdsBytes = record.type === 'write' || record.type === 'change';
      if (holdsBytes && (record.at > since || recent.has(record.path))) hold(record.before, record.after);
    }
    // Copying gigabytes before every turn of a busy day would gain little.
    await this.store.retain(keep, packs < MAX_PACKS ? (crowded ? bytes / 20 : 1) : 0);
    writeFileSync(marker, '');
  }
}
