// A rename is reviewed as one change, though Keep and Undo act on its two files.
import { summarize } from '../changes/describe';
import { findRenames } from '../changes/renames';
import type { PendingFile } from '../changes/review';
import type { Content } from '../changes/state';
import type { Session } from '../sessions/session';

/** With `from`, the line counts and notes compare the file with what it was under its old name. */
export interface Change extends PendingFile {
  from?: PendingFile;
}

const joined = new WeakMap<PendingFile, Change>();

export async function sidesOf(session: Session, path: string): Promise<Record<'baseline' | 'today', Content | null>> {
  const file = await session.changes.file(path);
  return file && file.blocked === undefined ? file : { baseline: null, today: null };
}

async function join(session: Session, file: PendingFile, from: PendingFile): Promise<Change> {
  const flags = {
    conflict: file.conflict || from.conflict,
    unknown: file.unknown || from.unknown,
    clash: file.clash ?? from.clash,
  };
  if (file.sketch?.id === from.sketch?.id) return { ...file, ...flags, from, added: 0, removed: 0 };
  const [{ baseline }, { today }] = [await sidesOf(session, from.path), await sidesOf(session, file.path)];
  return { ...file, ...summarize(baseline, today), ...flags, kind: file.kind, from };
}

export async function joinRenames(session: Session, files: PendingFile[]): Promise<Change[]> {
  const renames = findRenames(files);
  for (const [file, from] of renames) {
    if (joined.get(file)?.from !== from) joined.set(file, await join(session, file, from));
  }
  const gone = new Set(renames.values());
  return files.filter((file) => !gone.has(file)).map((file) => (renames.has(file) && joined.get(file)) || file);
}
