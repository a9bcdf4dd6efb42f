// The three-way merge: moves edits that were made against one text onto a later version of it.
import { applyEdits, diffLines, growthOf, sameLines, type Edit } from './line-diff';
import { endingOf, plain, withEnding } from './text';

export interface Rebased<T> extends Edit {
  sources: T[];
  /** Someone else changed the same lines. Applying the edit would discard that work. */
  conflict: boolean;
}

/**
 * The edits in `current`'s line numbers. Those that `current` already has are left out. An editor gives all lines
 * one ending when it saves, so a changed ending alone is no conflict: the edit takes on the new ending.
 * @param drift the edits from `base` to `current`, where they are known
 */
export function rebase<T extends Edit>(base: string[], edits: T[], current: string[], drift?: Edit[]): Rebased<T>[] {
  const plainBase = plain(base);
  let near = 0;
  const others = (drift ?? diffLines(plainBase, plain(current))).map((other, index, all) => {
    while ((edits[near]?.end ?? Infinity) <= other.start) near++;
    return slideOut(other, all[index - 1], edits[near], plainBase);
  });
  const result: Rebased<T>[] = [];
  let [next, shift] = [0, 0];

  for (let i = 0, first; (first = edits[i]);) {
    for (let other; (other = others[next]) && isBefore(other, first); next++) shift += growthOf(other);
    const ours = [first];
    const theirs: Edit[] = [];
    for (i++; ;) {
      const [other, own, lastOwn = first, lastOther] = [others[next], edits[i], ours.at(-1), theirs.at(-1)];
      if (other && collides(lastOwn, other)) {
        theirs.push(other);
        next++;
      } else if (own && lastOther && collides(own, lastOther)) {
        ours.push(own);
        i++;
      } else break;
    }

    const start = Math.min(first.start, theirs[0]?.start ?? Infinity);
    const end = Math.max(ours.at(-1)?.end ?? 0, theirs.at(-1)?.end ?? 0);
    const at = start + shift;
    for (const other of theirs) shift += growthOf(other);
    const found = current.slice(at, end + shift);
    const conflict = theirs.length > 0;
    let lines = applyEdits(base, ours, start, end);
    if (sameLines(lines, found) || (conflict && ours.every((edit) => isApplied(edit, plainBase, found)))) continue;

    const up = start < end || start === 0 ? 0 : 1;
    const [was, is] = [base[start - up], current[at - up]];
    const converted = was && is && was !== is && sameLines(plain([was]), plain([is]));
    if (converted && !conflict) lines = withEnding(lines, endingOf(is));
    if (sameLines(lines, found) || (conflict && sameLines(plain(lines), plain(found)))) continue;
    result.push(keepLinesApart({ start: at, end: at + found.length, lines, sources: ours, conflict }, current));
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
  const lines = plain(own.lines);
  return sameLines(lines, other.lines) || lines.some((line) => hasWords(line) && theirs.has(line));
}

const isBefore = (other: Edit, own: Edit) => other.end <= own.start && !collides(own, other);

/** The other side made our edit too, along with changes beside it. */
function isApplied(edit: Edit, base: string[], found: string[]): boolean {
  const [present, lines] = [new Set(plain(found)), plain(edit.lines)];
  const replaced = base.slice(edit.start, edit.end);
  return (
    edit.lines.some(hasWords) &&
    ['\n', '\r'].some((ending) => `\n${found.join('')}`.includes(ending + edit.lines.join(''))) &&
    !replaced.some((line) => present.has(line) && !lines.includes(line))
  );
}

/** An insertion that begins like the block below it is found inside that block. Moves it up, where that is the same. */
function slideOut(other: Edit, previous: Edit | undefined, around: Edit | undefined, base: string[]): Edit {
  if (other.start !== other.end || !around || around.start >= other.start) return other;
  if (previous && previous.end >= around.start) return other;
  const lines = [...base.slice(around.start, other.start), ...other.lines];
  const rest = lines.splice(other.lines.length);
  return sameLines(rest, base.slice(around.start, other.start))
    ? { start: around.start, end: around.start, lines }
    : other;
}

/** A last line without a line ending would run into a line that someone has put next to it since. */
export function keepLinesApart<T>(edit: Rebased<T>, current: string[]): Rebased<T> {
  const [last, above] = [edit.lines.at(-1), current[edit.start - 1]];
  if (last === undefined) return edit;
  const ending = endingOf(current[0]) || '\n';
  if (!endingOf(last) && edit.end < current.length) {
    return { ...edit, lines: edit.lines.with(-1, last + ending), conflict: true };
  }
  if (above !== undefined && !endingOf(above)) {
    return { ...edit, start: edit.start - 1, lines: [above + ending, ...edit.lines], conflict: true };
  }
  return edit;
}
