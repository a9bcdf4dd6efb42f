// The fold of a journal: the same records always give the same transcript, live or after a reload.
import { AgentRows } from './agent-rows';
import type { QueuedMessage } from './attachments';
import type { Item, Patch } from './items';
import type { Checkpoint, JournalRecord, Nature, ReviewComment, Settings, Thread, Threads } from './journal';
import { metered, type Meter } from './meter';
import { Rows } from './rows';
import { adopted, forked, leftFor } from './threads';
import { Untold } from './untold';
import { addUsage, type Usage } from './usage';
import { titleOf } from './wording';

type RecordOf<T extends JournalRecord['type']> = Extract<JournalRecord, { type: T }>;
type History = Omit<RecordOf<'history'>, 'type'>;

/** One profile's part of a turn. */
interface Leg {
  profile: string;
  /** What the agents knew when it began. */
  known: Threads;
  rows: AgentRows;
}

interface OpenTurn extends Leg {
  id: string;
  at: number;
  usage?: Usage;
  /** Set once a delegated session has added to `usage`. */
  ownUsage?: Usage;
  /** The profiles that `usage` is of. */
  spenders: Set<string>;
  /** The conversation when it began: how many rows it had, and what the agent knew. */
  from: Omit<Checkpoint, 'turn'>;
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

export class Transcript {
  /** One for each prompt in `items`. */
  checkpoints: Checkpoint[] = [];
  /** Every turn that the session has run, rewound or not, oldest first. `chosen` is the user's choice of profile. */
  readonly turns: { id: string; title: string | undefined; chosen: string | undefined }[] = [];
  readonly rewinds = new Map<string, PastRewind>();
  /** Counts the times that `items` was replaced. Neither a view nor a running harness outlasts that. */
  epoch = 0;
  grants: string[] = [];
  comments: ReviewComment[] = [];
  queue: QueuedMessage[] = [];
  meter: Meter = {};
  /** A delegated session's structured output, as JSON text. */
  result: string | undefined;
  title: string | undefined;
  folders: string[] = [];
  nature: Nature = {};
  createdAt = 0;
  updatedAt = 0;
  settings: Settings | undefined;
  /** While the user has chosen Plan mode: their choice before that, if they had made one. */
  modeBeforePlan: Settings['mode'];
  threads: Threads = {};
  /** The size of each profile's context window, as last reported. */
  readonly windows = new Map<string, number>();
  readonly untold = new Untold();
  turn: OpenTurn | undefined;
  private readonly rows = new Rows();

  get items(): Item[] {
    return this.rows.items;
  }

  /** The harness's own conversation that holds this session's history. */
  get thread(): Thread | undefined {
    return this.threads.thread;
  }

  /** Records of a type that this version does not know are passed over. */
  apply(record: JournalRecord): Patch[] {
    this.untold.apply(record);
    this.meter = metered(this.meter, record, this.settings?.profile);
    this.applyToSession(record);
    return this.rows.takePatches();
  }

  private applyToSession(record: JournalRecord): void {
    switch (record.type) {
      case 'created': {
        const { folders, at, copy, parent, readOnly, delegated, verify } = record;
        [this.folders, this.createdAt, this.updatedAt] = [folders, at, at];
        this.nature = { copy, parent, readOnly, delegated, verify };
        break;
      }
      case 'title':
        this.title = record.title;
        break;
      case 'settings':
        if (this.settings?.mode !== 'plan') this.modeBeforePlan = this.settings?.mode;
        this.settings = record.settings;
        break;
      case 'thread':
        this.threads = adopted(this.threads, record);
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
      case 'result':
        this.result = record.json;
        break;
      case 'steer':
        this.rows.push({ kind: 'steer', text: record.text, attachments: record.attachments });
        break;
      case 'thread-dropped':
        this.threads = {};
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
        this.rows.push({ kind: 'notice', level: record.level, text: record.text });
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
    const whole = this.turn?.from ?? { index: items.length, ...this.threads };
    const point = turn === undefined ? whole : checkpoints.find((checkpoint) => checkpoint.turn === turn);
    if (!point) return undefined;
    const { index } = point;
    return {
      items: items.slice(0, index),
      checkpoints: checkpoints.filter((checkpoint) => checkpoint.index < index),
      ...forked(point),
    };
  }

  private rewind({ op, at, files }: { op: string; at: number; files: number }, earlier?: History): void {
    const { items, checkpoints, threads } = this;
    const cut = earlier ? items.slice(earlier.items.length) : [];
    const covers = cut.flatMap((item) => (item.kind === 'rewound' ? item.op : []));
    const before = earlier && { items, checkpoints, ...threads };
    this.rewinds.set(op, { at, turnCount: this.turns.length, covers, before });
    if (earlier) this.replace(earlier);
    this.rows.push({ kind: 'rewound', op, turns: checkpoints.length - this.checkpoints.length, files });
  }

  private rewindFiles({ op, at, paths }: RecordOf<'rewind-files'>): void {
    if (!this.rewinds.has(op)) this.rewind({ op, at, files: 0 });
    const index = this.items.findLastIndex((item) => item.kind === 'rewound' && item.op === op);
    const item = this.items[index];
    if (item?.kind === 'rewound') this.rows.set(index, { ...item, files: item.files + paths.length });
  }

  private unrewind(op: string): void {
    const before = this.rewinds.get(op)?.before;
    this.rewinds.delete(op);
    // The rewind went on in a copy of the thread, so the thread itself is as it was left.
    if (before) this.replace(before);
    // What comes back may hold the rows of rewinds that have been taken back since.
    this.items.forEach((item, index) => {
      if (item.kind !== 'rewound' || this.rewinds.has(item.op)) return;
      this.rows.set(index, { kind: 'notice', level: 'info', text: 'A rewind was taken back.' });
    });
  }

  private replace({ items, checkpoints, thread, parked }: History): void {
    [this.rows.items, this.checkpoints] = [[...items], [...checkpoints]];
    this.threads = { thread, ...(parked && { parked }) };
    this.epoch++;
  }

  private startTurn({ turn, at, profile, prompt, attachments }: RecordOf<'turn-start'>): void {
    const from = { index: this.items.length, ...this.threads };
    this.threads = leftFor(this.threads, profile, { seen: from.index, turn });
    this.turn = { id: turn, at, from, spenders: new Set(), ...this.legOf(profile) };
    this.updatedAt = at;
    this.turns.push({ id: turn, title: prompt && titleOf(prompt), chosen: this.settings?.profile });
    if (prompt === undefined) return;
    this.checkpoints.push({ turn, ...from });
    this.title ??= titleOf(prompt);
    this.rows.push({ kind: 'prompt', text: prompt, ...(attachments && { attachments }), turn });
  }

  private legOf(profile: string): Leg {
    return { profile, known: this.threads, rows: new AgentRows(this.rows) };
  }

  private applyToTurn(record: JournalRecord): void {
    const { turn } = this;
    if (!turn) return;
    switch (record.type) {
      case 'usage':
        this.spend(turn, record);
        break;
      case 'limits':
        if (record.context?.size) this.windows.set(turn.profile, record.context.size);
        break;
      case 'unheard':
        this.threads = turn.known;
        break;
      case 'handoff':
        this.handOff(turn, record);
        break;
      case 'turn-end':
        this.endTurn(turn, record);
        break;
      default:
        turn.rows.apply(record);
    }
  }

  private spend(turn: OpenTurn, record: RecordOf<'usage'>): void {
    if ('delegated' in record) turn.ownUsage ??= turn.usage ?? {};
    else {
      turn.ownUsage &&= addUsage(turn.ownUsage, record.usage);
      turn.spenders.add(turn.profile);
    }
    turn.usage = addUsage(turn.usage, record.usage);
  }

  private handOff(turn: OpenTurn, { from, to, why }: RecordOf<'handoff'>): void {
    this.endLeg(turn, false);
    const seen = turn.rows.answered ? this.items.length : turn.from.index;
    this.threads = leftFor(this.threads, to, { seen, turn: turn.id });
    this.rows.push({ kind: 'handoff', from, to, ...(why && { why }) });
    Object.assign(turn, this.legOf(to));
  }

  private endLeg({ rows, known }: Leg, completed: boolean): void {
    const { thread } = this;
    // A harness that died in mid-turn named no new point, and a fork at its last one would leave this turn out.
    if (!completed && rows.reached && thread && thread === known.thread && !thread.fork) {
      this.threads = { ...this.threads, thread: { ...thread, at: undefined } };
    }
    rows.close();
  }

  private endTurn(turn: OpenTurn, record: RecordOf<'turn-end'>): void {
    const { profile, usage, ownUsage, at } = turn;
    const { cut, planned, changed, check } = record;
    this.endLeg(turn, record.status === 'completed');
    const end = record.status === 'failed' ? { status: record.status, error: record.error } : { status: record.status };
    const durationMs = record.at - at;
    const earlier = [...turn.spenders].filter((each) => each !== profile);
    const more = { ...(changed && { changed }), ...(check && { check }), ...(earlier.length > 0 && { earlier }) };
    this.rows.push({
      kind: 'end',
      end,
      cut,
      planned,
      profile,
      usage,
      ...(ownUsage && { ownUsage }),
      durationMs,
      ...more,
    });
    this.turn = undefined;
    this.updatedAt = record.at;
  }
}
