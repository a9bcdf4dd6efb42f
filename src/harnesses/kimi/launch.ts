// Profile -> environment. Kimi takes a model server from variables, and nearly all else from its home.
import { join, resolve } from 'node:path';
import { withoutVersion } from '../../core/address';
import { badProfile, type ProviderApi } from '../../core/profile';
import { userHome, type Env } from '../../runtime/environment';
import { hasProvider, withoutInherited } from '../credentials';
import type { Installation } from '../harness';

export const ID = 'kimi';
export const NAME = 'Kimi Code';

/** Kimi's names for the model and the server that its variables describe. */
export const ENV_MODEL = '__kimi_env_model__';
export const ENV_PROVIDER = '__kimi_env__';

/** These put a model and a key of their own before the sign-in. */
const OTHER_MODEL = /^KIMI_MODEL_(NAME|API_KEY|BASE_URL|PROVIDER_TYPE)$/;

/** What would send the user's own credentials to a profile's provider, or its requests somewhere else. */
const OTHER_ACCOUNT =
  /^(KIMI_(MODEL_.*|API_KEY|BASE_URL|CODE_CUSTOM_HEADERS)|ANTHROPIC_(AUTH_TOKEN|BASE_URL|CUSTOM_HEADERS)|OPENAI_(BASE_URL|CUSTOM_HEADERS|ORG_ID|PROJECT_ID))$/;

const MOONSHOT = /(^|\.)(moonshot\.(ai|cn)|kimi\.(ai|com))$/;

const SERVER_TYPES: Record<ProviderApi, string> = {
  'openai-chat': 'openai',
  'openai-responses': 'openai_responses',
  'anthropic-messages': 'anthropic',
};

/** Kimi keeps its login in its home, and has no switch to look for it elsewhere. */
export function loginEnv(installation: Installation): Env {
  const { profile, home, env } = installation;
  if (profile.home === 'user') return env;
  return { ...(profile.account ? withoutInherited(installation, OTHER_MODEL) : env), KIMI_CODE_HOME: home };
}

function providerEnv(installation: Installation): Env {
  const { profile, home } = installation;
  const { baseUrl, apiKey, api = 'openai-chat' } = profile.provider ?? {};
  if (!profile.model) throw badProfile(profile.name, `${NAME} needs a "model" to go with "provider"`);
  // The type "kimi" adds fields that other servers refuse.
  const isMoonshot = api === 'openai-chat' && (!baseUrl || MOONSHOT.test(new URL(baseUrl).hostname));
  return {
    // Kimi would ask for answers as long as the whole context, which most servers refuse.
    ...(!isMoonshot && { KIMI_MODEL_MAX_COMPLETION_TOKENS: '0' }),
    ...withoutInherited(installation, OTHER_ACCOUNT),
    // Apart from the login, because Hitch adds models to this home's config.
    ...(profile.home !== 'user' && { KIMI_CODE_HOME: join(home, 'provider') }),
    KIMI_MODEL_NAME: profile.model,
    KIMI_MODEL_PROVIDER_TYPE: isMoonshot ? 'kimi' : SERVER_TYPES[api],
    // Anthropic's client adds /v1 itself.
    ...(baseUrl && {
      KIMI_MODEL_BASE_URL: api === 'anthropic-messages' ? withoutVersion(baseUrl) : baseUrl,
    }),
    // A local server may want no key, but Kimi calls none without one.
    KIMI_MODEL_API_KEY: apiKey ?? profile.env.KIMI_MODEL_API_KEY ?? 'none',
  };
}

/** @throws FailureError for a profile that Kimi cannot honour. */
export function environment(installation: Installation, ephemeral = false): Env {
  const { profile } = installation;
  if (profile.provider?.api && !hasProvider(profile)) {
    throw badProfile(profile.name, '"provider.api" needs a "baseUrl" or an "apiKey" beside it');
  }
  return {
    KIMI_CODE_NO_AUTO_UPDATE: '1',
    // A private home has none of the user's choices, so it takes the careful one.
    ...(profile.home !== 'user' && { KIMI_DISABLE_TELEMETRY: '1' }),
    // Any process with this index copies into it the prompts of all sessions of its home, also of ephemeral ones.
    ...((profile.home !== 'user' || ephemeral) && { KIMI_CODE_PERSISTENCE_MINIDB_READMODEL: '0' }),
    ...(hasProvider(profile) ? providerEnv(installation) : loginEnv(installation)),
  };
}

/** The home that Kimi uses in this environment. */
export const homeOf = (env: Env, cwd: string): string =>
  resolve(cwd, env.KIMI_CODE_HOME || join(userHome(env), '.kimi-code'));
