// Works out what the editor marks in one document: the pending hunks, on the text as it stands, typing included.
import type { TextDocument } from 'vscode';
import { deriveBaseline, type PartRef } from '../../changes/baseline';
import { diffLines, type Edit } from '../../changes/line-diff';
import type { FileReview } from '../../changes/review';
import { sameContent, type Content } from '../../changes/state';
import { toBytes, toText, type Text } from '../../changes/text';
import { bytesOf, decode } from '../encoding';
import type { FileTarget } from '../pending';
import { sidesOf } from '../renamed';

/** The document's lines `start` to `end` stand where `removed` stood. */
export interface Mark {
  start: number;
  end: number;
  removed: string[];
}

/** What Keep and Undo act on: a hunk, or without `parts` a file that can only be reviewed as a whole. */
export interface Stop extends Mark {
  target: FileTarget;
  parts?: PartRef[];
  conflict: boolean;
  unknown: boolean;
}

/** Both in the order of the document. */
export interface Marked {
  marks: Mark[];
  stops: Stop[];
}

/** Reading the store is done once for each state of a change, not at each pause in typing. */
const reviews = new WeakMap<FileTarget['file'], Promise<FileReview | undefined>>();

function reviewOf({ session, file }: FileTarget): Promise<FileReview | undefined> {
  const review = reviews.get(file) ?? session.changes.file(file.path);
  reviews.set(file, review);
  return review;
}

async function marksOf(edits: Edit[], text: Text, document: TextDocument): Promise<Mark[]> {
  // All in one call, since decoding may take a trip to the window.
  const lines = edits.flatMap((edit) => edit.lines.map((line) => `${line.replace(/[\r\n]+$/, '')}\n`));
  const decoded = lines.length > 0 ? (await decode(toBytes({ ...text, lines }), document)).split(/\r?\n/) : [];
  let at = 0;
  return edits.map(({ start, end, lines }) => ({
    start,
    end,
    removed: decoded.slice(at, (at += lines.length)),
  }));
}

async function markWhole(target: FileTarget, text: Text | undefined, baseline: Content | null, document: TextDocument) {
  const { session, file } = target;
  const old = file.from ? (await sidesOf(session, file.from.path)).baseline : baseline;
  const oldText = old ? toText(old) : text && { ...text, lines: [] };
  return text && text.encoding === oldText?.encoding
    ? marksOf(diffLines(text.lines, oldText.lines), text, document)
    : [];
}

async function markChange(target: FileTarget, document: TextDocument): Promise<Marked> {
  const review = await reviewOf(target);
  if (!review || review.blocked !== undefined || !review.today || review.today.link) return { marks: [], stops: [] };
  // Also without unsaved text, for the moment in which the document has not caught up with the disk.
  const shown = { ...review.today, bytes: await bytesOf(document, review.today.bytes) };
  const { hunks, baseline, conflict } = sameContent(shown, review.today) ? review : deriveBaseline(shown, review.steps);
  const text = toText(shown);
  if (sameContent(shown, baseline)) return { marks: [], stops: [] };

  if (!text || hunks.length === 0) {
    const stop = { start: 0, end: 0, removed: [], target, conflict, unknown: target.file.unknown };
    return { marks: await markWhole(target, text, baseline, document), stops: [stop] };
  }
  const foreign = new Set(review.runs.filter(({ owner }) => owner === 'unknown').map(({ id }) => id));
  const marks = await marksOf(hunks, text, document);
  const stops = hunks.flatMap(({ parts, conflict }, index) => {
    const mark = marks[index];
    return mark ? { ...mark, target, parts, conflict, unknown: parts.some(({ step }) => foreign.has(step)) } : [];
  });
  return { marks: stops, stops };
}

export async function mark(document: TextDocument, targets: FileTarget[]): Promise<Marked> {
  const all = await Promise.all(targets.map((target) => markChange(target, document)));
  const inOrder = <T extends Mark>(list: T[]) => list.sort((a, b) => a.start - b.start);
  return { marks: inOrder(all.flatMap(({ marks }) => marks)), stops: inOrder(all.flatMap(({ stops }) => stops)) };
}
