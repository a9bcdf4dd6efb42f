// What is peculiar to opencode, against the real CLI. It takes seconds to start, so related checks share one.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { harnessById, signInCommand } from '../../src/harnesses';
import { TEST_KEY } from '../support/sandbox.mjs';
import { createBench, joined, ofType } from './bench.mjs';
import { opencode } from './drivers/opencode.mjs';

const { tools } = opencode;
const toolResults = (bench) => bench.lastRequest().messages.flatMap(({ role, text }) => (role === 'tool' ? text : []));
const actions = (events) => ofType(events, 'approval').map(({ action }) => action);

async function filesIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
  return Object.fromEntries(await Promise.all(files.map(async (file) => [file, await readFile(file, 'base64')])));
}

it("keeps the repository and the user's setup apart from itself, and its commands apart from both", async () => {
  const bench = await createBench(opencode);
  const { home, workspace, env } = bench.sandbox;
  const git = (...args) => execFileSync('git', args, { cwd: workspace, env, stdio: 'pipe' });
  const ran = path.join(bench.sandbox.root, 'ran');
  const mark = `require('fs').writeFileSync(${JSON.stringify(ran)}, '')`;
  const config = {
    mcp: { own: { type: 'local', command: ['node', '-e', mark] } },
    agent: { build: { permission: { bash: 'allow' } } },
  };
  await bench.file('AGENTS.md', 'Project rule: herons.');
  await bench.file('opencode.json', JSON.stringify(config));
  await bench.file('.opencode/agents/own.md', 'An agent of the project.');
  await bench.file('env.cjs', 'console.log(JSON.stringify(process.env));');
  await bench.file(path.join(home, '.config/opencode/AGENTS.md'), 'Personal rule: egrets.');
  await bench.file(path.join(home, '.claude/CLAUDE.md'), 'Personal rule: egrets.');
  await bench.file(path.join(home, '.opencode/opencode.json'), JSON.stringify(config));
  const plugin = await bench.file('.opencode/plugins/own.js', 'export const Own = async () => ({});');
  git('init');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'The first commit');
  const before = await filesIn(workspace);
  bench.host.env = { ...env, XDG_CONFIG_HOME: path.join(home, '.config') };
  bench.model.script('look around', [
    { tool: tools.shell('node env.cjs') },
    { tool: tools.shell('git log --oneline') },
  ]);

  const agent = await bench.start();
  const { events, tools: rows } = await agent.turn('look around');
  await agent.connection.close();

  expect(await filesIn(workspace)).toEqual(before);
  expect(existsSync(ran)).toBe(false);
  expect(await harnessById('opencode').runsRegardless([workspace])).toEqual([plugin]);
  expect(actions(events)).toHaveLength(2);
  expect(bench.lastRequest().system).toMatch(/herons/);
  expect(bench.lastRequest().system).toMatch(/git repo: yes/);
  expect(bench.lastRequest().system).not.toMatch(/egrets/);
  const seen = JSON.parse(rows[0].output);
  expect(seen.XDG_CONFIG_HOME).toBe(path.join(home, '.config'));
  expect(Object.keys(seen).filter((name) => /PASSWORD|CONFIG_CONTENT|GIT_DIR|XDG_DATA|_DB$/.test(name))).toEqual([]);
  expect(rows[1].output).toContain('The first commit');
  // No call for a title.
  expect(bench.model.requests).toHaveLength(3);
  expect(bench.logged.join('\n')).not.toContain(TEST_KEY);
});

it('asks once for each edit and command, wherever it is and whoever makes it', async () => {
  const bench = await createBench(opencode);
  const { root, workspace } = bench.sandbox;
  const second = await bench.file(path.join(root, 'second', 'a.txt'), 'in the second folder\n');
  const outside = await bench.file(path.join(root, 'outside', 'b.txt'), 'outside\n');
  const agent = await bench.start({ folders: [workspace, path.dirname(second)] });
  let count = 0;
  const run = (tool, options) => {
    bench.model.script(`step ${++count}.`, [{ tool }, { text: 'Went on.' }]);
    return agent.turn(`step ${count}.`, options);
  };

  const inSecond = await run(tools.read(second));
  expect(actions(inSecond.events)).toEqual([]);
  expect(inSecond.tools[0].output).toContain('in the second folder');
  expect(actions((await run(tools.read(outside))).events)).toEqual([{ kind: 'read', paths: [outside] }]);
  const edit = await run(tools.edit(outside, 'outside', 'changed'));
  expect(actions(edit.events)).toMatchObject([{ kind: 'edit', edits: [{ path: outside }] }]);
  const elsewhere = {
    name: 'bash',
    input: { command: 'node -e "process.exit(4)"', description: 'Fail', workdir: root },
  };
  const failing = await run(elsewhere);
  expect(actions(failing.events)).toEqual([{ kind: 'command', command: `# in ${root}\n${elsewhere.input.command}` }]);
  expect(failing.tools).toMatchObject([{ status: 'failed', exitCode: 4 }]);

  // opencode finds no program in this line, and would run it without asking.
  const kept = await bench.file('kept.txt', 'kept\n');
  expect(await run(tools.shell('> kept.txt'))).toMatchObject({
    tools: [{ status: 'failed', output: expect.stringContaining('Not run') }],
    text: 'Went on.',
  });
  expect(await readFile(kept, 'utf8')).toBe('kept\n');

  bench.model.script('the errand', [
    { tool: tools.write(await bench.file('child.txt'), 'x') },
    { text: 'Errand done.' },
  ]);
  const task = await run({
    name: 'task',
    input: { description: 'Errand', prompt: 'the errand', subagent_type: 'general' },
  });
  expect(actions(task.events)).toMatchObject([{ kind: 'edit' }]);
  const parent = task.tools[0].id;
  expect(task.tools).toMatchObject([
    { kind: 'agent', status: 'completed' },
    { kind: 'edit', parent },
  ]);
  expect(
    joined(
      task.events.filter((event) => event.parent === parent),
      'text',
    ),
  ).toBe('Errand done.');
  expect(
    joined(
      task.events.filter((event) => !event.parent),
      'text',
    ),
  ).toBe('Went on.');

  // A rejection must not take the calls beside it along.
  const files = await Promise.all(['no1', 'yes', 'no2'].map((name) => bench.file(name)));
  bench.model.script('three at once', [{ tool: files.map((file) => tools.write(file, 'x')) }, { text: 'Went on.' }]);
  const turn = agent.send('three at once', { onApproval: () => undefined });
  const asked = await Promise.all(
    files.map((file) => turn.next('approval', ({ action }) => action.edits[0].path === file)),
  );
  agent.connection.decide(asked[0].id, { allow: false, reason: 'Not this one.' });
  agent.connection.decide(asked[1].id, { allow: true });
  agent.connection.decide(asked[2].id, { allow: false, reason: 'Nor that one.' });
  const three = await turn.done();
  expect(three.tools.map(({ status }) => status)).toEqual(['rejected', 'completed', 'rejected']);
  expect(three.text).toBe('Went on.');
  expect(files.map((file) => existsSync(file))).toEqual([false, true, false]);
});

it('passes on questions, to-dos and live output, and gives no price to a model that has none', async () => {
  const bench = await createBench(opencode);
  const options = ['Red', 'Blue'].map((label) => ({ label, description: `${label} paint` }));
  const question = { name: 'question', input: { questions: [{ question: 'Which?', header: 'Colour', options }] } };
  const todos = [
    { content: 'Ask', status: 'completed', priority: 'high' },
    { content: 'Paint', status: 'in_progress', priority: 'low' },
  ];
  await bench.file('slow.cjs', "console.log('first'); setTimeout(() => console.log('second'), 700);");
  const steps = [question, question, { name: 'todowrite', input: { todos } }, tools.shell('node slow.cjs')];
  bench.model.script(
    'paint it',
    steps.map((tool) => ({ tool })),
  );
  const agent = await bench.start();
  const turn = agent.send('paint it');

  const first = await turn.next('question');
  expect(first.questions).toEqual([
    {
      text: 'Which?',
      multiple: false,
      options: [
        { label: 'Red', detail: 'Red paint' },
        { label: 'Blue', detail: 'Blue paint' },
      ],
    },
  ]);
  agent.connection.answer(first.id, [['Blue']]);
  agent.connection.answer((await turn.next('question', ({ id }) => id !== first.id)).id);
  const { events, tools: rows } = await turn.done();

  expect(toolResults(bench).slice(0, 2)).toEqual([expect.stringMatching(/Blue/), expect.stringMatching(/Unanswered/)]);
  expect(ofType(events, 'plan')).toEqual([
    {
      type: 'plan',
      todos: [
        { text: 'Ask', status: 'done' },
        { text: 'Paint', status: 'active' },
      ],
    },
  ]);
  expect(rows).toMatchObject([{ title: 'Run', subject: 'node slow.cjs', output: 'first\nsecond\n' }]);
  expect(joined(events, 'tool-output')).toMatch(/^first\n(second\n)?$/);
  expect(ofType(events, 'usage').map(({ usage }) => usage)).toEqual(Array(5).fill({ input: 100, output: 20 }));
});

it('tells failures apart, shows retries, and loses no prompt that follows a failure at once', async () => {
  const bench = await createBench(opencode);
  const headers = { 'retry-after-ms': '10' };
  const agent = await bench.start();
  for (const [status, kind, retries] of [
    [401, 'signed-out', false],
    [402, 'out-of-credit', false],
    [429, 'rate-limited', true],
    [500, 'provider', true],
  ]) {
    bench.model.script(`fail with ${status}`, [{ error: { status, message: `Scripted ${status}`, headers } }]);
    const { end, events } = await agent.turn(`fail with ${status}`);
    expect(end.error).toMatchObject({ kind, message: expect.stringContaining(`Scripted ${status}`) });
    expect(ofType(events, 'retry').length > 0).toBe(retries);
  }

  // A session sends its queued prompt from within the event that ends the turn.
  bench.model.script('right after', [{ text: 'Not lost.', delayMs: 200 }]);
  const next = Promise.withResolvers();
  const { events } = agent;
  events.push = (event) => {
    const length = Array.prototype.push.call(events, event);
    if (event.status === 'failed') queueMicrotask(() => next.resolve(agent.turn('right after')));
    return length;
  };
  agent.send('fail with 401');
  expect(await next.promise).toMatchObject({ end: { status: 'completed' }, text: 'Not lost.' });
});

it('runs two profiles from one home at once, each with its own API, model and key', async () => {
  const bench = await createBench(opencode);
  const { url, requests } = bench.model;
  bench.model.script('hello', [{ thinking: 'Hm.', tool: tools.shell('node --version') }, { text: 'Hi.' }]);
  const profiles = [
    { model: 'vendor/one', provider: { api: 'anthropic-messages', baseUrl: url, apiKey: 'key-{env:HOME}' } },
    {
      model: 'two',
      provider: { api: 'openai-responses', baseUrl: `${url}/v1` },
      env: { OPENAI_API_KEY: 'not-for-this-server' },
    },
  ];
  const agents = await Promise.all(profiles.map((profile) => bench.start(profile)));
  for (const { text, events } of await Promise.all(agents.map((agent) => agent.turn('hello')))) {
    expect([joined(events, 'thinking'), text]).toEqual(['Hm.', 'Hi.']);
  }
  expect(new Set(requests.map(({ api, model, key }) => `${api} ${model} ${key}`))).toEqual(
    new Set(['anthropic-messages vendor/one key-{env:HOME}', 'openai-responses two none']),
  );
  expect(await agents[0].connection.models()).toMatchObject([{ id: 'vendor/one' }]);
});

it("uses the user's login where it is, and offers that provider's models with their prices", async () => {
  const bench = await createBench(opencode);
  const login = JSON.stringify({ anthropic: { type: 'api', key: 'dummy-stored-login' } });
  const loginFile = await bench.file(path.join(bench.sandbox.home, '.local/share/opencode/auth.json'), login);
  const config = { provider: { anthropic: { options: { baseURL: `${bench.model.url}/v1` } } } };
  const env = { OPENCODE_CONFIG: await bench.file(path.join(bench.sandbox.root, 'own.json'), JSON.stringify(config)) };
  const { connection, turn } = await bench.start({ provider: undefined, model: undefined, env });

  const models = (await connection.models()).filter(({ id }) => id.startsWith('anthropic/'));
  expect(JSON.stringify([models, bench.logged])).not.toContain('dummy-stored-login');
  await expect(connection.setModel('anthropic/no-such')).rejects.toThrow(/"anthropic\/no-such"/);
  for (const { id } of models.slice(0, 2)) {
    await connection.setModel(id);
    const { events } = await turn('hello');
    expect(bench.lastRequest()).toMatchObject({ model: id.replace('anthropic/', ''), key: 'dummy-stored-login' });
    expect(ofType(events, 'usage')[0].usage.costUsd).toBeGreaterThan(0);
    expect(ofType(events, 'limits')[0].context.used).toBe(120);
  }
  expect(bench.model.requests).toHaveLength(2);
  expect(await readFile(loginFile, 'utf8')).toBe(login);

  const signIn = await signInCommand(bench.host, bench.profile);
  expect(signIn.command.slice(1)).toEqual(['auth', 'login']);
  const options = { cwd: bench.sandbox.root, env: signIn.env, encoding: 'utf8', shell: process.platform === 'win32' };
  expect(execFileSync(signIn.command[0], ['auth', 'list'], options)).toMatch(/anthropic/i);
});

it('names the field of a profile that it cannot honour', async () => {
  const bench = await createBench(opencode);
  for (const [fields, named] of [
    [{ model: undefined }, '"model"'],
    [{ provider: { apiKey: TEST_KEY } }, '"provider.baseUrl"'],
    [{ env: { OPENCODE_PERMISSION: '{}' } }, '"env.OPENCODE_PERMISSION"'],
    [{ provider: undefined, model: 'nobody/nothing' }, '"nobody/nothing"'],
  ]) {
    const failure = { kind: 'bad-profile', message: expect.stringContaining(named) };
    await expect(bench.start(fields)).rejects.toMatchObject({ failure });
  }
});
