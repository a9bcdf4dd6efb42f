// The content of one turn: session updates -> events.
import type { ContentChunk, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ContentEvent, Todo, ToolStatus } from '../../core/events';
import type { Usage } from '../../core/usage';
import { addedOutput } from '../live-output';
import type { Quirks, ToolView } from './agent';
import { asText, merged, textOf, toolCall } from './tools';
import type { PromptResult } from './wire';

const TODO_STATUS: Record<string, Todo['status']> = { in_progress: 'active', completed: 'done' };

interface Tool {
  /** All that has been said of the call. */
  call: ToolCallUpdate;
  /** The row as last sent, as JSON. */
  row: string;
  output: string;
  parent?: string;
}

function chunkText({ content }: ContentChunk): string {
  if (content.type === 'text') return content.text;
  return content.type === 'resource_link' ? `[${content.name}](${content.uri})` : '';
}

function viewOf(call: ToolCallUpdate, cwd: string): ToolView {
  const row = toolCall(call, cwd);
  const { status } = call;
  const text = textOf(call);
  if (status !== 'completed' && status !== 'failed') return { row, output: text };
  return { row, status, output: text || asText(call.rawOutput) };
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
  /** The text that each agent is writing, by its parent. They may all write at once. */
  private readonly writing = new Map<string | undefined, { id: string; type: string; messageId?: string | null }>();
  private blocks = 0;

  /** @param turn makes ids unique, because an agent's own may start anew in each turn. */
  constructor(
    private readonly turn: number,
    private readonly cwd: string,
    private readonly quirks: Quirks,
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
  translate(update: SessionUpdate, parentCall?: string): ContentEvent[] | undefined {
    const parent = parentCall && this.toolId(parentCall);
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.chunk('text', update, parent);
      case 'agent_thought_chunk':
        return this.chunk('thinking', update, parent);
      case 'tool_call':
      case 'tool_call_update':
        return this.tool(update, parent);
      case 'plan': {
        this.endMessage();
        const todos = update.entries.map((entry) => ({
          text: entry.content,
          status: TODO_STATUS[entry.status] ?? 'pending',
        }));
        return [{ type: 'plan', todos }];
      }
      case 'usage_update': {
        // Agents say zero for what they were not told.
        const { used, size } = update;
        return used > 0 ? [{ type: 'limits', context: { used, ...(size > 0 && { size }) } }] : [];
      }
      case 'notice': {
        const text = update.description ? `${update.title}: ${update.description}` : update.title;
        return [{ type: 'notice', level: update.severity === 'info' ? 'info' : 'warning', text }];
      }
      default:
        return undefined;
    }
  }

  endMessage(): void {
    this.writing.delete(undefined);
  }

  private chunk(type: 'text' | 'thinking', chunk: ContentChunk, parent?: string): ContentEvent[] {
    const delta = chunkText(chunk);
    if (!delta) return [];
    const { messageId } = chunk;
    let block = this.writing.get(parent);
    if (block?.type !== type || block.messageId !== messageId) {
      block = { id: `${this.turn}/text/${++this.blocks}`, type, messageId };
      this.writing.set(parent, block);
    }
    return [{ type, id: block.id, delta, ...(parent && { parent }) }];
  }

  /** Takes any news of a call: its first mention may be an update or a permission request. */
  tool(update: ToolCallUpdate, parent?: string): ContentEvent[] {
    const { toolCallId } = update;
    if (this.ended.has(toolCallId)) return [];
    const id = this.toolId(toolCallId);
    const tool = this.running.get(toolCallId) ?? { call: { toolCallId }, row: '', output: '' };
    if (!tool.row) this.writing.delete(tool.parent ?? parent);
    this.running.set(toolCallId, tool);
    tool.call = merged(tool.call, update);
    tool.parent ??= parent;
    const standard = viewOf(tool.call, this.cwd);
    // A result replaces the diff, which may have been all that named the file.
    if (!tool.call.locations?.length) tool.call.locations = standard.row.paths?.map((path) => ({ path }));
    const view = this.quirks.tool ? this.quirks.tool(tool.call, standard) : standard;
    if ((view ?? standard).status) this.close(toolCallId);
    if (!view) return [];

    const events: ContentEvent[] = [];
    const { row: call, status, output, exitCode } = view;
    const row = JSON.stringify([call, tool.parent]);
    if (row !== tool.row) events.push({ type: 'tool-start', id, call, ...(tool.parent && { parent: tool.parent }) });
    tool.row = row;

    if (status) {
      const cancelled = this.stopping && (status === 'failed' || call.kind === 'command');
      events.push({
        type: 'tool-end',
        id,
        status: cancelled ? 'cancelled' : status,
        output,
        ...(exitCode !== undefined && { exitCode }),
      });
    } else if (tool.call.status === 'in_progress' && call.kind === 'command' && output) {
      const delta = addedOutput(tool.output, output);
      if (delta) events.push({ type: 'tool-output', id, delta });
      tool.output = output;
    }
    return events;
  }

  hasRow(toolCallId: string): boolean {
    return Boolean(this.running.get(toolCallId)?.row);
  }

  end(toolCallId: string, status: ToolStatus, output?: string): ContentEvent[] {
    const shown = this.hasRow(toolCallId);
    this.close(toolCallId);
    return shown ? [{ type: 'tool-end', id: this.toolId(toolCallId), status, ...(output && { output }) }] : [];
  }

  /** The latest running edit or read of a file. A request for a file names no call. */
  callOn(wanted: 'edit' | 'read', file: string): string | undefined {
    return [...this.running.values()].findLast(({ call }) => {
      const standard = viewOf(call, this.cwd);
      const { kind, paths } = (this.quirks.tool?.(call, standard) ?? standard).row;
      return kind === wanted && paths?.includes(file);
    })?.call.toolCallId;
  }

  private close(toolCallId: string): void {
    this.running.delete(toolCallId);
    this.ended.add(toolCallId);
  }
}
