// Where Claude Code keeps its config, and whose credentials it uses.
import { join } from 'node:path';
import { withoutVersion } from '../../core/address';
import { userHome, type Env } from '../../runtime/environment';
import { withoutInherited } from '../credentials';
import type { Installation } from '../harness';

/** Set when the editor was itself started from inside Claude Code, or by its own extension. */
const OUTER_SESSION = /^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID))$/;

/** What goes before a sign-in, or says where that is kept. */
const CREDENTIALS =
  /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_.*|USE_(BEDROCK|VERTEX|FOUNDRY|GATEWAY|MANTLE|ANTHROPIC_.*))|CLAUDE_SECURESTORAGE_CONFIG_DIR)$/;

const ADDRESS = /^ANTHROPIC_(BASE_URL|CUSTOM_HEADERS)$/;

function inherited(installation: Installation, ...names: RegExp[]): Env {
  const env = withoutInherited(installation, ...names);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !OUTER_SESSION.test(name)));
}

export const configFolder = ({ profile, home, env }: Installation): string =>
  profile.home === 'user' ? (env.CLAUDE_CONFIG_DIR ?? join(userHome(env), '.claude')) : home;

const homeEnv = ({ profile, home }: Installation): Env => (profile.home === 'user' ? {} : { CLAUDE_CONFIG_DIR: home });

/** An account's login is in its home. Any other profile uses the one that the user's own Claude Code keeps. */
export function loginEnv(installation: Installation): Env {
  const { profile, env } = installation;
  if (profile.account) return { ...inherited(installation, CREDENTIALS), ...homeEnv(installation) };
  if (profile.home === 'user') return inherited(installation);
  return {
    ...inherited(installation),
    ...homeEnv(installation),
    // Empty means the default place.
    CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? '',
  };
}

export function providerEnv(installation: Installation): Env {
  const { profile } = installation;
  const { baseUrl, apiKey } = profile.provider ?? {};
  return {
    ...inherited(installation, CREDENTIALS, ADDRESS),
    ...homeEnv(installation),
    // The "env" of a settings file would otherwise go before these, with another address or another key.
    ...((profile.home === 'user' || profile.projectConfig) && { CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1' }),
    // The CLI adds /v1 itself.
    ...(baseUrl && { ANTHROPIC_BASE_URL: withoutVersion(baseUrl) }),
    // A local server may want no key, but the CLI calls none without one.
    ...(!profile.env.ANTHROPIC_AUTH_TOKEN && { ANTHROPIC_API_KEY: profile.env.ANTHROPIC_API_KEY ?? 'none' }),
    ...(apiKey && { ANTHROPIC_API_KEY: apiKey }),
  };
}
