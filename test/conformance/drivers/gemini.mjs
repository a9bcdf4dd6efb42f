import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

/** Shared by all tests: the CLI spends much of its start on compiling itself. */
const COMPILE_CACHE = fileURLToPath(new URL('../../clis/node_modules/.cache/node', import.meta.url));

const SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
};

/** @type {import('./contract.mjs').Driver} */
export const gemini = {
  name: 'Gemini CLI over ACP',
  tools: tools.gemini,
  async profile({ model, sandbox }) {
    const home = path.join(sandbox.root, 'gemini');
    await mkdir(path.join(home, '.gemini'), { recursive: true });
    await writeFile(path.join(home, '.gemini', 'settings.json'), JSON.stringify(SETTINGS));
    return {
      harness: 'acp',
      command: ['gemini', '--acp', '--model', 'gemini-2.5-pro'],
      env: {
        GEMINI_CLI_HOME: home,
        GEMINI_API_KEY: TEST_KEY,
        GOOGLE_GEMINI_BASE_URL: model.url,
        GEMINI_CLI_NO_RELAUNCH: 'true',
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
        NODE_COMPILE_CACHE: COMPILE_CACHE,
      },
    };
  },
  unknownThread: '0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  otherModel: 'gemini-2.5-flash-lite',
  limits: {
    amend: 'After a permission, nothing binds the agent to write through Hitch.',
    fork: 'The protocol cannot name a point in a conversation.',
  },
};
