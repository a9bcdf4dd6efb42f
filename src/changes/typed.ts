// An editor's text is not the file: it gives all lines one ending, and replaces bytes that it cannot decode.
import { deriveBaseline } from './baseline';
import { applyEdits, diffLines } from './line-diff';
import { splitLines, toBytes, toText } from './text';

const plain = (bytes: Buffer) => ({ bytes, mode: 0 });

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
  if (exact.lines.length !== before.lines.length) return typed;
  const lines = applyEdits(exact.lines, diffLines(before.lines, after.lines));
  // An empty line typed after a lone CR would fuse with it.
  return splitLines(lines.join('')).length === after.lines.length ? toBytes({ ...exact, lines }) : typed;
}

/** `typed`, which began as `base`, with what has turned `base` into `disk`. `undefined` if the two overlap. */
export function mergeTyping(base: Buffer, disk: Buffer, typed: Buffer): Buffer | undefined {
  // Bringing a change in is undoing its opposite.
  const opposite = { id: 0, before: plain(disk), after: plain(base), marked: [] };
  const { baseline, conflict } = deriveBaseline(plain(typed), [opposite]);
  return conflict ? undefined : baseline?.bytes;
}
