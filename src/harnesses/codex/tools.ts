// Codex's items as rows of the chat.
import { randomUUID } from 'node:crypto';
import type { ContentEvent, ToolCall } from '../../core/events';
import { mcpTitle } from '../mcp';
import { commandOf } from './shell';
import { planInput, type Item } from './wire';

/** Codex proposes plans only in a mode of its own. Modes are Hitch's, so Hitch gives it a tool for that. */
export const PLAN_TOOL = {
  type: 'function',
  name: 'propose_plan',
  description:
    'Shows the user a finished plan and waits for their leave to carry it out. ' +
    'Use it only when the user has asked for a plan before any change is made.',
  inputSchema: {
    type: 'object',
    properties: { plan: { type: 'string', description: 'The whole plan, in Markdown.' } },
    required: ['plan'],
  },
};

export const indented = (value: unknown): string => JSON.stringify(value ?? {}, null, 2);

function commandCall(line: string, folder: string, cwd: string): ToolCall {
  const { text, reads } = commandOf(line, folder, cwd);
  if (!reads) return { kind: 'command', title: 'Run', subject: text, input: text };
  if (/(^|&& )(rg|grep|ls|pwd)\b/.test(text)) return { kind: 'search', title: 'Search', subject: text, input: text };
  return { kind: 'read', title: 'Read', paths: reads, input: text };
}

/** Undefined for an item that is not shown as a row. */
export function toolCall(item: Item, cwd: string): ToolCall | undefined {
  switch (item.type) {
    case 'commandExecution':
      return commandCall(item.command, item.cwd, cwd);
    case 'fileChange': {
      const [kind, other] = new Set(item.changes.map((change) => change.kind.type));
      return {
        kind: 'edit',
        title: kind && !other ? { add: 'Write', delete: 'Delete', update: 'Edit' }[kind] : 'Edit',
        paths: item.changes.flatMap(({ path, kind }) => (kind.move_path ? [kind.move_path, path] : path)),
        input: item.changes.map(({ path, diff }) => `${path}\n${diff}`).join('\n'),
      };
    }
    case 'mcpToolCall':
      return { kind: 'other', title: mcpTitle(item.server, item.tool), input: indented(item.arguments) };
    case 'dynamicToolCall':
      return { kind: 'other', title: 'Propose a plan', input: planInput.safeParse(item.arguments).data?.plan };
    case 'webSearch':
      return { kind: 'web', title: 'Search the web', ...(item.query && { subject: item.query }) };
    case 'imageView':
      return { kind: 'read', title: 'View', paths: [item.path] };
    case 'imageGeneration':
      return { kind: 'other', title: 'Make an image' };
    case 'sleep':
      return { kind: 'other', title: 'Wait' };
    default:
      return undefined;
  }
}

export function toolResult(item: Item): { status: 'completed' | 'failed'; output?: string; exitCode?: number } {
  const status = 'status' in item && item.status !== 'completed' ? 'failed' : 'completed';
  if (item.type === 'commandExecution') {
    // The deltas can miss the first lines.
    return { status, output: item.aggregatedOutput ?? '', ...(item.exitCode && { exitCode: item.exitCode }) };
  }
  if (item.type !== 'mcpToolCall') return { status };
  return { status, output: item.error?.message ?? item.result?.content.flatMap(({ text }) => text ?? []).join('\n') };
}

/**
 * A patch that does not fit never becomes an item. Codex would send what it tells the model, but not in a thread that
 * was resumed, so the row is made from the line in its error output.
 */
export function failedPatch(line: string): ContentEvent[] {
  const output = /tools::router: error=apply_patch verification failed: (.*?):?$/.exec(line)?.[1];
  if (!output) return [];
  const file = / (?:in|update|read) ((?:\/|[A-Za-z]:\\).*?)(?:: |$)/.exec(output)?.[1];
  const id = randomUUID();
  return [
    { type: 'tool-start', id, call: { kind: 'edit', title: 'Edit', ...(file && { paths: [file] }) } },
    { type: 'tool-end', id, status: 'failed', output },
  ];
}
