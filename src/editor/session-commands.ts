// Opening, renaming, deleting and exporting sessions.
import { commands, window, workspace } from 'vscode';
import { whereIs } from '../core/environment';
import { plural } from '../core/plural';
import { toMarkdown } from '../sessions/export';
import { toJson } from '../sessions/export-json';
import { Session } from '../sessions/session';
import type { Parts } from './parts';
import { statusOf } from './sessions-tree';
import { busy, say } from './words';

/** The session that a command's argument names: a row of a tree, or an id. */
export function sessionIn({ hitch }: Parts, argument: unknown): Session | undefined {
  if (typeof argument === 'string') return hitch.sessions.get(argument);
  const row = typeof argument === 'object' && argument !== null && 'session' in argument ? argument : undefined;
  return row?.session instanceof Session ? row.session : undefined;
}

export async function pickSession(sessions: Session[], placeHolder: string): Promise<Session | undefined> {
  const items = sessions.map((session) => ({ label: session.title, description: statusOf(session).text, session }));
  return (await window.showQuickPick(items, { placeHolder }))?.session;
}

async function pickAny({ hitch }: Parts, placeHolder: string): Promise<Session | undefined> {
  await hitch.reload();
  const sessions = hitch.sessions.list();
  if (sessions.length > 0) return pickSession(sessions, placeHolder);
  void window.showInformationMessage('This workspace has no sessions yet. Send a prompt in the chat to start one.');
  return undefined;
}

/** The named session, else the one in the chat, else the user's choice. */
export async function sessionMeant(parts: Parts, argument: unknown, placeHolder: string): Promise<Session | undefined> {
  const shown = parts.chat.session;
  return sessionIn(parts, argument) ?? (shown && !shown.isDraft ? shown : await pickAny(parts, placeHolder));
}

export async function openSession(parts: Parts, argument: unknown): Promise<void> {
  const session = sessionIn(parts, argument) ?? (await pickAny(parts, 'Choose a session to open'));
  if (session) await parts.view.open(session);
}

/** The named session, else the side bar's. From a tab, which has its own already, the user's choice. */
export async function openInTab(parts: Parts, argument: unknown): Promise<void> {
  const { chat, view } = parts;
  const shown = chat.current === chat.side ? chat.session : undefined;
  const session = sessionIn(parts, argument) ?? shown ?? (await pickAny(parts, 'Choose a session to open in a tab'));
  if (session) await view.openTab(session);
}

export async function compactSession(parts: Parts, argument: unknown): Promise<void> {
  const session = sessionIn(parts, argument) ?? (await parts.chat.open().then(() => parts.chat.session));
  if (!session || session.isDraft) return say('this chat has nothing to compact yet');
  await parts.view.open(session);
  await session.compact();
}

export async function renameSession(parts: Parts, argument: unknown): Promise<void> {
  const session = await sessionMeant(parts, argument, 'Choose a session to rename');
  if (!session) return;
  const title = await window.showInputBox({
    prompt: 'Name of the session',
    value: session.title,
    validateInput: (text) => (text.trim() ? undefined : 'Type a name.'),
  });
  if (title) session.rename(title.trim());
}

/** Those whose copy holds work that would go with it. */
export async function unappliedIn(sessions: Session[]): Promise<Session[]> {
  const unapplied = [];
  for (const session of sessions.filter(({ copy }) => copy)) {
    // In doubt there is some, and a copy that cannot be read can still be deleted.
    const files = await session.review
      .saveCopy()
      .then(() => session.review.lookAtCopy())
      .then(async () => [...(await session.changes.list()), ...((await session.copy?.sideWork()) ?? [])])
      .catch(() => undefined);
    if (files?.length !== 0 || session.copy?.awayIn.length) unapplied.push(session);
  }
  return unapplied;
}

export async function deleteSession(parts: Parts, argument: unknown): Promise<void> {
  const session = await sessionMeant(parts, argument, 'Choose a session to delete');
  if (!session) return;
  const { hitch, pending } = parts;
  const children = hitch.sessions.allUnder(session.id);
  const loses = (await unappliedIn([session, ...children])).length > 0;
  await pending.refresh();
  const files = pending.of(session).length;
  const changes = files > 0 ? `Its changes to ${plural(files, 'file')}` : 'Some of its changes';
  const away = [session, ...children].flatMap(({ copy }) => copy?.awayIn ?? []);
  const detail = [
    session.phase !== 'idle' && 'Its turn will be stopped.',
    children.length > 0 && `The ${children.length === 1 ? 'session' : 'sessions'} under it will be deleted too.`,
    loses && `${changes} have not been applied, and will be lost with its copy.`,
    ...[...new Set(away.map(whereIs))].map((where) => `Work that is still ${where} will be lost.`),
    files > 0 && !session.copy
      ? `${changes} stay on disk, and can no longer be undone.`
      : 'No file in your workspace changes.',
  ];
  const question = `Delete the session "${session.title}"?`;
  const options = { modal: true, detail: detail.filter(Boolean).join(' ') };
  const [remove, patch] = ['Delete', 'Save as Patch...'];
  const choice = await window.showWarningMessage(question, options, remove, ...(loses && files > 0 ? [patch] : []));
  if (choice === patch) await commands.executeCommand('hitch.savePatch', { session });
  if (choice === remove) await busy('deleting', hitch.sessions.delete(session));
}

export async function exportSession(parts: Parts, argument: unknown, language: 'markdown' | 'json'): Promise<void> {
  const session = await sessionMeant(parts, argument, 'Choose a session to export');
  if (!session) return;
  const { redactor } = parts.hitch.host;
  const { transcript } = session.journal;
  const content =
    language === 'json' ? toJson(session.id, transcript, redactor) : redactor.text(toMarkdown(transcript));
  await window.showTextDocument(await workspace.openTextDocument({ language, content }));
}

export async function stopSession(parts: Parts, argument: unknown): Promise<void> {
  const working = parts.hitch.sessions
    .list()
    .filter((session) => session.phase !== 'idle' || session.helpers.length > 0);
  const obvious =
    working.find((session) => session === parts.chat.session) ?? (working.length === 1 ? working[0] : undefined);
  const session = sessionIn(parts, argument) ?? obvious;
  if (!session && working.length === 0) say('no agent is working');
  else await (session ?? (await pickSession(working, 'Choose a session to stop')))?.stop();
}
