import type { Harness } from '../harness';
import { withScratch } from '../scratch';
import { signInEnv } from './launch';
import { projectPlugins } from './project';
import { connect } from './start';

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
    slashCommands: true,
    rejectReasons: true,
    apis: ['openai-chat', 'openai-responses', 'anthropic-messages'],
    anyVendor: true,
  },
  signIn: (installation) => ({ command: [...installation.command, 'auth', 'login'], env: signInEnv(installation) }),
  runsRegardless: projectPlugins,
  connect: withScratch(connect),
};
