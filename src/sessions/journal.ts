// A session's journal on disk, and the transcript folded from it. Nothing is shown before it is written.
import { join } from 'node:path';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { Patch } from '../core/items';
import { JOURNAL_VERSION, type JournalRecord } from '../core/journal';
import type { Log } from '../core/log';
import type { Redactor } from '../core/redact';
import { Transcript } from '../core/transcript';
import { AppendLog } from '../runtime/append-log';

/** Streamed events are gathered for this long: about two frames. */
const BATCH_MS = 30;

export class Journal {
  readonly transcript = new Transcript();
  readonly patched = new Emitter<Patch[]>();
  /** The items were replaced, which no patch can say. */
  readonly replaced = new Emitter();
  private readonly file: AppendLog<JournalRecord>;
  private batch: JournalRecord[] = [];
  private timer: NodeJS.Timeout | undefined;
  /** Shown but not on disk: the records of a draft, or those that a full disk refused. */
  private unwritten: JournalRecord[] = [];
  private failing = false;

  /** @param draft nothing is written until `persist` is called @throws if the journal is from a newer version */
  constructor(
    dir: string,
    private readonly redactor: Redactor,
    private readonly log: Log,
    public draft = false,
  ) {
    this.file = new AppendLog(join(dir, 'journal.jsonl'), { format: 'hitch-journal', version: JOURNAL_VERSION });
    this.refresh();
    if (this.file.damaged > 0) log.warn(`${this.file.damaged} damaged line(s) in ${this.file.file} were passed over.`);
  }

  /** Takes in what another window has written. */
  refresh(): void {
    this.show(this.file.readNew());
  }

  persist(): void {
    this.draft = false;
    this.flush();
  }

  add(record: JournalRecord): void {
    this.stream(record);
    this.flush();
  }

  /** Like `add`, but in a batch with what follows. */
  stream(record: JournalRecord): void {
    const last = this.batch.at(-1);
    if ('delta' in record && last && 'delta' in last && last.type === record.type && last.id === record.id) {
      last.delta += record.delta;
    } else {
      this.batch.push({ ...record });
    }
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    // A path or an id that happens to hold a secret must still work.
    const records = this.batch.map((r) => (r.type === 'created' || r.type === 'thread' ? r : this.redactor.value(r)));
    this.batch = [];
    this.unwritten = this.unwritten.concat(records);
    const { missed = [], warning = [] } = this.draft || this.unwritten.length === 0 ? {} : this.write();
    this.show([...missed, ...records, ...warning]);
  }

  private write(): { missed?: JournalRecord[]; warning?: JournalRecord[] } {
    try {
      const missed = this.file.append(this.unwritten);
      [this.unwritten, this.failing] = [[], false];
      return { missed };
    } catch (error) {
      if (this.failing) return {};
      this.failing = true;
      const text = `This conversation cannot be saved (${messageOf(error)}). Hitch keeps trying while the window is open.`;
      this.log.error(text);
      return { warning: [{ type: 'notice', level: 'warning', text }] };
    }
  }

  private show(records: JournalRecord[]): void {
    const { epoch } = this.transcript;
    const patches = records.flatMap((record) => this.transcript.apply(record));
    if (this.transcript.epoch !== epoch) this.replaced.fire();
    else if (patches.length > 0) this.patched.fire(patches);
  }
}
