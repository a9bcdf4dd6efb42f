import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

const servers = (label, canary) => JSON.stringify({ mcpServers: { [label]: canary.server(label) } });
const extension = (label, canary) => `${canary.plugin(label)}export default () => {};\n`;

/** @type {import('./contract.mjs').Driver} */
export const pi = {
  name: 'Pi',
  harness: 'pi',
  tools: tools.pi,
  profile: ({ model }) => profileFor('pi', model.url, TEST_KEY),
  unknownThread: '019b4c1e-5a47-7d2b-9c68-7e1d2f3a4b5c',
  history: /sessions.*\.jsonl$/,
  knownModel: ({ profile }) => ({ model: 'gpt-5', provider: { ...profile.provider, api: 'openai-responses' } }),
  otherModel: 'scripted-2',
  effort: { levels: ['low', 'high'], of: ({ body }) => body.reasoning_effort },
  signIn: ({ env }) =>
    writeFile(
      path.join(env.PI_CODING_AGENT_DIR, 'auth.json'),
      JSON.stringify({ openai: { type: 'api_key', key: TEST_KEY } }),
    ),
  canaries: {
    home: (canary) => ({
      '.pi/agent/AGENTS.md': canary.instructions('home-agents'),
      '.pi/agent/APPEND_SYSTEM.md': canary.instructions('home-appended'),
      '.pi/agent/skills/home-skill/SKILL.md': canary.skill('home-skill'),
      '.agents/skills/shared-skill/SKILL.md': canary.skill('shared-skill'),
      '.pi/agent/extensions/canary.js': extension('home-extension', canary),
      '.pi/agent/mcp.json': servers('home-server', canary),
      '.pi/agent/settings.json': JSON.stringify({ defaultProjectTrust: 'always' }),
    }),
    repository: (canary) => ({
      'AGENTS.md': canary.instructions('repository-agents'),
      '.pi/extensions/canary.js': extension('repository-extension', canary),
      '.pi/mcp.json': servers('repository-server', canary),
      // Pi obeys this even in a repository that it does not trust.
      '.pi/settings.json': JSON.stringify({ sessionDir: 'transcripts' }),
    }),
  },
  limits: {
    planLimit: 'It does not pass that on.',
    subAgents: 'It has none.',
    wakes: 'It starts a turn by itself only if one of your extensions makes it.',
  },
};
