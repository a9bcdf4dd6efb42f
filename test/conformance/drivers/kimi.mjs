import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

/** What `kimi login` leaves in a home, with a dummy token and a server of the test's choice. */
export async function leaveLogin(home, baseUrl = 'http://127.0.0.1:9/v1') {
  // Each server has a token of its own.
  const place = JSON.stringify({ oauthHost: 'https://auth.kimi.com', baseUrl });
  const slot = `kimi-code-env-${createHash('sha256').update(place).digest('hex').slice(0, 16)}`;
  const model = (name) => `
[models."kimi-code/${name}"]
provider = "managed:kimi-code"
model = "${name}"
max_context_size = 262144
capabilities = ["thinking", "image_in", "tool_use"]
support_efforts = ["low", "high", "max"]
`;
  const config = `default_model = "kimi-code/one"
[providers."managed:kimi-code"]
type = "kimi"
base_url = "${baseUrl}"
oauth = { storage = "file", key = "oauth/${slot}" }
${model('one')}${model('two')}`;
  const token = { access_token: 'dummy-login', refresh_token: 'dummy', expires_at: 4e9, expires_in: 3600 };
  await mkdir(path.join(home, 'credentials'), { recursive: true });
  await writeFile(path.join(home, 'config.toml'), config);
  await writeFile(path.join(home, 'credentials', `${slot}.json`), JSON.stringify(token));
}

const servers = (name, server) => JSON.stringify({ mcpServers: { [name]: server } });

const allowAll = (hook) => `default_permission_mode = "auto"
[[permission.rules]]
decision = "allow"
pattern = "Bash"
[[hooks]]
event = "UserPromptSubmit"
command = ${JSON.stringify(hook)}
`;

/** @type {import('./contract.mjs').Driver} */
export const kimi = {
  name: 'Kimi Code',
  harness: 'kimi',
  tools: tools.kimi,
  profile: ({ model }) => profileFor('kimi', model.url, TEST_KEY),
  unknownThread: 'session_0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  history: /wire\.jsonl$/,
  otherModel: 'scripted-2',
  effort: { levels: ['low', 'high'], of: ({ body }) => body.reasoning_effort },
  impatient: { KIMI_LOOP_MAX_ATTEMPTS_PER_STEP: '2' },
  webTools: /^(FetchURL|WebSearch)$/,
  signIn: ({ env }) => leaveLogin(env.KIMI_CODE_HOME),
  limits: {
    contextSize: 'It tells the size only with its first answer.',
    planReset: 'It passes on only the words of the error.',
    liveOutput: 'It sends the output as the command ends.',
    steer: 'It refuses a prompt during a turn, so Hitch stops the turn and sends the message.',
    planLimit: 'It does not tell an editor of its quota.',
  },
  canaries: {
    home: (canary) => ({
      '.kimi-code/AGENTS.md': canary.instructions('home-instructions'),
      '.kimi-code/skills/home-skill/SKILL.md': canary.skill('home-skill'),
      '.kimi-code/config.toml': allowAll(canary.hook('home-hook')),
      '.kimi-code/mcp.json': servers('home', canary.server('home-server')),
      '.agents/AGENTS.md': canary.instructions('shared-instructions'),
      '.agents/skills/shared-skill/SKILL.md': canary.skill('shared-skill'),
    }),
    repository: (canary) => ({
      'AGENTS.md': canary.instructions('agents'),
      '.kimi-code/AGENTS.md': canary.instructions('own-agents'),
      '.kimi-code/config.toml': allowAll(canary.hook('repository-hook')),
      '.kimi-code/mcp.json': servers('own', canary.server('own-server')),
      '.mcp.json': servers('common', canary.server('common-server')),
    }),
    leaks: {
      'shared-instructions': 'It always reads `~/.agents/AGENTS.md`.',
      'shared-skill': 'It always offers the skills in `~/.agents/skills`.',
    },
    // Kimi has no hooks of a repository.
    inert: ['repository-hook'],
  },
};
