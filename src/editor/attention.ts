// Tells the user of sessions that finish, fail or ask while they are out of sight.
import { commands, window, type ViewBadge } from 'vscode';
import { Emitter } from '../core/emitter';
import { plural } from '../core/plural';
import type { TurnResult } from '../sessions/result';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import type { Hitch } from './hitch';
import { plain } from './words';

export type News = 'finished' | 'failed' | 'asks';

const WORDS: Record<News, string> = {
  finished: 'has finished',
  failed: 'has failed',
  asks: 'is waiting for your answer',
};

/** What only the user can answer. Questions go to the user even where an API caller answers approvals. */
function requestsOf({ gate, approver }: Session): number {
  return gate ? gate.questions.size + (approver ? 0 : gate.approvals.size) : 0;
}

interface Watch {
  /** How the last turn ended, until the session is idle. */
  ended?: TurnResult;
  requests: number;
  /** The gate of the turn in which the user was last called, and has not looked since. */
  calledIn?: object;
}

export class Attention {
  readonly changed = new Emitter();
  private readonly unseen = new Map<Session, News>();
  private readonly watched = new WeakMap<Session, Watch>();

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
  ) {
    hitch.own(
      hitch.sessions.changed.on((session) => (session ? this.follow(session) : this.clearSeen())),
      chat.switched.on(() => this.clearSeen()),
    );
  }

  newsOf(session: Session): News | undefined {
    return this.unseen.get(session);
  }

  /** A count of 0 is not drawn, and unlike no badge it also clears that of a webview. */
  get badge(): ViewBadge {
    const value = this.unseen.size;
    return { value, tooltip: value > 0 ? `${plural(value, 'session')} to look at` : '' };
  }

  private inSight(session: Session): boolean {
    return this.chat.slotOf(session)?.visible ?? false;
  }

  private watch(session: Session): Watch {
    const known = this.watched.get(session);
    if (known) return known;
    const watch: Watch = { requests: 0 };
    session.ended.on((result) => (watch.ended = result));
    this.watched.set(session, watch);
    return watch;
  }

  private follow(session: Session): void {
    const watch = this.watch(session);
    const [before, requests] = [watch.requests, requestsOf(session)];
    watch.requests = requests;
    // Hitch's own side questions are in no list, and answer for themselves.
    if (requests > before && this.hitch.sessions.list().includes(session)) {
      this.offerEmptyChat(session);
      // One who answers from the diff, with the chat hidden, needs no notification for each edit.
      if (this.mark(session, 'asks') && watch.calledIn !== session.gate) {
        watch.calledIn = session.gate;
        this.notify(session, 'asks');
      }
    } else if (requests === 0 && this.unseen.get(session) === 'asks') {
      this.clear(session);
    }

    // A session is never idle between a turn and the queued message that follows it.
    if (session.phase !== 'idle' || !watch.ended) return;
    const { status, error, willRetry } = watch.ended;
    watch.ended = undefined;
    if (status === 'stopped' || willRetry) return;
    // An API caller gets the result itself.
    if (session.approver || !this.chat.wasShown(session)) return;
    const news = status === 'failed' ? 'failed' : 'finished';
    if (this.mark(session, news)) this.notify(session, news, error?.message);
  }

  /** An API caller's session has no chat to ask in. One that the user has left is not put back under their hands. */
  private offerEmptyChat(session: Session): void {
    const { side } = this.chat;
    if (!this.chat.wasShown(session) && (side.session?.isDraft ?? true)) side.show(session);
  }

  private mark(session: Session, news: News): boolean {
    // An ephemeral session is its caller's affair, until it needs the user to go on.
    if ((session.ephemeral && news !== 'asks') || this.inSight(session)) return false;
    this.unseen.set(session, news);
    this.changed.fire();
    return true;
  }

  private notify(session: Session, news: News, reason?: string): void {
    const text = plain(`"${session.title}" ${WORDS[news]}${reason ? `: ${reason}` : '.'}`);
    const shown =
      news === 'failed' ? window.showErrorMessage(text, 'Show') : window.showInformationMessage(text, 'Show');
    const open = (chosen: string | undefined) =>
      chosen && this.hitch.sessions.get(session.id) && commands.executeCommand('hitch.openSession', { session });
    this.hitch.background(shown.then(open));
  }

  private clear(session: Session): void {
    if (this.unseen.delete(session)) this.changed.fire();
  }

  private clearSeen(): void {
    for (const session of this.unseen.keys()) {
      if (!this.inSight(session) && this.hitch.sessions.get(session.id)) continue;
      this.watch(session).calledIn = undefined;
      this.clear(session);
    }
  }
}
