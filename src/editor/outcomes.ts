// Says what came of an Undo, a rewind or a Redo, and offers the way past a conflict.
import { window } from 'vscode';
import type { Outcome } from '../changes/writer';
import { nameFiles, plain, say } from './words';

export interface Report {
  verb: 'Undo' | 'Redo';
  /** What was undone, if not whole files. */
  what?: string;
  /** Does the same again to these files, over their conflicts. */
  anyway(files: string[]): Promise<Outcome>;
  show?(file: string): Promise<unknown>;
  /** For an Undo that Redo cannot take back: what to say of the files that were written. */
  done?(files: string): string;
}

export function reportFailures(verb: string, { failed }: Outcome): void {
  for (const [reason, files] of Map.groupBy(failed, ({ reason }) => reason)) {
    void window.showErrorMessage(`Could not ${verb} ${nameFiles(files.map(({ path }) => path))}: ${plain(reason)}.`);
  }
}

/** Resolves when the user has dealt with the conflicts, which may be never. */
export async function report(outcome: Outcome, how: Report): Promise<void> {
  const { done, conflicts } = outcome;
  const { verb } = how;
  const what = how.what ? `${how.what} in ${nameFiles(done)}` : nameFiles(done);
  if (done.length > 0)
    say(how.done?.(what) ?? (verb === 'Undo' ? `undid ${what}. Redo takes that back` : `redid ${what}`));
  reportFailures(verb.toLowerCase(), outcome);
  const [force, show] = [`${verb} Anyway`, 'Show Conflict'];
  const message =
    `${nameFiles(conflicts)} ${conflicts.length === 1 ? 'has' : 'have'} later changes in the same lines, so nothing was written there. ` +
    `"${force}" discards those changes${verb === 'Undo' && !how.done ? '; Redo brings them back' : ''}.`;
  // Each press of Show Conflict opens the next file.
  for (let shown = 0, file; (file = conflicts[shown % conflicts.length]); shown++) {
    const choice = await window.showWarningMessage(message, ...(how.show ? [show] : []), force);
    if (choice === force) return report(await how.anyway(conflicts), how);
    if (choice !== show) return;
    await how.show?.(file);
  }
}
