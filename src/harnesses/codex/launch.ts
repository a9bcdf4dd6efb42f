// Profile -> arguments, environment and a thread's settings. The settings go over standard input, so profiles can
// share a home, and their secrets are in no file and in no command's environment.
import { join } from 'node:path';
import type { McpServer, ResolvedProfile } from '../../core/profile';
import { userHome, type Env } from '../../runtime/environment';
import { hasProvider, withoutInherited } from '../credentials';
import type { Installation, Launch } from '../harness';
import { projectFolders } from '../instructions';
import type { OwnConfig } from './wire';

export const ID = 'codex';
export const NAME = 'Codex';

const PROVIDER = 'hitch';

/**
 * Only this policy asks before every edit and command. What the user has allowed then runs as it would in their
 * terminal: in Codex's sandbox it could not reach the network or write to `.git`.
 */
export const APPROVALS = { approvalPolicy: 'untrusted', approvalsReviewer: 'user', sandbox: 'danger-full-access' };

/** Its errors, as by default, and the lines that `retries.ts` reads. */
const LOG_FILTER = 'error,codex_api[responses.stream_request]=info,codex_otel.trace_safe[{retry.attempt}]=trace';
/** What that filter adds, and a complaint about the sandbox, which Hitch does not use. */
export const ROUTINE = /^\S+ +(INFO|DEBUG|TRACE) |could not find bubblewrap/;

const FEATURES = {
  // What the agent types into a terminal is not asked about, so one allowed shell would run anything.
  unified_exec_tty: false,
  // A goal starts turn after turn without end, and Hitch has no place to show or clear one.
  goals: false,
  default_mode_request_user_input: true,
};

const NO_BUILTIN_FEATURES = {
  shell_tool: false,
  view_image: false,
  image_generation: false,
  sleep_tool: false,
  multi_agent: false,
  tool_suggest: false,
};

export const isPrivate = ({ home }: ResolvedProfile): boolean => home !== 'user';
export const hasBuiltinTools = ({ tools }: ResolvedProfile): boolean => tools?.builtin !== false;

/** Codex has no switch for where its login is, so a private home has a sign-in of its own. */
export function codexEnv({ profile, env, home }: Installation): Env {
  if (!isPrivate(profile)) return env;
  const shared = profile.account ? /^CODEX_(SQLITE_HOME|ACCESS_TOKEN|API_KEY)$/ : /^CODEX_SQLITE_HOME$/;
  return { ...withoutInherited({ profile, env }, shared), CODEX_HOME: home };
}

/** The model uses a skill by reading its files. */
export function skillFolders({ profile, env, home }: Installation): string[] {
  const own = isPrivate(profile)
    ? [home]
    : [env.CODEX_HOME || join(userHome(env), '.codex'), join(userHome(env), '.agents')];
  return [...(profile.skills ?? []), ...own.map((folder) => join(folder, 'skills'))];
}

export function commandLine(launch: Launch): { args: string[]; env: Env } {
  // Both come with the account or from `~/.agents`, and load as the process starts.
  const off = isPrivate(launch.profile) ? ['--disable=plugins', '--disable=apps'] : [];
  return {
    args: [...launch.command.slice(1), 'app-server', ...off],
    env: { RUST_LOG: LOG_FILTER, ...codexEnv(launch) },
  };
}

function mcpServer(server: McpServer): object {
  // By default a tool that calls itself read-only would not ask.
  const asking = { default_tools_approval_mode: 'prompt' };
  if ('url' in server) return { url: server.url, http_headers: server.headers, ...asking };
  return { command: server.command[0], args: server.command.slice(1), env: server.env, ...asking };
}

/** A provider of Hitch's own is never sent the user's login. */
function provider({ provider: { baseUrl, apiKey } = {} }: ResolvedProfile): object {
  return {
    // Codex uses OpenAI's own extensions of the API by this name.
    name: baseUrl ? 'Hitch' : 'OpenAI',
    base_url: baseUrl ?? 'https://api.openai.com/v1',
    wire_api: 'responses',
    experimental_bearer_token: apiKey,
  };
}

/** What has been looked up for a thread. */
export interface Findings {
  own: OwnConfig;
  hiddenSkills: string[];
  /** The user's config or the repository's filters the variables of commands. A filter of Hitch's would replace that. */
  filtersEnv: boolean;
  projectInstructions?: string;
}

function config({ profile, folders, env }: Launch, { own, hiddenSkills, filtersEnv }: Findings): object {
  const builtin = hasBuiltinTools(profile);
  const trust = { trust_level: profile.projectConfig ? 'trusted' : 'untrusted' };
  return {
    // Left unsaid, Codex would trust the repository, run its servers, and write that into its config for good.
    projects: Object.fromEntries(projectFolders(folders[0]).map((folder) => [folder, trust])),
    // Hooks otherwise wait for a review in Codex's own interface.
    ...(profile.projectConfig && { bypass_hook_trust: true }),
    features: {
      ...FEATURES,
      ...(!builtin && NO_BUILTIN_FEATURES),
      ...(isPrivate(profile) && { shell_snapshot: false, skill_mcp_dependency_install: false }),
      // The model would otherwise see only the names.
      ...(profile.skills?.length && { omit_skill_descriptions: false }),
      // A wrong address must fail, not wait for the network to come back.
      ...(profile.provider?.baseUrl && { unbounded_connection_retries: false }),
    },
    // The user's own Rust programs would heed it too.
    ...(!('RUST_LOG' in env) && !filtersEnv && { shell_environment_policy: { exclude: ['RUST_LOG'] } }),
    suppress_unstable_features_warning: true,
    model_reasoning_summary: own.model_reasoning_summary ?? 'auto',
    tools: { update_plan: { enabled: builtin }, experimental_request_user_input: { enabled: builtin } },
    ...(!builtin && { agents: { enabled: false } }),
    ...((!builtin || profile.tools?.web === false) && { web_search: 'disabled' }),
    ...(isPrivate(profile) && {
      allow_login_shell: false,
      skills: { config: hiddenSkills.map((path) => ({ path, enabled: false })) },
    }),
    mcp_servers: Object.fromEntries(Object.entries(profile.mcp ?? {}).map(([name, each]) => [name, mcpServer(each)])),
    // Waits for each server. By default the first turn goes without those that take over a second.
    mcp_optional_startup_grace_ms: 0,
    ...(hasProvider(profile) && { model_providers: { [PROVIDER]: provider(profile) } }),
  };
}

/** They take the place of the user's own, which are therefore repeated. */
export function addedInstructions({ profile }: Launch, { own, projectInstructions }: Findings): string | undefined {
  const added = [profile.instructions, projectInstructions].filter(Boolean);
  return added.length > 0 ? [own.developer_instructions, ...added].filter(Boolean).join('\n\n') : undefined;
}

/** For a new thread, and again for each resume and fork, which restore only some of it. */
export function threadSettings(launch: Launch, findings: Findings): object {
  const { profile, folders } = launch;
  return {
    ...APPROVALS,
    cwd: folders[0],
    runtimeWorkspaceRoots: folders,
    model: profile.model,
    modelProvider: hasProvider(profile) ? PROVIDER : (findings.own.model_provider ?? 'openai'),
    baseInstructions: profile.systemPrompt,
    developerInstructions: addedInstructions(launch, findings),
    config: config(launch, findings),
  };
}
