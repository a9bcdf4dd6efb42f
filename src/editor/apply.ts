// Keep in an isolated session as the user meets it: what was applied, and the way through each kind of conflict.
import { commands, Range, TabInputText, window, workspace } from 'vscode';
import { statFile } from '../changes/disk';
import type { Selection } from '../changes/keep-undo';
import type { Session } from '../sessions/session';
import { unapply } from './copy-commands';
import { reportFailures } from './outcomes';
import type { Parts } from './parts';
import { caughtUp } from './tools/files';
import { pathOf, uriOf } from './uris';
import { allTabs } from './versions';
import { busy, nameFiles, say } from './words';

const MAX_OPENED = 10;

/** VS Code shows its own Accept Current, Incoming and Both above the markers. */
async function openMarked(paths: string[]): Promise<void> {
  for (const path of paths.slice(0, MAX_OPENED).reverse()) {
    const document = await workspace.openTextDocument(uriOf(path));
    await caughtUp(document, new AbortController().signal);
    const at = document.positionAt(Math.max(0, document.getText().search(/^<{7} Yours$/m)));
    await window.showTextDocument(document, { selection: new Range(at, at), preview: false });
  }
}

/** Left open, the copy's file would be taken for the user's own. */
async function swapTabs({ hitch, pending }: Parts, applied: string[]): Promise<void> {
  for (const tab of allTabs()) {
    const path = tab.input instanceof TabInputText && pathOf(tab.input.uri);
    if (!path || tab.isDirty || !applied.includes(path) || pending.at(path).length > 0) continue;
    const [origin, { isActive, group }] = [hitch.sessions.originOf(path), tab];
    await window.tabGroups.close(tab, true);
    if (isActive && statFile(origin))
      await window.showTextDocument(uriOf(origin), { viewColumn: group.viewColumn, preserveFocus: true });
  }
}

async function offerUndo(parts: Parts, session: Session, marked: string[]): Promise<void> {
  const apply = session.isolated?.applies().at(-1);
  const text = `You and the agent changed the same lines of ${nameFiles(marked)}. Both versions are in your file, between conflict markers.`;
  if ((await window.showWarningMessage(text, 'Undo Apply')) && apply) await unapply(parts, session, apply);
}

/** For what has no lines to put markers between: a binary file, a link, or a file that one side deleted. */
async function offerOverwrite(parts: Parts, session: Session, selection: Selection, files: string[]): Promise<void> {
  const [compare, overwrite] = ['Compare', "Use the Agent's"];
  const text =
    `You have changed, moved or deleted ${nameFiles(files)} too, and that cannot be merged, so nothing was written there. ` +
    `"${overwrite}" replaces yours; Undo Apply brings it back.`;
  for (let shown = 0, file; (file = files[shown % files.length]); shown++) {
    const choice = await window.showWarningMessage(text, compare, overwrite);
    if (choice === overwrite) await apply(parts, session, { ...selection, files, conflicts: 'overwrite' });
    if (choice !== compare) return;
    await commands.executeCommand('hitch.openDiff', uriOf(file), session.id);
  }
}

/** Resolves to whether the user can go on to the next change. */
export async function apply(parts: Parts, session: Session, selection: Selection): Promise<boolean> {
  const { hitch, pending } = parts;
  const outcome = await busy('applying', session.review.keep({ conflicts: 'mark', ...selection }));
  const { done, conflicts, marked = [] } = outcome;
  await pending.refresh();
  await swapTabs(parts, done);
  if (done.length > 0) say(`applied ${nameFiles(done)}. Undo Apply takes that back`);
  reportFailures('apply', outcome);
  if (conflicts.length > 0) hitch.background(offerOverwrite(parts, session, selection, conflicts));
  if (marked.length > 0) {
    hitch.background(offerUndo(parts, session, marked));
    await openMarked(marked.map((path) => hitch.sessions.originOf(path)));
  }
  return done.length > 0 && marked.length + conflicts.length === 0;
}
