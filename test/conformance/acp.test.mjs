// The ACP adapter under load and bad input, which the load agent gives on demand, and what Gemini CLI adds to the suite.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { eventually, survivors } from '../support/processes.mjs';
import { createBench, joined, ofType } from './bench.mjs';
import { gemini } from './drivers/gemini.mjs';
import { expectAmendments } from './scenarios/amending.mjs';

const LOAD_AGENT = [process.execPath, fileURLToPath(new URL('../support/load-agent.mjs', import.meta.url))];
const loadAgent = { profile: () => ({ harness: 'acp', command: LOAD_AGENT }) };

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

  it('names the field and the harness for a model or a provider that it cannot honour', async () => {
    const bench = await createBench(loadAgent);
    await expect(bench.start({ model: 'any' })).rejects.toMatchObject(failure('bad-profile', /"acp".*"model"/));
    await expect(bench.start({ provider: {} })).rejects.toMatchObject(failure('bad-profile', /"acp".*"provider"/));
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

describe('with Gemini CLI', () => {
  it('takes a model from the profile, and previews an edit of a CRLF file with a BOM', async () => {
    const bench = await createBench(gemini);
    const before = '\uFEFFone\r\ntwo\r\n';
    const file = await bench.file('crlf.txt', before);
    bench.model.script('change it', [{ tool: gemini.tools.edit(file, 'two', '2\n3') }]);
    const agent = await bench.start({ model: gemini.otherModel });
    const approvals = ofType((await agent.turn('change it')).events, 'approval');

    expect(bench.lastRequest().model).toBe(gemini.otherModel);
    expect(await agent.connection.models()).not.toEqual([]);
    expect(approvals).toHaveLength(1);
    expect(approvals[0].action.edits[0].apply(before)).toBe('\uFEFFone\r\n2\r\n3\r\n');
    expect(await readFile(file, 'utf8')).toBe('\uFEFFone\r\n2\r\n3\r\n');
  });

  it("writes the user's version of an edit that the agent does not ask about", async () => {
    const bench = await createBench(gemini);
    const agent = await bench.start({ command: [...bench.profile.command, '--approval-mode', 'auto_edit'] });
    await expectAmendments(bench, agent, gemini);
  });

  it('is signed out without a key', async () => {
    const bench = await createBench(gemini);
    const env = { ...bench.profile.env, GEMINI_API_KEY: '' };
    await expect(bench.start({ env })).rejects.toMatchObject(failure('signed-out', /not signed in/));
  });
});
