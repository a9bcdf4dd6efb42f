// Splits one recorded change into the parts that can be kept or undone one by one.
import { applyEdits, diffLines, growthOf, type Edit } from './line-diff';
import { sameBytes, type Content } from './state';
import { toText, type Text } from './text';

/** A hunk, as lines `[afterStart, afterEnd, beforeStart, beforeEnd]` of the change's two sides. */
type Span = [number, number, number, number];

/** `whole` is all the bytes, where there are no lines to compare: a new, deleted or binary file, or a link. */
export type Part = 'whole' | 'mode' | 'bom' | Span;

export interface MarkedPart {
  part: Part;
  mark: 'kept' | 'undone';
}

/** One turn's change to one file. */
export interface Step {
  id: number;
  before: Content | null;
  after: Content | null;
  marked: MarkedPart[];
  /** For a rewind: kept parts count as open. */
  reopen?: boolean;
}

export interface OpenParts {
  /** All that is neither kept nor undone. */
  parts: Part[];
  lines?: {
    before: Text;
    /** The after side without the hunks already undone: what the file would hold had nobody else touched it. */
    expected: Text;
    /** Each takes one open hunk out of `expected`. */
    reversals: (Edit & { part: Span })[];
  };
}

const known = new WeakMap<Step, OpenParts>();

/** Remembered for each step, since inline review asks again at every pause in typing. */
export function openParts(step: Step): OpenParts {
  const parts = known.get(step) ?? split(step);
  known.set(step, parts);
  return parts;
}

export const keyOf = (part: Part): string => String(part);

function split({ before, after, marked, reopen }: Step): OpenParts {
  const parts: Part[] = [];
  const add = (part: Part) =>
    marked.some((other) => other.part === part && !(reopen && other.mark === 'kept')) || parts.push(part);
  if (before && after && !before.link && !after.link && before.mode !== after.mode) add('mode');
  if (sameBytes(before, after)) return { parts };

  const [old, now] = [toText(before), toText(after)];
  if (!old || !now || old.encoding !== now.encoding) {
    add('whole');
    return { parts };
  }
  if (old.bom !== now.bom) add('bom');

  // Marks hold line numbers, and only the stretches between them are compared. So they keep their meaning
  // even if a later version of Hitch would draw the hunks differently.
  const spans = marked.flatMap(({ part, mark }) => (Array.isArray(part) ? [{ span: part, mark }] : []));
  spans.sort((a, b) => a.span[0] - b.span[0] || a.span[2] - b.span[2]);
  const end: Span = [now.lines.length, now.lines.length, old.lines.length, old.lines.length];
  const undone: Edit[] = [];
  const reversals: (Edit & { part: Span })[] = [];
  let [afterAt, beforeAt, shift] = [0, 0, 0];
  for (const { span, mark } of [...spans, { span: end, mark: undefined }]) {
    let offset = beforeAt;
    for (const edit of diffLines(now.lines.slice(afterAt, span[0]), old.lines.slice(beforeAt, span[2]))) {
      const from = offset + edit.start;
      const part: Span = [afterAt + edit.start, afterAt + edit.end, from, from + edit.lines.length];
      reversals.push({ start: part[0] + shift, end: part[1] + shift, lines: edit.lines, part });
      parts.push(part);
      offset += growthOf(edit);
    }
    const edit = { start: span[0], end: span[1], lines: old.lines.slice(span[2], span[3]) };
    if (mark === 'undone') {
      undone.push(edit);
      shift += growthOf(edit);
    } else if (mark && reopen) {
      reversals.push({ ...edit, start: edit.start + shift, end: edit.end + shift, part: span });
      parts.push(span);
    }
    [afterAt, beforeAt] = [span[1], span[3]];
  }
  return { parts, lines: { before: old, expected: { ...now, lines: applyEdits(now.lines, undone) }, reversals } };
}
