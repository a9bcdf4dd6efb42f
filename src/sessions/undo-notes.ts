// What the journal must know of an Undo or a Redo of files, for the chat and for the agent's next prompt.
import type { Outcome } from '../changes/writer';
import type { Journal } from './journal';

/** @param forRewind it completes the rewind of that `op` */
export function noteUndo(journal: Journal, op: string, { done: paths }: Outcome, forRewind: boolean): void {
  if (paths.length === 0) return;
  if (forRewind) journal.add({ type: 'rewind-files', op, at: Date.now(), paths });
  // An agent whose conversation was cut back does not know that it made these changes.
  if (!journal.transcript.rewinds.get(op)?.before) journal.add({ type: 'undone', op, paths });
}

export function noteRedo(journal: Journal, op: string, { done, conflicts, failed }: Outcome): void {
  if (done.length > 0) journal.add({ type: 'redone', op, paths: done });
  const past = journal.transcript.rewinds.get(op);
  if (past && !past.before && conflicts.length + failed.length === 0) journal.add({ type: 'unrewind', op });
}
