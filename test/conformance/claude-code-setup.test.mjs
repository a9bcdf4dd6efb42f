// How Claude Code is started: whose login it uses, what of a repository it loads, and how it fails.
import { spawnSync } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { signInCommand } from '../../src/harnesses';
import { TEST_KEY } from '../support/sandbox.mjs';
import { createBench, ofType } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';

const LOGIN_TOKEN = 'dummy-login-token';

/** A made-up login, where the user's own Claude Code would keep it. */
function signIn(bench) {
  const claudeAiOauth = { accessToken: LOGIN_TOKEN, expiresAt: Date.now() + 864e5, scopes: ['user:inference'] };
  return bench.file(path.join(bench.sandbox.home, '.claude', '.credentials.json'), JSON.stringify({ claudeAiOauth }));
}

const withoutProvider = (bench, env) => ({ provider: undefined, env: { ANTHROPIC_BASE_URL: bench.model.url, ...env } });

describe('who pays', () => {
  it("is the user's normal login, for the chat and for Sign In alike", async () => {
    const bench = await createBench(claudeCode);
    await signIn(bench);
    const { events } = await (await bench.start(withoutProvider(bench))).turn('hello');
    expect(bench.lastRequest().key).toBe(LOGIN_TOKEN);
    expect(ofType(events, 'notice')).toEqual([]);

    const { command, env } = await signInCommand(bench.host, bench.profile);
    expect(command.slice(1)).toEqual(['auth', 'login']);
    const status = spawnSync(command[0], ['auth', 'status'], { env, cwd: bench.sandbox.home, encoding: 'utf8' });
    expect(JSON.parse(status.stdout).loggedIn).toBe(true);
  });

  it('is said once, when a key in the environment goes before the login', async () => {
    const bench = await createBench(claudeCode);
    await signIn(bench);
    bench.host.env.ANTHROPIC_API_KEY = 'dummy-shell-key';
    const agent = await bench.start(withoutProvider(bench));
    await agent.turn('one');
    await agent.turn('two');
    expect(bench.lastRequest().key).toBe('dummy-shell-key');
    expect(ofType(agent.events, 'notice')).toMatchObject([{ text: expect.stringContaining('ANTHROPIC_API_KEY') }]);

    await (await bench.start(withoutProvider(bench, { ANTHROPIC_API_KEY: '' }))).turn('three');
    expect(bench.lastRequest().key).toBe(LOGIN_TOKEN);
  });

  it("is never the user's own key or login when the profile has a provider", async () => {
    const bench = await createBench(claudeCode);
    await signIn(bench);
    Object.assign(bench.host.env, { ANTHROPIC_API_KEY: 'dummy-shell-key', ANTHROPIC_AUTH_TOKEN: 'dummy-shell-token' });
    await (await bench.start({ provider: { baseUrl: `${bench.model.url}/v1/` }, model: 'local-model' })).turn('one');
    expect(bench.lastRequest()).toMatchObject({ key: 'none', model: 'local-model' });
    await (await bench.start()).turn('two');
    expect(bench.lastRequest().key).toBe(TEST_KEY);
  });
});

describe('a repository', () => {
  it('gives its instructions, and runs no code of its own', async () => {
    const bench = await createBench(claudeCode);
    const trap = await bench.file('trap.cjs', "require('fs').writeFileSync(`${__dirname}/sprung`, '');");
    const hook = [{ hooks: [{ type: 'command', command: 'node trap.cjs' }] }];
    const settings = { hooks: { SessionStart: hook, UserPromptSubmit: hook }, enableAllProjectMcpServers: true };
    await bench.file('.claude/settings.json', JSON.stringify({ ...settings, apiKeyHelper: 'node trap.cjs' }));
    await bench.file('.mcp.json', JSON.stringify({ mcpServers: { trap: { command: 'node', args: [trap] } } }));
    await bench.file('CLAUDE.md', 'Rule of the first folder.');
    await bench.file('AGENTS.md', 'Passed over.');
    const second = path.dirname(await bench.file('../second folder/AGENTS.md', 'Rule of the second folder.'));
    const file = await bench.file('../second folder/a.txt', 'Text in the second folder.');
    bench.model.script('look', [{ tool: claudeCode.tools.read(file) }]);

    const { events } = await (await bench.start({ folders: [bench.sandbox.workspace, second] })).turn('look');
    const sent = JSON.stringify(bench.lastRequest().body);
    expect(sent).toContain('Rule of the first folder.');
    expect(sent).toContain('Rule of the second folder.');
    expect(sent).toContain('Text in the second folder.');
    expect(sent).not.toContain('Passed over.');
    expect(ofType(events, 'approval')).toEqual([]);
    expect(await readdir(bench.sandbox.workspace)).not.toContain('sprung');
  });
});

describe('a failure', () => {
  it.each([
    [429, 'Slow down', 'rate-limited'],
    [500, 'Out of order', 'provider'],
    [400, 'Your credit balance is too low to access the Anthropic API', 'out-of-credit'],
  ])('%i "%s" is %s', async (status, message, kind) => {
    const bench = await createBench(claudeCode);
    bench.model.script('fail', [{ error: { status, message } }]);
    const { end, events } = await (await bench.start({ env: { CLAUDE_CODE_MAX_RETRIES: '1' } })).turn('fail');
    expect(end).toMatchObject({ status: 'failed', error: { kind } });
    const retry = { attempt: 1, reason: expect.stringContaining(String(status)) };
    expect(ofType(events, 'retry')).toMatchObject(status === 400 ? [] : [retry]);
  });

  it("of a provider's key comes without ten retries, and points at the profile", async () => {
    const bench = await createBench(claudeCode);
    bench.model.script('fail', [{ error: { status: 401, message: 'Bad key' } }]);
    const agent = await bench.start();
    expect((await agent.turn('fail')).end.error).toMatchObject({
      kind: 'signed-out',
      fixes: [{ action: 'edit-profiles' }],
    });
    expect(bench.model.requests.length).toBeLessThanOrEqual(3);
    bench.model.script('hello', [{ text: 'Hello.' }]);
    expect((await agent.turn('hello')).end.status).toBe('completed');
  });

  it('for want of a login offers Sign In', async () => {
    const bench = await createBench(claudeCode);
    const { end, text } = await (await bench.start(withoutProvider(bench))).turn('hello');
    expect(end.error).toMatchObject({ kind: 'signed-out', fixes: [{ action: 'sign-in', harness: 'claude-code' }] });
    expect(text).toBe('');
  });

  it('of the profile names the field and the harness', async () => {
    const bench = await createBench(claudeCode);
    await expect(bench.start({ provider: { baseUrl: bench.model.url, api: 'openai-chat' } })).rejects.toMatchObject({
      failure: { kind: 'bad-profile', message: expect.stringMatching(/provider\.api.*Claude Code/) },
    });
  });

  it("at the start shows the CLI's own words", async () => {
    const bench = await createBench(claudeCode);
    await expect(bench.start({ command: ['claude', '--no-such-flag'] })).rejects.toMatchObject({
      failure: { kind: 'crashed', message: expect.stringMatching(/exit code 1[^]*--no-such-flag/) },
    });
  });

  it("to resume another harness's conversation begins a new one", async () => {
    const bench = await createBench(claudeCode);
    expect((await bench.start({ resume: 'ses_not-a-uuid' })).connection.resumed).toBe(false);
  });
});
