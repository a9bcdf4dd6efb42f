// The fold of a journal: the same records always give the same transcript, live or after a reload.
import { applyPatch, type Item, type Patch } from './items';
import type { Checkpoint, JournalRecord, ReviewComment, Settings, Thread } from './journal';
import { Untold } from './untold';
import { addUsage, type Usage } from './usage';

type RecordOf<T extends JournalRecord['type']> = Extract<JournalRecord, { type: T }>;
type ItemOf<K extends Item['kind']> = Extract<Item, { kind: K }>;

interface OpenTurn {
  id: string;
  at: number;
  profile: string;
  usage?: Usage;
  /** The index of the row for each of the turn's ids. */
  rows: Map<string, number>;
}

/** A rewind that Redo can take back, with the conversation as it was. */
interface PastRewind {
  at: number;
  before?: { items: Item[]; checkpoints: Checkpoint[]; thread: Thread | undefined };
}

const TITLE_LENGTH = 60;

function titleOf(prompt: string): string {
  const letters = [...prompt.trim().slice(0, 1000).replace(/\s+/g, ' ')];
  return letters.length > TITLE_LENGTH ? `${letters.slice(0, TITLE_LENGTH).join('').trimEnd()}…` : letters.join('');
}

export class Transcript {
  items: Item[] = [];
  /** One for each prompt in `items`. */
  checkpoints: Checkpoint[] = [];
  /** Every turn that the session has run, rewound or not, oldest first. */
  readonly turns: { id: string; title: string | undefined }[] = [];
  readonly rewinds = new Map<string, PastRewind>();
  /** Counts the times that `items` was replaced. Neither a view nor a running harness outlasts that. */
  epoch = 0;
  grants: string[] = [];
  comments: ReviewComment[] = [];
  title: string | undefined;
  folders: string[] = [];
  createdAt = 0;
  updatedAt = 0;
  settings: Settings | undefined;
  /** The harness's own conversation that holds this session's history. */
  thread: Thread | undefined;
  readonly untold = new Untold();
  turn: OpenTurn | undefined;
  private patches: Patch[] = [];

  /** Records of a type that this version does not know are passed over. */
  apply(record: JournalRecord): Patch[] {
    this.patches = [];
    this.untold.apply(record);
    this.applyToSession(record);
    return this.patches;
  }

  private applyToSession(record: JournalRecord): void {
    switch (record.type) {
      case 'created':
        [this.folders, this.createdAt, this.updatedAt] = [record.folders, record.at, record.at];
        break;
      case 'title':
        this.title = record.title;
        break;
      case 'settings':
        this.settings = record.settings;
        break;
      case 'thread':
        this.thread = record;
        break;
      case 'grants':
        this.grants = record.keys;
        break;
      case 'comments':
        this.comments = record.comments;
        break;
      case 'rewind':
        this.rewind(record);
        break;
      case 'unrewind':
        this.unrewind(record.op);
        break;
      case 'history':
        this.replace(record);
        break;
      case 'notice':
        this.push({ kind: 'notice', level: record.level, text: record.text });
        break;
      case 'turn-start':
        this.turn = { id: record.turn, at: record.at, profile: record.profile, rows: new Map() };
        this.updatedAt = record.at;
        this.turns.push({ id: record.turn, title: record.prompt && titleOf(record.prompt) });
        if (record.prompt === undefined) break;
        this.checkpoints.push({ turn: record.turn, index: this.items.length, thread: this.thread });
        this.title ??= titleOf(record.prompt);
        this.push({ kind: 'prompt', text: record.prompt, turn: record.turn });
        break;
      default:
        this.applyToTurn(record);
    }
  }

  /** The conversation up to a prompt, as a rewind or a fork leaves it. */
  before(turn: string): Omit<RecordOf<'history'>, 'type'> | undefined {
    const at = this.checkpoints.findIndex((checkpoint) => checkpoint.turn === turn);
    const { index, thread } = this.checkpoints[at] ?? {};
    if (index === undefined) return undefined;
    const fork = thread?.at === undefined ? undefined : { ...thread, fork: true };
    return { items: this.items.slice(0, index), checkpoints: this.checkpoints.slice(0, at), thread: fork };
  }

  private rewind({ op, at, turn, conversation, files }: RecordOf<'rewind'>): void {
    const { items, checkpoints, thread } = this;
    const earlier = conversation ? this.before(turn) : undefined;
    this.rewinds.set(op, { at, before: earlier && { items, checkpoints, thread } });
    if (earlier) this.replace(earlier);
    this.push({ kind: 'rewound', op, turns: checkpoints.length - this.checkpoints.length, files });
  }

  private unrewind(op: string): void {
    const before = this.rewinds.get(op)?.before;
    this.rewinds.delete(op);
    // The thread may have gone on since, in the conversation that a later Redo brought back.
    if (before)
      this.replace({
        ...before,
        thread: before.thread?.at === undefined ? before.thread : { ...before.thread, fork: true },
      });
    const index = this.items.findIndex((item) => item.kind === 'rewound' && item.op === op);
    if (index !== -1) this.set(index, { kind: 'notice', level: 'info', text: 'A rewind was taken back.' });
  }

  private replace({ items, checkpoints, thread }: Omit<RecordOf<'history'>, 'type'>): void {
    [this.items, this.checkpoints, this.thread] = [[...items], [...checkpoints], thread];
    this.epoch++;
  }

  private applyToTurn(record: JournalRecord): void {
    const { turn } = this;
    if (!turn) return;
    switch (record.type) {
      case 'text':
      case 'thinking':
        if (!this.append(`${record.type}:${record.id}`, record.delta) && record.delta) {
          const item = { kind: record.type, text: record.delta, ...(record.parent && { nested: true }) };
          this.put(`${record.type}:${record.id}`, item);
        }
        break;
      case 'tool-start':
        if (!this.update('tool', record.id, () => ({ call: record.call }))) {
          const nested = record.parent ? { nested: true } : {};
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
        this.put('retry', { kind: 'notice', level: 'warning', text }, turn.rows.get('retry') === this.items.length - 1);
        break;
      }
      case 'usage':
        turn.usage = addUsage(turn.usage, record.usage);
        break;
      case 'turn-end':
        this.endTurn(turn, record);
        break;
      default:
    }
  }

  private endTurn({ rows, profile, usage, at }: OpenTurn, record: RecordOf<'turn-end'>): void {
    for (const index of rows.values()) {
      const item = this.items[index];
      if (item?.kind === 'tool' && item.status === 'running') this.set(index, { ...item, status: 'cancelled' });
      if (item?.kind === 'approval' && !item.outcome) this.set(index, { ...item, outcome: 'withdrawn' });
      if (item?.kind === 'question' && item.open) this.set(index, { ...item, open: false });
    }
    const end = record.status === 'failed' ? { status: record.status, error: record.error } : { status: record.status };
    this.push({ kind: 'end', end, cut: record.cut, profile, usage, durationMs: record.at - at });
    this.turn = undefined;
    this.updatedAt = record.at;
  }

  private emit(patch: Patch): void {
    applyPatch(this.items, patch);
    this.patches.push(patch);
  }

  private set(index: number, item: Item): void {
    this.emit({ op: 'set', index, item });
  }

  private push(item: Item): void {
    this.set(this.items.length, item);
  }

  private put(key: string, item: Item, inPlace = false): void {
    const index = (inPlace ? this.turn?.rows.get(key) : undefined) ?? this.items.length;
    this.turn?.rows.set(key, index);
    this.set(index, item);
  }

  private append(key: string, text: string): boolean {
    const index = this.turn?.rows.get(key);
    if (index !== undefined && text) this.emit({ op: 'append', index, text });
    return index !== undefined;
  }

  private update<K extends Item['kind']>(kind: K, id: string, change: (item: ItemOf<K>) => Partial<ItemOf<K>>) {
    const index = this.turn?.rows.get(`${kind}:${id}`) ?? -1;
    const item = this.items[index] as ItemOf<K> | undefined;
    if (item) this.set(index, { ...item, ...change(item) });
    return item !== undefined;
  }
}
