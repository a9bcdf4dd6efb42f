// Cuts streaming Markdown into blocks of bounded size that can each be parsed alone. It looks at every line once
// and parses nothing, so only the blocks on screen cost a parse, and of those only the last is parsed again.

export type Block =
  /** `joined`: the rest of a paragraph, list or table that was too long for one block. */
  | { kind: 'prose'; text: string; joined: boolean }
  /** A fenced block, or a part of a long one. The text keeps its line breaks, so the parts add up to the whole. */
  | { kind: 'code'; text: string; language: string; first: boolean; last: boolean };

interface Fence {
  marker: string;
  indent: number;
  language: string;
  /** Inside a list item, where the fence stays a part of the list's block. */
  nested: boolean;
}

/** All that is known about the block being written. */
interface Open {
  text: string;
  lines: number;
  joined: boolean;
  previous: string;
  inList: boolean;
  fence?: Fence;
  /** The two lines that make the following ones a table. */
  tableHead?: string;
}

const MAX_LINE = 3000;
/** A block is cut at a good place once it is this big, and anywhere at twice the size. */
const FULL = { characters: 3000, lines: 50 };

const FENCE = /^([ \t]*)((?:[-+*]|\d{1,9}[.)]) +)?(`{3,}(?!.*`)|~{3,})[ \t]*(\S*)/;
const CLOSING_FENCE = /^([ \t]*)(`{3,}|~{3,})\s*$/;
const LIST_ITEM = /^ {0,3}(?:[-+*]|\d{1,9}[.)])(?:\s|$)/;
const HEADING_OR_RULE = /^(?:#{1,6}\s|([-*_])(?: *\1){2,}\s*$)/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[-|: \t]+\r?\n?$/;

const isBlank = (line: string) => line.trim() === '';
const fullness = (open: Open) => Math.max(open.text.length / FULL.characters, open.lines / FULL.lines);

function closes(fence: Fence, line: string): boolean {
  const [, indent = '', marker = ''] = CLOSING_FENCE.exec(line) ?? [];
  return marker.startsWith(fence.marker) && indent.length <= fence.indent + 3;
}

/** Ends the open block. `more`: the next block carries on with the same thing. */
function cut(open: Open, blocks: Block[], more: boolean): void {
  const { text, joined, fence } = open;
  if (fence && !fence.nested)
    blocks.push({ kind: 'code', text, language: fence.language, first: !joined, last: !more });
  else if (text) blocks.push({ kind: 'prose', text, joined });
  open.text = '';
  open.lines = 0;
  open.joined = more;
}

function readCode(open: Open, fence: Fence, blocks: Block[], line: string): void {
  if (closes(fence, line)) {
    cut(open, blocks, false);
    open.fence = undefined;
    return;
  }
  // Coloured code takes many elements, so its parts are smaller.
  // A cut after a blank line is the least likely to fall inside a comment or string, whose colour it would break.
  if (fullness(open) >= (isBlank(open.previous) ? 0.5 : 1)) cut(open, blocks, true);
  open.text += line.slice(Math.min(fence.indent, line.search(/[^ ]|$/)));
  open.lines++;
}

function readProse(open: Open, blocks: Block[], line: string): void {
  const [, indent = '', bullet = '', marker, language = ''] = FENCE.exec(line) ?? [];
  const nested = bullet !== '' || (open.inList && indent.length >= 2);
  if (marker && !nested && indent.length <= 3) {
    cut(open, blocks, false);
    open.fence = { marker, indent: indent.length, language, nested };
    open.inList = false;
    open.tableHead = undefined;
    return;
  }

  const atMargin = /^\S/.test(line);
  const breaksList = HEADING_OR_RULE.test(line);
  const item = LIST_ITEM.test(line) && !breaksList;
  if (isBlank(open.previous) && atMargin && !(open.inList && item)) {
    cut(open, blocks, false);
    open.inList = false;
  } else if (fullness(open) >= ((item && atMargin) || open.tableHead ? 1 : 2)) {
    cut(open, blocks, true);
    open.text = open.tableHead ?? '';
  }

  open.inList = item || (open.inList && !breaksList);
  if (item || breaksList) open.tableHead = undefined;
  else if (TABLE_RULE.test(line)) open.tableHead ??= open.previous + line;
  if (marker && nested) open.fence = { marker, indent: indent.length + bullet.length, language, nested };
  open.text += line;
  open.lines++;
}

/** Takes a line with its break, or the piece of a line that is too long. */
function read(open: Open, blocks: Block[], line: string): void {
  // A line at the margin ends the list item, and with it the item's fence.
  if (open.fence?.nested && /^\S/.test(line)) open.fence = undefined;
  if (open.fence?.nested && fullness(open) >= 2 && !closes(open.fence, line)) {
    cut(open, blocks, false);
    open.fence = { ...open.fence, nested: false };
  }

  const { fence } = open;
  if (!open.previous.endsWith('\n')) {
    if (open.text) cut(open, blocks, true);
    open.text = line;
  } else if (fence && !fence.nested) {
    readCode(open, fence, blocks, line);
  } else if (fence) {
    if (closes(fence, line)) open.fence = undefined;
    open.text += line;
    open.lines++;
  } else if (isBlank(line)) {
    if (open.text && fullness(open) < 2) open.text += line;
    open.tableHead = undefined;
  } else {
    readProse(open, blocks, line);
  }
  open.previous = line;
}

/** Half of a closing fence would flash up as code, and a lone dash would turn the line above into a heading. */
function misleads(open: Open, unfinished: string): boolean {
  if (open.fence) return open.fence.marker.startsWith(unfinished.trim());
  return !isBlank(open.previous) && /^\s*--?\s*$/.test(unfinished);
}

/** Where to cut a line that is too long: after a space if there is one, and never inside a surrogate pair. */
function pieceLength(start: string): number {
  const space = start.lastIndexOf(' ');
  if (space >= MAX_LINE / 2) return space + 1;
  return /[\ud800-\udbff]$/.test(start) ? start.length - 1 : start.length;
}

export class Splitter {
  /** The blocks of the text so far. They depend on the text alone, not on the pieces it came in. */
  readonly blocks: Block[] = [];
  private readonly open: Open = { text: '', lines: 0, joined: false, previous: '\n', inList: false };
  private settled = 0;
  private unfinished = '';

  /** Adds text, and returns the index of the first block that may have changed. */
  push(more: string): number {
    const changed = this.settled;
    this.blocks.length = changed;

    const text = this.unfinished + more;
    let at = 0;
    for (;;) {
      const start = text.slice(at, at + MAX_LINE);
      const length = start.indexOf('\n') + 1 || (start.length === MAX_LINE ? pieceLength(start) : 0);
      if (length === 0) break;
      read(this.open, this.blocks, start.slice(0, length));
      at += length;
    }
    this.unfinished = text.slice(at);
    this.settled = this.blocks.length;

    // The end is read on a copy of the state, because what follows may give it another meaning.
    const guess = { ...this.open };
    if (this.unfinished && !misleads(guess, this.unfinished)) read(guess, this.blocks, this.unfinished);
    cut(guess, this.blocks, false);
    return changed;
  }
}

export function splitBlocks(text: string): Block[] {
  const splitter = new Splitter();
  splitter.push(text);
  return splitter.blocks;
}

/** All of the code whose first part is at `index`. */
export function wholeCode(blocks: readonly Block[], index: number): string {
  let text = '';
  for (const block of blocks.slice(index)) {
    text += block.text;
    if (block.kind !== 'code' || block.last) break;
  }
  return text.replace(/\r?\n$/, '');
}
