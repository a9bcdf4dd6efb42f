import { connect } from '../acp/connect';
import type { Harness } from '../harness';
import { ID, loginEnv, NAME } from './launch';
import { isLauncher, nativeCommand } from './program';
import { projectServers } from './project-servers';
import { prepare } from './quirks';

export const grok: Harness = {
  id: ID,
  name: NAME,
  // The version that the tests run. Approvals and isolation rest on settings that Grok does not document.
  program: {
    name: 'grok',
    minVersion: '1.0.41',
    installUrl: 'https://docs.x.ai/build/overview',
    install: {
      posix: 'curl -fsSL https://x.ai/cli/install.sh | bash',
      windows: 'irm https://x.ai/cli/install.ps1 | iex',
    },
  },
  capabilities: {
    slashCommands: true,
    rejectReasons: true,
    apis: ['openai-responses', 'openai-chat', 'anthropic-messages'],
  },
  signIn(installation) {
    const { profile, home, command } = installation;
    const keepsHome = profile.home === 'user' || isLauncher(installation);
    return {
      command: [...command, 'login'],
      env: { ...loginEnv(installation), ...(!keepsHome && { GROK_HOME: home }) },
    };
  },
  async connect(launch) {
    const profile = { ...launch.profile, mcp: { ...(await projectServers(launch)), ...launch.profile.mcp } };
    return connect({ name: NAME, canSignIn: true, prepare }, { ...launch, profile, command: nativeCommand(launch) });
  },
};
