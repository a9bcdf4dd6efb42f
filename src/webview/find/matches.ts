// How many matches each row has. It reads the items and not the DOM, a few milliseconds at a time, and keeps only
// counts: where a match stands in its row is worked out when the row is drawn.
import type { Item, Patch } from '../../core/items';
import { Heights } from '../log/heights';
import { Sums } from '../log/sums';
import { firstBlockPart, type Place, type Transcript } from '../log/transcript';
import { Splitter, type Block } from '../markdown/blocks';
import type { Query } from './query';
import { blockText, itemText } from './text';

export interface Match extends Place {
  /** Which of the row's matches, from 0. */
  nth: number;
}

/** How far an answer has been read. */
interface Reading {
  splitter: Splitter;
  length: number;
}

const PIECE = 8000;
/** Markdown whose letters are not all shown: addresses, entities, tasks, and the language of a fence. */
const HIDES_LETTERS = /\]\(|&#?\w+;|\[[xX]\]|```|~~~/;
const everything = () => true;

export class Matches {
  /** The search has come to the end of the conversation, and gone on at its start. */
  private wrapped = false;
  private readonly sums: Sums;
  private readonly parts = new Map<number, Heights>();
  /** Of the answers that have grown during the search, so that only their new text is read. */
  private readonly readings = new Map<number, Reading>();
  private readonly stale = new Set<number>();
  private work: Generator<void> | undefined;
  /** Every item has been read once. */
  complete = false;

  /** Reads from `origin` on, so that the match to go to is the first one found. */
  constructor(
    private readonly transcript: Transcript,
    readonly query: Query,
    private readonly origin: Place,
    private readonly folders: readonly string[],
  ) {
    this.sums = new Sums(transcript.outline, everything);
    this.work = this.readAll();
  }

  get total(): number {
    return this.sums.total;
  }

  /** The first match from the origin on, once that is known. */
  get first(): Match | undefined {
    const ordinal = this.ordinalOf({ ...this.origin, nth: 0 });
    if (ordinal < this.total) return this.at(ordinal);
    return this.wrapped ? this.at(0) : undefined;
  }

  changed({ op, index }: Patch): void {
    if (op === 'set') this.readings.delete(index);
    this.stale.add(index);
  }

  /** Reads on for about so long, and says whether there is more to read. */
  advance(ms: number): boolean {
    const deadline = performance.now() + ms;
    do {
      this.work ??= this.readStale();
      if (this.work.next().done) this.work = undefined;
      if (!this.work && this.stale.size === 0) return false;
    } while (performance.now() < deadline);
    return true;
  }

  has({ index, part, nth }: Match): boolean {
    return nth < (this.parts.get(index)?.at(part) ?? 0);
  }

  /** How many matches come before this one. */
  ordinalOf({ index, part, nth }: Match): number {
    const parts = this.parts.get(index);
    return this.sums.offsetOf(index) + (parts?.offsetOf(Math.min(part, parts.length)) ?? 0) + nth;
  }

  at(ordinal: number): Match | undefined {
    const index = this.sums.indexAt(ordinal);
    const parts = this.parts.get(index);
    if (!parts || ordinal >= this.total) return undefined;
    const inside = ordinal - this.sums.offsetOf(index);
    const part = parts.indexAt(inside);
    return { index, part, nth: inside - parts.offsetOf(part) };
  }

  private *readAll(): Generator<void> {
    const { outline } = this.transcript;
    const start = this.origin.index;
    for (let at: number | undefined = start; at !== undefined; at = outline.next(at, everything)) yield* this.read(at);
    this.wrapped = true;
    for (let at: number | undefined = 0; at !== undefined && at !== start; at = outline.next(at, everything)) {
      yield* this.read(at);
    }
    this.complete = true;
  }

  private *readStale(): Generator<void> {
    for (const index of this.stale) {
      this.stale.delete(index);
      yield* this.read(index, true);
    }
  }

  private *read(index: number, growing = false): Generator<void> {
    const item = this.transcript.at(index);
    if (!item) return;
    const parts = this.parts.get(index) ?? new Heights();
    if (item.kind !== 'text' && item.kind !== 'thinking') {
      parts.set(0, this.query.count(itemText(item, this.folders)));
      this.record(index, parts);
    } else if (growing || this.query.mayBeIn(item.text)) {
      const reading = this.readings.get(index) ?? { splitter: new Splitter(), length: 0 };
      if (growing) this.readings.set(index, reading);
      do {
        this.readPiece(item, reading, parts);
        this.record(index, parts);
        yield;
      } while (reading.length < item.text.length);
    }
    yield;
  }

  private readPiece(item: Item & { text: string }, reading: Reading, parts: Heights): void {
    const piece = item.text.slice(reading.length, reading.length + PIECE);
    reading.length += piece.length;
    const from = reading.splitter.push(piece);
    const { blocks } = reading.splitter;
    const first = firstBlockPart(item);
    if (parts.length < first) parts.set(0, 0);
    blocks.slice(from).forEach((block, at) => parts.set(first + from + at, this.countIn(block)));
    if (reading.length === item.text.length) parts.truncate(first + blocks.length);
  }

  /** Parsing is by far the slowest step, and most blocks can do without it. */
  private countIn(block: Block): number {
    if (!this.query.mayBeIn(block.text)) return 0;
    return this.query.count(this.query.isWord && !HIDES_LETTERS.test(block.text) ? block.text : blockText(block));
  }

  private record(index: number, parts: Heights): void {
    if (parts.total === 0 && !this.parts.has(index) && !this.readings.has(index)) return;
    this.parts.set(index, parts);
    this.sums.set(index, parts.total);
  }
}
