// Fills in from the session's logs what the protocol leaves out, and knows from them when a turn is over.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TurnEnd } from '../../core/events';
import { messageOf } from '../../core/failure';
import { addUsage, type Usage } from '../../core/usage';
import type { OpenTurn, Turns } from '../acp/agent';
import type { Launch } from '../harness';
import { Asked } from './asked';
import { retryOf, turnFailure } from './failures';
import { callId, Logs, MAIN } from './logs';
import { todosOf, updateOf } from './tools';
import type { Activity, Step } from './wire';

const POLL_MS = 150;
const WAITING_POLL_MS = 10;

/** The origins of a turn that Hitch's prompt began. */
const PROMPTED = ['user', 'skill_activation'];

const COMPACTION = {
  'full_compaction.begin': 'running',
  'full_compaction.complete': 'complete',
  'full_compaction.cancel': 'failed',
} as const;

interface AgentState {
  turnId: string;
  working: boolean;
  /** The call that started a sub-agent. */
  parent?: string;
  /** The call that its latest ended turn was for. */
  answered?: string;
}

/** One `session/prompt`. */
export interface Sent {
  /** Kimi answers at once if it is busy with a turn of its own, and then streams nothing of the prompt's turn. */
  answeredAt?: number;
  logged?: boolean;
}

export class Watcher {
  readonly asked = new Asked();
  /** The latest prompt of Hitch's, while its turn lasts. */
  sent?: Sent;
  /** How the main agent's latest turn ended. */
  outcome: TurnEnd = { status: 'completed' };
  /** Whether a sub-agent has been started in this process. */
  delegated = false;
  /** How the latest compaction stands. */
  compaction?: 'running' | 'complete' | 'failed';
  /** Whether the protocol carries the main agent's latest turn. */
  private streamed = false;
  private point?: string;
  /** Requests that wait for their answer. Their records may not be written yet. */
  private requests = 0;
  /** What sub-agents in the background have used between turns. */
  private usage?: Usage;
  private readonly agents = new Map<string, AgentState>();
  private readonly logs: Logs;
  private readonly timer: NodeJS.Timeout;
  private closed = false;
  private stopped = false;

  constructor(
    folder: string,
    private readonly turns: Turns,
    private readonly launch: Launch,
  ) {
    this.logs = new Logs(folder);
    this.timer = setInterval(() => this.catchUp(), POLL_MS).unref();
  }

  get working(): boolean {
    return this.closed || this.stateOf(MAIN).working;
  }

  /** `session/cancel` reaches only a turn whose prompt waits for its answer. */
  get cancellable(): boolean {
    if (this.compaction === 'running' && !this.working) return false;
    return this.sent !== undefined && (this.sent.answeredAt === undefined || this.streamed || !this.working);
  }

  stop(): void {
    this.stopped = true;
    clearInterval(this.timer);
  }

  /** Closing the session ends all its agents. The turn lasts until the session can take a prompt again. */
  async whileClosed(reopen: () => Promise<void>): Promise<void> {
    this.closed = true;
    try {
      await reopen();
    } finally {
      this.catchUp();
      for (const state of this.agents.values()) state.working = false;
      this.compaction = undefined;
      this.closed = false;
      this.catchUp();
    }
  }

  /** Keeps a turn that the agent began by itself open while `answer` is at work. */
  async holding<T>(answer: () => Promise<T>): Promise<T> {
    this.requests++;
    try {
      return await answer();
    } finally {
      this.requests--;
    }
  }

  /** The logs are written a moment after the messages are sent. @returns whether it came true in time */
  async until(condition: () => unknown, patienceMs: number): Promise<boolean> {
    const deadline = Date.now() + patienceMs;
    for (;;) {
      this.catchUp();
      if (condition()) return true;
      if (this.stopped || Date.now() >= deadline) return false;
      await sleep(WAITING_POLL_MS);
    }
  }

  parentOf(agent: string): string | undefined {
    return this.stateOf(agent).parent;
  }

  /** Whether the logs have all that the sub-agents of a call did. */
  hasReturned(call: string): boolean {
    const children = [...this.agents.values()].filter(({ parent }) => parent === call);
    return children.length > 0 && children.every(({ working, answered }) => !working && answered === call);
  }

  /** The protocol's id for a call of the main agent, from the model's own. */
  mainCallId(toolCallId: string): string {
    return callId(MAIN, this.stateOf(MAIN).turnId, toolCallId);
  }

  /** Call just before a turn ends. */
  nameThePoint(turn: OpenTurn): void {
    const id = this.turns.sessionId();
    if (id && this.point) turn.emit({ type: 'thread', id, at: this.point });
  }

  catchUp(): void {
    if (this.stopped) return;
    try {
      for (const { agent, record } of this.logs.read()) this.take(agent, record);
    } catch (error) {
      this.launch.log.warn(`Could not follow the session's logs: ${messageOf(error)}`);
    }
    const turn = this.turns.running();
    if (!turn) return;
    if (this.usage) turn.emit({ type: 'usage', usage: this.usage });
    this.usage = undefined;
    // A turn that a sub-agent's request began lasts as long as that agent works, so that its changes are the session's.
    const busy = this.closed || this.requests > 0 || [...this.agents.values()].some(({ working }) => working);
    if (turn.prompted || busy) return;
    this.nameThePoint(turn);
    turn.end(this.outcome);
    this.outcome = { status: 'completed' };
  }

  private stateOf(agent: string): AgentState {
    const state = this.agents.get(agent) ?? { turnId: '0', working: false };
    this.agents.set(agent, state);
    return state;
  }

  private take(agent: string, record: Activity): void {
    const state = this.stateOf(agent);
    switch (record.type) {
      case 'turn.prompt':
        Object.assign(state, { turnId: record.turnId, working: true });
        if (agent === MAIN) this.begin(record);
        return;
      case 'turn.ended':
        Object.assign(state, { working: false, answered: state.parent });
        if (agent === MAIN) this.outcome = this.outcomeOf(record);
        return;
      case 'turn.step.retrying':
        if (agent === MAIN) this.turns.running()?.endMessage();
        return this.turns.running()?.emit(retryOf(record, this.launch));
      case 'usage.record':
        return this.count(record);
      case 'context.append_loop_event':
        return this.show(agent, record.event);
      case 'subagent.spawned':
        this.stateOf(record.subagentId).parent = callId(agent, state.turnId, record.parentToolCallId);
        this.delegated = true;
        return;
      case 'full_compaction.begin':
      case 'full_compaction.complete':
      case 'full_compaction.cancel':
        if (agent === MAIN) this.compaction = COMPACTION[record.type];
        return;
      case 'interaction.request':
        return this.asked.add(record.id, agent, record.request);
      case 'interaction.resolved':
        return this.asked.resolve(record.id);
    }
  }

  private begin({ origin, promptId, time }: Extract<Activity, { type: 'turn.prompt' }>): void {
    const sent = PROMPTED.includes(origin.kind) ? this.sent : undefined;
    this.point = promptId;
    this.streamed = sent !== undefined && time <= (sent.answeredAt ?? Infinity);
    if (sent) sent.logged = true;
    else this.wake();
  }

  /** Undefined while the connection is not ready, or no longer. */
  private wake(): OpenTurn | undefined {
    try {
      return this.turns.wake();
    } catch {
      return undefined;
    }
  }

  private outcomeOf({ reason, error }: Extract<Activity, { type: 'turn.ended' }>): TurnEnd {
    if (reason !== 'failed') return { status: 'completed' };
    return { status: 'failed', error: turnFailure(error ?? { message: 'It gave no reason' }, this.launch) };
  }

  private count({ usage }: Extract<Activity, { type: 'usage.record' }>): void {
    // Kimi writes zeros for what the provider did not report.
    if (!Object.values(usage).some(Boolean)) return;
    this.usage = addUsage(this.usage, {
      input: usage.inputOther,
      output: usage.output,
      cacheRead: usage.inputCacheRead || undefined,
      cacheWrite: usage.inputCacheCreation || undefined,
    });
  }

  private show(agent: string, step: Step): void {
    if (agent === MAIN && this.streamed) return;
    // A sub-agent in the background starts no turn until it asks for something, or it would keep the user waiting.
    const turn = agent === MAIN ? this.wake() : this.turns.running();
    if (!turn) return;
    const idOf = (toolCallId: string) => callId(agent, this.stateOf(agent).turnId, toolCallId);
    // The call may have begun between turns.
    if (step.type === 'tool.result' && !turn.callOf(idOf(step.toolCallId))) return;
    turn.show(updateOf(step, idOf), this.parentOf(agent));
    const todos = agent === MAIN && todosOf(step);
    if (todos) turn.show(todos);
  }
}
