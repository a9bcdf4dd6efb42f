import { badProfile } from '../../core/profile';
import type { Harness } from '../harness';
import { connect } from './connection';
import type { Agent } from './peer';

/** Any agent, as the profile's `command` starts it: with its own home, settings and login. */
const anyAgent: Agent = {
  name: 'ACP agent',
  prepare({ profile, env }) {
    if (!profile.provider) return { args: [], env };
    throw badProfile(
      profile.name,
      'the harness "acp" cannot honour "provider". Point the agent at the server through "env" or "command"',
    );
  },
};

export const acp: Harness = {
  id: 'acp',
  name: 'ACP agent',
  capabilities: { slashCommands: true, rejectReasons: false, apis: [] },
  connect: (launch) => connect(anyAgent, launch),
};
