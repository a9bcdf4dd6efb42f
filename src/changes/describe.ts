// Sums up the difference between two versions of a file for lists and cards.
import { countLines, type Edit } from './line-diff';
import { sameBytes, type Content } from './state';
import { endingOf, toText, type Text } from './text';

export interface Summary {
  kind: 'added' | 'modified' | 'deleted';
  added: number;
  removed: number;
  /** A side cannot be shown as text. */
  binary: boolean;
  /** What a diff of the text would not show. */
  notes: string[];
}

function endings({ lines }: Text): string | undefined {
  const [first, second] = [...new Set(lines.map(endingOf))].filter(Boolean);
  return second ? 'mixed' : first?.replace('\r', 'CR').replace('\n', 'LF');
}

function textNotes(before: Text, after: Text): string[] {
  const notes = [];
  const [from, to] = [endings(before), endings(after)];
  if (from && to && from !== to) notes.push(`line endings ${from} → ${to}`);
  if (before.encoding !== after.encoding) notes.push('encoding changed');
  else if (before.bom !== after.bom) notes.push(`byte-order mark ${after.bom ? 'added' : 'removed'}`);
  return notes;
}

const octal = ({ mode }: Content) => mode.toString(8).padStart(3, '0');

/** @param edits those that turn `after` into `before`, if the caller has them */
export function summarize(before: Content | null, after: Content | null, edits?: readonly Edit[]): Summary {
  const [old, now] = [toText(before), toText(after)];
  const binary = Boolean((before && !before.link && !old) || (after && !after.link && !now));
  const notes = old && now ? textNotes(old, now) : [];
  if (binary && !sameBytes(before, after)) notes.push('binary');
  if (after?.link) notes.push(`link to ${after.bytes.toString()}`);
  else if (before?.link) notes.push(`was a link to ${before.bytes.toString()}`);
  else if (before && after && before.mode !== after.mode) notes.push(`permissions ${octal(before)} → ${octal(after)}`);
  return {
    kind: !before ? 'added' : after ? 'modified' : 'deleted',
    ...(binary ? { added: 0, removed: 0 } : countLines(old?.lines ?? [], now?.lines ?? [], edits)),
    binary,
    notes,
  };
}
