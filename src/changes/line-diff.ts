import { diffArrays } from 'diff';

/** Lines `start` to `end` (exclusive) of one text become `lines`. */
export interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** Myers' search takes the square of this at worst; past it, the stretch is reported as one edit. */
const MAX_EDIT_LENGTH = 1500;

/** The edits that turn `a` into `b`, in order, with at least one common line between any two. */
export function diffLines(a: readonly string[], b: readonly string[]): Edit[] {
  let head = 0;
  while (head < a.length && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < Math.min(a.length, b.length) - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;

  const edits: Edit[] = [];
  let [i, j] = [head, head];
  const reach = (nextI: number, nextJ: number) => {
    if (nextI > i || nextJ > j) edits.push({ start: i, end: nextI, lines: b.slice(j, nextJ) });
    [i, j] = [nextI + 1, nextJ + 1];
  };
  for (const [x, y] of matchLines(a.slice(head, a.length - tail), b.slice(head, b.length - tail))) {
    reach(head + x, head + y);
  }
  reach(a.length - tail, b.length - tail);
  return edits;
}

function* matchLines(a: string[], b: string[]): Generator<[number, number]> {
  // Lines that the other side lacks cannot match. Leaving them out makes most large edits small.
  const shared = (lines: string[], other: Set<string>) =>
    lines.flatMap((line, index) => (other.has(line) ? [{ line, index }] : []));
  const [left, right] = [shared(a, new Set(b)), shared(b, new Set(a))];
  const runs = diffArrays(left, right, { comparator: (x, y) => x.line === y.line, maxEditLength: MAX_EDIT_LENGTH });
  let [i, j] = [0, 0];
  for (const { added, removed, count } of runs ?? []) {
    for (let n = 0; !added && !removed && n < count; n++) {
      const [x, y] = [left[i + n], right[j + n]];
      if (x && y) yield [x.index, y.index];
    }
    if (!added) i += count;
    if (!removed) j += count;
  }
}

/** Lines `from` to `to` of `lines`, with `edits` (in order, all within that stretch) applied. */
export function applyEdits(lines: readonly string[], edits: readonly Edit[], from = 0, to = lines.length): string[] {
  const pieces: (readonly string[])[] = [];
  for (const edit of edits) {
    pieces.push(lines.slice(from, edit.start), edit.lines);
    from = edit.end;
  }
  pieces.push(lines.slice(from, to));
  return pieces.flat();
}

export const growthOf = (edit: Edit): number => edit.lines.length - (edit.end - edit.start);

export const sameLines = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((line, index) => line === b[index]);

export function countLines(before: readonly string[], after: readonly string[]): { added: number; removed: number } {
  const count = { added: 0, removed: 0 };
  for (const edit of diffLines(before, after)) {
    count.added += edit.lines.length;
    count.removed += edit.end - edit.start;
  }
  return count;
}
