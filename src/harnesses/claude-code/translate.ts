// Wire -> the content of one turn. No I/O.
import type { ContentEvent, ToolStatus } from '../../core/events';
import { addUsage, type Usage } from '../../core/usage';
import { deniedEnd, type Declined } from '../amend';
import { COMPACTED } from '../commands';
import { retryEvent, waitAskedFor } from '../retry';
import { limitFailure, retryReason, type RequestError } from './failures';
import { planLimit, type ContextGauge } from './limits';
import { isTodoTool, type TodoList } from './todos';
import { ASK, toolCall } from './tools';
import type { Message, MessageOf, ToolData, ToolInput } from './wire';

/** Begins the made-up parent of the messages of a command that runs in a sub-agent. */
const FORKED = 'forked-command-';

function errorIn({ error: code, api_error_params: details }: MessageOf<'assistant'>): Translator['error'] {
  const seconds = details?.rate_limit_info.resetsAt;
  return { code, resetsAt: seconds ? seconds * 1000 : undefined };
}

export class Translator {
  /** What became of the calls that Hitch denied. On the wire they look like any other failure. */
  readonly denied = new Map<string, Declined | undefined>();
  stopping = false;
  /** The model that the turn began with. */
  model?: string | null;
  /** What the CLI says of the latest request, if that failed, beyond the turn's result. */
  error: Pick<RequestError, 'code' | 'resetsAt'> = {};

  private readonly calls = new Map<string, { name: string; input: ToolInput }>();
  /** Sub-agents at work in the background: their calls have returned, but their rows stay open. */
  private readonly background = new Set<string>();
  /** The rows of such commands, by that parent, which is the same each time. */
  private readonly forked = new Map<string, string>();
  /** Messages whose text has come as deltas, and will come again whole. */
  private readonly streamed = new Set<string>();
  /** Why a compaction failed, which the CLI goes on to repeat as an answer. */
  private compactError?: string;

  constructor(
    private readonly cwd: string,
    private readonly todos: TodoList,
    private readonly gauge: ContextGauge,
  ) {}

  /** Whether this is a command whose result has not come. */
  isRunning(id: string): boolean {
    const call = this.calls.get(id);
    return call?.name === 'Bash' || call?.name === 'PowerShell';
  }

  translate(message: Message): ContentEvent[] {
    if (message.type === 'result') return [...this.endForked(message.is_error), ...this.usage(message)];
    if (message.type !== 'assistant' || !message.parent_tool_use_id?.startsWith(FORKED)) return this.content(message);
    const parent = message.parent_tool_use_id;
    const known = this.forked.get(parent);
    const id = known ?? `${parent}:${message.uuid}`;
    this.forked.set(parent, id);
    const events = this.content({ ...message, parent_tool_use_id: id });
    const call = { kind: 'agent', title: 'Delegate', subject: `/${parent.slice(FORKED.length)}` } as const;
    return known ? events : [{ type: 'tool-start', id, call }, ...events];
  }

  private endForked(failed: boolean): ContentEvent[] {
    const ids = [...this.forked.values()];
    this.forked.clear();
    const status = this.stopping ? 'cancelled' : failed ? 'failed' : 'completed';
    return ids.map((id) => ({ type: 'tool-end', id, status }));
  }

  private content(message: Message): ContentEvent[] {
    switch (message.type) {
      case 'stream_event':
        return this.delta(message);
      case 'assistant':
        if (!message.parent_tool_use_id) this.error = errorIn(message);
        return message.error ? [] : this.blocks(message);
      case 'user':
        return message.message.content.flatMap(({ tool_use_id, content, is_error }) =>
          this.toolResult(tool_use_id, content, is_error === true, message.tool_use_result),
        );
      case 'system':
        return this.system(message);
      case 'rate_limit_event':
        return planLimit(message);
      default:
        return [];
    }
  }

  private delta({ event, api_message_id: id, parent_tool_use_id: parent }: MessageOf<'stream_event'>): ContentEvent[] {
    const delta = event.delta?.text ?? event.delta?.thinking;
    if (!delta || !id) return parent ? [] : this.gauge.counted(event, this.model ?? '');
    this.streamed.add(id);
    const type = event.delta?.text ? 'text' : 'thinking';
    return [{ type, id: `${id}:${event.index}`, delta, ...(parent && { parent }) }];
  }

  private blocks({ uuid, message, parent_tool_use_id: parent }: MessageOf<'assistant'>): ContentEvent[] {
    const nested = parent ? { parent } : {};
    return message.content.flatMap((block, index): ContentEvent[] => {
      if (block.type === 'tool_use') {
        const { id, name, input } = block;
        this.calls.set(id, { name, input });
        if (isTodoTool(name) || name === ASK) return [];
        return [{ type: 'tool-start', id, call: toolCall(name, input, this.cwd), ...nested }];
      }
      // Sub-agents and the CLI's own slash commands do not stream.
      const delta = block.type === 'text' ? block.text : block.thinking;
      if (!delta || this.streamed.has(message.id) || delta === this.compactError) return [];
      return [{ type: block.type, id: `${uuid}:${index}`, delta, ...nested }];
    });
  }

  private toolResult(id: string, content: string, failed: boolean, data: ToolData): ContentEvent[] {
    const call = this.calls.get(id);
    if (!call) return [];
    this.calls.delete(id);
    if (call.name === ASK) return [];
    if (isTodoTool(call.name)) {
      const todos = failed ? undefined : this.todos.apply(call.name, call.input, data);
      return todos ? [{ type: 'plan', todos }] : [];
    }
    if (call.name === 'Agent' && data.isAsync) {
      this.background.add(id);
      return [];
    }
    // What follows a rejection or a stop is written for the model, not for the user.
    if (this.denied.has(id)) return [deniedEnd(id, this.denied.get(id))];
    if (failed && this.stopping) return [{ type: 'tool-end', id, status: 'cancelled' }];
    if (call.name === 'Agent' && !failed)
      return [{ type: 'tool-end', id, status: 'completed', output: data.content ?? content }];

    const exit = failed ? /^Exit code (\d+)\n?/.exec(content) : null;
    const output = content.slice(exit?.[0].length).replace(/^<tool_use_error>([^]*)<\/tool_use_error>$/, '$1');
    const status = failed ? 'failed' : 'completed';
    return [{ type: 'tool-end', id, status, output, ...(exit && { exitCode: Number(exit[1]) }) }];
  }

  private system(message: MessageOf<'system'>): ContentEvent[] {
    switch (message.subtype) {
      case 'init':
        this.model = message.model;
        return [];
      case 'api_retry': {
        const error = { code: message.error, status: message.error_status };
        const retry = {
          attempt: message.attempt,
          reason: retryReason(error),
          delayMs: message.retry_delay_ms ?? undefined,
        };
        return [retryEvent(retry, limitFailure({ ...error, text: `${retry.reason}.`, resetsAt: waitAskedFor(retry) }))];
      }
      case 'compact_boundary':
        return [COMPACTED, ...this.gauge.set(message.compact_metadata.post_tokens ?? 0, this.model ?? '')];
      case 'status':
        this.compactError = message.compact_error;
        return this.stopping ? [] : [{ type: 'notice', level: 'warning', text: message.compact_error }];
      // With no model chosen, it goes on with an older one if its default fails.
      case 'model_fallback':
        return [{ type: 'notice', level: 'warning', text: message.content }];
      case 'task_notification': {
        const id = message.tool_use_id;
        if (!id || !this.background.delete(id)) return [];
        const statuses: Record<string, ToolStatus> = { completed: 'completed', stopped: 'cancelled' };
        return [{ type: 'tool-end', id, status: statuses[message.status] ?? 'failed', output: message.summary ?? '' }];
      }
      default:
        return [];
    }
  }

  private usage({ model_usage_since_last_result: byModel }: MessageOf<'result'>): ContentEvent[] {
    const models = Object.values(byModel);
    const priced = models.every(({ costBasis }) => costBasis !== 'unknown');
    const usage = models.reduce<Usage | undefined>(
      (total, model) =>
        addUsage(total, {
          input: model.inputTokens ?? undefined,
          output: model.outputTokens ?? undefined,
          // The CLI says 0 also when the server gave no count.
          reasoning: model.thinkingTokens === 0 ? undefined : (model.thinkingTokens ?? undefined),
          cacheRead: model.cacheReadInputTokens ?? undefined,
          cacheWrite: model.cacheCreationInputTokens ?? undefined,
          costUsd: priced ? (model.costUSD ?? undefined) : undefined,
        }),
      undefined,
    );
    const events: ContentEvent[] = usage ? [{ type: 'usage', usage }] : [];
    const size = priced && this.model && byModel[this.model]?.contextWindow;
    return size ? [...events, ...this.gauge.sized(size, this.model ?? '')] : events;
  }
}
