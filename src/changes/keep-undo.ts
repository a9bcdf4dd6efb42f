// Keep adds a mark and nothing else. Undo writes the baseline, unless that would cost other work.
import { deriveBaseline, type PartRef } from './baseline';
import type { Mark, Run } from './ledger';
import type { FileReview, Review } from './review';
import { sameBytes, sameContent } from './state';
import { foldersOf, removeEmptyFolders } from './turn-folders';
import { emptyOutcome, Writer, type Buffers, type Outcome, type PlannedWrite } from './writer';

export interface Selection {
  /** Absolute paths. By default all of the session's files. */
  files?: string[];
}

export interface UndoOptions extends Selection {
  /** Also take back what may not be the session's work. For a file that the user points at. */
  unknown?: boolean;
  /** "Undo anyway": write even where that discards other work. */
  force?: boolean;
}

function selectedPaths({ folder, session }: Review, { files }: Selection): string[] {
  const wanted = files && new Set(files.map((file) => folder.relative(file)));
  return folder.ledger.openPaths(session).filter((path) => wanted?.has(path) ?? true);
}

function markOf(review: Review, op: string, mark: Mark['mark'], file: FileReview, parts: PartRef[]): Mark {
  const byStep = Map.groupBy(parts, ({ step }) => step);
  const steps = file.runs.flatMap(({ id }) => {
    if (file.blocked !== undefined) return { step: id, parts: [], done: true };
    const own = (byStep.get(id) ?? []).map(({ part }) => part);
    return own.length > 0 ? { step: id, parts: own, done: own.length === file.open.get(id) } : [];
  });
  return { type: 'mark', op, at: Date.now(), session: review.session, path: file.path, mark, steps };
}

export function keep(review: Review, op: string, selection: Selection): Promise<Outcome> {
  const { folder } = review;
  return folder.locked(async () => {
    const marks: Mark[] = [];
    for await (const file of review.files(selectedPaths(review, selection))) {
      const mark = markOf(review, op, 'kept', file, file.blocked === undefined ? file.parts : []);
      if (mark.steps.length > 0) marks.push(mark);
    }
    folder.ledger.append(marks);
    return { ...emptyOutcome(), done: marks.map(({ path }) => folder.absolute(path)) };
  });
}

/** @param op names what this Undo does, across folders */
export function undo(review: Review, op: string, buffers: Buffers, choice: UndoOptions): Promise<Outcome> {
  const options = { ...choice, op, buffers };
  const { folder, session } = review;
  const wanted = (run: Run) => run.owner === 'session' || options.unknown === true;
  return folder.locked(async () => {
    const outcome = emptyOutcome();
    const runs = folder.ledger.openPaths(session).flatMap((path) => folder.ledger.openRuns(session, path));
    const { made, removed } = foldersOf(folder, session, new Set(runs.filter(wanted).map(({ turn }) => turn)));
    const writer = new Writer(folder, options.op, options.buffers, outcome, (path) =>
      removed.get(folder.relative(path)),
    );

    // New files go first: one may stand where a deleted file or its folder has to come back.
    const paths = selectedPaths(review, options);
    const isNew = (path: string) => folder.ledger.openRuns(session, path).find(wanted)?.before === null;
    const groups = Map.groupBy(paths, isNew);
    for (const group of [groups.get(true) ?? [], groups.get(false) ?? []]) {
      for await (const file of review.files(group, wanted)) {
        const write = await plan(review, file, options, outcome);
        if (write) await writer.add(write);
      }
      await writer.flush();
      removeEmptyFolders(folder, made, options.files && outcome.done);
    }
    return outcome;
  });
}

async function plan(
  review: Review,
  file: FileReview,
  options: UndoOptions & { op: string; buffers: Buffers },
  outcome: Outcome,
) {
  const path = review.folder.absolute(file.path);
  if (file.blocked !== undefined) {
    if (review.describe(file) && file.runs.length > 0) outcome.failed.push({ path, reason: file.blocked });
    return undefined;
  }
  const { today, baseline, steps } = file;
  const record = markOf(review, options.op, 'undone', file, file.parts);
  if (sameContent(today, baseline)) return undefined;

  const write: PlannedWrite = { path: file.path, from: today, to: baseline, record };
  let { conflict } = file;
  const bytes = await options.buffers.unsaved(path);
  if (bytes) {
    const unsaved = { bytes, mode: today?.mode ?? baseline?.mode ?? 0o644 };
    const merged = deriveBaseline(unsaved, steps);
    const lost = merged.conflict || (!baseline && !sameBytes(unsaved, today));
    conflict ||= lost;
    if (lost) Object.assign(write, { to: baseline && merged.baseline, buffer: { discard: unsaved } });
    else write.buffer = { keep: merged.baseline?.bytes };
  }
  if (!conflict || options.force) return write;
  outcome.conflicts.push(path);
  return undefined;
}
