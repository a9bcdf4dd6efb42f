// Pi's tools in Hitch's words, and the tools that Hitch adds so that Pi can do what other agents do.
import { resolve } from 'node:path';
import * as z from 'zod';
import type { Action, ToolCall, ToolKind } from '../../core/events';
import { textField } from '../json';
import { mcpOfName, titleOfTool } from '../mcp';
import type { Settings } from './extension/api';
import { planInput, questionsInput, todosInput, type CallRequest, type ToolInput } from './wire';

export const ASK = 'ask_user';
export const TODOS = 'set_todos';
export const PLAN = 'propose_plan';

function added(name: string, input: z.ZodType, description: string) {
  const { $schema, ...parameters } = z.toJSONSchema(input, { io: 'input' });
  return { name, label: name, description, parameters, exposure: 'model-only' };
}

export const addedTools = (): Settings['tools'] => [
  added(
    ASK,
    questionsInput,
    'Ask the user to decide something that you cannot work out yourself. Give each question two to four options; the user can also answer in their own words.',
  ),
  added(
    TODOS,
    todosInput,
    'Show the user your to-do list for work of several steps. Send the whole list each time that it changes, with one item active.',
  ),
  added(
    PLAN,
    planInput,
    'Show the user a plan in Markdown, and wait for their leave to carry it out. Use it only when they want to see a plan first.',
  ),
];

/** `subject` names the field of the input that holds it. */
const TOOLS = new Map<string, { kind: ToolKind; title: string; subject?: string }>([
  ['read', { kind: 'read', title: 'Read' }],
  ['edit', { kind: 'edit', title: 'Edit' }],
  ['write', { kind: 'edit', title: 'Write' }],
  ['bash', { kind: 'command', title: 'Run', subject: 'command' }],
  ['powershell', { kind: 'command', title: 'Run', subject: 'command' }],
  ['grep', { kind: 'search', title: 'Search', subject: 'pattern' }],
  ['find', { kind: 'search', title: 'Search', subject: 'pattern' }],
  ['ls', { kind: 'search', title: 'List', subject: 'path' }],
  ['codemode', { kind: 'other', title: 'Run a script of tool calls' }],
  ['tool_search', { kind: 'other', title: 'Load tools', subject: 'query' }],
  [PLAN, { kind: 'other', title: 'Propose a plan' }],
]);

/** @param path the input's path as Pi reads it, once that is known */
export function toolCall(name: string, input: ToolInput, cwd: string, path = textField(input, 'path')): ToolCall {
  const tool = TOOLS.get(name) ?? { kind: 'other', title: titleOfTool(name) };
  const subject = textField(input, tool.subject);
  return {
    kind: tool.kind,
    title: tool.title,
    ...(subject && { subject }),
    ...(path && (tool.kind === 'read' || tool.kind === 'edit') && { paths: [resolve(cwd, path)] }),
    input: (tool.kind === 'command' ? subject : undefined) ?? JSON.stringify(input, null, 2),
  };
}

export function actionOf({ tool, owner, input, path, before, after }: CallRequest, cwd: string): Action {
  const { kind, title, subject, input: detail } = toolCall(tool, input, cwd);
  if (owner === 'hitch' && tool === PLAN) return { kind: 'plan', text: planInput.parse(input).plan };
  if (kind === 'command' && subject) return { kind, command: subject };
  if (kind === 'edit' && path) {
    const apply = (text: string | null) => (before === undefined || text === before ? after : undefined);
    return { kind, edits: [{ path, apply }], amendable: after !== undefined };
  }
  if (owner === 'pi' && (kind === 'read' || kind === 'search')) return { kind: 'read', paths: [path ?? cwd] };
  // Any extension can give its tool such a name.
  const mcp = owner === 'pi' ? mcpOfName(tool) : undefined;
  return { kind: 'other', title: subject ? `${title} ${subject}` : title, detail, ...(mcp && { mcp }) };
}
