// Derives a file's review baseline: today's bytes with a session's open parts reversed, newest first.
import { applyEdits, growthOf, sameLines, type Edit } from './line-diff';
import { Lineage } from './lineage';
import { openParts, type OpenParts, type Part, type Step } from './parts';
import { rebase, type Rebased } from './rebase';
import { sameBytes, type Content } from './state';
import { toBytes, toText, type Text } from './text';

export interface PartRef {
  step: number;
  part: Part;
}

/** Lines `start` to `end` of today's file, and the `lines` that Undo would put in their place. */
export interface Hunk extends Edit {
  parts: PartRef[];
  conflict: boolean;
}

export interface Derived {
  /** What Undo would leave. Where there is a conflict, it is what "Undo anyway" would leave. */
  baseline: Content | null;
  /** Empty where the file can only be kept or undone as a whole. */
  hunks: Hunk[];
  /** All that is reversed in the baseline. Parts that are no longer on disk are not among them. */
  parts: PartRef[];
  conflict: boolean;
  /** How many open parts each step has, on disk or not. */
  open: Map<number, number>;
}

/** @param steps oldest first */
export function deriveBaseline(today: Content | null, steps: readonly Step[]): Derived {
  const walk = new Walk(today, steps);
  const open = new Map<number, number>();
  for (const step of steps.toReversed()) {
    const parts = openParts(step);
    open.set(step.id, parts.parts.length);
    walk.reverse(step, parts);
  }
  return { ...walk.finish(), open };
}

/** A stretch of the text being walked back (`start`, `end`) that stands for a stretch of today's. */
interface Region {
  start: number;
  end: number;
  /** How many lines longer it is than today's. */
  growth: number;
  parts: PartRef[];
  conflict: boolean;
}

class Walk {
  /** Its bytes are out of date while `text` is set; `content()` has the truth. */
  private file: Content | null;
  private text: Text | undefined;
  private readonly todayLines: string[];
  private readonly lineage: Lineage | undefined;
  /** Gone once the whole file has been replaced. */
  private regions: Region[] | undefined = [];
  private readonly parts: PartRef[] = [];
  private conflict = false;

  constructor(today: Content | null, steps: readonly Step[]) {
    this.file = today;
    this.text = toText(today);
    this.todayLines = this.text?.lines ?? [];
    this.lineage = Lineage.of(this.text, steps);
  }

  reverse(step: Step, { parts, lines }: OpenParts): void {
    if (parts.includes('whole')) this.reverseWhole(step);
    else if (lines) this.reverseLines(step, parts, lines);
    if (parts.includes('mode') && step.before && this.file && !this.file.link && this.file.mode !== step.before.mode) {
      this.take(step, ['mode'], this.file.mode !== step.after?.mode);
      this.file = { ...this.file, mode: step.before.mode };
    }
  }

  finish(): Omit<Derived, 'open'> {
    const hunks: Hunk[] = [];
    let shift = 0;
    for (const { start, end, growth, parts, conflict } of this.regions ?? []) {
      const lines = this.text?.lines.slice(start, end) ?? [];
      const hunk = { start: start - shift, end: end - shift - growth, lines, parts, conflict };
      shift += growth;
      // A later turn may have put back what an earlier one took away.
      if (!sameLines(lines, this.todayLines.slice(hunk.start, hunk.end))) hunks.push(trim(hunk, this.todayLines));
    }
    return { baseline: this.content(), hunks, parts: this.parts, conflict: this.conflict };
  }

  private content(): Content | null {
    return this.file && this.text ? { ...this.file, bytes: toBytes(this.text) } : this.file;
  }

  private take(step: Step, parts: Part[], conflict: boolean): PartRef[] {
    const refs = parts.map((part) => ({ step: step.id, part }));
    for (const ref of refs) this.parts.push(ref);
    this.conflict ||= conflict;
    return refs;
  }

  private reverseWhole(step: Step): void {
    const now = this.content();
    // Someone put the old bytes back, or deleted a file that the step had only changed.
    if (sameBytes(now, step.before) || (!now && step.after)) return;
    this.take(step, ['whole'], !sameBytes(now, step.after));
    this.replace(step.before);
  }

  private replace(content: Content | null): void {
    // Between two plain files the permissions are a part of their own.
    const keepsMode = content && this.file && !content.link && !this.file.link;
    this.file = keepsMode ? { ...content, mode: this.file?.mode ?? content.mode } : content;
    this.text = toText(content);
    this.regions = undefined;
  }

  private reverseLines(step: Step, parts: Part[], { before, expected, reversals }: NonNullable<OpenParts['lines']>) {
    const textParts = parts.filter((part) => part !== 'mode');
    if (!this.file || !step.before || textParts.length === 0) return;
    if (this.text?.encoding !== expected.encoding) {
      // It has since become a link, a binary file or text in another encoding. Undoing one hunk can do that too.
      this.take(step, textParts, !sameBytes(this.content(), { ...step.before, bytes: toBytes(expected) }));
      const bom = parts.includes('bom') ? before.bom : expected.bom;
      const bytes = toBytes({ ...before, bom, lines: applyEdits(expected.lines, reversals) });
      return this.replace({ ...step.before, bytes });
    }
    if (parts.includes('bom') && this.text.bom !== before.bom) {
      this.take(step, ['bom'], false);
      this.text = { ...this.text, bom: before.bom };
    }
    const edits = this.locate(step, expected.lines, reversals, this.text.lines).map(({ sources, ...edit }) => {
      const spans = sources.map((source) => source.part);
      return { ...edit, parts: this.take(step, spans, edit.conflict) };
    });
    this.text = { ...this.text, lines: applyEdits(this.text.lines, edits) };
    this.regions &&= joinRegions(this.regions, edits);
  }

  /** Where a step's reversals lie in `current`: by the lines' history if that is certain or fits, else by a diff. */
  private locate<T extends Edit>(step: Step, expected: string[], reversals: T[], current: string[]): Rebased<T>[] {
    const certain = this.lineage?.untouchedSince(step);
    const placed = certain && this.lineage?.place(step, reversals, current);
    if (placed) return placed;
    const drift = this.lineage?.drift(step, expected, current);
    if (drift && certain) return rebase(expected, reversals, current, drift);
    if (sameLines(current, applyEdits(expected, reversals))) return [];
    const followed = drift && rebase(expected, reversals, current, drift);
    return followed?.every(({ conflict }) => !conflict) ? followed : rebase(expected, reversals, current);
  }
}

/** The regions after `edits` were applied. Those that meet become one, so that a hunk can span turns. */
function joinRegions(regions: Region[], edits: Hunk[]): Region[] {
  const all = [
    ...regions.map((region) => ({ ...region, change: 0 })),
    ...edits.map((edit) => ({ ...edit, growth: growthOf(edit), change: growthOf(edit) })),
  ].sort((a, b) => a.start - b.start);
  const joined: (Region & { change: number })[] = [];
  for (const { start, end, growth, change, parts, conflict } of all) {
    const last = joined.at(-1);
    if (!last || start > last.end) {
      joined.push({ start, end, growth, change, parts: [...parts], conflict });
      continue;
    }
    last.end = Math.max(last.end, end);
    last.growth += growth;
    last.change += change;
    for (const part of parts) last.parts.push(part);
    last.conflict ||= conflict;
  }
  let shift = 0;
  return joined.map(({ change, ...region }) => ({
    ...region,
    start: region.start + shift,
    end: region.end + (shift += change),
  }));
}

function trim(hunk: Hunk, today: string[]): Hunk {
  let { start, end } = hunk;
  let [from, to] = [0, hunk.lines.length];
  for (; start < end && from < to && today[start] === hunk.lines[from]; from++) start++;
  for (; start < end && from < to && today[end - 1] === hunk.lines[to - 1]; to--) end--;
  return { ...hunk, start, end, lines: hunk.lines.slice(from, to) };
}
