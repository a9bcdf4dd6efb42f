// Rewind, Fork and Redo: choosing the prompt, showing beforehand what will change, and saying what did.
import { QuickPickItemKind, window, type QuickPickItem } from 'vscode';
import type { PendingFile } from '../changes/review';
import { plural } from '../core/plural';
import { fork } from '../sessions/fork';
import { previewRewind, redo, redoables, rewind, type Redoable, type RewindChoice } from '../sessions/rewind';
import type { Session } from '../sessions/session';
import { report } from './outcomes';
import type { Parts } from './parts';
import { sessionMeant } from './session-commands';
import { labelOf } from './uris';
import { ageOf, busy, lineCounts, nameFiles, plain, say } from './words';

const MAX_LISTED = 500;

function promptsOf({ journal }: Session) {
  return journal.transcript.items.flatMap((item) => (item.kind === 'prompt' ? item : []));
}

async function promptMeant(parts: Parts, [argument, turn]: unknown[], verb: string) {
  const session = await sessionMeant(parts, argument, `Choose a session to ${verb}`);
  if (!session) return undefined;
  const prompts = promptsOf(session).map((prompt) => ({ ...prompt, session }));
  if (typeof turn === 'string') return prompts.find((prompt) => prompt.turn === turn);
  if (prompts.length === 0) return void say('this session has no prompt yet');
  const items = prompts.map((prompt, index) => {
    return { label: prompt.text.slice(0, 200).replace(/\s+/g, ' '), description: `prompt ${index + 1}`, prompt };
  });
  const placeHolder = `Choose the prompt to ${verb} ${verb === 'fork' ? 'from' : 'to'}`;
  return (await window.showQuickPick(items.reverse(), { placeHolder }))?.prompt;
}

function fileItem(file: PendingFile): QuickPickItem & { file: PendingFile } {
  const { kind, added, removed, conflict, blocked } = file;
  const counts = lineCounts({ added: removed, removed: added });
  const fate = { added: 'will be deleted', deleted: 'will come back', modified: counts || 'will be restored' }[kind];
  const warning = blocked ? `cannot be undone: ${blocked}` : conflict && 'overlaps later work, so you will be asked';
  return { label: `$(${warning ? 'warning' : 'file'}) ${labelOf(file.path)}`, description: warning || fate, file };
}

interface Request {
  session: Session;
  turn: string;
  /** The edited prompt to send afterwards. */
  resend: string | undefined;
}

/** Lists the files under the three choices. Picking a file shows its diff, and the list stays. */
async function chooseRewind(
  { diffs, hitch }: Parts,
  { session, turn, resend }: Request,
  files: PendingFile[],
  again: boolean,
) {
  const prompts = promptsOf(session);
  const later = prompts.length - prompts.findIndex((prompt) => prompt.turn === turn);
  const [undoes, drops] = [`Undoes the changes to ${plural(files.length, 'file')}`, plural(later, 'prompt')];
  const choice = (label: string, detail: string, choice: RewindChoice) => ({ label, detail, choice });
  const conversation = choice(
    files.length > 0 ? 'Conversation only' : 'Conversation',
    `Removes ${drops} from the chat. No file changes`,
    { files: false, conversation: true },
  );

  const pick = window.createQuickPick<QuickPickItem & { choice?: RewindChoice; file?: PendingFile }>();
  pick.title = resend === undefined ? 'Rewind to Before This Prompt' : 'Rewind, Then Send the Edited Prompt';
  const warning = again ? 'The list of files has changed. ' : session.phase === 'idle' ? '' : 'This stops the agent. ';
  pick.placeholder = `${warning}Choose what goes back. Redo restores it`;
  pick.ignoreFocusOut = true;
  pick.items =
    files.length === 0
      ? [conversation]
      : [
          choice('Files and conversation', `${undoes}, and removes ${drops}`, { files: true, conversation: true }),
          choice('Files only', `${undoes}. The chat stays`, { files: true, conversation: false }),
          conversation,
          {
            label: files.length > MAX_LISTED ? `first ${MAX_LISTED} files` : 'files',
            kind: QuickPickItemKind.Separator,
          },
          ...files.slice(0, MAX_LISTED).map(fileItem),
        ];
  const chosen = await new Promise<RewindChoice | undefined>((resolve) => {
    pick.onDidHide(() => resolve(undefined));
    pick.onDidAccept(() => {
      const { choice, file } = pick.selectedItems[0] ?? {};
      if (file) hitch.background(diffs.open({ session, file }, turn));
      else if (choice) resolve(choice);
    });
    pick.show();
  });
  pick.dispose();
  await diffs.closeRewinds();
  return chosen;
}

/** The agent works on while the list is open, so it may have to be shown again once the turn has stopped. */
async function rewindAsChosen(parts: Parts, request: Request) {
  const { session, turn } = request;
  for (let again = false; ; again = true) {
    const files = await busy('listing changes', previewRewind(session, turn));
    const choice = await chooseRewind(parts, request, files, again);
    if (!choice) return undefined;
    const outcome = await busy('rewinding', rewind(session, turn, choice, files));
    if (outcome !== 'outdated') return outcome && { choice, outcome };
  }
}

/** Takes a session, a turn's id, and the edited prompt to send afterwards. Asks for the first two if need be. */
export async function rewindSession(parts: Parts, ...args: unknown[]): Promise<void> {
  const prompt = await promptMeant(parts, args, 'rewind');
  if (!prompt) return;
  const { session, turn } = prompt;
  const resend = typeof args[2] === 'string' ? args[2] : undefined;
  const rewound = await rewindAsChosen(parts, { session, turn, resend });
  if (!rewound) return;

  const { choice, outcome } = rewound;
  const { scope, op } = outcome;
  const anyway = (files: string[]) => session.review.undo({ ...scope, files, force: true }, op);
  const show = async (path: string) => {
    const [file] = (await session.changes.list(scope)).filter((file) => file.path === path);
    if (file) await parts.diffs.openConflict({ session, file }, turn);
  };
  parts.hitch.background(report(outcome, { verb: 'Undo', anyway, show }));

  const page = await parts.view.open(session);
  // With files left over, the user has to decide before the agent goes on.
  const whole = outcome.conflicts.length + outcome.failed.length === 0;
  const { attachments } = prompt;
  if (resend !== undefined && whole) page.send({ text: resend, attachments });
  else if (resend !== undefined || choice.conversation)
    page.deliver({ type: 'restore', text: resend ?? prompt.text, attachments });
}

export async function forkSession(parts: Parts, ...args: unknown[]): Promise<void> {
  const prompt = await promptMeant(parts, args, 'fork');
  if (!prompt) return;
  const { hitch, chat, view } = parts;
  const inTab = (chat.slotOf(prompt.session) ?? chat.side) !== chat.side;
  const created = await fork(hitch.sessions, prompt.session, prompt.turn);
  await (inTab ? view.openTab(created) : view.open(created));
  view.restore({ text: prompt.text, attachments: prompt.attachments });
}

type Past = Redoable & { session: Session };

/** Newest first. */
async function allRedoables({ hitch }: Parts): Promise<Past[]> {
  await hitch.loaded;
  const all = hitch.sessions.list().flatMap((session) => redoables(session).map((each) => ({ ...each, session })));
  if (all.length === 0) say('nothing to redo');
  return all.reverse().sort((a, b) => b.at - a.at);
}

async function takeBack({ hitch }: Parts, { session, op }: Past): Promise<void> {
  const keepLater = async () => {
    const { title } = await fork(hitch.sessions, session);
    void window.showInformationMessage(`The prompts sent since the rewind are in the session "${plain(title)}".`);
  };
  const outcome = await busy('redoing', redo(session, op, keepLater));
  if (outcome) hitch.background(report(outcome, { verb: 'Redo', anyway: () => session.review.redo(op, true) }));
}

async function chooseRedo(parts: Parts, all: Past[]): Promise<void> {
  const items = all.map((each) => ({
    label: `${each.isRewind ? 'Rewind' : 'Undo'}: ${nameFiles(each.paths) || 'conversation'}`,
    description: ageOf(each.at),
    detail: each.session.title,
    each,
  }));
  const picked = items.length > 0 && (await window.showQuickPick(items, { placeHolder: 'Choose what to take back' }));
  if (picked) await takeBack(parts, picked.each);
}

/**
 * Takes back the Undo or rewind named `op`, or else the latest. If that is of a session which the chat does not show,
 * the user may have forgotten it, and is asked.
 */
export async function redoLast(parts: Parts, op: unknown): Promise<void> {
  const all = await allRedoables(parts);
  const named = typeof op === 'string';
  const meant = named ? all.find((each) => each.op === op) : all[0];
  if (!meant) return;
  await (named || meant.session === parts.chat.session ? takeBack(parts, meant) : chooseRedo(parts, all));
}

export async function redoEarlier(parts: Parts): Promise<void> {
  await chooseRedo(parts, await allRedoables(parts));
}
