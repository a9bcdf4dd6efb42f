import type { Harness } from '../harness';
import { connect } from './connection';
import { codexEnv, ID, NAME } from './launch';

export const codex: Harness = {
  id: ID,
  name: NAME,
  // The version that the tests run. Approvals rest on settings that an older one might pass over in silence.
  program: {
    name: 'codex',
    minVersion: '0.177.3',
    installUrl: 'https://github.com/openai/codex#quickstart',
    install: {
      posix: 'curl -fsSL https://chatgpt.com/codex/install.sh | sh',
      windows: 'irm https://chatgpt.com/codex/install.ps1 | iex',
    },
  },
  capabilities: { slashCommands: true, rejectReasons: true, apis: ['openai-responses'] },
  signIn: (installation) => ({ command: [...installation.command, 'login'], env: codexEnv(installation) }),
  connect,
};
