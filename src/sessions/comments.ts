// The user's review comments, as one prompt.
import type { ReviewComment } from '../core/journal';
import { MASK } from '../core/redact';
import { fenced } from './export';
import { labelOf } from './policy';

const MAX_QUOTE = 20;

/** A stored quote has its secrets masked, and the file does not. */
function matches(quoted: string, line: string | undefined): boolean {
  if (line === undefined || !quoted.includes(MASK)) return line === quoted;
  const parts = quoted.split(MASK);
  return (
    line.startsWith(parts[0] ?? '') && line.endsWith(parts.at(-1) ?? '') && parts.every((part) => line.includes(part))
  );
}

/** The nearest place where a comment's quote still stands. */
function find({ line, quote }: ReviewComment, lines: string[]): number | undefined {
  const fits = (at: number) => quote.length > 0 && quote.every((text, offset) => matches(text, lines[at + offset]));
  for (let distance = 0; distance <= Math.max(line, lines.length); distance++) {
    if (fits(line - distance)) return line - distance;
    if (fits(line + distance)) return line + distance;
  }
  return undefined;
}

export type PlacedComment = ReviewComment & { outdated?: boolean };

/** The comment in today's text. It is outdated, and stays where it was, if the lines that it quotes are gone. */
export function locate(comment: ReviewComment, lines: string[]): PlacedComment {
  const found = find(comment, lines);
  const line = found ?? (lines.length > 0 ? Math.min(comment.line, lines.length - 1) : comment.line);
  return { ...comment, line, outdated: found === undefined };
}

export function promptOf(comments: PlacedComment[], folders: string[]): string {
  const sorted = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const blocks = sorted.map(({ path, line, quote, text, outdated, by }) => {
    const lines = quote.length > 1 ? `${line + 1}-${line + quote.length}` : line + 1;
    const shown = quote.length > MAX_QUOTE ? [...quote.slice(0, MAX_QUOTE), '…'] : quote;
    const code = shown.join('\n');
    const place = `${labelOf(folders, path)}:${lines}${outdated ? ' (these lines have since been changed or removed)' : ''}`;
    return [place, ...(code.trim() ? [fenced(code)] : []), by ? `A reviewer found: ${text}` : text].join('\n');
  });
  return [`Please address my review ${blocks.length === 1 ? 'comment' : 'comments'}.`, ...blocks].join('\n\n');
}
