// Puts a window's parts together.
import type { ExtensionContext, Uri } from 'vscode';
import type { HitchApi } from '../api';
import { createApi } from './api';
import { ApprovalDiffs } from './approval-diffs';
import { Attention } from './attention';
import { Badges } from './badges';
import { ChangeDiffs } from './change-diffs';
import { ChangesTree } from './changes-tree';
import { Chat } from './chat';
import { ChatView } from './chat-view';
import { registerCommands } from './commands';
import { Comments } from './comments';
import { Composer } from './composer';
import { followCopies } from './copy-commands';
import type { Front } from './front';
import { Hitch } from './hitch';
import { Decorations } from './inline/decorations';
import { Lenses } from './inline/lenses';
import { InlineModel } from './inline/model';
import { RemovedLines } from './inline/removed-lines';
import { followEditors } from './last-editor';
import { Pending } from './pending';
import { keepQuietMark } from './quiet-mark';
import { Board } from './races/board';
import { SessionsTree } from './sessions-tree';
import { NewProfile } from './setup/new-profile';
import { HarnessStatus } from './setup/status';
import { HarnessesTree } from './setup/tree';
import { followWalkthrough } from './walkthrough';

export interface Running {
  api: HitchApi;
  /** The editor is holding back a save that began before Hitch was loaded. */
  noteSave: (uri: Uri) => void;
  shutDown(): Promise<void>;
}

export function activate(context: ExtensionContext, front: Front): Running {
  const hitch = new Hitch(context, front);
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
  followWalkthrough(parts);
  keepQuietMark(hitch, pending);
  hitch.background(hitch.loaded);
  return { api: createApi(hitch), noteSave: (uri) => hitch.earlySaves.fire(uri), shutDown: () => hitch.shutDown() };
}
