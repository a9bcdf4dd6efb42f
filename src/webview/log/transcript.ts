// The items of a conversation, laid out as rows with heights. An answer has a row for each Markdown block, and can
// still grow after later items have come, so there are two levels of heights: of the items, and of each one's rows.
// That keeps a patch at O(log n). Virtualizers with one flat list recompute every offset after a changed row.
import { applyPatch, type Item, type Patch } from '../../core/items';
import { Splitter, type Block } from '../markdown/blocks';
import { blockHeight, elementCount, itemHeight, ONE_LINE_ROW } from './estimate';
import { Heights } from './heights';
import { Outline, ROOT } from './outline';
import { Sums } from './sums';

/** An item's index, and a row's among those of the item. */
export interface Place {
  index: number;
  part: number;
}

export interface Row extends Place {
  item: Item;
  open: boolean;
  /** How many sub-agents deep it is. */
  depth: number;
  /** For the row under a call that folds its sub-agent's work. */
  steps?: { count: number; last: Item; open: boolean };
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
export const firstBlockPart = (item: Item): number => (item.kind === 'text' ? 0 : 1);
const STEPS_PART = 1;

export class Transcript {
  /** Forms that are half filled in, by question id. Kept here because rows leave the DOM. */
  readonly forms = new Map<string, Reply[]>();
  /** The text of the boxes that are open in rows, by item index. */
  readonly drafts = new Map<number, string>();
  readonly outline: Outline;
  private readonly heights: Sums;
  private readonly layouts = new Map<number, Layout>();
  private readonly opened = new Set<number>();
  /** The calls whose steps are shown. */
  private readonly unfolded = new Set<number>();
  private readonly showsSteps = (index: number) => this.unfolded.has(index);
  private readonly waiting = new Set<number>();

  constructor(private readonly items: Item[]) {
    this.outline = new Outline(items);
    this.heights = new Sums(this.outline, this.showsSteps);
    items.forEach((item, index) => {
      this.place(index, item);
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

  at(index: number): Item | undefined {
    return this.items[index];
  }

  apply(patch: Patch): void {
    const { index } = patch;
    if (index > this.length) return;
    const added = index === this.length;
    applyPatch(this.items, patch);
    const item = this.items[index];
    if (!item) return;
    if (added) this.place(index, item);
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

  toggleSteps(index: number): void {
    if (!this.unfolded.delete(index)) this.unfolded.add(index);
    this.heights.set(index, this.layoutOf(index).heights.total);
  }

  /** Opens the item, and every fold that it is in. */
  unfold(index: number): void {
    for (const call of this.outline.ancestorsOf(index)) if (!this.unfolded.has(call)) this.toggleSteps(call);
    if (this.items[index]?.kind !== 'text' && !this.opened.has(index)) this.toggle(index);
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

  offsetOf(index: number, part = 0): number {
    const { heights } = this.layoutOf(index);
    return this.heights.offsetOf(index) + heights.offsetOf(Math.min(part, heights.length));
  }

  /** The row that covers an offset, or the place after the last row. */
  placeAt(offset: number | 'end'): Place | undefined {
    const index = offset === 'end' ? this.outline.lastOf(ROOT, this.showsSteps) : this.heights.indexAt(offset);
    if (index === ROOT) return undefined;
    const { heights } = this.layoutOf(index);
    return { index, part: offset === 'end' ? heights.length : heights.indexAt(offset - this.offsetOf(index)) };
  }

  /** The rows for a screen of the given height that starts at `top`, or that ends where the conversation does. */
  slice(top: number | 'end' | Place, screen: number, overscan = OVERSCAN): Slice {
    const place = typeof top === 'object' ? top : this.placeAt(top);
    if (!place) return { rows: [], above: 0, below: 0 };
    const { index, part } = place;
    const hidden = typeof top === 'number' ? top - this.offsetOf(index, part) : 0;

    // A row that is gone to may end up anywhere on the screen.
    const before = this.take(this.walk(index, part - 1, -1), typeof top === 'number' ? 0 : screen, overscan);
    const after = top === 'end' ? [] : this.take(this.walk(index, part, 1), screen + hidden, overscan);
    const rows = [...before.reverse(), ...after];
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) return { rows, above: 0, below: 0 };
    const below = Math.max(0, this.heights.total - this.offsetOf(last.index, last.part + 1));
    return { rows, above: this.offsetOf(first.index, first.part), below };
  }

  /** The rows that no fold hides, from a place on, downwards or upwards. */
  *walk(startIndex: number, startPart: number, step: 1 | -1): Generator<Row> {
    const move = step === 1 ? 'next' : 'previous';
    for (let index = startIndex, item = this.items[index]; item; item = this.items[index]) {
      const { heights, splitter } = this.layoutOf(index);
      const blocks = splitter?.blocks ?? [];
      const open = this.opened.has(index);
      // Older journals say that a row is a sub-agent's, but not of which call.
      const depth = this.outline.ancestorsOf(index).length || Number('nested' in item && item.nested === true);
      const from = index === startIndex ? startPart : step === 1 ? 0 : heights.length - 1;
      for (let part = from; part >= 0 && part < heights.length; part += step) {
        const at = part - firstBlockPart(item);
        const block = blocks[at];
        const steps = part === STEPS_PART ? this.stepsOf(index) : undefined;
        yield { index, part, item, open, depth, steps, markdown: block && { block, blocks, index: at } };
      }
      index = this.outline[move](index, this.showsSteps) ?? ROOT;
    }
  }

  private place(index: number, item: Item): void {
    this.outline.add(item);
    const parent = this.outline.parentOf(index);
    const call = this.items[parent];
    if (call && this.outline.positionOf(index) === 0) this.resize(parent, call, this.layoutOf(parent), 0);
  }

  private stepsOf(index: number): Row['steps'] {
    const children = this.outline.childrenOf(index);
    const last = this.items[children.at(-1) ?? ROOT];
    return last && { count: children.length, last, open: this.showsSteps(index) };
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
    if (this.outline.childrenOf(index).length === 0) heights.truncate(first + blocks.length);
    else if (heights.length === STEPS_PART) heights.set(STEPS_PART, ONE_LINE_ROW);
    blocks.slice(from).forEach((block, at) => {
      const part = first + from + at;
      if (part === heights.length || !measured.has(part)) heights.set(part, blockHeight(block));
    });
    this.heights.set(index, heights.total);
  }
}
