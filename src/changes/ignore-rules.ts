// Which files a snapshot leaves out: those that git would ignore, and Hitch's own.
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { isInside, relativePath } from '../runtime/paths';
import { readIfThere } from './disk';
import type { Git } from './git';
import { Repository } from './repository';
import { below, isOutside, parentOf } from './snapshot';

/** The rules that hold in one folder. The same text gives the same object, which remembers its verdicts. */
class Scope {
  private readonly children = new Map<string, { text: string; scope: Scope }>();

  constructor(private readonly rules?: Ignore) {}

  ignores(path: string): boolean {
    return this.rules?.ignores(path) ?? false;
  }

  /** These rules, and below them those of an ignore file in `folder`. */
  extend(key: string, folder: string, text: string): Scope {
    if (!text.trim()) return this;
    let child = this.children.get(key);
    if (child?.text !== text) {
      const rules = ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true });
      if (this.rules) rules.add(this.rules);
      child = { text, scope: new Scope(rules.add(anchor(text, folder))) };
      this.children.set(key, child);
    }
    return child.scope;
  }
}

/** Rewrites the patterns of an ignore file in `folder` so that they mean the same from the top. */
function anchor(text: string, folder: string): string[] {
  const lines = text.replace(/^\ufeff/, '').split(/\r?\n/);
  if (!folder) return lines;
  const base = `/${folder.replace(/[\\*?[\]]/g, '\\$&')}/`;
  return lines
    .filter((line) => line.trim() && !line.startsWith('#'))
    .map((line) => {
      const negation = line.startsWith('!') ? '!' : '';
      const pattern = line.slice(negation.length);
      const anchored = pattern.trimEnd().slice(0, -1).includes('/');
      return negation + base + (anchored ? pattern.replace(/^\//, '') : `**/${pattern}`);
    });
}

/**
 * `reset` and `enter` read the rules at the start of a turn. They then stay as they are, so that an agent cannot
 * hide its work by adding to `.gitignore`. Paths are relative to the root.
 */
export class IgnoreRules {
  repositories: Repository[] = [];
  /** The way from the top of the repository down to the root. */
  private prefix = '';
  private readonly none = new Scope();
  private scopes = new Map<string, Scope>();
  /** As the last scan found them. */
  private earlier = new Map<string, Scope>();
  /** Those whose tracked files have been listed under today's rules. */
  private readonly asked = new Set<Repository>();
  /** Tracked files that match a rule, and the folders on the way to them. */
  private readonly tracked = new Set<string>();
  private readonly found = new Map<string, Repository>();

  /** @param own Hitch's storage. A home directory holds it, and Undo must never take back the ledger itself. */
  constructor(
    private readonly root: string,
    private readonly git: Git,
    private readonly own: string,
  ) {}

  reset(): void {
    this.repositories = [];
    [this.earlier, this.scopes] = [this.scopes, new Map<string, Scope>()];
    this.asked.clear();
    this.tracked.clear();
  }

  /** Reads the rules of a folder that holds `names`. Parents come before their children. */
  async enter(folder: string, names: string[]): Promise<void> {
    let scope = this.scopeOf(folder);
    const isTop = folder === '' || names.includes('.git');
    if (isTop) scope = (await this.enterRepository(folder)) ?? scope;
    if (names.includes('.gitignore')) {
      const at = below(this.prefix, folder);
      scope = scope.extend(at, at, readIfThere(join(this.root, folder, '.gitignore')));
    }
    const isNew = this.earlier.get(folder) !== scope;
    const repository =
      (isNew || isTop) && this.repositories.findLast(({ top }) => isInside(top, join(this.root, folder)));
    if (repository && !this.asked.has(repository)) await this.except(repository, isNew);
    this.scopes.set(folder, scope);
  }

  ignores(folder: string, path: string, isFolder: boolean): boolean {
    if (path === this.own) return true;
    return this.scopeOf(folder).ignores(below(this.prefix, path) + (isFolder ? '/' : '')) && !this.tracked.has(path);
  }

  /** For a file that may not exist yet. */
  wouldIgnore(path: string): boolean {
    return !isOutside(path) && this.ignores(parentOf(path), path, false);
  }

  /** Covered although a rule matches it. */
  isExcepted(path: string): boolean {
    return this.tracked.has(path);
  }

  /** The same object for as long as the rules of this folder read the same. */
  scopeOf(folder: string): Scope {
    return this.scopes.get(folder) ?? (folder ? this.scopeOf(parentOf(folder)) : this.none);
  }

  private async except(repository: Repository, anew: boolean): Promise<void> {
    for (const file of await repository.trackedButIgnored(anew)) {
      const path = relativePath(this.root, join(repository.top, file));
      for (let at = path; at && !this.tracked.has(at); at = parentOf(at)) this.tracked.add(at);
    }
    if (anew) this.asked.add(repository);
  }

  private async enterRepository(folder: string): Promise<Scope | undefined> {
    const absolute = join(this.root, folder);
    const repository = this.found.get(folder) ?? (await Repository.around(this.git, absolute));
    if (folder === '') this.prefix = repository ? relativePath(repository.top, this.root) : '';
    if (!repository || (folder !== '' && repository.top !== absolute)) return undefined;
    this.found.set(folder, repository);
    this.repositories.push(repository);

    const top = folder === '' ? '' : below(this.prefix, folder);
    let scope = this.none.extend(`excludes:${top}`, top, repository.excludes());
    if (folder !== '' || !this.prefix) return scope;

    let at = '';
    for (const name of this.prefix.split('/')) {
      scope = scope.extend(at, at, readIfThere(join(repository.top, at, '.gitignore')));
      at = below(at, name);
    }
    // The user chose to work in this folder, so its being ignored from above must not hide all of it.
    return scope.ignores(`${this.prefix}/`) ? this.none : scope;
  }
}
