// Matches in the rows that are drawn. Highlights are ranges that the browser paints, so the rows stay as Preact made them.
import { placeOf } from '../log/viewport';
import type { Match } from './matches';
import type { Query } from './query';
import { CONTENT, NOT_CONTENT } from './text';

const INLINE = new Set(['SPAN', 'A', 'BUTTON', 'STRONG', 'EM', 'DEL', 'CODE']);
/** In one row, on each side of the current match. A pasted log can hold a million. */
const MOST_PAINTED = 2000;
/** The height that the find box covers. */
const COVERED = 40;

/** A row's text, and where in that each of its text nodes starts. */
class RowText {
  text = '';
  private readonly nodes: Text[] = [];
  private readonly starts: number[] = [];

  constructor(row: HTMLElement) {
    const content = CONTENT[row.dataset.kind ?? ''];
    for (const element of content ? row.querySelectorAll(content) : []) {
      this.read(element);
      this.text += '\n';
    }
  }

  rangeOf([from, to]: [number, number]): StaticRange | undefined {
    const [first, last] = [this.nodeAt(from), this.nodeAt(to - 1)];
    const [startContainer, endContainer] = [this.nodes[first], this.nodes[last]];
    if (!startContainer || !endContainer) return undefined;
    const startOffset = Math.min(from - (this.starts[first] ?? 0), startContainer.length);
    const endOffset = Math.min(to - (this.starts[last] ?? 0), endContainer.length);
    return new StaticRange({ startContainer, startOffset, endContainer, endOffset });
  }

  /** The last one if there are fewer, as in a prompt that is being edited. */
  span(query: Query, nth: number): [number, number] | undefined {
    let found;
    let left = nth;
    for (found of query.spans(this.text)) if (left-- === 0) break;
    return found;
  }

  private nodeAt(offset: number): number {
    let [low, high] = [0, this.starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private read(node: Node): void {
    if (node instanceof Text) {
      this.nodes.push(node);
      this.starts.push(this.text.length);
      this.text += node.data;
    } else if (node instanceof Element && node.matches(NOT_CONTENT)) {
      this.text += '\n';
    } else if (node instanceof Element) {
      const gap = INLINE.has(node.tagName) ? '' : '\n';
      this.text += gap;
      node.childNodes.forEach((child) => this.read(child));
      this.text += gap;
    }
  }
}

export function paint(log: Element, query: Query, current: Match | undefined): void {
  const [others, one] = [new Highlight(), new Highlight()];
  for (const row of log.querySelectorAll<HTMLElement>('.row')) {
    const { index, part } = placeOf(row);
    const chosen = index === current?.index && part === current.part ? current.nth : -1;
    const content = new RowText(row);
    let nth = -1;
    for (const span of query.spans(content.text)) {
      if (++nth > chosen + MOST_PAINTED) break;
      const range = nth >= chosen - MOST_PAINTED && content.rangeOf(span);
      if (range) (nth === chosen ? one : others).add(range);
    }
  }
  CSS.highlights.set('find-match', others).set('find-current', one);
}

export function unpaint(): void {
  CSS.highlights.delete('find-match');
  CSS.highlights.delete('find-current');
}

/** Scrolls each box that hides the match, from an output's own up to the log. A match in sight stays where it is. */
export function scrollToMatch(row: HTMLElement, query: Query, nth: number): void {
  const content = new RowText(row);
  const span = content.span(query, nth);
  const found = span && content.rangeOf(span);
  if (!found) return row.scrollIntoView({ block: 'center' });
  const range = new Range();
  range.setStart(found.startContainer, found.startOffset);
  range.setEnd(found.endContainer, found.endOffset);

  for (let box = found.startContainer.parentElement; box?.closest('.log'); box = box.parentElement) {
    if (!/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const [match, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    const top = frame.top + (box.matches('.log') ? COVERED : 0);
    if (match.top < top || match.bottom > frame.bottom) box.scrollTop += match.top - (top + frame.bottom) / 2;
    if (box.matches('.log') || (match.left >= frame.left && match.right <= frame.right)) continue;
    box.scrollLeft += match.left - frame.left - frame.width / 3;
  }
}

/** The match with some words of its line. */
export function surroundings(row: HTMLElement, query: Query, nth: number): string {
  const content = new RowText(row);
  const [from, to] = content.span(query, nth) ?? [0, 0];
  const before = content.text.slice(Math.max(0, from - 40), from).replace(/^[^]*\n/, '');
  return before + content.text.slice(from, to) + content.text.slice(to, to + 60).replace(/\n[^]*/, '');
}
