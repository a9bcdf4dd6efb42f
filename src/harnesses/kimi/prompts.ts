// A prompt, from its sending to the true end of its turn. Kimi answers `end_turn` also when the turn has failed.
import { RequestError, type ContentBlock, type SessionUpdate } from '@agentclientprotocol/sdk';
import { FailureError } from '../../core/failure';
import type { OpenTurn, Send } from '../acp/agent';
import type { PromptResult } from '../acp/wire';
import { COMPACTED } from '../commands';
import { serverWarning } from '../mcp';
import { NAME } from './launch';
import type { Sent, Watcher } from './watcher';

const LOG_MS = 5000;
/** For a prompt that may well have begun no turn. */
const NO_TURN_MS = 200;
const CONTEXT_MS = 300;

const UNKNOWN_COMMAND = /^Unknown ACP command: \//;
const FAILED_SERVER = /^- (.+?) \(\w+\): (failed|needs-auth), \d+ tools(?: — (.*))?$/gm;

const COMPACT = /^\/compact( |$)/;
const COMPACTION_NEWS =
  /^(Compacting conversation context[… ]|Compaction (completed\.\n- |cancelled\.$|is blocked by ))/;
const CONTEXT = /^Context: (\d+)(?: \/ (\d+))? tokens/;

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
  private isCompacting = false;

  /** @param serversUnchecked whether there are MCP servers, of whose failure Kimi tells only if it is asked */
  constructor(
    private readonly watcher: Watcher,
    private serversUnchecked: boolean,
  ) {}

  /** The updates to show in place of this one. */
  shown(update: SessionUpdate, turn: OpenTurn | undefined): SessionUpdate[] {
    if (update.sessionUpdate !== 'agent_message_chunk' || update.content.type !== 'text') return [update];
    const { text } = update.content;
    if (COMPACTION_NEWS.test(text)) {
      if (text.startsWith('Compaction completed') && !this.isCompacting) turn?.emit(COMPACTED);
      return [];
    }
    const isForHitch = this.overheard !== undefined || (this.isCommandOpen && UNKNOWN_COMMAND.test(text));
    if (isForHitch) this.overheard = text;
    return isForHitch ? [] : [update];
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
      this.isCommandOpen = this.isCompacting = false;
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
    if (first?.type === 'text' && COMPACT.test(first.text)) return this.compact(first.text, send, turn);
    this.isCommandOpen = isCommand(blocks);
    if (!this.isCommandOpen) return this.once([...this.takeFollowUp(), ...blocks], send, turn);
    const result = await this.once(blocks, send, turn);
    if (this.overheard === undefined || first?.type !== 'text') return result;
    this.overheard = undefined;
    this.isCommandOpen = false;
    // After a space, Kimi does not look for a command.
    return this.once([...this.takeFollowUp(), { ...first, text: ` ${first.text}` }, ...rest], send, turn);
  }

  /** Kimi answers at once and compacts in the background. Of a failure there, only the log tells. */
  private async compact(command: string, send: Send, turn: OpenTurn): Promise<PromptResult> {
    const { watcher } = this;
    watcher.catchUp();
    watcher.compaction = undefined;
    watcher.sent = {};
    this.isCompacting = true;
    const answer = await this.ask(command, send);
    if (answer.startsWith('Context compaction started')) {
      await watcher.until(() => watcher.compaction ?? watcher.working, LOG_MS);
    }
    await watcher.until(() => watcher.compaction !== 'running' && !watcher.working, Infinity);
    if (turn.stopping) return { stopReason: 'cancelled' };
    if (watcher.compaction !== 'complete') {
      const reason = /^\/compact failed: (.*?)\.?$/s.exec(answer)?.[1] ?? 'the model gave no summary';
      const message = `${NAME} could not compact the conversation: ${reason}. The conversation is as it was.`;
      throw new FailureError({ kind: 'provider', message });
    }
    turn.emit(COMPACTED);
    const [, used = 0, size = 0] = CONTEXT.exec(await this.ask('/usage', send)) ?? [];
    turn.show({ sessionUpdate: 'usage_update', used: Number(used), size: Number(size) });
    return { stopReason: 'end_turn' };
  }

  /** Kimi's answer to a command, which the chat does not get. */
  private async ask(command: string, send: Send): Promise<string> {
    this.overheard = '';
    try {
      await send([{ type: 'text', text: command }]);
      return this.overheard;
    } finally {
      this.overheard = undefined;
    }
  }

  /** Only after a turn has each server had its time to start. */
  private async checkServers(send: Send, turn: OpenTurn): Promise<void> {
    try {
      const answer = await this.ask('/mcp', send);
      this.serversUnchecked = !answer;
      for (const [, server = '', status = '', reason = status] of answer.matchAll(FAILED_SERVER)) {
        turn.emit({ type: 'notice', level: 'warning', text: serverWarning(server, reason) });
      }
    } catch (error) {
      // It may be busy with a turn of its own. The next prompt asks again.
      if (!(error instanceof RequestError)) throw error;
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
