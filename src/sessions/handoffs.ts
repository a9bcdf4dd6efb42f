// Marks in the journal where the conversation passes from one profile to another, and why.
import { isLimit, type Failure } from '../core/failure';
import { MODE_TEXT, type Mode } from '../core/mode';
import { describeTime } from '../core/wording';
import type { Route } from './route';
import type { TurnOptions } from './turn-options';

export const CARRY_ON =
  'Another agent began the request below and was cut off by a usage limit. Finish it. Check what is already done, and do not repeat it.';

export class Handoffs {
  /** The profile that had the turn before this one. */
  readonly last: string | undefined;
  /** The user has not chosen another since. */
  private readonly sameChoice: boolean;
  private mode: Mode;

  constructor(
    private readonly options: Pick<TurnOptions, 'host' | 'journal' | 'settings' | 'ephemeral'>,
    private readonly route: Route,
  ) {
    const { items, turns, checkpoints } = options.journal.transcript;
    this.last = items.findLast((item) => item.kind === 'end')?.profile;
    const lastPrompted = turns.findLast(({ id }) => id === checkpoints.at(-1)?.turn);
    this.sameChoice = lastPrompted?.chosen === options.settings().profile;
    this.mode = route.profileMode;
  }

  /** For the first profile of a turn. */
  begin(to: string): void {
    const chosen = this.options.settings().profile;
    const from = this.last ?? chosen;
    if (from === to) return void (this.mode = this.route.profileMode);
    if (to !== chosen) this.mark(from, to, `${chosen} is at its limit${this.untilOf(chosen)}.`);
    else this.mark(from, to, this.sameChoice ? `${chosen} is no longer resting.` : undefined);
  }

  goOn(from: string, to: string, error: Failure): void {
    const { host, ephemeral } = this.options;
    host.log.info(`Going on from "${from}" with "${to}": ${ephemeral ? error.kind : error.message}`);
    const cause = error.kind === 'out-of-credit' ? 'is out of credit' : 'reached its limit';
    const resets = error.resetsAt ? `, which resets at ${describeTime(error.resetsAt)}` : '';
    this.mark(from, to, isLimit(error) ? `${from} ${cause}${resets}.` : `${from} could not take over.`);
  }

  /** A fallback has failed before it did anything. Gives the limit that the turn ends with if no other takes over. */
  passOver(name: string, { message, fixes = [] }: Failure, limit = this.route.allResting): Failure {
    this.route.giveUp(name);
    this.options.journal.add({ type: 'notice', level: 'warning', text: `${name} could not take over: ${message}` });
    const all = new Map([...(limit.fixes ?? []), ...fixes].map((fix) => [JSON.stringify(fix), fix]));
    return { ...limit, fixes: [...all.values()] };
  }

  private untilOf(profile: string): string {
    const until = this.options.host.rests.until(profile);
    return until ? ` and rests until ${describeTime(until)}` : '';
  }

  private mark(from: string, to: string, why: string | undefined): void {
    const { journal } = this.options;
    const isStricter = this.route.profileMode !== this.mode && !this.options.settings().mode;
    this.mode = this.route.profileMode;
    const mode = isStricter && `${to} works in ${MODE_TEXT[this.mode].label} mode, as its profile says.`;
    if (isStricter) journal.add({ type: 'grants', keys: [] });
    journal.add({ type: 'handoff', from, to, why: [why, mode].filter(Boolean).join(' ') || undefined });
  }
}
