// Grok's tool calls as rows and as actions. Its own diffs are passages, and miss the old text of an overwritten file.
import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Action, ProposedEdit, ToolCall } from '../../core/events';
import { expandHome, type Env } from '../../runtime/environment';
import { isInside, realPath } from '../../runtime/paths';
import type { ToolView } from '../acp/agent';
import { textOf } from '../acp/tools';
import { mcpOfName, titleOfTool } from '../mcp';
import { inputSchema, outputSchema, toolMetaSchema, type Input } from './wire';

export const EDITS = ['search_replace', 'write'];
export const COMMANDS = ['run_terminal_command', 'monitor'];
export const SPAWN = 'spawn_subagent';
/** These have a card or a list of their own. */
const ROWLESS = ['todo_write', 'ask_user_question', 'enter_plan_mode', 'exit_plan_mode'];
const READS: Record<string, string> = { read_file: 'Read', list_dir: 'List', grep: 'Search' };
const WEB: Record<string, string> = { web_search: 'Search the web', web_fetch: 'Fetch' };
/** They touch only the conversation and what it has started. */
const HARMLESS = [
  ...ROWLESS,
  SPAWN,
  'search_tool',
  'scheduler_list',
  'scheduler_delete',
  'get_command_or_subagent_output',
  'wait_commands_or_subagents',
  'kill_command_or_subagent',
];

export const PLAIN_PATH = 'Give the path as a plain absolute one, without quotes or "..".';

export interface Place {
  cwd: string;
  env: Env;
  /** Where Grok keeps its conversations, each with a plan and its commands' output. */
  sessions: string;
  /** What may be read unasked. */
  readable: string[];
}

export const nameOf = (call: ToolCallUpdate): string =>
  toolMetaSchema.safeParse(call._meta).data?.['x.ai/tool'].name ?? '';

export const inputOf = (call: ToolCallUpdate): Input => inputSchema.safeParse(call.rawInput).data ?? {};

const mcpTitleOf = ({ tool_name: name }: Input) => (name?.includes('__') ? titleOfTool(`mcp__${name}`) : name);

const givenPath = (input: Input) => input.file_path ?? input.target_file ?? input.target_directory ?? input.path;

function pathOf(input: Input, { cwd, env }: Place): string | undefined {
  const given = givenPath(input);
  return given === undefined ? undefined : path.resolve(cwd, expandHome(given, env));
}

/** Grok strips quotes and spaces and supplies a missing first slash, so it might use another file than the one shown. */
function isUnclear(given: string, { cwd }: Place): boolean {
  if (/^[\s"']|[\s"']$|[^.\\/][\\/]+\.\.([\\/]|$)/.test(given)) return true;
  return !path.isAbsolute(given) && isInside(cwd, path.sep + given);
}

function isPlanFile(call: ToolCallUpdate, place: Place): boolean {
  const file = EDITS.includes(nameOf(call)) && pathOf(inputOf(call), place);
  return Boolean(file && path.basename(file) === 'plan.md' && isInside(place.sessions, file));
}

/** One CRLF anywhere makes Grok end every line so. */
function replaced(text: string | null, old: string, next: string, all: boolean): string | undefined {
  if (old === '') return next;
  const parts = text?.replaceAll('\r\n', '\n').split(old) ?? [];
  if (parts.length < 2 || (parts.length > 2 && !all)) return undefined;
  const result = parts.join(next);
  return text?.includes('\r\n') ? result.replace(/\r?\n/g, '\r\n') : result;
}

function applyOf(name: string, input: Input): ProposedEdit['apply'] {
  const { content, old_string: old, new_string: next, replace_all: all = false } = input;
  if (name === 'write') return () => content;
  return (text) => (old === undefined || next === undefined ? undefined : replaced(text, old, next, all));
}

/** Words for the model, if the call must not run in any mode. */
export function objectionTo(call: ToolCallUpdate, place: Place): string | undefined {
  const [name, input] = [nameOf(call), inputOf(call)];
  if (name === SPAWN && /worktree/i.test(input.isolation ?? '')) {
    return "A worktree would write to the user's .git and hide the work from review. Start the sub-agent without isolation.";
  }
  if (name === SPAWN && input.cwd && path.resolve(place.cwd, input.cwd) !== place.cwd) {
    return 'An approval would not show that folder. Start the sub-agent without cwd, and name the folder in its prompt.';
  }
  const unclear = (EDITS.includes(name) || name in READS) && isUnclear(givenPath(input) ?? '', place);
  return unclear ? PLAIN_PATH : undefined;
}

/** Undefined for a call that needs no approval. */
export function actionFor(call: ToolCallUpdate, place: Place): Action | undefined {
  const [name, input] = [nameOf(call), inputOf(call)];
  const file = pathOf(input, place);
  if (HARMLESS.includes(name) || isPlanFile(call, place)) return undefined;
  if (COMMANDS.includes(name) && input.command !== undefined) return { kind: 'command', command: input.command };
  if (EDITS.includes(name) && file) {
    return { kind: 'edit', edits: [{ path: file, apply: applyOf(name, input) }], amendable: true };
  }
  if (name in READS) {
    const isOpen = !file || place.readable.some((folder) => isInside(folder, realPath(file)));
    return isOpen ? undefined : { kind: 'read', paths: [file] };
  }
  const mcp = name === 'use_tool' && mcpOfName(`mcp__${input.tool_name}`);
  const title = mcpTitleOf(input) ?? WEB[name] ?? (name || 'Tool');
  return { kind: 'other', title, detail: inputText(call), ...(mcp && { mcp }) };
}

function inputText({ rawInput }: ToolCallUpdate): string {
  return JSON.stringify(rawInput ?? {}, (key, value: unknown) => (key === 'variant' ? undefined : value), 2);
}

function rowOf(call: ToolCallUpdate, standard: ToolCall, place: Place): ToolCall {
  const [name, input] = [nameOf(call), inputOf(call)];
  const file = pathOf(input, place);
  const rest = { ...(file && { paths: [file] }), input: inputText(call) };
  if (COMMANDS.includes(name)) return { kind: 'command', title: 'Run', subject: input.command, input: input.command };
  if (EDITS.includes(name))
    return { kind: 'edit', title: name === 'write' || input.old_string === '' ? 'Write' : 'Edit', ...rest };
  if (name === SPAWN) return { kind: 'agent', title: 'Delegate', subject: input.description, input: input.prompt };
  const [read, web] = [READS[name], WEB[name]];
  if (read) return { kind: name === 'read_file' ? 'read' : 'search', title: read, subject: input.pattern, ...rest };
  if (web) return { kind: 'web', title: web, subject: input.query ?? input.url, input: rest.input };
  // Grok adds a hook's name to the title of a call that asks.
  return { ...standard, title: mcpTitleOf(input) ?? standard.title.replace(/ — hook '.*/s, ''), input: rest.input };
}

export function viewOf(call: ToolCallUpdate, standard: ToolView, place: Place): ToolView | undefined {
  const name = nameOf(call);
  if (ROWLESS.includes(name) || isPlanFile(call, place)) return undefined;
  const row = rowOf(call, standard.row, place);
  const { exit_code: exitCode, stdout, Content, output } = outputSchema.safeParse(call.rawOutput).data ?? {};
  if (row.kind === 'command') {
    // A command that fails is still "completed".
    const status = standard.status && exitCode ? 'failed' : standard.status;
    return { row, status, output: textOf(call), exitCode };
  }
  if (row.kind === 'edit' && standard.status === 'completed') return { row, status: standard.status };
  const answer = typeof output === 'object' ? Object.values(output).join('\n') : output;
  const found =
    stdout &&
    Buffer.from(stdout)
      .toString()
      .replace(/<\/?workspace_result[^>]*>\n?/g, '');
  return { row, status: standard.status, output: answer ?? found ?? Content?.content ?? standard.output };
}
