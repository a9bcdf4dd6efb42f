// The host's half of the composer.
import { join } from 'node:path';
import { Disposable, workspace } from 'vscode';
import type { ComposerRequest, Questions } from '../../core/composer';
import { messageOf } from '../../core/failure';
import { folderKey } from '../../runtime/paths';
import { warmUp } from '../../sessions/warm-up';
import { requireTrust, type Hitch } from '../hitch';
import type { Handlers, Page } from '../page';
import { workspaceFolders } from '../uris';
import { admit } from './admit';
import { Drafts } from './drafts';
import { History } from './history';
import { Mentions } from './mentions';
import { watchSelection } from './selection';

/** The key of the draft in a window without a folder. */
const NO_SESSION = 'none';

/** A prompt that is pasted and sent at once gains nothing. */
const WARM_UP_MS = 300;

type Answers = {
  [T in keyof Questions]: (about: Parameters<Questions[T]>[0], page: Page) => Promise<ReturnType<Questions[T]>>;
};

/** What lasts as long as a page shows one conversation. */
interface Visit {
  left: AbortController;
  /** Lets go of each queued message that is being edited. */
  holds: Map<string, () => void>;
}

export class Composer {
  private readonly mentions: Mentions;
  private readonly history = new History();
  private readonly visits = new WeakMap<Page, Visit>();
  private opened: Drafts | undefined;
  private warming: NodeJS.Timeout | undefined;

  readonly handlers: Handlers<ComposerRequest> = {
    send: ({ text, attachments }, page) => page.send({ text, attachments }),
    draft: ({ session = NO_SESSION, ...message }, page) => {
      this.drafts.set(session, message);
      if (message.text) this.warmUpSoon(page);
    },
    ask: async ({ id, question: { topic, about } }, page) => {
      try {
        page.post({ type: 'reply', id, answer: await this.answers[topic](about as never, page) });
      } catch (error) {
        page.post({ type: 'reply', id, error: this.hitch.host.redactor.text(messageOf(error)) });
      }
    },
    queue: (request, page) => {
      const { id, action } = request;
      const queue = page.session?.queue;
      const holds = this.visits.get(page)?.holds;
      if (action === 'keep') return queue?.edit(id, request.text, true);
      if (action === 'hold') holds?.set(id, () => queue?.hold(id, false));
      else holds?.delete(id);
      if (action === 'edit') return queue?.edit(id, request.text);
      if (action === 'remove') return queue?.remove(id);
      return action === 'send' ? queue?.sendNow(id) : queue?.hold(id, action === 'hold');
    },
  };

  private readonly answers: Answers = {
    files: (query, { session }) => {
      // The ignore rules come from git.
      requireTrust();
      return this.mentions.files(query, session?.origins ?? []);
    },
    symbols: (query) => this.mentions.symbols(query),
    commands: async (_, page) => {
      const signal = this.visits.get(page)?.left.signal;
      return (signal && (await page.session?.commands(signal))) ?? [];
    },
    history: (_, { session }) =>
      this.history.prompts(
        session,
        this.hitch.sessions.list().filter(({ summary }) => !summary.readOnly),
      ),
    admit,
    store: async ({ kind, name, data }, { session }) => {
      const { attachments, profiles, redactor } = this.hitch.host;
      await profiles.learnSecrets(session?.settings.profile ?? '');
      return attachments.store(kind, name, kind === 'paste' ? redactor.text(data) : data);
    },
    image: async (id, { session }) => {
      const bytes = await this.hitch.host.attachments.bytes(id, session?.dir);
      if (!bytes) throw new Error('Hitch no longer has this image.');
      return bytes.toString('base64');
    },
  };

  constructor(private readonly hitch: Hitch) {
    this.mentions = new Mentions(hitch.host.attachments.git);
    hitch.own(this.mentions);
  }

  /** Call after each `reset` of the page, and dispose before the next. */
  serve(page: Page): Disposable {
    const { drafts } = this;
    const id = page.session?.id ?? NO_SESSION;
    const visit: Visit = { left: new AbortController(), holds: new Map() };
    this.visits.set(page, visit);
    page.post({ type: 'draft', ...(drafts.adopt(id) ?? drafts.get(id)) });
    return Disposable.from(
      watchSelection((selection, edited) => page.post({ type: 'selection', selection, edited })),
      // The new chat that this one replaces is deleted a moment later.
      this.hitch.sessions.changed.on(() => {
        const adopted = drafts.adopt(id);
        if (adopted) page.post({ type: 'restore', ...adopted });
      }),
      new Disposable(() => {
        visit.left.abort();
        visit.holds.forEach((release) => release());
      }),
    );
  }

  private warmUpSoon(page: Page): void {
    this.warming ??= setTimeout(() => {
      this.warming = undefined;
      if (page.session) void warmUp(this.hitch.host, page.session);
    }, WARM_UP_MS);
  }

  private get drafts(): Drafts {
    if (this.opened) return this.opened;
    const { context, host, sessions } = this.hitch;
    const key = folderKey(workspace.workspaceFile?.toString() ?? workspaceFolders()[0]?.real ?? '');
    const drafts = (this.opened = new Drafts(join(context.globalStorageUri.fsPath, 'drafts'), key, host, sessions));
    this.hitch.own(sessions.changed.on(() => drafts.follow()));
    this.hitch.background(host.attachments.prune(drafts.used()));
    return drafts;
  }
}
