// The three-way merge: moves edits that were made against one text onto a later version of it.
import { applyEdits, diffLines, growthOf, sameLines, type Edit } from './line-diff';

export interface Rebased<T> extends Edit {
  sources: T[];
  /** Someone else changed the same lines. Applying the edit would discard that work. */
  conflict: boolean;
}

/** The edits in `current`'s line numbers. Those that `current` already has are left out. */
export function rebase<T extends Edit>(base: string[], edits: T[], current: string[]): Rebased<T>[] {
  const others = diffLines(base, current).map((other, index, all) => slideOut(other, all[index - 1], edits, base));
  const result: Rebased<T>[] = [];
  let [next, shift] = [0, 0];

  for (let i = 0, first; (first = edits[i]);) {
    for (let other; (other = others[next]) && isBefore(other, first); next++) shift += growthOf(other);
    const ours = [first];
    const theirs: Edit[] = [];
    for (i++; ;) {
      const [other, own] = [others[next], edits[i]];
      if (other && ours.some((edit) => collides(edit, other))) {
        theirs.push(other);
        next++;
      } else if (own && theirs.some((edit) => collides(own, edit))) {
        ours.push(own);
        i++;
      } else break;
    }

    const start = Math.min(first.start, theirs[0]?.start ?? Infinity);
    const end = Math.max(ours.at(-1)?.end ?? 0, theirs.at(-1)?.end ?? 0);
    const wanted = applyEdits(base, ours, start, end);
    const found = applyEdits(base, theirs, start, end);
    if (!sameLines(wanted, found) && !(theirs.length > 0 && ours.every((edit) => isApplied(edit, base, found)))) {
      const at = start + shift;
      const edit = { start: at, end: at + found.length, lines: wanted, sources: ours, conflict: theirs.length > 0 };
      result.push(keepLinesApart(edit, current));
    }
    shift += found.length - (end - start);
  }
  return result;
}

const hasWords = (line: string) => /[\p{L}\p{N}]/u.test(line);

function collides(own: Edit, other: Edit): boolean {
  if (own.start < other.end && other.start < own.end) return true;
  // Neighbours merge, unless the other edit has brought in some of the very lines that ours would insert there.
  const touches = own.start === own.end && other.start <= own.start && own.start <= other.end;
  if (!touches) return false;
  const theirs = new Set(other.lines);
  return sameLines(own.lines, other.lines) || own.lines.some((line) => hasWords(line) && theirs.has(line));
}

const isBefore = (other: Edit, own: Edit) => other.end <= own.start && !collides(own, other);

/** The other side made our edit too, along with changes beside it. */
function isApplied(edit: Edit, base: string[], found: string[]): boolean {
  const present = new Set(found);
  const replaced = base.slice(edit.start, edit.end);
  return (
    edit.lines.some(hasWords) &&
    `\n${found.join('')}`.includes(`\n${edit.lines.join('')}`) &&
    !replaced.some((line) => present.has(line) && !edit.lines.includes(line))
  );
}

/** An insertion that begins like the block below it is found inside that block. Moves it up, where that is the same. */
function slideOut(other: Edit, previous: Edit | undefined, edits: Edit[], base: string[]): Edit {
  if (other.start !== other.end) return other;
  const around = edits.find((edit) => edit.start < other.start && other.start < edit.end);
  if (!around || (previous && previous.end >= around.start)) return other;
  const lines = [...base.slice(around.start, other.start), ...other.lines];
  const rest = lines.splice(other.lines.length);
  return sameLines(rest, base.slice(around.start, other.start))
    ? { start: around.start, end: around.start, lines }
    : other;
}

/** A last line without a line ending would run into a line that someone has put next to it since. */
function keepLinesApart<T>(edit: Rebased<T>, current: string[]): Rebased<T> {
  const [last, above] = [edit.lines.at(-1), current[edit.start - 1]];
  if (last === undefined) return edit;
  const ending = current[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  if (!last.endsWith('\n') && edit.end < current.length) {
    return { ...edit, lines: edit.lines.with(-1, last + ending), conflict: true };
  }
  if (above !== undefined && !above.endsWith('\n')) {
    return { ...edit, start: edit.start - 1, lines: [above + ending, ...edit.lines], conflict: true };
  }
  return edit;
}
