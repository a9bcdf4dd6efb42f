import type { ExtensionContext } from 'vscode';
import type { HitchApi } from './api';
import { registerActions } from './editor/actions';
import { createApi } from './editor/api';
import { ApprovalDiffs } from './editor/approval-diffs';
import { Attention } from './editor/attention';
import { Badges } from './editor/badges';
import { ChangeDiffs } from './editor/change-diffs';
import { ChangesTree } from './editor/changes-tree';
import { Chat } from './editor/chat';
import { ChatView } from './editor/chat-view';
import { registerCommands } from './editor/commands';
import { Comments } from './editor/comments';
import { Composer } from './editor/composer';
import { followCopies } from './editor/copy-commands';
import { Hitch } from './editor/hitch';
import { Decorations } from './editor/inline/decorations';
import { Lenses } from './editor/inline/lenses';
import { InlineModel } from './editor/inline/model';
import { RemovedLines } from './editor/inline/removed-lines';
import { followEditors } from './editor/last-editor';
import { Pending } from './editor/pending';
import { Board } from './editor/races/board';
import { SessionsTree } from './editor/sessions-tree';
import { NewProfile } from './editor/setup/new-profile';
import { HarnessStatus } from './editor/setup/status';
import { HarnessesTree } from './editor/setup/tree';

let running: Hitch | undefined;

export function activate(context: ExtensionContext): HitchApi {
  const hitch = (running = new Hitch(context));
  hitch.own(followEditors(), ...followCopies(hitch));
  const pending = new Pending(hitch);
  const status = new HarnessStatus(hitch);
  const chat = new Chat(hitch, pending, status);
  const approvals = new ApprovalDiffs(hitch, chat);
  const diffs = new ChangeDiffs(hitch, pending);
  const view = new ChatView(hitch, chat, approvals, new Composer(hitch));
  const tree = new ChangesTree(hitch, pending, chat);
  const inline = new InlineModel(hitch, pending);
  const removed = new RemovedLines(hitch, inline);
  const comments = new Comments(hitch, pending, inline);
  const newProfile = new NewProfile(hitch, chat);
  new Decorations(hitch, inline);
  new Lenses(hitch, inline, removed);
  new Badges(hitch, pending);
  const attention = new Attention(hitch, chat);
  hitch.own(attention.changed.on(() => view.setBadge(attention.badge)));
  new SessionsTree(hitch, pending, chat, attention);
  new HarnessesTree(hitch, status);
  const parts = {
    hitch,
    pending,
    chat,
    approvals,
    diffs,
    view,
    tree,
    inline,
    removed,
    comments,
    status,
    newProfile,
    board: new Board(hitch, pending),
  };
  registerCommands(parts);
  registerActions(parts);
  return createApi(hitch);
}

export async function deactivate(): Promise<void> {
  await running?.shutDown();
}
