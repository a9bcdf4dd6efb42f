import type { Harness } from '../harness';
import { connect } from './connection';
import { homeEnv } from './launch';

export const opencode: Harness = {
  id: 'opencode',
  name: 'opencode',
  program: { name: 'opencode', minVersion: '1.19.0', installUrl: 'https://opencode.ai/docs/#install' },
  capabilities: { slashCommands: false, rejectReasons: true },
  signIn: ({ command, home, env }) => ({ command: [...command, 'auth', 'login'], env: { ...env, ...homeEnv(home) } }),
  connect,
};
