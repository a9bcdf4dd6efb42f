// The CLI's name for the conversation, and the point that it has reached: the uuid of its latest message.
import type { Event } from '../../core/events';
import type { Message } from './wire';

export class Thread {
  private id?: string;
  private at?: string;

  /** Returns the event that names the conversation, when its name is new. */
  follow(message: Message): Event | undefined {
    if (message.type === 'assistant' || message.type === 'user') {
      // A sub-agent's messages are stored apart.
      if (!message.parent_tool_use_id) this.at = message.uuid ?? this.at;
      return undefined;
    }
    const names = message.type === 'result' || (message.type === 'system' && message.subtype === 'init');
    if (!names || !message.session_id || message.session_id === this.id) return undefined;
    this.id = message.session_id;
    this.at = undefined;
    return { type: 'thread', id: this.id };
  }

  point(): Event | undefined {
    return this.id && this.at ? { type: 'thread', id: this.id, at: this.at } : undefined;
  }
}
