// Who changed what in one folder, and what became of it. Append-only; writers hold the folder's lock.
import { AppendLog } from '../runtime/append-log';
import { Pace } from '../runtime/pace';
import { History, type Run } from './history';
import { isAdoption, isWhole, type Applied, type LedgerRecord, type TurnRef, type Write } from './records';

const LEDGER = { format: 'hitch-ledger', version: 1 };

export class Ledger {
  readonly records: LedgerRecord[] = [];
  /** A turn that has not ended: it is running, or a crash cut it off. */
  openTurn: TurnRef | undefined;
  /** The file was deleted or cut short while this window had it open. Whoever tells the user resets this. */
  shrunk = false;
  private lastId = 0;
  private reported = 0;
  private readonly log: AppendLog<LedgerRecord>;
  private readonly sessions = new Map<string, History>();
  /** By session, then by Keep and path. */
  private readonly applied = new Map<string, Map<string, Write>>();

  constructor(file: string) {
    this.log = new AppendLog(file, LEDGER, isWhole);
  }

  /** Takes in what other windows have written. */
  refresh(): void {
    this.followFile();
    for (const record of this.log.readNew()) this.apply(record);
  }

  /** Like `refresh`, with rests: a new window has all of a long ledger to read. */
  async catchUp(): Promise<void> {
    const pace = new Pace();
    this.followFile();
    for (let more = true; more;) {
      const piece = this.log.readPiece();
      for (const record of piece.records) this.apply(record);
      more = piece.more;
      if (more && pace.due) await pace.rest();
    }
  }

  /** For the holder of the lock: a record that lacks only its newline counts from now on. */
  closeLine(): void {
    for (const record of this.log.closeLine()) this.apply(record);
  }

  /** How many unreadable lines the user has not been told of. */
  get unreported(): number {
    return Math.max(0, this.log.damaged - this.reported);
  }

  markReported(): void {
    if (this.unreported > 0) this.append([{ type: 'damage', lines: this.log.damaged }]);
    this.shrunk = false;
  }

  append(records: LedgerRecord[]): void {
    if (records.length === 0) return;
    for (const record of [...this.log.append(records), ...records]) this.apply(record);
  }

  /** A write that is under way in another window, or that a kill cut off. */
  get unfinishedWrite(): Write | undefined {
    const last = this.records.at(-1);
    return last?.type === 'write' && last.next ? last : undefined;
  }

  nextId(): number {
    return ++this.lastId;
  }

  sessionIds(): string[] {
    return [...this.sessions.keys()];
  }

  /** The files in which the session has open parts, on disk or not. */
  openPaths(session: string, kept = false): string[] {
    const paths = this.sessions.get(session)?.paths() ?? [];
    return paths.filter((path) => this.openRuns(session, path, kept).length > 0);
  }

  /** Changes whenever `openRuns` may. */
  revision(session: string, path: string): number {
    return this.sessions.get(session)?.revision(path) ?? 0;
  }

  /** Oldest first. @param kept those with kept parts too */
  openRuns(session: string, path: string, kept = false): Run[] {
    return this.runs(session, path, kept).filter(({ open }) => open);
  }

  /**
   * The runs other than `reviewed` that have moved its lines and may move them again: open ones, and those that
   * were undone after a later one had been made.
   */
  runsAround(session: string, path: string, reviewed: Run[]): Run[] {
    const around: Run[] = [];
    let next = Infinity;
    for (const run of this.runs(session, path, false).reverse()) {
      const own = reviewed.some(({ id }) => id === run.id);
      const late = run.marked.some(({ mark, lastSeen = 0 }) => mark === 'undone' && lastSeen >= next);
      if (!own && !run.open && !late) continue;
      if (!own) around.push(run);
      next = run.id;
    }
    return around;
  }

  /** The session's writes that Redo can take back, oldest first, with the paths that their files have now. */
  undoWrites(session: string): Write[] {
    return this.sessions.get(session)?.undos() ?? [];
  }

  /** The writes that have brought an isolated session's work here, and have not been taken back. */
  appliedWrites(session: string): Write[] {
    return [...(this.applied.get(session)?.values() ?? [])];
  }

  /** All windows must go by the same records. */
  private followFile(): void {
    if (!this.log.isGone()) return;
    this.log.restart();
    this.sessions.clear();
    this.applied.clear();
    [this.records.length, this.reported, this.openTurn, this.shrunk] = [0, 0, undefined, true];
  }

  private runs(session: string, path: string, kept: boolean): Run[] {
    return this.sessions.get(session)?.runs(path, kept) ?? [];
  }

  private history(session: string): History {
    const history = this.sessions.get(session) ?? new History();
    this.sessions.set(session, history);
    return history;
  }

  private noteApplied({ type, op, session, path }: Applied): void {
    const writes = this.applied.get(session) ?? new Map<string, Write>();
    const write = this.records.at(-2);
    this.applied.set(session, writes);
    if (type === 'unapplied') writes.delete(`${op} ${path}`);
    else if (write?.type === 'write' && write.op === op) writes.set(`${op} ${path}`, write);
  }

  private apply(record: LedgerRecord): void {
    this.records.push(record);
    switch (record.type) {
      case 'turn-start':
        this.openTurn = { session: record.session, turn: record.turn };
        break;
      case 'turn-end':
        if (this.openTurn?.turn === record.turn) this.openTurn = undefined;
        break;
      case 'change':
        this.lastId = Math.max(this.lastId, record.id);
        if (record.owner !== 'user') this.history(record.session).add(record);
        break;
      case 'mark': {
        const write = this.records.at(-2);
        const completes = write?.type === 'write' && write.op === record.op;
        const undo = completes ? { write, index: this.records.length } : undefined;
        this.history(record.session).mark(record, this.lastId, undo);
        break;
      }
      case 'redo':
        for (const history of this.sessions.values()) history.redo(record);
        break;
      case 'applied':
      case 'unapplied':
        if (!isAdoption(record.op)) this.noteApplied(record);
        break;
      case 'unmark':
        this.sessions.get(record.session)?.unmark(record);
        break;
      case 'move':
        for (const history of this.sessions.values()) history.move(record);
        break;
      case 'released':
        this.sessions.delete(record.session);
        break;
      case 'damage':
        this.reported = record.lines;
        break;
      default:
    }
  }
}
