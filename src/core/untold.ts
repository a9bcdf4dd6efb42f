// What has happened behind the agent's back, to be told with the next prompt. A fold of the journal.
import type { JournalRecord } from './journal';

export class Untold {
  /** Files in which the user undid something. */
  readonly undone = new Set<string>();
  /** Files of which the agent was told that, and in which its work is back. */
  readonly redone = new Set<string>();
  notes: string[] = [];
  /** What was told in each turn, in order. A rewind makes the agent forget it. */
  private told: { turn: string; undone: string[] }[] = [];

  get isEmpty(): boolean {
    return this.undone.size + this.redone.size + this.notes.length === 0;
  }

  apply(record: JournalRecord): void {
    if (record.type === 'note') {
      this.notes.push(record.text);
    } else if (record.type === 'undone') {
      for (const path of record.paths) if (!this.redone.delete(path)) this.undone.add(path);
    } else if (record.type === 'redone') {
      for (const path of record.paths) if (!this.undone.delete(path)) this.redone.add(path);
    } else if (record.type === 'turn-start') {
      this.told.push({ turn: record.turn, undone: [] });
    } else if (record.type === 'told') {
      const current = this.told.at(-1);
      if (current) current.undone = [...this.undone];
      this.undone.clear();
      this.redone.clear();
      this.notes = [];
    } else if (record.type === 'rewind' && record.conversation) {
      const from = this.told.findIndex(({ turn }) => turn === record.turn);
      for (const { undone } of from === -1 ? [] : this.told.slice(from))
        for (const path of undone) this.undone.add(path);
      this.notes = [];
    } else if (record.type === 'unrewind') {
      this.notes = [];
    }
  }
}
