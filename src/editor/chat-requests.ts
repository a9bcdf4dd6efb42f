// What the buttons of a chat page do. Each acts on the session of the page that it is in.
import { commands } from 'vscode';
import type { ChatRequest } from '../core/messages';
import type { ApprovalDiffs } from './approval-diffs';
import { applyFix } from './fixes';
import type { Hitch } from './hitch';
import type { Handlers } from './page';

const PICKERS = { profile: 'hitch.chooseProfile', model: 'hitch.chooseModel', mode: 'hitch.chooseMode' };
const REVIEW = {
  open: 'hitch.reviewAll',
  keep: 'hitch.keepAll',
  undo: 'hitch.undoAll',
  comments: 'hitch.sendComments',
};

type ButtonRequest = Exclude<ChatRequest, { type: 'ready' | 'focused' }>;

export const chatRequests = (hitch: Hitch, approvals: ApprovalDiffs): Handlers<ButtonRequest> => ({
  stop: (_, { session }) => session?.stop(),
  retry: (_, { session }) => session?.retry(),
  compact: (_, { session }) => session?.compact(),
  decide: (message, { session }) => session && approvals.decide(session, message.id, message),
  answer: ({ id, answers }, { session }) => session?.gate?.answer(id, answers),
  rewind: ({ turn, resend }, { session }) => commands.executeCommand('hitch.rewind', { session }, turn, resend),
  fork: ({ turn }, { session }) => commands.executeCommand('hitch.fork', { session }, turn),
  redo: ({ op }) => commands.executeCommand('hitch.redo', op),
  pick: ({ what }, { session }) => commands.executeCommand(PICKERS[what], { session }),
  review: ({ what }, { session }) => commands.executeCommand(REVIEW[what], { session }),
  fix: ({ fix }, { session }) => applyFix(hitch, fix, session),
  'open-preview': ({ id, path }, { session }) => session && approvals.open(session, id, path),
  'open-session': ({ id }) => commands.executeCommand('hitch.openSession', id),
});
