// Chats as editor tabs. A tab keeps its session until it is closed, and comes back with it after a reload.
import { setTimeout as sleep } from 'node:timers/promises';
import { Uri, window, type ViewColumn, type WebviewPanel } from 'vscode';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import { ChatPage, showError, type PageHost } from './chat-page';
import type { Slot } from './chat-slot';
import type { Hitch } from './hitch';
import { CHAT_TAB, revealTab } from './sleeping-tabs';

const TITLE_LENGTH = 30;
/** How long a tab that was revealed gets to be handed back. */
const WAKE_MS = 3000;

function labelOf(session: Session | undefined): string {
  const letters = [...(session?.title ?? 'New session')];
  const title =
    letters.length > TITLE_LENGTH ? `${letters.slice(0, TITLE_LENGTH).join('').trimEnd()}…` : letters.join('');
  const phase = session?.phase ?? 'idle';
  if (phase === 'idle') return title;
  return `${title} (${phase === 'waiting' ? 'needs your answer' : phase === 'queued' || phase === 'sleeping' ? 'waiting' : 'working'})`;
}

export class ChatTabs {
  private readonly tabs = new Map<Slot, { panel: WebviewPanel; page: ChatPage }>();
  private woken = Promise.withResolvers<void>();

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
    private readonly pages: PageHost,
  ) {
    hitch.front.panel(CHAT_TAB, {
      deserializeWebviewPanel: (panel, saved: { session?: string } | undefined) => this.revive(panel, saved?.session),
    });
    hitch.own(
      chat.orphaned.on((slot) => void this.tabs.get(slot)?.panel.dispose()),
      hitch.sessions.changed.on((session) => session ?? hitch.background(chat.sleeping.closeDeleted())),
    );
  }

  pageOf(slot: Slot): ChatPage | undefined {
    return this.tabs.get(slot)?.page;
  }

  /** The chat in the active editor, if that is one. */
  active(): Slot | undefined {
    return [...this.tabs].find(([, { panel }]) => panel.active)?.[0];
  }

  /** Opens a tab for a session that has none, or for a new one, and makes it the chat used last. */
  create(session: Session | undefined, column: ViewColumn): void {
    const slot = this.fill(session);
    this.adopt(
      window.createWebviewPanel(CHAT_TAB, labelOf(slot.session), column, { retainContextWhenHidden: true }),
      slot,
    );
    this.chat.use(slot);
  }

  /** If the session's tab has slept since a reload, brings it back. */
  async wake(session: Session): Promise<void> {
    for (const tab of this.chat.sleeping.candidates(session.id)) {
      if (this.chat.slotOf(session)) return;
      const { promise } = (this.woken = Promise.withResolvers());
      await revealTab(tab);
      await Promise.race([promise, sleep(WAKE_MS)]);
    }
    // The user closed it while it slept.
    if (!this.chat.slotOf(session)) this.chat.sleeping.note(session.id, undefined);
  }

  /** A new slot with the session, which leaves the side bar if it is there. @throws if it cannot be read */
  private fill(session: Session | undefined): Slot {
    const { chat } = this;
    session?.journal.refresh();
    const slot = chat.add();
    if (!session) slot.startNew();
    else if (chat.side.session === session) slot.takeFrom(chat.side);
    else slot.show(session);
    this.hitch.background(chat.look());
    return slot;
  }

  private async revive(panel: WebviewPanel, id: string | undefined): Promise<void> {
    let closed = false;
    panel.onDidDispose(() => (closed = true));
    await this.hitch.loaded;
    const session = id === undefined ? undefined : this.hitch.sessions.get(id);
    const other = this.chat.slotOf(session);
    // A draft does not outlast the window, but what was typed into its tab does.
    const deleted = id !== undefined && !session && this.chat.sleeping.knows(id);
    try {
      if (deleted || (other && other !== this.chat.side)) panel.dispose();
      else if (!closed) this.adopt(panel, this.fill(session));
    } catch (error) {
      panel.dispose();
      showError(error);
    }
    this.woken.resolve();
  }

  private adopt(panel: WebviewPanel, slot: Slot): void {
    const { chat } = this;
    const page = new ChatPage(this.pages, slot, () => panel.reveal());
    this.tabs.set(slot, { panel, page });
    panel.iconPath = {
      light: Uri.joinPath(this.pages.extension, 'media', 'tab-light.svg'),
      dark: Uri.joinPath(this.pages.extension, 'media', 'tab-dark.svg'),
    };
    let stored: string | undefined;
    const relabel = () => {
      const { session } = slot;
      panel.title = labelOf(session);
      if (session && !session.isDraft && !session.ephemeral) chat.sleeping.note((stored = session.id), panel.title);
    };
    const follow = () => {
      chat.setVisible(slot, panel.visible);
      if (panel.active) chat.use(slot);
    };
    const disconnect = page.connect(panel.webview, Promise.resolve());
    const labelling = slot.changed.on(relabel);
    panel.onDidChangeViewState(follow);
    panel.onDidDispose(() => {
      disconnect();
      labelling.dispose();
      this.tabs.delete(slot);
      if (stored) chat.sleeping.note(stored, undefined);
      chat.remove(slot);
    });
    relabel();
    follow();
  }
}
