// Line framing for a byte stream. Node's readline will not do: it also splits at a lone CR, U+2028 and U+2029,
// and the last two are legal inside a JSON string.
import type { Readable } from 'node:stream';

export const MAX_LINE_BYTES = 64 * 1024 * 1024;

/** For `abandon`. */
export const TOO_LONG = `was stopped because it sent a message of over ${MAX_LINE_BYTES / 2 ** 20} MB`;

const LF = 0x0a;

export interface LineOptions {
  onLine: (line: string) => void;
  /** Called once for each line over the limit, as soon as it is. The line is dropped and the next one is read. */
  onTooLong: () => void;
  maxBytes?: number;
}

export interface LineSplitter {
  push(chunk: Buffer): void;
  /** Delivers a last line that has no newline. */
  end(): void;
}

export function splitLines({ onLine, onTooLong, maxBytes = MAX_LINE_BYTES }: LineOptions): LineSplitter {
  // Bytes are joined and decoded once for each line: linear time, and a chunk may end inside a character.
  let parts: Buffer[] = [];
  let size = 0;

  function add(part: Buffer): void {
    if (size > maxBytes) return;
    size += part.length;
    parts.push(part);
    if (size <= maxBytes) return;
    parts = [];
    onTooLong();
  }

  function finishLine(): void {
    const line = size > maxBytes ? undefined : Buffer.concat(parts, size).toString();
    parts = [];
    size = 0;
    if (line !== undefined) onLine(line.endsWith('\r') ? line.slice(0, -1) : line);
  }

  return {
    push(chunk) {
      let start = 0;
      for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
        add(chunk.subarray(start, end));
        finishLine();
        start = end + 1;
      }
      if (start < chunk.length) add(chunk.subarray(start));
    },
    end() {
      if (size > 0) finishLine();
    },
  };
}

export interface ReadOptions extends LineOptions {
  /** For a reader with a queue: nothing more is read until this resolves. */
  ready?: () => Promise<void> | undefined;
}

/**
 * Takes one chunk in each turn of the event loop, where Node would take 32. A writer that is faster waits at its full
 * pipe, and timers and Stop get their turn. Resolves when the stream is over, to its error if it broke.
 */
export function readLines(stream: Readable, options: ReadOptions): Promise<Error | undefined> {
  const lines = splitLines(options);
  stream.on('data', (chunk: Buffer) => {
    lines.push(chunk);
    stream.pause();
    void Promise.resolve(options.ready?.()).then(() => setImmediate(() => stream.resume()));
  });
  return new Promise((resolve) => {
    const finish = () => {
      lines.end();
      resolve(undefined);
    };
    // A pipe that a leftover command holds open is closed without an end.
    stream.on('end', finish).on('close', finish).on('error', resolve);
  });
}
