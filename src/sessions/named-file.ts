// Where the file that an agent names may be. Agents write paths from their own folder, from another of the workspace,
// with that folder's name first, or as git does.
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { isInside } from '../runtime/paths';

const partsOf = (path: string) => path.split(/[\\/]/).filter((part) => part && part !== '.');

/** The likeliest first. */
function guesses(name: string, folders: readonly string[]): string[] {
  // Merely looking at a Windows share signs the user in to that machine.
  if (/^[\\/]{2}/.test(name)) return folders.some((folder) => isInside(folder, name)) ? [name] : [];
  const [first = '', ...rest] = partsOf(name);
  if (first === '~') return [join(homedir(), ...rest)];
  const inFolders = (parts: string[]) => folders.map((folder) => join(folder, ...parts));
  return [
    ...(isAbsolute(name) ? [resolve(name)] : []),
    ...inFolders([first, ...rest]),
    ...folders.filter((folder) => basename(folder) === first).map((folder) => join(dirname(folder), first, ...rest)),
    ...(rest.length > 0 && ['a', 'b'].includes(first) ? inFolders(rest) : []),
  ];
}

export async function namedFile(name: string, folders: readonly string[]) {
  for (const path of guesses(name, folders)) {
    const stats = await stat(path).catch(() => undefined);
    if (stats) return { path, isFolder: stats.isDirectory() };
  }
  return undefined;
}

/** A glob for the files whose path ends in this name, as one written from a subfolder does. None for a whole path. */
export function globFor(name: string): string | undefined {
  if (/^(?:[\\/~]|[A-Za-z]:)/.test(name)) return undefined;
  const parts = partsOf(name);
  const end = parts.slice(parts.lastIndexOf('..') + 1).join('/');
  return end ? `**/${end.replace(/[*?[\]{}]/g, '?')}` : undefined;
}
