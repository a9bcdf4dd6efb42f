// A sub-agent's steps are only in its log, which is written a moment after the protocol has ended the call that started
// it. So that end waits for them, and all that follows waits behind it.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { OpenTurn } from '../acp/agent';
import { DELEGATING } from './tools';
import type { Watcher } from './watcher';
import { argumentsSchema } from './wire';

const LOG_MS = 2000;

export class Order {
  private queue?: Promise<void>;

  constructor(private readonly watcher: Watcher) {}

  /** Those of the updates that can be shown at once. The others go to the turn later. */
  pass(updates: SessionUpdate[], turn: OpenTurn | undefined): SessionUpdate[] {
    if (!turn || (!this.queue && !updates.some((update) => this.awaitedCall(update, turn)))) return updates;
    const queue = this.showInTime(this.queue, updates, turn).then(() => {
      if (this.queue === queue) this.queue = undefined;
    });
    this.queue = queue;
    return [];
  }

  /** Resolves once nothing is held back. */
  async settled(): Promise<void> {
    while (this.queue) await this.queue;
  }

  private async showInTime(earlier: Promise<void> | undefined, updates: SessionUpdate[], turn: OpenTurn) {
    await earlier;
    for (const update of updates) {
      const call = this.awaitedCall(update, turn);
      if (call) await this.watcher.until(() => this.watcher.hasReturned(call) || turn.stopping, LOG_MS);
      turn.show(update);
    }
  }

  private awaitedCall(update: SessionUpdate, turn: OpenTurn): string | undefined {
    if (update.sessionUpdate !== 'tool_call_update' || update.status !== 'completed') return undefined;
    const { name, rawInput } = turn.callOf(update.toolCallId) ?? {};
    const waits = DELEGATING.includes(name ?? '') && !argumentsSchema.parse(rawInput).run_in_background;
    return waits ? update.toolCallId : undefined;
  }
}
