// Wire -> the content of one turn. No I/O.
import { randomUUID } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import type { ContentEvent, ToolCall } from '../../core/events';
import { deniedEnd, type Declined } from '../amend';
import { COMPACTED } from '../commands';
import { addedOutput } from '../live-output';
import { serverWarning } from '../mcp';
import { retryEvent } from '../retry';
import { CUT_OFF } from '../words';
import { retryReason } from './failures';
import type { Models } from './models';
import { ASK, TODOS, toolCall } from './tools';
import { todosInput, type CallRequest, type Message, type MessageOf, type Tokens } from './wire';

interface Row {
  id: string;
  call: ToolCall;
  parent?: string;
  output: string;
  /** What became of the call, if Hitch denied it. On the wire that looks like any other failure. */
  denied?: { declined?: Declined };
}

export const notice = (level: 'info' | 'warning', text: string): ContentEvent => ({
  type: 'notice',
  level,
  text: stripVTControlCharacters(text),
});

/** Pi's report on its MCP servers ends in advice for its own screen. */
function inOwnWords(remark: string): string {
  if (!remark.startsWith('MCP servers need attention:')) return remark;
  const servers = [...remark.matchAll(/^ {2}(\S+): (?:failed: )?(.*)$/gm)];
  return servers.map(([, server = '', reason = '']) => serverWarning(server, reason)).join('\n') || remark;
}

/** What extensions have to say, which they also do between turns. */
export function remarkOf(message: Message): ContentEvent | undefined {
  if (message.type === 'extension_error') {
    return notice('warning', `The extension ${message.extensionPath} failed: ${message.error}`);
  }
  if (message.type === 'extension_ui_request' && message.method === 'notify' && message.message) {
    return notice((message.notifyType ?? 'info') === 'info' ? 'info' : 'warning', inOwnWords(message.message));
  }
  const own = message.type === 'message_end' && message.message.role === 'custom' ? message.message : undefined;
  return own?.display && own.content ? notice('info', own.content) : undefined;
}

/** Pi says 0 for whatever the server did not report, and for the price of a model that it does not know. */
function usageOf(tokens: Tokens | undefined): ContentEvent[] {
  if (!tokens?.totalTokens) return [];
  const { input, output, reasoning, cacheRead, cacheWrite, cost } = tokens;
  const known = Object.entries({ reasoning, cacheRead, cacheWrite, costUsd: cost?.total }).filter(([, count]) => count);
  return [{ type: 'usage', usage: { input, output, ...Object.fromEntries(known) } }];
}

export class Translator {
  stopping = false;
  /** Why the latest model call failed. Pi has no event for a failed turn. */
  error?: string;

  /** By Pi's id, which is the model server's and may come again. */
  private readonly rows = new Map<string, Row>();
  private messageId = randomUUID();

  constructor(
    private readonly cwd: string,
    private readonly model: Pick<Models, 'current' | 'failure'>,
  ) {}

  translate(message: Message): ContentEvent[] {
    switch (message.type) {
      case 'message_start':
        if (message.message.role === 'assistant') this.messageId = randomUUID();
        return [];
      case 'message_update': {
        const { type, contentIndex, delta } = message.assistantMessageEvent;
        if (!delta || (type !== 'text_delta' && type !== 'thinking_delta')) return [];
        return [{ type: type === 'text_delta' ? 'text' : 'thinking', id: `${this.messageId}:${contentIndex}`, delta }];
      }
      case 'message_end':
        return message.message.role === 'assistant' ? this.answered(message.message) : [];
      case 'tool_execution_start':
        return this.toolStart(message);
      case 'tool_execution_update':
        return this.toolOutput(message);
      case 'tool_execution_end':
        return this.toolEnd(message);
      case 'auto_retry_start': {
        const { attempt, delayMs, errorMessage } = message;
        return [retryEvent({ attempt, delayMs, reason: retryReason(errorMessage) }, this.model.failure(errorMessage))];
      }
      case 'compaction_end': {
        const { result, errorMessage } = message;
        if (!result) return errorMessage ? [notice('warning', errorMessage)] : [];
        return [COMPACTED, ...usageOf(result.usage), ...this.context(result.estimatedTokensAfter)];
      }
      default:
        return [];
    }
  }

  /** The row of a call that is being asked about, and what the request adds to the chat. */
  asked({ id, tool, owner, input, path }: CallRequest): { toolId?: string; events: ContentEvent[] } {
    if (owner === 'hitch' && tool === TODOS) return { events: [{ type: 'plan', ...todosInput.parse(input) }] };
    const row = this.rows.get(id);
    const call = toolCall(tool, input, this.cwd, path);
    if (!row || call.paths?.[0] === row.call.paths?.[0]) return { toolId: row?.id, events: [] };
    return { toolId: row.id, events: [{ type: 'tool-start', id: row.id, call, parent: row.parent }] };
  }

  deny(callId: string, declined?: Declined): void {
    const row = this.rows.get(callId);
    if (row) row.denied = { declined };
  }

  private answered({ stopReason, errorMessage, usage }: MessageOf<'message_end'>['message']): ContentEvent[] {
    this.error = stopReason === 'error' ? (errorMessage ?? 'No reason was given') : undefined;
    const events = [...usageOf(usage), ...this.context(usage?.totalTokens)];
    if (stopReason === 'length') events.push(notice('warning', CUT_OFF));
    return events;
  }

  private context(used: number | undefined): ContentEvent[] {
    const size = this.model.current?.contextSize;
    return used ? [{ type: 'limits', context: { used, ...(size && { size }) } }] : [];
  }

  private toolStart(message: MessageOf<'tool_execution_start'>): ContentEvent[] {
    const { toolCallId, parentToolCallId, toolName, args } = message;
    if (toolName === TODOS || toolName === ASK) return [];
    const parent = this.rows.get(parentToolCallId ?? '')?.id;
    const row = { id: randomUUID(), call: toolCall(toolName, args, this.cwd), ...(parent && { parent }) };
    this.rows.set(toolCallId, { ...row, output: '' });
    return [{ type: 'tool-start', ...row }];
  }

  /** Each update is all the output so far, or its end. That of an extension's tool may also replace the one before. */
  private toolOutput({ toolCallId, partialResult: { content } }: MessageOf<'tool_execution_update'>): ContentEvent[] {
    const row = this.rows.get(toolCallId);
    if (!row || !content || (row.call.kind !== 'command' && !content.startsWith(row.output))) return [];
    const delta = addedOutput(row.output, content);
    row.output = content;
    return delta ? [{ type: 'tool-output', id: row.id, delta }] : [];
  }

  private toolEnd({ toolCallId, result, isError }: MessageOf<'tool_execution_end'>): ContentEvent[] {
    const row = this.rows.get(toolCallId);
    if (!row) return [];
    this.rows.delete(toolCallId);
    const { id, call, denied, parent } = row;
    // What follows a rejection or a stop is written for the model, not for the user.
    if (denied) return [deniedEnd(id, denied.declined)];
    if (isError && this.stopping) return [{ type: 'tool-end', id, status: 'cancelled' }];

    const exitCode = call.kind === 'command' ? result.structuredContent?.exit_code : undefined;
    const output = exitCode ? result.content.replace(/\s*Command exited with code \d+$/, '') : result.content;
    const status = isError ? 'failed' : 'completed';
    // A call's usage includes that of the calls that it made.
    return [
      { type: 'tool-end', id, status, output, ...(exitCode && { exitCode }) },
      ...(parent ? [] : usageOf(result.usage)),
    ];
  }
}
