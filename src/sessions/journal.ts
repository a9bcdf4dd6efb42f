// A session's journal on disk, and the transcript folded from it. Nothing is shown before it is written, unless the
// disk refuses it. Then it waits in memory, and the chat says so.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { Patch } from '../core/items';
import { JOURNAL_VERSION, type JournalRecord } from '../core/journal';
import type { Log } from '../core/log';
import { plural } from '../core/plural';
import type { Redactor } from '../core/redact';
import { Transcript } from '../core/transcript';
import { AppendLog } from '../runtime/append-log';
import { isWhole, recordsOf, replay } from './replay';

/** Streamed events are gathered for this long: about two frames. */
const BATCH_MS = 30;
/** Words after so long a silence are shown at once. */
const SILENCE_MS = 250;
const RETRY_MS = 2000;

export const journalPath = (dir: string): string => join(dir, 'journal.jsonl');

export const journalFile = (dir: string): AppendLog<JournalRecord> =>
  new AppendLog(journalPath(dir), { format: 'hitch-journal', version: JOURNAL_VERSION }, isWhole);

const warning = (text: string): JournalRecord => ({ type: 'notice', level: 'warning', text });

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
  /** Set while writing fails. */
  private retry: NodeJS.Timeout | undefined;
  /** How many damaged lines the chat has owned up to. */
  private reported = 0;
  private overtaken = false;
  private lastWords = 0;

  /** @param draft nothing is written until `persist` is called @throws if the journal is from a newer version */
  constructor(
    dir: string,
    private readonly redactor: Redactor,
    private readonly log: Log,
    public draft = false,
  ) {
    this.file = journalFile(dir);
    this.refresh();
  }

  /** How much of the file the transcript stands for. */
  get bytes(): number {
    return this.file.offset;
  }

  /** Takes in what another window has written. */
  refresh(): void {
    this.show(this.foreign(this.file.readNew()));
    const { damaged, file } = this.file;
    if (damaged <= this.reported) return;
    const text =
      `${plural(damaged - this.reported, 'line')} of this conversation's file could not be read, so something may be ` +
      `missing above. The rest is shown, and nothing was removed from ${file}.`;
    this.log.warn(text);
    this.add({ type: 'damage', lines: damaged });
    this.add(warning(text));
  }

  /** Like `refresh`, for the one window that may now write: a last line that a kill left open is settled. */
  takeOver(): void {
    this.refresh();
    if (!this.draft) this.write([]);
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
    const silence = record.type === 'text' || record.type === 'thinking' ? performance.now() - this.lastWords : 0;
    this.lastWords += silence;
    if (silence > SILENCE_MS) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.flush());
    }
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    // A path or an id that happens to hold a secret must still work.
    const records = this.batch.map((r) => (r.type === 'created' || r.type === 'thread' ? r : this.redactor.value(r)));
    this.batch = [];
    // While the disk refuses, each try would cost as much as all that waits.
    if (this.draft || (this.retry && records.length > 0)) {
      for (const record of records) this.unwritten.push(record);
      this.show(records);
    } else if (records.length + this.unwritten.length > 0) this.write(records);
  }

  private write(records: JournalRecord[]): void {
    const failing = this.retry !== undefined;
    let missed: JournalRecord[] = [];
    clearTimeout(this.retry);
    this.retry = undefined;
    try {
      if (this.file.isGone()) {
        // The new records stand for all that is left of it.
        rmSync(this.file.file, { force: true });
        this.file.restart();
        this.unwritten = recordsOf(this.transcript);
        records.unshift(
          warning(
            "This conversation's file was deleted or cut short elsewhere. Hitch has saved it again from this window.",
          ),
        );
      }
      const { torn } = this.file;
      missed = this.foreign(this.file.closeLine());
      if (this.file.torn > torn && !failing) {
        records.unshift(
          warning('A crash or a full disk cut the last line of this conversation short. All before it is here.'),
        );
      }
      const all = [...this.unwritten, ...records];
      if (all.length > 0) missed = missed.concat(this.foreign(this.file.append(all)));
      this.unwritten = [];
    } catch (error) {
      this.retry = setTimeout(() => this.flush(), RETRY_MS).unref();
      if (!failing) {
        const text = `This conversation cannot be saved (${messageOf(error)}). Keep the window open: Hitch keeps trying.`;
        this.log.error(text);
        records.push(warning(text));
      }
      this.unwritten = this.unwritten.concat(records);
    }
    this.show([...missed, ...records]);
    if (failing && !this.retry)
      this.add({ type: 'notice', level: 'info', text: 'All of this conversation is saved again.' });
  }

  /** Sorts out what was read: a write that failed may have left its first records in the file. */
  private foreign(records: JournalRecord[]): JournalRecord[] {
    let own = 0;
    const others = records.filter((record) => {
      const next = this.unwritten[own];
      return !(next && JSON.stringify(next) === JSON.stringify(record) && ++own);
    });
    this.unwritten.splice(0, own);
    // A harness that runs here knows nothing of another window's turn, and must not outlast it.
    this.overtaken ||= others.some(({ type }) => type === 'turn-start');
    return others;
  }

  private show(records: JournalRecord[]): void {
    const { epoch } = this.transcript;
    const patches = records.flatMap((record) => {
      if (record.type === 'damage') this.reported = record.lines;
      return replay(this.transcript, record);
    });
    if (this.overtaken) this.transcript.epoch++;
    this.overtaken = false;
    if (this.transcript.epoch !== epoch) this.replaced.fire();
    else if (patches.length > 0) this.patched.fire(patches);
  }
}
