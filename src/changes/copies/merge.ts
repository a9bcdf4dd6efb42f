// Brings a change that was made to one version of a file into another version of it.
import { deriveBaseline } from '../baseline';
import { applyEdits, diffLines, type Edit } from '../line-diff';
import type { Content } from '../state';
import { endingOf, toBytes, toText } from '../text';

export interface Transition {
  before: Content | null;
  after: Content | null;
}

export interface Merged {
  /** Where there is a conflict, the change wins. */
  result: Content | null;
  conflict: boolean;
  /** For a conflict in text: both sides of it, between the markers that git and VS Code know. */
  marked?: Content;
}

function withMarkers(edit: Edit, yours: string[]): Edit {
  const ending = endingOf(yours[0]) || '\n';
  const ended = (lines: string[]) => lines.map((line) => (endingOf(line) ? line : line + ending));
  const lines = ['<<<<<<< Yours', ...yours.slice(edit.start, edit.end), '=======', ...edit.lines, '>>>>>>> Agent'];
  const above = yours[edit.start - 1];
  if (above !== undefined && !endingOf(above))
    return { ...edit, start: edit.start - 1, lines: ended([above, ...lines]) };
  return { ...edit, lines: ended(lines) };
}

export function merge({ before, after }: Transition, yours: Content | null): Merged {
  // With the file gone there is nothing to merge into, and that must not pass for done.
  if (!yours && before && after) return { result: after, conflict: true };
  // Bringing a change in is undoing its opposite.
  const { baseline, conflict, hunks } = deriveBaseline(yours, [{ id: 0, before: after, after: before, marked: [] }]);
  const [mine, theirs] = [toText(yours), toText(baseline)];
  if (!conflict || !baseline || !mine || mine.encoding !== theirs?.encoding) return { result: baseline, conflict };

  // Two new files have no common version, so each difference is a conflict.
  const edits = before ? hunks : diffLines(mine.lines, theirs.lines).map((edit) => ({ ...edit, conflict }));
  if (!edits.some((edit) => edit.conflict)) return { result: baseline, conflict };
  const lines = applyEdits(
    mine.lines,
    edits.map((edit) => (edit.conflict ? withMarkers(edit, mine.lines) : edit)),
  );
  return { result: baseline, conflict, marked: { ...baseline, bytes: toBytes({ ...theirs, lines }) } };
}
