// What the user does with an isolated session's copy, beyond reviewing it.
import { Uri, window, workspace, type Disposable, type Terminal } from 'vscode';
import type { PastApply } from '../changes/copies/isolated-changes';
import { plural } from '../core/plural';
import { isInside, realPath } from '../runtime/paths';
import { moveToCopy } from '../sessions/fork';
import { patchFor } from '../sessions/patches';
import type { Session } from '../sessions/session';
import type { Hitch } from './hitch';
import { report } from './outcomes';
import type { Parts } from './parts';
import { pickSession, sessionIn, sessionMeant } from './session-commands';
import { uriOf } from './uris';
import { ageOf, busy, nameFiles, plain, say } from './words';

const terminals = new WeakMap<Terminal, Session>();

/** Lists what the user changes in a copy between turns, from the editor or from the copy's terminal. */
export function followCopies(hitch: Hitch): Disposable[] {
  const look = (session: Session | undefined) => session && hitch.background(session.review.lookAtCopy());
  return [
    workspace.onDidSaveTextDocument(({ uri }) => {
      const path = uri.scheme === 'file' && realPath(uri.fsPath);
      if (!path || !isInside(hitch.host.folders.copies, path)) return;
      look(hitch.sessions.list().find(({ copy }) => copy && isInside(copy.layout.dir, path)));
    }),
    window.onDidEndTerminalShellExecution(({ terminal }) => look(terminals.get(terminal))),
    window.onDidCloseTerminal((terminal) => look(terminals.get(terminal))),
  ];
}

/** The named session, else the one in the chat, else the user's choice of those that `fits`. */
async function isolatedMeant(parts: Parts, argument: unknown, fits: (session: Session) => unknown, none: string) {
  await parts.hitch.loaded;
  const all = parts.hitch.sessions.list().filter(fits);
  const named = sessionIn(parts, argument);
  if (named ? !all.includes(named) : all.length === 0) return void window.showInformationMessage(none);
  const obvious = named ?? all.find((each) => each === parts.chat.session) ?? (all.length === 1 ? all[0] : undefined);
  return obvious ?? pickSession(all, 'Choose an isolated session');
}

async function newIsolatedSession({ chat, view }: Parts): Promise<void> {
  await chat.open();
  await Promise.all([chat.startNew(true), view.reveal()]);
}

async function runIsolated(parts: Parts, argument: unknown): Promise<void> {
  const { hitch, chat, view } = parts;
  const session = sessionIn(parts, argument) ?? chat.session;
  const inTab = (chat.slotOf(session) ?? chat.side) !== chat.side;
  const moved = session && (await moveToCopy(hitch.sessions, session));
  if (!moved) return say('no prompt is waiting for the folder');
  const page = await (inTab ? view.openTab(moved.created) : view.open(moved.created));
  page.send(moved.message);
  if (moved.isEmpty) await hitch.sessions.delete(session);
}

async function openTerminal(parts: Parts, argument: unknown): Promise<void> {
  const none = 'There is no copy yet. An isolated session makes one with its first prompt.';
  const session = await isolatedMeant(parts, argument, ({ copy }) => copy?.stage === 'ready', none);
  if (!session) return;
  const name = `Copy: ${session.title}`;
  const terminal = window.createTerminal({ name, cwd: session.summary.folders[0], isTransient: true });
  terminals.set(terminal, session);
  terminal.show();
}

async function savePatch(parts: Parts, argument: unknown): Promise<void> {
  const session = await sessionMeant(parts, argument, 'Choose the session whose changes to save');
  if (!session) return;
  await session.review.saveCopy();
  await session.review.lookAtCopy();
  const patch = await busy('making a patch', patchFor(session));
  if (patch.length === 0)
    return void window.showInformationMessage(plain(`"${session.title}" has no pending changes.`));
  const name =
    session.title
      .replace(/[^\p{L}\p{N}]+/gu, '-')
      .replace(/^-|-$/g, '')
      .toLowerCase() || 'changes';
  const defaultUri = Uri.joinPath(uriOf(session.origins[0] ?? ''), `${name}.patch`);
  const target = await window.showSaveDialog({
    title: 'Save Changes as Patch',
    defaultUri,
    filters: { Patch: ['patch', 'diff'] },
  });
  if (!target) return;
  await workspace.fs.writeFile(target, patch);
  const lacking = (await session.changes.list()).flatMap(({ path, blocked }) => (blocked ? path : []));
  if (lacking.length > 0)
    void window.showWarningMessage(`The patch lacks ${nameFiles(lacking)}, which Hitch could not store.`);
  else say('saved the patch');
}

export async function unapply({ hitch, pending }: Parts, session: Session, { op }: PastApply): Promise<void> {
  const outcome = await busy('undoing', session.review.unapply(op));
  const anyway = (files: string[]) => session.review.unapply(op, { files, force: true });
  const done = (files: string) => `took the changes to ${files} out of your files. They are pending again`;
  hitch.background(report(outcome, { verb: 'Undo', anyway, done }));
  await pending.refresh();
}

async function undoApply(parts: Parts, argument: unknown): Promise<void> {
  const none = 'Nothing of an isolated session has been applied to your files.';
  const session = await isolatedMeant(parts, argument, ({ isolated }) => isolated?.applies().length, none);
  const applies = session?.isolated?.applies().reverse() ?? [];
  const items = applies.map((each) => ({ label: nameFiles(each.paths), description: ageOf(each.at), chosen: [each] }));
  const all = { label: 'All of them', description: plural(applies.length, 'Keep'), chosen: applies };
  const placeHolder = 'Choose the Keep to take out of your files';
  const picked = items.length > 1 ? await window.showQuickPick([...items, all], { placeHolder }) : items[0];
  for (const apply of picked?.chosen ?? []) if (session) await unapply(parts, session, apply);
}

export const copies = { newIsolatedSession, runIsolated, openTerminal, savePatch, undoApply };
