// The few lines of an edit that its row in the chat shows.
import { diffLines } from '../changes/line-diff';
import { plain, splitLines } from '../changes/text';
import type { SmallDiff } from '../core/items';
import type { Redactor } from '../core/redact';
import type { Preview } from './preview';

const MAX_FILES = 10;
const MAX_LINES = 40;
const LINE_LENGTH = 200;
const MAX_BYTES = 2 ** 20;

function smallDiff({ path, diff }: Preview, redactor: Redactor): SmallDiff[] {
  const sides = diff ? [diff.before, diff.after] : [];
  if (sides.some((bytes) => bytes && (bytes.length > MAX_BYTES || bytes.includes(0)))) return [];
  // Masked first, since a cut could leave half of a secret.
  const [before = [], after = []] = sides.map((bytes) => plain(splitLines(redactor.text(bytes?.toString() ?? ''))));
  const edits = diffLines(before, after);
  if (!edits[0]) return [];
  const lines: string[] = [];
  const add = (sign: string, some: string[]) =>
    lines.push(...some.slice(0, MAX_LINES + 1).map((line) => sign + line.replace(/\n$/, '').slice(0, LINE_LENGTH)));
  let [added, removed, shownTo] = [0, 0, 0];
  for (const { start, end, lines: fresh } of edits) {
    [added, removed] = [added + fresh.length, removed + end - start];
    if (lines.length > MAX_LINES) continue;
    if (lines.length > 0 && start - 1 > shownTo) lines.push('…');
    add(' ', before.slice(Math.max(shownTo, start - 1), start));
    add('-', before.slice(start, end));
    add('+', fresh);
    add(' ', before.slice(end, (shownTo = end + 1)));
  }
  const cut = lines.length > MAX_LINES;
  return [{ path, added, removed, line: edits[0].start + 1, lines: lines.slice(0, MAX_LINES), ...(cut && { cut }) }];
}

export const smallDiffs = (previews: Preview[], redactor: Redactor): SmallDiff[] =>
  previews.slice(0, MAX_FILES).flatMap((preview) => smallDiff(preview, redactor));
