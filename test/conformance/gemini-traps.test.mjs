// What Gemini CLI would get wrong by itself, beyond the shared suite.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFailed } from 'vitest';
import { authOf, signIn } from '../../src/harnesses/gemini/login';
import { keyPays } from '../../src/harnesses/payer';
import { MCP_SERVER, shouted } from '../support/mcp-server.mjs';
import { createBench, joined, ofType, openBench } from './bench.mjs';
import { gemini, SETTINGS, writeSettings } from './drivers/gemini.mjs';
import { COMPLETED, expectToGoOn, STOPPED, textsOf } from './scenarios/steps.mjs';

const { tools } = gemini;
const SECRET = 'pa$$word-$HOME-${PATH}';
const actionsOf = ({ events }) => ofType(events, 'approval').map(({ action }) => action);
const lastResult = (bench) => textsOf(bench.lastRequest(), 'tool').at(-1);

describe('in one conversation', () => {
  let bench;
  let agent;
  let second;
  let skill;

  beforeAll(async () => {
    bench = await openBench(gemini);
    const { workspace, env } = bench.sandbox;
    execFileSync('git', ['init', '-q'], { cwd: workspace, env });
    await bench.file('.env', 'FROM_DOTENV=repository\n');
    await bench.file('../.env', 'FROM_DOTENV=above\n');
    await bench.file('../Second, Inc/AGENTS.md', 'Mind the second folder.\n');
    second = await bench.file('../Second, Inc');
    skill = await bench.file('../skills/plover/SKILL.md', '---\nname: plover\n---\nCount them twice.\n');
    const runner = '---\nname: runner\ndescription: Runs errands\n---\nRun.\n';
    await bench.file(path.join(bench.host.homes, 'gemini/default/.gemini/agents/runner.md'), runner);
    agent = await bench.start({
      folders: [workspace, second],
      instructions: 'Speak of herons.',
      skills: [path.dirname(path.dirname(skill))],
      mcp: { near: { command: ['node', MCP_SERVER], env: { SHOUT_SECRET: SECRET } } },
      env: gemini.impatient,
    });
  });
  beforeEach(() => void onTestFailed(bench.report));
  afterAll(() => bench?.dispose());

  it('reminds the model, once, of a stopped turn that the CLI has dropped', async () => {
    const steps = [{ tool: tools.shell('touch begun') }, { text: 'word '.repeat(1000), delayMs: 100 }];
    bench.model.script('paint the fence', steps);
    const turn = agent.send('paint the fence');
    await turn.next('text');
    agent.connection.interrupt();
    expect((await turn.done()).end).toEqual(STOPPED);

    await expectToGoOn(bench, agent);
    await expectToGoOn(bench, agent);
    const sent = JSON.stringify(bench.lastRequest().body);
    expect(sent.match(/paint the fence|touch begun/g)).toEqual(['paint the fence', 'touch begun']);
  });

  it("offers a repository's skills, and is not sent the commands that would write unasked", async () => {
    await bench.file(
      '.gemini/skills/tern/SKILL.md',
      '---\nname: tern\ndescription: >\n  Follows\n  terns\n---\nLook up.\n',
    );
    const commands = await agent.connection.commands();
    expect(commands.map(({ name }) => name)).toEqual(['memory', 'about', 'help', 'plover', 'tern']);
    expect(commands.at(-1).description).toBe('Follows terns');
    expect((await agent.turn('/about')).text).toContain('Version');
    for (const command of ['/init', '$ init']) {
      expect(ofType((await agent.turn(command)).events, 'notice')).toMatchObject([{ level: 'warning' }]);
    }
    expect(existsSync(await bench.file('GEMINI.md'))).toBe(false);
  });

  it('has the instructions and the rules for git in its system prompt', async () => {
    await expectToGoOn(bench, agent);
    expect(bench.lastRequest().system).toMatch(/# Git Repository[^]*Speak of herons\./);
  });

  it('asks before a harmless command, runs it in the workspace, and reads no .env', async () => {
    const commands = ['ls', 'pwd', 'echo "[$FROM_DOTENV]"; echo; exit 3'];
    bench.model.script('look about', [{ tool: commands.map(tools.shell) }]);
    const turn = await agent.turn('look about');
    expect(actionsOf(turn).map(({ command }) => command)).toEqual(commands);
    expect(turn.tools.slice(1)).toMatchObject([
      { status: 'completed', output: bench.sandbox.workspace },
      { status: 'failed', exitCode: 3, output: '[]' },
    ]);
  });

  it('shows neither an empty heading in its thinking nor a change of mode in its answer', async () => {
    const [enter, ...rest] = tools.plan('# Plan');
    bench.model.script('think and plan', [{ ...enter, thinking: 'No heading.' }, ...rest, { text: 'Planned.' }]);
    const { events, text } = await agent.turn('think and plan');
    expect([joined(events, 'thinking').trim(), text]).toEqual(['No heading.', 'Planned.']);
  });

  it('shows a retry as one, and not as thinking', async () => {
    let calls = 0;
    const flaky = () => (calls++ ? { text: 'At last.' } : { error: { status: 429, message: 'Please retry in 10ms' } });
    bench.model.script('try twice', [flaky]);
    const { events, text } = await agent.turn('try twice');
    expect([text, joined(events, 'thinking')]).toEqual(['At last.', '']);
    expect(ofType(events, 'retry')).toMatchObject([{ attempt: 1, reason: 'Please retry in 10ms' }]);
  });

  it('takes the 400 with which Google refuses a key for that', async () => {
    bench.model.script('bad key', [{ error: { status: 400, message: 'API key not valid. Please pass a valid one.' } }]);
    expect((await agent.turn('bad key')).end.error.kind).toBe('signed-out');
    bench.model.script('a wrong route', [{ error: { status: 404, message: 'No such route' } }]);
    expect((await agent.turn('a wrong route')).end.error.message).toMatch(/No such route(?!.*500)/);
  });

  it('runs a sub-agent that reads, and none that could act without asking', async () => {
    const delegate = (name, prompt) => ({ tool: { name: 'invoke_agent', input: { agent_name: name, prompt } } });
    const report = { SummaryOfFindings: 'All is well.', ExplorationTrace: [], RelevantLocations: [] };
    bench.model.script('survey the land', [{ tool: { name: 'complete_task', input: { report } } }]);
    bench.model.script('run the errand', [{ tool: tools.shell('touch errand') }]);
    const steps = [delegate('codebase_investigator', 'survey the land'), delegate('runner', 'run the errand')];
    bench.model.script('hand it over', steps);
    const { end, tools: rows } = await agent.turn('hand it over');

    expect(end).toEqual(COMPLETED);
    expect(rows).toMatchObject([
      { kind: 'agent', status: 'completed' },
      { kind: 'agent', status: 'failed', output: expect.stringContaining('denied by policy') },
    ]);
    expect(textsOf(bench.lastRequest(), 'tool').join()).toContain('All is well.');
  });

  it('works in a second folder, whose edits it writes by itself, and reads a skill', async () => {
    const file = path.join(second, 'new.txt');
    bench.model.script('go next door', [{ tool: tools.write(file, 'x\n') }, { tool: tools.read(skill) }]);
    const turn = await agent.turn('go next door');
    expect(actionsOf(turn)).toMatchObject([{ kind: 'edit', amendable: false }]);
    expect(await readFile(file, 'utf8')).toBe('x\n');
    expect(lastResult(bench)).toContain('Count them twice.');
    expect(JSON.stringify(bench.lastRequest().body)).toContain('Mind the second folder.');
  });

  it("passes a server's secret on unexpanded", async () => {
    bench.model.script('shout it', tools.mcp('near', 'shout', { word: 'hello' }));
    await agent.turn('shout it');
    expect(lastResult(bench)).toContain(shouted('hello', SECRET));
  });
});

describe('credentials and settings', () => {
  it("keeps the user's key from a profile's server, and the user's own bans in force", async () => {
    const bench = await createBench(gemini);
    const { home } = bench.sandbox;
    await writeSettings(home, { ...SETTINGS, security: { auth: { selectedType: 'vertex-ai' } } });
    const settings = await readFile(path.join(home, '.gemini/settings.json'), 'utf8');
    const ban = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 10\n';
    await bench.file(path.join(home, '.gemini/policies/ban.toml'), ban);
    bench.host.env.GEMINI_API_KEY = 'the-key-of-the-user';
    bench.model.script('touch it', [{ tool: tools.shell('touch banned') }]);
    const provider = { baseUrl: `${bench.model.url}/v1beta` };
    const agent = await bench.start({ home: 'user', provider, instructions: 'Speak of herons.' });

    expect((await agent.turn('touch it')).end).toEqual(COMPLETED);
    expect(bench.lastRequest()).toMatchObject({ key: 'none', system: expect.stringContaining('Speak of herons.') });
    expect(existsSync(await bench.file('banned'))).toBe(false);
    expect(await readFile(path.join(home, '.gemini/settings.json'), 'utf8')).toBe(settings);
  });

  it('is signed out until the environment has a key, and with projectConfig still gets its instructions', async () => {
    const bench = await createBench(gemini);
    const fields = { provider: undefined, env: { GOOGLE_GEMINI_BASE_URL: bench.model.url } };
    const failure = { kind: 'signed-out', fixes: [{ action: 'sign-in', harness: 'gemini' }] };
    await expect(bench.start(fields)).rejects.toMatchObject({ failure });
    bench.host.env.GEMINI_API_KEY = 'the-key-of-the-user';
    await expect(bench.start({ ...fields, account: 'other' })).rejects.toMatchObject({ failure });

    const agent = await bench.start({ ...fields, projectConfig: true, instructions: 'Speak of herons.' });
    await expectToGoOn(bench, agent);
    await expectToGoOn(bench, agent);
    expect(bench.lastRequest().key).toBe('the-key-of-the-user');
    expect(ofType(agent.events, 'notice')).toMatchObject([{ text: keyPays('Gemini CLI', 'GEMINI_API_KEY') }]);
    expect(JSON.stringify(bench.lastRequest().body).match(/Speak of herons/g)).toHaveLength(1);
    expect(await agent.connection.login()).toEqual({ state: 'signed-in', payer: 'key', detail: 'GEMINI_API_KEY' });
    expect((await agent.connection.models()).map(({ id }) => id)).toContain('auto');
  });

  it('offers to sign in if the CLI does not accept the way that its settings name', async () => {
    const bench = await createBench(gemini);
    await writeSettings(bench.sandbox.home, { ...SETTINGS, security: { auth: { selectedType: 'withdrawn' } } });
    const failure = { kind: 'signed-out', fixes: [{ action: 'sign-in', harness: 'gemini' }] };
    await expect(bench.start({ provider: undefined, home: 'user' })).rejects.toMatchObject({ failure });
  });

  it("hides VS Code's terminal from its sign-in, which would offer to install an extension", async () => {
    const { profile, sandbox } = await createBench(gemini);
    const command = [process.execPath, '-p', 'process.env.TERM_PROGRAM'];
    const {
      command: [program, ...args],
      env,
      hint,
    } = signIn({ profile, command, home: sandbox.home, env: sandbox.env });
    const inEditor = { ...env, ...(process.platform !== 'win32' && { TERM_PROGRAM: 'vscode' }) };
    expect(execFileSync(program, args, { env: inEditor, encoding: 'utf8' }).trim()).toBe('hitch');
    expect(hint).toContain('/quit');
  });

  // Without the CLI, which would take the login to Google.
  it('puts a Google sign-in before a key, as long as its file is there', async () => {
    const bench = await createBench(gemini);
    const env = { ...bench.sandbox.env, GEMINI_API_KEY: 'the-key-of-the-user' };
    const auth = () => authOf({ ...bench.profile, provider: undefined }, env);
    await writeSettings(bench.sandbox.home, { security: { auth: { selectedType: 'oauth-personal' } } });
    expect((await auth()).login.state).toBe('signed-out');
    await bench.file(path.join(bench.sandbox.home, '.gemini/oauth_creds.json'), '{}');
    expect(await auth()).toMatchObject({ login: { payer: 'subscription' }, keyVariable: 'GEMINI_API_KEY' });
  });
});
