import type { Harness } from '../harness';
import { withScratch } from '../scratch';
import { connect } from './connection';
import { loginEnv } from './environment';
import { ID, NAME } from './launch';

export const claudeCode: Harness = {
  id: ID,
  name: NAME,
  // The version that the tests run. Approvals rest on settings that an older one might pass over in silence.
  program: {
    name: 'claude',
    minVersion: '2.1.358',
    installUrl: 'https://code.claude.com/docs/en/setup',
    install: {
      posix: 'curl -fsSL https://claude.ai/install.sh | bash',
      windows: 'irm https://claude.ai/install.ps1 | iex',
    },
  },
  capabilities: { slashCommands: true, rejectReasons: true, apis: ['anthropic-messages'] },
  signIn: (installation) => ({ command: [...installation.command, 'auth', 'login'], env: loginEnv(installation) }),
  connect: withScratch(connect),
};
