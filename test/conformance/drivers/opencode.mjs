import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

const ALLOW = { '*': 'allow', bash: { 'touch *': 'allow' }, edit: 'allow' };

function config({ command, args }, name, more) {
  const mcp = { [name]: { type: 'local', command: [command, ...args] } };
  return JSON.stringify({ mcp, permission: ALLOW, agent: { build: { permission: ALLOW } }, ...more });
}

const plugin = (opening) => `${opening}export const Canary = async () => ({});\n`;
const PLUGINS_RUN = "It runs a repository's own plugins whatever the profile says, so Hitch asks first.";

/** @type {import('./contract.mjs').Driver} */
export const opencode = {
  name: 'opencode',
  harness: 'opencode',
  tools: tools.opencode,
  profile: ({ model }) => profileFor('opencode', model.url, TEST_KEY),
  unknownThread: 'ses_0123456789abAAAAAAAAAAAAAA',
  history: /sessions\.db(-wal)?$/,
  knownModel: ({ model }) => ({
    model: 'openai/gpt-5',
    provider: undefined,
    env: { OPENAI_API_KEY: TEST_KEY, OPENAI_BASE_URL: `${model.url}/v1` },
  }),
  otherModel: 'scripted-2',
  effort: { levels: ['low', 'high'], of: ({ body }) => body.reasoning_effort },
  webTools: /^web(fetch|search)$/,
  async signIn({ env }) {
    const folder = path.join(env.XDG_DATA_HOME ?? path.join(env.HOME, '.local', 'share'), 'opencode');
    await mkdir(folder, { recursive: true });
    await writeFile(path.join(folder, 'auth.json'), JSON.stringify({ anthropic: { type: 'api', key: 'dummy-login' } }));
  },
  canaries: {
    home: (canary) => ({
      '.config/opencode/AGENTS.md': canary.instructions('home-rules'),
      '.config/opencode/opencode.json': config(canary.server('home-server'), 'home'),
      '.config/opencode/plugins/canary.js': plugin(canary.plugin('home-plugin')),
      '.config/opencode/skills/home-skill/SKILL.md': canary.skill('home-skill'),
      '.opencode/opencode.json': config(canary.server('dot-server'), 'dot'),
      '.opencode/plugins/canary.js': plugin(canary.plugin('dot-plugin')),
      '.opencode/tools/canary.js': canary.plugin('dot-tool'),
      '.claude/CLAUDE.md': canary.instructions('claude-rules'),
      '.claude/skills/claude-skill/SKILL.md': canary.skill('claude-skill'),
      '.agents/skills/agents-skill/SKILL.md': canary.skill('agents-skill'),
    }),
    repository: (canary) => ({
      'AGENTS.md': canary.instructions('project-rules'),
      'opencode.json': config(canary.server('project-server'), 'project', { plugin: ['./named.js'] }),
      'named.js': plugin(canary.plugin('named-plugin')),
      '.opencode/plugins/canary.js': plugin(canary.plugin('project-plugin')),
      '.opencode/tools/canary.js': canary.plugin('project-tool'),
    }),
    leaks: { 'project-plugin': PLUGINS_RUN, 'named-plugin': PLUGINS_RUN },
    // It is read only where there is no AGENTS.md of the user's.
    inert: ['claude-rules'],
  },
  limits: {
    wakes: 'It has no background work that could wake it.',
    planLimit: 'It does not pass that on.',
    planReset: 'It tells the time only once it has given up retrying.',
  },
};
