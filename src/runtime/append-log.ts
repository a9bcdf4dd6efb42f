// The file format of journals, ledgers and snapshots: a header with a version, then one JSON record a line.
import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';

export interface Format {
  format: string;
  version: number;
}

const NEWLINE = 0x0a;
const PIECE_BYTES = 2 ** 20;

/** Synchronous on purpose: records keep their order, and one that `append` accepted survives a kill. */
export class AppendLog<T extends object> {
  /** Lines that could not be read, such as one that a kill cut short. They stay in the file. */
  damaged = 0;
  private offset = 0;

  constructor(
    public file: string,
    private readonly format: Format,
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

  /** Returns what others appended since the last read; it stands before `records` in the file. */
  append(records: readonly T[]): T[] {
    const missed = this.readNew();
    // A torn last line must not swallow the record after it.
    const torn = this.readTail().length;
    const lines = [...(this.offset === 0 ? [this.format] : []), ...records].map((line) => JSON.stringify(line) + '\n');
    const text = (torn ? '\n' : '') + lines.join('');
    if (this.offset === 0) mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    appendFileSync(this.file, text, { mode: 0o600 });
    this.offset += torn + Buffer.byteLength(text);
    return missed;
  }

  /** Replaces `file` with this log in one step. */
  moveTo(file: string): void {
    renameSync(this.file, file);
    this.file = file;
  }

  private take(bytes: Buffer): T[] {
    const records: T[] = [];
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      const value = this.parse(bytes.toString('utf8', start, end));
      if (value && 'format' in value) this.checkHeader(value as Format);
      else if (value) records.push(value as T);
    }
    this.offset += start;
    return records;
  }

  private parse(line: string): object | undefined {
    try {
      const value: unknown = JSON.parse(line);
      if (typeof value === 'object' && value !== null) return value;
    } catch {
      // Counted below.
    }
    this.damaged++;
    return undefined;
  }

  private checkHeader({ version }: Format): void {
    if (version <= this.format.version) return;
    throw new Error(`${this.file} was written by a newer version of Hitch. Update Hitch to open it.`);
  }

  private readTail(limit = Infinity): Buffer {
    let fd;
    try {
      fd = openSync(this.file, 'r');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      this.offset = 0;
      return Buffer.alloc(0);
    }
    try {
      const bytes = Buffer.allocUnsafe(Math.min(limit, Math.max(0, fstatSync(fd).size - this.offset)));
      return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, this.offset));
    } finally {
      closeSync(fd);
    }
  }
}
