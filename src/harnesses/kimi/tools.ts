// Kimi's tool calls as rows. All of them are told by their name and arguments, wherever Hitch learns of those.
import path from 'node:path';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ToolCall } from '../../core/events';
import type { ToolView } from '../acp/agent';
import { asText, textOf } from '../acp/tools';
import { inFolder } from '../command-line';
import { parseJson } from '../json';
import { titleOfTool } from '../mcp';
import { argumentsSchema, type Step } from './wire';

/** These have a card or a list of their own. */
const ROWLESS = ['TodoList', 'AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode'];
const ON_FILES = ['Read', 'Edit', 'Write'];
export const DELEGATING = ['Agent', 'AgentSwarm'];

const EXIT_CODE = /(?:^|\n)Command failed with exit code: (\d+)\.\s*$/;
/** A sub-agent's report, in a frame that is meant for the model. */
const REPORT = /^agent_id: .*\n(?:.+\n)*\n\[summary\]\n([^]*?)(?:\n\nresume_hint: .*)?\s*$/;

export const shownCommand = (command: string, folder: string | undefined, cwd: string): string =>
  folder && path.resolve(cwd, folder) !== cwd ? inFolder(folder, command) : command;

function rowOf({ name, rawInput }: ToolCallUpdate, cwd: string): ToolCall | undefined {
  const args = argumentsSchema.parse(rawInput);
  const input = asText(rawInput);
  const paths = args.path ? [path.resolve(cwd, args.path)] : undefined;
  switch (name) {
    case 'Bash': {
      const command = args.command && shownCommand(args.command, args.cwd, cwd);
      return { kind: 'command', title: 'Run', subject: command, input: command };
    }
    case 'Read':
    case 'ReadMediaFile':
      return { kind: 'read', title: 'Read', paths, input };
    case 'Edit':
    case 'Write':
      return { kind: 'edit', title: name, paths, input };
    case 'Grep':
    case 'Glob':
      return { kind: 'search', title: 'Search', subject: args.pattern, input };
    case 'FetchURL':
      return { kind: 'web', title: 'Fetch', subject: args.url, input };
    case 'WebSearch':
      return { kind: 'web', title: 'Search the web', subject: args.query, input };
    case 'Agent':
    case 'AgentSwarm':
      return { kind: 'agent', title: 'Delegate', subject: args.description, input };
    default:
      return name ? { kind: 'other', title: titleOfTool(name), subject: args.skill, input } : undefined;
  }
}

export function viewOf(
  call: ToolCallUpdate,
  standard: ToolView,
  cwd: string,
  isPlan: (file: string) => boolean,
): ToolView | undefined {
  if (ROWLESS.includes(call.name ?? '')) return undefined;
  const row = rowOf(call, cwd) ?? standard.row;
  // Until its path has come, the file may be the plan.
  if (ON_FILES.includes(call.name ?? '') && (row.paths?.every(isPlan) ?? !standard.status)) return undefined;
  const code = row.kind === 'command' && standard.status === 'failed' && EXIT_CODE.exec(standard.output ?? '')?.[1];
  const report = row.kind === 'agent' && REPORT.exec(standard.output ?? '')?.[1];
  return { ...standard, row, ...(code && { exitCode: Number(code) }), ...(report && { output: report }) };
}

/** Until a call has ended, Kimi sends its arguments so far where its output should be. */
export function withArguments(update: SessionUpdate): SessionUpdate {
  if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') return update;
  if (!update.content || update.status === 'completed' || update.status === 'failed') return update;
  const text = textOf(update).trimEnd();
  // Empty, so that what was read before does not stand: after a retry, other arguments may follow under the same id.
  const rawInput = update.rawInput ?? (text.endsWith('}') ? parseJson(text) : undefined) ?? '';
  // Only the first title is the tool's name.
  return { ...update, content: [], rawInput, ...(update.status === 'pending' && { name: update.title }) };
}

const TODO_STATUS = { done: 'completed', in_progress: 'in_progress' } as Record<string, 'completed' | 'in_progress'>;

/** A step from the logs, as the protocol would have sent it. */
export function updateOf(step: Step, idOf: (toolCallId: string) => string): SessionUpdate {
  if (step.type === 'content.part') {
    const { text = '', think } = step.part;
    const messageId = step.stepUuid;
    return think === undefined
      ? { sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } }
      : { sessionUpdate: 'agent_thought_chunk', messageId, content: { type: 'text', text: think } };
  }
  const call = { sessionUpdate: 'tool_call_update', toolCallId: idOf(step.toolCallId) } as const;
  if (step.type === 'tool.call') return { ...call, name: step.name, rawInput: step.args, status: 'in_progress' };
  return { ...call, status: step.result.isError ? 'failed' : 'completed', rawOutput: step.result.output };
}

export function todosOf(step: Step): SessionUpdate | undefined {
  const todos = step.type === 'tool.call' && step.name === 'TodoList' && argumentsSchema.parse(step.args).todos;
  if (!todos) return undefined;
  return {
    sessionUpdate: 'plan',
    entries: todos.map(({ title, status }) => ({
      content: title,
      priority: 'medium',
      status: TODO_STATUS[status] ?? 'pending',
    })),
  };
}
