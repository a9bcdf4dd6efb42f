// A chat's webview: a view of its slot's session that can be rebuilt at any time.
import { setTimeout as sleep } from 'node:timers/promises';
import { Disposable, window, type Uri, type Webview } from 'vscode';
import type { Message } from '../core/attachments';
import { Backfill } from '../core/backfill';
import { messageOf } from '../core/failure';
import type { HostMessage, PageMessage } from '../core/messages';
import { glimpseOf } from '../sessions/glimpse';
import type { Session } from '../sessions/session';
import type { Slot } from './chat-slot';
import type { Composer } from './composer';
import type { Page } from './page';
import { loadPage } from './webview-html';
import { plain } from './words';

const FLUSH_MS = 5;

export const showError = (error: unknown): unknown => window.showErrorMessage(plain(messageOf(error)));

/** What all pages share. */
export interface PageHost {
  extension: Uri;
  composer: Composer;
  receive(message: Exclude<PageMessage, { type: 'ready' | 'more-rows' }>, page: ChatPage): Promise<unknown>;
  send(message: Message, page: ChatPage): void;
  /** The page has drawn its session anew. */
  shown(page: ChatPage): void;
}

export class ChatPage implements Page {
  /** The page has loaded, and listens. */
  ready = false;
  private webview: Webview | undefined;
  /** What is bound to the shown session. */
  private serving: Disposable | undefined;
  private backfill = new Backfill([]);
  private sentState = '';
  /** What has to reach the page even if it is not there just now. */
  private outbox: HostMessage[] = [];

  /** @param reveal brings it into sight, with the focus */
  constructor(
    private readonly host: PageHost,
    readonly slot: Slot,
    readonly reveal: () => unknown,
  ) {
    slot.switched.on(() => this.reset());
    slot.changed.on(() => this.sendState());
  }

  get session(): Page['session'] {
    return this.slot.session;
  }

  /** @param opened the slot has its session. @returns what to call when the webview has gone */
  connect(webview: Webview, opened: Promise<unknown>): () => void {
    [this.webview, this.ready] = [webview, false];
    loadPage(webview, this.host.extension, 'chat', 'Hitch chat');
    webview.onDidReceiveMessage((message: PageMessage) => {
      if (message.type === 'more-rows') return this.sendRows();
      const done = message.type === 'ready' ? opened.then(() => this.start(webview)) : this.host.receive(message, this);
      done.catch(showError);
    });
    return () => {
      if (this.webview !== webview) return;
      [this.webview, this.ready] = [undefined, false];
      this.reset();
    };
  }

  post(message: HostMessage): void {
    if (this.ready) void this.webview?.postMessage(message);
  }

  /** Like `post`, but waits for the page to load. */
  deliver(message: HostMessage): void {
    if (this.ready) this.post(message);
    else this.outbox.push(message);
  }

  send(message: Message): void {
    this.host.send(message, this);
  }

  /** Shows the end of a long session while `open` reads all of it and puts it in this page. */
  async opening(session: Session, open: () => void): Promise<void> {
    const items = this.ready && !session.isOpen && glimpseOf(session.dir);
    if (!items) return open();
    // What the session that it shows now goes on to say would land among these rows.
    this.serving?.dispose();
    this.serving = undefined;
    this.backfill = new Backfill([]);
    this.post({ type: 'glimpse', items });
    // Reading blocks the host, and the message has yet to leave it.
    await sleep(FLUSH_MS);
    try {
      open();
    } finally {
      if (!this.serving) this.reset();
    }
  }

  private start(webview: Webview): void {
    if (this.webview !== webview) return;
    this.ready = true;
    this.reset();
    for (const message of this.outbox.splice(0)) this.post(message);
  }

  private reset(): void {
    this.serving?.dispose();
    this.serving = undefined;
    const journal = this.ready ? this.session?.journal : undefined;
    this.backfill = new Backfill(journal?.transcript.items ?? []);
    if (!this.ready) return;
    const state = this.slot.state();
    this.sentState = JSON.stringify(state);
    this.post({ type: 'reset', items: this.backfill.first, state, more: this.backfill.more });
    const following = journal && [
      journal.patched.on((patches) => this.post({ type: 'patches', patches })),
      journal.replaced.on(() => this.reset()),
    ];
    this.serving = Disposable.from(...(following ?? []), this.host.composer.serve(this));
    this.host.shown(this);
  }

  private sendRows(): void {
    const patches = this.backfill.next();
    if (patches.length > 0) this.post({ type: 'rows', patches, more: this.backfill.more });
  }

  private sendState(): void {
    if (!this.ready) return;
    const state = this.slot.state();
    const text = JSON.stringify(state);
    if (text !== this.sentState) this.post({ type: 'state', state });
    this.sentState = text;
  }
}
