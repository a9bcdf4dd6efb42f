// The agent definition that a session is opened with. Unlike `rules` and `systemPromptOverride`, it outlasts a change
// of model.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Launch } from '../harness';
import { projectFolders, projectInstructions, skillCatalogue } from '../instructions';

export const AGENT_NAME = 'hitch';

/** Makes every call ask, sub-agents' too, whatever the user or the repository allows. It reads alike in PowerShell. */
const ALWAYS_ASK = { type: 'command', command: `echo '{"decision":"ask"}'`, timeout: 600 };

/** Grok reaches MCP servers through these. */
const MCP_TOOLS = ['search_tool', 'use_tool'];

const paragraphs = (texts: (string | false | undefined)[]) => texts.filter(Boolean).join('\n\n');

/** The text is a template, whose tags begin with a dollar sign and a brace. */
const literal = (text: string) => text.replace(/\$\{(?=[{%#])/g, () => '${{ "$" }}{');

async function instructionsIn(folder: string, { log }: Launch): Promise<string> {
  const rules = (await readdir(join(folder, '.grok', 'rules')).catch(() => [])).filter((name) => name.endsWith('.md'));
  const groups = [
    ['AGENTS.md', 'Agents.md', 'AGENT.md'],
    ['CLAUDE.md', 'Claude.md'],
    ['CLAUDE.local.md'],
    ...rules.sort().map((name) => [join('.grok', 'rules', name)]),
  ];
  return paragraphs(await Promise.all(groups.map((pass) => projectInstructions([folder], { pass }, log))));
}

/** Grok reads a folder's instructions only if it may also run its hooks, and knows of no further folders. */
export async function unreadInstructions(launch: Launch): Promise<string> {
  const [cwd, ...others] = launch.folders;
  const folders = new Set([...(launch.profile.projectConfig ? [] : projectFolders(cwd).reverse()), ...others]);
  return paragraphs([
    others.length > 0 && `These folders belong to the workspace too:\n${others.join('\n')}`,
    ...(await Promise.all([...folders].map((folder) => instructionsIn(folder, launch)))),
  ]);
}

export async function agentDefinition({ profile }: Launch, more?: string) {
  const { systemPrompt, instructions, skills, tools } = profile;
  const body = paragraphs([systemPrompt, instructions, await skillCatalogue(skills), more]);
  return {
    name: AGENT_NAME,
    description: 'Grok in Hitch',
    hooks: { PreToolUse: [{ hooks: [ALWAYS_ASK] }] },
    promptMode: systemPrompt ? 'full' : 'extend',
    ...(body && { promptBody: literal(body) }),
    ...(tools?.builtin === false && { tools: MCP_TOOLS }),
    ...(tools?.web === false && { disallowedTools: ['web_search', 'web_fetch', 'x_search'] }),
  };
}
