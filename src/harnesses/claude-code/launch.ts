// Profile -> arguments and environment.
import { badProfile, type ResolvedProfile } from '../../core/profile';
import type { Env } from '../../runtime/environment';
import type { Launch } from '../harness';

export const ID = 'claude-code';
export const NAME = 'Claude Code';

const SETTINGS = {
  // The agent may enter planning by itself, and a classifier would then approve commands in Hitch's place.
  useAutoModeDuringPlan: false,
  permissions: {
    disableAutoMode: 'disable',
    // Manual mode alone lets through what the CLI takes to be read-only, and what a skill or a setting allows.
    ask: ['Bash', 'PowerShell', 'Monitor', 'Edit', 'Write', 'NotebookEdit'],
    // A worktree writes to the user's .git, and moves the work out of the review's sight.
    deny: ['EnterWorktree', 'ExitWorktree', 'Agent(isolation:worktree)'],
  },
};

/** Set when the editor was itself started from inside Claude Code, or by its own extension. */
const OUTER_SESSION = /^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID))$/;

/** What would send the user's own credentials to a profile's provider, or its requests somewhere else. */
const OTHER_ACCOUNT =
  /^(ANTHROPIC_(API_KEY|AUTH_TOKEN|BASE_URL|CUSTOM_HEADERS)|CLAUDE_CODE_(OAUTH_.*|USE_(BEDROCK|VERTEX|FOUNDRY))|CLAUDE_SECURESTORAGE_CONFIG_DIR)$/;

const without = (env: Env, names: RegExp): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));

export const hasProvider = ({ provider }: ResolvedProfile): boolean => Boolean(provider?.baseUrl ?? provider?.apiKey);

/** Config in the private home, and the login where the user's own Claude Code keeps it. */
export function loginEnv(env: Env, home: string): Env {
  return {
    ...without(env, OUTER_SESSION),
    CLAUDE_CONFIG_DIR: home,
    // Empty means the default place.
    CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? '',
  };
}

function providerEnv({ profile, env, home }: Launch): Env {
  const { baseUrl, apiKey } = profile.provider ?? {};
  return {
    ...without(without(env, OUTER_SESSION), OTHER_ACCOUNT),
    ...Object.fromEntries(Object.entries(profile.env).filter(([name]) => OTHER_ACCOUNT.test(name))),
    CLAUDE_CONFIG_DIR: home,
    // The CLI adds /v1 itself.
    ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl.replace(/(\/v1)?\/*$/, '') }),
    // A local server may want no key, but the CLI calls none without one.
    ...(!profile.env.ANTHROPIC_AUTH_TOKEN && { ANTHROPIC_API_KEY: profile.env.ANTHROPIC_API_KEY ?? 'none' }),
    ...(apiKey && { ANTHROPIC_API_KEY: apiKey }),
  };
}

/** @throws FailureError for a profile that Claude Code cannot honour. */
export function commandLine(launch: Launch): { args: string[]; env: Env } {
  const { profile, folders, resume, forkAt } = launch;
  const api = profile.provider?.api;
  if (api && api !== 'anthropic-messages') {
    throw badProfile(profile.name, `"provider.api" is "${api}", but ${NAME} speaks only "anthropic-messages"`);
  }
  // With "=", no value can be taken for an option.
  const args = [
    ...launch.command.slice(1),
    '--print',
    '--verbose',
    '--input-format=stream-json',
    '--output-format=stream-json',
    '--include-partial-messages',
    '--forward-subagent-text',
    '--thinking-display=summarized',
    '--permission-prompt-tool=stdio',
    '--permission-mode=manual',
    `--settings=${JSON.stringify(SETTINGS)}`,
    // Leaves out the repository's hooks, MCP servers and variables, but also its CLAUDE.md. Adding the working
    // directory like any other folder brings that back.
    '--setting-sources=user',
    ...folders.map((folder) => `--add-dir=${folder}`),
    ...(profile.model ? [`--model=${profile.model}`] : []),
    ...(resume ? [`--resume=${resume}`] : []),
    ...(resume && forkAt ? ['--fork-session', `--resume-session-at=${forkAt}`] : []),
  ];
  const env = {
    CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
    ...(hasProvider(profile) ? providerEnv(launch) : loginEnv(launch.env, launch.home)),
    CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
  };
  return { args, env };
}
