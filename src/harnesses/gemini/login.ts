// Whose home and credentials the CLI uses. It reports neither, so this follows its own rules.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ResolvedProfile } from '../../core/profile';
import { userHome, type Env } from '../../runtime/environment';
import { hasProvider, withoutInherited } from '../credentials';
import type { Installation, Login, TerminalCommand } from '../harness';
import { PROVIDER_PAYS } from '../payer';

/** Set when the editor was itself started from inside Gemini CLI, or by its own extension. */
const OUTER_SESSION = /^GEMINI_CLI(|_IDE_.*|_IN_SHELL|_NESTED_SESSION|_AUTH_OVERRIDE|_TRUST_WORKSPACE)$/;

/** What would send the user's own credentials to a profile's provider, or bill them for another account. */
const OTHER_ACCOUNT =
  /^(GEMINI_(API_KEY|CLI_CUSTOM_HEADERS|CLI_USE_COMPUTE_ADC)|GOOGLE_(API_KEY|GEMINI_BASE_URL|GENAI_USE_.*|CLOUD_ACCESS_TOKEN))$/;

const [GOOGLE, KEY, VERTEX] = ['oauth-personal', 'gemini-api-key', 'vertex-ai'];

export interface Auth {
  /** The CLI's name for the way to sign in, where Hitch must tell it. */
  type?: string;
  login: Login;
  /** The variable of a key in the environment, whether that or the login pays. */
  keyVariable?: string;
}

/** Where the CLI keeps its settings, login and conversations. */
export const configFolder = (env: Env): string => join(env.GEMINI_CLI_HOME || userHome(env), '.gemini');

export function homeEnv(installation: Installation): Env {
  const { profile, home } = installation;
  const apart = hasProvider(profile) || profile.account !== undefined;
  const env = apart ? withoutInherited(installation, OTHER_ACCOUNT) : installation.env;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OUTER_SESSION.test(name))),
    ...(profile.home !== 'user' && { GEMINI_CLI_HOME: home }),
    // All homes would share the one key in the system's keychain.
    ...(profile.account && { GEMINI_FORCE_FILE_STORAGE: 'true' }),
  };
}

/** It has no command for that: started without a login, it offers the ways to sign in. */
export function signIn(installation: Installation): TerminalCommand {
  const { command } = installation;
  return {
    // In VS Code's terminal it would first offer to install its own extension. An editor may set the variable anew.
    command: process.platform === 'win32' ? command : ['/usr/bin/env', 'TERM_PROGRAM=hitch', ...command],
    // It starts in an empty folder of Hitch's, and would ask whether that is to be trusted.
    env: { ...homeEnv(installation), TERM_PROGRAM: 'hitch', GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    hint: 'Choose a way to sign in, in the terminal. Then leave with /quit.',
  };
}

/** Each is set, if only to nothing, so that neither a `.env` file nor the keychain supplies it. */
export function providerEnv(profile: ResolvedProfile): Env {
  if (!hasProvider(profile)) return {};
  const { provider: { baseUrl, apiKey } = {}, env } = profile;
  return {
    GEMINI_API_KEY: apiKey ?? (env.GEMINI_API_KEY || 'none'),
    // The CLI adds the version itself.
    GOOGLE_GEMINI_BASE_URL: baseUrl?.replace(/(\/v1beta)?\/*$/, '') ?? env.GOOGLE_GEMINI_BASE_URL ?? '',
    GEMINI_CLI_CUSTOM_HEADERS: env.GEMINI_CLI_CUSTOM_HEADERS ?? '',
  };
}

/** The settings may have comments, so they are not parsed. */
async function chosenType(env: Env): Promise<string | undefined> {
  const settings = await readFile(join(configFolder(env), 'settings.json'), 'utf8').catch(() => '');
  return /^(?!\s*\/\/).*"selectedType"\s*:\s*"([\w-]+)"/m.exec(settings)?.[1];
}

function typeFrom(env: Env): string | undefined {
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return GOOGLE;
  if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return VERTEX;
  return env.GEMINI_API_KEY ? KEY : undefined;
}

function loginOf(type: string | undefined, env: Env): Login {
  if (!type) return { state: 'signed-out' };
  if (type === VERTEX) return { state: 'signed-in', payer: 'key', detail: 'Vertex AI' };
  if (type === KEY) {
    return { state: 'signed-in', payer: 'key', detail: env.GEMINI_API_KEY ? 'GEMINI_API_KEY' : 'a saved key' };
  }
  if (type !== GOOGLE) return { state: 'unknown' };
  const elsewhere = [
    'GEMINI_FORCE_ENCRYPTED_FILE_STORAGE',
    'GOOGLE_CLOUD_ACCESS_TOKEN',
    'GOOGLE_APPLICATION_CREDENTIALS',
  ];
  return existsSync(join(configFolder(env), 'oauth_creds.json')) || elsewhere.some((name) => env[name])
    ? { state: 'signed-in', payer: 'subscription', detail: 'Google account' }
    : { state: 'signed-out' };
}

export async function authOf(profile: ResolvedProfile, env: Env): Promise<Auth> {
  if (hasProvider(profile)) {
    return { type: KEY, login: PROVIDER_PAYS };
  }
  const chosen = await chosenType(env);
  const type = chosen ?? typeFrom(env);
  return {
    type: chosen ? undefined : type,
    login: loginOf(type, env),
    keyVariable: [type === VERTEX ? 'GOOGLE_API_KEY' : 'GEMINI_API_KEY'].find((name) => env[name]),
  };
}
