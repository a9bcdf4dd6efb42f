// Keep in an isolated session: each change is merged into the user's file, with what they have done to it meanwhile.
import { isAbsolute } from 'node:path';
import type { CopyLayout } from '../../core/journal';
import { deriveBaseline } from '../baseline';
import { describeGap } from '../coverage';
import { readFile } from '../disk';
import type { Folder } from '../folder';
import { hunksOf, type Keeper, type Selection } from '../keep-undo';
import { applyEdits } from '../line-diff';
import type { Applied } from '../records';
import type { FileReview, Review } from '../review';
import { isUncaptured, sameContent, type Content } from '../state';
import { toBytes, toText } from '../text';
import { foldersOf, removeEmptyFolders } from '../turn-folders';
import { emptyOutcome, Writer, type Buffers, type Outcome, type PlannedWrite } from '../writer';
import { originOf } from './layout';
import { merge, type Merged, type Transition } from './merge';

export type Reviewed = FileReview & { blocked?: undefined };

/** A link to a place in the copy stands for one to the same place in the user's folder. */
function atOrigin(layout: CopyLayout, content: Content | null): Content | null {
  const target = content?.link && content.bytes.toString();
  const origin = target && isAbsolute(target) && originOf(layout, target);
  return origin ? { ...content, bytes: Buffer.from(origin) } : content;
}

/** What keeping the selection does to a file. */
export function transitionOf(layout: CopyLayout, file: Reviewed, { turns, hunk }: Selection = {}): Transition {
  // A turn is kept as it was made, even where a later one has changed its lines again.
  const made = turns && !hunk ? file.steps.at(-1)?.after : undefined;
  const after = made === undefined ? file.today : made;
  const { baseline, hunks } = made === undefined ? file : deriveBaseline(made, file.steps);
  const text = hunk && toText(after);
  if (!text || !after) return { before: atOrigin(layout, baseline), after: atOrigin(layout, after) };
  const chosen = hunksOf(hunks, hunk);
  const without = (some: typeof hunks) => ({
    ...after,
    bytes: toBytes({ ...text, lines: applyEdits(text.lines, some) }),
  });
  return { before: without(hunks), after: without(hunks.filter((each) => !chosen.includes(each))) };
}

interface Options {
  layout: CopyLayout;
  /** Of the copy. */
  review: Review;
  /** The user's folder, whose lock the caller holds. */
  origin: Folder;
  buffers: Buffers;
  selection: Selection;
  record: Omit<Applied, 'path'>;
}

/** Takes deletions first, since a file may need the name of a folder that goes. Its outcome names the copy's paths. */
export class Applier implements Keeper {
  private readonly written = emptyOutcome();
  private readonly outcome: Outcome & { marked: string[] } = { ...emptyOutcome(), marked: [] };
  /** The copy's path for each of the user's. */
  private readonly sources = new Map<string, string>();
  private readonly writer: Writer;
  private deleting = true;

  constructor(private readonly options: Options) {
    this.writer = new Writer(options.origin, options.record.op, options.buffers, this.written);
  }

  async add(file: FileReview): Promise<void> {
    const { layout, review, origin, buffers, selection, record } = this.options;
    const source = review.folder.absolute(file.path);
    const target = originOf(layout, source);
    // An edit outside the copy is where it belongs already.
    if (!target) return void this.outcome.done.push(source);
    if (file.blocked !== undefined) return void this.outcome.failed.push({ path: source, reason: file.blocked });
    const change = transitionOf(layout, file, selection);
    if (sameContent(change.before, change.after)) return void this.outcome.done.push(source);
    if (change.after) await this.endDeletions();

    const from = readFile(target, origin.limits().maxFileBytes);
    if (isUncaptured(from)) {
      return void this.outcome.failed.push({
        path: source,
        reason: `yours is ${describeGap(from.gap, origin.limits())}`,
      });
    }
    const bytes = await buffers.unsaved(target);
    const unsaved = bytes && { bytes, mode: from?.mode ?? change.before?.mode ?? 0o644 };
    const [disk, typed] = [merge(change, from), unsaved && merge(change, unsaved)];
    const [to, text] = [this.settle(disk), typed ? this.settle(typed) : null];
    if (to === undefined || text === undefined) return void this.outcome.conflicts.push(source);

    const path = origin.relative(target);
    const write: PlannedWrite = { path, from, to, record: { ...record, path } };
    if (selection.conflicts === 'mark' && (disk.conflict || typed?.conflict)) this.outcome.marked.push(source);
    if (unsaved && typed?.conflict && selection.conflicts === 'overwrite') {
      Object.assign(write, { to: text, buffer: { discard: unsaved } });
    } else if (unsaved) write.buffer = { keep: text?.bytes };
    this.sources.set(target, source);
    await this.writer.add(write);
  }

  async finish(): Promise<Outcome> {
    await this.endDeletions();
    await this.writer.flush();
    const { outcome, written } = this;
    const sourceOf = (target: string) => this.sources.get(target) ?? target;
    const done = new Set([...outcome.done, ...written.done.map(sourceOf)]);
    return {
      done: [...done],
      conflicts: outcome.conflicts,
      failed: [...outcome.failed, ...written.failed.map(({ path, reason }) => ({ path: sourceOf(path), reason }))],
      marked: outcome.marked.filter((path) => done.has(path)),
    };
  }

  /** `undefined` if nothing may be written. */
  private settle({ conflict, result, marked }: Merged): Content | null | undefined {
    const { conflicts } = this.options.selection;
    if (!conflict || conflicts === 'overwrite') return result;
    return conflicts === 'mark' ? marked : undefined;
  }

  private async endDeletions(): Promise<void> {
    if (!this.deleting) return;
    this.deleting = false;
    await this.writer.flush();
    const { folder, session } = this.options.review;
    removeEmptyFolders(this.options.origin, new Set(foldersOf(folder, session).removed.keys()), this.written.done);
  }
}
