// Claude Code's tools in Hitch's words: as rows of the chat, and as things to approve.
import { resolve } from 'node:path';
import type { Action, ProposedEdit, ToolCall, ToolKind } from '../../core/events';
import { relativePath } from '../../runtime/paths';
import type { Launch } from '../harness';
import { textField } from '../json';
import { titleOfTool } from '../mcp';
import { readsOnly } from '../reading';
import { configFolder } from './environment';
import { previewEdit, previewWrite } from './preview';
import { editInput, type ToolInput, type ToolRequest } from './wire';

/** It has a form, and no row. */
export const ASK = 'AskUserQuestion';

/** `subject` and `path` name the field of the input that holds each. */
const TOOLS = new Map<string, { kind: ToolKind; title: string; subject?: string; path?: string }>([
  ['Read', { kind: 'read', title: 'Read', path: 'file_path' }],
  ['Edit', { kind: 'edit', title: 'Edit', path: 'file_path' }],
  ['Write', { kind: 'edit', title: 'Write', path: 'file_path' }],
  ['NotebookEdit', { kind: 'edit', title: 'Edit', path: 'notebook_path' }],
  ['Bash', { kind: 'command', title: 'Run', subject: 'command' }],
  ['PowerShell', { kind: 'command', title: 'Run', subject: 'command' }],
  ['Monitor', { kind: 'command', title: 'Watch', subject: 'command' }],
  ['Grep', { kind: 'search', title: 'Search', subject: 'pattern' }],
  ['Glob', { kind: 'search', title: 'Search', subject: 'pattern' }],
  ['WebFetch', { kind: 'web', title: 'Fetch', subject: 'url' }],
  ['WebSearch', { kind: 'web', title: 'Search the web', subject: 'query' }],
  ['Agent', { kind: 'agent', title: 'Delegate', subject: 'description' }],
  ['Skill', { kind: 'other', title: 'Use skill', subject: 'skill' }],
  ['ToolSearch', { kind: 'other', title: 'Load tools', subject: 'query' }],
  [ASK, { kind: 'other', title: 'Ask' }],
  ['EnterPlanMode', { kind: 'other', title: 'Start planning' }],
  ['ExitPlanMode', { kind: 'other', title: 'Propose a plan' }],
]);

export function toolCall(name: string, input: ToolInput, cwd: string): ToolCall {
  const tool = TOOLS.get(name) ?? { kind: 'other', title: titleOfTool(name) };
  const subject = textField(input, tool.subject);
  const path = textField(input, tool.path);
  return {
    kind: tool.kind,
    title: name === 'Edit' && input.old_string === '' ? 'Write' : tool.title,
    ...(subject && { subject }),
    ...(path && { paths: [resolve(cwd, path)] }),
    input: (tool.kind === 'command' ? subject : undefined) ?? JSON.stringify(input, null, 2),
  };
}

function previewOf(name: string, input: ToolInput): ProposedEdit['apply'] {
  const content = textField(input, 'content');
  if (name === 'Write' && content !== undefined) return (text) => previewWrite(text, content);
  const edit = editInput.safeParse(input).data;
  return (text) => (name === 'Edit' && edit ? previewEdit(text, edit) : undefined);
}

export function actionOf({ tool_name: name, input, mcp_server: server }: ToolRequest, cwd: string): Action {
  const { kind, title, subject, paths, input: detail } = toolCall(name, input, cwd);
  if (name === 'ExitPlanMode') return { kind: 'plan', text: textField(input, 'plan') ?? '' };
  if (kind === 'command' && subject) return { kind, command: subject };
  if (kind === 'edit' && paths) {
    const edits = paths.map((path) => ({ path, apply: previewOf(name, input) }));
    return { kind, edits, amendable: name === 'Edit' || name === 'Write' };
  }
  if (kind === 'read' && paths) return { kind, paths };
  if (kind === 'search') return { kind: 'read', paths: [resolve(cwd, textField(input, 'path') ?? '.')] };
  const prefix = `mcp__${server?.name.replace(/[^\w-]/g, '_')}__`;
  const mcp = server && name.startsWith(prefix) && { server: server.name, tool: name.slice(prefix.length) };
  return { kind: 'other', title: subject ? `${title} ${subject}` : title, detail, ...(mcp && { mcp }) };
}

/**
 * The agent keeps its plans and its memory as Markdown in its config folder. They are not the user's files, and if plan
 * mode refused them, no plan could be proposed. And a skill's other files are part of the skill.
 */
export function needsNoLeave(action: Action, launch: Launch): boolean {
  if (readsOnly(launch.profile.skills ?? [], action)) return true;
  const isNote = (path: string) =>
    /^(plans|projects\/[^/]+\/memory)\/.+\.md$/.test(relativePath(configFolder(launch), path));
  return action.kind === 'edit' && action.edits.every(({ path }) => isNote(path));
}
