// The files and folders of one workspace folder, for fuzzy search. Listing and searching both go in short slices.
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import fuzzysort, { type Snapshot } from 'fuzzysort';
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
  private chunks: Snapshot[] = [];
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
    const matchOf = (target: string, score: number) => ({ path: target.slice(this.prefix.length), score });
    if (!query) return fuzzysort.go('', this.chunks[0] ?? [], { limit }).map(({ target }, at) => matchOf(target, -at));
    const matches: Match[] = [];
    for (const chunk of this.chunks) {
      if (pace.due) await pace.rest();
      for (const { target, score } of fuzzysort.go(query, chunk, { limit, threshold: 0 })) {
        // A match in the name itself counts for more than one that is spread over the folders above.
        matches.push(
          matchOf(target, score + (fuzzysort.single(query, fuzzysort.prepare(basename(target)))?.score ?? 0)),
        );
      }
    }
    return matches.sort((a, b) => b.score - a.score).slice(0, limit);
  }

  private async list(): Promise<void> {
    const rules = new IgnoreRules(this.root, this.git, '');
    const excluded = matcherOf(this.excludes());
    const chunks: Snapshot[] = [];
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
          if (loose.push(this.prefix + shown) === CHUNK) chunks.push(fuzzysort.snapshot(loose.splice(0)));
        }
        if (chunks.length * CHUNK >= MAX_ENTRIES) break;
      }
    } catch (error) {
      this.listedAt = -Infinity;
      throw error;
    }
    this.chunks = [...chunks, fuzzysort.snapshot(loose)];
    this.leftOut = (path) => path !== '' && (rules.wouldIgnore(path) || excluded.ignores(path));
  }
}
