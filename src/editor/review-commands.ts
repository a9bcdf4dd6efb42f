// Keep and Undo of files, turns and sessions as the user meets them: finding what is meant, and doing it.
import { commands, Uri, window } from 'vscode';
import type { PartRef } from '../changes/baseline';
import { apply } from './apply';
import { turnsOf } from './changes-tree';
import { report } from './outcomes';
import type { Parts } from './parts';
import { selectionOf, type FileTarget, type Target } from './pending';
import type { Change } from './renamed';
import { pickSession, sessionIn } from './session-commands';
import { labelOf, pathOf, uriOf } from './uris';
import { completeStep } from './walkthrough';
import { busy, lineCounts, nameFiles, say } from './words';

const rowIn = (parts: Parts, argument: unknown) =>
  typeof argument === 'object' && sessionIn(parts, argument) ? (argument as Target) : undefined;

async function filesOf({ pending }: Parts, { session, turn }: Target): Promise<Change[]> {
  if (turn === undefined) return pending.of(session);
  return (await turnsOf(session)).find((group) => group.turn === turn)?.files ?? [];
}

/** A session, or one of its turns. */
async function groupMeant(parts: Parts, argument: unknown, verb: string): Promise<Target | undefined> {
  await parts.hitch.loaded;
  await (sessionIn(parts, argument) ?? parts.chat.session)?.review.lookAtCopy();
  await parts.pending.refresh();
  const sessions = parts.pending.sessions();
  if (sessions.length === 0) return void say('nothing to review');
  const named = sessionIn(parts, argument);
  if (named) return { session: named, turn: rowIn(parts, argument)?.turn };
  const review = parts.diffs.activeReview();
  // The multi-file diff's own buttons pass its URI. Elsewhere "All" is more than the one turn that it may show.
  if (review) return argument instanceof Uri ? review : { session: review.session };
  const prompt = `Choose the session whose changes to ${verb}`;
  const session = sessions.length === 1 ? sessions[0] : await pickSession(sessions, prompt);
  return session && { session };
}

/** A row of the tree, a file's URI (with a session's and a turn's id or without), the active file, or the user's choice. */
async function fileMeant(parts: Parts, [argument, id, turnId]: unknown[], verb: string) {
  const { pending, diffs } = parts;
  await parts.hitch.loaded;
  await pending.refresh();
  const row = rowIn(parts, argument);
  if (row?.file) return { ...row, file: row.file };
  const path = argument instanceof Uri ? pathOf(argument) : diffs.activePath();
  const diff = id === undefined && diffs.activeDiff()?.path === path ? diffs.activeDiff() : undefined;
  const session = sessionIn(parts, id ?? diff?.session);
  const turn = typeof turnId === 'string' ? turnId : diff?.turn;
  if (session && turn !== undefined) {
    const file = (await filesOf(parts, { session, turn })).find((file) => file.path === path);
    return file && { session, turn, file };
  }

  const matches = pending.at(path).filter((target) => !session || target.session === session);
  if (matches.length === 1) return matches[0];
  const all = () => pending.paths().flatMap((path) => pending.at(path));
  const choices = matches.length > 0 || argument instanceof Uri ? matches : all();
  if (choices.length === 0) return void say('nothing to review');
  const items = choices.map((target) => {
    const { file, session } = target;
    return { label: labelOf(file.path), description: lineCounts(file), detail: session.title, target };
  });
  return (await window.showQuickPick(items, { placeHolder: `Choose the change to ${verb}` }))?.target;
}

/** Resolves to whether anything was kept. */
export async function keep(parts: Parts, target: Target, hunk?: PartRef[]): Promise<boolean> {
  completeStep('review');
  const selection = { ...selectionOf(target), hunk };
  if (target.session.copy) return apply(parts, target.session, selection);
  const { done } = await target.session.review.keep(selection);
  await parts.pending.refresh();
  return done.length > 0;
}

/** Resolves to whether all of it was undone. */
export async function undo(parts: Parts, target: Target, hunk?: PartRef[]): Promise<boolean> {
  completeStep('review');
  const { session, file } = target;
  const selection = { ...selectionOf(target), hunk, unknown: file !== undefined };
  const outcome = await busy('undoing', session.review.undo(selection));
  const show = async (path: string) => {
    const conflict = parts.pending.find(session.id, path);
    if (conflict) await parts.diffs.openConflict({ ...conflict, turn: target.turn });
  };
  const anyway = (files: string[]) => session.review.undo({ ...selection, files, force: true });
  parts.hitch.background(report(outcome, { verb: 'Undo', what: hunk && 'a hunk', anyway, show }));
  await parts.pending.refresh();

  const left = file ? [] : (await filesOf(parts, target)).flatMap(({ unknown, path }) => (unknown ? path : []));
  if (left.length > 0) {
    void window.showInformationMessage(
      `Left ${nameFiles(left)} alone: those changes may not be the agent's. Undo them one by one if you want them gone.`,
    );
  }
  return outcome.conflicts.length + outcome.failed.length === 0;
}

const onFile =
  (verb: string, act: (parts: Parts, target: FileTarget) => PromiseLike<unknown>) =>
  async (parts: Parts, ...args: unknown[]) => {
    const target = await fileMeant(parts, args, verb);
    if (target) await act(parts, target);
  };

const onGroup =
  (verb: string, act: (parts: Parts, target: Target) => Promise<unknown>) =>
  async (parts: Parts, argument: unknown) => {
    const target = await groupMeant(parts, argument, verb);
    if (target) await act(parts, target);
  };

export const review = {
  openDiff: onFile('open', ({ diffs }, target) => diffs.open(target)),
  openFile: onFile('open', (_, { file }) => commands.executeCommand('vscode.open', uriOf(file.path))),
  keepFile: onFile('keep', keep),
  undoFile: onFile('undo', undo),
  keepAll: onGroup('keep', keep),
  undoAll: onGroup('undo', undo),
  reviewAll: onGroup('review', async (parts, target) => {
    await commands.executeCommand('hitch.changes.focus', { preserveFocus: true });
    await parts.diffs.openAll(target, await filesOf(parts, target));
  }),
};
