// A profile's model server. Grok calls only models that its config names, and takes no such entry from a flag.
import { readFile } from 'node:fs/promises';
import { withVersion } from '../../core/address';
import { badProfile, cannotHonour, type ProviderApi, type ResolvedProfile } from '../../core/profile';
import type { Env } from '../../runtime/environment';

const BACKENDS: Record<ProviderApi, string> = {
  'openai-responses': 'responses',
  'openai-chat': 'chat_completions',
  'anthropic-messages': 'messages',
};

const [PLAIN, THINKING] = ['hitch', 'hitch-thinking'];

const entry = (id: string, variable: string) => `[model.${id}]
model = "\${${variable}:-${id}}"
base_url = "\${GROK_XAI_API_BASE_URL}"
api_backend = "\${HITCH_GROK_API}"
env_key = "XAI_API_KEY"
env_http_headers = { x-api-key = "HITCH_GROK_ANTHROPIC_KEY", anthropic-version = "HITCH_GROK_ANTHROPIC_VERSION" }
`;

/** Two entries, because one that lists efforts always sends one, which many servers refuse. */
export const OWN_MODELS = `[features]
remote_fetch = false

${entry(PLAIN, 'HITCH_GROK_MODEL')}
${entry(THINKING, 'HITCH_GROK_THINKING_MODEL')}reasoning_efforts = ["minimal", "low", "medium", "high", "xhigh"]
`;

export const isOwnEntry = (id: string): boolean => id === PLAIN || id === THINKING;

/** Grok's built-in models speak only this one. */
export const hasGroksApi = ({ provider }: ResolvedProfile): boolean =>
  (provider?.api ?? 'openai-responses') === 'openai-responses';

/** The entry that stands for the profile's model, if there is one. */
export function ownEntry({ provider, model, effort, home }: ResolvedProfile): string | undefined {
  if (!provider?.baseUrl || !model || home === 'user') return undefined;
  return effort ? THINKING : PLAIN;
}

export function baseUrlOf({ provider }: ResolvedProfile): string | undefined {
  const url = provider?.baseUrl?.replace(/\/+$/, '');
  // Anthropic's clients add the version themselves, so its address is given without.
  return url && provider?.api === 'anthropic-messages' ? withVersion(url) : url;
}

/** @throws FailureError */
export function requireApi(profile: ResolvedProfile): void {
  if (hasGroksApi(profile) || ownEntry(profile)) return;
  if (profile.home !== 'user')
    throw badProfile(profile.name, 'this "provider.api" needs a "provider.baseUrl" and a "model"');
  throw cannotHonour(profile, 'provider.api', 'with "home": "user" your config.toml sets the API of each model');
}

/** In the user's config, a key for a model without an address of its own would go to the profile's server. */
export async function requireNoUserKey(profile: ResolvedProfile, configFile: string): Promise<void> {
  if (!profile.provider?.baseUrl) return;
  const tables = (await readFile(configFile, 'utf8').catch(() => '')).split(/^(?=\s*\[)/m);
  const sets = (table: string, names: string) => new RegExp(`^[^#\\n]*\\b(${names})["']?\\s*=`, 'm').test(table);
  const leaks = (table: string) =>
    /^\s*\[models?\b/.test(table) &&
    sets(table, 'api_key|env_key|auth_provider|extra_headers|env_http_headers') &&
    !sets(table, 'base_url|model_provider');
  if (!tables.some(leaks)) return;
  throw cannotHonour(
    profile,
    'provider.baseUrl',
    `with "home": "user" it would send that server a key from ${configFile}`,
  );
}

export function providerEnv(profile: ResolvedProfile): Env {
  const { api = 'openai-responses', apiKey } = profile.provider ?? {};
  // A local server may want no key, but Grok calls none without one.
  const key = apiKey ?? profile.env.XAI_API_KEY ?? 'none';
  const url = baseUrlOf(profile);
  const own = ownEntry(profile);
  return {
    XAI_API_KEY: key,
    ...(url && { GROK_XAI_API_BASE_URL: url, GROK_CLI_CHAT_PROXY_BASE_URL: url, HITCH_GROK_API: BACKENDS[api] }),
    ...(own && { [own === PLAIN ? 'HITCH_GROK_MODEL' : 'HITCH_GROK_THINKING_MODEL']: profile.model }),
    ...(own && { GROK_SESSION_SUMMARY_MODEL: own }),
    ...(api === 'anthropic-messages' && { HITCH_GROK_ANTHROPIC_KEY: key, HITCH_GROK_ANTHROPIC_VERSION: '2023-06-01' }),
  };
}
