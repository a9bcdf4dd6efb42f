// The whole of a tool's large output, in a file beside the journal. What a full disk refuses waits in memory.
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const RETRY_MS = 2000;
const MAX_WAITING_BYTES = 32 * 2 ** 20;
const LEFT_OUT = Buffer.from('\n[Hitch could not save a part of the output here.]\n');

export const outputPath = (dir: string, file: string): string => join(dir, 'outputs', file);

export class OutputFile {
  readonly name = `${randomUUID()}.txt`;
  private readonly waiting: Buffer[] = [];
  private waitingBytes = 0;
  private retry: NodeJS.Timeout | undefined;
  private failed = false;

  /** @param onFailure is called once at most */
  constructor(
    private readonly dir: string,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Never throws. */
  add(text: string): void {
    const bytes = this.waitingBytes < MAX_WAITING_BYTES ? Buffer.from(text) : LEFT_OUT;
    if (bytes === this.waiting.at(-1)) return;
    this.waiting.push(bytes);
    this.waitingBytes += bytes.length;
    if (!this.retry) this.write();
  }

  private write(): void {
    this.retry = undefined;
    try {
      mkdirSync(outputPath(this.dir, ''), { recursive: true, mode: 0o700 });
      const fd = openSync(outputPath(this.dir, this.name), 'a', 0o600);
      try {
        for (let bytes; (bytes = this.waiting[0]);) {
          const count = writeSync(fd, bytes);
          this.waitingBytes -= count;
          if (count < bytes.length) this.waiting[0] = bytes.subarray(count);
          else this.waiting.shift();
        }
      } finally {
        closeSync(fd);
      }
    } catch (error) {
      // Not once the session has been deleted.
      this.retry = setTimeout(() => existsSync(this.dir) && this.write(), RETRY_MS).unref();
      if (!this.failed) this.onFailure(error);
      this.failed = true;
    }
  }
}
