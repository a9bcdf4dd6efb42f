// Profile -> arguments and environment. Profiles and windows share the home, so nothing of a profile is put there.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { badProfile, type ResolvedProfile } from '../../core/profile';
import type { Launch } from '../harness';
import { homePaths, SHELL_ENV } from './home';

export const SERVE_ARGS = ['serve', '--hostname=127.0.0.1', '--port=0'];
export const USERNAME = 'opencode';

/** opencode's name for a profile's own provider. */
export const PROVIDER_ID = 'hitch';

const PACKAGES = {
  'openai-chat': '@ai-sdk/openai-compatible',
  'openai-responses': '@ai-sdk/openai',
  'anthropic-messages': '@ai-sdk/anthropic',
};

/** These would lift the approvals or keep Hitch's plugin out. */
const BARRED = ['OPENCODE_PERMISSION', 'OPENCODE_PURE'];
/** These would bring the user's own setup in, which only a profile may ask for. */
const NOT_INHERITED = ['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR'];

/** XDG_DATA_HOME is left alone, so that the user's login is used where it is. */
export function homeEnv(home: string): Record<string, string> {
  return {
    XDG_CONFIG_HOME: home,
    OPENCODE_DB: path.join(home, 'sessions.db'),
    // The only switch that hides the plugins, tools and MCP servers in ~/.opencode.
    OPENCODE_TEST_HOME: home,
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    // opencode writes a project id into the repository that git names. It gets an empty one, and no id.
    GIT_DIR: homePaths(home).emptyRepository,
  };
}

/** A profile with a provider needs no login, so its logs and caches can stay out of the user's folders too. */
const dataEnv = (home: string) => ({
  XDG_DATA_HOME: path.join(home, 'data'),
  XDG_STATE_HOME: path.join(home, 'state'),
  XDG_CACHE_HOME: path.join(home, 'cache'),
});

function providerConfig({ name, model, provider }: ResolvedProfile): object {
  if (!provider) return {};
  const { api = 'openai-chat', baseUrl, apiKey } = provider;
  if (!model) throw badProfile(name, 'opencode needs "model" with "provider": give the name that the provider uses');
  if (!baseUrl && api === 'openai-chat') {
    throw badProfile(name, 'opencode needs "provider.baseUrl" for the "openai-chat" API');
  }
  // Anthropic's own clients take the URL without its version, so both forms are in use.
  const baseURL = api === 'anthropic-messages' ? baseUrl?.replace(/(\/v1)?\/*$/, '/v1') : baseUrl;
  // With no key at all, the vendors' packages would send the one in the environment to this server.
  const options = { baseURL, apiKey: apiKey ?? (baseUrl && api !== 'openai-chat' ? 'none' : undefined) };
  return {
    model: `${PROVIDER_ID}/${model}`,
    enabled_providers: [PROVIDER_ID],
    provider: { [PROVIDER_ID]: { name, npm: PACKAGES[api], options, models: { [model]: {} } } },
  };
}

function config({ profile, home }: Launch, instructions: string[]): string {
  const json = JSON.stringify({
    share: 'disabled',
    autoupdate: false,
    snapshot: false,
    // A formatter would change the bytes that the user has just approved.
    formatter: false,
    plugin: [pathToFileURL(homePaths(home).plugin).href],
    instructions,
    permission: { edit: 'ask', bash: 'ask', webfetch: 'ask', websearch: 'ask' },
    // The rule above would otherwise give this read-only sub-agent the edit tools.
    agent: { explore: { permission: { edit: 'deny' } } },
    // One rejection also rejects the other waiting calls, without a reason, which would end the turn.
    experimental: { continue_loop_on_deny: true },
    ...providerConfig(profile),
  });
  // opencode expands {env:NAME} and {file:path} anywhere in the text.
  return json.replace(/\{(?=env:|file:)/g, '\\u007b');
}

/** @throws FailureError for a profile that opencode cannot honour. */
export function serverEnv(launch: Launch, password: string, instructions: string[]): Record<string, string> {
  const { profile, env } = launch;
  const secrets = {
    OPENCODE_CONFIG_CONTENT: config(launch, instructions),
    OPENCODE_SERVER_USERNAME: USERNAME,
    OPENCODE_SERVER_PASSWORD: password,
  };
  const ours = { ...homeEnv(launch.home), ...(profile.provider && dataEnv(launch.home)), ...secrets };
  const clash = Object.keys(profile.env).find(
    (name) => BARRED.includes(name) || (name.startsWith('OPENCODE_') && name in ours),
  );
  if (clash) throw badProfile(profile.name, `"env.${clash}" cannot be set for opencode, because Hitch controls it`);

  const dropped = [...BARRED, ...NOT_INHERITED.filter((name) => !(name in profile.env))];
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
  const forCommands = Object.keys(ours).map((name) => [name, name in secrets ? null : (env[name] ?? null)] as const);
  return { ...inherited, ...ours, [SHELL_ENV]: JSON.stringify(Object.fromEntries(forCommands)) };
}
