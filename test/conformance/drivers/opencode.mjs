import { TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

/** @type {import('./contract.mjs').Driver} */
export const opencode = {
  name: 'opencode',
  tools: tools.opencode,
  profile: ({ model }) => ({
    harness: 'opencode',
    model: 'scripted',
    provider: { baseUrl: `${model.url}/v1`, apiKey: TEST_KEY },
  }),
  unknownThread: 'ses_0123456789abAAAAAAAAAAAAAA',
};
