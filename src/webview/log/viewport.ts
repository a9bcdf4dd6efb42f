// Scrolling: which rows to draw, and whether to follow the end. The rows are in normal flow between two spacers,
// so the browser's scroll anchoring holds the reader's place when a row above turns out taller than was guessed.
import { signal } from '@preact/signals';
import type { Patch } from '../../core/items';
import { rushing } from '../markdown/highlight';
import { holdFocus } from './focus';
import { holdSelection, selectionIn } from './selection';
import { OVERSCAN, type Place, type Slice, type Transcript } from './transcript';

/** Whoever scrolls down to within this many pixels of the end means the end, which streaming keeps moving. */
const NEAR_END = 40;
/** How long after the last screenful a flood counts as over. */
const FLOOD_MS = 250;

export const rowIn = (log: Element, { index, part }: Place): HTMLElement | null =>
  log.querySelector(`[data-index="${index}"][data-part="${part}"]`);

export const placeOf = ({ dataset }: HTMLElement): Place => ({
  index: Number(dataset.index),
  part: Number(dataset.part),
});

export class Viewport {
  /** Changes when the rows should be drawn again, at most once in a frame. */
  readonly revision = signal(0);
  readonly awayFromEnd = signal(false);
  /** The scrolling element, once it is drawn. */
  element?: HTMLElement;
  private following = true;
  /** The user was taken to a row. Even if that is at the end, new text must not carry it off. */
  private held = false;
  /** A row was opened or closed, and has yet to be drawn so. */
  private toggled = false;
  private lastTop = 0;
  /** How much the rows above the screen have grown since they were drawn. */
  private shift = 0;
  private lastHeight = Infinity;
  private frame = 0;
  private floodTimer?: number;
  private target?: { place: Place; arrive: (row: HTMLElement) => void };
  private restoreFocus?: () => void;
  private restoreSelection?: () => void;
  private readonly observer = new ResizeObserver((entries) => this.resized(entries));

  constructor(readonly transcript: Transcript) {}

  /** Takes charge of the scrolling element until the returned function is called. */
  attach(element: HTMLElement): () => void {
    this.element = element;
    const detached = new AbortController();
    const options = { signal: detached.signal, passive: true };
    element.addEventListener('scroll', () => this.scrolled(), options);
    document.addEventListener('selectionchange', () => this.selected(element), options);
    this.observer.observe(element);
    this.drawn();
    return () => {
      detached.abort();
      this.observer.disconnect();
      cancelAnimationFrame(this.frame);
      clearTimeout(this.floodTimer);
      rushing.value = false;
    };
  }

  /** Keeps a row's height known until the returned function is called. */
  watch(row: HTMLElement): () => void {
    this.observer.observe(row);
    return () => this.observer.unobserve(row);
  }

  refresh(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.revision.value++;
    });
  }

  /** Puts rows in the place of their stand-ins, which can move all that follows by thousands of screens. */
  fill(patches: Patch[]): void {
    const { transcript } = this;
    const top = transcript.placeAt((this.element?.scrollTop ?? 0) + this.shift)?.index ?? 0;
    const before = transcript.offsetOf(top);
    for (const patch of patches) transcript.apply(patch);
    this.shift += transcript.offsetOf(top) - before;
    this.refresh();
  }

  /** Opens or closes a row, which must stay under the pointer and not be pushed up by its own content. */
  toggle(index: number): void {
    this.transcript.toggle(index);
    this.drawInPlace();
  }

  toggleSteps(index: number): void {
    this.transcript.toggleSteps(index);
    this.drawInPlace();
  }

  /** Draws a row wherever it is, and leaves the scrolling to `arrive`. */
  goTo(place: Place, arrive: (row: HTMLElement) => void): void {
    this.target = { place, arrive };
    this.held = true;
    this.refresh();
  }

  /** Follows the end again if it is in sight. */
  release(): void {
    this.held = false;
    this.refresh();
  }

  /** The rows that are in sight, if only in part. */
  onScreen(): HTMLElement[] {
    if (!this.element) return [];
    const screen = this.element.getBoundingClientRect();
    return [...this.element.querySelectorAll<HTMLElement>('.row')].filter((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return bottom > screen.top + 1 && top < screen.bottom - 1;
    });
  }

  toEnd(): void {
    this.lastTop = this.element?.scrollTop ?? 0;
    this.following = true;
    this.held = false;
    this.refresh();
  }

  toWaiting(): void {
    const index = this.transcript.firstWaiting;
    if (index === undefined) return;
    this.goTo({ index, part: 0 }, (row) => {
      // The card and not its button: a second Enter must not answer it.
      const card = row.querySelector<HTMLElement>('.card');
      card?.scrollIntoView();
      card?.focus({ preventScroll: true });
      this.held = false;
    });
  }

  /** What to draw now. Call `drawn` once it is in the DOM. */
  plan(): Slice {
    const { element, transcript, target } = this;
    if (!element) return transcript.slice('end', innerHeight);
    // The user may have scrolled since the last scroll event.
    if (!this.toggled) this.readScroll(element);
    this.restoreSelection = holdSelection(element);
    this.restoreFocus = holdFocus(element);
    if (target) return transcript.slice(target.place, element.clientHeight);
    const flooded = this.flooded(element);
    if (!this.following) return transcript.slice(element.scrollTop + this.shift, element.clientHeight);
    return transcript.slice('end', element.clientHeight, flooded ? { ...OVERSCAN, pixels: 0 } : OVERSCAN);
  }

  drawn(): void {
    const { element, target } = this;
    if (!element) return;
    this.restoreSelection?.();
    this.restoreFocus?.();
    this.toggled = false;
    this.shift = 0;
    if (target) {
      this.target = undefined;
      this.following = false;
      const row = rowIn(element, target.place);
      if (row) target.arrive(row);
      this.refresh();
    }
    this.follow(element);
  }

  private drawInPlace(): void {
    this.following = false;
    this.toggled = true;
    this.revision.value++;
  }

  /** While a long conversation grows by screenfuls, rows drawn above the screen would be thrown away unseen. */
  private flooded(element: HTMLElement): boolean {
    const { height } = this.transcript;
    if (height - this.lastHeight > element.clientHeight && height > 2 * OVERSCAN.pixels) {
      rushing.value = this.following && this.floodTimer !== undefined;
      clearTimeout(this.floodTimer);
      this.floodTimer = setTimeout(() => {
        this.floodTimer = undefined;
        rushing.value = false;
        this.refresh();
      }, FLOOD_MS);
    }
    this.lastHeight = height;
    return this.floodTimer !== undefined;
  }

  private scrolled(): void {
    if (!this.element || (this.following && this.element.scrollTop === this.lastTop)) return;
    this.readScroll(this.element);
    this.refresh();
  }

  /** Text that runs away cannot be selected. */
  private selected(element: HTMLElement): void {
    if (selectionIn(element)) this.following = false;
  }

  private resized(entries: ResizeObserverEntry[]): void {
    const { element } = this;
    // A hidden view measures nothing but zeros.
    if (!element?.clientHeight) return;
    let changed = false;
    for (const { target, contentRect } of entries) {
      const { index, part } = placeOf(target as HTMLElement);
      if (target === element || this.transcript.measure(index, part, contentRect.height)) changed = true;
    }
    this.readScroll(element);
    this.follow(element);
    if (changed) this.refresh();
  }

  private readScroll(element: HTMLElement): void {
    const moved = element.scrollTop - this.lastTop;
    const distance = distanceToEnd(element);
    if (moved > 0 && distance <= NEAR_END) this.held = false;
    if (this.held || (moved < 0 && distance > 1)) this.following = false;
    else if (distance <= (moved > 0 ? NEAR_END : 1) && !selectionIn(element)) this.following = true;
    this.lastTop = element.scrollTop;
  }

  private follow(element: HTMLElement): void {
    if (this.following) element.scrollTop = element.scrollHeight;
    this.lastTop = element.scrollTop;
    this.awayFromEnd.value = !this.following && distanceToEnd(element) > NEAR_END;
  }
}

const distanceToEnd = (element: HTMLElement) => element.scrollHeight - element.clientHeight - element.scrollTop;
