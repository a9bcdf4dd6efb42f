// Follows each line of a file through a session's turns. Where lines repeat, a diff of two distant versions may
// pair the wrong ones; the ledger knows which lines each hunk added and removed, and when it was undone.
import { diffLines, sameLines, type Edit } from './line-diff';
import { openParts, type Step } from './parts';
import { plain, type Text } from './text';

/** One hunk, or all that someone else did between two steps. */
interface Move {
  /** The id of its step. Someone else's work has the id of the step that follows it. */
  step: number;
  fate: 'open' | 'stays' | 'undone' | 'foreign';
  /** If it was undone: the last step that still saw it. */
  lastSeen: number;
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

export class Lineage {
  private cells: Cell[] = [];
  private lastForeign = -Infinity;

  /** `undefined` where there is nothing to follow: while no hunk is marked, each step leads straight to the next. */
  static of(today: Text | undefined, steps: readonly Step[]): Lineage | undefined {
    const others = steps[0]?.others ?? [];
    const needed = others.length > 0 || (steps.length > 1 && steps.some(({ marked }) => marked.length > 0));
    return today && needed ? new Lineage(today, steps, others) : undefined;
  }

  private constructor(today: Text, steps: readonly Step[], others: readonly Step[]) {
    for (const step of [...steps, ...others].sort((a, b) => a.id - b.id)) {
      const { lines } = openParts(step);
      if (lines?.before.encoding !== today.encoding) continue;
      const view: View = (move) => move.fate !== 'undone' || step.id <= move.lastSeen;
      const after = plain(lines.after.lines);
      const unmarked = steps.includes(step) ? 'open' : 'stays';
      this.reach(lines.before.lines, view, step.id);
      const edits = lines.hunks.map(({ span: [from, to, start, end], mark, lastSeen = Infinity }) => {
        const move: Move = { step: step.id, fate: mark === 'kept' ? 'stays' : (mark ?? unmarked), lastSeen };
        return { start, end, lines: after.slice(from, to), move };
      });
      this.weave(edits, view);
    }
    this.reach(today.lines, ({ fate }) => fate !== 'undone', Infinity);
  }

  /** Nobody else has changed the file's lines since this step. */
  untouchedSince(step: Step): boolean {
    return this.lastForeign <= step.id;
  }

  /**
   * The edits from what `step` expects to `current`, which is today's text with the later steps reversed.
   * `undefined` if `current` is not what the lines' history predicts, as after a conflict.
   */
  drift({ id }: Step, expected: string[], current: string[]): Edit[] | undefined {
    const then: View = ({ step, fate, lastSeen }) => step <= id && (fate !== 'undone' || (step < id && id <= lastSeen));
    const now: View = ({ step, fate }) => fate !== 'undone' && (fate !== 'open' || step <= id);
    const [a, b]: [string[], string[]] = [[], []];
    const edits: Edit[] = [];
    let [i, j] = [0, 0];
    // Moves may cancel each other, so what lies between two shared lines is still compared.
    const compare = () => {
      if (i === a.length && j === b.length) return;
      for (const { start, end, lines } of diffLines(a.slice(i), b.slice(j))) {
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
    return sameLines(a, plain(expected)) && sameLines(b, plain(current)) ? edits : undefined;
  }

  /** Puts down to someone else whatever makes `lines` differ from the view. */
  private reach(lines: string[], view: View, step: number): void {
    const shown = this.cells.filter((cell) => shows(view, cell)).map(({ line }) => line);
    const move: Move = { step, fate: 'foreign', lastSeen: Infinity };
    const edits = diffLines(shown, plain(lines)).map((edit) => ({ ...edit, move }));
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
    for (const cell of this.cells) {
      if (shows(view, cell)) {
        insert();
        const edit = edits[next];
        if (edit && edit.start <= at) (cell.removedBy ??= []).push(edit.move);
        at++;
      }
      cells.push(cell);
    }
    insert();
    this.cells = cells;
  }
}
