// A repository's MCP servers, which are all of its config that Kimi runs. Kimi's switch for them is a record of trust
// in the home, which every profile would share, so Hitch passes them to the one session instead.
import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { cannotHonour, type McpServer } from '../../core/profile';
import type { Launch } from '../harness';
import { projectFolders } from '../instructions';
import { parseJson } from '../json';

const texts = z.record(z.string(), z.string()).default({});
/** What the protocol has no words for. */
const absent = z.undefined().optional();
const unlimited = { enabledTools: absent, disabledTools: absent };

const fileSchema = z.object({ mcpServers: z.record(z.string(), z.looseObject({})).default({}) });

const serverSchema = z.union([
  z.object({ command: z.string(), args: z.array(z.string()).default([]), env: texts, cwd: absent, ...unlimited }),
  z.object({
    url: z.string(),
    headers: texts,
    bearerTokenEnvVar: z.string().optional(),
    transport: z.literal('http').optional(),
    ...unlimited,
  }),
]);

function serverOf(config: unknown, { env }: Launch): McpServer | undefined {
  const server = serverSchema.safeParse(config).data;
  if (!server) return undefined;
  if ('command' in server) return { command: [server.command, ...server.args], env: server.env };
  const token = server.bearerTokenEnvVar && env[server.bearerTokenEnvVar];
  return { url: server.url, headers: { ...server.headers, ...(token && { Authorization: `Bearer ${token}` }) } };
}

export async function projectServers(launch: Launch): Promise<{ mcp: Record<string, McpServer>; problems: string[] }> {
  const [cwd] = launch.folders;
  const mcp: Record<string, McpServer> = {};
  const problems = [];
  for (const file of [join(projectFolders(cwd).at(-1) ?? cwd, '.mcp.json'), join(cwd, '.kimi-code', 'mcp.json')]) {
    const text = await readFile(file, 'utf8').catch(() => '');
    const servers = text.trim() ? fileSchema.safeParse(parseJson(text)).data?.mcpServers : {};
    if (!servers) problems.push(`No MCP server of ${file} was started, because it is not JSON with "mcpServers".`);
    for (const [name, config] of Object.entries(servers ?? {})) {
      if (config.enabled === false) continue;
      const server = serverOf(config, launch);
      if (server) mcp[name] = server;
      else {
        const needs = 'a "command" or an HTTP "url", without "cwd", "enabledTools" or "disabledTools"';
        problems.push(`The MCP server "${name}" of ${file} was not started. Hitch can pass on ${needs}.`);
      }
    }
  }
  return { mcp, problems };
}

/** @throws FailureError if the user has told their own Kimi to trust the folder, which nothing can take back. */
export async function requireUntrusted({ profile, folders: [cwd] }: Launch, home: string): Promise<void> {
  const root = process.platform === 'win32' ? cwd.replaceAll('\\', '/').toLowerCase() : cwd;
  const key = createHash('sha256').update(root).digest('hex').slice(0, 12);
  const records = await readdir(join(home, 'workspace-trust')).catch(() => []);
  if (!records.some((name) => name.endsWith(key))) return;
  throw cannotHonour(profile, 'projectConfig', 'your own setup trusts this folder, and so starts its MCP servers');
}
