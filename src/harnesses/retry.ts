// A harness's own retry, as an event.
import type { ContentEvent } from '../core/events';
import { isLimit, type Failure } from '../core/failure';

type Retry = Omit<Extract<ContentEvent, { type: 'retry' }>, 'type' | 'limit'>;

/** Claude Code, Codex, Kimi Code and opencode begin below this, jitter included, and double it at most. */
const FIRST_BACK_OFF_MS = 3000;

/** @param cause the harness's failure if it gave up now */
export const retryEvent = (retry: Retry, cause?: Failure): ContentEvent => ({
  type: 'retry',
  ...retry,
  ...(cause && isLimit(cause) && { limit: cause }),
});

/** For a harness that obeys `Retry-After` and tells only how long it waits: a wait beyond its own back-off is that. */
export function waitAskedFor({ attempt, delayMs = 0 }: Pick<Retry, 'attempt' | 'delayMs'>): number | undefined {
  return delayMs > FIRST_BACK_OFF_MS * 2 ** (attempt - 1) ? Math.ceil(Date.now() + delayMs) : undefined;
}
