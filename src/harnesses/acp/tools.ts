// An agent's tool calls as rows, and as the actions that the user is asked about.
import path from 'node:path';
import type { Diff, ToolCallUpdate, ToolKind as WireKind } from '@agentclientprotocol/sdk';
import type { Action, ProposedEdit, ToolCall, ToolKind } from '../../core/events';
import { shellQuoted } from '../command-line';
import { mcpOfName } from '../mcp';
import { commandInputSchema } from './wire';

const KINDS: Partial<Record<WireKind, ToolKind>> = {
  read: 'read',
  search: 'search',
  edit: 'edit',
  delete: 'edit',
  move: 'edit',
  execute: 'command',
  fetch: 'web',
};

const VERBS: Partial<Record<WireKind, string>> = { read: 'Read', edit: 'Edit', delete: 'Delete', move: 'Move' };

const diffsOf = (call: ToolCallUpdate) => (call.content ?? []).filter((item) => item.type === 'diff');

/** A field that is left out or null stays as it was. */
export function merged(call: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const news = Object.entries<unknown>(update).filter(([, value]) => value !== undefined && value !== null);
  return { toolCallId: update.toolCallId, ...call, ...Object.fromEntries(news) };
}

export function textOf(call: ToolCallUpdate): string {
  const blocks = (call.content ?? []).flatMap((item) => (item.type === 'content' ? item.content : []));
  return blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
}

export const asText = (value: unknown): string | undefined =>
  typeof value === 'string'
    ? value
    : value === undefined || value === null
      ? undefined
      : JSON.stringify(value, null, 2);

/** Some agents send no input, and the command as the title. */
function commandOf(call: ToolCallUpdate): string {
  const command = commandInputSchema.safeParse(call.rawInput).data?.command ?? call.title ?? '';
  if (typeof command === 'string') return command;
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuoted(word))).join(' ');
}

function pathsOf(call: ToolCallUpdate, cwd: string): string[] {
  return [...new Set([...diffsOf(call), ...(call.locations ?? [])].map((item) => path.resolve(cwd, item.path)))];
}

export function toolCall(call: ToolCallUpdate, cwd: string): ToolCall {
  const wireKind = call.kind ?? 'other';
  const kind = KINDS[wireKind] ?? 'other';
  const title = call.title ?? call.name ?? 'Tool';
  if (kind === 'command') {
    const command = commandOf(call);
    return { kind, title: 'Run', subject: command, input: command };
  }
  const paths = pathsOf(call, cwd);
  const input = asText(call.rawInput);
  // The agent's own title would name the file a second time.
  return paths.length > 0 ? { kind, title: VERBS[wireKind] ?? title, paths, input } : { kind, title, input };
}

/** A diff holds the whole file or only the passage that changes, and often not the file's line endings. */
function applyDiff(text: string | null, { oldText, newText }: Diff): string | undefined {
  if (!oldText) return newText;
  if (text === null) return undefined;
  const withCr = (passage: string) => passage.replace(/\r?\n/g, '\r\n');
  const convert = text.includes('\r\n') && !text.includes(oldText);
  const old = convert ? withCr(oldText) : oldText;
  const at = text.indexOf(old);
  if (at === -1 || at !== text.lastIndexOf(old)) return undefined;
  return text.slice(0, at) + (convert ? withCr(newText) : newText) + text.slice(at + old.length);
}

function editOf(call: ToolCallUpdate, file: string, cwd: string): ProposedEdit {
  const diffs = diffsOf(call).filter((diff) => path.resolve(cwd, diff.path) === file);
  const apply = (text: string | null) => {
    if (call.kind === 'delete') return null;
    let result: string | null | undefined = diffs.length > 0 ? text : undefined;
    for (const diff of diffs) if (result !== undefined) result = applyDiff(result, diff);
    return result;
  };
  return { path: file, apply };
}

export function actionOf(call: ToolCallUpdate, cwd: string): Action {
  const { kind, title, input, paths = [] } = toolCall(call, cwd);
  if (kind === 'command') return { kind, command: commandOf(call) };
  if (paths.length > 0 && (kind === 'edit' || diffsOf(call).length > 0)) {
    return { kind: 'edit', edits: paths.map((file) => editOf(call, file, cwd)) };
  }
  if (paths.length > 0 && kind === 'read') return { kind, paths };
  const text = textOf(call);
  if (call.kind === 'switch_mode' && text) return { kind: 'plan', text };
  // Only the name will do. A title may be the model's own words.
  const mcp = mcpOfName(call.name ?? '');
  return { kind: 'other', title, detail: input ?? (text || undefined), ...(mcp && { mcp }) };
}
