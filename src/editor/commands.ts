// Every command, in one table. The manifest gives each its title and its places in the menus.
import { commands, Uri, window, type Comment, type CommentReply } from 'vscode';
import { messageOf } from '../core/failure';
import type { UserDecision } from '../sessions/gate';
import { actions } from './actions';
import { checks } from './check-commands';
import { copies } from './copy-commands';
import { showDiagnosis } from './diagnose';
import { hunks } from './inline/hunk-commands';
import type { Parts } from './parts';
import { chooseEffort, chooseMode, chooseModel, chooseProfile } from './pickers';
import { races } from './races/commands';
import { review } from './review-commands';
import { forkSession, redoEarlier, redoLast, rewindSession } from './rewind-commands';
import { searchSessions } from './search-sessions';
import {
  compactSession,
  deleteSession,
  exportSession,
  openInTab,
  openSession,
  pickSession,
  renameSession,
  sessionIn,
  stopSession,
} from './session-commands';
import { settings } from './settings';
import { setup } from './setup/commands';
import { openWalkthrough } from './walkthrough';
import { plain, say } from './words';

const answer =
  (decision: () => UserDecision | Promise<UserDecision | undefined>) =>
  async ({ approvals }: Parts, uri: unknown) => {
    const meant = approvals.meant(uri);
    const given = meant && (await decision());
    if (given) await approvals.decide(...meant, given);
  };

async function askReason(): Promise<UserDecision | undefined> {
  const reason = await window.showInputBox({
    prompt: 'Tell the agent why, or what to do instead',
    ignoreFocusOut: true,
  });
  return reason === undefined ? undefined : { allow: false, reason };
}

async function sendComments(parts: Parts, argument: unknown, only?: unknown): Promise<void> {
  const { comments, view } = parts;
  const waiting = comments.sessions();
  if (waiting.length === 0) return say('no comments to send');
  const named = comments.sessionOf(argument) ?? sessionIn(parts, argument);
  const session =
    named ?? (waiting.length === 1 ? waiting[0] : await pickSession(waiting, 'Choose whose comments to send'));
  if (!session || !waiting.includes(session)) return;
  const page = await view.open(session);
  page.send({ text: await comments.take(session, only) });
}

const COMMANDS: Record<string, (parts: Parts, ...args: unknown[]) => unknown> = {
  openChat: ({ view }) => view.reveal(),
  newSession: async ({ chat, view }) => {
    await chat.open();
    await Promise.all([chat.startNew(), view.reveal()]);
  },
  newTab: async ({ hitch, view }) => {
    await hitch.loaded;
    await view.openTab();
  },
  openSession,
  openInTab,
  find: async ({ view }) => (await view.reveal()).deliver({ type: 'find' }),
  compact: compactSession,
  renameSession,
  deleteSession,
  exportSession: (parts, argument) => exportSession(parts, argument, 'markdown'),
  exportSessionJson: (parts, argument) => exportSession(parts, argument, 'json'),
  searchSessions,
  stop: stopSession,
  chooseProfile,
  chooseModel,
  chooseEffort,
  chooseMode,
  allow: answer(() => ({ allow: true })),
  allowForSession: answer(() => ({ allow: true, always: true })),
  reject: answer(() => ({ allow: false })),
  rejectWithReason: answer(askReason),
  showChanges: () => commands.executeCommand('hitch.changes.focus'),
  viewByTurn: ({ tree }) => tree.group(true),
  viewTogether: ({ tree }) => tree.group(false),
  ...review,
  ...hunks,
  ...actions,
  rewind: rewindSession,
  fork: forkSession,
  redo: redoLast,
  redoEarlier,
  addComment: ({ comments }, reply) => comments.add(reply as CommentReply),
  editComment: ({ comments }, comment) => comments.edit(comment, true),
  cancelComment: ({ comments }, comment) => comments.edit(comment, false),
  saveComment: ({ comments }, comment) => comments.replace(comment, (comment as Comment).body as string),
  deleteComment: ({ comments }, thread) => comments.replace(thread),
  sendComments: (parts, argument) => sendComments(parts, argument),
  sendComment: (parts, thread) => sendComments(parts, thread, thread),
  ...copies,
  ...checks,
  ...races,
  editProfiles: () =>
    commands.executeCommand('workbench.action.openSettingsJson', {
      // To edit is to add the setting if it is absent, and else to add a blank line to it.
      revealSetting: { key: 'hitch.profiles', edit: settings.profiles() === undefined },
    }),
  newProfile: ({ newProfile }, use) => newProfile.run(use === true),
  ...setup,
  getStarted: openWalkthrough,
  showLog: ({ hitch }) => hitch.output.show(),
  diagnose: ({ hitch }) => showDiagnosis(hitch),
};

/** The title menu of the side bar's chat passes no argument, so its commands have ids of their own. */
const SIDE_BAR = [
  'openInTab',
  'find',
  'compact',
  'renameSession',
  'exportSession',
  'exportSessionJson',
  'deleteSession',
  'rewind',
  'fork',
  'secondOpinion',
  'savePatch',
];

export function registerCommands(parts: Parts): void {
  const { hitch, chat, view } = parts;
  for (const name of SIDE_BAR) {
    const run = () => {
      chat.use(chat.side);
      return commands.executeCommand(`hitch.${name}`);
    };
    hitch.front.command(`hitch.sideBar.${name}`, run);
  }
  for (const [name, run] of Object.entries(COMMANDS)) {
    const guarded = async (...args: unknown[]) => {
      // A button in the title of a chat tab passes the tab's address.
      const [first] = args;
      if (first instanceof Uri && first.scheme === 'webview-panel') chat.use(view.tabs.active() ?? chat.current);
      try {
        await run(parts, ...args);
      } catch (error) {
        hitch.host.log.error(`hitch.${name}: ${messageOf(error)}`);
        void window.showErrorMessage(plain(hitch.host.redactor.text(messageOf(error))));
      }
    };
    hitch.front.command(`hitch.${name}`, guarded);
  }
}
