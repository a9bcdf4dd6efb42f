// What has happened behind the agent's back, to be told with the next prompt. A fold of the journal.
// Undos are facts about the disk and only pile up. What the agent has heard belongs to its conversation, and goes back
// and forth with it.
import type { JournalRecord } from './journal';

export interface News {
  notes: string[];
  /** Files with changes from turns that the agent no longer remembers. */
  diverged: string[];
  /** Files in which the user undid something. */
  undone: string[];
  /** Files of which the agent was told that, and in which its work is back. */
  redone: string[];
}

interface Knowledge extends Pick<News, 'notes' | 'diverged'> {
  /** How many of the Undos and Redos the agent has heard of. */
  heard: number;
}

export const isNews = ({ notes, diverged, undone, redone }: News): boolean =>
  notes.length + diverged.length + undone.length + redone.length > 0;

export class Untold {
  private readonly writes: Extract<JournalRecord, { type: 'undone' | 'redone' }>[] = [];
  private now: Knowledge = { heard: 0, notes: [], diverged: [] };
  /** As it stood before each turn, and before each rewind. */
  private readonly earlier = new Map<string, Knowledge>();
  /** What the running agent was told with its prompt. */
  private lastTold: Knowledge | undefined;
  private firstTurn: string | undefined;
  private inherited = false;

  /** @param turn what there is to tell an agent that is taken back to before this turn */
  news(turn?: string): News {
    const { heard, notes, diverged } = turn === undefined ? this.now : this.before(turn);
    return { notes, diverged, ...this.writesFrom(heard) };
  }

  /** What an agent which left at this turn has not heard of. With no turn, one that is new. */
  missedSince(turn?: string): News {
    const { heard = 0, notes = [], diverged = [] } = this.earlier.get(turn ?? '') ?? {};
    return { notes, diverged, ...this.writesFrom(heard) };
  }

  private writesFrom(heard: number): Pick<News, 'undone' | 'redone'> {
    const undos = new Map<string, Set<string | undefined>>();
    const redone = new Set<string>();
    for (const { type, op, paths } of this.writes.slice(heard)) {
      for (const path of paths) {
        if (type === 'undone') undos.set(path, (undos.get(path) ?? new Set()).add(op));
        else if (!undos.get(path)?.delete(op)) redone.add(path);
      }
    }
    const undone = [...undos].flatMap(([path, ops]) => (ops.size > 0 ? path : []));
    return { undone, redone: [...redone].filter((path) => !undos.get(path)?.size) };
  }

  apply(record: JournalRecord): void {
    const { now } = this;
    switch (record.type) {
      case 'undone':
      case 'redone':
        this.writes.push(record);
        break;
      case 'note':
        this.now = { ...now, notes: [...now.notes, record.text] };
        break;
      case 'diverged':
        this.now = { ...now, diverged: [...new Set([...now.diverged, ...record.paths])] };
        break;
      case 'rewind-files': {
        const back = new Set(record.paths);
        this.now = { ...now, diverged: now.diverged.filter((path) => !back.has(path)) };
        break;
      }
      case 'unheard': {
        const { heard, notes, diverged } = this.lastTold ?? { ...now, notes: [], diverged: [] };
        this.now = { heard, notes: [...notes, ...now.notes], diverged: [...new Set([...diverged, ...now.diverged])] };
        break;
      }
      case 'handoff':
      case 'turn-end':
        this.lastTold = undefined;
        break;
      case 'told':
        this.lastTold = now;
        this.now = { heard: this.writes.length, notes: [], diverged: [] };
        break;
      case 'history':
        this.inherited = record.items.length > 0;
        break;
      case 'turn-start':
        this.firstTurn ??= record.turn;
        this.earlier.set(record.turn, now);
        break;
      case 'rewind':
        if (!record.conversation) break;
        this.earlier.set(record.op, now);
        this.now = this.before(record.turn);
        break;
      case 'unrewind':
        this.now = this.earlier.get(record.op) ?? now;
        break;
      default:
    }
  }

  private before(turn: string): Knowledge {
    // A prompt that a fork inherited is older than all of the fork's own turns.
    const known = this.earlier.get(turn) ?? this.earlier.get(this.firstTurn ?? '') ?? this.now;
    // An agent that has done nothing has had nothing undone.
    return turn === this.firstTurn && !this.inherited ? { ...known, heard: this.writes.length } : known;
  }
}
