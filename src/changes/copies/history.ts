// Gives a copy a `.git` of its own: the original's history, branches, tags and index, and nothing that leads back to
// it. A clone would keep the original as a remote and lose the index, and a worktree writes to the original.
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { realPath } from '../../runtime/paths';
import type { Git } from '../git';
import { readIfThere } from '../disk';
import type { Copier } from './copier';

/** Who commits, and what decides whether a file counts as changed. No remote, hook or program. */
const CARRIED = String.raw`^(user\.(name|email)|core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|excludesfile|sparsecheckout|sparsecheckoutcone))$`;
const COMMON_FILES = ['shallow', 'info/exclude', 'info/attributes'];

function configLine(entry: string): string {
  const [key = '', ...lines] = entry.split('\n');
  const [section, name] = key.split('.');
  const value = lines.map((line) => line.replace(/["\\]/g, '\\$&')).join('\\n');
  return `[${section}]\n\t${name}${lines.length > 0 ? ` = "${value}"` : ''}\n`;
}

/** By hand, since `git init` takes hooks and formats from the user's set-up. */
async function create(gitDir: string, { head = 'ref: refs/heads/main', refs = '', hash = 'sha1', carried = '' }) {
  for (const folder of ['objects/info', 'refs/heads', 'refs/tags', 'info']) {
    await mkdir(join(gitDir, folder), { recursive: true });
  }
  const config = [
    `[core]\n\trepositoryformatversion = ${hash === 'sha1' ? 0 : 1}\n\tbare = false\n\tlongpaths = true\n[gc]\n\tauto = 0\n`,
    hash === 'sha1' ? '' : `[extensions]\n\tobjectformat = ${hash}\n`,
    ...carried.split('\0').filter(Boolean).map(configLine),
  ];
  await writeFile(join(gitDir, 'config'), config.join(''));
  await writeFile(join(gitDir, 'packed-refs'), refs);
  await writeFile(join(gitDir, 'HEAD'), `${head}\n`);
}

/** A repository may borrow objects from others. The copy gets those too, and borrows nothing. */
function objectFolders(objects: string, found = new Set<string>()): Set<string> {
  if (found.has(objects)) return found;
  found.add(objects);
  for (const line of readIfThere(join(objects, 'info', 'alternates')).split('\n')) {
    if (line && !line.startsWith('#')) objectFolders(realPath(resolve(objects, line)), found);
  }
  return found;
}

/** A folder that is no repository gets an empty one, or the agent's git would find one above Hitch's storage. */
export async function copyHistory(git: Git, from: string, to: string, copier: Copier): Promise<void> {
  const gitDir = join(to, '.git');
  const ask = async (...args: string[]) => (await git.query(from, args)).trim();
  const places = await ask('rev-parse', '--show-toplevel', '--git-dir', '--git-common-dir', '--show-object-format');
  const [top, own = '', common = '', hash] = places.split('\n');
  if (!top || realPath(top) !== from) return create(gitDir, {});

  // Before the objects, so that all they name is there even if the user commits meanwhile.
  const [branch, commit, refs, carried] = await Promise.all([
    ask('symbolic-ref', '--quiet', 'HEAD'),
    ask('rev-parse', '--quiet', '--verify', 'HEAD'),
    git.query(from, ['for-each-ref', '--format=%(objectname) %(refname)']),
    git.query(from, ['config', '-z', '--get-regexp', CARRIED]),
  ]);
  await create(gitDir, { head: branch ? `ref: ${branch}` : commit, refs, hash, carried });
  const indexes = (await readdir(resolve(from, own))).filter((name) => /^(index$|sharedindex\.)/.test(name));
  const pair = (folder: string) => (name: string) =>
    [realPath(resolve(from, folder, name)), join(gitDir, name)] as const;
  await copier.files([...[...indexes, 'info/sparse-checkout'].map(pair(own)), ...COMMON_FILES.map(pair(common))]);
  for (const objects of objectFolders(realPath(resolve(from, common, 'objects')))) {
    await copier.tree(objects, join(gitDir, 'objects'), (name) => name === 'info' || name.startsWith('tmp_'));
  }
}
