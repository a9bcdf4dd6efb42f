import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

/** Whether `path` is `folder` or lies below it. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Without those that lie inside another, and each once. */
export const outermost = (folders: readonly string[]): string[] =>
  [...new Set(folders)].filter((folder) => !folders.some((other) => other !== folder && isInside(other, folder)));

/** The path with links and letter case resolved, as far as it exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch {
    const parent = dirname(absolute);
    return parent === absolute ? absolute : join(realPath(parent), basename(absolute));
  }
}

/** The way from `folder` to `path` with forward slashes, as ledgers and labels hold it. */
export const relativePath = (folder: string, path: string): string => relative(folder, path).split(sep).join('/');

/** A stable name for what Hitch stores about a folder. */
export const folderKey = (realFolder: string): string =>
  createHash('sha256').update(realFolder).digest('hex').slice(0, 16);
