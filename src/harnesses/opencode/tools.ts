// opencode's tool calls as rows, and its permission requests as actions.
import path from 'node:path';
import type { Action, ToolCall, ToolKind } from '../../core/events';
import { isInside, realPath } from '../../runtime/paths';
import { textField } from '../json';
import { mcpTitle } from '../mcp';
import { proposedEdits } from './edits';
import { PLAN_TOOL } from './plugin';
import type { PermissionRequest, ToolPart } from './wire';

const TOOLS: Record<string, { kind: ToolKind; title: string; subject?: string }> = {
  read: { kind: 'read', title: 'Read' },
  edit: { kind: 'edit', title: 'Edit' },
  apply_patch: { kind: 'edit', title: 'Edit' },
  write: { kind: 'edit', title: 'Write' },
  bash: { kind: 'command', title: 'Run', subject: 'command' },
  grep: { kind: 'search', title: 'Search', subject: 'pattern' },
  glob: { kind: 'search', title: 'Search', subject: 'pattern' },
  webfetch: { kind: 'web', title: 'Fetch', subject: 'url' },
  websearch: { kind: 'web', title: 'Search the web', subject: 'query' },
  task: { kind: 'agent', title: 'Delegate', subject: 'description' },
  skill: { kind: 'other', title: 'Use skill', subject: 'name' },
  [PLAN_TOOL]: { kind: 'other', title: 'Propose a plan' },
};

const REPORT = /^<task [^>]*>\n<task_result>\n([^]*)\n<\/task_result>\n<\/task>$/;

const field = (part: ToolPart | undefined, name: string | undefined) => textField(part?.state.input, name);

/** opencode joins the names of a server and its tool with "_", which either may hold too. */
function mcpOf({ tool }: ToolPart, servers: string[]): { server: string; tool: string } | undefined {
  const [server] = servers
    .filter((name) => tool.startsWith(`${name.replace(/[^\w-]/g, '_')}_`))
    .sort((a, b) => b.length - a.length);
  return server && !TOOLS[tool] ? { server, tool: tool.slice(server.length + 1) } : undefined;
}

function titleOf(part: ToolPart, servers: string[]): string {
  const patch = field(part, 'patchText');
  const isNew = patch ? !/^\*{3} (Update|Delete) File/m.test(patch) : field(part, 'oldString') === '';
  const own = TOOLS[part.tool];
  if (own) return own.kind === 'edit' && isNew ? 'Write' : own.title;
  const mcp = mcpOf(part, servers);
  return mcp ? mcpTitle(mcp.server, mcp.tool) : part.tool;
}

/** @param servers the names of its MCP servers */
export function toolCall(part: ToolPart, cwd: string, servers: string[]): ToolCall {
  const { kind = 'other', subject: subjectField } = TOOLS[part.tool] ?? {};
  const title = titleOf(part, servers);
  if (part.state.status === 'pending') return { kind, title };
  const subject = field(part, subjectField);
  const file = field(part, 'filePath');
  const paths = file ? [path.resolve(cwd, file)] : proposedEdits(part, cwd).map((edit) => edit.path);
  const plain = kind === 'command' ? subject : field(part, 'patchText');
  return {
    kind,
    title,
    ...(subject !== undefined && { subject }),
    ...(paths.length > 0 && { paths }),
    input: plain ?? JSON.stringify(part.state.input, null, 2),
  };
}

/** A sub-agent's report comes in a frame that is meant for the model. */
export function outputOf({ tool, state }: ToolPart): string | undefined {
  const report = tool === 'task' ? REPORT.exec(state.output ?? '')?.[1] : undefined;
  return report ?? state.output ?? state.error;
}

/** Undefined for a request that needs no decision. */
export function actionOf(
  { permission, patterns, metadata }: PermissionRequest,
  part: ToolPart | undefined,
  folders: [string, ...string[]],
  servers: string[],
): Action | undefined {
  const [cwd] = folders;
  const call = part && toolCall(part, cwd, servers);
  if (permission === 'external_directory') {
    // The request for the edit or the command itself follows.
    if (call?.kind === 'edit' || call?.kind === 'command') return undefined;
    if (metadata.filepath) {
      const file = path.resolve(cwd, metadata.filepath);
      return folders.some((folder) => isInside(folder, realPath(file))) ? undefined : { kind: 'read', paths: [file] };
    }
  }
  if (permission === PLAN_TOOL) return { kind: 'plan', text: field(part, 'plan') ?? '' };
  if (permission === 'read' && call?.paths) return { kind: 'read', paths: call.paths };
  if (permission === 'bash' && metadata.command) {
    const folder = path.resolve(cwd, field(part, 'workdir') ?? '');
    return { kind: 'command', command: folder === cwd ? metadata.command : `# in ${folder}\n${metadata.command}` };
  }
  const edits = permission === 'edit' && part ? proposedEdits(part, cwd) : [];
  if (edits.length > 0) return { kind: 'edit', edits, amendable: edits.length === 1 };
  if (permission === 'doom_loop')
    return { kind: 'other', title: 'Repeat the same call again', detail: patterns.join('\n') };
  const mcp = part?.tool === permission ? mcpOf(part, servers) : undefined;
  const detail = call?.input ?? patterns.join('\n');
  return { kind: 'other', title: call?.title ?? permission, detail, ...(mcp && { mcp }) };
}
