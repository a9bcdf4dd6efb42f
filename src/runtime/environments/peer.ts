// Calls in both directions over one pair of streams, as lines of JSON.
import type { Readable, Writable } from 'node:stream';
import * as z from 'zod';
import { FailureError, failureOf, type Failure } from '../../core/failure';
import { readLines } from '../lines';

/** What a call can do besides answering. Both work for as long as it runs. */
export interface Context<Note = unknown> {
  /** The caller has given up, or has gone. */
  signal: AbortSignal;
  tell: (note: Note) => void;
}

export type Handlers = Record<string, (input: never, context: Context) => unknown>;

export interface CallOptions<Note = never> {
  /** Asks the other side to end the call, which then answers as it sees fit. */
  signal?: AbortSignal;
  onNote?: (note: Note) => void;
}

const messageSchema = z.object({
  id: z.number(),
  is: z.enum(['call', 'abort', 'note', 'result', 'failure']),
  method: z.string().optional(),
  value: z.unknown().optional(),
});

type Message = z.infer<typeof messageSchema>;

export class Peer {
  /** Resolves when the other side's stream has ended. */
  readonly ended: Promise<unknown>;
  private readonly waiting = new Map<number, PromiseWithResolvers<unknown> & CallOptions>();
  private readonly running = new Map<number, { abort: AbortController; done: Promise<void> }>();
  private lastId = 0;
  private failure: Failure | undefined;

  /** @param onOther gets each line that is no message */
  constructor(
    input: Readable,
    private readonly output: Writable,
    private readonly handlers: Handlers,
    onOther: (line: string) => void = () => undefined,
  ) {
    output.on('error', () => undefined);
    const onLine = (line: string) => {
      let message;
      try {
        message = messageSchema.parse(JSON.parse(line));
      } catch {
        return onOther(line);
      }
      this.receive(message);
    };
    // An answer that was dropped would be waited for for ever.
    this.ended = readLines(input, { onLine, onTooLong: () => input.destroy() });
  }

  /** @throws FailureError */
  call<Result, Note = never>(method: string, value: unknown, options: CallOptions<Note> = {}): Promise<Result> {
    if (this.failure) return Promise.reject(new FailureError(this.failure));
    const [id, answer, { signal }] = [++this.lastId, Promise.withResolvers<unknown>(), options];
    const abort = () => this.send({ id, is: 'abort' });
    this.waiting.set(id, { ...answer, ...options });
    this.send({ id, is: 'call', method, value });
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    return answer.promise.finally(() => {
      this.waiting.delete(id);
      signal?.removeEventListener('abort', abort);
    }) as Promise<Result>;
  }

  /** Fails its own calls, and resolves once the other side's have ended. */
  async close(failure: Failure): Promise<void> {
    this.failure ??= failure;
    for (const { reject } of this.waiting.values()) reject(new FailureError(this.failure));
    const running = [...this.running.values()];
    for (const { abort } of running) abort.abort();
    await Promise.all(running.map(({ done }) => done));
  }

  private send(message: Message): void {
    if (this.output.writable) this.output.write(`${JSON.stringify(message)}\n`);
  }

  private receive({ id, is, method = '', value }: Message): void {
    const waiting = this.waiting.get(id);
    if (is === 'call') this.serve(id, method, value);
    else if (is === 'abort') this.running.get(id)?.abort.abort();
    else if (is === 'result') waiting?.resolve(value);
    else if (is === 'failure') waiting?.reject(new FailureError(failureSchema.parse(value) as Failure));
    else if (waiting) this.note(waiting, value);
  }

  /** The other side may be a machine that an agent has had its hands on. */
  private note({ onNote, reject }: PromiseWithResolvers<unknown> & CallOptions, value: unknown): void {
    try {
      onNote?.(value as never);
    } catch (error) {
      reject(error);
    }
  }

  private serve(id: number, method: string, value: unknown): void {
    const abort = new AbortController();
    const context: Context = { signal: abort.signal, tell: (note) => this.send({ id, is: 'note', value: note }) };
    const run = async () => {
      const handler = Object.hasOwn(this.handlers, method) ? this.handlers[method] : undefined;
      if (!handler) throw new Error(`There is no call "${method}".`);
      this.send({ id, is: 'result', value: await handler(value as never, context) });
    };
    const done = run()
      .catch((error: unknown) => this.send({ id, is: 'failure', value: failureOf(error) }))
      .finally(() => this.running.delete(id));
    this.running.set(id, { abort, done });
  }
}

const failureSchema = z
  .looseObject({ kind: z.string(), message: z.string() })
  .catch({ kind: 'crashed', message: 'The other side failed without saying why.' });
