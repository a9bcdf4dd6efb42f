import type { Harness } from '../harness';
import type { Agent } from './agent';
import { connect } from './connect';

/** Any agent, as the profile's `command` starts it: with its own home, settings and login. */
const anyAgent: Agent = { name: 'ACP agent', canSignIn: false, prepare: ({ env }) => ({ args: [], env }) };

const noWay = (what: string) => `the protocol has no way to ${what}; use the agent's own options in "command" or "env"`;

export const acp: Harness = {
  id: 'acp',
  name: anyAgent.name,
  capabilities: { slashCommands: true, rejectReasons: false, apis: [] },
  lacks: {
    provider: noWay('name a model server'),
    'home: private': noWay('give an agent a config home'),
    account: noWay('choose a sign-in'),
    'projectConfig: false': noWay("turn off a repository's config"),
    instructions: noWay('add to a system prompt'),
    systemPrompt: noWay('replace a system prompt'),
    skills: noWay('pass on skills'),
    'tools.builtin: false': noWay('take tools away'),
    'tools.web: false': noWay('take tools away'),
  },
  connect: (launch) => connect(anyAgent, launch),
};
