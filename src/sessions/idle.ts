// Ends the harnesses that nobody is using. Each takes up to half a gigabyte, and the next prompt resumes it.
import type { Session } from './session';

const IDLE_MS = 10 * 60_000;
const MAX_IDLE_PROCESSES = 4;
/** A process may start with no sign from its session, as for the model picker. */
const LOOK_MS = 30_000;

export class IdleHarnesses {
  /** Since when each has been idle, the longest first. */
  private readonly since = new Map<Session, number>();
  private readonly timer = setInterval(() => this.look(), LOOK_MS).unref();

  constructor(private readonly sessions: () => Session[]) {}

  /** Call whenever a session's phase may have changed. */
  look(): void {
    const now = Date.now();
    // An ephemeral session cannot be resumed, so its process stays until its owner disposes it.
    const idle = new Set(this.sessions().filter((each) => each.phase === 'idle' && each.hasProcess && !each.ephemeral));
    for (const session of this.since.keys()) if (!idle.has(session)) this.since.delete(session);
    for (const session of idle) if (!this.since.has(session)) this.since.set(session, now);
    for (const [session, since] of this.since) {
      // An agent that cannot resume would be left with a summary, which only the cap is worth.
      const due = now - since >= IDLE_MS && session.canResume;
      if (!due && this.since.size <= MAX_IDLE_PROCESSES) continue;
      this.since.delete(session);
      void session.rest();
    }
  }

  dispose(): void {
    clearInterval(this.timer);
  }
}
