// A file that has changed in the copy and in its mirror since they last agreed. Both changes stay where they can.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { OWN } from '../copies/layout';
import { merge } from '../copies/merge';
import { readFile, writeFile } from '../disk';
import type { SessionChanges } from '../session-changes';
import { DEFAULT_LIMITS, isUncaptured, sameContent, type Content } from '../state';
import type { Mark } from './tree';

const read = (file: string) => readFile(file, DEFAULT_LIMITS.maxFileBytes);

/** A mark holds only a hash, but the ledger has every version that the copy has had. */
async function agreedVersion(changes: SessionChanges, file: string, mark: Mark): Promise<Content | null | undefined> {
  if (mark === null) return null;
  const [hash, mode = ''] = mark.split(':');
  for await (const bytes of changes.versions(file))
    if (createHash('sha1').update(bytes).digest('hex') === hash) return { bytes, mode: Number.parseInt(mode, 8) };
  return undefined;
}

/**
 * Call once the copy's version is stored, and the result once the other side's has replaced it. That brings the
 * copy's change back in, and is false if some of it had to give way.
 */
export async function holdOwn(changes: SessionChanges, dir: string, path: string, mark: Mark): Promise<() => boolean> {
  const file = join(dir, path);
  const before = await agreedVersion(changes, file, mark);
  const own = read(file);
  return () => {
    const after = read(file);
    if (isUncaptured(own) || isUncaptured(after)) return false;
    if (sameContent(own, after)) return true;
    if (before === undefined || !own || !after || own.link || after.link) return false;
    const { result, conflict } = merge({ before, after }, own);
    if (result) writeFile(file, result, join(dir, OWN), () => undefined);
    return !conflict;
  };
}
