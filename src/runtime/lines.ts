// Line framing for a byte stream. Node's readline will not do: it also splits at a lone CR, U+2028 and U+2029,
// and the last two are legal inside a JSON string.

export const MAX_LINE_BYTES = 64 * 1024 * 1024;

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
