// A turn's two clocks. They count ticks and not the time of day, so a computer that slept does not time out on waking.
import type { Event } from '../core/events';
import type { Failure } from '../core/failure';
import { plural } from '../core/plural';
import type { Profile } from '../core/profile';

const TICK_MS = 250;
const LONGEST_TICK_MS = 2000;
const DEFAULT_IDLE_SECONDS = 600;

const describe = (seconds: number) => (seconds % 60 === 0 ? plural(seconds / 60, 'minute') : plural(seconds, 'second'));

function timeout(cause: string, field: string, profile: string): Failure {
  const message = `${cause}, so Hitch ended the turn. Try again, or raise "timeouts.${field}" in the profile "${profile}".`;
  return { kind: 'timeout', message, fixes: [{ action: 'edit-profiles' }] };
}

export class Timeouts {
  private timer: NodeJS.Timeout | undefined;
  private idleMs = 0;
  /** Runs on across a hand-off. */
  private turnMs = 0;
  private readonly tools = new Set<string>();

  constructor(private readonly isPaused: () => boolean) {}

  start({ name, timeouts = {} }: Pick<Profile, 'name' | 'timeouts'>, expire: (failure: Failure) => void): void {
    const { idleSeconds = DEFAULT_IDLE_SECONDS, turnSeconds = 0 } = timeouts;
    let last = performance.now();
    this.timer = setInterval(() => {
      const elapsed = Math.min(performance.now() - last, LONGEST_TICK_MS);
      last = performance.now();
      if (this.isPaused()) return void (this.idleMs = 0);
      this.turnMs += elapsed;
      // A long, quiet build is no fault, unless the user has said how long is too long.
      if (this.tools.size === 0 || timeouts.idleSeconds !== undefined) this.idleMs += elapsed;
      if (turnSeconds > 0 && this.turnMs >= turnSeconds * 1000) {
        expire(timeout(`The agent worked for more than ${describe(turnSeconds)}`, 'turnSeconds', name));
      } else if (idleSeconds > 0 && this.idleMs >= idleSeconds * 1000) {
        expire(timeout(`The agent showed nothing for ${describe(idleSeconds)}`, 'idleSeconds', name));
      }
    }, TICK_MS);
  }

  see(event: Event): void {
    // A harness that has said how long it will wait is not idle meanwhile.
    this.idleMs = event.type === 'retry' ? -(event.delayMs ?? 0) : Math.min(this.idleMs, 0);
    if (event.type === 'text' || event.type === 'thinking' || event.type === 'tool-start') this.idleMs = 0;
    if (event.type === 'tool-start') this.tools.add(event.id);
    if (event.type === 'tool-end') this.tools.delete(event.id);
  }

  stop(): void {
    clearInterval(this.timer);
    this.idleMs = 0;
    this.tools.clear();
  }
}
