// A snapshot lists a folder at one moment. The latest is kept on disk, for the next window and after a crash.
import { rmSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { AppendLog } from '../runtime/append-log';
import { Pace } from '../runtime/pace';
import { fits } from '../runtime/shape';
import { isState, type FileState } from './state';

const SNAPSHOT = { format: 'hitch-snapshot', version: 1 };
/** A line is written and parsed in one go. */
const LINE_ENTRIES = 5000;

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
export const isOutside = (path: string): boolean => path.startsWith('../') || isAbsolute(path);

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

export async function changedPaths(before: Snapshot, after: Snapshot): Promise<string[]> {
  const paths = [];
  const pace = new Pace();
  let [seen, shared] = [0, 0];
  for (const [path, entry] of after) {
    // Asking the clock costs more than comparing.
    if (++seen % 1024 === 0 && pace.due) await pace.rest();
    const old = before.get(path);
    if (old) shared++;
    if (old !== entry) paths.push(path);
  }
  if (shared === before.size) return paths;
  for (const path of before.keys()) {
    if (pace.due) await pace.rest();
    if (!after.has(path)) paths.push(path);
  }
  return paths;
}

interface Delta {
  /** How many of the ledger's records the snapshot has taken into account. */
  cursor: number;
  entries: [string, Entry | null][];
  /** How many entries the whole snapshot has. */
  size?: number;
}

const isEntry = (entry: Entry | null) =>
  entry === null ||
  (entry?.kind === 'file' ? isState(entry.state) : entry?.kind === 'folder' || entry?.kind === 'ignored');

const isDelta = (value: object) =>
  fits(value, { cursor: 'number', entries: 'array' }) &&
  (value as Delta).entries.every((pair) => Array.isArray(pair) && isEntry(pair[1]));

/** Only the holder of the folder's lock uses this. */
export class SnapshotFile {
  snapshot: Snapshot = new Map();
  cursor = 0;
  private log: AppendLog<Delta>;
  private written = 0;
  private seen = '';

  constructor(private readonly file: string) {
    this.log = new AppendLog(file, SNAPSHOT, isDelta);
  }

  /** Reads the file again if another window has written it. */
  async refresh(): Promise<void> {
    if (this.seen === this.stamp()) return;
    const snapshot = new Map<string, Entry>();
    this.log = new AppendLog(this.file, SNAPSHOT, isDelta);
    let size: number | undefined;
    [this.written, this.cursor] = [0, 0];
    const pace = new Pace();
    for (let more = true; more;) {
      const piece = this.log.readPiece();
      for (const { cursor, entries, size: total } of piece.records) {
        for (const [path, entry] of entries) {
          if (entry) snapshot.set(path, entry);
          else snapshot.delete(path);
        }
        [this.cursor, size] = [cursor, total];
        this.written += entries.length + 1;
      }
      more = piece.more;
      if (pace.due) await pace.rest();
    }
    // A part of a snapshot would prove files absent that were there. None at all proves nothing.
    if (this.log.damaged > 0 || (size ?? snapshot.size) !== snapshot.size) {
      snapshot.clear();
      this.written = Infinity;
    }
    this.snapshot = snapshot;
    this.seen = this.stamp();
  }

  /** All or nothing: a small change is one line, and a large one a new file. @param changed since `this.snapshot` */
  async save(snapshot: Snapshot, cursor: number, changed?: string[]): Promise<void> {
    changed ??= await changedPaths(this.snapshot, snapshot);
    if (changed.length === 0 && cursor === this.cursor) return;
    // After a write that failed, or a kill, the file may hold more than was read from it.
    const inStep = this.seen === this.stamp() && this.log.closeLine().length === 0;
    if (!inStep || changed.length > LINE_ENTRIES || this.written > 2 * snapshot.size + 1000) {
      await this.rewrite(snapshot, cursor);
    } else {
      this.log.append([
        { cursor, entries: changed.map((path) => [path, snapshot.get(path) ?? null]), size: snapshot.size },
      ]);
      this.written += changed.length + 1;
    }
    [this.snapshot, this.cursor, this.seen] = [snapshot, cursor, this.stamp()];
  }

  /** For a folder that is made anew. */
  discard(): void {
    rmSync(this.file, { force: true });
  }

  private async rewrite(snapshot: Snapshot, cursor: number): Promise<void> {
    const log = new AppendLog<Delta>(`${this.file}.new`, SNAPSHOT, isDelta);
    rmSync(log.file, { force: true });
    const pace = new Pace();
    const { size } = snapshot;
    let entries: Delta['entries'] = [];
    for (const entry of snapshot) {
      if (entries.push(entry) < LINE_ENTRIES) continue;
      log.append([{ cursor, entries, size }]);
      entries = [];
      if (pace.due) await pace.rest();
    }
    log.append([{ cursor, entries, size }]);
    log.moveTo(this.file);
    [this.log, this.written] = [log, snapshot.size];
  }

  private stamp(): string {
    const stats = statSync(this.file, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : 'none';
  }
}
