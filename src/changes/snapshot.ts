// A snapshot lists a folder at one moment. The latest is kept on disk, for the next window and after a crash.
import { renameSync, rmSync, statSync } from 'node:fs';
import { AppendLog } from '../runtime/append-log';
import type { FileState } from './state';

const SNAPSHOT = { format: 'hitch-snapshot', version: 1 };

export type Entry =
  /** `partial`: not all that it holds is listed, so it proves nothing absent. */
  | { kind: 'folder'; mode: number; partial?: 'too-many' | 'unreadable' }
  | { kind: 'ignored' }
  /** An empty stamp has the file read again. `named`: listed only because a tool call named it. */
  | { kind: 'file'; state: FileState; stamp: string; size: number; named?: true };

/** By path relative to the root, which is "". An entry that has not changed is the same object as before. */
export type Snapshot = ReadonlyMap<string, Entry>;

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const below = (folder: string, name: string): string => (folder && name ? `${folder}/${name}` : folder || name);
export const isOutside = (path: string): boolean => /^(\.\.\/|\/|[a-z]:\/)/i.test(path);

/** `undefined` if the snapshot cannot tell: "not captured" is not "absent". */
export function stateIn(snapshot: Snapshot, path: string): FileState | undefined {
  const entry = snapshot.get(path);
  if (entry?.kind === 'file') return entry.state;
  if (entry) return entry.kind === 'folder' ? null : undefined;
  if (isOutside(path)) return undefined;
  for (let at = parentOf(path); ; at = parentOf(at)) {
    const above = snapshot.get(at);
    if (above) return above.kind === 'ignored' || (above.kind === 'folder' && above.partial) ? undefined : null;
    if (at === '') return undefined;
  }
}

export function changedPaths(before: Snapshot, after: Snapshot): string[] {
  const paths = [];
  for (const [path, entry] of after) if (before.get(path) !== entry) paths.push(path);
  for (const path of before.keys()) if (!after.has(path)) paths.push(path);
  return paths;
}

interface Delta {
  /** How many of the ledger's records the snapshot has taken into account. */
  cursor: number;
  entries: [string, Entry | null][];
}

/** Only the holder of the folder's lock uses this. */
export class SnapshotFile {
  snapshot: Snapshot = new Map();
  cursor = 0;
  private log: AppendLog<Delta>;
  private written = 0;
  private seen = '';

  constructor(private readonly file: string) {
    this.log = new AppendLog(file, SNAPSHOT);
  }

  /** Reads the file again if another window has written it. */
  refresh(): void {
    if (this.seen === this.stamp()) return;
    const snapshot = new Map<string, Entry>();
    this.log = new AppendLog(this.file, SNAPSHOT);
    [this.written, this.cursor] = [0, 0];
    for (const { cursor, entries } of this.log.readNew()) {
      for (const [path, entry] of entries) {
        if (entry) snapshot.set(path, entry);
        else snapshot.delete(path);
      }
      this.cursor = cursor;
      this.written += entries.length + 1;
    }
    this.snapshot = snapshot;
    this.seen = this.stamp();
  }

  save(snapshot: Snapshot, cursor: number): void {
    const entries = changedPaths(this.snapshot, snapshot).map((path): Delta['entries'][0] => [
      path,
      snapshot.get(path) ?? null,
    ]);
    if (entries.length === 0 && cursor === this.cursor) return;
    if (this.written > 2 * snapshot.size + 1000) {
      const fresh = `${this.file}.new`;
      rmSync(fresh, { force: true });
      new AppendLog<Delta>(fresh, SNAPSHOT).append([{ cursor, entries: [...snapshot] }]);
      renameSync(fresh, this.file);
      this.log = new AppendLog(this.file, SNAPSHOT);
      this.written = snapshot.size;
    } else {
      this.log.append([{ cursor, entries }]);
      this.written += entries.length + 1;
    }
    [this.snapshot, this.cursor, this.seen] = [snapshot, cursor, this.stamp()];
  }

  private stamp(): string {
    const stats = statSync(this.file, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : 'none';
  }
}
