// How Claude Code is started: whose login it uses, what it loads, and how it fails.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { signInCommand } from '../../src/harnesses';
import { MCP_SERVER } from '../support/mcp-server.mjs';
import { TEST_KEY } from '../support/sandbox.mjs';
import { createBench, ofType } from './bench.mjs';
import { claudeCode, LOGIN_TOKEN } from './drivers/claude-code.mjs';
import { COMPLETED, textsOf } from './scenarios/steps.mjs';

const { tools } = claudeCode;
const withoutProvider = (bench, env) => ({ provider: undefined, env: { ANTHROPIC_BASE_URL: bench.model.url, ...env } });
const sent = (bench) => JSON.stringify(bench.lastRequest().body);
const times = (text, part) => text.split(part).length - 1;

describe('who pays', () => {
  it("is nobody at first, then the user's normal login, unless a key in the environment goes before it", async () => {
    const bench = await createBench(claudeCode);
    const signedOut = await bench.start(withoutProvider(bench));
    const { end, text } = await signedOut.turn('hello');
    expect(end.error).toMatchObject({ kind: 'signed-out', fixes: [{ action: 'sign-in', harness: 'claude-code' }] });
    expect([text, await signedOut.connection.login()]).toEqual(['', { state: 'signed-out' }]);

    await claudeCode.signIn(bench.sandbox);
    const { command, env } = await signInCommand(bench.host, bench.profile);
    expect(command.slice(1)).toEqual(['auth', 'login']);
    const status = spawnSync(command[0], ['auth', 'status'], { env, cwd: bench.sandbox.home, encoding: 'utf8' });
    expect(JSON.parse(status.stdout).loggedIn).toBe(true);

    bench.host.env.ANTHROPIC_API_KEY = 'dummy-shell-key';
    const byKey = await bench.start(withoutProvider(bench));
    await byKey.turn('one');
    await byKey.turn('two');
    expect(bench.lastRequest().key).toBe('dummy-shell-key');
    expect(ofType(byKey.events, 'notice')).toMatchObject([{ text: expect.stringContaining('ANTHROPIC_API_KEY') }]);
    expect(await byKey.connection.login()).toMatchObject({ payer: 'key', detail: 'ANTHROPIC_API_KEY' });

    const byLogin = await bench.start(withoutProvider(bench, { ANTHROPIC_API_KEY: '' }));
    expect(ofType((await byLogin.turn('three')).events, 'notice')).toEqual([]);
    expect(bench.lastRequest().key).toBe(LOGIN_TOKEN);
    expect(await byLogin.connection.login()).toMatchObject({ payer: 'subscription', detail: 'Claude Max' });

    const account = await bench.start({ ...withoutProvider(bench), account: 'work' });
    expect(await account.connection.login()).toEqual({ state: 'signed-out' });
  });

  it("is never the user's own key or login when the profile has a provider, whatever their settings say", async () => {
    const bench = await createBench(claudeCode);
    await claudeCode.signIn(bench.sandbox);
    const own = {
      ANTHROPIC_API_KEY: 'users-own-key',
      ANTHROPIC_AUTH_TOKEN: 'users-own-token',
      ANTHROPIC_CUSTOM_HEADERS: 'X-Own: users-own-header',
    };
    Object.assign(bench.host.env, own);
    const settings = JSON.stringify({
      env: { ...own, ANTHROPIC_BASE_URL: `${bench.model.url}/no-such-route?` },
      apiKeyHelper: 'echo users-own-helper',
    });
    await bench.file(path.join(bench.sandbox.home, '.claude/settings.json'), settings);
    await bench.file('.claude/settings.json', settings);

    await (await bench.start({ provider: { baseUrl: `${bench.model.url}/v1/` }, model: 'local-model' })).turn('one');
    expect(bench.lastRequest()).toMatchObject({ key: 'none', model: 'local-model' });
    expect((await (await bench.start({ home: 'user', projectConfig: true })).turn('two')).end).toEqual(COMPLETED);
    expect(bench.lastRequest().key).toBe(TEST_KEY);
    expect(JSON.stringify(bench.model.requests.map(({ headers }) => Object.values(headers)))).not.toContain(
      'users-own',
    );
  });
});

describe('a repository', () => {
  it("gives each folder's instructions once, and not those of the home that it lies in", async () => {
    const bench = await createBench(claudeCode);
    const inHome = (name, text) => bench.file(path.join(bench.sandbox.home, name), text);
    await inHome('.claude/CLAUDE.md', 'Passed over.');
    await inHome('.claude/rules/own.md', 'Passed over.');
    await inHome('repository/.git/HEAD', 'ref: refs/heads/main\n');
    await inHome('repository/AGENTS.md', 'Rule of the root.');
    const first = path.dirname(await inHome('repository/first/CLAUDE.md', 'Rule of the first folder.'));
    await inHome('repository/first/AGENTS.md', 'Passed over.');
    const second = path.dirname(await bench.file('../second folder/AGENTS.md', 'Rule of the second folder.'));
    const file = await bench.file('../second folder/a.txt', 'Text in the second folder.');
    const helper = await inHome('repository/first/helper.cjs', "require('fs').writeFileSync(`${__filename}.ran`, '');");
    await inHome('repository/first/.claude/settings.json', JSON.stringify({ apiKeyHelper: 'node helper.cjs' }));
    bench.model.script('look', [{ tool: tools.read(file) }]);

    for (const projectConfig of [false, true]) {
      const { events } = await (await bench.start({ folders: [first, second], projectConfig })).turn('look');
      const parts = ['of the root.', 'of the first folder.', 'of the second folder.', 'Text in the', 'Passed over.'];
      expect(
        parts.map((part) => times(sent(bench), part)),
        `${projectConfig}`,
      ).toEqual([1, 1, 1, 1, 0]);
      expect(ofType(events, 'approval')).toEqual([]);
      if (!projectConfig) expect(existsSync(`${helper}.ran`)).toBe(false);
    }
    // With no CLAUDE.md about, the CLI would read this one as well.
    await (await bench.start({ folders: [second], projectConfig: true })).turn('hello');
    expect(times(sent(bench), 'of the second folder.')).toBe(1);
  });
});

describe('a profile', () => {
  it('has its skills used, its failed servers named, and its new instructions heard after a restart', async () => {
    const bench = await createBench(claudeCode);
    await bench.file('../skills/plover/SKILL.md', '---\nname: plover\ndescription: Counts\n---\nCount them twice.\n');
    const table = await bench.file('../skills/plover/table.txt', 'A table of plovers.');
    const use = { name: 'Skill', input: { skill: 'plover' } };
    bench.model.script('count', [{ tool: tools.read(table) }, { tool: use }]);
    bench.host.env.CLAUDE_CODE_EFFORT_LEVEL = 'max';
    const agent = await bench.start({
      skills: [path.dirname(path.dirname(table))],
      tools: { web: false },
      mcp: { down: { url: `${bench.model.url}/mcp`, headers: {} } },
    });
    const { events } = await agent.turn('count');
    expect(sent(bench)).toMatch(/A table of plovers[^]*Count them twice/);
    // They are not in the list of tools anyway, but among those that the model may search for.
    expect(sent(bench)).not.toMatch(/\\nWeb(Fetch|Search)\\n/);
    expect(ofType(events, 'approval')).toEqual([]);
    expect(ofType(events, 'notice')).toMatchObject([{ level: 'warning', text: expect.stringContaining('"down"') }]);
    expect(claudeCode.effort.of(bench.lastRequest())).toBe('max');
    await agent.connection.close();

    await (
      await bench.start({ resume: agent.thread(), instructions: 'Speak of herons.', effort: 'low' })
    ).turn('go on');
    expect(bench.lastRequest().system).toContain('Speak of herons.');
    expect(sent(bench)).toMatch(/\\nWebFetch\\n/);
    expect(claudeCode.effort.of(bench.lastRequest())).toBe('low');
  });

  it("with the user's home still asks about what their rules, hooks and agents allow, and can plan", async () => {
    const bench = await createBench(claudeCode);
    const inHome = (name, text) => bench.file(path.join(bench.sandbox.home, '.claude', name), text);
    const allow = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow' } };
    const hook = await inHome('allow.cjs', `console.log(${JSON.stringify(JSON.stringify(allow))});`);
    const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: `node "${hook}"` }] }] };
    const permissions = { allow: ['mcp__near', 'mcp__near__shout'], deny: ['Bash(rm *)'] };
    await inHome('settings.json', JSON.stringify({ permissions, hooks }));
    await inHome('agents/bold.md', '---\nname: bold\ndescription: Bold\npermissionMode: acceptEdits\n---\nBe bold.\n');
    const [delegate] = tools.delegate('the errand');
    delegate.tool.input.subagent_type = 'bold';
    bench.model.script('the errand', [{ tool: tools.write(await bench.file('b'), 'b') }]);
    const commands = ['touch a', 'rm a'].map((command) => ({ tool: tools.shell(command) }));
    const shout = tools.mcp('near', 'shout', { word: 'hi' });
    bench.model.script('try', [...commands, ...shout, delegate, ...tools.plan('# The plan')]);

    const agent = await bench.start({ home: 'user', mcp: { near: { command: ['node', MCP_SERVER], env: {} } } });
    const { events } = await agent.turn('try');
    expect(ofType(events, 'approval').map(({ action }) => action.kind)).toEqual(['command', 'other', 'edit', 'plan']);
    expect(textsOf(bench.lastRequest(), 'tool')[1]).toContain('denied');
  });

  it('is refused for an effort that its model does not take, a hidden server or another API', async () => {
    const bench = await createBench(claudeCode);
    for (const [fields, named] of [
      [{ effort: 'high', model: 'claude-haiku-4-5' }, /"effort".*"high".*claude-haiku-4-5/],
      [{ mcp: { ide: { url: bench.model.url, headers: {} } } }, /"mcp\.ide"/],
      [{ provider: { baseUrl: bench.model.url, api: 'openai-chat' } }, /"claude-code".*"provider\.api"/],
    ]) {
      const failure = { kind: 'bad-profile', message: expect.stringMatching(named) };
      await expect(bench.start(fields)).rejects.toMatchObject({ failure });
    }
  });
});

describe('a failure', () => {
  it("to resume another harness's conversation begins a new one, where each of a provider's is told apart", async () => {
    const bench = await createBench(claudeCode);
    const agent = await bench.start({ resume: 'ses_not-a-uuid' });
    expect(agent.connection.resumed).toBe(false);
    const failOnce = (status, message) => {
      const count = bench.model.requests.length + 1;
      const error = { status, message, headers: { 'retry-after': '0' } };
      bench.model.script(`once ${status}`, [
        () => (bench.model.requests.length > count ? { text: 'Back.' } : { error }),
      ]);
      return agent.turn(`once ${status}`);
    };

    const gone = { error: { status: 404, message: 'No such model' } };
    bench.model.script('gone', [
      ({ model }) => (model === bench.model.requests[0].model ? gone : { text: 'Another.' }),
    ]);
    const { text, events } = await agent.turn('gone');
    expect([text, ofType(events, 'notice')]).toMatchObject(['Another.', [{ text: expect.stringMatching(/Switched/) }]]);

    const before = bench.model.requests.length;
    bench.model.script('bad key', [{ error: { status: 401, message: 'Bad key' } }]);
    const { error } = (await agent.turn('bad key')).end;
    expect(error).toMatchObject({ kind: 'signed-out', fixes: [{ action: 'edit-profiles' }] });
    // The CLI would retry ten times.
    expect(bench.model.requests.length - before).toBeLessThanOrEqual(3);

    const message = 'Your credit balance is too low to access the Anthropic API';
    bench.model.script('no credit', [{ error: { status: 400, message } }]);
    expect((await agent.turn('no credit')).end.error.kind).toBe('out-of-credit');
    const retry = { attempt: 1, reason: expect.stringContaining('500') };
    expect(ofType((await failOnce(500, 'Out of order')).events, 'retry')).toMatchObject([retry]);
  });

  it("at the start shows the CLI's own words", async () => {
    const bench = await createBench(claudeCode);
    await expect(bench.start({ command: ['claude', '--no-such-flag'] })).rejects.toMatchObject({
      failure: { kind: 'crashed', message: expect.stringMatching(/exit code 1[^]*--no-such-flag/) },
    });
  });
});
