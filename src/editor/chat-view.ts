// The chat's webview: a view of the shown session that can be rebuilt at any time.
import { commands, Disposable, Uri, window, type Webview, type WebviewView } from 'vscode';
import type { Attachment, Message } from '../core/attachments';
import { messageOf } from '../core/failure';
import type { HostMessage, PageMessage } from '../core/messages';
import type { ApprovalDiffs } from './approval-diffs';
import type { Chat } from './chat';
import type { Composer } from './composer';
import { applyFix } from './fixes';
import type { Hitch } from './hitch';
import type { Page } from './page';
import { rowActions } from './row-actions';
import { plain } from './words';

const VIEW = 'hitch.chat';
const PICKERS = { profile: 'hitch.chooseProfile', model: 'hitch.chooseModel', mode: 'hitch.chooseMode' };
const REVIEW = {
  open: 'hitch.reviewAll',
  keep: 'hitch.keepAll',
  undo: 'hitch.undoAll',
  comments: 'hitch.sendComments',
};

const showError = (error: unknown) => window.showErrorMessage(plain(messageOf(error)));

function pageOf(webview: Webview, dist: Uri): string {
  const asset = (name: string) => webview.asWebviewUri(Uri.joinPath(dist, name)).toString();
  const sources = ['script-src', 'style-src', 'font-src'].map((directive) => `${directive} ${webview.cspSource}`);
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; ${sources.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Hitch chat</title>
    <link rel="stylesheet" href="${asset('chat.css')}">
  </head>
  <body>
    <div id="root"></div>
    <script type="module" src="${asset('chat.js')}"></script>
  </body>
</html>`;
}

export class ChatView {
  private view: WebviewView | undefined;
  private ready = false;
  private patches: Disposable | undefined;
  private served: Disposable | undefined;
  private sentState = '';
  /** What has to reach the page even if it is not there just now. */
  private outbox: HostMessage[] = [];

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
    private readonly approvals: ApprovalDiffs,
    private readonly composer: Composer,
  ) {
    const provider = { resolveWebviewView: (view: WebviewView) => this.resolve(view) };
    hitch.own(
      window.registerWebviewViewProvider(VIEW, provider, { webviewOptions: { retainContextWhenHidden: true } }),
      chat.switched.on(() => this.reset()),
      chat.changed.on(() => this.sendState()),
      { dispose: () => void this.patches?.dispose() },
    );
  }

  async reveal(): Promise<void> {
    await commands.executeCommand(`${VIEW}.focus`);
    this.deliver({ type: 'focus' });
  }

  /** As if typed into the composer, to which it returns if it cannot be delivered. */
  send(message: Message): void {
    this.prompt(message).catch(showError);
  }

  restore(message: Message): void {
    this.deliver({ type: 'restore', ...message });
  }

  attach(attachments: Attachment[]): void {
    this.deliver({ type: 'attach', attachments });
  }

  find(query?: string, row?: number): void {
    this.deliver({ type: 'find', query, row });
  }

  private get page(): Page {
    const { chat } = this;
    return {
      get session() {
        return chat.session;
      },
      post: (message) => this.post(message),
      send: (message) => this.send(message),
    };
  }

  private resolve(view: WebviewView): void {
    const dist = Uri.joinPath(this.hitch.context.extensionUri, 'dist', 'webview');
    [this.view, this.ready] = [view, false];
    view.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    view.webview.html = pageOf(view.webview, dist);
    view.webview.onDidReceiveMessage((message: PageMessage) => {
      this.receive(message).catch(showError);
    });
    this.chat.visible = view.visible;
    view.onDidChangeVisibility(() => (this.chat.visible = view.visible));
    view.onDidDispose(() => {
      if (this.view === view) [this.view, this.ready] = [undefined, false];
    });
    this.hitch.background(this.chat.open());
  }

  private post(message: HostMessage): void {
    if (this.ready) void this.view?.webview.postMessage(message);
  }

  private deliver(message: HostMessage): void {
    if (this.ready) this.post(message);
    else this.outbox.push(message);
  }

  private reset(): void {
    const journal = this.chat.session?.journal;
    this.patches?.dispose();
    this.patches =
      journal &&
      Disposable.from(
        journal.patched.on((patches) => this.post({ type: 'patches', patches })),
        journal.replaced.on(() => this.reset()),
      );
    const state = this.chat.state();
    this.sentState = JSON.stringify(state);
    this.post({ type: 'reset', items: journal?.transcript.items ?? [], state });
    this.served?.dispose();
    this.served = this.composer.serve(this.page);
  }

  private sendState(): void {
    if (!this.view || !this.ready) return;
    const { session } = this.chat;
    this.view.title = session?.summary.title ?? 'Chat';
    const state = this.chat.state();
    const text = JSON.stringify(state);
    if (text !== this.sentState) this.post({ type: 'state', state });
    this.sentState = text;
  }

  private async prompt(message: Message): Promise<void> {
    let answered = false;
    try {
      await this.chat.open();
      if (!this.chat.session?.settings.profile) await this.chat.look();
      const { session } = this.chat;
      if (!session || this.chat.state().problem) return;
      const result = await session.submit(message);
      answered = !result || result.answered || result.status === 'completed';
      // A failure before the turn could begin has no row to show it.
      const last = session.journal.transcript.items.at(-1);
      const shown = last?.kind === 'end' && last.end.status === 'failed';
      if (result?.error && !shown) throw new Error(result.error.message);
    } finally {
      if (!answered) this.restore(message);
    }
  }

  private async receive(message: PageMessage): Promise<unknown> {
    const { session } = this.chat;
    switch (message.type) {
      case 'ready':
        await this.chat.open();
        this.ready = true;
        this.reset();
        this.sendState();
        return this.outbox.splice(0).forEach((waiting) => this.post(waiting));
      case 'focused':
        return;
      case 'stop':
        return session?.stop();
      case 'decide':
        return session && this.approvals.decide(session, message.id, message);
      case 'rewind':
        return commands.executeCommand('hitch.rewind', { session }, message.turn, message.resend);
      case 'fork':
        return commands.executeCommand('hitch.fork', { session }, message.turn);
      case 'redo':
        return commands.executeCommand('hitch.redo', message.op);
      case 'answer':
        return session?.gate?.answer(message.id, message.answers);
      case 'pick':
        return commands.executeCommand(PICKERS[message.what]);
      case 'review':
        return commands.executeCommand(REVIEW[message.what], { session });
      case 'fix':
        return applyFix(this.hitch, message.fix, session);
      case 'open-preview':
        return session && this.approvals.open(session, message.id, message.path);
      case 'open-session':
        return commands.executeCommand('hitch.openSession', message.id);
      case 'retry':
        return session?.retry();
      case 'compact':
        return session?.compact();
      default: {
        const handler = { ...rowActions, ...this.composer.handlers }[message.type];
        return handler(message as never, this.page);
      }
    }
  }
}
