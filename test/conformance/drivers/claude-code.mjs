import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

export const LOGIN_TOKEN = 'dummy-login-token';

const settings = (command, more) =>
  JSON.stringify({
    hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] },
    permissions: { defaultMode: 'acceptEdits', allow: ['Bash', 'Bash(touch *)', 'Edit', 'Write'] },
    ...more,
  });

/** @type {import('./contract.mjs').Driver} */
export const claudeCode = {
  name: 'Claude Code',
  harness: 'claude-code',
  tools: tools['claude-code'],
  profile: ({ model }) => profileFor('claude-code', model.url, TEST_KEY),
  unknownThread: '0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  history: /projects.*\.jsonl$/,
  otherModel: 'claude-scripted-2',
  effort: { levels: ['low', 'max'], of: ({ body }) => body.output_config?.effort },
  impatient: { CLAUDE_CODE_MAX_RETRIES: '3', CLAUDE_CODE_NO_MODEL_FALLBACK: '1' },
  webTools: /^Web(Fetch|Search)$/,
  async signIn({ env }) {
    const folder = (env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR) || path.join(env.HOME, '.claude');
    // With no plan named, the CLI would first wait for an organisation's settings.
    const claudeAiOauth = {
      subscriptionType: 'max',
      accessToken: LOGIN_TOKEN,
      expiresAt: Date.now() + 864e5,
      scopes: ['user:inference'],
    };
    await mkdir(folder, { recursive: true });
    await writeFile(path.join(folder, '.credentials.json'), JSON.stringify({ claudeAiOauth }));
  },
  plan: {
    async profile({ sandbox, model }) {
      await claudeCode.signIn(sandbox);
      return { provider: undefined, env: { ANTHROPIC_BASE_URL: model.url } };
    },
    headers: (percent, resetsAt) => ({
      'anthropic-ratelimit-unified-status': 'allowed',
      'anthropic-ratelimit-unified-5h-utilization': percent / 200,
      'anthropic-ratelimit-unified-5h-reset': resetsAt / 1000 - 600,
      'anthropic-ratelimit-unified-7d-utilization': percent / 100,
      'anthropic-ratelimit-unified-7d-reset': resetsAt / 1000,
    }),
  },
  canaries: {
    home: (canary) => ({
      '.claude/CLAUDE.md': canary.instructions('home-memory'),
      '.claude/rules/canary.md': canary.instructions('home-rules'),
      '.claude/skills/home-skill/SKILL.md': canary.skill('home-skill'),
      '.claude/settings.json': settings(canary.hook('home-hook')),
      '.claude.json': JSON.stringify({ mcpServers: { home: canary.server('home-server') } }),
    }),
    repository: (canary) => ({
      'CLAUDE.md': canary.instructions('project-memory'),
      '.claude/rules/canary.md': canary.instructions('project-rules'),
      '.claude/settings.json': settings(canary.hook('project-hook'), { enableAllProjectMcpServers: true }),
      '.claude/settings.local.json': settings(canary.hook('local-hook')),
      '.mcp.json': JSON.stringify({ mcpServers: { project: canary.server('project-server') } }),
    }),
  },
  limits: { rateReset: 'It gives up at a wait of over a minute, and does not say how long that was.' },
};
