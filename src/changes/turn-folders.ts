// Folders are not reviewed. They come and go with the files in them.
import { removeIfEmpty } from './disk';
import type { Folder } from './folder';
import { pathAfter } from './moves';
import { parentOf } from './snapshot';

/** The folders that a session's turns (by default all) made, and the permissions of those that they removed. */
export function foldersOf(folder: Folder, session: string, turns?: Set<string>) {
  let made = new Set<string>();
  let removed = new Map<string, number>();
  for (const record of folder.ledger.records) {
    if (record.type === 'move') {
      made = new Set([...made].map((path) => pathAfter(record, path)));
      removed = new Map([...removed].map(([path, mode]) => [pathAfter(record, path), mode]));
    }
    if (record.type !== 'folders' || record.session !== session || turns?.has(record.turn) === false) continue;
    for (const path of record.made) if (!removed.has(path)) made.add(path);
    for (const [path, mode] of record.removed) if (!removed.has(path) && !made.has(path)) removed.set(path, mode);
  }
  return { made, removed };
}

/** Removes those of `candidates` that are empty: all of them, or only the ones around `files` (absolute). */
export function removeEmptyFolders(folder: Folder, candidates: Set<string>, files?: string[]): void {
  const around = new Set<string>();
  for (const file of files ?? []) {
    for (let at = parentOf(folder.relative(file)); at && candidates.has(at); at = parentOf(at)) around.add(at);
  }
  const deepestFirst = [...(files ? around : candidates)].sort((a, b) => b.length - a.length);
  for (const path of deepestFirst) removeIfEmpty(folder.absolute(path));
}
