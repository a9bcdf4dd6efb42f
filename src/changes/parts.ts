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
  /** The id of the ledger's last change when the mark was made. By default the mark is later than every step. */
  lastSeen?: number;
}

/** One turn's change to one file. */
export interface Step {
  id: number;
  before: Content | null;
  after: Content | null;
  marked: MarkedPart[];
  /** For a rewind: kept parts count as open. */
  reopen?: boolean;
  /** The session's changes to the file that are not under review. They only tell where lines have gone. */
  others?: readonly Step[];
}

/** An open hunk has no mark. */
type StepHunk = { span: Span } & Partial<Omit<MarkedPart, 'part'>>;

export interface OpenParts {
  /** All that is neither kept nor undone. */
  parts: Part[];
  lines?: {
    before: Text;
    after: Text;
    /** All of them, in order. */
    hunks: StepHunk[];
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
  if (!before || !after || !old || !now || old.encoding !== now.encoding) {
    add('whole');
    return { parts };
  }
  if (old.bom !== now.bom) add('bom');

  const hunks = hunksOf(spansOf(before.bytes, after.bytes, old, now), marked, old, now);
  const undone: Edit[] = [];
  const reversals: (Edit & { part: Span })[] = [];
  let shift = 0;
  for (const hunk of hunks) {
    const { span } = hunk;
    const lines = old.lines.slice(span[2], span[3]);
    if (reopen && hunk.mark === 'kept') hunk.mark = undefined;
    if (hunk.mark === 'undone') {
      undone.push({ start: span[0], end: span[1], lines });
      shift += lines.length - (span[1] - span[0]);
    } else if (!hunk.mark) {
      reversals.push({ start: span[0] + shift, end: span[1] + shift, lines, part: span });
      parts.push(span);
    }
  }
  const expected = { ...now, lines: applyEdits(now.lines, undone) };
  return { parts, lines: { before: old, after: now, hunks, expected, reversals } };
}

/** The hunks within one stretch of the two sides. */
function compare(old: Text, now: Text, [afterAt, afterEnd, beforeAt, beforeEnd]: Span): Span[] {
  let offset = beforeAt;
  return diffLines(now.lines.slice(afterAt, afterEnd), old.lines.slice(beforeAt, beforeEnd)).map((edit) => {
    const from = offset + edit.start;
    offset += growthOf(edit);
    return [afterAt + edit.start, afterAt + edit.end, from, from + edit.lines.length];
  });
}

/** By the after side's bytes, which the store hands out again for as long as it has them in memory. */
const compared = new WeakMap<Buffer, { before: WeakRef<Buffer>; spans: Span[] }>();

function spansOf(before: Buffer, after: Buffer, old: Text, now: Text): Span[] {
  const last = compared.get(after);
  if (last?.before.deref() === before) return last.spans;
  const spans = compare(old, now, [0, now.lines.length, 0, old.lines.length]);
  compared.set(after, { before: new WeakRef(before), spans });
  return spans;
}

/**
 * Marking one hunk must not move another, so the hunks are those of the whole change. A mark from a version of Hitch
 * that drew them differently still keeps its meaning: then only the stretches between the marks are compared.
 */
function hunksOf(spans: Span[], marked: MarkedPart[], old: Text, now: Text): StepHunk[] {
  const own = marked.flatMap(({ part, ...rest }) => (Array.isArray(part) ? [{ span: part, ...rest }] : []));
  if (own.length === 0) return spans.map((span) => ({ span }));
  const byKey = new Map(own.map((hunk) => [keyOf(hunk.span), hunk]));
  const hunks = spans.map((span): StepHunk => byKey.get(keyOf(span)) ?? { span });
  if (hunks.filter(({ mark }) => mark).length === byKey.size) return hunks;

  let [afterAt, beforeAt] = [0, 0];
  const upTo = (afterEnd: number, beforeEnd: number) =>
    compare(old, now, [afterAt, afterEnd, beforeAt, beforeEnd]).map((span) => ({ span }));
  own.sort((a, b) => a.span[0] - b.span[0] || a.span[2] - b.span[2]);
  const redrawn = own.flatMap((hunk) => {
    const between = upTo(hunk.span[0], hunk.span[2]);
    [afterAt, beforeAt] = [hunk.span[1], hunk.span[3]];
    return [...between, hunk];
  });
  return [...redrawn, ...upTo(now.lines.length, old.lines.length)];
}
