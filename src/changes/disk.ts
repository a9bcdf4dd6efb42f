// Reads and writes the user's files, as bytes.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { realPath } from '../runtime/paths';
import type { Content, Uncaptured } from './state';

export const stampOf = (stats: fs.Stats): string => `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}`;

/** Whether the file could change again within the same tick of its file system's clock, and keep its stamp. */
export function isRecent(stats: fs.Stats): boolean {
  const coarse = stats.mtimeMs % 1000 === 0 && stats.ctimeMs % 1000 === 0;
  return Date.now() - stats.ctimeMs < (coarse ? 2500 : 50);
}

/** `undefined` if nothing is there. @throws if that cannot be told. */
export function lstat(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Is another whenever the file may be. "" where that cannot be relied on. */
export function stampAt(path: string): string {
  try {
    const stats = lstat(path);
    return !stats ? 'absent' : isRecent(stats) ? '' : stampOf(stats);
  } catch {
    return '';
  }
}

export function readIfThere(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

export function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

export const isFileOrLink = (stats: fs.Stats | fs.Dirent): boolean => stats.isFile() || stats.isSymbolicLink();

/** The file or link of exactly this path: not one reached through a linked folder, nor one in other letter case. */
export function statFile(path: string): fs.Stats | undefined {
  const stats = lstat(path);
  if (!stats || !isFileOrLink(stats)) return undefined;
  const checked = stats.isSymbolicLink() ? dirname(path) : path;
  return realPath(checked) === checked ? stats : undefined;
}

export function readKnownFile(path: string, stats: fs.Stats): Content {
  if (stats.isSymbolicLink()) return { bytes: fs.readlinkSync(path, 'buffer'), mode: 0o777, link: true };
  return { bytes: fs.readFileSync(path), mode: stats.mode & 0o7777 };
}

export function readFile(path: string, maxBytes: number): Content | Uncaptured | null {
  let stamp = '';
  try {
    const stats = statFile(path);
    if (!stats) return null;
    stamp = stampOf(stats);
    return stats.size > maxBytes ? { gap: 'too-large', stamp } : readKnownFile(path, stats);
  } catch {
    return { gap: 'unreadable', stamp };
  }
}

/**
 * Makes `path` hold `content`, or nothing. `scratch` is a folder outside the workspace; `folderMode` gives the
 * permissions of a parent folder that has to be made again.
 */
export function writeFile(
  path: string,
  content: Content | null,
  scratch: string,
  folderMode: (folder: string) => number | undefined,
): void {
  if (realPath(dirname(path)) !== dirname(path)) throw new Error('its folder has become a link to another place');
  if (!content) return fs.unlinkSync(path);
  makeFolder(dirname(path), folderMode);
  let old = lstat(path);
  if (old && !statFile(path)) throw new Error('a folder or another file has taken its name');
  if (old && (content.link || old.isSymbolicLink())) {
    fs.unlinkSync(path);
    old = undefined;
  }
  if (content.link) return fs.symlinkSync(content.bytes, path);
  if (replaceAtomically(path, content, old, scratch)) return;
  if (old && !(old.mode & 0o200)) fs.chmodSync(path, old.mode | 0o200);
  // Not emptied first, so that a kill or a full disk cannot leave it empty. Windows refuses that for hidden files, too.
  fs.writeFileSync(path, content.bytes, { mode: content.mode, flag: old ? 'r+' : 'w' });
  if (old && old.size > content.bytes.length) fs.truncateSync(path, content.bytes.length);
  if ((fs.statSync(path).mode & 0o7777) !== content.mode) fs.chmodSync(path, content.mode);
}

/** A rename survives a kill, but it would break hard links and lose an owner or Windows' inherited permissions. */
function replaceAtomically(path: string, content: Content, old: fs.Stats | undefined, scratch: string): boolean {
  if (process.platform === 'win32' || (old && old.nlink > 1)) return false;
  const like = old ?? fs.statSync(dirname(path));
  const temporary = join(scratch, `${randomUUID()}.tmp`);
  try {
    fs.writeFileSync(temporary, content.bytes, { mode: 0o600 });
    const { uid, gid } = fs.statSync(temporary);
    if (uid !== like.uid || gid !== like.gid) fs.chownSync(temporary, like.uid, like.gid);
    fs.chmodSync(temporary, content.mode);
    fs.renameSync(temporary, path);
    return true;
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    // Writing in place on a full disk would leave half a file.
    if ((error as NodeJS.ErrnoException).code === 'ENOSPC') throw error;
    return false;
  }
}

/** Removes the copies that a killed `writeFile` has left in its scratch folder. */
export function removeScratch(scratch: string): void {
  for (const name of fs.readdirSync(scratch))
    if (name.endsWith('.tmp')) fs.rmSync(join(scratch, name), { force: true });
}

function makeFolder(folder: string, folderMode: (folder: string) => number | undefined): void {
  if (lstat(folder)) return;
  makeFolder(dirname(folder), folderMode);
  fs.mkdirSync(folder);
  const mode = folderMode(folder);
  if (mode !== undefined) fs.chmodSync(folder, mode | 0o700);
}

export function removeIfEmpty(folder: string): void {
  try {
    if (realPath(folder) === folder) fs.rmdirSync(folder);
  } catch {
    // It holds something, or is gone already.
  }
}
