// What a patch will make of each file. Codex has already matched the model's patch to the file, and reports the
// exact difference, with every CR and BOM.
import { readFileSync } from 'node:fs';
import type { ProposedEdit } from '../../core/events';
import type { Change } from './wire';

interface Hunk {
  at: number;
  old: string[];
  next: string[];
}

/** With their endings. For Codex a CR alone ends a line too, which the `diff` package cannot follow. */
const linesOf = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

function parseHunks(diff: string): Hunk[] {
  const hunks: Hunk[] = [];
  const lines = linesOf(diff);
  for (const [index, line] of lines.entries()) {
    const start = /^@@ -(\d+)/.exec(line)?.[1];
    if (start) hunks.push({ at: Math.max(Number(start) - 1, 0), old: [], next: [] });
    const content = lines[index + 1]?.startsWith('\\') ? line.slice(1, -1) : line.slice(1);
    if (/^[ -]/.test(line)) hunks.at(-1)?.old.push(content);
    if (/^[ +]/.test(line)) hunks.at(-1)?.next.push(content);
  }
  return hunks;
}

/** If the file changes while Codex waits, it looks for the lines anew. Undefined where their place is in doubt. */
function applyHunks(text: string, hunks: Hunk[]): string | undefined {
  let lines = linesOf(text);
  for (const { at, old, next } of hunks.toReversed()) {
    const fits = (start: number) => old.every((line, index) => lines[start + index] === line);
    const [start, other] = fits(at) ? [at] : [...lines.keys()].filter(fits);
    if (start === undefined || other !== undefined || (old.length === 0 && lines.length > 0)) return undefined;
    lines = [...lines.slice(0, start), ...next, ...lines.slice(start + old.length)];
  }
  return lines.join('');
}

function textOf(file: string): string | null {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return null;
  }
}

export function proposedEdits(changes: Change[]): ProposedEdit[] {
  return changes.flatMap(({ path, kind, diff }): ProposedEdit[] => {
    if (kind.type === 'add') return [{ path, apply: () => diff }];
    if (kind.type === 'delete') return [{ path, apply: () => null }];
    const apply = (text: string | null) => (text === null ? undefined : applyHunks(text, parseHunks(diff)));
    if (!kind.move_path) return [{ path, apply }];
    return [
      { path: kind.move_path, apply: () => apply(textOf(path)) },
      { path, apply: () => null },
    ];
  });
}
