// Gemini CLI's tool calls. It sends no input, but a call's id begins with the name of its tool.
import { readFileSync } from 'node:fs';
import { EOL } from 'node:os';
import type { Diff, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { Action, ToolCall } from '../../core/events';
import type { ToolView } from '../acp/agent';
import { mcpTitle } from '../mcp';
import type { RecordedCall } from './chats';

export const SHELL = 'run_shell_command';
export const TODOS = 'write_todos';

/** Bookkeeping that tells the user nothing, and what has a card or a list of its own. */
const HIDDEN = [TODOS, 'update_topic', 'enter_plan_mode', 'exit_plan_mode'];

const ROWS: Record<string, Pick<ToolCall, 'kind' | 'title'>> = {
  glob: { kind: 'search', title: 'Find' },
  grep_search: { kind: 'search', title: 'Search' },
  list_directory: { kind: 'search', title: 'List' },
  google_web_search: { kind: 'web', title: 'Search the web' },
  web_fetch: { kind: 'web', title: 'Fetch' },
  invoke_agent: { kind: 'agent', title: 'Delegate' },
};

/** Their rows name the file. */
const FILE_TITLES: Record<string, string> = { read_file: 'Read', write_file: 'Write', replace: 'Edit' };

const mcpSchema = z.object({
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});
const todosSchema = z.object({ todos: z.array(z.object({ description: z.string(), status: z.string() })) });
const resultSchema = z.tuple(
  [z.object({ functionResponse: z.object({ response: z.object({ output: z.string() }) }) })],
  z.unknown(),
);

export const toolOf = ({ toolCallId }: ToolCallUpdate): string => toolCallId.split('__')[0] ?? '';

/** The CLI tells only the model of it, and only if it is not zero. */
export function exitCodeOf({ result }: RecordedCall): number | undefined {
  const output = resultSchema.safeParse(result).data?.[0].functionResponse.response.output;
  const code = /^Exit Code: (\d+)$(?![^]*^Exit Code: )/m.exec(output ?? '')?.[1];
  return code ? Number(code) : undefined;
}

export function planOf({ args }: RecordedCall): SessionUpdate[] {
  const todos = todosSchema.safeParse(args).data?.todos.filter(({ status }) => status !== 'cancelled');
  if (!todos) return [];
  const entries = todos.map(({ description, status }) => ({
    content: description,
    priority: 'medium' as const,
    status: (['in_progress', 'completed'] as const).find((each) => each === status) ?? ('pending' as const),
  }));
  return [{ sessionUpdate: 'plan', entries }];
}

/** The CLI's own title is all that it tells of an MCP call's arguments, and may leave some out. */
const argumentsOf = ({ title }: ToolCallUpdate) => (title ?? '').replace(/^[\w.-]+(?=\()/, '');

function mcpOf(call: ToolCallUpdate): { server: string; tool: string } | undefined {
  const mcp = mcpSchema.safeParse(call._meta).data?.['gemini-cli'].mcp;
  return mcp && { server: mcp.server_name, tool: mcp.tool_name };
}

export function viewOf(
  call: ToolCallUpdate,
  standard: ToolView,
  isPlan: (file: string) => boolean,
): ToolView | undefined {
  const tool = toolOf(call);
  if (HIDDEN.includes(tool)) return undefined;
  const mcp = mcpOf(call);
  if (mcp)
    return { ...standard, row: { kind: 'other', title: mcpTitle(mcp.server, mcp.tool), subject: argumentsOf(call) } };
  const title = FILE_TITLES[tool];
  if (title && standard.row.paths?.every(isPlan)) return undefined;
  if (title) return { ...standard, row: { ...standard.row, title } };
  // A call that the CLI refuses is never described.
  if (!call.title) return { ...standard, row: { kind: standard.row.kind, title: tool, ...ROWS[tool] } };
  if (tool !== SHELL) {
    const row = ROWS[tool];
    return row ? { ...standard, row: { ...row, subject: call.title ?? undefined } } : standard;
  }
  // Until the end its text is a remark on the command, and then it is padded to the width of a terminal.
  if (!standard.status) return { row: standard.row };
  const output = standard.output?.replace(/ +$/gm, '');
  const exitCode = typeof call._meta?.exitCode === 'number' ? call._meta.exitCode : undefined;
  return exitCode ? { ...standard, output, exitCode, status: 'failed' } : { ...standard, output };
}

const withLf = (text: string) => text.replaceAll('\r\n', '\n');

/** A diff holds the whole file, but not the line endings that it will be written with. */
function applied(tool: string, { oldText, newText }: Diff, text: string | null): string | undefined {
  if (tool === 'replace' && withLf(text ?? '') !== withLf(oldText ?? '')) return undefined;
  const crlf = text ? text.includes('\r\n') : EOL === '\r\n';
  return crlf ? newText.replace(/\r?\n/g, '\r\n') : newText;
}

function planText(title: string): string {
  const file = title.slice(title.indexOf(': ') + 2);
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return `The plan is in ${file}.`;
  }
}

/** @param isWrittenByHitch whether the CLI has the client write that file */
export function actionOf(call: ToolCallUpdate, standard: Action, isWrittenByHitch: (file: string) => boolean): Action {
  const tool = toolOf(call);
  if (tool === 'exit_plan_mode') return { kind: 'plan', text: planText(call.title ?? '') };
  const mcp = mcpOf(call);
  // As a detail, the arguments would count as complete, and could be allowed for the session.
  if (mcp) return { kind: 'other', title: `${mcpTitle(mcp.server, mcp.tool)} ${argumentsOf(call)}`.trim(), mcp };
  const diff = call.content?.find((item) => item.type === 'diff');
  if (!diff) return standard;
  const edits = [{ path: diff.path, apply: (text: string | null) => applied(tool, diff, text) }];
  return { kind: 'edit', edits, amendable: isWrittenByHitch(diff.path) };
}
