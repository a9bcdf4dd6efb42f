// Keep adds a mark and nothing else. Undo writes the baseline, unless that would cost other work.
import { deriveBaseline, type Derived, type Hunk, type PartRef } from './baseline';
import { applyEdits } from './line-diff';
import { Lineage } from './lineage';
import { keyOf, openParts, type Step } from './parts';
import type { Mark } from './records';
import type { FileReview, Review, Scope } from './review';
import { sameBytes, sameContent, type Content } from './state';
import { toBytes, toText } from './text';
import { foldersOf, removeEmptyFolders } from './turn-folders';
import { emptyOutcome, Writer, type Buffers, type Outcome, type PlannedWrite } from './writer';

export interface Selection extends Scope {
  /** Of a delegated session: what is applied becomes a change of its parent. */
  adopt?: true;
  /** Absolute paths. By default all of the session's files. */
  files?: string[];
  /** Only the hunk that has these parts. Parts, unlike line numbers, still name it after the file has changed. */
  hunk?: PartRef[];
  /**
   * For Keep in an isolated session, where the user has changed the same lines. `mark` writes both sides between
   * markers, if it is text. `overwrite` discards theirs. By default nothing is written.
   */
  conflicts?: 'mark' | 'overwrite';
}

/** Has a say in a Keep: only the files that it reports as done are marked. */
export interface Keeper {
  add(file: FileReview): Promise<void>;
  finish(): Promise<Outcome>;
}

export interface UndoOptions extends Selection {
  /** "Undo anyway": write even where that discards other work. */
  force?: boolean;
}

function selectedPaths({ folder, session }: Review, { files, kept }: Selection): string[] {
  return files?.map((file) => folder.relative(file)) ?? folder.ledger.openPaths(session, kept);
}

const refKey = ({ step, part }: PartRef) => `${step}:${keyOf(part)}`;

/** Those that have any of these parts. */
export function hunksOf(hunks: Hunk[], wanted: PartRef[]): Hunk[] {
  const keys = new Set(wanted.map(refKey));
  return hunks.filter(({ parts }) => parts.some((part) => keys.has(refKey(part))));
}

/** What taking back the selection would make of `today`. */
function narrow(today: Content | null, derived: Derived, hunk: PartRef[] | undefined) {
  if (!hunk) return derived;
  const hunks = hunksOf(derived.hunks, hunk);
  const text = toText(today);
  return {
    baseline: today && text ? { ...today, bytes: toBytes({ ...text, lines: applyEdits(text.lines, hunks) }) } : today,
    parts: hunks.flatMap(({ parts }) => parts),
    conflict: hunks.some(({ conflict }) => conflict),
  };
}

/**
 * The hidden parts that would show again once `undone` is taken back. Where the user has reverted a later turn by
 * hand, undoing the earlier one must not make the later one look pending.
 */
function uncovered({ steps, parts, open }: Derived & { steps: Step[] }, result: Content | null, undone: PartRef[]) {
  if (steps.length < 2 || parts.length === [...open.values()].reduce((sum, count) => sum + count)) return [];
  const byStep = Map.groupBy(undone, ({ step }) => step);
  const afterwards = steps.map((step) => {
    const marks = (byStep.get(step.id) ?? []).map(({ part }) => ({ part, mark: 'undone' as const }));
    return { ...step, marked: [...step.marked, ...marks] };
  });
  const shown = new Set(parts.map(refKey));
  return deriveBaseline(result, afterwards).parts.filter((part) => !shown.has(refKey(part)));
}

/** Without `parts`, the whole of each run is marked. */
function markOf(review: Review, op: string, mark: Mark['mark'], file: FileReview, parts?: PartRef[]): Mark {
  const byStep = Map.groupBy(parts ?? [], ({ step }) => step);
  const steps = file.runs.flatMap(({ id }) => {
    if (!parts || file.blocked !== undefined) return { step: id, parts: [], done: true };
    const own = (byStep.get(id) ?? []).map(({ part }) => part);
    return own.length > 0 ? { step: id, parts: own, done: own.length === file.open.get(id) } : [];
  });
  return { type: 'mark', op, at: Date.now(), session: review.session, path: file.path, mark, steps };
}

/**
 * The earlier turns' parts that the steps `ids` replaced altogether. Keeping those steps settles them: nothing of them
 * is left to review, and undoing them would cost what was kept.
 */
function replacedBy(ids: number[], today: Content | null, steps: Step[]): PartRef[] {
  const text = toText(today);
  const parts = text && steps.length > 1 ? Lineage.replacedBy(ids, text, steps) : [];
  const kept = new Set<PartRef['part']>();
  for (const step of steps.toReversed()) {
    for (const part of openParts(step).parts) {
      if (ids.includes(step.id)) kept.add(part);
      else if (kept.has(part === 'mode' ? part : 'whole')) parts.push({ step: step.id, part });
    }
  }
  return [...new Map(parts.map((part) => [refKey(part), part])).values()];
}

/** Adds to the marks of a turn's Keep. */
async function settleReplaced(review: Review, marks: Mark[]): Promise<void> {
  const shared = marks.filter(({ path, steps }) => review.runs(path).length > steps.length);
  const byPath = new Map(shared.map((mark) => [mark.path, mark]));
  for await (const file of review.files([...byPath.keys()])) {
    const mark = byPath.get(file.path);
    if (!mark || file.blocked !== undefined) continue;
    const ids = mark.steps.map(({ step }) => step);
    mark.steps.push(...markOf(review, mark.op, 'kept', file, replacedBy(ids, file.today, file.steps)).steps);
  }
}

export function keep(review: Review, op: string, selection: Selection, keeper?: Keeper): Promise<Outcome> {
  const { folder } = review;
  return folder.locked(async () => {
    await folder.mend();
    let marks: Mark[] = [];
    for await (const file of review.files(selectedPaths(review, selection), selection)) {
      // A turn is kept as it was made, even where a later one has changed its lines again.
      const onDisk = file.blocked === undefined && !selection.turns ? file.parts : undefined;
      const wanted = selection.hunk && new Set(selection.hunk.map(refKey));
      const parts = wanted ? (onDisk ?? []).filter((part) => wanted.has(refKey(part))) : onDisk;
      const mark = markOf(review, op, 'kept', file, parts);
      if (mark.steps.length === 0) continue;
      marks.push(mark);
      await keeper?.add(file);
    }
    const outcome = (await keeper?.finish()) ?? {
      ...emptyOutcome(),
      done: marks.map(({ path }) => folder.absolute(path)),
    };
    const done = new Set(outcome.done);
    marks = marks.filter(({ path }) => done.has(folder.absolute(path)));
    if (selection.turns && !selection.hunk) await settleReplaced(review, marks);
    folder.ledger.append(marks);
    return outcome;
  });
}

/**
 * What may not be the session's work is left alone, unless `unknown` is set.
 * @param op names what this Undo does, across folders
 */
export function undo(review: Review, op: string, buffers: Buffers, choice: UndoOptions): Promise<Outcome> {
  const { folder, session } = review;
  const options = { unknown: false, ...choice };
  return folder.locked(async () => {
    await folder.mend();
    const outcome = emptyOutcome();
    const runs = selectedPaths(review, options).map((path) => ({ path, runs: review.runs(path, options) }));
    const turns = new Set(runs.flatMap((file) => file.runs.map(({ turn }) => turn)));
    const { made, removed } = foldersOf(folder, session, turns);
    const writer = new Writer(folder, op, buffers, outcome, (path) => removed.get(folder.relative(path)));

    // New files go first: one may stand where a deleted file or its folder has to come back.
    for (const isNew of [true, false]) {
      const paths = runs
        .filter(({ runs: [first] }) => first && (first.before === null) === isNew)
        .map(({ path }) => path);
      for await (const file of review.files(paths, options)) {
        const path = folder.absolute(file.path);
        if (file.blocked !== undefined) {
          if (review.describe(file)) outcome.failed.push({ path, reason: file.blocked });
          continue;
        }
        const { baseline, parts, conflict } = narrow(file.today, file, options.hunk);
        if (sameContent(file.today, baseline)) continue;
        const write = {
          path: file.path,
          from: file.today,
          to: baseline,
          record: markOf(review, op, 'undone', file, [...parts, ...uncovered(file, baseline, parts)]),
        };
        const merged = withUnsaved(write, await buffers.unsaved(path), file.steps, options.hunk);
        if ((conflict || merged.conflict) && !options.force) outcome.conflicts.push(path);
        else await writer.add(merged.write);
      }
      await writer.flush();
      removeEmptyFolders(folder, made, options.files && outcome.done);
    }
    return outcome;
  });
}

/** Adds to a write what is to become of the file's unsaved text: the same steps are taken out of that, too. */
export function withUnsaved(write: PlannedWrite, bytes: Buffer | undefined, steps: Step[], hunk?: PartRef[]) {
  if (!bytes) return { write, conflict: false };
  const { from, to } = write;
  const unsaved = { bytes, mode: from?.mode ?? to?.mode ?? 0o644 };
  const merged = narrow(unsaved, deriveBaseline(unsaved, steps), hunk);
  const conflict = merged.conflict || (!to && !sameBytes(unsaved, from));
  const rest = conflict
    ? { to: to && merged.baseline, buffer: { discard: unsaved } }
    : { buffer: { keep: merged.baseline?.bytes } };
  return { write: { ...write, ...rest }, conflict };
}
