// Rewind: the files, the conversation or both go back to before a prompt. Redo takes that back, and any Undo.
import { randomUUID } from 'node:crypto';
import type { PendingFile, Scope } from '../changes/review';
import { emptyOutcome, type Outcome } from '../changes/writer';
import type { Transcript } from '../core/transcript';
import { listFiles } from './context';
import type { Session } from './session';

export interface RewindChoice {
  files: boolean;
  conversation: boolean;
}

/** The work that a rewind to `turn` takes back: that of every turn from it on, kept or not. */
export function rewindScope({ turns }: Transcript, turn: string): Scope {
  // A prompt that a fork inherited is older than all of the fork's own turns.
  const from = Math.max(
    0,
    turns.findIndex(({ id }) => id === turn),
  );
  return { turns: turns.slice(from).map(({ id }) => id), kept: true, unknown: false };
}

/** For an agent that has forgotten making these changes. */
export function noteLaterChanges({ journal }: Session, files: PendingFile[]): void {
  if (files.length === 0) return;
  const paths = listFiles(
    journal.transcript.folders,
    files.map(({ path }) => path),
  );
  journal.add({ type: 'note', text: `These files have changed since this point in the conversation:\n${paths}` });
}

/** Stops a running turn first. Resolves to nothing if the user stops the rewind while it waits. */
export function rewind(
  session: Session,
  turn: string,
  { files, conversation }: RewindChoice,
): Promise<Outcome | undefined> {
  const { journal, changes } = session;
  return session.betweenTurns(async () => {
    if (!journal.transcript.before(turn)) throw new Error('That prompt is no longer part of the conversation.');
    const [op, scope] = [randomUUID(), rewindScope(journal.transcript, turn)];
    const outcome = files ? await changes.undo(scope, op) : emptyOutcome();
    if (!conversation && outcome.done.length === 0) return outcome;

    journal.add({ type: 'rewind', op, at: Date.now(), turn, conversation, files: outcome.done.length });
    if (conversation) noteLaterChanges(session, await changes.list(scope));
    else journal.add({ type: 'undone', paths: outcome.done });
    return outcome;
  });
}

/** An Undo or a rewind that Redo can take back. */
export interface Redoable {
  op: string;
  at: number;
  paths: string[];
  isRewind: boolean;
}

/** Oldest first. */
export function redoables(session: Session): Redoable[] {
  const all = new Map(session.changes.undos().map((undo) => [undo.op, { ...undo, isRewind: false }]));
  for (const { op, at } of session.summary.rewinds ?? []) {
    all.set(op, { op, at, paths: all.get(op)?.paths ?? [], isRewind: true });
  }
  return [...all.values()].sort((a, b) => a.at - b.at);
}

/**
 * @param keepBranch gets the session first if it has prompts that taking back the rewind would drop
 */
export async function redo(
  session: Session,
  op: string,
  keepBranch: (session: Session) => Promise<unknown>,
): Promise<Outcome | undefined> {
  const { journal, changes } = session;
  const past = journal.transcript.rewinds.get(op);
  if (!past?.before) {
    if (past) journal.add({ type: 'unrewind', op });
    return session.redo(op);
  }
  const known = new Set(past.before.checkpoints.map(({ turn }) => turn));
  return session.betweenTurns(async () => {
    if (journal.transcript.checkpoints.some(({ turn }) => !known.has(turn))) await keepBranch(session);
    const outcome = await changes.redo(op);
    journal.add({ type: 'unrewind', op });
    const missing = [...outcome.conflicts, ...outcome.failed.map(({ path }) => path)];
    if (missing.length > 0) journal.add({ type: 'undone', paths: missing });
    return outcome;
  });
}
