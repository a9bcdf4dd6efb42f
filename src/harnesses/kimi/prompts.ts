// A prompt, from its sending to the true end of its turn. Kimi answers `end_turn` also when the turn has failed.
import { RequestError, type ContentBlock, type SessionUpdate } from '@agentclientprotocol/sdk';
import { FailureError } from '../../core/failure';
import type { OpenTurn, Send } from '../acp/agent';
import type { PromptResult } from '../acp/wire';
import { serverWarning } from '../mcp';
import { NAME } from './launch';
import type { Sent, Watcher } from './watcher';

const LOG_MS = 5000;
/** For a prompt that may well have begun no turn. */
const NO_TURN_MS = 200;
const CONTEXT_MS = 300;

const UNKNOWN_COMMAND = /^Unknown ACP command: \//;
const FAILED_SERVER = /^- (.+?) \(\w+\): (failed|needs-auth), \d+ tools(?: — (.*))?$/gm;

const isCommand = ([first]: ContentBlock[]) => first?.type === 'text' && /^\/[^\s/]+(\s|$)/.test(first.text);

export class Prompts {
  /** Words for the model that Kimi had no other way to take. They follow at once, or else with the next prompt. */
  followUp?: string;
  /** Kimi says how full the context is just after its answer. */
  contextTold = false;
  /** Whether the latest turn failed for want of a login. */
  signedOut = false;

  /** Kimi's own answer to a command, while that is for Hitch and not for the chat. */
  private overheard?: string;
  private isCommandOpen = false;

  /** @param serversUnchecked whether there are MCP servers, of whose failure Kimi tells only if it is asked */
  constructor(
    private readonly watcher: Watcher,
    private serversUnchecked: boolean,
  ) {}

  /** The updates to show in place of this one. */
  shown(update: SessionUpdate): SessionUpdate[] {
    if (update.sessionUpdate !== 'agent_message_chunk' || update.content.type !== 'text') return [update];
    const { text } = update.content;
    const isForHitch = this.overheard !== undefined || (this.isCommandOpen && UNKNOWN_COMMAND.test(text));
    if (isForHitch) {
      this.overheard = text;
      return [];
    }
    // Each of its answers to a command is a whole message.
    return [this.isCommandOpen && text.startsWith('Compaction ') ? { ...update, messageId: 'compaction' } : update];
  }

  async run(blocks: ContentBlock[], send: Send, turn: OpenTurn): Promise<PromptResult> {
    try {
      let result = await this.commandOrPrompt(blocks, send, turn);
      while (this.followUp && result.stopReason === 'cancelled' && !turn.stopping && !turn.over) {
        result = await this.once(this.takeFollowUp(), send, turn);
      }
      if (this.serversUnchecked && !isCommand(blocks)) await this.checkServers(send, turn);
      return result;
    } finally {
      this.isCommandOpen = false;
      this.overheard = undefined;
      const { outcome } = this.watcher;
      this.signedOut = outcome.status === 'failed' && outcome.error.kind === 'signed-out';
      this.watcher.sent = undefined;
      this.watcher.outcome = { status: 'completed' };
      this.watcher.nameThePoint(turn);
    }
  }

  private async commandOrPrompt(blocks: ContentBlock[], send: Send, turn: OpenTurn): Promise<PromptResult> {
    const [first, ...rest] = blocks;
    this.isCommandOpen = isCommand(blocks);
    if (!this.isCommandOpen) return this.once([...this.takeFollowUp(), ...blocks], send, turn);
    const result = await this.once(blocks, send, turn);
    if (this.overheard === undefined || first?.type !== 'text') return result;
    this.overheard = undefined;
    this.isCommandOpen = false;
    // After a space, Kimi does not look for a command.
    return this.once([...this.takeFollowUp(), { ...first, text: ` ${first.text}` }, ...rest], send, turn);
  }

  /** Only after a turn has each server had its time to start. */
  private async checkServers(send: Send, turn: OpenTurn): Promise<void> {
    this.overheard = '';
    try {
      await send([{ type: 'text', text: '/mcp' }]);
      this.serversUnchecked = !this.overheard;
      for (const [, server = '', status = '', reason = status] of this.overheard.matchAll(FAILED_SERVER)) {
        turn.emit({ type: 'notice', level: 'warning', text: serverWarning(server, reason) });
      }
    } catch (error) {
      // It may be busy with a turn of its own. The next prompt asks again.
      if (!(error instanceof RequestError)) throw error;
    } finally {
      this.overheard = undefined;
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
