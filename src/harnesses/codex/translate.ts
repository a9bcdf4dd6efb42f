// Wire -> the content of one turn. No I/O.
import type { ContentEvent, Todo, ToolStatus } from '../../core/events';
import { deniedEnd, type Declined } from '../amend';
import { COMPACTED } from '../commands';
import { wordsOf } from './account';
import type { Retries } from './retries';
import { toolCall, toolResult } from './tools';
import type { Item, Notification, ParamsOf } from './wire';

const TODO_STATUS: Record<string, Todo['status']> = { inProgress: 'active', completed: 'done' };
const AGENT_STATUS: Record<string, ToolStatus> = { completed: 'completed', interrupted: 'cancelled' };

/** What outlasts a turn, by thread. */
export interface Memory {
  agentNames: Map<string, string>;
  totalTokens: Map<string, number>;
}

export class Translator {
  /** The calls that have begun and not ended. */
  readonly calls = new Map<string, { threadId: string; item: Item }>();
  /** What became of the calls that Hitch declined. */
  readonly denied = new Map<string, Declined | undefined>();
  stopping = false;
  /** When the subscription's limit ends, if Codex has said in this turn that it is used up. */
  resetsAt?: number;

  /** The row of each sub-agent's latest task, by its thread. The call that gives it a task returns at once. */
  private readonly agents = new Map<string, { id: string; answer?: string }>();
  private readonly streamed = new Set<string>();

  constructor(
    private readonly root: string,
    private readonly cwd: string,
    private readonly memory: Memory,
    private readonly retries: Retries,
  ) {}

  translate({ method, params }: Notification): ContentEvent[] {
    switch (method) {
      case 'item/agentMessage/delta':
        this.streamed.add(params.itemId);
        return this.words('text', params.threadId, params.itemId, params.delta);
      case 'item/reasoning/summaryTextDelta':
        return this.words('thinking', params.threadId, `${params.itemId}:${params.summaryIndex}`, params.delta);
      case 'item/reasoning/textDelta':
        return this.words('thinking', params.threadId, params.itemId, params.delta);
      case 'item/commandExecution/outputDelta':
        return this.calls.has(params.itemId) ? [{ type: 'tool-output', id: params.itemId, delta: params.delta }] : [];
      case 'item/started':
        return this.begun(params);
      case 'item/completed':
        return this.ended(params);
      case 'turn/started':
        if (params.threadId !== this.root) this.agents.set(params.threadId, { id: params.turn.id });
        return this.agentRow(params.threadId);
      case 'turn/completed': {
        const agent = this.agents.get(params.threadId);
        const { status, error } = params.turn;
        const output = error ? wordsOf(error.message) : agent?.answer;
        return agent ? [{ type: 'tool-end', id: agent.id, status: AGENT_STATUS[status] ?? 'failed', output }] : [];
      }
      case 'turn/plan/updated': {
        const todos = params.plan.map(({ step, status }) => ({ text: step, status: TODO_STATUS[status] ?? 'pending' }));
        return params.threadId === this.root ? [{ type: 'plan', todos }] : [];
      }
      case 'thread/tokenUsage/updated':
        this.retries.reset();
        return this.usage(params);
      case 'account/rateLimits/updated': {
        const windows = [params.rateLimits.primary ?? [], params.rateLimits.secondary ?? []].flat();
        // Of two that are used up, the later one holds.
        const [fullest] = windows.sort(
          (a, b) => b.usedPercent - a.usedPercent || (b.resetsAt ?? 0) - (a.resetsAt ?? 0),
        );
        const resetsAt = fullest?.resetsAt ? fullest.resetsAt * 1000 : undefined;
        if (fullest) this.resetsAt = fullest.usedPercent >= 100 ? resetsAt : undefined;
        return fullest ? [{ type: 'limits', plan: { usedPercent: fullest.usedPercent, resetsAt } }] : [];
      }
      case 'error':
        return params.willRetry ? [this.retries.told(params.error)] : [];
      default:
        return [];
    }
  }

  /** Codex lets a command that takes long run on after the turn. */
  leftRunning(): ContentEvent[] {
    return [...this.calls].flatMap(([id, { item }]): ContentEvent[] =>
      item.type === 'commandExecution' && !this.stopping
        ? [
            { type: 'tool-output', id, delta: '\n(It runs on in the background.)\n' },
            { type: 'tool-end', id, status: 'completed' },
          ]
        : [],
    );
  }

  private nested(threadId: string): { parent?: string } {
    const parent = this.agents.get(threadId)?.id;
    return parent ? { parent } : {};
  }

  private words(type: 'text' | 'thinking', threadId: string, id: string, delta: string): ContentEvent[] {
    return delta ? [{ type, id, delta, ...this.nested(threadId) }] : [];
  }

  private agentRow(threadId: string): ContentEvent[] {
    const agent = this.agents.get(threadId);
    const subject = this.memory.agentNames.get(threadId);
    return agent ? [{ type: 'tool-start', id: agent.id, call: { kind: 'agent', title: 'Delegate', subject } }] : [];
  }

  /** The name can come before or after the sub-agent's first step. */
  private nameAgent(threadId: string, name: string): ContentEvent[] {
    if (this.memory.agentNames.has(threadId)) return [];
    this.memory.agentNames.set(threadId, name);
    return this.agentRow(threadId);
  }

  private begun({ threadId, item }: ParamsOf<'item/started'>): ContentEvent[] {
    const call = toolCall(item, this.cwd);
    if (!call) return [];
    this.calls.set(item.id, { threadId, item });
    return [{ type: 'tool-start', id: item.id, call, ...this.nested(threadId) }];
  }

  private ended(params: ParamsOf<'item/completed'>): ContentEvent[] {
    const { threadId, item } = params;
    const { id } = item;
    switch (item.type) {
      case 'agentMessage': {
        const agent = this.agents.get(threadId);
        if (agent) agent.answer = item.text;
        return this.streamed.has(id) || item.questions?.length ? [] : this.words('text', threadId, id, item.text);
      }
      case 'subAgentActivity':
        return this.nameAgent(item.agentThreadId, item.agentPath.replace(/^\/root\//, ''));
      case 'collabAgentToolCall':
        return item.receiverThreadIds.flatMap((each) => (item.prompt ? this.nameAgent(each, item.prompt) : []));
      case 'contextCompaction':
        return threadId === this.root ? [COMPACTED] : [];
      default:
        return this.callEnded(params);
    }
  }

  private callEnded(params: ParamsOf<'item/completed'>): ContentEvent[] {
    const { item } = params;
    const { id } = item;
    // A command of an earlier turn may end in this one.
    if (!this.calls.has(id)) return [];
    // A search names its query only now.
    const again = item.type === 'webSearch' ? this.begun(params) : [];
    this.calls.delete(id);
    if (this.denied.has(id)) return [deniedEnd(id, this.denied.get(id))];
    const result = toolResult(item);
    if (this.stopping && result.status === 'failed') return [{ type: 'tool-end', id, status: 'cancelled' }];
    return [...again, { type: 'tool-end', id, ...result }];
  }

  private usage({ threadId, tokenUsage }: ParamsOf<'thread/tokenUsage/updated'>): ContentEvent[] {
    const { total, last, modelContextWindow: size } = tokenUsage;
    const events: ContentEvent[] = [];
    // The last request's counts come again with other news, such as a limit.
    if (total.totalTokens !== (this.memory.totalTokens.get(threadId) ?? 0)) {
      const [cacheRead, cacheWrite] = [last.cachedInputTokens ?? 0, last.cacheWriteInputTokens ?? 0];
      const usage = {
        input: last.inputTokens - cacheRead - cacheWrite,
        output: last.outputTokens,
        // Codex says 0 also when the server gave no count.
        ...(last.reasoningOutputTokens && { reasoning: last.reasoningOutputTokens }),
        ...(cacheRead && { cacheRead }),
        ...(cacheWrite && { cacheWrite }),
      };
      events.push({ type: 'usage', usage });
    }
    const used = last.totalTokens;
    if (threadId === this.root && used > 0) events.push({ type: 'limits', context: { used, ...(size && { size }) } });
    return events;
  }
}
