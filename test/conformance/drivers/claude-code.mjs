import { TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

/** @type {import('./contract.mjs').Driver} */
export const claudeCode = {
  name: 'Claude Code',
  tools: tools['claude-code'],
  profile: ({ model }) => ({ harness: 'claude-code', provider: { baseUrl: model.url, apiKey: TEST_KEY } }),
  unknownThread: '0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  otherModel: 'claude-scripted-2',
};
