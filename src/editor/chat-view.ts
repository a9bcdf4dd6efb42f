// The chats as commands see them: the one in the side bar, and the way to whichever was used last.
import { commands, ViewColumn, type ViewBadge, type WebviewView } from 'vscode';
import type { Attachment, Message } from '../core/attachments';
import type { Session } from '../sessions/session';
import type { ApprovalDiffs } from './approval-diffs';
import type { Chat } from './chat';
import { ChatPage, showError, type PageHost } from './chat-page';
import { chatRequests } from './chat-requests';
import { Sender } from './chat-sender';
import type { Slot } from './chat-slot';
import { ChatTabs } from './chat-tabs';
import type { Composer } from './composer';
import type { Hitch } from './hitch';
import { rowActions } from './row-actions';

const VIEW = 'hitch.chat';

export class ChatView {
  readonly tabs: ChatTabs;
  private readonly side: ChatPage;
  private view: WebviewView | undefined;
  private badge: ViewBadge | undefined;

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
    approvals: ApprovalDiffs,
    composer: Composer,
  ) {
    const sender = new Sender(hitch, chat, (slot) => this.pageOf(slot));
    const handlers = { ...chatRequests(hitch, approvals), ...rowActions, ...composer.handlers };
    const pages: PageHost = {
      extension: hitch.context.extensionUri,
      composer,
      async receive(message, page) {
        if (message.type === 'focused') return chat.use(page.slot);
        const handler: (message: never, page: ChatPage) => unknown = handlers[message.type];
        await handler(message as never, page);
      },
      send: (message, page) => void sender.send(message, page).catch(showError),
      shown: (page) => sender.flush(page),
    };
    this.side = new ChatPage(pages, chat.side, () => commands.executeCommand(`${VIEW}.focus`));
    this.tabs = new ChatTabs(hitch, chat, pages);
    hitch.front.chat({ resolveWebviewView: (view) => this.resolve(view) });
    hitch.own(
      chat.side.switched.on(() => this.dress()),
      chat.side.changed.on(() => this.dress()),
    );
  }

  /** Brings the chat that was used last into sight, with the focus in its composer. */
  async reveal(): Promise<ChatPage> {
    const { page } = this;
    await page.reveal();
    page.deliver({ type: 'focus' });
    return page;
  }

  /** Reveals the session where it is, or else in the side bar. */
  async open(session: Session): Promise<ChatPage> {
    await this.tabs.wake(session);
    await this.side.opening(session, () => this.chat.show(session));
    return this.reveal();
  }

  /** Reveals the session's tab, which it gets if it has none. Without a session, starts one. */
  async openTab(session?: Session): Promise<ChatPage> {
    if (session) await this.tabs.wake(session);
    const slot = this.chat.slotOf(session);
    if (slot && slot !== this.chat.side) this.chat.use(slot);
    else this.tabs.create(session, ViewColumn.Active);
    return this.reveal();
  }

  /** As if typed into the composer, to which it returns if it cannot be delivered. */
  send(message: Message): void {
    this.page.send(message);
  }

  restore(message: Message): void {
    this.page.deliver({ type: 'restore', ...message });
  }

  attach(attachments: Attachment[]): void {
    this.page.deliver({ type: 'attach', attachments });
  }

  setBadge(badge: ViewBadge): void {
    this.badge = badge;
    this.dress();
  }

  private get page(): ChatPage {
    return this.pageOf(this.chat.current);
  }

  private pageOf(slot: Slot): ChatPage {
    return this.tabs.pageOf(slot) ?? this.side;
  }

  private dress(): void {
    if (!this.view) return;
    this.view.title = this.chat.side.session?.summary.title ?? 'Chat';
    this.view.badge = this.badge;
  }

  private resolve(view: WebviewView): void {
    const { chat } = this;
    this.view = view;
    const opened = chat.open();
    const disconnect = this.side.connect(view.webview, opened);
    chat.setVisible(chat.side, view.visible);
    view.onDidChangeVisibility(() => chat.setVisible(chat.side, view.visible));
    view.onDidDispose(() => {
      disconnect();
      if (this.view !== view) return;
      this.view = undefined;
      chat.setVisible(chat.side, false);
    });
    this.dress();
    this.hitch.background(opened);
  }
}
