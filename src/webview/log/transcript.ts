// The items of a conversation, laid out as rows with heights. An answer has a row for each Markdown block, and can
// still grow after later items have come, so there are two levels of heights: of the items, and of each one's rows.
// That keeps a patch at O(log n). Virtualizers with one flat list recompute every offset after a changed row.
import { applyPatch, type Item, type Patch } from '../../core/items';
import { Splitter, type Block } from '../markdown/blocks';
import { blockHeight, elementCount, itemHeight } from './estimate';
import { Heights } from './heights';

export interface Row {
  /** The item's index, and the row's among those of the item. */
  index: number;
  part: number;
  item: Item;
  open: boolean;
  /** For a row of Markdown: its block, and where that is among the item's blocks. */
  markdown?: { block: Block; blocks: readonly Block[]; index: number };
}

/** The rows to draw, and the space that the others take. */
export interface Slice {
  rows: Row[];
  above: number;
  below: number;
}

/** What the user has entered for one question. */
export interface Reply {
  chosen: string[];
  own: string;
}

/** Made when an item first comes near the screen. */
interface Layout {
  heights: Heights;
  measured: Set<number>;
  splitter?: Splitter;
}

/** How much is drawn beyond the screen on each side: whichever runs out first. */
export const OVERSCAN = { pixels: 4000, elements: 700 };

const awaitsAnswer = (item: Item) => (item.kind === 'approval' ? !item.outcome : item.kind === 'question' && item.open);
/** Thinking has a row for its fold before those of its blocks. */
const firstBlockPart = (item: Item) => (item.kind === 'text' ? 0 : 1);

export class Transcript {
  /** Forms that are half filled in, by question id. Kept here because rows leave the DOM. */
  readonly forms = new Map<string, Reply[]>();
  /** The text of the boxes that are open in rows, by item index. */
  readonly drafts = new Map<number, string>();
  private readonly heights = new Heights();
  private readonly layouts = new Map<number, Layout>();
  private readonly opened = new Set<number>();
  private readonly waiting = new Set<number>();

  constructor(private readonly items: Item[]) {
    items.forEach((item, index) => {
      this.heights.set(index, itemHeight(item));
      if (awaitsAnswer(item)) this.waiting.add(index);
    });
  }

  get length(): number {
    return this.items.length;
  }

  get height(): number {
    return this.heights.total;
  }

  /** The first approval or question that is still open. */
  get firstWaiting(): number | undefined {
    return this.waiting.values().next().value;
  }

  apply(patch: Patch): void {
    const { index } = patch;
    if (index > this.length) return;
    applyPatch(this.items, patch);
    const item = this.items[index];
    if (!item) return;
    if (awaitsAnswer(item)) this.waiting.add(index);
    else this.waiting.delete(index);

    const layout = this.layouts.get(index);
    if (!layout) this.heights.set(index, itemHeight(item));
    else if (patch.op === 'set') this.split(index, item, layout);
    else if (layout.splitter) this.resize(index, item, layout, layout.splitter.push(patch.text));
  }

  toggle(index: number): void {
    if (!this.opened.delete(index)) this.opened.add(index);
    const item = this.items[index];
    if (item) this.split(index, item, this.layoutOf(index));
  }

  /** Records a row's real height, and says whether that was news. */
  measure(index: number, part: number, height: number): boolean {
    const layout = this.layouts.get(index);
    if (!layout || part >= layout.heights.length) return false;
    layout.measured.add(part);
    if (layout.heights.at(part) === height) return false;
    layout.heights.set(part, height);
    this.heights.set(index, layout.heights.total);
    return true;
  }

  offsetOf(index: number): number {
    return this.heights.offsetOf(index);
  }

  /** The rows for a screen of the given height that starts at `top`, or that ends where the conversation does. */
  slice(top: number | 'end', screen: number, overscan = OVERSCAN): Slice {
    const atEnd = top === 'end';
    const index = atEnd ? this.length - 1 : this.heights.indexAt(top);
    if (!this.items[index]) return { rows: [], above: 0, below: 0 };
    const { heights } = this.layoutOf(index);
    const inside = atEnd ? 0 : top - this.offsetOf(index);
    const part = atEnd ? heights.length : heights.indexAt(inside);

    const before = this.take(this.walk(index, part - 1, -1), atEnd ? screen : 0, overscan);
    const after = atEnd ? [] : this.take(this.walk(index, part, 1), screen + inside - heights.offsetOf(part), overscan);
    const rows = [...before.reverse(), ...after];
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) return { rows, above: 0, below: 0 };
    const edge = (row: Row, parts: number) =>
      this.offsetOf(row.index) + this.layoutOf(row.index).heights.offsetOf(parts);
    return { rows, above: edge(first, first.part), below: Math.max(0, this.heights.total - edge(last, last.part + 1)) };
  }

  /** Enough rows to fill `visible` pixels, and then the overscan. */
  private take(source: Iterable<Row>, visible: number, overscan: typeof OVERSCAN): Row[] {
    const rows: Row[] = [];
    let pixels = -visible;
    let elements = 0;
    for (const row of source) {
      rows.push(row);
      if (pixels >= 0) elements += elementCount(row.markdown?.block);
      pixels += this.layoutOf(row.index).heights.at(row.part);
      if (pixels > overscan.pixels || elements > overscan.elements) break;
    }
    return rows;
  }

  private *walk(startIndex: number, startPart: number, step: 1 | -1): Generator<Row> {
    for (let index = startIndex, item = this.items[index]; item; item = this.items[(index += step)]) {
      const { heights, splitter } = this.layoutOf(index);
      const blocks = splitter?.blocks ?? [];
      const open = this.opened.has(index);
      const from = index === startIndex ? startPart : step === 1 ? 0 : heights.length - 1;
      for (let part = from; part >= 0 && part < heights.length; part += step) {
        const at = part - firstBlockPart(item);
        const block = blocks[at];
        yield { index, part, item, open, markdown: block && { block, blocks, index: at } };
      }
    }
  }

  private layoutOf(index: number): Layout {
    let layout = this.layouts.get(index);
    if (!layout) {
      layout = { heights: new Heights(), measured: new Set() };
      this.layouts.set(index, layout);
      const item = this.items[index];
      if (item) this.split(index, item, layout);
    }
    return layout;
  }

  private split(index: number, item: Item, layout: Layout): void {
    layout.splitter = undefined;
    if (item.kind === 'text' || (item.kind === 'thinking' && this.opened.has(index))) {
      layout.splitter = new Splitter();
      layout.splitter.push(item.text);
    }
    this.resize(index, item, layout, 0);
  }

  /** Brings the heights up to date from the block `from` on. A row that was measured keeps its height until it is again. */
  private resize(index: number, item: Item, { heights, measured, splitter }: Layout, from: number): void {
    const first = firstBlockPart(item);
    const blocks = splitter?.blocks ?? [];
    if (first === 1 && heights.length === 0) heights.set(0, itemHeight(item));
    heights.truncate(first + blocks.length);
    blocks.slice(from).forEach((block, at) => {
      const part = first + from + at;
      if (part === heights.length || !measured.has(part)) heights.set(part, blockHeight(block));
    });
    this.heights.set(index, heights.total);
  }
}
