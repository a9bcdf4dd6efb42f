// Where paths and snapshot entries are once the user has renamed or moved a file or a folder.
import { stateIn, type Entry } from './snapshot';
import { isUncaptured } from './state';

/** Paths are relative to the folder, and both are inside it. */
export interface Move {
  type: 'move';
  from: string;
  to: string;
}

/** Letter case counts, so that a rename of the case alone is one like any other. */
export const isAtOrBelow = (top: string, path: string): boolean =>
  path.startsWith(top) && (path.length === top.length || path[top.length] === '/');

export const pathAfter = ({ from, to }: Move, path: string): string =>
  isAtOrBelow(from, path) ? to + path.slice(from.length) : path;

/** Makes a snapshot's entries those of after the move, so that the move is no difference from the next one. */
export function moveEntries(move: Move, entries: Map<string, Entry>): void {
  const { from, to } = move;
  // It was taken after the move, whose record had to wait for the lock.
  if (entries.has(to) && !entries.has(from) && stateIn(entries, from) === null) return;
  const take = (top: string) => {
    const paths = entries.get(top)?.kind === 'folder' ? [...entries.keys()] : [top];
    return paths.flatMap((path) => {
      const entry = isAtOrBelow(top, path) && entries.get(path);
      return entry && entries.delete(path) ? { path, entry } : [];
    });
  };
  take(to);
  for (const { path, entry } of take(from)) entries.set(pathAfter(move, path), entry);
  // What came from where the snapshot did not see it must not pass for new. A rename also changes a file's stamp.
  const entry = entries.get(to);
  if (!entry || (entry.kind === 'file' && (!entry.state || isUncaptured(entry.state)))) {
    entries.set(to, { kind: 'ignored' });
  }
}
