// What Hitch reads from a user's git repository. It never writes there.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { realPath } from '../runtime/paths';
import { readIfThere, stampAt } from './disk';
import type { Git } from './git';

/** The logs in which git notes each checkout, pull and stash. */
export interface Reflogs {
  head: string;
  stash: string;
}

const names = (output: string) => output.split('\0').filter(Boolean);
const entries = (log: string) => log.split('\n').filter(Boolean);

export class Repository {
  private excepted = { stamp: '', files: [] as string[] };

  private constructor(
    private readonly git: Git,
    readonly top: string,
    private readonly gitDir: string,
    private readonly commonDir: string,
    private readonly globalExcludes: string,
  ) {}

  /** The repository that `folder` lies in, if git knows and trusts one. */
  static async around(git: Git, folder: string): Promise<Repository | undefined> {
    const [places, configured] = await Promise.all([
      git.query(folder, ['rev-parse', '--show-toplevel', '--git-dir', '--git-common-dir']),
      git.query(folder, ['config', '--path', 'core.excludesFile']),
    ]);
    const [top, gitDir, commonDir] = places.split('\n');
    if (!top || !gitDir || !commonDir) return undefined;
    const configHome = git.env.XDG_CONFIG_HOME || join(git.env.HOME ?? homedir(), '.config');
    const excludes = configured.trim() || join(configHome, 'git', 'ignore');
    return new Repository(git, realPath(top), resolve(folder, gitDir), resolve(folder, commonDir), excludes);
  }

  /** The ignore rules that live outside the working tree. */
  excludes(): string {
    return `${readIfThere(this.globalExcludes)}\n${readIfThere(join(this.commonDir, 'info', 'exclude'))}`;
  }

  /**
   * Files that git tracks although a rule ignores them, relative to `top`.
   * @param anew the rules have changed. Else git is asked only if its index has.
   */
  async trackedButIgnored(anew: boolean): Promise<string[]> {
    const stamp = stampAt(join(this.gitDir, 'index'));
    if (anew || !stamp || stamp !== this.excepted.stamp) {
      const listed = await this.git.query(this.top, ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
      this.excepted = { stamp, files: names(listed) };
    }
    return this.excepted.files;
  }

  /** A git command is in the middle of writing files. */
  get busy(): boolean {
    return existsSync(join(this.gitDir, 'index.lock'));
  }

  reflogs(): Reflogs {
    return {
      head: readIfThere(join(this.gitDir, 'logs', 'HEAD')),
      stash: readIfThere(join(this.commonDir, 'logs', 'refs', 'stash')),
    };
  }

  /** The absolute paths of the files that checkouts, pulls and stashes touched between two readings. */
  async broughtBetween(earlier: Reflogs, later: Reflogs): Promise<string[]> {
    const diff = ['diff-tree', '-r', '-z', '--name-only', '--no-renames'];
    const queries: string[][] = [];
    const seen = new Set(entries(earlier.head));
    for (const entry of entries(later.head)) {
      const [from = '', to = ''] = entry.split(' ');
      // A commit moves HEAD but no file.
      if (seen.has(entry) || from === to || entry.includes('\tcommit')) continue;
      queries.push(/^0+$/.test(from) ? ['ls-tree', '-r', '-z', '--name-only', to] : [...diff, from, to]);
    }
    const stashes = (log: string) => new Set(entries(log).map((entry) => entry.split(' ')[1] ?? ''));
    const [before, after] = [stashes(earlier.stash), stashes(later.stash)];
    for (const stash of new Set([...before, ...after])) {
      if (before.has(stash) && after.has(stash)) continue;
      queries.push([...diff, `${stash}^1`, stash], ['ls-tree', '-r', '-z', '--name-only', `${stash}^3`]);
    }
    const paths: string[][] = [];
    for (const query of queries) paths.push(names(await this.git.query(this.top, query)));
    return paths.flat().map((path) => join(this.top, path));
  }
}
