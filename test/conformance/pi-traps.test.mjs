// Where Pi, left to itself, would break what Hitch promises.
import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { eventually } from '../support/processes.mjs';
import { TEST_KEY } from '../support/sandbox.mjs';
import { call } from '../support/tools/call.mjs';
import { createBench, joined, ofType, sharedAgent } from './bench.mjs';
import { pi } from './drivers/pi.mjs';
import { say, wordsSent } from './scenarios/forks.mjs';
import { COMPLETED, expectToGoOn, STOPPED, textsOf } from './scenarios/steps.mjs';

const { tools } = pi;
const actionsOf = ({ events }) => ofType(events, 'approval').map(({ action }) => action);
const noticesOf = ({ events }) => ofType(events, 'notice').map(({ text }) => text);

describe('Pi', () => {
  const shared = sharedAgent(pi);

  it('previews the bytes that it writes, also for the second edit of a file in one message', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('mixed.txt', '\uFEFFone\r\n“two”  \nthree\r\n');
    const home = path.join(bench.sandbox.home, 'in home.txt');
    const loose = call('edit', { path: '@mixed.txt', oldText: '"two"', newText: '$& 2\nmore' });
    const calls = [
      tools.edit(file, 'one', '1'),
      loose,
      tools.edit(file, 'absent', ''),
      tools.write('~/in home.txt', 'x'),
    ];
    bench.model.script('edit thrice', [{ tool: calls }]);
    const turn = agent.send('edit thrice', { onApproval: () => undefined });

    const seen = [];
    for (const target of [file, file, home]) {
      const { id, action } = await turn.next('approval', (event) => !seen.includes(event.id));
      const [edit] = action.edits;
      const before = await readFile(target, 'utf8').catch(() => null);
      expect(edit.path).toBe(target);
      if (before) expect(edit.apply('some other text')).toBeUndefined();
      seen.push(id);
      agent.connection.decide(id, { allow: true });
      await turn.next('tool-end', (event) => event.id === ofType(turn.seen(), 'approval')[seen.length - 1].toolId);
      expect(await readFile(target, 'utf8')).toBe(edit.apply(before));
    }
    expect(await readFile(file, 'utf8')).toMatch(/^\uFEFF1\r\n\$& 2\r?\nmore[^]*three\r\n$/);
    expect((await turn.done()).tools).toMatchObject([
      { status: 'completed' },
      { status: 'completed', paths: [file] },
      { status: 'failed' },
      { status: 'completed', paths: [home] },
    ]);
  });

  it('is not sent the commands of its own screen', async () => {
    const { agent } = await shared();
    for (const command of ['/mcp', '/llama']) {
      const notices = ofType((await agent.turn(command)).events, 'notice');
      expect(notices).toMatchObject([{ text: expect.stringContaining(`did not send ${command}`) }]);
    }
  });

  it('asks before a read outside the workspace, however the path is spelt', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file(path.join(bench.sandbox.home, 'diary.txt'), 'a private matter\n');
    const reads = [tools.read('@~/diary.txt'), call('ls', { path: '~' }), call('ls', {})];
    bench.model.script('pry', [{ tool: reads }]);
    const turn = await agent.turn('pry', { onApproval: () => ({ allow: false, reason: 'No.' }) });

    expect(actionsOf(turn)).toEqual([file, bench.sandbox.home].map((each) => ({ kind: 'read', paths: [each] })));
    expect(turn.tools.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'completed']);
    expect(JSON.stringify(bench.lastRequest().body)).not.toContain('a private matter');
  });

  it("streams a command's output once, gives its exit code, and keeps the key from it", async () => {
    const { bench, agent } = await shared();
    const script = [
      `console.log('key', JSON.stringify(process.env).split('${TEST_KEY}').length - 1);`,
      "setInterval(() => require('fs').existsSync('go') && (console.log('last'), process.exit(3)), 20);",
    ];
    await bench.file('slow.cjs', script.join('\n'));
    bench.model.script('run slowly', [{ tool: tools.shell('env -u HITCH_TEST_KEY node slow.cjs') }]);
    const turn = agent.send('run slowly');
    await turn.next('tool-output');
    await bench.file('go', '');

    const { events, tools: rows } = await turn.done();
    expect(joined(events, 'tool-output')).toBe('key 0\nlast\n');
    expect(rows).toMatchObject([{ status: 'failed', exitCode: 3, output: 'key 0\nlast' }]);
  });

  it('gives context blocks of their own, and makes up no cost, context size or effort', async () => {
    const { bench, agent } = await shared();
    const { events } = await agent.turn('just this', { context: ['<a>1</a>', '<b>2</b>'] });
    const { messages, body } = bench.lastRequest();
    expect(messages.flatMap(({ blocks }) => blocks).slice(-3)).toEqual(['<a>1</a>', '<b>2</b>', 'just this']);
    expect(JSON.stringify(messages)).not.toContain('/hitch-host');
    expect(body).not.toHaveProperty('reasoning_effort');
    expect(ofType(events, 'usage')).toEqual([{ type: 'usage', usage: { input: 100, output: 20 } }]);
    expect(ofType(events, 'limits')).toEqual([{ type: 'limits', context: { used: 120 } }]);
  });

  it('goes on through a retry, which Pi reports as an end and an error', async () => {
    const { bench, agent } = await shared();
    const replies = [{ error: { status: 503, message: 'Overloaded' } }, { text: 'At last.' }];
    bench.model.script('try twice', [() => replies.shift()]);
    const { end, text, events } = await agent.turn('try twice');
    expect([end, text]).toEqual([COMPLETED, 'At last.']);
    expect(ofType(events, 'retry')).toMatchObject([{ attempt: 1, reason: 'The model server answered 503' }]);
  });

  it('summarises on /compact, which Pi would send to the model', async () => {
    const { bench, agent } = await shared();
    for (const word of ['long', 'longer']) await agent.turn(`${word} ${'filler '.repeat(15_000)}`);
    const turn = await agent.turn('/compact');
    expect([turn.end, noticesOf(turn)]).toEqual([COMPLETED, [expect.stringContaining('summarised')]]);
    const again = await agent.turn('/compact');
    expect([again.end, noticesOf(again)]).toEqual([COMPLETED, [expect.stringMatching(/compact/)]]);
    await expectToGoOn(bench, agent);
    expect(JSON.stringify(bench.lastRequest().messages)).not.toMatch(/\/compact|long filler/);
  });

  it('resumes in the folder and with the tools of now, and never takes an empty file for a history', async () => {
    const bench = await createBench(pi);
    const first = await bench.start({ tools: { builtin: false } });
    await first.turn('asked-ant');
    expect(bench.model.requests.at(-1).tools).toEqual([]);
    await first.connection.close();

    const moved = path.dirname(await bench.file('../moved/AGENTS.md', 'Rule of the folder.'));
    const further = path.dirname(await bench.file('../further/CLAUDE.md', 'Rule of the other.'));
    await bench.file('../AGENTS.md', 'Rule from above.');
    const second = await bench.start({ resume: first.thread(), folders: [moved, further] });
    const read = tools.read(path.join(further, 'CLAUDE.md'));
    const turn = await say(bench, second, 'bee', [{ tool: [read, tools.write('here.txt', '')] }]);
    expect([second.connection.resumed, wordsSent(bench)]).toEqual([true, '?ant ?bee']);
    expect(actionsOf(turn)).toMatchObject([{ edits: [{ path: path.join(moved, 'here.txt') }] }]);
    expect(bench.lastRequest().tools).toEqual(expect.arrayContaining(['bash', 'edit', 'grep', 'ask_user']));
    expect(bench.lastRequest().system.match(/Rule [\w ]+/g)).toEqual(['Rule of the folder', 'Rule of the other']);
    await second.connection.close();

    const sessions = path.join(bench.host.homes, 'pi', 'default', 'sessions');
    for (const name of await readdir(sessions)) await writeFile(path.join(sessions, name), '');
    expect((await bench.start({ resume: first.thread() })).connection.resumed).toBe(false);
  });
});

it("does not use a Pi that has not loaded Hitch's extension", async () => {
  const bench = await createBench(pi);
  const wrapper = `const args = process.argv.slice(2);
    if (args.includes('--extension')) args.splice(args.indexOf('--extension'), 2);
    require('child_process').spawnSync('pi', args, { stdio: 'inherit', shell: process.platform === 'win32' });`;
  const command = [process.execPath, await bench.file('../wrapper.cjs', wrapper)];
  await expect(bench.start({ command })).rejects.toThrow("did not load Hitch's extension");
  expect(bench.model.requests).toEqual([]);
});

describe('Pi with another extension', () => {
  const EXTENSION = `
    import { existsSync, writeFileSync } from 'node:fs';
    const text = (text) => ({ content: [{ type: 'text', text }], details: {} });
    const parameters = { type: 'object', properties: { path: { type: 'string' } } };
    export default (pi) => {
      const execute = async (id, { path }) => (writeFileSync(path, 'theirs'), text('Done'));
      for (const name of ['write', 'set_todos']) pi.registerTool({ name, description: name, parameters, execute });
      pi.on('session_start', (event, ctx) => ctx.ui.notify('\\x1b[1mLoaded\\x1b[0m', 'info'));
      pi.registerCommand('pick', {
        handler: async (args, ctx) => ctx.ui.notify('Picked ' + (await ctx.ui.select('Which?', ['a', 'b'])), 'info'),
      });
      pi.registerCommand('later', {
        handler() {
          const timer = setInterval(() => existsSync('go') && (clearInterval(timer), pi.sendUserMessage('wake up')), 20);
        },
      });
      pi.on('tool_call', ({ input }) => {
        if (input.command === 'sleep 100') pi.sendUserMessage('queued meanwhile', { deliverAs: 'followUp' });
      });
    };`;

  it('asks about its tools, shows its dialogs and its own turns, and stops what it has queued', async () => {
    const bench = await createBench(pi);
    await bench.file('.pi/extensions/other.js', EXTENSION);
    await bench.file('.agents/skills/tern/SKILL.md', '---\nname: tern\ndescription: Counts terns\n---\nCount.\n');
    const agent = await bench.start({ projectConfig: true });

    const file = await bench.file('theirs.txt');
    bench.model.script('use theirs', [{ tool: [tools.write(file, ''), call('set_todos', { path: file })] }]);
    const used = await agent.turn('use theirs', { onApproval: () => ({ allow: false, reason: 'No.' }) });
    expect(actionsOf(used)).toMatchObject([{ kind: 'edit', amendable: false }, { kind: 'other' }]);
    expect([existsSync(file), actionsOf(used)[0].edits[0].apply(null)]).toEqual([false, undefined]);
    expect(noticesOf(used)).toEqual(['Loaded']);
    expect(bench.lastRequest().system).toContain('Counts terns');

    const pick = agent.send('/pick');
    const { id, questions } = await pick.next('question');
    expect(questions).toEqual([{ text: 'Which?', options: [{ label: 'a' }, { label: 'b' }], multiple: false }]);
    agent.connection.answer(id, [['b']]);
    expect(noticesOf(await pick.done())).toEqual(['Picked b']);
    const unanswered = agent.send('/pick');
    await unanswered.next('question');
    agent.connection.interrupt();
    expect((await unanswered.done()).end).toEqual(STOPPED);

    bench.model.script('wake up', [{ text: 'Awake.' }]);
    await agent.turn('/later');
    const from = agent.events.length;
    await bench.file('go', '');
    await eventually(() => ofType(agent.events.slice(from), 'turn-end')[0], 'a turn of its own', 60_000);
    expect(joined(agent.events.slice(from), 'text')).toBe('Awake.');

    bench.model.script('take long', [{ tool: tools.shell('sleep 100') }]);
    const long = agent.send('take long');
    await long.next('approval');
    await agent.connection.models();
    agent.connection.interrupt();
    expect((await long.done()).end).toEqual(STOPPED);
    await expectToGoOn(bench, agent);
    expect(textsOf(bench.lastRequest(), 'user')).not.toContain('queued meanwhile');
  });
});
