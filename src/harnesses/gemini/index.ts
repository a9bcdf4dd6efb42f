import type { Agent } from '../acp/agent';
import { connect } from '../acp/connect';
import type { Harness } from '../harness';
import { tempEnv, withScratch } from '../scratch';
import { escapeServers, NAME, prepare } from './launch';
import { signIn } from './login';
import { quirks } from './quirks';

const INSTALL = 'npm install -g @google/gemini-cli@latest';

const agent: Agent = {
  name: NAME,
  canSignIn: true,
  async prepare(launch) {
    const { args, env, cwd, ...prepared } = await prepare(launch);
    return { args, env, cwd, ...quirks(launch, prepared) };
  },
};

export const gemini: Harness = {
  id: 'gemini',
  name: NAME,
  // The version that the tests run. A repository's config stays off by the way in which this one loads settings.
  program: {
    name: 'gemini',
    minVersion: '0.72.0',
    installUrl: 'https://www.geminicli.com/docs/get-started/installation',
    install: { posix: INSTALL, windows: INSTALL },
  },
  capabilities: { slashCommands: true, rejectReasons: false, apis: [] },
  lacks: { effort: 'it has no setting for how hard a model thinks' },
  signIn,
  connect: withScratch(({ scratch, ...launch }) => {
    // When a request fails, it writes the whole history to a temporary file.
    const env = { ...launch.env, ...(scratch && tempEnv(scratch)) };
    return connect(agent, { ...launch, env, profile: escapeServers(launch.profile) });
  }),
};
