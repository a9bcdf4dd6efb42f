import path from 'node:path';
import { pinnedCommand, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';
import { SETTINGS, writeSettings } from './gemini.mjs';

/** The generic harness, with Gemini CLI as its agent. It runs a few of the suite's steps, and not the whole of it. */
export const acp = {
  name: 'Gemini CLI over ACP',
  harness: 'acp',
  tools: tools.gemini,
  async profile({ model, sandbox }) {
    const home = path.join(sandbox.root, 'gemini');
    await writeSettings(home, { ...SETTINGS, security: { auth: { selectedType: 'gemini-api-key' } } });
    return {
      harness: 'acp',
      command: [...pinnedCommand('gemini'), '--acp', '--model', 'gemini-2.5-pro'],
      env: {
        GEMINI_CLI_HOME: home,
        GEMINI_API_KEY: TEST_KEY,
        GOOGLE_GEMINI_BASE_URL: model.url,
        GEMINI_CLI_NO_RELAUNCH: 'true',
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
      },
    };
  },
};
