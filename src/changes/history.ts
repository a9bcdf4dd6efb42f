// What one session did to each file and what became of it: its share of the ledger's records, folded.
// Marks and Undos hang on the changes that they concern, so they go along when the user renames a file.
import { isAtOrBelow, pathAfter, type Move } from './moves';
import { keyOf, type MarkedPart, type Part } from './parts';
import type { Change, Mark, Redo, Write } from './records';
import { sameState } from './state';

/** Changes by one owner in one turn that follow on from each other, taken as one. */
export interface Run extends Pick<Change, 'id' | 'turn' | 'owner' | 'before' | 'after'> {
  marked: MarkedPart[];
  open: boolean;
}

/** What an Undo wrote to one file. */
interface Undo {
  write: Write;
  /** Its place in the ledger. */
  index: number;
  marked: Entry[];
}

interface Entry {
  change: Change;
  marks: { op: string; mark: Mark['mark']; parts: Part[]; done: boolean; lastSeen: number }[];
  /** Marks refer to a run's two sides, so a run that was ever marked takes in no later change. */
  sealed: boolean;
  /** Those not taken back, of which this is the newest change. */
  undos: Undo[];
}

/** The files that have had one name. */
interface Name {
  /** The changes to the one that has it now. */
  own: Entry[];
  /** Those to the files that it replaced by a rename, oldest first. They come back when it moves on. */
  replaced: Entry[][];
  revision: number;
}

const endsDeleted = (entries: Entry[]) => entries.at(-1)?.change.after === null;
const entriesOf = ({ replaced, own }: Name) => [...replaced.flat(), ...own];

function cancelMark({ marks }: Entry, op: string): void {
  const at = marks.findIndex((mark) => mark.op === op);
  if (at < 0) return;
  marks.splice(at, 1);
  // Later marks called the run done while the cancelled one still counted.
  for (const later of marks.slice(at)) later.done = false;
}

export class History {
  private readonly names = new Map<string, Name>();
  private readonly byId = new Map<number, Entry>();

  paths(): string[] {
    return [...this.names.keys()];
  }

  revision(path: string): number {
    return this.names.get(path)?.revision ?? 0;
  }

  /** Oldest first. @param kept runs with kept parts count as open */
  runs(path: string, kept: boolean): Run[] {
    const { replaced = [], own = [] } = this.names.get(path) ?? {};
    // Changes to a file that was overwritten are off the disk. A deletion still stands: the newcomer has its name.
    return [...replaced.filter(endsDeleted), own].flatMap((entries) => runsOf(entries, kept));
  }

  /** The writes that Redo can take back, oldest first, with the paths that their files have now. */
  undos(): Write[] {
    const all = [...this.names].flatMap(([path, name]) =>
      entriesOf(name).flatMap(({ undos }) => undos.map((undo) => ({ ...undo, path }))),
    );
    return all.sort((a, b) => a.index - b.index).map(({ write, path }) => ({ ...write, path }));
  }

  add(change: Change): void {
    const entry = { change, marks: [], sealed: false, undos: [] };
    this.touch(change.path).own.push(entry);
    this.byId.set(change.id, entry);
  }

  /** @param undo the write that the mark completes */
  mark({ op, path, mark, steps }: Mark, lastSeen: number, undo?: Omit<Undo, 'marked'>): void {
    this.touch(path);
    for (const { step, parts, done } of steps) {
      const entry = this.byId.get(step);
      if (!entry) continue;
      entry.marks.push({ op, mark, parts, done, lastSeen });
      entry.sealed = true;
    }
    if (!undo) return;
    // After a kill the mark may name fewer steps than were meant.
    const meant = undo.write.next?.type === 'mark' ? undo.write.next.steps : steps;
    const marked = meant.flatMap(({ step }) => this.byId.get(step) ?? []);
    marked.at(-1)?.undos.push({ ...undo, marked });
  }

  redo({ op, path }: Redo): void {
    if (!this.names.has(path)) return;
    for (const entry of entriesOf(this.touch(path))) {
      const cancelled = entry.undos.filter(({ write }) => write.op === op);
      entry.undos = entry.undos.filter(({ write }) => write.op !== op);
      for (const each of cancelled.flatMap(({ marked }) => marked)) cancelMark(each, op);
    }
  }

  unmark({ op, path }: { op: string; path: string }): void {
    for (const entry of entriesOf(this.touch(path))) cancelMark(entry, op);
  }

  move(move: Move): void {
    const { from, to } = move;
    for (const path of this.paths()) {
      if (path === from || !isAtOrBelow(from, path)) continue;
      // A folder takes along even the names of its deleted files.
      const source = this.touch(path);
      for (const entries of [...source.replaced, source.own]) this.arrive(pathAfter(move, path), entries);
      [source.replaced, source.own] = [[], []];
    }
    const leaving = this.leave(from);
    if (leaving.length > 0 || this.names.has(to)) this.arrive(to, leaving);
  }

  private leave(path: string): Entry[] {
    if (!this.names.has(path)) return [];
    const name = this.touch(path);
    const { own } = name;
    // The session's file is gone, so the one that moves is another.
    if (endsDeleted(own) && !own.at(-1)?.marks.some(({ mark }) => mark === 'undone')) return [];
    name.own = name.replaced.pop() ?? [];
    return own;
  }

  private arrive(path: string, entries: Entry[]): void {
    const name = this.touch(path);
    if (name.own.length > 0) name.replaced.push(name.own);
    name.own = entries;
  }

  private touch(path: string): Name {
    const name = this.names.get(path) ?? { own: [], replaced: [], revision: 0 };
    this.names.set(path, name);
    name.revision++;
    return name;
  }
}

function runsOf(entries: Entry[], kept: boolean): Run[] {
  const runs: { first: Change; last: Entry }[] = [];
  for (const entry of entries) {
    const { turn, owner, before } = entry.change;
    const run = runs.at(-1);
    const previous = run?.last.change;
    const follows = previous?.turn === turn && previous.owner === owner && sameState(previous.after, before);
    if (run && follows && !run.last.sealed) run.last = entry;
    else runs.push({ first: entry.change, last: entry });
  }
  return runs.flatMap(({ first: { before }, last: { change, marks } }) => {
    const { id, turn, owner, after } = change;
    if (sameState(before, after)) return [];
    const closed = marks.some(({ done }) => done) && !(kept && marks.some(({ mark }) => mark === 'kept'));
    // A rewind marks kept parts again, and the later mark holds.
    const marked = new Map(
      marks.flatMap(({ parts, mark, lastSeen }) => parts.map((part) => [keyOf(part), { part, mark, lastSeen }])),
    );
    return { id, turn, owner, before, after, marked: [...marked.values()], open: !closed };
  });
}
