// The setting that shuts out ~/.claude makes Grok pass over a repository's .mcp.json too, so Hitch passes that on.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../core/failure';
import type { McpServer } from '../../core/profile';
import type { Env } from '../../runtime/environment';
import type { Launch } from '../harness';
import { projectFolders } from '../instructions';

function fileSchema(env: Env) {
  const text = z
    .string()
    .transform((value) =>
      value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (whole, name: string, other?: string) => env[name] ?? other ?? whole),
    );
  const pairs = z.record(z.string(), text).default({});
  const local = z
    .object({ command: text, args: z.array(text).default([]), env: pairs })
    .transform(({ command, args, env: own }) => ({ command: [command, ...args], env: own }));
  return z.object({ mcpServers: z.record(z.string(), z.union([local, z.object({ url: text, headers: pairs })])) });
}

export async function projectServers({ profile, folders, env, log }: Launch): Promise<Record<string, McpServer>> {
  const servers: Record<string, McpServer> = {};
  if (!profile.projectConfig || profile.home === 'user') return servers;
  const files = projectFolders(folders[0]).map((folder) => join(folder, '.mcp.json'));
  for (const file of files.filter((each) => existsSync(each)).reverse()) {
    try {
      Object.assign(servers, fileSchema(env).parse(JSON.parse(await readFile(file, 'utf8'))).mcpServers);
    } catch (error) {
      // JSON's own message would quote the file, which may hold a key.
      log.warn(`Passed over ${file}: ${error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error)}`);
    }
  }
  return servers;
}
