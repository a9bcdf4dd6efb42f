// An editor's text is not the file: it gives all lines one ending, and replaces bytes that it cannot decode.
import { deriveBaseline } from './baseline';
import { applyEdits, diffLines } from './line-diff';
import { toBytes, toText } from './text';

const plain = (bytes: Buffer) => ({ bytes, mode: 0 });

/** Unlike Hitch's own lines, an editor's also end at a lone CR. */
const editorLines = (lines: string[]): string[] => lines.join('').match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];

/**
 * `original` with the user's typing, and every untouched line as it was.
 * @param resaved what the editor would save had nothing been typed
 * @param typed what it would save now
 */
export function withTyping(original: Buffer, resaved: Buffer, typed: Buffer): Buffer {
  if (resaved.equals(typed)) return original;
  if (resaved.equals(original)) return typed;
  const [exact, before, after] = [original, resaved, typed].map((bytes) => toText(plain(bytes)));
  if (!exact || !before || !after || exact.encoding !== after.encoding) return typed;
  const [exactLines, beforeLines, afterLines] = [
    editorLines(exact.lines),
    editorLines(before.lines),
    editorLines(after.lines),
  ];
  if (exactLines.length !== beforeLines.length) return typed;
  const lines = applyEdits(exactLines, diffLines(beforeLines, afterLines));
  // An empty line typed after a lone CR would fuse with it.
  return editorLines(lines).length === afterLines.length ? toBytes({ ...exact, lines }) : typed;
}

/** Turns the number of one of `lines` into the editor's number for it. */
export function editorNumbering(lines: string[]): (line: number) => number {
  const LONE_CR = /\r(?!\n|$)/g;
  if (!lines.some((line) => line.search(LONE_CR) !== -1)) return (line) => line;
  const starts = [0];
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + 1 + (line.match(LONE_CR)?.length ?? 0));
  return (line) => starts[line] ?? line;
}

/** `typed`, which began as `base`, with what has turned `base` into `disk`. `undefined` if the two overlap. */
export function mergeTyping(base: Buffer, disk: Buffer, typed: Buffer): Buffer | undefined {
  // Bringing a change in is undoing its opposite.
  const opposite = { id: 0, before: plain(disk), after: plain(base), marked: [] };
  const { baseline, conflict } = deriveBaseline(plain(typed), [opposite]);
  return conflict ? undefined : baseline?.bytes;
}
