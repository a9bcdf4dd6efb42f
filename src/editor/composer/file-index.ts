// The files and folders of one workspace folder, for fuzzy search. Listing and searching both go in short slices.
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import fuzzysort, { type Snapshot, type SnapshotKey } from 'fuzzysort';
import ignore, { type Ignore } from 'ignore';
import type { Git } from '../../changes/git';
import { IgnoreRules } from '../../changes/ignore-rules';
import { below } from '../../changes/snapshot';
import { Pace } from '../../runtime/pace';

const MAX_ENTRIES = 250_000;
const CHUNK = 1000;
/** A watcher misses what the user has told it to pass over. */
const MAX_AGE_MS = 60_000;

export interface Match {
  /** From the folder, with forward slashes. A folder's ends in one. */
  path: string;
  score: number;
}

interface Chunk {
  paths: Snapshot;
  names: SnapshotKey<{ path: string }>;
}

const chunkOf = (paths: string[]): Chunk => ({
  paths: fuzzysort.snapshot(paths),
  names: fuzzysort.snapshot(
    paths.map((path) => ({ path })),
    { key: ({ path }) => basename(path) },
  ),
});

function withoutBraces(glob: string): string[] {
  const [whole, choices] = /\{([^{}]*)\}/.exec(glob) ?? [];
  if (!whole || choices === undefined) return [glob];
  return choices.split(',').flatMap((choice) => withoutBraces(glob.replace(whole, () => choice)));
}

/** The editor's globs count from the top of the folder, as git's do after a slash. */
const matcherOf = (globs: string[]): Ignore =>
  ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true }).add(
    globs.flatMap(withoutBraces).map((glob) => `/${glob.replace(/^\//, '')}`),
  );

export class FileIndex {
  private chunks: Chunk[] = [];
  private leftOut: ((path: string) => boolean) | undefined;
  private listedAt = -Infinity;
  private listing: Promise<void> | undefined;

  /** @param prefix goes before each path while matching @param excludes the editor's globs */
  constructor(
    readonly root: string,
    readonly prefix: string,
    private readonly git: Git,
    private readonly excludes: () => string[],
  ) {}

  /** Something at `path` came or went. The next search lists again. */
  touch(path: string): void {
    if (path.split('/').includes('.git')) return;
    if (basename(path) === '.gitignore' || !this.leftOut?.(path)) this.listedAt = -Infinity;
  }

  /** Absent if the list is up to date. Until it resolves, searches use the old list, or the first one as it grows. */
  refresh(): Promise<void> | undefined {
    if (Date.now() - this.listedAt > MAX_AGE_MS) this.listing ??= this.list().finally(() => (this.listing = undefined));
    return this.listing;
  }

  /** Without a query, what lies nearest to the top. */
  async search(query: string, limit: number, pace = new Pace()): Promise<Match[]> {
    const options = { limit, threshold: 0 };
    const scores = new Map<string, number>();
    for (const { names } of query ? this.chunks : this.chunks.slice(0, 1)) {
      if (pace.due) await pace.rest();
      // A match in the name counts for more than any that is spread over folders, and a short path breaks a tie.
      for (const { obj, score } of fuzzysort.go(query, names, options))
        scores.set(obj.path, 2 + score - obj.path.length / 1e5);
    }
    // A few letters match nearly every whole path, which is slow to rank.
    for (const { paths } of query && scores.size < limit ? this.chunks : []) {
      if (pace.due) await pace.rest();
      for (const { target, score } of fuzzysort.go(query, paths, options))
        scores.set(target, scores.get(target) ?? score);
    }
    const best = [...scores].sort(([, a], [, b]) => b - a).slice(0, limit);
    return best.map(([path, score]) => ({ path: path.slice(this.prefix.length), score }));
  }

  private async list(): Promise<void> {
    const rules = new IgnoreRules(this.root, this.git, '');
    const excluded = matcherOf(this.excludes());
    const chunks: Chunk[] = [];
    const loose: string[] = [];
    if (this.chunks.length === 0) this.chunks = chunks;
    this.listedAt = Date.now();
    const pace = new Pace();
    const folders = [''];
    try {
      for (const folder of folders) {
        const entries = await readdir(join(this.root, folder), { withFileTypes: true }).catch(() => []);
        const names = entries.map(({ name }) => name);
        await rules.enter(folder, names);
        for (const entry of entries) {
          if (pace.due) await pace.rest();
          const [path, isFolder] = [below(folder, entry.name), entry.isDirectory()];
          const shown = isFolder ? `${path}/` : path;
          if (entry.name === '.git' || rules.ignores(folder, path, isFolder) || excluded.ignores(shown)) continue;
          if (isFolder) folders.push(path);
          if (loose.push(this.prefix + shown) === CHUNK) chunks.push(chunkOf(loose.splice(0)));
        }
        if (chunks.length * CHUNK >= MAX_ENTRIES) break;
      }
    } catch (error) {
      this.listedAt = -Infinity;
      throw error;
    }
    this.chunks = [...chunks, chunkOf(loose)];
    this.leftOut = (path) => path !== '' && (rules.wouldIgnore(path) || excluded.ignores(path));
  }
}
