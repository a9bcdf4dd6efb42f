// What the composer and the host say to each other.
import type { Attachment, Message } from './attachments';

export type ComposerUpdate =
  /** Gives a message back to the composer, ahead of whatever is typed there, because it was not delivered. */
  ({ type: 'restore' } & Message) | { type: 'attach'; attachments: Attachment[] };

export type ComposerRequest = { type: 'send' } & Message;
