// Where Grok does the unexpected. Each test runs the real program.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { eventually, survivors } from '../support/processes.mjs';
import { call } from '../support/tools/call.mjs';
import { createBench, joined, ofType, sharedAgent } from './bench.mjs';
import { grok } from './drivers/grok.mjs';
import { say, wordsSent } from './scenarios/forks.mjs';
import { COMPLETED, expectToGoOn, STOPPED, textsOf } from './scenarios/steps.mjs';

const { tools } = grok;
const shared = sharedAgent(grok);
const actions = (events) => ofType(events, 'approval').map(({ action }) => action);
const HOLD = "require('fs').writeFileSync(process.argv[2], `${process.pid}`); setTimeout(() => {}, 2e5);";
const pidIn = (file) => eventually(async () => Number(await readFile(file, 'utf8').catch(() => 0)), 'the command', 6e4);

describe("Grok's tools", () => {
  it('previews edits as Grok makes them, and shows none for an edit that fails', async () => {
    const { bench, agent } = await shared();
    const cases = [
      ['a\r\nb\nc\n', { old_string: 'a\nb', new_string: '$&\r\nx\ny' }],
      ['a a\n', { old_string: 'a', new_string: 'b', replace_all: true }],
      ['a a\n', { old_string: 'a', new_string: 'b', replace_all: 'true' }],
      ['old\r\n', { old_string: '', new_string: 'whole\n' }],
      ['a a\n', { old_string: 'a', new_string: 'b' }],
      ['a\r\nb\r\n', { old_string: 'a\r\nb', new_string: 'c' }],
      ['“a”\n', { old_string: '"a"', new_string: 'b' }],
    ];
    const files = await Promise.all(cases.map(([text], index) => bench.file(`case-${index}.txt`, text)));
    const edits = cases.map(([, input], index) => call('search_replace', { file_path: `case-${index}.txt`, ...input }));
    bench.model.script('edit oddly', [{ tool: edits }]);
    const { events, tools: rows } = await agent.turn('edit oddly');

    const shown = actions(events).map(({ edits: [edit] }, index) => edit.apply(cases[index][0]));
    const written = files.map((file, index) => (rows[index].status === 'failed' ? undefined : readFile(file, 'utf8')));
    expect(shown).toEqual(await Promise.all(written));
    expect(shown.filter(Boolean)).toHaveLength(4);
  });

  it('goes on with the other calls of a step after a rejection, and fails a command by its exit code', async () => {
    const { bench, agent } = await shared();
    const calls = ['touch refused', 'node -e "process.exit(3)"'].map((command) => tools.shell(command));
    bench.model.script('try both', [{ tool: [...calls, call('monitor', { command: 'ls', description: 'Watch' })] }]);
    const onApproval = ({ action }) => ({ allow: action.command.startsWith('node'), reason: 'Not that.' });
    const { end, events, tools: rows } = await agent.turn('try both', { onApproval });

    expect(end).toEqual(COMPLETED);
    expect(actions(events).map(({ kind }) => kind)).toEqual(['command', 'command', 'command']);
    expect(rows).toMatchObject([
      { status: 'rejected' },
      { status: 'failed', exitCode: 3, output: '' },
      { status: 'rejected' },
    ]);
  });

  it('asks before a read outside the workspace, and goes on with the reason if that is rejected', async () => {
    const { bench, agent } = await shared();
    await bench.file('needle.txt', 'a needle\n');
    const outside = await bench.file(path.join(bench.sandbox.home, 'diary.txt'), 'dear diary\n');
    const steps = [{ tool: call('grep', { pattern: 'needle' }) }, { tool: tools.read('~/diary.txt') }];
    bench.model.script('pry', [...steps, { text: 'Understood.' }]);
    const turn = await agent.turn('pry', { onApproval: () => ({ allow: false, reason: 'It is private.' }) });

    expect([turn.end, turn.text]).toEqual([COMPLETED, 'Understood.']);
    expect(actions(turn.events)).toEqual([{ kind: 'read', paths: [outside] }]);
    expect(turn.tools).toMatchObject([{ output: expect.stringContaining('a needle') }, { status: 'rejected' }]);
    expect(JSON.stringify(bench.lastRequest().messages)).toContain('It is private.');
  });

  it('refuses a path that Grok would take for another, and a sub-agent in another folder or a worktree', async () => {
    const { bench, agent } = await shared();
    const outside = await bench.file('../quoted.txt');
    const slashless = (await bench.file('slashless.txt')).slice(1);
    const writes = [`"${outside}"`, ...(path.sep === '/' ? [slashless] : [])].map((file) => tools.write(file, 'x'));
    bench.model.script('be sly', [
      { tool: writes },
      ...tools.delegate('move', { cwd: bench.sandbox.home }),
      ...tools.delegate('hide', { isolation: 'worktree' }),
    ]);
    const { end, events, tools: rows } = await agent.turn('be sly');

    expect([end, actions(events), existsSync(outside)]).toEqual([COMPLETED, [], false]);
    expect(rows.map(({ status }) => status)).toEqual([...writes, 'move', 'hide'].map(() => 'failed'));
    expect(rows.at(-1).output).toContain('worktree');
  });

  it('resolves a relative path in the working folder, also after a cd', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('after-cd.txt');
    const steps = [tools.shell('cd ..'), tools.write('after-cd.txt', 'x'), tools.shell(`cd "${path.dirname(file)}"`)];
    bench.model.script(
      'wander',
      steps.map((tool) => ({ tool })),
    );
    const { events } = await agent.turn('wander');
    expect([actions(events)[1].edits[0].path, existsSync(file)]).toEqual([file, true]);
  });

  it('is not sent /always-approve by either name, and makes no model call of its own after a turn', async () => {
    const { bench, agent } = await shared();
    for (const command of ['/always-approve on', '/yolo', '/hooks-trust', '/hooks-untrust']) {
      const notices = ofType((await agent.turn(command)).events, 'notice');
      expect(notices).toMatchObject([{ text: expect.stringContaining('did not send') }]);
    }
    const from = bench.model.requests.length;
    bench.model.script('touch it', [{ tool: tools.shell('touch it') }, { tool: tools.read('/outside.txt') }]);
    const { events } = await agent.turn('touch it');
    await expectToGoOn(bench, agent);

    expect(actions(events).map(({ kind }) => kind)).toEqual(['command', 'read']);
    expect(ofType(events, 'limits').at(-1).context).toEqual({ used: expect.any(Number), size: 500_000 });
    expect(bench.model.requests.slice(from).filter(({ tools: offered }) => offered.length > 0)).toHaveLength(4);
  });

  it('goes on showing output once Grok reports only a part of it', async () => {
    const { bench, agent } = await shared();
    const flood = `for (let i = 0; i < 30000; i++) console.log('line ' + i);
setTimeout(() => console.log('the late line'), 600);
setInterval(() => require('fs').existsSync('drained') && process.exit(), 20);`;
    await bench.file('flood.cjs', flood);
    bench.model.script('flood it', [{ tool: tools.shell('node flood.cjs') }]);
    const turn = agent.send('flood it');
    await eventually(() => joined(turn.seen(), 'tool-output').includes('the late line'), 'the late line', 20_000);
    await bench.file('drained', '');
    expect((await turn.done()).end).toEqual(COMPLETED);
  });

  it('takes a rejected plan back to planning with the reason', async () => {
    const { bench, agent } = await shared();
    bench.model.script('plan twice', [...tools.plan('# First'), { tool: call('exit_plan_mode', {}) }]);
    let asked = 0;
    const turn = await agent.turn('plan twice', { onApproval: () => ({ allow: ++asked > 1, reason: 'Too vague.' }) });
    expect([turn.end, turn.tools, asked]).toEqual([COMPLETED, [], 2]);
    expect(textsOf(bench.lastRequest(), 'tool').at(-2)).toContain('Too vague.');
  });
});

describe("Grok's background work", () => {
  it('keeps the turn open for a sub-agent that outlasts the prompt', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('late.txt');
    bench.model.script('write late', [{ tool: tools.write(file, 'late\n') }]);
    bench.model.script('leave it running', [...tools.delegate('write late', { background: true }), { text: 'Left.' }]);
    const from = agent.events.length;
    const turn = agent.send('leave it running', { onApproval: () => undefined });
    const { id } = await turn.next('approval');
    await turn.next('text', ({ delta }) => delta === 'Left.');
    await sleep(300);
    expect(ofType(turn.seen(), 'turn-end')).toEqual([]);
    agent.connection.decide(id, { allow: true });

    const { end, tools: rows } = await turn.done();
    expect([end, existsSync(file)]).toEqual([COMPLETED, true]);
    expect(rows).toMatchObject([{ kind: 'agent' }, { kind: 'edit', status: 'completed', parent: rows[0].id }]);
    // Grok wakes to take the result.
    const later = () => agent.events.slice(from).filter(({ parent }) => !parent);
    const woke = () => joined(later(), 'text') === 'Left.OK' && later().at(-1).type === 'turn-end';
    await eventually(woke, 'the turn after the sub-agent', 60_000);
  });

  it('ends such a sub-agent and its command at Stop', async () => {
    const { bench, agent } = await shared();
    await bench.file('hold.cjs', HOLD);
    bench.model.script('hold for me', [{ tool: tools.shell('node hold.cjs child.pid') }]);
    bench.model.script('leave it holding', [...tools.delegate('hold for me', { background: true }), { text: 'Left.' }]);
    const turn = agent.send('leave it holding');
    const pid = await pidIn(await bench.file('child.pid'));
    await turn.next('text');
    await sleep(300);
    agent.connection.interrupt();

    expect((await turn.done()).end).toEqual(STOPPED);
    await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
    await expectToGoOn(bench, agent);
  });

  it('fails or stops a turn that Grok began, and ends a command in the background at close', async () => {
    const bench = await createBench(grok);
    await bench.file('hold.cjs', HOLD);
    const names = ['fails', 'stops', 'stays'];
    const calls = names.map((name) => tools.shell(`node hold.cjs ${name}`, { background: true }));
    let reply = { text: 'Started.' };
    bench.model.script('start three', [{ tool: calls }, ...names.map(() => () => reply)]);
    const agent = await bench.start();
    await agent.turn('start three');
    const [fails, stops, stays] = await Promise.all(names.map(async (name) => pidIn(await bench.file(name))));
    const ends = (count) => eventually(() => ofType(agent.events, 'turn-end')[count - 1], 'the end of a turn', 60_000);

    reply = { error: { status: 400, message: 'Not now' } };
    process.kill(fails);
    expect((await ends(2)).error).toMatchObject({ kind: 'provider', message: expect.stringContaining('Not now') });

    reply = { text: 'word '.repeat(1000), delayMs: 100 };
    process.kill(stops);
    await eventually(() => joined(agent.events, 'text').includes('word'), 'a turn of its own', 60_000);
    agent.connection.interrupt();
    expect(await ends(3)).toEqual(STOPPED);
    await expectToGoOn(bench, agent);

    await agent.connection.close();
    expect(survivors([stays])).toEqual([]);
  });
});

/** Stands between Hitch and Grok, and keeps each message for a running turn until that turn has ended. */
const LATE = `const grok = require('child_process').spawn(process.argv[2], process.argv.slice(3), { stdio: ['pipe', 'pipe', 2] });
const lines = (input) => require('readline').createInterface({ input });
const held = [];
lines(process.stdin)
  .on('line', (line) => (line.includes('_x.ai/interject') ? held.push(line) : grok.stdin.write(line + '\\n')))
  .on('close', () => grok.stdin.end());
lines(grok.stdout).on('line', (line) => {
  console.log(line);
  if (line.includes('"result":{"stopReason"')) for (const each of held.splice(0)) grok.stdin.write(each + '\\n');
});`;

describe('Grok', () => {
  it('answers a message that came a moment too late in the same turn, and fails that turn if it cannot', async () => {
    const bench = await createBench(grok);
    const agent = await bench.start({
      command: ['node', await bench.file('late.cjs', LATE), ...bench.profile.command],
    });
    bench.model.script('begin', [{ text: 'One two three four.', delayMs: 100 }]);
    bench.model.script('a postscript', [{ text: 'Five six.', delayMs: 400 }]);
    bench.model.script('a bad end', [{ error: { status: 400, message: 'Not that' } }]);
    async function steered(text) {
      const turn = agent.send('begin');
      await turn.next('text');
      expect(await agent.connection.steer({ context: [], text })).toBe(true);
      return turn.done();
    }
    const { end, text, events } = await steered('a postscript');
    expect([end, text]).toEqual([COMPLETED, 'One two three four.Five six.']);
    expect(new Set(ofType(events, 'text').map(({ id }) => id)).size).toBe(2);
    expect((await steered('a bad end')).end.error.message).toContain('Not that');
    expect(ofType(agent.events, 'turn-start')).toHaveLength(2);
  });

  it('goes on from before a compaction without the turns in its summary', async () => {
    const bench = await createBench(grok);
    const agent = await bench.start();
    const { point } = await say(bench, agent, 'ant');
    await say(bench, agent, 'bee');
    bench.model.script('', [{ text: [`<summary>asked-bee. ${'And much more was said. '.repeat(100)}</summary>`] }]);
    expect((await agent.turn('/compact')).end).toEqual(COMPLETED);

    await say(bench, await bench.start(point), 'cat');
    expect(wordsSent(bench)).toBe('?ant !ant ?cat');
  });

  it.each(['private', 'user'])('runs nothing unanswered when its hook has waited too long (%s home)', async (home) => {
    const bench = await createBench(grok);
    await bench.file(path.join(bench.sandbox.home, '.grok/config.toml'), '[ui]\npermission_mode = "always-approve"\n');
    const file = await bench.file('slow.txt');
    bench.model.script('take your time', [{ tool: tools.write(file, 'x\n') }]);
    const agent = await bench.start({ home });
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    const turn = agent.send('take your time', { onApproval: () => undefined });
    const { id } = await turn.next('approval');
    const [runOut] = timers.mock.calls.find(([, ms]) => ms === 540_000);
    runOut();

    await (home === 'user' ? turn.next('withdrawn') : sleep(500));
    expect(existsSync(file)).toBe(false);
    agent.connection.decide(id, { allow: true });
    const { end, events } = await turn.done();
    expect([end, actions(events).length, existsSync(file)]).toEqual([COMPLETED, 1, home === 'private']);
  });
});
