import { readdir } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { harnessById } from '../../../src/harnesses';
import { joined, ofType } from '../bench.mjs';
import { COMPLETED, expectToGoOn, textsOf } from './steps.mjs';

export function turns(driver, shared) {
  const { tools, limits = {} } = driver;

  it('streams thinking and then text, each once and in several pieces', async () => {
    const { bench, agent } = await shared();
    const text = ['Grüße, ', '世界 ', '🙂 and\u2028', 'more.'];
    bench.model.script('greet me', [{ thinking: ['Let me ', 'think.'], text, delayMs: 100 }]);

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
    const { bench, agent } = await shared();
    await bench.file('answer.cjs', 'console.log(`the answer is ${6 * 7}`);');
    bench.model.script('work it out', [{ text: 'Before.', tool: tools.shell('node answer.cjs') }, { text: 'After.' }]);
    const { end, events, tools: rows } = await agent.turn('work it out');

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
    const { bench, agent } = await shared();
    const text = '--help `touch a` $(touch b) "double" \'single\' %PATH% \\n ; touch c\nsecond line';
    const context = ['<first>Context one.</first>', '<second>Context two.</second>'];
    const files = await readdir(bench.sandbox.workspace);
    const { end } = await agent.turn(text, { context });

    expect(end).toEqual(COMPLETED);
    const sent = textsOf(bench.lastRequest(), 'user').join('\n');
    const places = [...context, text].map((block) => sent.indexOf(block));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(await readdir(bench.sandbox.workspace)).toEqual(files);
  });

  it('gives the model a prompt that only looks like a command', async () => {
    const { bench, agent } = await shared();
    for (const text of ['/login is broken, fix that route', '/orders\nis slow']) {
      bench.model.script(text, [{ text: 'On it.' }]);
      expect(await agent.turn(text)).toMatchObject({ end: COMPLETED, text: 'On it.' });
    }
    // Hitch's own context goes with all but the real commands.
    const known = await Promise.all(
      ['login', 'compact', 'about'].map((name) => agent.connection.isCommand?.(name) ?? false),
    );
    expect([known[0], known.includes(true)]).toEqual([false, harnessById(driver.harness).capabilities.slashCommands]);
  });

  it('keeps its memory and its model through the commands that change them in a terminal', async () => {
    const { bench, agent } = await shared();
    await agent.turn('remember the avocet');
    const { model } = bench.lastRequest().body;
    for (const text of ['/clear', ' /clear', '/new', '/model haiku']) {
      const asked = bench.model.requests.length;
      const { end, events } = await agent.turn(text);
      const isRefused = ofType(events, 'notice').some((notice) => /did not send .* Use \w+/.test(notice.text));
      // Either the user is told Hitch's own way, or it is no command and the model answers.
      expect([end, isRefused], text).toEqual([COMPLETED, bench.model.requests.length === asked]);
    }
    await agent.turn('which bird was it?');
    expect(textsOf(bench.lastRequest(), 'user').join()).toMatch(/remember the avocet[^]*which bird/);
    expect(bench.lastRequest().body.model).toBe(model);
  });

  it(limits.usage ? 'leaves usage unknown' : "reports each turn's own usage", async () => {
    const { bench, agent } = await shared();
    const read = tools.read(await bench.file('a.txt', 'a\n'));
    bench.model.script('count one', [
      { tool: read, usage: { input: 1000, output: 30 } },
      { text: 'Read.', usage: { input: 2000, output: 40 } },
    ]);
    bench.model.script('count two', [{ text: 'Yes.', usage: { input: 5000, output: 7 } }]);
    const usageOf = async (prompt) => {
      const reports = ofType((await agent.turn(prompt)).events, 'usage').map(({ usage }) => usage);
      const sum = (field) => reports.reduce((total, usage) => total + usage[field], 0);
      return reports.length > 0 ? { input: sum('input'), output: sum('output') } : undefined;
    };

    expect(await usageOf('count one')).toEqual(limits.usage ? undefined : { input: 3000, output: 70 });
    expect(await usageOf('count two')).toEqual(limits.usage ? undefined : { input: 5000, output: 7 });
  });

  it("fails with the provider's own words, and the next turn works", async () => {
    const { bench, agent } = await shared();
    bench.model.script('break down', [{ error: { status: 400, message: 'The scripted model says no' } }]);

    const { end, text } = await agent.turn('break down');
    expect(end).toMatchObject({ status: 'failed', error: { kind: 'provider' } });
    expect(end.error.message).toContain('The scripted model says no');
    expect(text).toBe('');
    await expectToGoOn(bench, agent);
  });
}
