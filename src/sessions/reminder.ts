// An agent that stops without the output that it owes is asked once more. That happens inside the same turn, so no
// other prompt gets between the two, and the turn's usage and status cover both.
import type { TurnEnd } from '../core/events';
import type { Output } from '../tools/output';

export class Reminder {
  private timer: NodeJS.Immediate | undefined;
  private sent = false;

  constructor(
    private readonly output: Output | undefined,
    private readonly send: (text: string) => void,
  ) {}

  /** For when the harness has completed its turn: how ours ends, or nothing if the agent is asked again. */
  verdict(): TurnEnd | undefined {
    const { output } = this;
    if (!output || output.given) return { status: 'completed' };
    if (this.sent) return { status: 'failed', error: output.failure };
    // The adapter is still in the middle of ending its turn.
    this.timer = setImmediate(() => {
      this.sent = true;
      this.send(output.reminder);
    });
    return undefined;
  }

  /** The agent has gone on by itself, and cannot be prompted before it is done. */
  postpone(): void {
    clearImmediate(this.timer);
  }
}
