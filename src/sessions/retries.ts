// Another try at a turn that failed: when the user asks, or after a countdown to the end of a limit.
import { isLimit } from '../core/failure';
import type { Countdown } from '../core/messages';
import type { Conversation, SendOptions } from './conversation';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import type { Queue } from './queue';
import { retryOf, type TurnResult } from './result';
import { Route, type Resting } from './route';
import type { Request } from './turn-options';

const ATTEMPTS = 5;
/** Reset times come rounded to seconds. */
const MARGIN_MS = 1000;
/** The time of day is looked at, since a timer stands still while the computer sleeps. */
const TICK_MS = 250;

interface Options {
  host: SessionHost;
  journal: Journal;
  conversation: Conversation;
  queue: Queue;
  onChange(): void;
}

interface Waiting {
  shown: Countdown;
  timer: NodeJS.Timeout;
  outcome: PromiseWithResolvers<TurnResult | undefined>;
  again: SendOptions;
}

export class Retries {
  /** Not stored: a window that opens must not set an agent to work. */
  private waiting: Waiting | undefined;

  constructor(private readonly options: Options) {}

  get countdown(): Countdown | undefined {
    return this.waiting?.shown;
  }

  /** Follows a turn through its countdowns, to the result of the last try. */
  async lastOf(result: TurnResult): Promise<TurnResult> {
    const next = result.willRetry && (await this.waiting?.outcome.promise);
    return next ? this.lastOf(next) : result;
  }

  /** Runs the last turn again, if it failed, even if every profile rests. */
  now(): Promise<TurnResult | undefined> {
    // In place of a countdown, it leads to new ones if the limit holds.
    return this.run({ ...this.waiting?.again, attempt: this.waiting && 0, insist: true });
  }

  /** If the last turn ended at a limit. */
  atReset(): void {
    const { host, journal, conversation } = this.options;
    const { items, settings = { profile: '' } } = journal.transcript;
    const end = items.findLast((item) => item.kind === 'end')?.end;
    if (conversation.phase !== 'idle' || end?.status !== 'failed' || !isLimit(end.error)) return;
    const route = new Route(host, settings);
    const free = route.hasFallback ? route.peek() : undefined;
    const rest = free === undefined ? route.soonest : undefined;
    this.schedule(rest ?? { profile: free ?? settings.profile, until: Date.now() }, { attempt: 1 });
  }

  /** Says whether a countdown has begun. */
  turnEnded({ error }: TurnResult, route: Route, { attempt, output, patienceMs }: Request): boolean {
    const rest = error && isLimit(error) && (route.hasFallback || attempt !== undefined) && route.soonest;
    if (!rest || rest.until - Date.now() > (patienceMs ?? Infinity)) return false;
    if ((attempt ?? 0) < ATTEMPTS) {
      this.schedule(rest, { attempt: (attempt ?? 0) + 1, output, patienceMs });
      return true;
    }
    const text = `The limit still holds after ${ATTEMPTS} tries, so Hitch has stopped trying.`;
    this.options.journal.add({ type: 'notice', level: 'warning', text });
    return false;
  }

  cancel(): void {
    if (!this.waiting) return;
    this.take()?.resolve(undefined);
    this.options.onChange();
  }

  private take() {
    const { waiting } = this;
    this.waiting = undefined;
    clearInterval(waiting?.timer);
    return waiting?.outcome;
  }

  private schedule({ profile, until }: Resting, again: SendOptions & { attempt: number }): void {
    this.take()?.resolve(undefined);
    const shown = { profile, until: until + MARGIN_MS, attempt: again.attempt, attempts: ATTEMPTS };
    const timer = setInterval(() => Date.now() >= shown.until && void this.run(again), TICK_MS);
    this.waiting = { shown, timer, again, outcome: Promise.withResolvers() };
    this.options.onChange();
  }

  private run(options: SendOptions): Promise<TurnResult | undefined> {
    const outcome = this.take();
    const result = this.send(options);
    outcome?.resolve(result);
    this.options.onChange();
    return result;
  }

  private async send(options: SendOptions): Promise<TurnResult | undefined> {
    const { journal, conversation, queue } = this.options;
    if (conversation.phase !== 'idle') return undefined;
    // Another window may have gone on.
    journal.refresh();
    const again = retryOf(journal.transcript.items);
    if (!again) return undefined;
    const waiting = journal.transcript.queue[0];
    // A queued message that the agent never got has gone back to the queue.
    if (waiting?.text === again.message.text && !again.told) queue.remove(waiting.id);
    return conversation.send(again.message, { ...options, told: again.told });
  }
}
