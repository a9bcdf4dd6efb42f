// Server-sent events, under the same size limit and back-pressure as lines from a pipe.
import type { Readable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import { MAX_LINE_BYTES, readLines } from './lines';

interface EventStreamOptions {
  onData: (data: string) => void;
  /** A line or an event is over the limit. Nothing is passed on after it. */
  onTooLong: () => void;
  maxBytes?: number;
}

/** Resolves when the stream has ended, and rejects if it breaks. */
export async function readEventStream(stream: Readable, options: EventStreamOptions): Promise<void> {
  const { onData, onTooLong, maxBytes = MAX_LINE_BYTES } = options;
  const parser = createParser({ onEvent: ({ data }) => onData(data) });
  let size = 0;
  let refused = false;

  function refuse(): void {
    if (!refused) onTooLong();
    refused = true;
  }

  function onLine(line: string): void {
    size = line ? size + Buffer.byteLength(line) : 0;
    if (size > maxBytes) refuse();
    if (!refused) parser.feed(`${line}\n`);
  }

  const broken = await readLines(stream, { onLine, onTooLong: refuse, maxBytes });
  if (broken) throw broken;
  // The standard drops a last event that no empty line follows, but it may be the one that ends the turn.
  onLine('');
}
