// The messages that the user typed during a turn. They are in the journal, so a reload loses none.
import { randomUUID } from 'node:crypto';
import type { Message, QueuedMessage } from '../core/attachments';
import type { Conversation } from './conversation';
import type { Journal } from './journal';
import type { TurnResult } from './result';

export class Queue {
  /** The user is editing these, so they must not leave. */
  private readonly held = new Set<string>();
  /** These are on their way. Each stays listed until the agent has it. */
  private readonly leaving = new Set<string>();
  /** The last turn in this window completed. After Stop, a failure or a reload, the user says what goes. */
  private flowing = false;

  constructor(
    private readonly journal: Journal,
    private readonly conversation: Conversation,
    private readonly onChange: () => void,
  ) {}

  private get messages(): QueuedMessage[] {
    return this.journal.transcript.queue;
  }

  add(message: Message): void {
    // Another window may have queued one too.
    this.journal.refresh();
    this.store([...this.messages, { ...message, id: randomUUID() }]);
    this.advance();
  }

  edit(id: string, text: string, held = false): void {
    if (this.leaving.has(id)) return;
    this.store(this.messages.map((message) => (message.id === id ? { ...message, text } : message)));
    this.hold(id, held);
  }

  remove(id: string): void {
    this.store(this.messages.filter((message) => message.id !== id));
    this.hold(id, false);
  }

  /** While a message is held, it and those behind it wait. */
  hold(id: string, held: boolean): void {
    if (held) this.held.add(id);
    else this.held.delete(id);
    this.advance();
  }

  /** Adds it to the running turn. If the agent cannot take it there, that turn is stopped and this is the next. */
  async sendNow(id: string): Promise<void> {
    const message = this.messages.find((each) => each.id === id);
    if (!message || this.leaving.has(id)) return;
    this.leaving.add(id);
    try {
      if (await this.conversation.turn?.steer(message)) return this.remove(id);
      this.flowing = false;
      await this.conversation.stop('interrupt');
    } finally {
      this.leaving.delete(id);
    }
    await this.deliver(message);
  }

  turnEnded({ status }: TurnResult): void {
    this.flowing = status === 'completed';
  }

  pause(): void {
    this.flowing = false;
  }

  /** Call whenever the conversation may have become idle, or begun to wait. */
  advance(): void {
    const [next] = this.messages;
    if (next && this.conversation.phase === 'sleeping' && !this.held.has(next.id)) return void this.sendNow(next.id);
    if (!next || !this.flowing || this.conversation.phase !== 'idle') return;
    if (this.leaving.size === 0 && !this.held.has(next.id)) void this.deliver(next);
  }

  private async deliver({ id, ...message }: QueuedMessage): Promise<void> {
    this.flowing = false;
    this.leaving.add(id);
    const onStart = () => {
      this.leaving.delete(id);
      this.remove(id);
    };
    const { answered, status } = await this.conversation.send(message, { onStart });
    // If it never began it is still listed. If the agent never got it, it goes back.
    if (this.leaving.delete(id) || answered || status === 'completed') return;
    this.store([{ id, ...message }, ...this.messages]);
  }

  private store(messages: QueuedMessage[]): void {
    this.journal.add({ type: 'queue', messages });
    this.onChange();
  }
}
