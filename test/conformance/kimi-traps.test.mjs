// Where Kimi Code differs from what the protocol suggests, against the real program.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { eventually, survivors } from '../support/processes.mjs';
import { TEST_KEY } from '../support/sandbox.mjs';
import { call } from '../support/tools/call.mjs';
import { createBench, joined, ofType, sharedAgent, toolRows } from './bench.mjs';
import { kimi, leaveLogin } from './drivers/kimi.mjs';
import { COMPLETED, expectToGoOn, STOPPED, textsOf } from './scenarios/steps.mjs';

const { tools } = kimi;
const LONG = `echo ${'a long way to go '.repeat(5)}`;
const REJECT = { onApproval: () => ({ allow: false, reason: 'Not this one.' }) };
const actions = (events) => ofType(events, 'approval').map(({ action }) => action);
const failure = (kind, words) => ({ failure: { kind, message: expect.stringContaining(words) } });

/** Only in a git repository does Kimi edit without a permission request. */
const inRepository = {
  ...kimi,
  profile(world) {
    execFileSync('git', ['init', '-q'], { cwd: world.sandbox.workspace, env: world.sandbox.env });
    return kimi.profile(world);
  },
};

describe('Kimi Code in a repository', () => {
  const shared = sharedAgent(inRepository);

  it('asks before it appends to a file, and tells the model why not', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('list.txt', '\uFEFFone\r\n');
    bench.model.script('add a line', [{ tool: call('Write', { path: 'list.txt', content: 'two', mode: 'append' }) }]);
    const { events, tools: rows } = await agent.turn('add a line', REJECT);

    expect(actions(events)[0].edits[0].apply('\uFEFFone\r\n')).toBe('\uFEFFone\r\ntwo');
    expect(rows).toMatchObject([{ kind: 'edit', paths: [file], status: 'rejected' }]);
    expect(await readFile(file, 'utf8')).toBe('\uFEFFone\r\n');
    expect(textsOf(bench.lastRequest(), 'tool').at(-1)).toContain('Not this one.');
  });

  it('leaves alone a file that it would garble', async () => {
    const { bench, agent } = await shared();
    const bytes = Buffer.from('caf\xe9 two\n', 'latin1');
    const file = await bench.file('latin.txt', bytes);
    bench.model.script('edit the old file', [{ tool: tools.edit(file, 'two', '2') }]);
    const { tools: rows } = await agent.turn('edit the old file');
    expect(rows).toMatchObject([{ status: 'failed', output: expect.stringContaining('not UTF-8') }]);
    expect(await readFile(file)).toEqual(bytes);
  });

  it("shows all of a command, with its folder and its exit code, also a sub-agent's", async () => {
    const { bench, agent } = await shared();
    const cwd = path.dirname(await bench.file('below/file.txt', ''));
    const tool = call('Bash', { command: `${LONG}; exit 3`, cwd });
    const file = await bench.file('by-a-helper.txt');
    bench.model.script('be thorough', [{ tool }, ...tools.delegate('help out')]);
    bench.model.script('help out', [{ tool }, { tool: tools.write(file, 'x') }, { text: 'Helped.' }]);
    const { events, tools: rows } = await agent.turn('be thorough');

    const command = { kind: 'command', command: `cd '${cwd}' && ${LONG}; exit 3` };
    expect(actions(events)).toMatchObject([command, command, { kind: 'edit' }]);
    const ran = { status: 'failed', exitCode: 3 };
    const parent = rows[1].id;
    expect(rows).toMatchObject([ran, { kind: 'agent' }, { ...ran, parent }, { paths: [file], parent }]);
    expect(ofType(events, 'approval').map(({ toolId }) => toolId)).toEqual([0, 2, 3].map((index) => rows[index].id));
    expect(ofType(events, 'usage').reduce((sum, { usage }) => sum + usage.output, 0)).toBe(6 * 20);
    expect(ofType(events, 'limits')).toMatchObject([{ context: { used: 120 } }]);
  });

  it('asks before a sub-agent reads outside, views an image there or fetches, and lets what is allowed run', async () => {
    const { bench, agent } = await shared();
    const far = await bench.file('../far/note.txt', 'A far note.\n');
    const look = (file) => ({ tool: call('ReadMediaFile', { path: file }) });
    const steps = [
      { tool: tools.read(far) },
      look(far),
      look(await bench.file('near.txt', 'x')),
      { tool: tools.fetch(bench.model.url) },
    ];
    bench.model.script('send a scout', tools.delegate('scout around'));
    bench.model.script('scout around', steps);
    const { events, tools: rows } = await agent.turn('send a scout');

    const read = { kind: 'read', paths: [far] };
    expect(actions(events)).toMatchObject([read, read, { kind: 'other', title: `Fetch ${bench.model.url}` }]);
    // Kimi's own objections show that the calls went on.
    expect(rows.slice(1).map(({ output }) => output)).toEqual(
      [/A far note/, /text/, /text/, /private/].map((words) => expect.stringMatching(words)),
    );
  });

  it('never shows one command for another when two sub-agents ask in the same words', async () => {
    const { bench, agent } = await shared();
    const names = ['left', 'right'];
    for (const name of names) {
      bench.model.script(`go ${name}`, [{ tool: { ...tools.shell(`${LONG}; touch ${name}`), id: 'same' } }]);
    }
    bench.model.script('split up', [{ tool: names.map((name) => tools.delegate(`go ${name}`)[0].tool) }]);
    const onApproval = ({ action }) => ({ allow: !action.command.includes('touch right'), reason: 'No.' });
    const { end, events } = await agent.turn('split up', { onApproval });

    expect(end).toEqual(COMPLETED);
    expect(actions(events)).toHaveLength(2);
    expect(JSON.stringify(actions(events))).toContain('touch left');
    expect(existsSync(await bench.file('right'))).toBe(false);
  });

  it("puts several questions at once, and passes on an answer in the user's own words", async () => {
    const { bench, agent } = await shared();
    const options = [{ label: 'Tea', description: 'Hot' }, { label: 'Milk' }];
    const questions = [
      { question: 'First?', options },
      { question: 'Then?', options, multi_select: true },
    ];
    bench.model.script('take my order', [{ tool: call('AskUserQuestion', { questions }) }]);
    bench.model.script('Only water', [{ text: 'Water it is.' }]);

    const first = agent.send('take my order');
    const asked = await first.next('question');
    expect(asked.questions).toMatchObject([
      { text: 'First?', multiple: false, options: [{ label: 'Tea', detail: 'Hot' }, { label: 'Milk' }] },
      { text: 'Then?', multiple: true },
    ]);
    agent.connection.answer(asked.id, [['Milk'], ['Tea', 'Milk']]);
    await first.done();
    expect(textsOf(bench.lastRequest(), 'tool').at(-1)).toMatch(/First\?":"Milk".*Then\?":"Tea, Milk"/);

    const second = agent.send('take my order');
    agent.connection.answer((await second.next('question')).id, [['Only water'], ['Tea']]);
    expect(await second.done()).toMatchObject({ end: COMPLETED, text: 'Water it is.' });
  });

  it('ends the turn at a rejected plan, and lets the user choose between approaches', async () => {
    const { bench, agent } = await shared();
    bench.model.script('think first', [...tools.plan('# Rough'), { text: 'Went on.' }]);
    const rejected = await agent.turn('think first', REJECT);
    expect(rejected).toMatchObject({ end: COMPLETED, text: '' });
    expect(rejected.tools).toEqual([]);

    const exit = call('ExitPlanMode', { options: [{ label: 'Quick' }, { label: 'Careful' }] });
    bench.model.script('think again', [...tools.plan('# Two ways').slice(0, -1), { tool: exit }]);
    const turn = agent.send('think again');
    agent.connection.answer((await turn.next('question')).id, [['Careful']]);
    expect(actions((await turn.done()).events)).toEqual([{ kind: 'plan', text: '# Two ways' }]);
    expect(textsOf(bench.lastRequest(), 'tool').at(-1)).toContain('Selected approach: Careful');
  });

  it('tells of each retry while it waits, and can be stopped then', async () => {
    const { bench, agent } = await shared();
    bench.model.script('keep trying', [{ error: { status: 500, message: 'Out to lunch' } }]);
    const turn = agent.send('keep trying');
    expect(await turn.next('retry')).toMatchObject({ attempt: 1, reason: 'Out to lunch' });
    agent.connection.interrupt();
    expect((await turn.done()).end).toEqual(STOPPED);
    await expectToGoOn(bench, agent);
  });

  it("has a sub-agent's last words before the end of its call, and the answer after it in one piece", async () => {
    const { bench, agent } = await shared();
    bench.model.script('send for it', [
      ...tools.delegate('fetch a word'),
      { text: 'The word has come back.', delayMs: 60 },
    ]);
    bench.model.script('fetch a word', [{ text: 'Petrichor.' }]);
    const { events } = await agent.turn('send for it');
    const shown = events.filter(({ type }) => type === 'text' || type === 'tool-end');
    const [words, end, ...answer] = shown;
    expect([words, end]).toMatchObject([{ delta: 'Petrichor.', parent: end.id }, { type: 'tool-end' }]);
    expect([joined(answer, 'text'), new Set(answer.map(({ id }) => id)).size]).toEqual(['The word has come back.', 1]);
  });

  it('takes a prompt at once after one that was stopped before it was sent', async () => {
    const { agent } = await shared();
    const next = async () => {
      // Without the pause that `done` would add.
      while (agent.events.at(-1).type !== 'turn-end') await new Promise(setImmediate);
      return agent.turn('and now?');
    };
    agent.send('never mind');
    agent.connection.interrupt();
    expect(await next()).toMatchObject({ end: COMPLETED, text: 'OK' });
  });

  it('tells how a compaction went, which Kimi leaves to the background, and can stop one', async () => {
    const { bench, agent } = await shared();
    await expectToGoOn(bench, agent);
    const { events } = await agent.turn('/compact keep the names');
    expect([ofType(events, 'notice').length, ofType(events, 'limits').length]).toEqual([1, 1]);
    const { prompt } = bench.model.requests.at(-1);
    expect(prompt).toContain('keep the names');

    await expectToGoOn(bench, agent);
    bench.model.script(prompt, [{ error: { status: 401, message: 'No summary today' } }]);
    expect((await agent.turn('/compact keep the names')).end.error.message).toContain('could not compact');

    const from = bench.model.requests.length;
    bench.model.script(prompt, [{ text: 'word '.repeat(1000), delayMs: 100 }]);
    const slow = agent.send('/compact keep the names');
    await eventually(() => bench.model.requests.length > from, 'the request for a summary');
    agent.connection.interrupt();
    expect((await slow.done(10_000)).end).toEqual(STOPPED);
    await expectToGoOn(bench, agent);
  });

  it('answers a command of its own without a model call', async () => {
    const { bench, agent } = await shared();
    const count = bench.model.requests.length;
    const { end, text, events } = await agent.turn('/status');
    expect([end, ofType(events, 'notice'), bench.model.requests.length]).toEqual([COMPLETED, [], count]);
    expect(text).toContain(agent.thread());
  });

  it('asks, fails and stops in a turn that it began by itself', async () => {
    const { bench, agent } = await shared();
    await bench.file('wait.cjs', "setInterval(() => require('fs').existsSync(process.argv[2]) && process.exit(), 20);");
    async function wake(name, steps) {
      const tool = call('Bash', { command: `node wait.cjs ${name}`, run_in_background: true, description: name });
      bench.model.script(`wait for ${name}`, [{ tool }]);
      bench.model.script(`${name} completed`, steps);
      await agent.turn(`wait for ${name}`);
      const from = agent.events.length;
      await bench.file(name, '');
      return () => agent.events.slice(from);
    }
    const endOf = (seen) => eventually(() => ofType(seen(), 'turn-end')[0], 'the end of its turn', 30_000);

    const failing = await wake('dawn', [
      { text: 'Up.', tool: tools.shell(LONG) },
      { error: { status: 400, message: 'No more' } },
    ]);
    expect(await endOf(failing)).toMatchObject({ status: 'failed', error: failure('provider', 'No more').failure });
    expect([joined(failing(), 'text'), actions(failing())]).toEqual(['Up.', [{ kind: 'command', command: LONG }]]);
    expect(toolRows(failing())).toMatchObject([{ status: 'completed', output: expect.stringContaining('way to go') }]);

    const pidFile = await bench.file('pid.txt', '');
    await bench.file(
      'hold.cjs',
      "require('fs').writeFileSync('pid.txt', `${process.pid}`); setTimeout(() => {}, 2e5);",
    );
    const holding = await wake('dusk', [{ tool: tools.shell('node hold.cjs') }]);
    const pid = await eventually(async () => Number(await readFile(pidFile, 'utf8')), 'the command', 30_000);
    agent.connection.interrupt();
    expect(await endOf(holding)).toEqual(STOPPED);
    await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
    await expectToGoOn(bench, agent);
  });

  it('asks for a sub-agent that works on between turns', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('late.txt');
    const { promise: later, resolve } = Promise.withResolvers();
    const delegate = call('Agent', { prompt: 'work late', description: 'Late', run_in_background: true });
    bench.model.script('leave it running', [{ tool: delegate }]);
    bench.model.script('work late', [() => later, { text: 'Written.' }]);
    expect((await agent.turn('leave it running')).end).toEqual(COMPLETED);

    const from = agent.events.length;
    const seen = () => agent.events.slice(from);
    resolve({ tool: tools.write(file, 'late') });
    const answered = () => ofType(seen(), 'text').some(({ parent }) => !parent) && seen().at(-1).type === 'turn-end';
    await eventually(answered, 'the main agent to hear of it', 30_000);
    expect(actions(seen())).toMatchObject([{ kind: 'edit', edits: [{ path: file }] }]);
    expect(await readFile(file, 'utf8')).toBe('late');
  });
});

describe("Kimi Code's setup", () => {
  it("gives a resumed conversation the profile's prompt, tools, folders and server as they are now", async () => {
    const bench = await createBench(kimi);
    const { workspace, root } = bench.sandbox;
    await bench.file('AGENTS.md', 'Rule of the first folder.');
    const other = path.dirname(await bench.file(path.join(root, 'other', 'AGENTS.md'), 'Rule of the second folder.'));
    await bench.file('.mcp.json', JSON.stringify({ mcpServers: { far: { command: 'node', cwd: '..' } } }));
    bench.host.env.KIMI_MODEL_API_KEY = 'inherited-key';
    const first = await bench.start({
      provider: { baseUrl: `${bench.model.url}/v1`, api: 'anthropic-messages' },
      systemPrompt: 'You are an egret.',
      tools: { web: false },
      projectConfig: true,
    });
    bench.model.script('delegate', tools.delegate('look it up'));
    const { end, events } = await first.turn('delegate');
    expect(end).toEqual(COMPLETED);
    expect(ofType(events, 'notice')).toMatchObject([{ text: expect.stringContaining('"far"') }]);
    expect(bench.lastRequest()).toMatchObject({ api: 'anthropic-messages', key: 'none' });
    expect(bench.lastRequest().system).toMatch(/^You are an egret\.[^]*Rule of the first folder/);
    expect(bench.model.requests).toHaveLength(3);
    expect(bench.model.requests.flatMap((request) => request.tools)).not.toContain('FetchURL');
    await first.connection.close();

    const provider = { ...bench.profile.provider, api: 'openai-responses' };
    const second = await bench.start({ provider, resume: first.thread(), folders: [workspace, other] });
    const made = path.join(other, 'made.txt');
    bench.model.script('write over there', [{ tool: tools.write(made, 'x') }]);
    expect(actions((await second.turn('write over there')).events)).toMatchObject([{ edits: [{ path: made }] }]);
    const { api, key, system, tools: offered } = bench.lastRequest();
    expect([second.connection.resumed, api, key, existsSync(made)]).toEqual([true, provider.api, TEST_KEY, true]);
    expect(system).toMatch(/^You are Kimi[^]*Rule of the first folder[^]*Rule of the second folder/);
    expect(offered).toContain('FetchURL');
    await second.connection.setEffort('off');
    await expectToGoOn(bench, second);
  });

  it("uses the user's own login and models, says who pays, and leaves their config as it is", async () => {
    const bench = await createBench(kimi);
    const home = path.join(bench.sandbox.home, '.kimi-code');
    await leaveLogin(home, `${bench.model.url}/v1`);
    const config = await readFile(path.join(home, 'config.toml'), 'utf8');
    Object.assign(bench.host.env, {
      KIMI_MODEL_NAME: 'inherited',
      KIMI_MODEL_API_KEY: 'inherited-key',
      KIMI_MODEL_BASE_URL: `${bench.model.url}/v1`,
    });
    const agent = await bench.start({ home: 'user', provider: undefined, model: undefined, instructions: 'Be brief.' });
    const { connection } = agent;

    expect(ofType((await agent.turn('hello')).events, 'notice')[0].text).toContain(
      'bills the key in KIMI_MODEL_API_KEY',
    );
    expect([bench.lastRequest().key, (await connection.login()).payer]).toEqual(['inherited-key', 'key']);
    const far = await bench.file('../far.txt', 'Far.\n');
    bench.model.script('roam', [{ tool: tools.read(far) }, { tool: tools.fetch(bench.model.url) }]);
    const asked = actions((await agent.turn('roam', REJECT)).events).map(({ kind }) => kind);
    // Hitch adds no hook to the user's config, so the fetch does not ask.
    expect(asked).toEqual(['read']);
    await expect(connection.setModel('absent')).rejects.toMatchObject(failure('bad-profile', '"absent"'));
    await connection.setModel('kimi-code/two');
    await connection.setEffort('low');
    expect(await connection.models()).toMatchObject([
      { id: 'kimi-code/one' },
      { id: 'kimi-code/two', efforts: ['off', 'low', 'high', 'max'] },
      { id: 'inherited' },
    ]);

    const message = "You've reached your usage limit for this billing cycle";
    bench.model.script('use it all up', [{ error: { status: 403, message } }]);
    expect((await agent.turn('use it all up')).end.error).toMatchObject(failure('rate-limited', message).failure);
    expect(bench.lastRequest()).toMatchObject({ model: 'two', body: { thinking: { effort: 'low' } } });
    expect(bench.lastRequest().system).toMatch(/Be brief\.$/);
    expect([bench.lastRequest().key, (await connection.login()).payer]).toEqual(['dummy-login', 'subscription']);
    expect(await readFile(path.join(home, 'config.toml'), 'utf8')).toBe(config);

    await rm(path.join(home, 'credentials'), { recursive: true });
    const { error } = (await agent.turn('signed out meanwhile')).end;
    expect(error).toMatchObject({ kind: 'signed-out', fixes: [{ action: 'sign-in', harness: 'kimi' }] });
    expect(await connection.login()).toEqual({ state: 'signed-out' });
  });

  it('refuses a provider without a model, and a folder that the user has told Kimi to trust', async () => {
    const bench = await createBench(kimi);
    await expect(bench.start({ model: undefined })).rejects.toMatchObject(failure('bad-profile', 'needs a "model"'));
    const key = createHash('sha256').update(bench.sandbox.workspace).digest('hex').slice(0, 12);
    await bench.file(path.join(bench.sandbox.home, '.kimi-code/workspace-trust', `wd_workspace_${key}`), '{}');
    const refused = bench.start({ home: 'user', projectConfig: false });
    await expect(refused).rejects.toMatchObject(failure('bad-profile', '"projectConfig"'));
  });

  it('says so when it dies of an old Node', async () => {
    const bench = await createBench(kimi);
    // The end of what version 2.1.0 prints on Node 20.
    const output = `SyntaxError: The requested module 'node:zlib' does not provide an export named 'createZstdDecompress'\n\nNode.js v20.20.2`;
    const script = await bench.file('old.cjs', `console.error(${JSON.stringify(output)}); process.exit(1);`);
    const started = bench.start({ command: [process.execPath, script] });
    await expect(started).rejects.toMatchObject(
      failure('too-old', 'Node.js 22.19.0 or later, and was started with 20'),
    );
  });
});
