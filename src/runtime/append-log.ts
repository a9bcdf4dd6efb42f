// The file format of journals, ledgers and snapshots: a header with a version, then one JSON record a line.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { readFrom } from './read-from';
import { fits } from './shape';

export interface Format {
  format: string;
  version: number;
}

const NEWLINE = 0x0a;
/** Ends a line that its writer never finished. JSON passes over the tab, which tells such a line from a damaged one. */
const TORN = '\t';
const PIECE_BYTES = 2 ** 20;

const isHeader = (value: object): value is Format => 'format' in value && fits(value, { version: 'number' });

/** Synchronous on purpose: records keep their order, and one that `append` accepted survives a kill. */
export class AppendLog<T extends object> {
  /** Lines that were written whole and can no longer be read. They stay in the file. */
  damaged = 0;
  /** Lines that a kill or a full disk cut short. `append` never accepted them. */
  torn = 0;
  /** How many bytes have been read or written. */
  offset = 0;
  /** Read by an `append` that then failed. */
  private undelivered: T[] = [];

  /** @param isWhole a record that fails it counts as damaged */
  constructor(
    public file: string,
    private readonly format: Format,
    private readonly isWhole: (record: object) => boolean = () => true,
  ) {}

  /** The records that this object has neither read nor written yet. @throws if the format is too new. */
  readNew(): T[] {
    return this.take(this.readTail());
  }

  /** The next megabyte or so of what `readNew` would give, for a reader that rests in between. */
  readPiece(): { records: T[]; more: boolean } {
    for (let limit = PIECE_BYTES; ; limit *= 4) {
      const bytes = this.readTail(limit);
      const more = bytes.length === limit;
      if (!more || bytes.includes(NEWLINE)) return { records: this.take(bytes), more };
    }
  }

  /** Like `readNew`, for one who is about to write: a torn last line is ended, and may turn out to be a whole record. */
  closeLine(): T[] {
    if (this.isGone()) this.restart();
    const bytes = this.readTail();
    this.undelivered = this.take(bytes);
    if (bytes.length === 0 || bytes.at(-1) === NEWLINE) return this.undelivered.splice(0);
    appendFileSync(this.file, `${TORN}\n`);
    return this.readNew();
  }

  /**
   * Returns what others appended since the last read; it stands before `records` in the file.
   * @throws if not all were written. The next read gives those that were.
   */
  append(records: readonly T[]): T[] {
    this.undelivered = this.closeLine();
    const lines = [...(this.offset === 0 ? [this.format] : []), ...records];
    const text = lines.map((line) => JSON.stringify(line) + '\n').join('');
    if (this.offset === 0) mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    appendFileSync(this.file, text, { mode: 0o600 });
    const length = Buffer.byteLength(text);
    // Another window may have got in between the read and the write.
    const tail = this.size() === this.offset + length ? Buffer.alloc(0) : this.readTail();
    const ahead = tail.subarray(0, Math.max(0, tail.indexOf(text)));
    const end = this.offset + ahead.length + length;
    const missed = this.take(ahead);
    this.offset = end;
    return missed;
  }

  /** Whether the file has lost what was read from it or written to it. */
  isGone(): boolean {
    return this.size() < this.offset;
  }

  /** Goes on from the file as it is now: the next read begins at its start. */
  restart(): void {
    [this.offset, this.damaged, this.torn, this.undelivered] = [0, 0, 0, []];
  }

  /** Replaces `file` with this log in one step. */
  moveTo(file: string): void {
    renameSync(this.file, file);
    this.file = file;
  }

  private take(bytes: Buffer): T[] {
    const records = [...this.undelivered];
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      const value = this.parse(bytes.toString('utf8', start, end));
      if (value && isHeader(value)) this.checkHeader(value);
      else if (value) records.push(value as T);
    }
    this.offset += start;
    this.undelivered = [];
    return records;
  }

  private parse(line: string): object | undefined {
    try {
      const value: unknown = JSON.parse(line);
      if (typeof value === 'object' && value !== null && (isHeader(value) || this.isWhole(value))) return value;
    } catch {
      // Counted below.
    }
    if (!line.endsWith(TORN)) this.damaged++;
    else if (line !== TORN) this.torn++;
    return undefined;
  }

  private checkHeader({ version }: Format): void {
    if (version <= this.format.version) return;
    // The path comes last, since a notification shows only the start.
    throw new Error(`This was written by a newer version of Hitch. Update Hitch to open it: ${this.file}`);
  }

  private size(): number {
    return statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
  }

  private readTail(limit = Infinity): Buffer {
    return readFrom(this.file, this.offset, limit);
  }
}
