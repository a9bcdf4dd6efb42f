// Profile -> arguments and environment. Profiles and windows share the home, so nothing of a profile is put there.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { badProfile, cannotHonour, type ResolvedProfile } from '../../core/profile';
import { userHome, type Env } from '../../runtime/environment';
import { withoutInherited } from '../credentials';
import type { Installation, Launch } from '../harness';
import type { ScratchLaunch } from '../scratch';
import { configText, pluginSetup } from './config';
import { databaseIn } from './database';
import { emptyRepository, type Files } from './home';
import { SETUP } from './plugin';

/** Its log, which is beside the login, would name each command and file. */
export const serveArgs = ({ ephemeral }: Launch): string[] => [
  'serve',
  '--hostname=127.0.0.1',
  '--port=0',
  ...(ephemeral ? ['--log-level=ERROR'] : []),
];

export const USERNAME = 'opencode';

/** These would lift the approvals or keep Hitch's plugin out. */
const BARRED = ['OPENCODE_PERMISSION', 'OPENCODE_PURE'];

/** XDG_DATA_HOME is left alone, so that the user's login is used where it is. */
const privateConfig = (home: string) => ({
  XDG_CONFIG_HOME: home,
  OPENCODE_DB: databaseIn(home),
  // The only switch that hides the plugins, tools and MCP servers in ~/.opencode.
  OPENCODE_TEST_HOME: home,
  OPENCODE_DISABLE_CLAUDE_CODE: '1',
  OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
});

/** The login, logs and caches. */
const privateData = (home: string) => ({
  XDG_DATA_HOME: path.join(home, 'data'),
  XDG_STATE_HOME: path.join(home, 'state'),
  XDG_CACHE_HOME: path.join(home, 'cache'),
});

function homeEnv({ profile, home }: Installation): Env {
  return {
    ...(profile.home !== 'user' && privateConfig(home)),
    ...(profile.account && privateData(home)),
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    // opencode writes a project id into the repository that git names. It gets an empty one, and no id.
    GIT_DIR: emptyRepository(home),
  };
}

/** Without what would bring in a setup or a login that the profile has not asked for. */
function inheritedEnv({ profile, env }: Installation): Env {
  const unasked = [
    ...(profile.home === 'user' ? [] : [/^OPENCODE_CONFIG(_DIR)?$/]),
    ...(profile.account ? [/^OPENCODE_AUTH_CONTENT$/] : []),
  ];
  const kept = Object.entries(withoutInherited({ profile, env }, ...unasked));
  return Object.fromEntries(kept.filter(([name]) => !BARRED.includes(name)));
}

export const signInEnv = (installation: Installation): Env => ({
  ...inheritedEnv(installation),
  ...homeEnv(installation),
});

function projectEnv({ profile }: Launch, inherited: Env, folder: string): Env {
  if (inherited.OPENCODE_CONFIG_DIR) {
    throw cannotHonour(profile, 'projectConfig', 'it needs OPENCODE_CONFIG_DIR, which is set already');
  }
  return { OPENCODE_CONFIG_DIR: folder };
}

/** A profile's key without a `baseUrl` is for the vendor, and not for a server that the inherited environment names. */
const vendorsAddresses = ({ env }: ResolvedProfile): Env => ({
  ANTHROPIC_BASE_URL: env.ANTHROPIC_BASE_URL ?? 'https://api.anthropic.com/v1',
  OPENAI_BASE_URL: env.OPENAI_BASE_URL ?? 'https://api.openai.com/v1',
});

/** With OPENCODE_CONFIG_DIR set, opencode no longer reads these from the user's own config folder. */
function usersInstructions({ profile, env }: Launch): string[] {
  if (profile.home !== 'user' || !profile.projectConfig) return [];
  const file = path.join(env.XDG_CONFIG_HOME ?? path.join(userHome(env), '.config'), 'opencode', 'AGENTS.md');
  return existsSync(file) ? [file] : [];
}

/** @throws FailureError for a profile that opencode cannot honour. */
export function serverEnv(launch: ScratchLaunch, password: string, files: Files): Env {
  const { profile, env, home, scratch } = launch;
  const inherited = inheritedEnv(launch);
  const secrets = {
    OPENCODE_CONFIG_CONTENT: configText(profile, files.plugin, [...usersInstructions(launch), ...files.instructions]),
    OPENCODE_SERVER_USERNAME: USERNAME,
    OPENCODE_SERVER_PASSWORD: password,
  };
  const ours = {
    ...homeEnv(launch),
    // A provider needs no login, so logs and caches can stay out of the user's folders too.
    ...(profile.provider && profile.home !== 'user' && privateData(home)),
    ...(scratch && { OPENCODE_DB: databaseIn(scratch) }),
    ...(profile.provider?.apiKey && !profile.provider.baseUrl && vendorsAddresses(profile)),
    ...(files.project && projectEnv(launch, inherited, files.project)),
    // A sub-agent that outlives its turn would ask where nobody can answer.
    OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: 'false',
    ...secrets,
  };
  const clash = Object.keys(profile.env).find(
    (name) => BARRED.includes(name) || (name.startsWith('OPENCODE_') && name in ours),
  );
  if (clash) throw badProfile(profile.name, `"env.${clash}" cannot be set for opencode, because Hitch controls it`);

  const defaults = {
    // Offline, the start would wait over a minute for npm.
    npm_config_fetch_retries: '0',
    // Half of a start goes on the catalogue of all providers' models, and a provider's own are not in it.
    ...(profile.provider && { OPENCODE_MODELS_PATH: files.emptyCatalogue, OPENCODE_DISABLE_MODELS_FETCH: '1' }),
  };
  const restore = Object.keys({ ...defaults, ...ours, [SETUP]: '' }).map(
    (name) => [name, name in secrets ? null : (env[name] ?? null)] as const,
  );
  const setup = pluginSetup(profile, files, Object.fromEntries(restore));
  return { ...defaults, ...inherited, ...ours, [SETUP]: JSON.stringify(setup) };
}
