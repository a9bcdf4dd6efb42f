// A rename is a deleted file and an added one that are much alike. The ledger knows only the two.
import { crc32 } from 'node:zlib';
import type { Summary } from './describe';
import { blobId, type Content } from './state';
import { toText } from './text';

/** The smallest hashes of a file's lines are a fair sample of them, and the same sample in any similar file. */
export interface Sketch {
  id: string;
  sample: number[];
}

const SAMPLE = 48;
const MAX_COMPARISONS = 10_000;

export function sketchOf(content: Content | null): Sketch | undefined {
  if (!content || content.bytes.length === 0) return undefined;
  const hashes = new Set(toText(content)?.lines.map((line) => crc32(line.trim())));
  return { id: blobId(content.bytes), sample: [...hashes].sort((a, b) => a - b).slice(0, SAMPLE) };
}

function likeness(a: Sketch, b: Sketch): number {
  const [left, right] = [new Set(a.sample), new Set(b.sample)];
  const either = [...new Set([...left, ...right])].sort((x, y) => x - y).slice(0, SAMPLE);
  return either.filter((hash) => left.has(hash) && right.has(hash)).length / (either.length || 1);
}

/** For each added file that is a deleted one under a new name, the deleted one. */
export function findRenames<T extends Summary & { sketch?: Sketch }>(files: T[]): Map<T, T> {
  const of = (kind: Summary['kind']) =>
    files.flatMap((file) => (file.kind === kind && file.sketch ? [{ file, sketch: file.sketch }] : []));
  const renames = new Map<T, T>();
  const deleted = Map.groupBy(of('deleted'), ({ sketch }) => sketch.id);
  const edited = of('added').filter(({ file, sketch }) => {
    const same = deleted.get(sketch.id)?.shift();
    if (same) renames.set(file, same.file);
    return !same;
  });

  const left = new Set([...deleted.values()].flat());
  if (edited.length * left.size > MAX_COMPARISONS) return renames;
  for (const { file, sketch } of edited) {
    const scored = [...left].map((old) => ({ old, score: likeness(sketch, old.sketch) }));
    const [best] = scored.sort((a, b) => b.score - a.score);
    if (!best || best.score < 0.5) continue;
    renames.set(file, best.old.file);
    left.delete(best.old);
  }
  return renames;
}
