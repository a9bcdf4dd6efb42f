// The ACP adapter under load and bad input, which the load agent gives on demand, and with a real agent.
import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { eventually, survivors } from '../support/processes.mjs';
import { createBench, joined, ofType } from './bench.mjs';
import { acp } from './drivers/acp.mjs';
import { COMPLETED, expectToGoOn, startEdit, startLongCommand, STOPPED } from './scenarios/steps.mjs';

const LOAD_AGENT = [process.execPath, fileURLToPath(new URL('../support/load-agent.mjs', import.meta.url))];
const loadAgent = { profile: () => ({ harness: 'acp', command: LOAD_AGENT }) };

const IMAGE = { mimeType: 'image/png', data: 'AAAA' };
const leaveOpen = { onApproval: () => undefined };
const refuse = { onApproval: () => ({ allow: false, reason: 'Not today.' }) };
const failure = (kind, words) => ({ failure: { kind, message: expect.stringMatching(words) } });

async function start(fields) {
  const bench = await createBench(loadAgent);
  return { bench, agent: await bench.start(fields) };
}

describe('under load', () => {
  it('delivers 20,000 deltas in order, before the turn ends', async () => {
    const { events, text } = await (await start()).agent.turn('stream 20000');
    const steps = [...text.matchAll(/## Step (\d+)\n/g)].map(([, step]) => Number(step));
    expect(ofType(events, 'text').length).toBeGreaterThan(20_000);
    expect(steps.length).toBeGreaterThan(900);
    expect(steps).toEqual(steps.map((_, index) => index + 1));
    expect(text).toMatch(/LOAD-DONE 1\n$/);
  });

  it('delivers 2,000 tool calls in order', async () => {
    const { tools } = await (await start()).agent.turn('tools 2000');
    expect(tools.map(({ subject, status }) => `${subject} ${status}`)).toEqual(
      Array.from({ length: 2000 }, (_, index) => `check ${index + 1} completed`),
    );
  });

  it('delivers an output of 10 MB whole', async () => {
    const { tools } = await (await start()).agent.turn('bigout 10');
    expect(tools[0].output.length).toBe(10 * 2 ** 20);
  });

  it('stops a flood', async () => {
    const { agent } = await start();
    const turn = agent.send('stream 5000000');
    await eventually(() => agent.events.length > 20_000, 'the flood', 60_000);
    const seen = agent.events.length;
    agent.connection.interrupt();
    expect((await turn.done()).end.status).toBe('stopped');
    expect(agent.events.length - seen).toBeLessThan(5000);
  });
});

describe('when things go wrong', () => {
  it('warns of a line that is not JSON, and goes on', async () => {
    const { end, events, text } = await (await start()).agent.turn('garbage');
    expect(end.status).toBe('completed');
    expect(text).toContain('Before the noise. After the noise.');
    expect(ofType(events, 'notice')).toMatchObject([{ level: 'warning', text: expect.stringContaining('not JSON') }]);
  });

  it('reports an exit mid-turn with its last words, after all that it sent', async () => {
    const { end, text } = await (await start()).agent.turn('crash');
    expect(text).toBe('This turn will stop in the middle of a sen');
    expect(end).toMatchObject({ type: 'closed', error: { kind: 'crashed' } });
    expect(end.error.message).toMatch(/exit code 3[^]*simulated crash/);
  });

  it('reports a command that exits before it has spoken', async () => {
    const command = [process.execPath, '-e', 'console.error("no such flag"); process.exit(2)'];
    await expect(start({ command })).rejects.toMatchObject(failure('crashed', /exit code 2[^]*no such flag/));
  });

  it('ends a command that never speaks when the start is given up', async () => {
    const bench = await createBench(loadAgent);
    const giveUp = new AbortController();
    const command = [process.execPath, '-e', 'console.error(`pid ${process.pid}`); setTimeout(() => {}, 6e4)'];
    const started = bench.start({ command, signal: giveUp.signal });
    const pid = await eventually(() => Number(/pid (\d+)/.exec(bench.logged.join())?.[1]), 'the process');
    giveUp.abort();
    await expect(started).rejects.toThrow(/cancelled/);
    expect(survivors([pid])).toEqual([]);
  });

  it('tells errors apart', async () => {
    const { agent } = await start();
    const kinds = {
      '-32000': 'signed-out',
      401: 'signed-out',
      402: 'out-of-credit',
      429: 'rate-limited',
      503: 'provider',
      '-32603': 'provider',
    };
    for (const [code, kind] of Object.entries(kinds)) {
      const { end } = await agent.turn(`fail ${code} {"error":{"message":"Plain words"}}`);
      expect(end.error).toMatchObject({ kind, message: expect.stringContaining(': Plain words') });
    }
  });

  it('names the field and the harness for what the protocol or the agent cannot honour', async () => {
    const bench = await createBench(loadAgent);
    const mcp = { docs: { url: bench.model.url, headers: {} } };
    const wrong = { model: 'any', effort: 'high', mcp, provider: {}, instructions: 'Be brief.', projectConfig: false };
    for (const [field, value] of Object.entries(wrong)) {
      const words = new RegExp(`"acp".*"${field}`);
      await expect(bench.start({ [field]: value })).rejects.toMatchObject(failure('bad-profile', words));
    }
  });

  it('fails a prompt with an image that the agent does not take, and knows of a login only by a refusal', async () => {
    const { agent } = await start();
    expect((await agent.turn('echo', { images: [IMAGE] })).end.error.message).toContain('takes no images');
    expect(await agent.connection.login()).toEqual({ state: 'unknown' });
    await agent.turn('fail -32000 No login');
    expect(await agent.connection.login()).toEqual({ state: 'signed-out' });
  });

  it.each(['interrupt', 'close'])("ends the agent's child at %s", async (method) => {
    const { agent } = await start();
    const { call } = await agent.send('child 120').next('tool-start');
    const pid = Number(/child pid (\d+)/.exec(call.subject)[1]);
    expect(survivors([pid])).toEqual([pid]);
    await agent.connection[method]();
    await eventually(() => survivors([pid]).length === 0, 'the child to end', 4000);
  });
});

describe('requests', () => {
  it('picks only the once-options', async () => {
    const { agent } = await start();
    const allowed = await agent.turn('run npm test');
    expect(ofType(allowed.events, 'approval')).toMatchObject([{ action: { kind: 'command', command: 'npm test' } }]);
    expect(allowed.text).toContain('was allowed');
    expect(await agent.turn('run npm test', refuse)).toMatchObject({ tools: [{ status: 'rejected' }] });
  });

  it('writes an allowed edit as previewed, without asking again', async () => {
    const { bench, agent } = await start();
    const file = await bench.file('a.txt', '\uFEFFa\r\n');
    const approvals = ofType((await agent.turn('edit a.txt')).events, 'approval');
    expect(approvals).toHaveLength(1);
    expect(await readFile(file, 'utf8')).toBe(approvals[0].action.edits[0].apply('\uFEFFa\r\n'));
  });

  it('asks again before a write that would drop what the user has added meanwhile', async () => {
    const { bench, agent } = await start();
    const file = await bench.file('a.txt', 'a\n');
    const turn = agent.send('edit a.txt', leaveOpen);
    const first = await turn.next('approval');
    await writeFile(file, 'a\nby hand\n');
    agent.connection.decide(first.id, { allow: true });
    const second = await turn.next('approval', ({ id }) => id !== first.id);
    expect(second.toolId).toBe(first.toolId);
    agent.connection.decide(second.id, { allow: false, reason: 'No.' });
    await turn.done();
    expect(await readFile(file, 'utf8')).toBe('a\nby hand\n');
  });

  it('asks about a write that the agent did not ask about', async () => {
    const { bench, agent } = await start();
    const file = await bench.file('new/b.txt');
    expect((await agent.turn('put new/b.txt hello', refuse)).text).toContain('The write failed: Not today.');
    expect(existsSync(path.dirname(file))).toBe(false);
    const [{ action }] = ofType((await agent.turn('put new/b.txt hello')).events, 'approval');
    expect([action.edits[0].apply(null), await readFile(file, 'utf8')]).toEqual(['hello\n', 'hello\n']);
  });

  it("writes the user's version of such a write", async () => {
    const { bench, agent } = await start();
    await agent.turn('put b.txt hello', { onApproval: () => ({ allow: true, content: '\uFEFFmine\r\n' }) });
    expect(await readFile(await bench.file('b.txt'), 'utf8')).toBe('\uFEFFmine\r\n');
  });

  it('puts a choice between several allow options to the user as a question', async () => {
    const { agent } = await start();
    for (const [answers, outcome] of [
      [[['tea']], 'pick-tea'],
      [undefined, 'skip'],
    ]) {
      const turn = agent.send('choose coffee tea');
      const { id, questions } = await turn.next('question');
      expect(questions).toEqual([
        { text: 'Which one?', options: [{ label: 'coffee' }, { label: 'tea' }], multiple: false },
      ]);
      agent.connection.answer(id, answers);
      expect((await turn.done()).text).toContain(`The outcome is ${outcome}.`);
    }
  });
});

describe('a conversation', () => {
  it("has the context in blocks of its own, before the user's words", async () => {
    const { text } = await (await start()).agent.turn('echo', { context: ['one', 'two'] });
    expect(JSON.parse(text.split('\n')[0])).toEqual(
      ['one', 'two', 'echo'].map((block) => ({ type: 'text', text: block })),
    );
  });

  it('has the images, servers and efforts that the agent offers, and keeps its effort with another model', async () => {
    const [url, headers] = ['http://127.0.0.1:9/mcp', { Authorization: 'Bearer x' }];
    const mcp = { far: { url, headers }, near: { command: [process.execPath, 'server.js'], env: {} } };
    const { agent } = await start({ command: [...LOAD_AGENT, '--rich'], effort: 'high', mcp });
    const said = async (...prompt) => JSON.parse((await agent.turn(...prompt)).text.split('\n')[0]);
    expect(await agent.connection.models()).toMatchObject([{ id: 'small', efforts: ['low', 'high'] }, { id: 'large' }]);
    await expect(agent.connection.setEffort('frantic')).rejects.toMatchObject(failure('bad-profile', /low, high/));
    await agent.connection.setModel('large');

    expect(await said('setup')).toMatchObject({
      model: 'large',
      depth: 'high',
      mcpServers: [
        { type: 'http', name: 'far', url, headers: [{ name: 'Authorization', value: 'Bearer x' }] },
        { name: 'near', command: process.execPath, args: ['server.js'] },
      ],
    });
    expect(await said('echo', { images: [IMAGE] })).toMatchObject([{ type: 'image', ...IMAGE }, { text: 'echo' }]);
  });

  it('gives what the agent says unprompted a turn of its own', async () => {
    const { agent } = await start();
    await agent.turn('wake 300');
    await eventually(() => ofType(agent.events, 'turn-end').length === 2, 'a second turn');
    expect(agent.events.slice(-3)).toMatchObject([
      { type: 'turn-start' },
      { type: 'text', delta: 'Awake again.' },
      { type: 'turn-end', status: 'completed' },
    ]);
  });

  it('is loaded without its replay, or begins anew if the agent cannot load', async () => {
    const bench = await createBench(loadAgent);
    const command = [...LOAD_AGENT, '--state', path.join(bench.sandbox.root, 'state')];
    const first = await bench.start({ command });
    await first.turn('stream 500');
    await first.connection.close();

    const loaded = await bench.start({ command, resume: first.thread() });
    await loaded.turn('wake 60000');
    expect([loaded.connection.resumed, joined(loaded.events, 'text')]).toEqual([true, '\n\nLOAD-DONE 2\n']);
    expect((await bench.start({ resume: first.thread() })).connection.resumed).toBe(false);
  });
});

describe('commands', () => {
  it('are listed and run, but for one that switches approvals off', async () => {
    const { agent } = await start({ command: [...LOAD_AGENT, '--rich'] });
    expect(await agent.connection.commands()).toEqual([
      { name: 'review', description: 'Review the changes', hint: 'what to look for' },
      { name: 'release-notes', description: 'Draft the release notes' },
      { name: 'init', description: 'Describe this project' },
    ]);
    expect((await agent.turn('/review tests')).text).toContain('Ran the command review tests.');
    for (const prompt of ['/yolo', ' /YOLO on']) {
      const { text, events } = await agent.turn(prompt);
      expect([text, ofType(events, 'notice')]).toMatchObject(['', [{ text: expect.stringContaining('did not send') }]]);
    }
    expect((await agent.turn('/mode is a route of this app')).text).toContain('LOAD-DONE');
  });

  it('are none if the agent lists none, which leaves steering and compacting to Hitch', async () => {
    const { connection } = (await start()).agent;
    expect([await connection.commands(), connection.isCommand('compact')]).toEqual([[], false]);
    expect([connection.steer, connection.compact]).toEqual([undefined, undefined]);
  });
});

describe('what Hitch asks for itself', () => {
  it('has an ephemeral conversation deleted, also in the middle of a turn, or else is refused', async () => {
    const bench = await createBench(loadAgent);
    const state = path.join(bench.sandbox.root, 'state');
    const agent = await bench.start({ command: [...LOAD_AGENT, '--rich', '--state', state], ephemeral: true });
    await agent.send('paced 500 10').next('text');
    expect(await readdir(state)).toHaveLength(1);
    await agent.connection.close();
    expect(await readdir(state)).toEqual([]);
    await expect(bench.start({ ephemeral: true })).rejects.toMatchObject(failure('bad-profile', /"ephemeral".*delete/));
  });

  it('leaves its server out for an agent that cannot reach it, unless something needs it', async () => {
    const bench = await createBench(loadAgent);
    const withServer = (hitch) => bench.start({ mcp: { hitch: { url: bench.model.url, headers: {}, hitch } } });
    expect((await (await withServer({})).turn('setup')).text).toContain('"mcpServers":[]');
    await expect(withServer({ neededFor: 'outputSchema' })).rejects.toMatchObject(
      failure('bad-profile', /"outputSchema"/),
    );
  });
});

describe('with Gemini CLI as the agent', () => {
  it("makes an approved edit with the profile's model, stops a command, and goes on after a restart", async () => {
    const bench = await createBench(acp);
    const agent = await bench.start({ model: 'gemini-2.5-flash-lite' });
    const { turn, approval, file, before } = await startEdit(bench, agent, acp);
    expect(await readFile(file, 'utf8')).toBe(before);
    agent.connection.decide(approval.id, { allow: true });
    const { end, events } = await turn.done();
    expect([end, ofType(events, 'approval').length]).toEqual([COMPLETED, 1]);
    expect([approval.action.edits[0].apply(before), await readFile(file, 'utf8')]).toEqual(
      Array(2).fill('one\n2\nthree\n'),
    );
    expect(bench.lastRequest().model).toBe('gemini-2.5-flash-lite');

    const running = await startLongCommand(bench, agent, acp);
    agent.connection.interrupt();
    expect((await running.turn.done()).end).toEqual(STOPPED);
    await eventually(() => survivors([running.pid]).length === 0, 'the command to end', 5000);
    await agent.connection.close();

    const resumed = await bench.start({ resume: agent.thread() });
    await expectToGoOn(bench, resumed);
    expect([resumed.connection.resumed, joined(resumed.events, 'text')]).toEqual([true, 'Still here.']);
    expect(JSON.stringify(bench.lastRequest().messages)).toContain('change it');
  });
});
