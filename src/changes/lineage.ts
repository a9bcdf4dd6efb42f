// Follows each line of a file through a session's turns. Where lines repeat, a diff of two distant versions may
// pair the wrong ones; the ledger knows which lines each hunk added and removed, and when it was undone.
import { diffLines, growthOf, sameLines, type Edit } from './line-diff';
import { openParts, type Part, type Step } from './parts';
import { keepLinesApart, type Rebased } from './rebase';
import { plain, type Text } from './text';

/** One hunk, or all that someone else did between two steps. */
interface Move {
  /** The id of its step. Someone else's work has the id of the step that follows it. */
  step: number;
  fate: 'open' | 'stays' | 'undone' | 'foreign';
  /** If it was undone: the last step that still saw it. */
  lastSeen: number;
  part?: Part;
}

/** A line that the file has held at some time. Cells never change their order. */
interface Cell {
  line: string;
  addedBy?: Move;
  removedBy?: Move[];
}

/** Which moves count in one version of the file. */
type View = (move: Move) => boolean;

const shows = (view: View, { addedBy, removedBy }: Cell) => (!addedBy || view(addedBy)) && !removedBy?.some(view);

/** Today's text, with the open hunks of all later steps reversed. */
const reversedDownTo =
  (id: number): View =>
  ({ step, fate }) =>
    fate !== 'undone' && (fate !== 'open' || step <= id);

export class Lineage {
  private cells: Cell[] = [];
  private lastForeign = -Infinity;

  /** `undefined` where there is nothing to follow: while no hunk is marked, each step leads straight to the next. */
  static of(today: Text | undefined, steps: readonly Step[]): Lineage | undefined {
    const others = steps[0]?.others ?? [];
    const needed = others.length > 0 || (steps.length > 1 && steps.some(({ marked }) => marked.length > 0));
    return today && needed ? new Lineage(today, steps, others) : undefined;
  }

  /** The open hunks of earlier steps of which the steps `ids` have left no line, directly or by way of another such. */
  static replacedBy(ids: number[], today: Text, steps: readonly Step[]): { step: number; part: Part }[] {
    const { cells } = new Lineage(today, steps, steps[0]?.others ?? []);
    const replaced = new Set<Move>();
    const counts = (move: Move) =>
      replaced.has(move) || (ids.includes(move.step) && (move.fate === 'open' || move.fate === 'stays'));
    const added = [...Map.groupBy(cells, ({ addedBy }) => addedBy)].flatMap(([move, own]) =>
      move?.fate === 'open' && !ids.includes(move.step) ? { move, own } : [],
    );
    for (const { move, own } of added.sort((a, b) => b.move.step - a.move.step)) {
      if (own.every(({ removedBy }) => removedBy?.some(counts))) replaced.add(move);
    }
    return [...replaced].flatMap(({ step, part }) => (part ? { step, part } : []));
  }

  private constructor(today: Text, steps: readonly Step[], others: readonly Step[]) {
    for (const step of [...steps, ...others].sort((a, b) => a.id - b.id)) {
      const { lines } = openParts(step);
      if (lines?.before.encoding !== today.encoding) continue;
      const view: View = (move) => move.fate !== 'undone' || step.id <= move.lastSeen;
      const unmarked = steps.includes(step) ? 'open' : 'stays';
      this.reach(lines.before.lines, view, step.id);
      const edits = lines.hunks.map(({ span: part, mark, lastSeen = Infinity }) => {
        const [from, to, start, end] = part;
        const move: Move = { step: step.id, fate: mark === 'kept' ? 'stays' : (mark ?? unmarked), lastSeen, part };
        return { start, end, lines: lines.after.lines.slice(from, to), move };
      });
      this.weave(edits, view);
    }
    this.reach(today.lines, ({ fate }) => fate !== 'undone', Infinity);
  }

  /** Nobody else has changed the file's lines since this step. */
  untouchedSince({ id }: Step): boolean {
    return this.lastForeign <= id;
  }

  /** The exact places of a step's reversals in `current`. `undefined` if other work has reached into any of them. */
  place<T extends Edit>({ id }: Step, reversals: T[], current: string[]): Rebased<T>[] | undefined {
    const [now, then] = [reversedDownTo(id), reversedDownTo(id - 1)];
    const isOwn = (move: Move | undefined) => move?.step === id && move.fate === 'open';
    const places = new Map<Move, { start: number; end: number }>();
    let at = 0;
    for (const cell of this.cells) {
      const shown = shows(now, cell);
      if (shown && cell.line !== current[at]) return undefined;
      const move = isOwn(cell.addedBy) ? cell.addedBy : cell.removedBy?.find(isOwn);
      if (move && !shown && !shows(then, cell)) return undefined;
      if (move) places.set(move, { start: places.get(move)?.start ?? at, end: at + Number(shown) });
      if (shown) at++;
    }
    const found = [...places.values()];
    const placed = reversals.flatMap((edit, index) => {
      const place = found[index];
      if (!place || place.end - place.start !== edit.end - edit.start) return [];
      return keepLinesApart({ ...place, lines: edit.lines, sources: [edit], conflict: false }, current);
    });
    return at === current.length && placed.length === reversals.length ? placed : undefined;
  }

  /**
   * The edits from what `step` expects to `current`, which is today's text with the later steps reversed.
   * `undefined` if `current` is not what the lines' history predicts, as after a conflict.
   */
  drift({ id }: Step, expected: string[], current: string[]): Edit[] | undefined {
    const then: View = ({ step, fate, lastSeen }) => step <= id && (fate !== 'undone' || (step < id && id <= lastSeen));
    const now = reversedDownTo(id);
    const [a, b]: [string[], string[]] = [[], []];
    const edits: Edit[] = [];
    let [i, j] = [0, 0];
    // Moves may cancel each other, so what lies between two shared lines is still compared.
    const compare = () => {
      if (i === a.length && j === b.length) return;
      for (const { start, end, lines } of diffLines(plain(a.slice(i)), plain(b.slice(j)))) {
        edits.push({ start: i + start, end: i + end, lines });
      }
    };
    for (const cell of this.cells) {
      const [was, is] = [shows(then, cell), shows(now, cell)];
      if (was && is) {
        compare();
        [i, j] = [a.length + 1, b.length + 1];
      }
      if (was) a.push(cell.line);
      if (is) b.push(cell.line);
    }
    compare();
    return sameLines(plain(a), plain(expected)) && sameLines(plain(b), plain(current)) ? edits : undefined;
  }

  /** Puts down to someone else whatever makes `lines` differ from the view. */
  private reach(lines: string[], view: View, step: number): void {
    const shown = this.cells.filter((cell) => shows(view, cell)).map(({ line }) => line);
    const move: Move = { step, fate: 'foreign', lastSeen: Infinity };
    // A line stays the same line when an editor changes its ending.
    let shift = 0;
    const edits = diffLines(plain(shown), plain(lines)).map((edit) => {
      const from = edit.start + shift;
      shift += growthOf(edit);
      return { ...edit, lines: lines.slice(from, from + edit.lines.length), move };
    });
    if (edits.length === 0) return;
    this.lastForeign = step;
    this.weave(edits, view);
  }

  /** @param edits in the line numbers of the view */
  private weave(edits: (Edit & { move: Move })[], view: View): void {
    const cells: Cell[] = [];
    let [at, next] = [0, 0];
    const insert = () => {
      for (let edit; (edit = edits[next]) && edit.end <= at; next++) {
        for (const line of edit.lines) cells.push({ line, addedBy: edit.move });
      }
    };
    // New lines go before those that earlier hunks removed at the same place, which is where Undo puts them back.
    insert();
    for (const cell of this.cells) {
      cells.push(cell);
      if (!shows(view, cell)) continue;
      const edit = edits[next];
      if (edit && edit.start <= at) (cell.removedBy ??= []).push(edit.move);
      at++;
      insert();
    }
    this.cells = cells;
  }
}
