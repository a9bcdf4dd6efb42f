// Who is at work: Grok, which wakes by itself, and its sub-agents, each a session that may outlast the prompt. A turn
// stays open until all are idle, so that whatever they change is reviewed as the session's.
import { setTimeout as sleep } from 'node:timers/promises';
import type { SessionNotification, SessionUpdate } from '@agentclientprotocol/sdk';
import type { TurnEnd } from '../../core/events';
import type { ResolvedProfile } from '../../core/profile';
import type { OpenSession, OpenTurn, Turns } from '../acp/agent';
import { isWork } from '../acp/turn';
import { COMPACTED } from '../commands';
import { retryEvent } from '../retry';
import { failureFrom } from './failures';
import { inputOf, nameOf, SPAWN } from './tools';
import type { Notice } from './wire';

const TICKS_PER_USD = 1e10;
const STOP_MS = 2000;

export class Activity {
  /** The sessions of all sub-agents so far. */
  readonly spawned: string[] = [];
  /** Grok itself is in one of its turns. */
  private busy = false;
  /** The turn of a message that came too late for the one that it was meant for. */
  private lateTurn?: string;
  private lastPrompt?: string;
  private lastError = 'Grok gave no reason';
  private end: TurnEnd = { status: 'completed' };
  /** By session id. One that a workflow or a schedule began has no call. */
  private readonly children = new Map<string, { id: string; call?: string }>();
  /** Calls whose sub-agent has not started yet. */
  private spawns: { call: string; description?: string }[] = [];
  private onIdle?: (end: TurnEnd) => void;

  /** @param endOwnTurn ends a turn that no prompt began */
  constructor(
    private readonly profile: ResolvedProfile,
    private readonly endOwnTurn: (turn: OpenTurn, end: TurnEnd) => void,
  ) {}

  get isIdle(): boolean {
    return !this.busy && !this.lateTurn && this.children.size === 0;
  }

  /** For a prompt that has been answered. @returns how the work that went on after it has ended */
  async idle(): Promise<TurnEnd | undefined> {
    if (this.children.size === 0 && !this.lateTurn) return undefined;
    return new Promise((resolve) => (this.onIdle = resolve));
  }

  beginLateTurn(promptId: string): void {
    this.lateTurn = promptId;
  }

  updates({ sessionId, update, _meta }: SessionNotification, turns: Turns): SessionUpdate[] {
    if (update.sessionUpdate === 'tool_call' && nameOf(update) === SPAWN) {
      this.spawns.push({ call: update.toolCallId, description: inputOf(update).description });
    }
    if (update.sessionUpdate === 'tool_call_update' && update.status === 'failed') {
      this.spawns = this.spawns.filter(({ call }) => call !== update.toolCallId);
    }
    if (sessionId === turns.sessionId()) {
      if (!isWork(update)) return [update];
      // As a turn ends, Grok ticks off the item in progress, for its own screen only. That update is of no prompt.
      if (update.sessionUpdate === 'plan' && !_meta?.promptId) return [];
      const isTail = this.lastPrompt !== undefined && _meta?.promptId === this.lastPrompt;
      // It would begin a turn that nothing ends.
      if (isTail && !turns.running()) return [];
      if (!isTail) this.busy = true;
      // Two answers may follow each other with no call between them.
      const stream = _meta?.streamStartMs;
      const isText = update.sessionUpdate === 'agent_message_chunk' && typeof stream === 'number';
      return [isText ? { ...update, messageId: String(stream) } : update];
    }
    const call = this.children.get(sessionId)?.call;
    const shown = update.sessionUpdate.startsWith('tool_call') || (call && update.sessionUpdate.startsWith('agent_'));
    if (shown) turns.running()?.show(update, call);
    return [];
  }

  notice(sessionId: string, notice: Notice, turns: Turns): void {
    const own = sessionId === turns.sessionId();
    if (!own && !this.children.has(sessionId)) return;
    if (own && (notice.sessionUpdate === 'response_completed' || notice.sessionUpdate === 'retry_state')) {
      this.busy = true;
      turns.wake();
    }
    const turn = turns.running();
    switch (notice.sessionUpdate) {
      case 'response_completed': {
        const { usage: used } = notice;
        const usage = used && {
          input: used.input_tokens,
          output: used.output_tokens,
          reasoning: used.reasoning_tokens,
          cacheRead: used.cache_read_input_tokens,
          cacheWrite: used.cache_creation_input_tokens,
        };
        return usage && turn?.emit({ type: 'usage', usage });
      }
      case 'retry_state': {
        const reason = notice.reason ?? notice.message ?? this.lastError;
        if (own) this.lastError = reason;
        if (notice.type !== 'retrying') return;
        return turn?.emit(retryEvent({ attempt: notice.attempt ?? 1, reason }, failureFrom(reason, this.profile)));
      }
      case 'auto_compact_completed':
        if (own) turn?.emit(COMPACTED);
        return;
      case 'subagent_spawned': {
        const spawn = this.spawns.find(({ description }) => description === notice.description);
        this.spawns = this.spawns.filter((each) => each !== spawn);
        this.spawned.push(notice.child_session_id);
        this.children.set(notice.child_session_id, { id: notice.subagent_id, call: spawn?.call });
        return void turns.wake();
      }
      case 'subagent_finished':
        return this.children.delete(notice.child_session_id) ? this.settle(turn) : undefined;
      case 'turn_completed':
        return own ? this.completed(notice, turn) : undefined;
    }
  }

  /** After `session/cancel`, which leaves sub-agents in the background at work. */
  async stop({ rpc }: OpenSession, turn: OpenTurn): Promise<void> {
    const ids = [...this.children.values()].map(({ id }) => id);
    await Promise.allSettled(ids.map((subagentId) => rpc.request('_x.ai/subagent/cancel', { subagentId })));
    this.children.clear();
    this.settle(turn);
    // Stop must end the turn even if Grok never says that it is over.
    await sleep(STOP_MS, undefined, { ref: false });
    if (turn.over) return;
    this.busy = false;
    this.lateTurn = undefined;
    this.settle(turn);
  }

  private completed(notice: Extract<Notice, { sessionUpdate: 'turn_completed' }>, turn?: OpenTurn): void {
    const ticks = notice.usage?.costUsdTicks;
    if (ticks) turn?.emit({ type: 'usage', usage: { costUsd: ticks / TICKS_PER_USD } });
    const failed = notice.stop_reason === 'error' || notice.stop_reason === 'rate_limit';
    this.end = failed
      ? { status: 'failed', error: failureFrom(this.lastError, this.profile) }
      : { status: 'completed' };
    this.lastPrompt = notice.prompt_id;
    if (this.lateTurn === notice.prompt_id) this.lateTurn = undefined;
    this.busy = false;
    this.settle(turn);
  }

  private settle(turn?: OpenTurn): void {
    if (!this.isIdle) return;
    if (turn && !turn.prompted && !turn.over) this.endOwnTurn(turn, this.end);
    this.onIdle?.(this.end);
    this.end = { status: 'completed' };
    this.onIdle = undefined;
  }
}
