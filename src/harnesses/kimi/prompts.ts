// A prompt, from its sending to the true end of its turn. Kimi answers `end_turn` also when the turn has failed.
import { RequestError, type ContentBlock } from '@agentclientprotocol/sdk';
import { FailureError } from '../../core/failure';
import type { OpenTurn, Send } from '../acp/agent';
import type { PromptResult } from '../acp/wire';
import { NAME } from './launch';
import type { Sent, Watcher } from './watcher';

const LOG_MS = 5000;
/** For a prompt that may well have begun no turn. */
const NO_TURN_MS = 200;
const CONTEXT_MS = 300;

const isCommand = ([first]: ContentBlock[]) => first?.type === 'text' && /^\/[^\s/]+(\s|$)/.test(first.text);

export class Prompts {
  /** Words for the model that Kimi had no other way to take. They follow at once, or else with the next prompt. */
  followUp?: string;
  /** Kimi says how full the context is just after its answer. */
  contextTold = false;
  /** Whether the latest turn failed for want of a login. */
  signedOut = false;

  constructor(private readonly watcher: Watcher) {}

  async run(blocks: ContentBlock[], send: Send, turn: OpenTurn): Promise<PromptResult> {
    try {
      let result = await this.once(isCommand(blocks) ? blocks : [...this.takeFollowUp(), ...blocks], send, turn);
      while (this.followUp && result.stopReason === 'cancelled' && !turn.stopping && !turn.over) {
        result = await this.once(this.takeFollowUp(), send, turn);
      }
      return result;
    } finally {
      const { outcome } = this.watcher;
      this.signedOut = outcome.status === 'failed' && outcome.error.kind === 'signed-out';
      this.watcher.sent = undefined;
      this.watcher.outcome = { status: 'completed' };
      this.watcher.nameThePoint(turn);
    }
  }

  private takeFollowUp(): ContentBlock[] {
    const text = this.followUp;
    this.followUp = undefined;
    return text ? [{ type: 'text', text }] : [];
  }

  private async once(blocks: ContentBlock[], send: Send, turn: OpenTurn): Promise<PromptResult> {
    const { watcher } = this;
    watcher.catchUp();
    const sent: Sent = {};
    watcher.sent = sent;
    this.contextTold = false;
    const answer = await send(blocks).catch((error: unknown) => {
      if (error instanceof RequestError) return error;
      throw error;
    });
    sent.answeredAt = Date.now();

    const refused = answer instanceof RequestError;
    const sure = !refused && answer.stopReason !== 'cancelled' && !isCommand(blocks);
    const begun = await watcher.until(() => sent.logged ?? watcher.working, sure ? LOG_MS : NO_TURN_MS);
    if (begun) {
      await watcher.until(() => !watcher.working, Infinity);
      // A prompt that had to wait for a turn of Kimi's own begins now.
      if (!sent.logged) await watcher.until(() => sent.logged, NO_TURN_MS);
      await watcher.until(() => this.contextTold, CONTEXT_MS);
      await watcher.until(() => !watcher.working, Infinity);
      if (watcher.outcome.status === 'failed') throw new FailureError(watcher.outcome.error);
    } else if (sure) {
      const text = `Hitch could not find this turn in ${NAME}'s log, so it cannot tell whether it failed.`;
      turn.emit({ type: 'notice', level: 'warning', text });
    }
    if (refused) throw answer;
    return answer;
  }
}
