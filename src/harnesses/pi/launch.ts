// Profile -> arguments and environment. Profiles and windows share the home, so nothing of a profile is put there.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withoutVersion } from '../../core/address';
import { badProfile, cannotHonour, type McpServer, type ResolvedProfile } from '../../core/profile';
import type { Env } from '../../runtime/environment';
import { withoutInherited } from '../credentials';
import type { Installation, Launch, TerminalCommand } from '../harness';
import { projectFolders, projectInstructions } from '../instructions';
import { tempEnv, type ScratchLaunch } from '../scratch';
import { SETTINGS_VARIABLE } from './extension';
import type { Settings } from './extension/api';
import { sessionsFolder } from './sessions';
import { addedTools } from './tools';

export const ID = 'pi';
export const NAME = 'Pi';
export const MARKER = 'hitch-host';

/** Pi's name for each wire, and the vendor whose catalogue describes the models of that name. */
const APIS = {
  'openai-chat': { api: 'openai-completions' },
  'openai-responses': { api: 'openai-responses', vendor: 'openai' },
  'anthropic-messages': { api: 'anthropic-messages', vendor: 'anthropic' },
};

// All by name, because a resumed session would bring back only the tools that it had. Without the last three, every
// search would be a command that asks.
const PRIVATE_TOOLS = '+read,+bash,+edit,+write,+grep,+find,+ls';
const HOME_VARIABLE = 'PI_CODING_AGENT_DIR';
/** The vendors' clients in Pi send these as headers to any server. */
const OTHER_ACCOUNT = /^(ANTHROPIC_CUSTOM_HEADERS|OPENAI_(CUSTOM_HEADERS|ORG_ID|PROJECT_ID))$/;
const INSTRUCTION_FILES = ['AGENTS.override.md', 'AGENTS.md', 'AGENTS.MD', 'CLAUDE.md', 'CLAUDE.MD'];

/** Pi runs a value that begins with "!" in a shell, and expands "$NAME". */
const literal = (value: string) => value.replace(/\$|^!/g, '$$$&');
const literals = (values: Env) => Object.fromEntries(Object.entries(values).map(([key, text]) => [key, literal(text)]));

export const vendorOf = (model: string | undefined): string | undefined => /^([\w][\w.-]*)\/./.exec(model ?? '')?.[1];

function providerSettings(profile: ResolvedProfile): Settings['provider'] {
  const { name, model, provider } = profile;
  if (!provider) return undefined;
  if (!model) throw badProfile(name, `${NAME} needs "model" with "provider": give the name that the provider uses`);
  // A local server may want no key, but Pi calls none without one.
  const common = { name, model, apiKey: literal(provider.apiKey ?? 'none') };
  if (provider.baseUrl) {
    // Anthropic's client adds /v1 itself.
    const baseUrl = provider.api === 'anthropic-messages' ? withoutVersion(provider.baseUrl) : provider.baseUrl;
    return { ...common, ...APIS[provider.api ?? 'openai-chat'], baseUrl };
  }
  if (!provider.apiKey) throw cannotHonour(profile, 'provider', 'it has neither a "baseUrl" nor an "apiKey"');
  const vendor = vendorOf(model);
  if (vendor) return { ...common, vendor, api: provider.api && APIS[provider.api].api };
  const why = 'without "provider.baseUrl" only a "model" of the form provider/model says whose key it is';
  throw cannotHonour(profile, 'provider.apiKey', why);
}

function serverSettings(server: McpServer): object {
  // By default, Pi hides a server's tools behind a scripting tool.
  const exposure = 'direct';
  if ('url' in server) return { url: server.url, headers: literals(server.headers), exposure };
  const [command, ...args] = server.command;
  return { command, args, env: literals(server.env), exposure };
}

function settingsOf(profile: ResolvedProfile): Settings {
  const servers = Object.entries(profile.mcp ?? {});
  if (new Set(servers.map(([name]) => name.replaceAll('-', '_'))).size < servers.length) {
    throw cannotHonour(profile, 'mcp', 'it takes names that differ only in "-" and "_" for the same server');
  }
  return {
    marker: MARKER,
    provider: providerSettings(profile),
    servers: Object.fromEntries(servers.map(([name, server]) => [name, serverSettings(server)])),
    tools: profile.tools?.builtin === false ? [] : addedTools(),
  };
}

function homeEnv({ profile, env, home }: Installation): Env {
  if (profile.home === 'user') return env;
  if (!(HOME_VARIABLE in profile.env)) return { ...env, [HOME_VARIABLE]: home };
  throw cannotHonour(profile, `env.${HOME_VARIABLE}`, 'that is where the private home goes; add "home": "user"');
}

/** `pi auth login` must be given a provider. So Pi itself opens, and its /login offers them all. */
export const signIn = (installation: Installation): TerminalCommand => ({
  command: [...installation.command, '--no-session', '--no-approve', '--no-tools'],
  env: homeEnv(installation),
  hint: 'Type /login in the terminal and choose a provider. Then leave with /quit.',
});

/** The repository's skills, which the switch against those in ~/.agents also turns off. */
const projectSkills = (folder: string) =>
  [join(folder, '.pi', 'skills'), ...projectFolders(folder).map((each) => join(each, '.agents', 'skills'))].filter(
    (each) => existsSync(each),
  );

/** @throws FailureError for a profile that Pi cannot honour. */
export function commandLine(launch: ScratchLaunch, files: { extension: string; session?: string }) {
  const { profile, folders, home, scratch } = launch;
  const isPrivate = profile.home !== 'user';
  const skills = [...(profile.skills ?? []), ...(isPrivate && profile.projectConfig ? projectSkills(folders[0]) : [])];
  const tools = isPrivate ? ['--tools', PRIVATE_TOOLS] : [];
  const args = [
    ...launch.command.slice(1),
    ...['--mode', 'rpc', '--extension', files.extension],
    // The user's settings may have turned MCP off.
    ...(Object.keys(profile.mcp ?? {}).length > 0 ? ['--extension', 'builtin:mcp'] : []),
    // Without it, even a repository that is not trusted can choose where conversations are written.
    ...['--session-dir', sessionsFolder(home)],
    ...(scratch ? ['--no-session'] : []),
    ...(files.session ? ['--session', files.session] : []),
    profile.projectConfig ? '--approve' : '--no-approve',
    // Pi looks for instruction files up to the root of the disk, and so in the user's home.
    ...(isPrivate ? ['--no-skills', '--no-context-files'] : []),
    ...skills.flatMap((folder) => ['--skill', folder]),
    ...(profile.tools?.builtin === false ? ['--no-builtin-tools'] : tools),
  ];
  // Pi keeps long output in temporary files.
  const all = { ...homeEnv(launch), ...(scratch && tempEnv(scratch)) };
  const env = profile.provider ? withoutInherited({ profile, env: all }, OTHER_ACCOUNT) : all;
  return { args, env: { ...env, [SETTINGS_VARIABLE]: JSON.stringify(settingsOf(profile)) } };
}

/** What Hitch makes of the system prompt. Pi knows of one folder only. */
export async function promptsOf({ profile, folders, log }: Launch): Promise<Settings['prompts']> {
  const [first, ...further] = folders;
  const chains = (list: string[]) => list.flatMap((folder) => projectFolders(folder).reverse());
  const readByPi = profile.home === 'user' ? chains([first]) : [];
  const unread = [...new Set(chains(folders))].filter((folder) => !readByPi.includes(folder));
  const parts = [
    further.length > 0 && `The workspace also has these folders:\n${further.join('\n')}`,
    await projectInstructions(unread, { pass: INSTRUCTION_FILES }, log),
    profile.instructions,
  ];
  return { replace: profile.systemPrompt, append: parts.filter(Boolean).join('\n\n') };
}
