import type { ApprovalDiffs } from './approval-diffs';
import type { ChangeDiffs } from './change-diffs';
import type { ChangesTree } from './changes-tree';
import type { Chat } from './chat';
import type { ChatView } from './chat-view';
import type { Comments } from './comments';
import type { Hitch } from './hitch';
import type { InlineModel } from './inline/model';
import type { RemovedLines } from './inline/removed-lines';
import type { Pending } from './pending';
import type { Board } from './races/board';
import type { NewProfile } from './setup/new-profile';
import type { HarnessStatus } from './setup/status';

/** What commands work with. */
export interface Parts {
  hitch: Hitch;
  pending: Pending;
  chat: Chat;
  view: ChatView;
  approvals: ApprovalDiffs;
  diffs: ChangeDiffs;
  tree: ChangesTree;
  inline: InlineModel;
  removed: RemovedLines;
  comments: Comments;
  status: HarnessStatus;
  newProfile: NewProfile;
  board: Board;
}
