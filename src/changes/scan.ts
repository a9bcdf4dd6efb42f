// Takes a snapshot. Hitch walks the folder itself, because `git add` skips nested repositories and empty folders,
// drops permissions, and cannot stop at a limit or hold on to the ignore rules of a turn's start.
import { readdirSync, type Stats } from 'node:fs';
import { resolve, sep } from 'node:path';
import { Pace } from '../runtime/pace';
import { isFileOrLink, isRecent, lstat, readKnownFile, stampOf, statFile } from './disk';
import type { IgnoreRules } from './ignore-rules';
import { Listing, type Listed, type Listings } from './listings';
import type { Lookout, Watch } from './lookout';
import { stateIn, type Entry, type Snapshot } from './snapshot';
import { isUncaptured, stateOf, type Gap, type Limits } from './state';
import type { Store } from './store';

const IGNORED: Entry = { kind: 'ignored' };
const SMALL_FILE = 2 ** 20;

export interface ScanOptions {
  root: string;
  store: Store;
  rules: IgnoreRules;
  limits: Limits;
  previous: Snapshot;
  listings: Listings;
  lookout?: Lookout;
  /** The first scan of a turn reads the ignore rules, and tries again what earlier scans had to leave out. */
  first: boolean;
  /** Files to cover even if they are ignored or outside the root. */
  named: Iterable<string>;
  signal?: AbortSignal;
  /** Called once it is known what must be left out, and how many files are still to be read. */
  onListed?: (listed: Snapshot, unread: number) => void;
}

/** The bytes of every captured file are in the store when this resolves. */
export async function scan(options: ScanOptions): Promise<Snapshot> {
  const run = new Scan(options, new Map());
  const watch = options.lookout?.watch(options.listings);
  await run.walk(watch).finally(() => watch?.end());
  run.addNamed();
  return run.capture();
}

/** `previous` with the named files added, and nothing else looked at. */
export async function scanNamed(options: ScanOptions): Promise<Snapshot> {
  const run = new Scan(options, new Map(options.previous));
  run.addNamed();
  return run.capture();
}

interface Unread {
  path: string;
  stats: Stats;
  named?: true;
}

class Scan {
  private readonly unread: Unread[] = [];
  private readonly pace: Pace;
  private keptBytes = 0;
  /** How many entries may be added that the previous snapshot lacks. */
  private allowance: number;

  constructor(
    private readonly options: ScanOptions,
    private readonly entries: Map<string, Entry>,
  ) {
    const { limits, previous, first, signal } = options;
    this.pace = new Pace(signal);
    this.allowance = limits.maxFiles - (first ? previous.size : 0);
  }

  /** Breadth first, so that a limit cuts off the deepest folders. */
  async walk(watch?: Watch): Promise<void> {
    const { root, rules, first, listings } = this.options;
    const stats = lstat(root);
    if (first) {
      if (!stats?.isDirectory()) throw new Error(`The folder ${root} does not exist any more.`);
      rules.reset();
    }
    const queue = [{ folder: '', mode: stats?.mode ?? 0o755 }];
    for (const { folder, mode } of queue) {
      const partial = await this.list(folder, queue, watch);
      const old = this.options.previous.get(folder);
      const same = old?.kind === 'folder' && old.mode === (mode & 0o7777) && old.partial === partial;
      this.entries.set(folder, same ? old : { kind: 'folder', mode: mode & 0o7777, ...(partial && { partial }) });
    }
    for (const folder of listings.keys()) if (this.entries.get(folder)?.kind !== 'folder') listings.delete(folder);
  }

  private async list(folder: string, queue: { folder: string; mode: number }[], watch?: Watch) {
    const { root, rules, previous, first, listings } = this.options;
    let partial: 'too-many' | 'unreadable' | undefined;
    let listing = listings.get(folder);
    const absolute = listing?.sight.path ?? resolve(root, folder);
    const confirmed = listing && watch?.confirms(listing);
    if (!listing || !confirmed) {
      try {
        const found = readdirSync(absolute, { withFileTypes: true });
        if (!listing?.matches(found)) listings.set(folder, (listing = new Listing(folder, absolute, found)));
      } catch (error) {
        return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : 'unreadable';
      }
    }
    if (first) {
      const names = listing.children.map(({ name }) => name);
      await rules.enter(folder, names);
    }
    const old = previous.get(folder);
    // In a folder that was cut short, a newcomer cannot be told from what was left out.
    const closed = !first && old?.kind === 'folder' && old.partial === 'too-many';
    const scope = rules.scopeOf(folder);

    let seen = 0;
    for (const child of listing.children) {
      // Asking the clock costs as much as the rest, for a confirmed file.
      if (seen++ % 16 === 0 && this.pace.due) await this.pace.rest();
      const { path } = child;
      const known = previous.get(path);
      if (!known && (closed || this.allowance-- <= 0)) {
        partial = 'too-many';
      } else if (child.isIgnored(rules, scope)) {
        this.entries.set(path, known?.kind === 'ignored' ? known : IGNORED);
      } else if (confirmed && known === child.stamped && known?.kind === 'file' && !isUncaptured(known.state)) {
        this.entries.set(path, known);
        this.keptBytes += known.size;
      } else {
        try {
          const stats = lstat(absolute + sep + child.name);
          if (stats?.isDirectory()) queue.push({ folder: path, mode: stats.mode });
          else if (stats && isFileOrLink(stats)) this.addFile(path, stats, known, child);
          // A name that is not valid Unicode cannot be opened by its decoded form.
          else if (!stats && child.name.includes('\ufffd')) this.entries.set(path, this.gap('unreadable'));
        } catch {
          partial ??= 'unreadable';
        }
      }
    }
    return partial;
  }

  addNamed(): void {
    const waiting = new Set(this.unread.map(({ path }) => path));
    for (const path of this.options.named) {
      const entry = this.entries.get(path);
      if (waiting.has(path) || (entry && entry.kind !== 'ignored' && !isSpared(entry))) continue;
      try {
        const stats = statFile(resolve(this.options.root, path));
        if (stats) this.addFile(path, stats, this.options.previous.get(path));
        else this.entries.set(path, { kind: 'file', state: null, stamp: '', size: 0, named: true });
      } catch {
        this.entries.set(path, this.gap('unreadable'));
      }
    }
  }

  /** @param listed absent for a named file */
  private addFile(path: string, stats: Stats, old: Entry | undefined, listed?: Listed): void {
    const { first, limits } = this.options;
    const named = listed ? undefined : true;
    const unchanged =
      old?.kind === 'file' && old.named === named && (listed?.hasStampOf(old, stats) ?? old.stamp === stampOf(stats));
    const tooLarge = stats.size > limits.maxFileBytes;
    if (unchanged && (!isUncaptured(old.state) || tooLarge || !(first || named))) {
      this.entries.set(path, old);
      if (!isUncaptured(old.state)) this.keptBytes += old.size;
    } else if (tooLarge) {
      this.entries.set(path, this.gap('too-large', stats));
    } else {
      this.unread.push({ path, stats, ...(named && { named }) });
    }
  }

  private gap(gap: Gap, stats?: Stats): Entry {
    const stamp = stats ? stampOf(stats) : '';
    return { kind: 'file', state: { gap, stamp }, stamp, size: stats?.size ?? 0 };
  }

  async capture(): Promise<Snapshot> {
    const fitting = this.unread.length > 0 ? this.fit(this.room()) : [];
    this.options.onListed?.(this.entries, fitting.length);
    await this.options.store.put(this.read(fitting));
    return this.entries;
  }

  /** The first scan of a turn leaves half of the store for what the turn will change. */
  private room(): number {
    const { store, limits, first } = this.options;
    const free = limits.maxStoreBytes - store.measure().bytes;
    return first ? Math.min(free, limits.maxStoreBytes / 2 - this.keptBytes) : free;
  }

  private fit(room: number): Unread[] {
    // If not all fits, this is a data folder: take the small files and do not spend minutes on the rest.
    const crowded = this.unread.reduce((sum, { stats }) => sum + stats.size, 0) > room;
    if (crowded) this.unread.sort((a, b) => a.stats.size - b.stats.size);

    return this.unread.filter(({ path, stats, named }) => {
      const fits = stats.size <= room && !(crowded && !named && stats.size > SMALL_FILE);
      if (fits) room -= stats.size;
      else this.entries.set(path, this.gap('store-full', stats));
      return fits;
    });
  }

  private async *read(files: Unread[]): AsyncGenerator<Buffer> {
    const { root, previous } = this.options;
    for (const { path, stats, named } of files) {
      if (this.pace.due) await this.pace.rest();
      const stamp = isRecent(stats) ? '' : stampOf(stats);
      let content;
      try {
        content = readKnownFile(resolve(root, path), stats);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') this.entries.set(path, this.gap('unreadable', stats));
        continue;
      }
      const state = stateOf(content);
      this.entries.set(path, { kind: 'file', state, stamp, size: stats.size, ...(named && { named }) });
      const old = stateIn(previous, path);
      if (old && !isUncaptured(old) && old.blob === state?.blob) continue;
      yield content.bytes;
    }
  }
}

/** Left out only to save room. */
const isSpared = (entry: Entry) =>
  entry.kind === 'file' && isUncaptured(entry.state) && entry.state.gap === 'store-full';
