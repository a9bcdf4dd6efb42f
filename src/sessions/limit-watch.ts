// Decides when Hitch stops waiting for a harness that retries at a limit.
import type { Event } from '../core/events';
import type { Failure } from '../core/failure';

const PATIENCE_MS = 30_000;
/** With no profile to go on with, the harness's own retries are the best hope, unless they are far off. */
const PATIENCE_ALONE_MS = 5 * 60_000;

const PROGRESS = new Set<Event['type']>(['text', 'thinking', 'tool-start', 'approval', 'question', 'plan']);

export class LimitWatch {
  private timer: NodeJS.Timeout | undefined;
  private limit: Failure | undefined;

  constructor(
    private readonly hasFallback: boolean,
    private readonly giveUp: (limit: Failure) => void,
  ) {}

  see(event: Event): void {
    if (PROGRESS.has(event.type)) return this.stop();
    if (event.type !== 'retry' || !event.limit) return;
    const limit = (this.limit = event.limit);
    const wait = Math.max(event.delayMs ?? 0, (limit.resetsAt ?? 0) - Date.now());
    const isFinal = limit.kind === 'out-of-credit' || wait > (this.hasFallback ? PATIENCE_MS : PATIENCE_ALONE_MS);
    if (isFinal) this.giveUp(limit);
    else if (this.hasFallback) this.timer ??= setTimeout(() => this.giveUp(this.limit ?? limit), PATIENCE_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
