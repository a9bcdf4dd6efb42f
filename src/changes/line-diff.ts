import { matchLines } from './line-match';

/** Lines `start` to `end` (exclusive) of one text become `lines`. */
export interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** The edits that turn `a` into `b`, in order, with at least one common line between any two. */
export function diffLines(a: readonly string[], b: readonly string[]): Edit[] {
  let head = 0;
  while (head < a.length && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < Math.min(a.length, b.length) - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;

  const edits: Edit[] = [];
  let [i, j] = [head, head];
  const reach = (nextI: number, nextJ: number) => {
    if (nextI > i || nextJ > j) addEdit(edits, { start: i, end: nextI, lines: b.slice(j, nextJ) }, a);
    i = nextI + 1;
    j = nextJ + 1;
  };
  matchLines(a.slice(head, a.length - tail), b.slice(head, b.length - tail), (x, y) => reach(head + x, head + y));
  reach(a.length - tail, b.length - tail);
  return edits;
}

/** A line replaced by a copy of its neighbour may be found as a removal and an insertion. Makes one edit of such. */
function addEdit(edits: Edit[], edit: Edit, a: readonly string[]): void {
  const last = edits.at(-1);
  const between = last && edit.start - last.end === 1 ? a[last.end] : undefined;
  if (!last || between === undefined) edits.push(edit);
  else if (edit.start === edit.end && edit.lines.at(-1) === between) {
    last.lines = [...last.lines, between, ...edit.lines.slice(0, -1)];
  } else if (edit.lines.length === 0 && a[edit.end - 1] === between) {
    last.end = edit.end - 1;
  } else edits.push(edit);
}

/** Lines `from` to `to` of `lines`, with `edits` (in order, all within that stretch) applied. */
export function applyEdits(lines: readonly string[], edits: readonly Edit[], from = 0, to = lines.length): string[] {
  const result: string[] = [];
  const add = (piece: readonly string[]) => piece.forEach((line) => result.push(line));
  for (const edit of edits) {
    add(lines.slice(from, edit.start));
    add(edit.lines);
    from = edit.end;
  }
  add(lines.slice(from, to));
  return result;
}

export const growthOf = (edit: Edit): number => edit.lines.length - (edit.end - edit.start);

export const sameLines = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((line, index) => line === b[index]);

/** @param reversals the edits that turn `after` into `before` */
export function countLines(
  before: readonly string[],
  after: readonly string[],
  reversals: readonly Edit[] = diffLines(after, before),
): { added: number; removed: number } {
  const count = { added: 0, removed: 0 };
  for (const edit of reversals) {
    count.added += edit.end - edit.start;
    count.removed += edit.lines.length;
  }
  return count;
}
