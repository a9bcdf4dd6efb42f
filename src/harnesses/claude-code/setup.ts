// What a profile gives Claude Code besides its command line. The servers' secrets go over standard input only.
import { existsSync } from 'node:fs';
import { mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { cannotHonour, type McpServer } from '../../core/profile';
import { generatedFolder } from '../generated';
import type { Launch } from '../harness';
import { projectFolders, projectInstructions, skillFiles } from '../instructions';

export const PLUGIN = 'profile';
const OWN_FILES = ['CLAUDE.md', '.claude/CLAUDE.md'];

export interface Setup {
  /** For the `initialize` request. */
  prompts: { systemPrompt?: string[]; appendSystemPrompt?: string };
  /** Instruction files that are in `prompts`, and that the CLI must not read again. */
  passedOn: string[];
  skillsPlugin?: string;
  servers: Record<string, object>;
}

/** The CLI reads the CLAUDE.md of each folder that it is given, and with project config those of the first's parents. */
async function unreadInstructions({ folders, profile, log }: Launch) {
  const read = new Set([...folders, ...(profile.projectConfig ? projectFolders(folders[0]) : [])]);
  const parents = new Set(folders.flatMap((folder) => projectFolders(folder).reverse()));
  const bare = [...read].filter((folder) => !OWN_FILES.some((name) => existsSync(join(folder, name))));
  const texts = await Promise.all([
    projectInstructions(
      [...parents].filter((folder) => !read.has(folder)),
      { pass: [...OWN_FILES, 'AGENTS.md'] },
      log,
    ),
    projectInstructions(bare, { pass: ['AGENTS.md'] }, log),
  ]);
  // With project config it may read these too, but only where no parent or child has a CLAUDE.md.
  return { texts, files: profile.projectConfig ? bare.map((folder) => join(folder, 'AGENTS.md')) : [] };
}

/** A plugin is the only way to give skills to one process. It links to them, so that they are read where they are. */
async function skillsPlugin({ home, profile }: Launch): Promise<string | undefined> {
  const skills = (await skillFiles(profile.skills)).map((file) => dirname(file));
  if (skills.length === 0) return undefined;
  const plugin = await generatedFolder(home, {
    '.claude-plugin/plugin.json': JSON.stringify({ name: PLUGIN }),
    'sources.json': JSON.stringify(skills),
  });
  await mkdir(join(plugin, 'skills'), { recursive: true });
  // In order, so that the first of two with one name is the one that counts.
  for (const skill of skills) {
    await symlink(skill, join(plugin, 'skills', basename(skill)), 'junction').catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    });
  }
  return plugin;
}

function serverConfig(server: McpServer): object {
  const [command, ...args] = 'command' in server ? server.command : [];
  const transport =
    'url' in server
      ? { type: 'http', url: server.url, headers: server.headers }
      : { type: 'stdio', command, args, env: server.env };
  // Without this, the model has to search for the server's tools.
  return { ...transport, alwaysLoad: true };
}

/** @throws FailureError for a profile that Claude Code cannot honour. */
export async function prepare(launch: Launch): Promise<Setup> {
  const { profile } = launch;
  const { instructions, systemPrompt, mcp = {} } = profile;
  if ('ide' in mcp) throw cannotHonour(profile, 'mcp.ide', 'it hides the tools of a server with that name');
  const { texts, files } = await unreadInstructions(launch);
  const added = [...texts, instructions].filter(Boolean).join('\n\n');
  return {
    prompts: { ...(systemPrompt && { systemPrompt: [systemPrompt] }), ...(added && { appendSystemPrompt: added }) },
    passedOn: files,
    skillsPlugin: await skillsPlugin(launch),
    servers: Object.fromEntries(Object.entries(mcp).map(([name, server]) => [name, serverConfig(server)])),
  };
}
