// The fold of a journal: the same records always give the same transcript, live or after a reload.
import type { QueuedMessage } from './attachments';
import { applyPatch, isAside, type Item, type Nesting, type Patch } from './items';
import type { Checkpoint, JournalRecord, ReviewComment, Settings, Thread } from './journal';
import { metered, type Meter } from './meter';
import { Untold } from './untold';
import { addUsage, type Usage } from './usage';

type RecordOf<T extends JournalRecord['type']> = Extract<JournalRecord, { type: T }>;
type ItemOf<K extends Item['kind']> = Extract<Item, { kind: K }>;
type History = Omit<RecordOf<'history'>, 'type'>;

interface OpenTurn {
  id: string;
  at: number;
  profile: string;
  usage?: Usage;
  /** The conversation when it began: how many rows it had, and what the agent knew. */
  from: Omit<Checkpoint, 'turn'>;
  /** The index of the row for each of the turn's ids. */
  rows: Map<string, number>;
}

/** A rewind that Redo can take back, with the conversation as it was. */
interface PastRewind {
  at: number;
  /** How many turns the session had run. */
  turnCount: number;
  /** The earlier rewinds whose rows it cut away. */
  covers: string[];
  before?: History;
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
  queue: QueuedMessage[] = [];
  meter: Meter = {};
  title: string | undefined;
  folders: string[] = [];
  createdAt = 0;
  updatedAt = 0;
  settings: Settings | undefined;
  /** While the user has chosen Plan mode: their choice before that, if they had made one. */
  modeBeforePlan: Settings['mode'];
  /** The harness's own conversation that holds this session's history. */
  thread: Thread | undefined;
  readonly untold = new Untold();
  turn: OpenTurn | undefined;
  private patches: Patch[] = [];

  /** Records of a type that this version does not know are passed over. */
  apply(record: JournalRecord): Patch[] {
    this.patches = [];
    this.untold.apply(record);
    this.meter = metered(this.meter, record, this.settings?.profile);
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
        if (this.settings?.mode !== 'plan') this.modeBeforePlan = this.settings?.mode;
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
      case 'queue':
        this.queue = record.messages;
        break;
      case 'steer':
        this.push({ kind: 'steer', text: record.text, attachments: record.attachments });
        break;
      case 'thread-dropped':
        this.thread = undefined;
        break;
      case 'rewind':
        this.rewind(record, record.conversation ? this.before(record.turn) : undefined);
        break;
      case 'rewind-files':
        this.rewindFiles(record);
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
        this.startTurn(record);
        break;
      default:
        this.applyToTurn(record);
    }
  }

  /** The conversation as a rewind or a fork leaves it: up to a prompt, or else all of it but a running turn. */
  before(turn?: string): History | undefined {
    const { items, checkpoints } = this;
    const whole = this.turn?.from ?? { index: items.length, thread: this.thread };
    const point = turn === undefined ? whole : checkpoints.find((checkpoint) => checkpoint.turn === turn);
    if (!point) return undefined;
    const { index, thread } = point;
    return {
      items: items.slice(0, index),
      checkpoints: checkpoints.filter((checkpoint) => checkpoint.index < index),
      thread: thread?.at === undefined ? undefined : { ...thread, fork: true },
    };
  }

  private rewind({ op, at, files }: { op: string; at: number; files: number }, earlier?: History): void {
    const { items, checkpoints, thread } = this;
    const cut = earlier ? items.slice(earlier.items.length) : [];
    const covers = cut.flatMap((item) => (item.kind === 'rewound' ? item.op : []));
    const before = earlier && { items, checkpoints, thread };
    this.rewinds.set(op, { at, turnCount: this.turns.length, covers, before });
    if (earlier) this.replace(earlier);
    this.push({ kind: 'rewound', op, turns: checkpoints.length - this.checkpoints.length, files });
  }

  private rewindFiles({ op, at, paths }: RecordOf<'rewind-files'>): void {
    if (!this.rewinds.has(op)) this.rewind({ op, at, files: 0 });
    const index = this.items.findLastIndex((item) => item.kind === 'rewound' && item.op === op);
    const item = this.items[index];
    if (item?.kind === 'rewound') this.set(index, { ...item, files: item.files + paths.length });
  }

  private unrewind(op: string): void {
    const before = this.rewinds.get(op)?.before;
    this.rewinds.delete(op);
    // The rewind went on in a copy of the thread, so the thread itself is as it was left.
    if (before) this.replace(before);
    // What comes back may hold the rows of rewinds that have been taken back since.
    this.items.forEach((item, index) => {
      if (item.kind !== 'rewound' || this.rewinds.has(item.op)) return;
      this.set(index, { kind: 'notice', level: 'info', text: 'A rewind was taken back.' });
    });
  }

  private replace({ items, checkpoints, thread }: History): void {
    [this.items, this.checkpoints, this.thread] = [[...items], [...checkpoints], thread];
    this.epoch++;
  }

  private startTurn({ turn, at, profile, prompt, attachments }: RecordOf<'turn-start'>): void {
    const from = { index: this.items.length, thread: this.thread };
    this.turn = { id: turn, at, profile, from, rows: new Map() };
    this.updatedAt = at;
    this.turns.push({ id: turn, title: prompt && titleOf(prompt) });
    if (prompt === undefined) return;
    this.checkpoints.push({ turn, ...from });
    this.title ??= titleOf(prompt);
    this.push({ kind: 'prompt', text: prompt, ...(attachments && { attachments }), turn });
  }

  private applyToTurn(record: JournalRecord): void {
    const { turn } = this;
    if (!turn) return;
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

  private endTurn({ rows, profile, usage, at, from }: OpenTurn, record: RecordOf<'turn-end'>): void {
    const { thread } = this;
    const reached = [...rows].some(([key, index]) => key === 'retry' || !isAside(this.items[index]));
    // A harness that died in mid-turn named no new point, and a fork at its last one would leave this turn out.
    if (record.status !== 'completed' && reached && thread && thread === from.thread && !thread.fork) {
      this.thread = { ...thread, at: undefined };
    }
    for (const index of rows.values()) {
      const item = this.items[index];
      if (item?.kind === 'tool' && item.status === 'running') this.set(index, { ...item, status: 'cancelled' });
      if (item?.kind === 'approval' && !item.outcome) this.set(index, { ...item, outcome: 'withdrawn' });
      if (item?.kind === 'question' && item.open) this.set(index, { ...item, open: false });
    }
    const end = record.status === 'failed' ? { status: record.status, error: record.error } : { status: record.status };
    this.push({
      kind: 'end',
      end,
      cut: record.cut,
      planned: record.planned,
      profile,
      usage,
      durationMs: record.at - at,
    });
    this.turn = undefined;
    this.updatedAt = record.at;
  }

  private nesting(call: string | undefined): Nesting {
    return call ? { nested: true, parent: this.turn?.rows.get(`tool:${call}`) } : {};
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
