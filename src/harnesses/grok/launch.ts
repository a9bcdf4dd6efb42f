// Profile -> arguments, environment and the private home's config.
import { join } from 'node:path';
import { cannotHonour } from '../../core/profile';
import { userHome, type Env } from '../../runtime/environment';
import { hasProvider, withoutInherited } from '../credentials';
import type { Installation } from '../harness';
import { baseUrlOf, OWN_MODELS, providerEnv } from './provider';

export const ID = 'grok';
export const NAME = 'Grok';

/** The same for every profile, because they share the file. Grok fills in the variables for each process. */
const CONFIG = `# Written by Hitch at each start.
# Shuts out the permissions, variables and plugins in ~/.claude.
[claude_compat]
imported = true

[permission]
ask = ["Bash", "Edit"]

[paths]
extra_rule_dirs = ["\${HITCH_GROK_RULES}"]

[skills]
ignore = ["~/.agents"]

[marketplace]
default_skills_installs_purged = true
`;

const DEFAULTS = {
  GROK_DISABLE_AUTOUPDATER: '1',
  // Each of these sends the conversation to the model once more, for text that only Grok's own screen shows.
  GROK_TURN_SUMMARY: '0',
  GROK_TITLE_REFRESH: '0',
  GROK_SESSION_RECAP: '0',
  // It would keep a file in HOME.
  GROK_WORKTREE_AUTO_GC: '0',
  GROK_ASK_USER_QUESTION_TIMEOUT_ENABLED: '0',
};

/** Whatever its home is, Grok takes these from other agents' folders in HOME. */
const NO_OTHER_AGENTS = Object.fromEntries(
  ['CLAUDE', 'CURSOR', 'CODEX'].flatMap((agent) =>
    ['AGENTS', 'HOOKS', 'MCPS', 'RULES', 'SKILLS', 'SESSIONS'].map((part) => [`GROK_${agent}_${part}_ENABLED`, '0']),
  ),
);

const NO_WEB = { GROK_BACKEND_SEARCH: '0', GROK_WEB_FETCH: '0' };

/** The user's own credentials, and what would send a request somewhere else. */
const OTHER_ACCOUNT =
  /^(XAI_API_KEY|GROK_(AUTH(_PATH|_PROVIDER_.*)?|CODE_XAI_API_KEY|DEPLOYMENT_KEY|CONFIG(_PATH)?|MODELS_(BASE|LIST)_URL|(XAI_API|CLI_CHAT_PROXY)_BASE_URL))$/;

export const usersGrokHome = (env: Env): string => env.GROK_HOME || join(userHome(env), '.grok');

/** The login is an account's own, or else the one that the user's own Grok keeps. */
export function loginEnv(installation: Installation): Env {
  const { profile, env, home } = installation;
  if (profile.account)
    return { ...withoutInherited(installation, /^GROK_AUTH$/), GROK_AUTH_PATH: join(home, 'auth.json') };
  return { ...env, GROK_AUTH_PATH: env.GROK_AUTH_PATH || join(usersGrokHome(env), 'auth.json') };
}

/** A profile's server gets a home apart, which no list of models and no managed setting of a login reaches. */
export function homeOf({ profile, env, home }: Installation): { folder: string; config?: string } {
  if (profile.home === 'user') return { folder: usersGrokHome(env) };
  if (!profile.provider?.baseUrl) return { folder: home, config: CONFIG };
  return { folder: join(home, 'provider'), config: `${CONFIG}\n${OWN_MODELS}` };
}

function credentialsEnv(installation: Installation): Env {
  const { profile, home } = installation;
  if (!hasProvider(profile)) return loginEnv(installation);
  // A login outranks a key, so Grok is pointed at one that is not there.
  return {
    ...withoutInherited(installation, OTHER_ACCOUNT),
    ...providerEnv(profile),
    GROK_AUTH_PATH: join(home, 'no-login'),
  };
}

/** @throws FailureError for a profile that Grok cannot honour. */
export function commandLine(installation: Installation, ephemeral = false): { args: string[]; env: Env } {
  const { profile } = installation;
  const isPrivate = profile.home !== 'user';
  if (!isPrivate && profile.projectConfig === false) {
    throw cannotHonour(
      profile,
      'projectConfig',
      'with "home": "user" it runs the hooks of each folder that you trusted',
    );
  }
  const noWeb = profile.tools?.web === false;
  // The user's config.toml outranks the variables, but not these flags.
  const url = !isPrivate && baseUrlOf(profile);
  const server = url ? [`--xai-api-base-url=${url}`, `--cli-chat-proxy-base-url=${url}`] : [];
  const env = {
    ...DEFAULTS,
    ...credentialsEnv(installation),
    ...(isPrivate && { ...NO_OTHER_AGENTS, GROK_HOME: homeOf(installation).folder }),
    ...(noWeb && NO_WEB),
    // Any process with this index copies into it all sessions of its home, also ephemeral ones.
    ...((isPrivate || ephemeral) && { GROK_SESSION_SEARCH: '0' }),
    ...(ephemeral && { GROK_MEMORY: '0' }),
    // Off means that every folder is trusted.
    GROK_FOLDER_TRUST: profile.projectConfig ? '0' : '1',
  };
  return { args: [...(noWeb ? ['--disable-web-search'] : []), 'agent', '--no-leader', ...server, 'stdio'], env };
}
