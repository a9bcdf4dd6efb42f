// Keep, Undo and Redo as a session does them: with a note for its agent, and news for the lists.
import { randomUUID } from 'node:crypto';
import type { IsolatedChanges } from '../changes/copies/isolated-changes';
import { originOf } from '../changes/copies/layout';
import type { Selection, UndoOptions } from '../changes/keep-undo';
import type { SessionChanges } from '../changes/session-changes';
import { emptyOutcome, type Outcome } from '../changes/writer';
import type { Emitter } from '../core/emitter';
import { isInside } from '../runtime/paths';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { noteRedo, noteUndo } from './undo-notes';

/** What review needs of a session. */
interface Reviewed {
  readonly changes: SessionChanges;
  readonly isolated: IsolatedChanges | undefined;
  readonly journal: Journal;
  readonly deleted: boolean;
  readonly filesChanged: Emitter;
  sync(): Promise<void>;
}

export class SessionReview {
  constructor(
    private readonly session: Reviewed,
    private readonly editor: SessionHost['editor'],
    private readonly onWrite: () => void,
  ) {}

  async keep(selection?: Selection): Promise<Outcome> {
    if (!selection?.hunk) await this.saveCopy();
    const outcome = await this.session.changes.keep(selection);
    this.session.filesChanged.fire();
    return outcome;
  }

  /** @param rewind the `op` of a rewind that this completes, so that one Redo takes back both */
  async undo(options?: UndoOptions, rewind?: string): Promise<Outcome> {
    const op = rewind ?? randomUUID();
    const outcome = await this.session.changes.undo(options, op);
    noteUndo(this.session.journal, op, outcome, rewind !== undefined);
    return this.written(outcome);
  }

  /** Files only. `redo` in rewind.ts also brings back a conversation. */
  async redo(op: string, force = false): Promise<Outcome> {
    const outcome = await this.session.changes.redo(op, force);
    noteRedo(this.session.journal, op, outcome);
    return this.written(outcome);
  }

  /** Takes a Keep out of the user's files again. @param options as for `IsolatedChanges.unapply` */
  async unapply(op: string, options?: { files?: string[]; force?: boolean }): Promise<Outcome> {
    return this.written((await this.session.isolated?.unapply(op, options)) ?? emptyOutcome());
  }

  /**
   * During a turn: merges a delegated session's own changes into this one's files, as work of that turn. Nobody looks
   * first, and what a stash or a checkout did there would take the user's work out of their files.
   */
  async adopt(child: SessionReview): Promise<Outcome> {
    const { changes, isolated } = child.session;
    const layout = isolated?.copy.layout;
    const files = (await changes.list()).flatMap(({ path }) => (layout && originOf(layout, path)) ?? []);
    await this.session.sync();
    await this.session.changes.cover(files);
    const outcome = await child.keep({ conflicts: 'mark', adopt: true, unknown: false });
    await this.session.sync();
    return outcome;
  }

  /** Lists what has been done to the copy since the last snapshot, if there is one. */
  async lookAtCopy(): Promise<void> {
    const { isolated, deleted, filesChanged } = this.session;
    if (!isolated || deleted) return;
    await isolated.checkpoint();
    filesChanged.fire();
  }

  /** What the user has typed into the copy's files is part of what Keep applies, and of what deleting it loses. */
  async saveCopy(): Promise<void> {
    const dir = this.session.isolated?.copy.layout.dir;
    const unsaved = this.editor.unsavedFiles().filter((file) => dir && isInside(dir, file));
    if (unsaved.length === 0) return;
    await this.editor.save(unsaved);
    await this.lookAtCopy();
  }

  private written(outcome: Outcome): Outcome {
    this.onWrite();
    this.session.filesChanged.fire();
    return outcome;
  }
}
