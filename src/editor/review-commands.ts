// Keep, Undo and Redo as the user meets them: finding what is meant, and saying what came of it.
import { commands, Uri, window } from 'vscode';
import type { PendingFile } from '../changes/review';
import type { Outcome } from '../changes/writer';
import { plural } from '../core/plural';
import type { Session } from '../sessions/session';
import type { Target } from './changes-tree';
import type { Parts } from './parts';
import { pickSession, sessionIn } from './session-commands';
import { labelOf, pathOf, uriOf } from './uris';
import { lineCounts, nameFiles, plain } from './words';

const say = (text: string) => window.setStatusBarMessage(`Hitch: ${text}`, 5000);

async function sessionMeant(parts: Parts, argument: unknown, verb: string): Promise<Session | undefined> {
  await parts.hitch.loaded;
  await parts.pending.refresh();
  const sessions = parts.pending.sessions();
  const session =
    sessionIn(parts, argument) ?? parts.diffs.activeReview() ?? (sessions.length === 1 ? sessions[0] : undefined);
  if (sessions.length === 0) say('nothing to review');
  else return session ?? pickSession(sessions, `Choose the session whose changes to ${verb}`);
  return undefined;
}

/** A row of the tree, a file's URI (with a session id or without), the active editor's file, or the user's choice. */
async function fileMeant(parts: Parts, [argument, id]: unknown[], verb: string): Promise<Required<Target> | undefined> {
  const { pending, diffs } = parts;
  await parts.hitch.loaded;
  await pending.refresh();
  const all = pending.sessions().flatMap((session) => pending.of(session).map((file) => ({ session, file })));
  const diff = diffs.activeDiff();
  const editor = window.activeTextEditor?.document.uri;
  const row = sessionIn(parts, argument) && (argument as Target);
  const named = argument instanceof Uri ? pathOf(argument) : row?.file?.path;
  const path = named ?? diff?.path ?? (editor?.scheme === 'file' ? pathOf(editor) : undefined);
  const session =
    row?.session ?? sessionIn(parts, id) ?? (diff && diff.path === path ? sessionIn(parts, diff.session) : undefined);

  const matches = all.filter((target) => target.file.path === path && (!session || target.session === session));
  if (matches.length === 1) return matches[0];
  const choices = matches.length > 0 || named ? matches : all;
  if (choices.length === 0) return void say('nothing to review');
  const items = choices.map((target) => {
    return {
      label: labelOf(target.file.path),
      description: lineCounts(target.file),
      detail: target.session.title,
      target,
    };
  });
  return (await window.showQuickPick(items, { placeHolder: `Choose the change to ${verb}` }))?.target;
}

/** @param anyway does the same again, over the conflicts */
async function report(
  parts: Parts,
  session: Session,
  verb: 'Undo' | 'Redo',
  outcome: Outcome,
  anyway: () => Promise<Outcome>,
) {
  const { done, conflicts, failed } = outcome;
  if (done.length > 0)
    say(
      verb === 'Undo'
        ? `undid ${plural(done.length, 'file')}. Redo takes that back`
        : `redid ${plural(done.length, 'file')}`,
    );
  for (const [reason, files] of Map.groupBy(failed, ({ reason }) => reason)) {
    void window.showErrorMessage(
      `Could not ${verb.toLowerCase()} ${nameFiles(files.map(({ path }) => path))}: ${plain(reason)}.`,
    );
  }
  if (conflicts.length === 0) return;
  const [force, show] = [`${verb} Anyway`, 'Show Conflict'];
  const message =
    `${nameFiles(conflicts)} ${conflicts.length === 1 ? 'has' : 'have'} later changes in the same lines, so nothing was written there. ` +
    `"${force}" discards those changes${verb === 'Undo' ? '; Redo brings them back' : ''}.`;
  for (;;) {
    const choice = await window.showWarningMessage(message, ...(verb === 'Undo' ? [show] : []), force);
    if (choice === force) return report(parts, session, verb, await anyway(), anyway);
    const file = parts.pending.of(session).find(({ path }) => conflicts.includes(path));
    if (choice !== show || !file) return;
    await parts.diffs.open(session, file);
  }
}

async function undo(parts: Parts, session: Session, file?: PendingFile): Promise<void> {
  const outcome = await session.undo(file && { files: [file.path], unknown: true });
  const anyway = () => session.undo({ files: outcome.conflicts, unknown: file !== undefined, force: true });
  // The user may take their time over a conflict; the command is done.
  parts.hitch.background(report(parts, session, 'Undo', outcome, anyway));
  await parts.pending.refresh();
  const left = file
    ? []
    : parts.pending
        .of(session)
        .filter(({ unknown }) => unknown)
        .map(({ path }) => path);
  if (left.length > 0) {
    void window.showInformationMessage(
      `Left ${nameFiles(left)} alone: those changes may not be the agent's. Undo them one by one if you want them gone.`,
    );
  }
}

export const review = {
  openDiff: async (parts: Parts, ...args: unknown[]) => {
    const target = await fileMeant(parts, args, 'open');
    if (target) await parts.diffs.open(target.session, target.file);
  },

  openFile: async (parts: Parts, ...args: unknown[]) => {
    const target = await fileMeant(parts, args, 'open');
    if (target) await commands.executeCommand('vscode.open', uriOf(target.file.path));
  },

  openAll: async (parts: Parts, argument: unknown) => {
    const session = await sessionMeant(parts, argument, 'review');
    if (!session) return;
    await commands.executeCommand('hitch.changes.focus', { preserveFocus: true });
    await parts.diffs.openAll(session);
  },

  keepFile: async (parts: Parts, ...args: unknown[]) => {
    const target = await fileMeant(parts, args, 'keep');
    await target?.session.keep({ files: [target.file.path] });
  },

  keepAll: async (parts: Parts, argument: unknown) => {
    await (await sessionMeant(parts, argument, 'keep'))?.keep();
  },

  undoFile: async (parts: Parts, ...args: unknown[]) => {
    const target = await fileMeant(parts, args, 'undo');
    if (target) await undo(parts, target.session, target.file);
  },

  undoAll: async (parts: Parts, argument: unknown) => {
    const session = await sessionMeant(parts, argument, 'undo');
    if (session) await undo(parts, session);
  },

  /** Takes back the workspace's latest Undo. */
  redo: async (parts: Parts) => {
    await parts.hitch.loaded;
    const undos = parts.hitch.sessions.list().flatMap((session) => {
      const last = session.changes.undos().at(-1);
      return last ? [{ session, ...last }] : [];
    });
    const latest = undos.sort((a, b) => a.at - b.at).at(-1);
    if (!latest) return void say('nothing to redo');
    const { session, op } = latest;
    parts.hitch.background(report(parts, session, 'Redo', await session.redo(op), () => session.redo(op, true)));
  },
};
