// Another try at a turn that failed: when the user asks, or after a countdown to the end of a limit.
import type { Message } from '../core/attachments';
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

/** The request that another try is for. */
interface Target {
  message: Message;
  told?: string[];
  /** The last turn with a prompt. After a later one, here or in another window, there is nothing to try. */
  turn: string | undefined;
  /** A message from the queue goes back there if the agent never got it, unless a countdown began at once. */
  mayBeQueued: boolean;
}

interface Waiting {
  shown: Countdown;
  timer: NodeJS.Timeout;
  outcome: PromiseWithResolvers<TurnResult | undefined>;
  again: SendOptions;
  target: Target;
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
    const rest = new Route(host, settings).soonest;
    if (rest) this.schedule(rest, { attempt: 1 }, this.waiting?.target ?? this.target(true));
  }

  /** Says whether a countdown has begun. */
  turnEnded({ error }: TurnResult, route: Route, { attempt, output, patienceMs }: Request): boolean {
    const rest = error && isLimit(error) && (route.hasFallback || attempt !== undefined) && route.soonest;
    if (!rest || rest.until - Date.now() > (patienceMs ?? Infinity)) return false;
    // The user has chosen another profile meanwhile, which this limit does not bind.
    if (route.profile !== this.options.journal.transcript.settings?.profile) return false;
    if ((attempt ?? 0) < ATTEMPTS) {
      this.schedule(rest, { attempt: (attempt ?? 0) + 1, output, patienceMs }, this.target(false));
      return this.waiting !== undefined;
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

  private target(mayBeQueued: boolean): Target | undefined {
    const { items, checkpoints } = this.options.journal.transcript;
    const again = retryOf(items);
    return again && { ...again, turn: checkpoints.at(-1)?.turn, mayBeQueued };
  }

  private schedule({ profile, until }: Resting, again: SendOptions & { attempt: number }, target?: Target): void {
    this.take()?.resolve(undefined);
    if (!target) return;
    const shown = { profile, until: until + MARGIN_MS, attempt: again.attempt, attempts: ATTEMPTS };
    // It outlasts a turn that the agent begins by itself.
    const isDue = () => Date.now() >= shown.until && this.options.conversation.phase === 'idle';
    const timer = setInterval(() => isDue() && void this.run(again), TICK_MS);
    this.waiting = { shown, timer, again, target, outcome: Promise.withResolvers() };
    this.options.onChange();
  }

  private run(options: SendOptions): Promise<TurnResult | undefined> {
    if (this.options.conversation.phase !== 'idle') return Promise.resolve(undefined);
    const target = this.waiting?.target;
    const outcome = this.take();
    const result = this.send(options, target);
    outcome?.resolve(result);
    this.options.onChange();
    return result;
  }

  private async send(options: SendOptions, planned?: Target): Promise<TurnResult | undefined> {
    const { journal, conversation, queue } = this.options;
    // Another window may have gone on.
    journal.refresh();
    const { transcript } = journal;
    const target = planned ?? this.target(true);
    if (!target || transcript.turn || target.turn !== transcript.checkpoints.at(-1)?.turn) return undefined;
    const { message, told, mayBeQueued } = target;
    const [next] = transcript.queue;
    if (mayBeQueued && !told && next?.text === message.text) queue.remove(next.id);
    return conversation.send(message, { ...options, told });
  }
}
