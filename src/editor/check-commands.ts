// The two ways to have an agent's work checked: by a command, and by another agent.
import { commands, ProgressLocation, Range, window } from 'vscode';
import { FailureError, fixLabel } from '../core/failure';
import { plural } from '../core/plural';
import { secondOpinion } from '../sessions/second-opinion';
import { suggestChecks } from '../sessions/suggest-check';
import { applyFix } from './fixes';
import { NO_FOLDER, requireTrust } from './hitch';
import type { Parts } from './parts';
import { pickReviewer } from './profile-picker';
import { mark, pick } from './prompts';
import { sessionMeant } from './session-commands';
import { settings } from './settings';
import { uriOf, workspaceFolders } from './uris';
import { plain, say } from './words';

async function chooseCheck({ chat }: Parts): Promise<void> {
  requireTrust();
  const folder = chat.session?.origins[0] ?? workspaceFolders()[0]?.real;
  if (!folder) throw new Error(NO_FOLDER.message);
  const current = settings.checkCommand(folder);
  const suggested = suggestChecks(folder);
  const own =
    current && !suggested.some(({ command }) => command === current) ? [{ command: current, source: '' }] : [];
  const items = [...own, ...suggested].map(({ command, source }) => {
    return { label: command, description: mark(command === current, source && `from ${source}`), value: command };
  });
  const picked = await pick({
    placeholder: "Choose or type the command that checks an agent's work. It goes into the workspace's settings",
    items: [...items, { label: 'None', description: mark(!current, 'Do not check'), value: '' }],
    typed: (text) => text,
    active: current || undefined,
  });
  if (!picked) return;
  await settings.setCheckCommand(folder, picked.value);
  say(picked.value ? `a turn that changes files is now followed by ${picked.value}` : 'turns are no longer checked');
}

async function askOpinion(parts: Parts, argument: unknown): Promise<void> {
  const { hitch, view } = parts;
  requireTrust();
  const author = await sessionMeant(parts, argument, 'Choose the session to get a second opinion on');
  const profile = author && (await pickReviewer(hitch, author));
  if (!profile) return;
  const title = plain(`${profile} is reading the changes of "${author.title}"`);
  try {
    const comments = await window.withProgress(
      { location: ProgressLocation.Notification, title, cancellable: true },
      (_, token) => {
        const cancelled = new AbortController();
        token.onCancellationRequested(() => cancelled.abort());
        return secondOpinion(hitch.sessions, author, profile, cancelled.signal);
      },
    );
    if (!comments) return;
    const [first] = comments;
    const found = first
      ? `has left ${plural(comments.length, 'comment')}. Delete those you do not want, and send the rest`
      : 'has no comments';
    const chosen = await window.showInformationMessage(plain(`${profile} ${found}.`), ...(first ? ['Show'] : []));
    if (!chosen || !first || !hitch.sessions.get(author.id)) return;
    await view.open(author);
    await commands.executeCommand('vscode.open', uriOf(first.path), {
      selection: new Range(first.line, 0, first.line, 0),
    });
  } catch (error) {
    if (!(error instanceof FailureError)) throw error;
    const buttons = (error.failure.fixes ?? []).map((fix) => ({ title: fixLabel(fix), fix }));
    const text = hitch.host.redactor.text(`${profile} gave no opinion. ${error.message}`);
    const pressed = await window.showErrorMessage(plain(text), ...buttons);
    if (pressed) await applyFix(hitch, pressed.fix, hitch.sessions.childrenOf(author.id).at(-1));
  }
}

export const checks = { chooseCheck, secondOpinion: askOpinion };
