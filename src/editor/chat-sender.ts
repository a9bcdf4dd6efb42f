// Sends what was typed in a chat. What cannot be delivered returns to the composer of its own session.
import type { Message } from '../core/attachments';
import type { TurnResult } from '../sessions/result';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import type { ChatPage } from './chat-page';
import type { Slot } from './chat-slot';
import type { Hitch } from './hitch';

/** A failure before the turn could begin has no row to show it. */
export function throwIfUnshown({ journal }: Session, result: TurnResult | undefined): void {
  const last = journal.transcript.items.at(-1);
  const shown = last?.kind === 'end' && last.end.status === 'failed';
  if (result?.error && !shown) throw new Error(result.error.message);
}

export class Sender {
  /** These wait for their session to be shown again. */
  private readonly returned = new WeakMap<Session, Message[]>();

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
    private readonly pageOf: (slot: Slot) => ChatPage,
  ) {}

  async send(message: Message, { slot }: ChatPage): Promise<void> {
    if (!slot.session) await this.chat.open();
    const { session } = slot;
    let answered = false;
    try {
      if (!session?.settings.profile) await this.chat.look();
      if (!session || (this.chat.slotOf(session)?.state().problem ?? !this.hitch.sessions.get(session.id))) return;
      const result = await session.submit(message);
      answered = !result || result.answered || result.status === 'completed';
      throwIfUnshown(session, result);
    } finally {
      if (!answered) this.giveBack(message, session);
    }
  }

  /** Hands the page what has come back for its session. */
  flush(page: ChatPage): void {
    const { session } = page;
    if (!session || !page.ready) return;
    for (const message of this.returned.get(session) ?? []) page.post({ type: 'restore', ...message });
    this.returned.delete(session);
  }

  private giveBack(message: Message, session: Session | undefined): void {
    // A draft that the user has left has no composer of its own any more.
    if (!session || !this.hitch.sessions.get(session.id))
      return this.pageOf(this.chat.current).deliver({ type: 'restore', ...message });
    this.returned.set(session, [...(this.returned.get(session) ?? []), message]);
    const slot = this.chat.slotOf(session);
    if (slot) this.flush(this.pageOf(slot));
  }
}
