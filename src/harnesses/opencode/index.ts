import type { Harness } from '../harness';
import { connect } from './connection';
import { homeEnv } from './launch';
import { projectPlugins } from './project';

export const opencode: Harness = {
  id: 'opencode',
  name: 'opencode',
  program: {
    name: 'opencode',
    minVersion: '1.19.0',
    installUrl: 'https://opencode.ai/docs/#install',
    install: { posix: 'curl -fsSL https://opencode.ai/install | bash', windows: 'npm install -g opencode-ai' },
  },
  capabilities: {
    slashCommands: false,
    rejectReasons: true,
    apis: ['openai-chat', 'openai-responses', 'anthropic-messages'],
  },
  signIn: ({ command, home, env }) => ({ command: [...command, 'auth', 'login'], env: { ...env, ...homeEnv(home) } }),
  runsRegardless: projectPlugins,
  connect,
};
