// What the buttons of a chat page do. Each acts on the session of the page that it is in.
import { commands, TextEditorSelectionChangeKind, window } from 'vscode';
import type { ChatRequest } from '../core/messages';
import type { ApprovalDiffs } from './approval-diffs';
import { throwIfUnshown } from './chat-sender';
import { applyFix } from './fixes';
import type { Hitch } from './hitch';
import type { Handlers, Page } from './page';
import { pickSuccessor } from './profile-picker';

const PICKERS = { profile: 'hitch.chooseProfile', model: 'hitch.chooseModel', mode: 'hitch.chooseMode' };
const PICKING_FIXES = ['choose-model', 'choose-effort', 'set-secret'];
const REVIEW = {
  open: 'hitch.reviewAll',
  keep: 'hitch.keepAll',
  undo: 'hitch.undoAll',
  comments: 'hitch.sendComments',
  opinion: 'hitch.secondOpinion',
};
const COPY = {
  new: 'hitch.newIsolatedSession',
  move: 'hitch.runIsolated',
  terminal: 'hitch.openTerminal',
  patch: 'hitch.savePatch',
  unapply: 'hitch.undoApply',
  race: 'hitch.race',
};

type ButtonRequest = Exclude<ChatRequest, { type: 'ready' | 'focused' }>;

/**
 * When a quick pick or a dialog closes, VS Code focuses the editor and not the page that opened it, and the user's next
 * prompt would be typed into their file. So the page takes the focus back, unless the user has gone on elsewhere.
 */
async function returningTo<T>(page: Page, work: () => PromiseLike<T>): Promise<T> {
  const place = () => [window.tabGroups.activeTabGroup.activeTab, window.activeTerminal];
  const before = place();
  let clicked = false;
  const watching = window.onDidChangeTextEditorSelection(
    ({ kind }) => (clicked ||= kind === TextEditorSelectionChangeKind.Mouse),
  );
  try {
    return await work();
  } finally {
    watching.dispose();
    if (!clicked && place().every((part, index) => part === before[index])) {
      await page.reveal();
      page.post({ type: 'focus' });
    }
  }
}

const asking = (page: Page, command: string, ...more: unknown[]) =>
  returningTo(page, () => commands.executeCommand(command, { session: page.session }, ...more));

export const chatRequests = (hitch: Hitch, approvals: ApprovalDiffs): Handlers<ButtonRequest> => ({
  stop: (_, { session }) => session?.stop(),
  retry: async (_, { session }) => session && throwIfUnshown(session, await session.retry()),
  'continue-with': async (_, page) => {
    const { session } = page;
    const profile = session && (await returningTo(page, () => pickSuccessor(hitch, session)));
    if (profile) throwIfUnshown(session, await session.continueWith(profile));
  },
  'retry-at-reset': (_, { session }) => session?.retryAtReset(),
  'cancel-countdown': (_, { session }) => session?.cancelCountdown(),
  compact: (_, { session }) => session?.compact(),
  decide: (message, { session }) => session && approvals.decide(session, message.id, message),
  answer: ({ id, answers }, { session }) => session?.gate?.answer(id, answers),
  rewind: ({ turn, resend }, page) => asking(page, 'hitch.rewind', turn, resend),
  fork: ({ turn }, { session }) => commands.executeCommand('hitch.fork', { session }, turn),
  redo: ({ op }) => commands.executeCommand('hitch.redo', op),
  pick: ({ what }, page) => asking(page, PICKERS[what]),
  review: ({ what }, { session }) => commands.executeCommand(REVIEW[what], { session }),
  'copy-action': ({ what }, { session }) => commands.executeCommand(COPY[what], { session }),
  fix: ({ fix }, page) => {
    const apply = () => applyFix(hitch, fix, page.session);
    return PICKING_FIXES.includes(fix.action) ? returningTo(page, apply) : apply();
  },
  'open-preview': ({ id, path }, { session }) => session && approvals.open(session, id, path),
  'open-session': ({ id }) => commands.executeCommand('hitch.openSession', id),
});
