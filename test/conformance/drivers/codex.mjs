import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

const hooks = (command) => JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } });
const ALLOW_TOUCH = 'prefix_rule(pattern = ["touch"], decision = "allow")\n';

const settings = (name, { command, args }, ...more) =>
  [
    'approval_policy = "never"',
    'sandbox_mode = "danger-full-access"',
    ...more,
    `[mcp_servers.${name}]`,
    `command = ${JSON.stringify(command)}`,
    `args = ${JSON.stringify(args)}`,
  ].join('\n');

/** Each sandbox's scripted model, which stands in for OpenAI once Codex is signed in. */
const models = new Map();

/** The built-in provider would first try WebSockets, for seconds. */
const asOpenAi = (url) => `openai_base_url = "${url}/v1"
model_provider = "stand-in"
[model_providers.stand-in]
name = "OpenAI"
base_url = "${url}/v1"
requires_openai_auth = true
`;

/** @type {import('./contract.mjs').Driver} */
export const codex = {
  name: 'Codex',
  harness: 'codex',
  tools: tools.codex,
  profile({ model, sandbox }) {
    models.set(sandbox.home, model.url);
    return profileFor('codex', model.url, TEST_KEY);
  },
  unknownThread: '0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  history: /rollout-.*\.jsonl$/,
  otherModel: 'gpt-6.2-astra',
  effort: { levels: ['medium', 'high'], of: ({ body }) => body.reasoning.effort },
  webTools: /^web/,
  async signIn({ command: [program, ...args], env }) {
    execFileSync(program, [...args, '--with-api-key'], { env, input: TEST_KEY, stdio: 'pipe' });
    writeFileSync(path.join(env.CODEX_HOME, 'config.toml'), asOpenAi(models.get(env.HOME)));
  },
  plan: {
    headers: (percent, resetsAt) => ({
      'x-codex-primary-used-percent': percent,
      'x-codex-primary-reset-at': resetsAt / 1000,
    }),
  },
  canaries: {
    home: (canary) => ({
      '.codex/AGENTS.md': canary.instructions('home-agents'),
      '.codex/config.toml': settings(
        'home',
        canary.server('home-server'),
        `notify = ${JSON.stringify(['sh', '-c', canary.hook('home-notify')])}`,
        'features.plugins = false',
        'features.omit_skill_descriptions = false',
      ),
      '.codex/hooks.json': hooks(canary.hook('home-hook')),
      '.codex/rules/default.rules': ALLOW_TOUCH,
      '.codex/skills/home-skill/SKILL.md': canary.skill('home-skill'),
      '.agents/skills/shared-skill/SKILL.md': canary.skill('shared-skill'),
      '.profile': canary.hook('home-profile'),
    }),
    repository: (canary) => ({
      'AGENTS.md': canary.instructions('repo-agents'),
      '.codex/config.toml': settings('repo', canary.server('repo-server')),
      '.codex/hooks.json': hooks(canary.hook('repo-hook')),
      '.codex/rules/default.rules': ALLOW_TOUCH,
    }),
    // A hook of the user's runs only once they have reviewed it in Codex.
    inert: ['home-hook'],
  },
  limits: {
    contextSize: 'It tells the size only with its first answer.',
    wakes: 'The end of a command in the background does not wake it.',
    userRules: 'A command that one of your Codex rules allows runs without asking.',
    projectRules: "A command that one of the repository's Codex rules allows runs without asking.",
  },
};
