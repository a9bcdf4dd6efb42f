// The state of Find: what is looked for, which match is the current one, and the way there.
import { batch, signal, type ReadonlySignal } from '@preact/signals';
import type { Patch } from '../../core/items';
import { focusComposer } from '../dock/draft';
import { focusRow } from '../log/focus';
import type { Place } from '../log/transcript';
import { placeOf, rowIn, type Viewport } from '../log/viewport';
import { Matches, type Match } from './matches';
import { paint, scrollToMatch, surroundings, unpaint } from './paint';
import { Query } from './query';

/** How long the search may keep the page from drawing and from taking keys. */
const SLICE_MS = 12;
const LONGEST_QUERY = 1000;

export class Finder {
  readonly shown = signal(false);
  /** Changes whenever the box should take the focus. */
  readonly summons = signal(0);
  readonly text = signal('');
  readonly matchCase = signal(false);
  readonly total = signal(0);
  /** Of the current match, from 1. Without one, 0. */
  readonly position = signal(0);
  readonly searching = signal(false);
  /** For screen readers. It follows what the user does, and not the count, which changes as text streams. */
  readonly announcement = signal('');
  private matches?: Matches;
  private current?: Match;
  /** The user has asked, and is yet to be taken to a match, and to be told of the result. */
  private owed = { match: false, word: false };
  /** Some rows are still stand-ins. */
  private loading = false;
  /** Where the host's query is to be searched from, once they have all come. */
  private deferred?: Place;
  private context = '';
  private opener: Element | null = null;
  private timer?: number;
  /** Also sees what changes in a row by itself, such as code that gets its colours. */
  private readonly observer = new MutationObserver((changes) => {
    if (changes.some(({ target }) => target.parentElement?.closest('.log'))) this.repaint();
  });

  constructor(
    private readonly viewport: ReadonlySignal<Viewport>,
    private readonly folders: ReadonlySignal<string[]>,
  ) {}

  /** With a query, goes to its first match in the item `row` or after it. */
  open(query?: string, row = 0): void {
    const wasShown = this.shown.value;
    if (!document.activeElement?.closest('.find')) this.opener = document.activeElement;
    this.shown.value = true;
    this.summons.value++;
    this.observer.observe(document.querySelector('.stage') ?? document, {
      childList: true,
      characterData: true,
      subtree: true,
    });
    if (query) {
      this.matchCase.value = false;
      this.text.value = tidy(query);
      const origin = { index: this.viewport.value.transcript.at(row) ? row : 0, part: 0 };
      this.search(origin, !this.loading);
      if (this.loading) this.deferred = origin;
    } else if (!wasShown) {
      this.search(this.here(), false);
    }
  }

  /** Leaves the focus alone. */
  hide(): void {
    this.shown.value = false;
    this.observer.disconnect();
    this.restart();
    this.viewport.value.release();
  }

  close(): void {
    const { opener, current } = this;
    const log = this.viewport.value.element;
    this.hide();

    // Whoever came from the conversation reads on from the match.
    const fromLog = log && opener && (log.contains(opener) || !opener.isConnected);
    const row = fromLog && current && rowIn(log, current);
    if (row) focusRow(row);
    else if (fromLog) log.focus({ preventScroll: true });
    else if (opener instanceof HTMLElement && opener !== document.body) opener.focus({ preventScroll: true });
    else focusComposer();
  }

  type(text: string): void {
    this.text.value = text.slice(0, LONGEST_QUERY);
    this.search(this.here(), true);
  }

  toggleCase(): void {
    this.matchCase.value = !this.matchCase.value;
    this.search(this.here(), true);
  }

  step(by: 1 | -1): void {
    const { matches, current } = this;
    if (!matches) return;
    const from = current ?? { ...this.here(), nth: 0 };
    // Unless `from` is the current match, the next one is the first that does not come before it.
    const ordinal = matches.ordinalOf(from) + (by === 1 && !(current && matches.has(current)) ? 0 : by);
    this.owed.word = true;
    if (matches.total > 0) this.goTo(matches.at((ordinal + matches.total) % matches.total));
    this.publish();
  }

  /** For a conversation that has replaced the one searched. */
  restart(): void {
    this.search({ index: 0, part: 0 }, false);
  }

  expectRows(more: boolean): void {
    this.loading = more;
    if (!more && this.deferred) this.search(this.deferred, true);
    else this.publish();
  }

  changed(patch: Patch): void {
    this.matches?.changed(patch);
    if (this.matches) this.schedule();
  }

  /** Where a search goes on from: the current match if it is in sight, or else the top of the screen. */
  private here(): Place {
    const { current } = this;
    const places = this.viewport.value.onScreen().map(placeOf);
    return (
      places.find(({ index, part }) => index === current?.index && part === current.part) ??
      places[0] ?? { index: 0, part: 0 }
    );
  }

  private search(origin: Place, go: boolean): void {
    const text = this.shown.value ? this.text.value : '';
    const { transcript } = this.viewport.value;
    this.matches = text
      ? new Matches(transcript, new Query(text, this.matchCase.value), origin, this.folders.value)
      : undefined;
    this.current = this.deferred = undefined;
    this.owed = { match: go, word: go };
    this.announcement.value = this.context = '';
    this.advance();
    this.repaint();
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.advance();
    });
  }

  private advance(): void {
    const { matches } = this;
    const more = matches?.advance(SLICE_MS);
    if (more) this.schedule();
    if (this.owed.match) this.goTo(matches?.first);
    // A match that streams in later is counted, but does not move the page.
    if (!more && !this.loading) this.owed.match = false;
    this.publish();
  }

  private goTo(match: Match | undefined): void {
    const { matches } = this;
    if (!match || !matches) return;
    const viewport = this.viewport.value;
    this.current = match;
    this.deferred = undefined;
    this.context = '';
    this.owed.match = false;
    viewport.transcript.unfold(match.index);
    viewport.goTo(match, (row) => {
      if (this.current !== match) return;
      scrollToMatch(row, matches.query, match.nth);
      this.context = surroundings(row, matches.query, match.nth) || ' ';
      this.repaint();
      this.publish();
    });
  }

  private repaint(): void {
    const log = this.viewport.value.element;
    if (log && this.matches) paint(log, this.matches.query, this.current);
    else unpaint();
  }

  private publish(): void {
    const { matches, current } = this;
    const total = matches?.total ?? 0;
    const position = current && matches?.has(current) ? matches.ordinalOf(current) + 1 : 0;
    batch(() => {
      this.total.value = total;
      this.position.value = position;
      this.searching.value = matches !== undefined && (!matches.complete || this.loading);
      if (!this.owed.word || !matches || this.searching.value || this.owed.match || (current && !this.context)) return;
      this.owed.word = false;
      this.announcement.value =
        total > 0 ? `${position} of ${total}: ${this.context}` : `No results for ${this.text.value}`;
    });
  }
}

/** The box holds one line. */
const tidy = (text: string) => text.slice(0, LONGEST_QUERY).replace(/\s+/g, ' ');
