// Codex tries a request again in two loops. Its wire tells only of the outer one, and not how long it waits; the inner
// one may obey a `Retry-After` for minutes without a word. Its log has both, so Hitch turns on those lines.
import type { ContentEvent } from '../../core/events';
import type { Failure } from '../../core/failure';
import { retryEvent, waitAskedFor } from '../retry';
import { wordsOf } from './account';
import type { TurnError } from './wire';

const LINE = /"codex\.retry" retry\.attempt=(\d+) retry\.delay_ms=(\d+) retry\.layer="(http|stream)"/;
/** Other requests are tried again too, such as that for the list of models. */
const MODEL_CALL = /responses\.stream_request|retry\.operation="sampling"/;

/** One retry of the outer loop. Its two halves come over two pipes, in either order. */
interface Outer {
  number: number;
  attempt: number;
  error?: TurnError;
  delayMs?: number;
}

export class Retries {
  private count = 0;
  private outer?: Outer;
  private latest?: TurnError;

  constructor(private readonly failureOf: (error: TurnError, resetsAt?: number) => Failure) {}

  /** The model has answered. */
  reset(): void {
    this.count = 0;
    this.outer = this.latest = undefined;
  }

  told(error: TurnError): ContentEvent {
    this.latest = { ...error, message: error.additionalDetails ?? error.message };
    return this.join(Number(/(\d+)\/\d+/.exec(error.message)?.[1]), { error: this.latest });
  }

  logged(line: string): ContentEvent[] {
    const [, number, delay, layer] = LINE.exec(line) ?? [];
    if (!layer || !MODEL_CALL.test(line)) return [];
    const delayMs = Number(delay);
    if (layer === 'stream') return [this.join(Number(number), { delayMs })];
    // The inner loop is for a server's errors and lost connections, never for a limit.
    return [retryEvent({ attempt: ++this.count, reason: this.reason(), delayMs })];
  }

  private join(number: number, half: Pick<Outer, 'error' | 'delayMs'>): ContentEvent {
    const known = this.outer?.number === number ? this.outer : { number, attempt: ++this.count };
    this.outer = { ...known, ...half };
    const { attempt, delayMs, error } = this.outer;
    const resetsAt = error && waitAskedFor({ attempt: number, delayMs });
    return retryEvent(
      { attempt, reason: this.reason(), delayMs },
      this.latest && this.failureOf(this.latest, resetsAt),
    );
  }

  private reason(): string {
    return this.latest ? wordsOf(this.latest.message) : 'The request to the model server failed';
  }
}
