// A file that has changed in the copy and in its mirror since they last agreed. Both changes stay where they can.
import { join } from 'node:path';
import { OWN } from '../copies/layout';
import { merge } from '../copies/merge';
import { readFile, writeFile } from '../disk';
import type { SessionChanges } from '../session-changes';
import { DEFAULT_LIMITS, isUncaptured, sameContent, type Content, type Limits } from '../state';
import { contentFor, type Mark } from './tree';

interface Clash {
  /** The copy's folder, and the file in it. */
  dir: string;
  path: string;
  /** As both sides last agreed on it. */
  mark: Mark;
  limits: Limits;
}

/** A mark holds only a hash, but the ledger has every version that the copy has had. */
async function agreedVersion(changes: SessionChanges, file: string, mark: Mark): Promise<Content | null | undefined> {
  if (mark === null) return null;
  for await (const bytes of changes.versions(file)) {
    const content = contentFor(mark, bytes);
    if (content) return content;
  }
  return undefined;
}

/**
 * Call once the copy's version is stored, and the result once the other side's has replaced it. That brings the
 * copy's change back in, and is false if some of it had to give way.
 */
export async function holdOwn(changes: SessionChanges, { dir, path, mark, limits }: Clash): Promise<() => boolean> {
  const file = join(dir, path);
  const before = await agreedVersion(changes, file, mark);
  // A lowered limit keeps a file out of the store, so only a merge can save the change.
  const read = () => readFile(file, Math.max(limits.maxFileBytes, DEFAULT_LIMITS.maxFileBytes));
  const own = read();
  return () => {
    const after = read();
    if (isUncaptured(own) || isUncaptured(after)) return false;
    if (sameContent(own, after)) return true;
    if (before === undefined || !own || !after || own.link || after.link) return false;
    const { result, conflict } = merge({ before, after }, own);
    if (result) writeFile(file, result, join(dir, OWN), () => undefined);
    return !conflict;
  };
}
