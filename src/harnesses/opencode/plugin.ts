// Hitch's plugin for opencode. It sees the config after all files are merged, so it has the last word on it.

/** The variable that holds a `Setup`, as JSON. */
export const SETUP = 'HITCH_OPENCODE';

/** opencode's name for a profile's own provider. */
export const PROVIDER_ID = 'hitch';

/** opencode's own tool for this belongs to its terminal, and writes the plan into the workspace. */
export const PLAN_TOOL = 'propose_plan';

export interface Setup {
  /** The variables to put back for the agent's commands and servers. `null` unsets one. */
  restore: Record<string, string | null>;
  mcp: Record<string, object>;
  skills: string[];
  systemPromptFile?: string;
  /** Names one more model of the profile's provider, if it exists. */
  modelFile: string;
  builtin: boolean;
  web: boolean;
}

export const PLUGIN = String.raw`// Written by Hitch, which overwrites any change.
import { existsSync, readFileSync } from 'node:fs';

const setup = JSON.parse(process.env.${SETUP});
const WEB = ['webfetch', 'websearch'];
// Commands would inherit the private home, the provider's key and the password that answers approvals.
const restored = Object.fromEntries(Object.entries(setup.restore).map(([name, value]) => [name, value ?? undefined]));

// The last rule that matches counts. What these allow of Hitch's concerns asks instead, and what they deny stays denied.
function guard(entries, guarded, servers) {
  const ofServer = (name) => servers.some((prefix) => name.startsWith(prefix));
  const rules = new Map();
  const add = (name, value, asks) => {
    const patterns = rules.get(name) ?? {};
    for (const [pattern, action] of Object.entries(typeof value === 'string' ? { '*': value } : value)) {
      delete patterns[pattern];
      patterns[pattern] = asks && action === 'allow' ? 'ask' : action;
    }
    rules.delete(name);
    rules.set(name, patterns);
  };
  for (const [name, value] of entries) {
    add(name, value, name !== '*' && (guarded.includes(name) || ofServer(name) || /[*?]/.test(name)));
    if (name === '*') for (const each of guarded) add(each, value, true);
  }
  if (!setup.web) for (const name of WEB) add(name, 'deny');
  return Object.fromEntries([...rules].filter(([name]) => setup.builtin || ofServer(name)));
}

function configure(config) {
  config.mcp = { ...config.mcp, ...setup.mcp };
  const servers = Object.keys(config.mcp).map((name) => name.replace(/[^\w-]/g, '_') + '_');
  const guarded = ['edit', 'bash', '${PLAN_TOOL}', ...WEB, ...servers.map((prefix) => prefix + '*')];
  config.permission = {
    ...(!setup.builtin && { '*': 'deny', ...(setup.skills.length > 0 && { skill: 'allow' }) }),
    ...guard([...guarded.map((name) => [name, 'ask']), ...Object.entries(config.permission ?? {})], guarded, servers),
  };
  config.agent ??= {};
  const agent = (name) => (config.agent[name] ??= {});
  // The rules above would otherwise give this read-only sub-agent the edit tools.
  agent('explore').permission = { edit: 'deny', ...agent('explore').permission };
  for (const each of Object.values(config.agent)) {
    each.permission = guard(Object.entries(each.permission ?? {}), guarded, servers);
  }
  ((config.experimental ??= {}).primary_tools ??= []).push('${PLAN_TOOL}');

  for (const [name, server] of Object.entries(config.mcp)) {
    if (server.type === 'local') config.mcp[name] = { ...server, environment: { ...restored, ...server.environment } };
  }
  config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), ...setup.skills] };
  if (setup.systemPromptFile) agent(config.default_agent ?? 'build').prompt = readFileSync(setup.systemPromptFile, 'utf8');
  if (existsSync(setup.modelFile)) {
    const { models } = config.provider.${PROVIDER_ID};
    models[readFileSync(setup.modelFile, 'utf8')] = Object.values(models)[0];
  }
}

export const Hitch = async () => {
  const asked = new Set();
  return {
    config: async (config) => configure(config),
    event: async ({ event: { type, properties } }) => {
      if (type === 'permission.asked' && properties.permission === 'bash') asked.add(properties.tool?.callID);
    },
    'shell.env': async ({ callID }, { env }) => {
      // opencode asks only about lines in which it finds a program, so "> file" would empty a file unasked.
      if (callID && !asked.delete(callID)) {
        throw new Error('Not run: the user can only be asked about a command line that names a program other than cd.');
      }
      Object.assign(env, restored);
    },
    tool: {
      ${PLAN_TOOL}: {
        description:
          'Shows the user your plan and waits for leave to carry it out. ' +
          'Use it only when the user wants to see a plan first, and then the work.',
        args: { plan: { type: 'string', description: 'The whole plan, in Markdown' } },
        async execute(_, context) {
          await context.ask({ permission: '${PLAN_TOOL}', patterns: ['*'], always: [], metadata: {} });
          return 'The user approved the plan. Carry it out.';
        },
      },
    },
  };
};
`;
