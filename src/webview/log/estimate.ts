// Guesses about rows that have not been drawn. A wrong height only skews the scroll bar until the row is measured.
import type { Item } from '../../core/items';
import type { Block } from '../markdown/blocks';

const LINE = 20;
const CHARACTERS_PER_LINE = 55;
export const ONE_LINE_ROW = 24;
const SMALL_DIFF = 120;

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

/** Without looking into the text, so that a long session opens at once. */
export function itemHeight(item: Item): number {
  if (item.kind === 'text') return Math.ceil((item.text.length * 2) / CHARACTERS_PER_LINE) * LINE;
  if (item.kind === 'tool') return ONE_LINE_ROW + Math.min(item.diffs?.length ?? 0, 3) * SMALL_DIFF;
  if (item.kind === 'handoff') return (item.why ? 2.5 : 1.5) * LINE;
  if (item.kind === 'end')
    return (
      ONE_LINE_ROW + (item.end.status === 'failed' ? 3 * LINE : 0) + (item.changed ? LINE : 0) + (item.check ? LINE : 0)
    );
  return item.kind === 'prompt' || item.kind === 'steer' ? 3 * LINE : ONE_LINE_ROW;
}

export function blockHeight({ kind, text }: Block): number {
  const lines = Math.max(count(text.trimEnd(), /\n/g) + 1, Math.ceil(text.length / CHARACTERS_PER_LINE));
  return lines * LINE + (kind === 'code' ? 36 : 8);
}

const elementCounts = new WeakMap<Block, number>();

/** About how many elements a row takes. */
export function elementCount(block: Block | undefined): number {
  if (!block) return 8;
  let elements = elementCounts.get(block);
  if (elements === undefined) {
    elements = 6 + count(block.text, block.kind === 'code' ? /\w+/g : /[\n|[]|[*`]\w/g);
    elementCounts.set(block, elements);
  }
  return elements;
}
