// A chat page, in the side bar or in a tab, as those who answer its messages see it.
import type { Message } from '../core/attachments';
import type { HostMessage } from '../core/messages';
import type { Session } from '../sessions/session';

export interface Page {
  readonly session: Session | undefined;
  /** Dropped if the page has not loaded. */
  post(message: HostMessage): void;
  /** Brings it into sight, with the focus. */
  reveal(): unknown;
  /** Sends or queues it in the page's session. It returns to the composer if it cannot be delivered. */
  send(message: Message): void;
}

export type Handlers<M extends { type: string }> = {
  [T in M['type']]: (message: M & { type: T }, page: Page) => unknown;
};
