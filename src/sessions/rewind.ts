// Rewind: the files, the conversation or both go back to before a prompt. Redo takes that back, and any Undo.
import { randomUUID } from 'node:crypto';
import type { PendingFile, Scope } from '../changes/review';
import { emptyOutcome, type Outcome } from '../changes/writer';
import type { Transcript } from '../core/transcript';
import type { Session } from './session';

export interface RewindChoice {
  files: boolean;
  conversation: boolean;
}

/** For "Undo Anyway": `session.review.undo({ ...scope, files: conflicts, force: true }, op)` becomes part of the rewind. */
export interface RewindOutcome extends Outcome {
  op: string;
  scope: Scope;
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

/** The files that still hold work of these turns, kept or not. */
export async function filesChangedBy({ changes }: Session, { turns }: Scope): Promise<string[]> {
  return (await changes.list({ turns, kept: true })).map(({ path }) => path);
}

/** For an agent that no longer remembers these turns. */
async function noteDiverged(session: Session, scope: Scope): Promise<void> {
  const paths = await filesChangedBy(session, scope);
  if (paths.length > 0) session.journal.add({ type: 'diverged', paths });
}

/** The files that a rewind would change as the disk is now. A running turn goes on. */
export async function previewRewind(session: Session, turn: string): Promise<PendingFile[]> {
  await session.changes.checkpoint();
  session.filesChanged.fire();
  return session.changes.list(rewindScope(session.journal.transcript, turn));
}

const namesOf = (files: PendingFile[]) => files.map(({ path }) => path).join('\0');

/**
 * Stops a running turn first. Resolves to nothing if the user stops the rewind while it waits.
 * @param shown the preview that the user chose by. If the files are others by now, nothing goes back: `outdated`.
 */
export function rewind(
  session: Session,
  turn: string,
  { files, conversation }: RewindChoice,
  shown?: PendingFile[],
): Promise<RewindOutcome | 'outdated' | undefined> {
  const { journal, changes } = session;
  return session.betweenTurns(async () => {
    if (!journal.transcript.before(turn)) throw new Error('That prompt is no longer part of the conversation.');
    const [op, scope] = [randomUUID(), rewindScope(journal.transcript, turn)];
    if (shown && namesOf(shown) !== namesOf(await changes.list(scope))) return 'outdated';
    const outcome = files ? await changes.undo(scope, op) : emptyOutcome();
    if (conversation || outcome.done.length > 0) {
      journal.add({ type: 'rewind', op, at: Date.now(), turn, conversation, files: outcome.done.length });
      if (conversation) await noteDiverged(session, scope);
      else journal.add({ type: 'undone', op, paths: outcome.done });
    }
    return { ...outcome, op, scope };
  });
}

/** An Undo or a rewind that Redo can take back. */
export interface Redoable {
  op: string;
  at: number;
  paths: string[];
  isRewind: boolean;
}

/** Oldest first. A rewind that a later one has cut out of the conversation is left out until that one is redone. */
export function redoables(session: Session): Redoable[] {
  const all = new Map(session.changes.undos().map((undo) => [undo.op, { ...undo, isRewind: false }]));
  for (const { op, at, covered } of session.summary.rewinds ?? []) {
    if (covered) all.delete(op);
    else all.set(op, { op, at, paths: all.get(op)?.paths ?? [], isRewind: true });
  }
  return [...all.values()].sort((a, b) => a.at - b.at);
}

/**
 * Files in conflict are left as they are, and `session.review.redo(op, true)` forces them.
 * @param keepBranch gets the session first if it has prompts that taking back the rewind would drop
 */
export function redo(
  session: Session,
  op: string,
  keepBranch: (session: Session) => Promise<unknown>,
): Promise<Outcome | undefined> {
  const { journal, changes } = session;
  const { transcript } = journal;
  if (!transcript.rewinds.get(op)?.before) return session.review.redo(op);
  return session.betweenTurns(async () => {
    const past = transcript.rewinds.get(op);
    // Another window, or a second click, was first.
    if (!past?.before) return emptyOutcome();
    const known = new Set(past.before.checkpoints.map(({ turn }) => turn));
    if (transcript.checkpoints.some(({ turn }) => !known.has(turn))) await keepBranch(session);
    const outcome = await changes.redo(op);
    journal.add({ type: 'unrewind', op });
    const missing = [...outcome.conflicts, ...outcome.failed.map(({ path }) => path)];
    if (missing.length > 0) journal.add({ type: 'undone', op, paths: missing });
    await noteDiverged(session, { turns: transcript.turns.slice(past.turnCount).map(({ id }) => id) });
    return outcome;
  });
}
