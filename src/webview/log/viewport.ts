// Scrolling: which rows to draw, and whether to follow the end. The rows are in normal flow between two spacers,
// so the browser's scroll anchoring holds the reader's place when a row above turns out taller than was guessed.
import { signal } from '@preact/signals';
import { holdSelection, selectionIn } from './selection';
import { OVERSCAN, type Slice, type Transcript } from './transcript';

/** Whoever scrolls down to within this many pixels of the end means the end, which streaming keeps moving. */
const NEAR_END = 40;
/** How long after the last screenful a flood counts as over. */
const FLOOD_MS = 250;

export class Viewport {
  /** Changes when the rows should be drawn again, at most once in a frame. */
  readonly revision = signal(0);
  readonly awayFromEnd = signal(false);
  private element?: HTMLElement;
  private following = true;
  /** A row was opened or closed, and has yet to be drawn so. */
  private toggled = false;
  private lastTop = 0;
  private lastHeight = Infinity;
  private frame = 0;
  private floodTimer?: number;
  private target?: number;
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

  /** Opens or closes a row, which must stay under the pointer and not be pushed up by its own content. */
  toggle(index: number): void {
    this.transcript.toggle(index);
    this.following = false;
    this.toggled = true;
    this.revision.value++;
  }

  toEnd(): void {
    this.lastTop = this.element?.scrollTop ?? 0;
    this.following = true;
    this.refresh();
  }

  toWaiting(): void {
    this.target = this.transcript.firstWaiting;
    this.refresh();
  }

  /** What to draw now. Call `drawn` once it is in the DOM. */
  plan(): Slice {
    const { element, transcript, target } = this;
    if (!element) return transcript.slice('end', innerHeight);
    // The user may have scrolled since the last scroll event.
    if (!this.toggled) this.readScroll(element);
    this.restoreSelection = holdSelection(element);
    if (target !== undefined) return transcript.slice(transcript.offsetOf(target), element.clientHeight);
    const flooded = this.flooded(element);
    if (!this.following) return transcript.slice(element.scrollTop, element.clientHeight);
    return transcript.slice('end', element.clientHeight, flooded ? { ...OVERSCAN, pixels: 0 } : OVERSCAN);
  }

  drawn(): void {
    const { element, target } = this;
    if (!element) return;
    this.restoreSelection?.();
    this.toggled = false;
    if (target !== undefined) {
      this.target = undefined;
      this.following = false;
      // The card and not its button: a second Enter must not answer it.
      const card = element.querySelector<HTMLElement>(`[data-index="${target}"] .card`);
      card?.scrollIntoView();
      card?.focus({ preventScroll: true });
    }
    this.follow(element);
  }

  /** While a long conversation grows by screenfuls, rows drawn above the screen would be thrown away unseen. */
  private flooded(element: HTMLElement): boolean {
    const { height } = this.transcript;
    if (height - this.lastHeight > element.clientHeight && height > 2 * OVERSCAN.pixels) {
      clearTimeout(this.floodTimer);
      this.floodTimer = setTimeout(() => {
        this.floodTimer = undefined;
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
      const { index, part } = (target as HTMLElement).dataset;
      if (target === element || this.transcript.measure(Number(index), Number(part), contentRect.height))
        changed = true;
    }
    this.readScroll(element);
    this.follow(element);
    if (changed) this.refresh();
  }

  private readScroll(element: HTMLElement): void {
    const moved = element.scrollTop - this.lastTop;
    const distance = distanceToEnd(element);
    if (moved < 0 && distance > 1) this.following = false;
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
