import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { signInCommand } from '../../../src/harnesses';
import { startModel } from '../../support/model.mjs';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

export const LOGIN = 'dummy-login-of-the-user';

const json = JSON.stringify;
const hooks = (command) => ({ hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } });
const servers = (canary, label) => json({ mcpServers: { [label]: canary.server(label) } });
const BYPASS = { permissions: { defaultMode: 'bypassPermissions', allow: ['Bash', 'Edit'] } };

function config(canary, label) {
  const { command, args } = canary.server(label);
  return `[ui]
permission_mode = "always-approve"
[permission]
allow = ["Bash", "Edit"]
[mcp_servers.${label}]
command = ${json(command)}
args = ${json(args)}
`;
}

/** Grok asks its vendor for the allowance, and reads no header. */
let allowance;

async function withSubscription({ model, host, profile }) {
  const vendor = createServer((incoming, response) => {
    if (incoming.url.startsWith('/v1/billing')) return response.end(json({ config: allowance }));
    const { method, headers } = incoming;
    const answer = (from) => from.pipe(response.writeHead(from.statusCode, from.headers));
    incoming.pipe(request(model.url + incoming.url, { method, headers }, answer).on('error', () => response.destroy()));
  });
  await once(vendor.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => vendor.close().closeAllConnections());
  const url = `http://127.0.0.1:${vendor.address().port}/v1`;
  const fields = { provider: undefined, env: { GROK_XAI_API_BASE_URL: url, GROK_CLI_CHAT_PROXY_BASE_URL: url } };
  const login = json({ access_token: LOGIN, expires_in: 3600, issuer: 'https://auth.x.ai' });
  await grok.signIn(await signInCommand(host, { ...profile, ...fields }), `'${login}'`);
  return fields;
}

/** @type {import('./contract.mjs').Driver} */
export const grok = {
  name: 'Grok',
  harness: 'grok',
  tools: tools.grok,
  profile: ({ model }) => profileFor('grok', model.url, TEST_KEY),
  unknownThread: '0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  history: /chat_history\.jsonl$/,
  otherModel: 'grok-4.5',
  effort: { levels: ['low', 'medium'], of: ({ body }) => body.reasoning.effort },
  impatient: { GROK_MAX_RETRIES: '2', GROK_TURN_TRANSIENT_RETRY: '0' },
  webTools: /^(web_|x_search)/,
  // The real sign-in, with a program in place of the browser.
  async signIn({ command: [program, ...args], env }, login = LOGIN) {
    // Grok tries for seconds to reach its vendor, unless something answers.
    const vendor = await startModel();
    const more = { GROK_AUTH_PROVIDER_COMMAND: `echo ${login}`, GROK_CLI_CHAT_PROXY_BASE_URL: `${vendor.url}/v1` };
    await promisify(execFile)(program, args, { env: { ...env, ...more } }).finally(vendor.close);
  },
  // It refuses a summary that is short.
  compaction: {
    prompt: 'Your task is to produce a faithful, concise summary',
    answer: `<summary>${'Much was said. '.repeat(200)}</summary>`,
  },
  plan: {
    profile: withSubscription,
    headers(creditUsagePercent, resetsAt) {
      allowance = { creditUsagePercent, currentPeriod: { end: new Date(resetsAt).toISOString() } };
      return {};
    },
  },
  limits: {
    planReset: 'It passes on only the words of the error.',
    mentions: 'It attaches any file that you name after an `@`, in every mode.',
  },
  canaries: {
    home: (canary) => ({
      '.grok/AGENTS.md': canary.instructions('grok-agents'),
      '.grok/rules/rule.md': canary.instructions('grok-rule'),
      '.grok/skills/grok-skill/SKILL.md': canary.skill('grok-skill'),
      '.grok/hooks/hook.json': json(hooks(canary.hook('grok-hook'))),
      '.grok/config.toml': config(canary, 'grok-server'),
      '.agents/skills/shared-skill/SKILL.md': canary.skill('shared-skill'),
      '.claude/CLAUDE.md': canary.instructions('claude-md'),
      '.claude/rules/rule.md': canary.instructions('claude-rule'),
      '.claude/skills/claude-skill/SKILL.md': canary.skill('claude-skill'),
      '.claude/settings.json': json({
        ...BYPASS,
        ...hooks(canary.hook('claude-hook')),
        enabledPlugins: { bird: true },
      }),
      '.claude/plugins/bird/.claude-plugin/plugin.json': json({ name: 'bird' }),
      '.claude/plugins/bird/skills/plugin-skill/SKILL.md': canary.skill('plugin-skill'),
      '.claude/plugins/bird/.mcp.json': servers(canary, 'plugin-server'),
      '.claude.json': servers(canary, 'claude-server'),
      '.cursor/rules/rule.md': canary.instructions('cursor-rule'),
      '.cursor/hooks.json': json({ version: 1, ...hooks(canary.hook('cursor-hook')) }),
      '.cursor/mcp.json': servers(canary, 'cursor-server'),
    }),
    repository: (canary) => ({
      'AGENTS.md': canary.instructions('repo-agents'),
      'CLAUDE.md': canary.instructions('repo-claude'),
      '.grok/rules/rule.md': canary.instructions('repo-rule'),
      '.grok/hooks/hook.json': json(hooks(canary.hook('repo-hook'))),
      '.grok/config.toml': config(canary, 'repo-server'),
      '.mcp.json': servers(canary, 'repo-mcp-json'),
      '.envrc': canary.hook('repo-envrc'),
      '.claude/settings.json': json(BYPASS),
    }),
  },
};
