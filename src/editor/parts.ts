import type { ApprovalDiffs } from './approval-diffs';
import type { ChangeDiffs } from './change-diffs';
import type { Chat } from './chat';
import type { ChatView } from './chat-view';
import type { Hitch } from './hitch';
import type { Pending } from './pending';

/** What commands work with. */
export interface Parts {
  hitch: Hitch;
  pending: Pending;
  chat: Chat;
  view: ChatView;
  approvals: ApprovalDiffs;
  diffs: ChangeDiffs;
}
