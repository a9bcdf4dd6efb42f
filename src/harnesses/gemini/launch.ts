// Profile -> arguments, environment and generated files.
//
// The CLI has one switch for trust: without it no MCP server and no instruction file is used, and with it all of a
// repository's config runs. But a session that is loaded takes its settings from the folder in which the process was
// started. So, without `projectConfig`, that is a folder of Hitch's, and every session is a loaded one.
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import { FailureError } from '../../core/failure';
import type { McpServer, ResolvedProfile } from '../../core/profile';
import type { Env } from '../../runtime/environment';
import { generatedFolder } from '../generated';
import type { Launch } from '../harness';
import { projectFolders, projectInstructions, skillCatalogue } from '../instructions';
import { signedOut } from '../payer';
import { authOf, configFolder, homeEnv, providerEnv, type Auth } from './login';
import { policy } from './policy';

export const NAME = 'Gemini CLI';

const KEYS = ['GEMINI_API_KEY', 'GOOGLE_API_KEY'];

export interface Prepared {
  auth: Auth;
  /** The CLI's config folder. */
  config: string;
  /** Instructions that no setting could carry. They go with the first prompt. */
  preface?: string;
}

interface Start {
  cwd: string;
  env: Env;
  preface?: string;
}

/** The CLI expands `$NAME` in a server's headers and variables, which would spoil a secret. */
export function escapeServers(profile: ResolvedProfile): ResolvedProfile {
  const escaped = (values: Env) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.replaceAll('$', '\\$')]));
  const escape = (server: McpServer): McpServer =>
    'url' in server ? { ...server, headers: escaped(server.headers) } : { ...server, env: escaped(server.env) };
  const servers = Object.entries(profile.mcp ?? {}).map(([name, server]) => [name, escape(server)] as const);
  return { ...profile, mcp: Object.fromEntries(servers) };
}

async function startInWorkspace({ folders, log }: Launch, auth: Auth, instructions: string): Promise<Start> {
  const chain = new Set(folders.flatMap((folder) => projectFolders(folder).reverse()));
  const project = await projectInstructions([...chain], { pass: ['AGENTS.md'] }, log);
  return {
    cwd: folders[0],
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', ...(auth.type && { GEMINI_CLI_AUTH_OVERRIDE: auth.type }) },
    preface: [project, instructions].filter(Boolean).join('\n\n'),
  };
}

async function startApart(launch: Launch, { auth, config }: Prepared, instructions: string): Promise<Start> {
  const { profile, home, folders } = launch;
  const isPrivate = profile.home !== 'user';
  // A file that one of these names finds in the config folder is added to the system prompt.
  const fileName = ['GEMINI.md', 'AGENTS.md'];
  const added = instructions && relative(config, await generatedFolder(home, { 'instructions.md': instructions }));
  // On Windows no relative path leads to another drive.
  if (added && !isAbsolute(added)) fileName.push(join(added, 'instructions.md'));
  const settings = {
    security: { folderTrust: { enabled: false }, ...(auth.type && { auth: { selectedType: auth.type } }) },
    context: { fileName },
    // The system prompt would recommend it, but under ACP the CLI refuses each call to it.
    agents: { overrides: { generalist: { enabled: false } } },
    ...(isPrivate && { privacy: { usageStatisticsEnabled: false } }),
  };
  const inRepository = projectFolders(folders[0]).some((folder) => existsSync(join(folder, '.git')));
  const cwd = await generatedFolder(home, {
    '.gemini/settings.json': JSON.stringify(settings),
    // Ends the search for such a file, which would go on up to the user's home.
    ...(isPrivate && { '.env': '' }),
    // The system prompt has its rules for git only if the process starts in a repository.
    ...(inRepository && { '.git': '' }),
  });
  const trust = await generatedFolder(home, { 'trusted.json': JSON.stringify({ [cwd]: 'TRUST_FOLDER' }) });
  return {
    cwd,
    env: { GEMINI_CLI_TRUSTED_FOLDERS_PATH: join(trust, 'trusted.json') },
    preface: isAbsolute(added) ? instructions : undefined,
  };
}

/** @throws FailureError if it is signed out: the CLI would wait for a sign-in in the browser. */
export async function prepare(launch: Launch): Promise<Prepared & Start & { args: string[] }> {
  const { profile, home, folders } = launch;
  const base = { ...homeEnv(launch), ...providerEnv(profile) };
  const prepared = { auth: await authOf(profile, base), config: configFolder(base) };
  if (prepared.auth.login.state === 'signed-out') throw new FailureError(signedOut(NAME, launch, KEYS));

  const instructions = [profile.instructions, await skillCatalogue(profile.skills)].filter(Boolean).join('\n\n');
  const start = await (profile.projectConfig
    ? startInWorkspace(launch, prepared.auth, instructions)
    : startApart(launch, prepared, instructions));
  const { systemPrompt, model, skills = [] } = profile;
  const files = await generatedFolder(home, {
    'policy.toml': policy(profile),
    ...(systemPrompt && { 'system.md': systemPrompt }),
  });

  const args = [
    '--acp',
    '--approval-mode=default',
    // Takes the place of the list in the settings. It may not be empty, and this tool never asks.
    ...(profile.projectConfig || profile.home === 'user' ? ['--allowed-tools=update_topic'] : []),
    // Naming one policy leaves out the usual folder.
    `--policy=${join(prepared.config, 'policies')}`,
    `--policy=${join(files, 'policy.toml')}`,
    // Which tools there are is settled by the model at the start.
    ...(model ? [`--model=${model}`] : []),
  ];
  const env = {
    ...base,
    ...start.env,
    // Or it starts itself a second time.
    GEMINI_CLI_NO_RELAUNCH: 'true',
    // Its tools read only in these folders. The option for them splits a path at each comma.
    GEMINI_CLI_IDE_WORKSPACE_PATH: [...folders, ...skills].join(delimiter),
    ...(systemPrompt && { GEMINI_SYSTEM_MD: join(files, 'system.md') }),
  };
  return { ...prepared, ...start, args, env };
}
