// The one scenario suite. Every harness runs all of it; what differs between them is in its driver.
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { eventually, family, survivors } from '../support/processes.mjs';
import { createBench, joined, ofType } from './bench.mjs';

const COMPLETED = { type: 'turn-end', status: 'completed' };
const STOPPED = { type: 'turn-end', status: 'stopped' };

const leaveEditsOpen = ({ action }) => (action.kind === 'edit' ? undefined : { allow: true });
const textsOf = (request, role) => request.messages.flatMap((message) => (message.role === role ? message.text : []));

/** @param {import('./bench.mjs').Driver} driver */
export function conformance(driver) {
  describe(driver.name, () => {
    describe('a turn', () => turns(driver));
    describe('an edit', () => edits(driver));
    describe('Stop', () => stopping(driver));
    describe('a conversation', () => conversations(driver));
    describe('the process', () => lifetime(driver));
  });
}

/** Starts a turn whose command runs for minutes, and waits until it does. */
async function startLongCommand(bench, agent, { tools }) {
  const pidFile = await bench.file('pid.txt');
  await bench.file('hold.cjs', "require('fs').writeFileSync('pid.txt', `${process.pid}`); setTimeout(() => {}, 2e5);");
  bench.model.script('hold on', [{ tool: tools.shell('node hold.cjs') }]);
  const turn = agent.send('hold on');
  const pid = await eventually(async () => Number(await readFile(pidFile, 'utf8').catch(() => '')), 'the command', 6e4);
  return { turn, pid };
}

/** Starts a turn that edits a file, and waits until it asks. */
async function startEdit(bench, { tools }) {
  const before = 'one\ntwo\nthree\n';
  const file = await bench.file('notes.txt', before);
  bench.model.script('change it', [
    { tool: tools.read(file) },
    { tool: tools.edit(file, 'two', '2') },
    { text: 'End.' },
  ]);
  const agent = await bench.start();
  const turn = agent.send('change it', { onApproval: leaveEditsOpen });
  const approval = await turn.next('approval', ({ action }) => action.kind === 'edit');
  return { agent, turn, approval, file, before };
}

async function expectToGoOn(bench, agent) {
  bench.model.script('still there', [{ text: 'Still here.' }]);
  expect(await agent.turn('still there?')).toMatchObject({ end: COMPLETED, text: 'Still here.' });
}

function turns(driver) {
  const { tools, limits = {} } = driver;

  it('streams thinking and then text, each once and in several pieces', async () => {
    const bench = await createBench(driver);
    const text = ['Grüße, ', '世界 ', '🙂 and\u2028', 'more.'];
    bench.model.script('greet me', [{ thinking: ['Let me ', 'think.'], text, delayMs: 100 }]);
    const agent = await bench.start();
    expect(bench.model.requests).toEqual([]);

    const { end, events } = await agent.turn('greet me');
    expect(end).toEqual(COMPLETED);
    expect(joined(events, 'text')).toBe(text.join(''));
    expect(ofType(events, 'text').length).toBeGreaterThan(2);
    expect(new Set(ofType(events, 'text').map(({ id }) => id)).size).toBe(1);
    expect(joined(events, 'thinking')).toMatch(/Let me[^]*think\./);
    const types = events.map(({ type }) => type);
    expect(types.lastIndexOf('thinking')).toBeLessThan(types.indexOf('text'));
  });

  it('shows a tool call with its input and output, between the texts around it', async () => {
    const bench = await createBench(driver);
    await bench.file('answer.cjs', 'console.log(`the answer is ${6 * 7}`);');
    bench.model.script('work it out', [{ text: 'Before.', tool: tools.shell('node answer.cjs') }, { text: 'After.' }]);
    const { end, events, tools: rows } = await (await bench.start()).turn('work it out');

    expect(end).toEqual(COMPLETED);
    expect(rows).toMatchObject([{ kind: 'command', status: 'completed' }]);
    expect(rows[0].input).toContain('node answer.cjs');
    expect(textsOf(bench.lastRequest(), 'tool').join()).toContain('the answer is 42');
    expect(rows[0].output.includes('the answer is 42')).toBe(!limits.commandOutput);
    const order = events.flatMap(({ type, delta }) => (type === 'text' ? delta : /^tool-[se]/.test(type) ? type : []));
    expect([...new Set(order)]).toEqual(['Before.', 'tool-start', 'tool-end', 'After.']);
    expect(new Set(ofType(events, 'text').map(({ id }) => id)).size).toBe(2);
  });

  it('delivers a prompt as typed, after the context blocks, and runs none of it', async () => {
    const bench = await createBench(driver);
    const text = '--help `touch a` $(touch b) "double" \'single\' %PATH% \\n ; touch c\nsecond line';
    const context = ['<first>Context one.</first>', '<second>Context two.</second>'];
    const { end } = await (await bench.start()).turn(text, { context });

    expect(end).toEqual(COMPLETED);
    const sent = textsOf(bench.lastRequest(), 'user').join('\n');
    const places = [...context, text].map((block) => sent.indexOf(block));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(await readdir(bench.sandbox.workspace)).toEqual([]);
  });

  it(limits.usage ? 'leaves usage unknown' : "reports each turn's own usage", async () => {
    const bench = await createBench(driver);
    const read = tools.read(await bench.file('a.txt', 'a\n'));
    bench.model.script('count one', [
      { tool: read, usage: { input: 1000, output: 30 } },
      { text: 'Read.', usage: { input: 2000, output: 40 } },
    ]);
    bench.model.script('count two', [{ text: 'Yes.', usage: { input: 5000, output: 7 } }]);
    const agent = await bench.start();
    const usageOf = async (prompt) => {
      const reports = ofType((await agent.turn(prompt)).events, 'usage').map(({ usage }) => usage);
      const sum = (field) => reports.reduce((total, usage) => total + usage[field], 0);
      return reports.length > 0 ? { input: sum('input'), output: sum('output') } : undefined;
    };

    expect(await usageOf('count one')).toEqual(limits.usage ? undefined : { input: 3000, output: 70 });
    expect(await usageOf('count two')).toEqual(limits.usage ? undefined : { input: 5000, output: 7 });
  });

  it("fails with the provider's own words, and the next turn works", async () => {
    const bench = await createBench(driver);
    bench.model.script('break down', [{ error: { status: 400, message: 'The scripted model says no' } }]);
    const agent = await bench.start();

    const { end, text } = await agent.turn('break down');
    expect(end).toMatchObject({ status: 'failed', error: { kind: 'provider' } });
    expect(end.error.message).toContain('The scripted model says no');
    expect(text).toBe('');
    await expectToGoOn(bench, agent);
  });
}

function edits(driver) {
  const { tools, limits = {} } = driver;

  it('waits for approval, and then writes what the preview showed', async () => {
    const bench = await createBench(driver);
    const { agent, turn, approval, file, before } = await startEdit(bench, driver);
    expect(await readFile(file, 'utf8')).toBe(before);
    expect(approval.action.edits).toMatchObject([{ path: file }]);
    expect(approval.action.edits[0].apply(before)).toBe('one\n2\nthree\n');

    agent.connection.decide(approval.id, { allow: true });
    const { end, tools: rows } = await turn.done();
    expect(end).toEqual(COMPLETED);
    expect(await readFile(file, 'utf8')).toBe('one\n2\nthree\n');
    expect(rows).toMatchObject([
      { kind: 'read', paths: [file], status: 'completed' },
      { kind: 'edit', paths: [file], status: 'completed', id: approval.toolId },
    ]);
  });

  it('previews a new file', async () => {
    const bench = await createBench(driver);
    const file = await bench.file('new folder/new.txt');
    bench.model.script('make it', [{ tool: tools.write(file, 'costs $& and $1\n') }]);
    const agent = await bench.start();
    const turn = agent.send('make it', { onApproval: leaveEditsOpen });
    const { id, action } = await turn.next('approval', (event) => event.action.kind === 'edit');
    expect(existsSync(file)).toBe(false);

    agent.connection.decide(id, { allow: true });
    expect((await turn.done()).end).toEqual(COMPLETED);
    expect(action.edits[0].apply(null)).toBe(await readFile(file, 'utf8'));
  });

  it('writes nothing when rejected, and the turn ends', async () => {
    const bench = await createBench(driver);
    const { agent, turn, approval, file, before } = await startEdit(bench, driver);
    agent.connection.decide(approval.id, { allow: false, reason: 'Numbers are spelt out here.' });
    agent.connection.decide(approval.id, { allow: true });

    const { end, tools: rows } = await turn.done();
    expect(end).toEqual(COMPLETED);
    expect(rows.at(-1)).toMatchObject({ kind: 'edit', status: 'rejected' });
    expect(await readFile(file, 'utf8')).toBe(before);
    expect(JSON.stringify(bench.lastRequest().body).includes('spelt out here')).toBe(!limits.rejectionReason);
  });

  it('by a shell command asks first, each time', async () => {
    const bench = await createBench(driver);
    const file = await bench.file('log.txt', '');
    await bench.file('append.cjs', "require('fs').appendFileSync('log.txt', 'x');");
    const step = { tool: tools.shell('node append.cjs') };
    bench.model.script('append twice', [step, step]);
    const agent = await bench.start();
    const turn = agent.send('append twice', { onApproval: () => undefined });

    const first = await turn.next('approval');
    expect(first.action).toEqual({ kind: 'command', command: 'node append.cjs' });
    expect(await readFile(file, 'utf8')).toBe('');
    agent.connection.decide(first.id, { allow: true });
    const second = await turn.next('approval', ({ id }) => id !== first.id);
    agent.connection.decide(second.id, { allow: false, reason: 'Once is enough.' });

    expect((await turn.done()).tools).toMatchObject([{ status: 'completed' }, { status: 'rejected' }]);
    expect(await readFile(file, 'utf8')).toBe('x');
  });
}

function stopping(driver) {
  it('ends a streaming answer', async () => {
    const bench = await createBench(driver);
    bench.model.script('go on and on', [{ text: `${'word '.repeat(1000)}LAST`, delayMs: 100 }]);
    const agent = await bench.start();
    const turn = agent.send('go on and on');
    await turn.next('text');
    agent.connection.interrupt();

    const { end, text } = await turn.done();
    expect(end).toEqual(STOPPED);
    expect(text).not.toContain('LAST');
    await expectToGoOn(bench, agent);
  });

  it('ends a turn that has only just been sent', async () => {
    const bench = await createBench(driver);
    bench.model.script('go on and on', [{ text: 'word '.repeat(1000), delayMs: 100 }]);
    const agent = await bench.start();
    const turn = agent.send('go on and on');
    agent.connection.interrupt();

    expect((await turn.done()).end).toEqual(STOPPED);
    await expectToGoOn(bench, agent);
  });

  it('ends a running command', async () => {
    const bench = await createBench(driver);
    const agent = await bench.start();
    const { turn, pid } = await startLongCommand(bench, agent, driver);
    agent.connection.interrupt();

    expect((await turn.done()).end).toEqual(STOPPED);
    await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
    await expectToGoOn(bench, agent);
  });

  it('closes an open approval, so that a late Allow writes nothing', async () => {
    const bench = await createBench(driver);
    const { agent, turn, approval, file, before } = await startEdit(bench, driver);
    agent.connection.interrupt();
    expect((await turn.done()).end).toEqual(STOPPED);

    agent.connection.decide(approval.id, { allow: true });
    await expectToGoOn(bench, agent);
    expect(await readFile(file, 'utf8')).toBe(before);
  });
}

function conversations(driver) {
  const { limits = {}, otherModel } = driver;
  const remembers = (bench) => JSON.stringify(bench.lastRequest().messages).includes('Noted: heron.');

  async function startWithHistory(bench) {
    bench.model.script('the word is heron', [{ text: 'Noted: heron.' }]);
    const agent = await bench.start();
    expect(agent.connection.resumed).toBe(false);
    await agent.turn('the word is heron');
    return agent;
  }

  it('has its history in the second turn', async () => {
    const bench = await createBench(driver);
    await expectToGoOn(bench, await startWithHistory(bench));
    expect(remembers(bench)).toBe(true);
  });

  it(limits.resume ? 'begins anew after a restart' : 'goes on after a restart, and replays nothing', async () => {
    const bench = await createBench(driver);
    const first = await startWithHistory(bench);
    await first.connection.close();

    const second = await bench.start({ resume: first.thread() });
    expect(second.connection.resumed).toBe(!limits.resume);
    await expectToGoOn(bench, second);
    expect(joined(second.events, 'text')).toBe('Still here.');
    expect(remembers(bench)).toBe(!limits.resume);
  });

  it('begins anew if the one to resume is unknown', async () => {
    const bench = await createBench(driver);
    const agent = await bench.start({ resume: driver.unknownThread });
    expect(agent.connection.resumed).toBe(false);
    await expectToGoOn(bench, agent);
    expect(agent.thread()).not.toBe(driver.unknownThread);
  });

  it(otherModel ? 'goes on with another model' : 'refuses another model', async () => {
    const bench = await createBench(driver);
    const agent = await startWithHistory(bench);
    const firstModel = bench.lastRequest().model;
    if (otherModel) await agent.connection.setModel(otherModel);
    else await expect(agent.connection.setModel('other')).rejects.toHaveProperty('failure.kind');

    await expectToGoOn(bench, agent);
    expect(remembers(bench)).toBe(true);
    // Hitch's name for a model may begin with the provider's.
    expect((otherModel ?? firstModel).split('/').at(-1)).toBe(bench.lastRequest().model);
  });
}

function lifetime(driver) {
  const { tools } = driver;

  it('is reported as closed when killed mid-turn, and its command is ended', async () => {
    const bench = await createBench(driver);
    const agent = await bench.start();
    const { turn, pid } = await startLongCommand(bench, agent, driver);
    const pids = [...family(agent.pid), pid];
    process.kill(agent.pid, 'SIGKILL');

    const { end } = await turn.done();
    expect(end).toMatchObject({ type: 'closed', error: { kind: 'crashed' } });
    expect(end.error.message).toMatch(/SIGKILL|exit code/);
    await eventually(() => survivors(pids).length === 0, 'its processes to end', 5000);
  });

  it('leaves nothing running and says no more after close', async () => {
    const bench = await createBench(driver);
    const agent = await bench.start();
    const { pid } = await startLongCommand(bench, agent, driver);
    const pids = [...family(agent.pid), pid];
    const count = agent.events.length;
    const began = Date.now();
    await agent.connection.close();

    expect(Date.now() - began).toBeLessThan(4000);
    expect(survivors(pids)).toEqual([]);
    expect(agent.events.slice(count)).toEqual([]);
  });

  it("writes nothing of its own into the workspace or the user's home", async () => {
    const bench = await createBench(driver);
    const { home, workspace } = bench.sandbox;
    const filesIn = async (folder) =>
      (await readdir(folder, { recursive: true, withFileTypes: true }))
        .filter((entry) => !entry.isDirectory())
        .map((entry) => path.join(entry.parentPath, entry.name));
    const before = await filesIn(home);
    const file = await bench.file('made.txt');
    bench.model.script('do both', [{ tool: tools.write(file, 'made\n') }, { tool: tools.shell('node --version') }]);
    const agent = await bench.start();
    expect((await agent.turn('do both')).end).toEqual(COMPLETED);
    await agent.connection.close();

    expect(await readdir(workspace)).toEqual(['made.txt']);
    expect(await filesIn(home)).toEqual(before);
  });
}
