// Redo takes back an Undo: its writes are reversed like any change, and its marks are cancelled.
import { Pace } from '../runtime/pace';
import { deriveBaseline } from './baseline';
import { readFile } from './disk';
import type { Folder } from './folder';
import { withUnsaved } from './keep-undo';
import type { Ledger } from './ledger';
import type { Write } from './records';
import { blobsOf, isUncaptured, sameContent, type Content, type FileState } from './state';
import { foldersOf, removeEmptyFolders } from './turn-folders';
import { emptyOutcome, Writer, type Buffers, type Outcome, type PlannedWrite } from './writer';

export interface PastUndo {
  op: string;
  at: number;
  paths: string[];
}

/** The session's Undos that have not been taken back, oldest first. */
export function pastUndos(ledger: Ledger, session: string): PastUndo[] {
  const undos = new Map<string, { op: string; at: number; paths: Set<string> }>();
  // After a kill the last file may be written but not yet marked. Redo settles that when it takes the lock.
  const last = ledger.unfinishedWrite;
  const unmarked = last?.next?.type === 'mark' && last.next.session === session ? [last] : [];
  for (const { op, at, path } of [...ledger.undoWrites(session), ...unmarked]) {
    const undo = undos.get(op) ?? { op, at, paths: new Set() };
    undos.set(op, undo);
    undo.paths.add(path);
  }
  if (last?.next?.type === 'redo') undos.get(last.next.op)?.paths.delete(last.path);
  return [...undos.values()].flatMap((undo) => (undo.paths.size > 0 ? { ...undo, paths: [...undo.paths] } : []));
}

export function redo(
  folder: Folder,
  session: string,
  { op, buffers, force }: { op: string; buffers: Buffers; force?: boolean },
): Promise<Outcome> {
  return folder.locked(async () => {
    await folder.mend();
    const writes = folder.ledger.undoWrites(session).filter((write) => write.op === op);
    const emptied = new Set(foldersOf(folder, session).removed.keys());
    const recordOf = (path: string) => ({ type: 'redo', op, path }) as const;
    return reverseWrites(folder, writes, { op: `${op}/redo`, buffers, force, recordOf, emptied });
  });
}

interface Reversal {
  op: string;
  buffers: Buffers;
  force?: boolean;
  recordOf(path: string): PlannedWrite['record'];
  /** The folders that the writes may have made. They go once they are empty. */
  emptied: Set<string>;
}

function load(state: FileState, blobs: Map<string, Buffer>): Content | null | undefined {
  if (!state || isUncaptured(state)) return state && undefined;
  const bytes = blobs.get(state.blob);
  return bytes && { bytes, mode: state.mode, ...(state.link && { link: true }) };
}

/** Takes Hitch's own writes back, around what others have done since. Call it under the lock. */
export async function reverseWrites(folder: Folder, writes: Write[], how: Reversal): Promise<Outcome> {
  const { op, buffers, force, emptied } = how;
  const outcome = emptyOutcome();
  const writer = new Writer(folder, op, buffers, outcome);
  const add = async (write: Write, blobs: Map<string, Buffer>) => {
    const path = folder.absolute(write.path);
    const [before, after, today] = [load(write.before, blobs), load(write.after, blobs), readFile(path, Infinity)];
    if (before === undefined || after === undefined || isUncaptured(today)) {
      const reason = isUncaptured(today) ? 'it cannot be read' : 'its earlier content is no longer stored';
      outcome.failed.push({ path, reason });
      return;
    }
    const steps = [{ id: 0, before, after, marked: [] }];
    const { baseline, conflict } = deriveBaseline(today, steps);
    // With the file gone there is nothing to merge into, but that must not pass for done.
    const gone = !today && !sameContent(baseline, before);
    const plain = { path: write.path, from: today, to: gone ? before : baseline, record: how.recordOf(write.path) };
    const merged = withUnsaved(plain, await buffers.unsaved(path), steps);
    if ((conflict || gone || merged.conflict) && !force) outcome.conflicts.push(path);
    else await writer.add(merged.write);
  };
  const addAll = async (some: Write[]) => {
    const pace = new Pace();
    for await (const [write, blobs] of folder.store.load(some, (write) => blobsOf([write]))) {
      if (pace.due) await pace.rest();
      await add(write, blobs);
    }
    await writer.flush();
  };
  // Deletions go first, with the folders that were made for them: a file may have to take such a folder's name.
  await addAll(writes.filter(({ before }) => !before));
  removeEmptyFolders(folder, emptied, outcome.done);
  await addAll(writes.filter(({ before }) => before));
  return outcome;
}
