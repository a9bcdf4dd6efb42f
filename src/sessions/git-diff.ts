// The user's uncommitted changes as a patch of bounded size. It writes nothing to the repository, and runs none of its programs.
import { existsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../changes/git';
import { plural } from '../core/plural';
import { isInside, realPath } from '../runtime/paths';
import { readContent } from './file-content';

const ROOM = 150_000;
const MAX_FILES = 400;
const MAX_NAMED = 50;
const MAX_REPOSITORIES = 20;
const BATCH = 25;

/** Unlike `git diff`, this never refreshes the index. Looking into a submodule would use its configuration. */
const DIFF = [
  'diff-index',
  '--relative',
  '--no-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=dirty',
];

const names = (output: string) => output.split('\0').filter(Boolean);

/** Turns off the filters that git would pass files through, and the fetching of a partial clone's objects. */
async function safeguards(git: Git, folder: string): Promise<string[]> {
  const pattern = String.raw`^(filter\..*\.(clean|process|required)|protocol\..*\.allow)$`;
  const keys = names(await git.query(folder, ['config', '-z', '--name-only', '--get-regexp', pattern]));
  const odd = keys.find((key) => /[=\ufffd]/.test(key));
  if (odd) throw new Error(`The git diff of ${folder} was not read, because Hitch cannot turn off its setting ${odd}.`);
  const off = keys.map((key) => (key.startsWith('filter.') ? `${key}=` : `${key}=never`));
  const settings = [...off, 'protocol.allow=never', 'core.quotePath=false', 'core.bigFileThreshold=1m'];
  return ['--literal-pathspecs', ...settings.flatMap((setting) => ['-c', setting])];
}

class Patch {
  private text = '';
  private files = 0;
  private repositories = 0;
  private readonly leftOut: string[] = [];

  constructor(
    private readonly git: Git,
    private readonly root: string,
    private readonly staged: boolean,
    private readonly inner: boolean,
    private readonly room: number,
  ) {}

  /** @param prefix the way from the root, with a closing slash @returns whether that is in a repository */
  async read(prefix: string): Promise<boolean> {
    const folder = join(this.root, prefix);
    if ((await this.git.query(folder, ['rev-parse', '--is-inside-work-tree'])).trim() !== 'true') return false;
    const safe = await safeguards(this.git, folder);
    const query = (...args: string[]) => this.git.query(folder, [...safe, ...args]);
    const head = await query('rev-parse', '--verify', '--quiet', 'HEAD');
    const base = (head || (await query('hash-object', '-t', 'tree', '--stdin'))).trim();
    const diff = [...DIFF, ...(this.staged ? ['--cached'] : []), base];

    const changed = names(await query(...diff, '--numstat', '-z')).map((line) => line.replace(/^\S+\t\S+\t/, ''));
    const sides = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
    while (changed.length > 0 && !this.full) {
      const patch = await query(...diff, '--patch', ...sides, '--', ...changed.splice(0, BATCH));
      for (const part of patch.split(/^(?=diff --git )/m).filter(Boolean)) {
        this.add(/^diff --git "?a\/(.*?)"? "?b\//.exec(part)?.[1] ?? prefix, part);
      }
    }
    for (const name of changed) this.leftOut.push(prefix + name);
    if (this.staged) return true;

    const others = names(await query('ls-files', '-z', '--others', '--exclude-standard'));
    for (const name of others) if (!name.endsWith('/')) await this.addNew(prefix + name);
    const modules = names(await query('config', '-z', '-f', '.gitmodules', '--get-regexp', String.raw`\.path$`));
    const inner = [...others.filter((name) => name.endsWith('/')), ...modules.map((pair) => `${pair.split('\n')[1]}/`)];
    for (const name of inner) await this.readInner(prefix + name);
    return true;
  }

  async readInner(prefix: string): Promise<boolean> {
    if (!this.inner) return false;
    const folder = realPath(join(this.root, prefix));
    if (folder === this.root || !isInside(this.root, folder) || !existsSync(join(folder, '.git'))) return false;
    if (++this.repositories <= MAX_REPOSITORIES) return this.read(prefix);
    this.leftOut.push(prefix);
    return true;
  }

  toString(): string {
    const { text, leftOut } = this;
    if (leftOut.length === 0) return text;
    const more = leftOut.length > MAX_NAMED ? ', …' : '';
    return `${text}\nLeft out for lack of room, ${plural(leftOut.length, 'file')}: ${leftOut.slice(0, MAX_NAMED).join(', ')}${more}\n`;
  }

  private get full(): boolean {
    return this.files >= MAX_FILES || this.text.length > this.room * 0.95;
  }

  /** One long file, such as a lock file, must not crowd out the others. */
  private add(name: string, part: string): void {
    this.files++;
    if (part.length > Math.min(this.room / 2, this.room - this.text.length)) this.leftOut.push(name);
    else this.text += part;
  }

  private async addNew(name: string): Promise<void> {
    if (this.full) return void this.leftOut.push(name);
    const path = join(this.root, name);
    const head = `diff --git a/${name} b/${name}\nnew file, untracked\n`;
    // A link may lead out of the workspace.
    if ((await lstat(path).catch(() => undefined))?.isSymbolicLink()) return this.add(name, `${head}A link\n`);
    const content = await readContent(path, this.room).catch(() => undefined);
    if (!content) return this.add(name, `${head}It cannot be read\n`);
    if (content.kind === 'missing') return;
    if (content.kind === 'long-text') return void this.leftOut.push(name);
    if (content.kind !== 'text') return this.add(name, `${head}Binary file\n`);
    if (!content.text) return this.add(name, head);
    const lines = content.text.replace(/\n$/, '').split('\n');
    this.add(name, `${head}--- /dev/null\n+++ b/${name}\n@@ -0,0 +1,${lines.length} @@\n+${lines.join('\n+')}\n`);
  }
}

/**
 * What differs from HEAD below `folder` (a real path), with untracked files and inner repositories unless `staged`.
 * Empty if nothing does, and absent if there is no repository. `room` is in characters.
 * Without `inner`, inner repositories are left out.
 */
export async function uncommittedDiff(
  git: Git,
  folder: string,
  { staged = false, inner = true, room = ROOM } = {},
): Promise<string | undefined> {
  const patch = new Patch(git, folder, staged, inner, room);
  let found = await patch.read('');
  if (!found) for (const name of await readdir(folder)) found = (await patch.readInner(`${name}/`)) || found;
  return found ? patch.toString() : undefined;
}
