// The one way in which Hitch changes a user's files: the old bytes are stored and the write is noted first.
import { messageOf } from '../core/failure';
import { Pace } from '../runtime/pace';
import { readFile, writeFile } from './disk';
import type { Folder } from './folder';
import type { Write } from './records';
import { isUncaptured, sameContent, stateOf, type Content } from './state';

/** Files with unsaved text in the editor. Paths are absolute. */
export interface Buffers {
  /** The unsaved text, encoded as a save would. `undefined` if there is none. */
  unsaved(path: string): Promise<Buffer | undefined>;
  /** Called after the file was written: loads it into the buffer, then puts `unsaved` there without saving. */
  reload(path: string, unsaved: Buffer | undefined): Promise<void>;
}

/** Paths are absolute. Files in `conflicts` and `failed` were not written and stay pending. */
export interface Outcome {
  done: string[];
  conflicts: string[];
  failed: { path: string; reason: string }[];
  /** Those of `done` that were written with conflict markers. */
  marked?: string[];
}

export const emptyOutcome = (): Outcome => ({ done: [], conflicts: [], failed: [] });

export interface PlannedWrite {
  path: string;
  from: Content | null;
  to: Content | null;
  /** Set if the file has unsaved text: what the buffer is to hold afterwards, or the text that is discarded. */
  buffer?: { keep: Buffer | undefined } | { discard: Content };
  /** Goes into the ledger once the file is written. */
  record: NonNullable<Write['next']>;
}

const BATCH_FILES = 200;
const BATCH_BYTES = 64 * 2 ** 20;

const REASONS: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EBUSY: 'another program has it open',
  ENOTDIR: 'a file has taken the name of its folder',
};

/** Use it under the folder's lock, and `flush` at the end. */
export class Writer {
  private queue: PlannedWrite[] = [];
  private queuedBytes = 0;

  constructor(
    private readonly folder: Folder,
    private readonly op: string,
    private readonly buffers: Buffers,
    private readonly outcome: Outcome,
    private readonly folderMode: (folder: string) => number | undefined = () => undefined,
  ) {}

  async add(write: PlannedWrite): Promise<void> {
    this.queue.push(write);
    this.queuedBytes += (write.from?.bytes.length ?? 0) + (write.to?.bytes.length ?? 0);
    if (this.queue.length >= BATCH_FILES || this.queuedBytes > BATCH_BYTES) await this.flush();
  }

  async flush(): Promise<void> {
    const writes = this.queue;
    [this.queue, this.queuedBytes] = [[], 0];
    const sides = writes.flatMap(({ from, to, buffer }) => [from, to, buffer && 'discard' in buffer && buffer.discard]);
    try {
      await this.folder.store.put(sides.flatMap((side) => (side ? [side.bytes] : [])));
    } catch (error) {
      for (const { path } of writes) this.fail(path, `its present content could not be stored: ${messageOf(error)}`);
      return;
    }
    const pace = new Pace();
    for (const write of writes) {
      if (pace.due) await pace.rest();
      if (!this.write(write) || !write.buffer) continue;
      await this.buffers.reload(
        this.folder.absolute(write.path),
        'keep' in write.buffer ? write.buffer.keep : undefined,
      );
    }
  }

  private write({ path, from, to, buffer, record }: PlannedWrite): boolean {
    const { folder } = this;
    const file = folder.absolute(path);
    const now = readFile(file, Infinity);
    if (isUncaptured(now) || !sameContent(now, from)) return this.fail(path, 'it changed just now; try again');

    const note = (op: string, before: Content | null, after: Content | null): Write => {
      return { type: 'write', op, at: Date.now(), path, before: stateOf(before), after: stateOf(after) };
    };
    // Discarded unsaved text counts as saved and then overwritten, so that Redo brings it back.
    const discarded = buffer && 'discard' in buffer ? buffer.discard : undefined;
    const main = { ...note(this.op, discarded ?? from, to), next: record };
    folder.ledger.append(discarded ? [note(`${this.op}/unsaved`, from, discarded), main] : [main]);
    try {
      if (!sameContent(from, to)) writeFile(file, to, folder.dir, this.folderMode);
    } catch (error) {
      folder.ledger.append([note(`${this.op}/failed`, to, from)]);
      return this.fail(path, REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error));
    }
    folder.ledger.append([record]);
    this.outcome.done.push(file);
    return true;
  }

  private fail(path: string, reason: string): false {
    this.outcome.failed.push({ path: this.folder.absolute(path), reason });
    return false;
  }
}
