// The rows that one agent writes in one turn. Its ids mean nothing to the next agent.
import { isAside, type Item, type Nesting } from './items';
import type { JournalRecord } from './journal';
import type { Rows } from './rows';

type ItemOf<K extends Item['kind']> = Extract<Item, { kind: K }>;

export class AgentRows {
  /** The index of the row for each id. */
  private readonly indexes = new Map<string, number>();

  constructor(private readonly rows: Rows) {}

  /** Whether the agent has done anything with its prompt. */
  get answered(): boolean {
    return [...this.indexes.values()].some((index) => !isAside(this.rows.items[index]));
  }

  /** Whether its harness, at least, has the prompt. */
  get reached(): boolean {
    return this.indexes.has('retry') || this.answered;
  }

  apply(record: JournalRecord): void {
    switch (record.type) {
      case 'text':
      case 'thinking':
        if (!this.append(`${record.type}:${record.id}`, record.delta) && record.delta) {
          const item = { kind: record.type, text: record.delta, ...this.nesting(record.parent) };
          this.put(`${record.type}:${record.id}`, item);
        }
        break;
      case 'tool-start':
        if (!this.update('tool', record.id, () => ({ call: record.call }))) {
          const nested = this.nesting(record.parent);
          this.put(`tool:${record.id}`, { kind: 'tool', call: record.call, status: 'running', output: '', ...nested });
        }
        break;
      case 'tool-output':
        this.append(`tool:${record.id}`, record.delta);
        break;
      case 'tool-end': {
        const { status, output, exitCode } = record;
        this.update('tool', record.id, (item) => ({ status, output: output ?? item.output, exitCode }));
        break;
      }
      case 'output-file':
        this.update('tool', record.id, () => ({ outputFile: { file: record.file, bytes: record.bytes } }));
        break;
      case 'output-tail':
        this.update('tool', record.id, () => ({ tail: record.text }));
        break;
      case 'tool-diffs':
        this.update('tool', record.id, () => ({ diffs: record.diffs }));
        break;
      case 'approval':
        this.put(`approval:${record.request.id}`, { kind: 'approval', request: record.request });
        break;
      case 'approval-end':
        this.update('approval', record.id, () => ({ outcome: record.outcome, remark: record.remark }));
        break;
      case 'question':
        this.put(`question:${record.id}`, { kind: 'question', id: record.id, questions: record.questions, open: true });
        break;
      case 'question-end':
        this.update('question', record.id, () => ({ open: false, answers: record.answers }));
        break;
      case 'plan':
        this.put('todos', { kind: 'todos', todos: record.todos }, true);
        break;
      case 'retry': {
        const text = `Trying again (attempt ${record.attempt}): ${record.reason}`;
        this.put(
          'retry',
          { kind: 'notice', level: 'warning', text },
          this.indexes.get('retry') === this.rows.items.length - 1,
        );
        break;
      }
      default:
    }
  }

  /** Ends what the agent has left open. */
  close(): void {
    const { rows } = this;
    for (const index of this.indexes.values()) {
      const item = rows.items[index];
      if (item?.kind === 'tool' && item.status === 'running') rows.set(index, { ...item, status: 'cancelled' });
      if (item?.kind === 'approval' && !item.outcome) rows.set(index, { ...item, outcome: 'withdrawn' });
      if (item?.kind === 'question' && item.open) rows.set(index, { ...item, open: false });
    }
  }

  private nesting(call: string | undefined): Nesting {
    return call ? { nested: true, parent: this.indexes.get(`tool:${call}`) } : {};
  }

  private put(key: string, item: Item, inPlace = false): void {
    const index = (inPlace ? this.indexes.get(key) : undefined) ?? this.rows.items.length;
    this.indexes.set(key, index);
    this.rows.set(index, item);
  }

  private append(key: string, text: string): boolean {
    const index = this.indexes.get(key);
    if (index !== undefined && text) this.rows.append(index, text);
    return index !== undefined;
  }

  private update<K extends Item['kind']>(kind: K, id: string, change: (item: ItemOf<K>) => Partial<ItemOf<K>>) {
    const index = this.indexes.get(`${kind}:${id}`) ?? -1;
    const item = this.rows.items[index] as ItemOf<K> | undefined;
    if (item) this.rows.set(index, { ...item, ...change(item) });
    return item !== undefined;
  }
}
