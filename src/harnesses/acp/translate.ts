// The content of one turn: session updates -> events.
import type { ContentChunk, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ContentEvent, Todo } from '../../core/events';
import type { Usage } from '../../core/usage';
import { asText, textOf, toolCall } from './tools';
import type { PromptResult } from './wire';

const TODO_STATUS: Record<string, Todo['status']> = { in_progress: 'active', completed: 'done' };

interface Tool {
  /** All that has been said of the call. */
  call: ToolCallUpdate;
  /** The row as last sent, as JSON. */
  row: string;
  output: string;
}

function chunkText({ content }: ContentChunk): string {
  if (content.type === 'text') return content.text;
  return content.type === 'resource_link' ? `[${content.name}](${content.uri})` : '';
}

/** Whether the cached and the thinking tokens are counted apart differs by agent. The total tells. */
export function usageOf(usage: NonNullable<PromptResult['usage']>): Usage {
  const { inputTokens, outputTokens, thoughtTokens, cachedReadTokens, cachedWriteTokens, totalTokens } = usage;
  const cached = (cachedReadTokens ?? 0) + (cachedWriteTokens ?? 0);
  const thought = thoughtTokens ?? 0;
  const apart = totalTokens === undefined ? cached + thought : totalTokens - inputTokens - outputTokens;
  const both = apart === cached + thought;
  return {
    input: both || apart === cached ? inputTokens : Math.max(0, inputTokens - cached),
    output: both || apart === thought ? outputTokens + thought : outputTokens,
    reasoning: thoughtTokens,
    cacheRead: cachedReadTokens,
    cacheWrite: cachedWriteTokens,
  };
}

export class Translator {
  /** Set once the user has asked for the turn to stop. */
  stopping = false;
  private readonly running = new Map<string, Tool>();
  private readonly ended = new Set<string>();
  private block?: { id: string; type: string; messageId?: string | null };
  private blocks = 0;

  /** @param turn makes ids unique, because an agent's own may start anew in each turn. */
  constructor(
    private readonly turn: number,
    private readonly cwd: string,
  ) {}

  get hasRunningTools(): boolean {
    return this.running.size > 0;
  }

  toolId(toolCallId: string): string {
    return `${this.turn}/tool/${toolCallId}`;
  }

  callOf(toolCallId: string): ToolCallUpdate | undefined {
    return this.running.get(toolCallId)?.call;
  }

  /** Undefined for an update that Hitch does not show. */
  translate(update: SessionUpdate): ContentEvent[] | undefined {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.chunk('text', update);
      case 'agent_thought_chunk':
        return this.chunk('thinking', update);
      case 'tool_call':
      case 'tool_call_update':
        return this.tool(update);
      case 'plan': {
        this.block = undefined;
        const todos = update.entries.map((entry) => ({
          text: entry.content,
          status: TODO_STATUS[entry.status] ?? 'pending',
        }));
        return [{ type: 'plan', todos }];
      }
      case 'usage_update':
        return update.size > 0 ? [{ type: 'limits', context: { used: update.used, size: update.size } }] : [];
      case 'notice': {
        const text = update.description ? `${update.title}: ${update.description}` : update.title;
        return [{ type: 'notice', level: update.severity === 'info' ? 'info' : 'warning', text }];
      }
      default:
        return undefined;
    }
  }

  private chunk(type: 'text' | 'thinking', chunk: ContentChunk): ContentEvent[] {
    const delta = chunkText(chunk);
    if (!delta) return [];
    const { messageId } = chunk;
    if (this.block?.type !== type || this.block.messageId !== messageId) {
      this.block = { id: `${this.turn}/text/${++this.blocks}`, type, messageId };
    }
    return [{ type, id: this.block.id, delta }];
  }

  /** Takes any news of a call: its first mention may be an update or a permission request. */
  tool(update: ToolCallUpdate): ContentEvent[] {
    const { toolCallId } = update;
    if (this.ended.has(toolCallId)) return [];
    const id = this.toolId(toolCallId);
    const tool = this.running.get(toolCallId) ?? { call: { toolCallId }, row: '', output: '' };
    if (!tool.row) this.block = undefined;
    this.running.set(toolCallId, tool);
    const news = Object.entries<unknown>(update).filter(([, value]) => value !== undefined && value !== null);
    tool.call = { ...tool.call, ...Object.fromEntries(news) };
    const { status, rawOutput, locations } = tool.call;

    const events: ContentEvent[] = [];
    const call = toolCall(tool.call, this.cwd);
    // A result replaces the diff, which may have been all that named the file.
    if (!locations?.length) tool.call.locations = call.paths?.map((path) => ({ path }));
    const row = JSON.stringify(call);
    if (row !== tool.row) events.push({ type: 'tool-start', id, call });
    tool.row = row;

    const output = textOf(tool.call);
    if (status === 'completed' || status === 'failed') {
      this.close(toolCallId);
      const cancelled = this.stopping && (status === 'failed' || call.kind === 'command');
      events.push({
        type: 'tool-end',
        id,
        status: cancelled ? 'cancelled' : status,
        output: output || asText(rawOutput),
      });
    } else if (status === 'in_progress' && call.kind === 'command' && output.startsWith(tool.output)) {
      if (output !== tool.output) events.push({ type: 'tool-output', id, delta: output.slice(tool.output.length) });
      tool.output = output;
    }
    return events;
  }

  /** Agents report a rejected call as failed, or not at all. */
  reject(toolCallId: string): ContentEvent[] {
    if (!this.running.has(toolCallId)) return [];
    this.close(toolCallId);
    return [{ type: 'tool-end', id: this.toolId(toolCallId), status: 'rejected' }];
  }

  /** The latest running edit of a file. A request to write names no call. */
  editOf(file: string): string | undefined {
    return [...this.running.values()].findLast(({ call }) => {
      const { kind, paths } = toolCall(call, this.cwd);
      return kind === 'edit' && paths?.includes(file);
    })?.call.toolCallId;
  }

  private close(toolCallId: string): void {
    this.running.delete(toolCallId);
    this.ended.add(toolCallId);
  }
}
