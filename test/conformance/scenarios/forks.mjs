// Each prompt and each answer carries a word of its own, so that a request shows which turns the model is sent.
import { expect, it } from 'vitest';
import { createBench, ofType } from '../bench.mjs';
import { COMPLETED, STOPPED } from './steps.mjs';

const USAGE = { input: 700, output: 9 };

/** The words in the latest request. `?word` is a prompt, and `!word` its answer. */
export function wordsSent(bench) {
  const found = JSON.stringify(bench.lastRequest().messages).matchAll(/(asked|answered)-([a-z]+)/g);
  return [...new Set([...found].map(([, role, word]) => (role === 'asked' ? '?' : '!') + word))].join(' ');
}

export async function say(bench, agent, word, steps = []) {
  bench.model.script(`asked-${word}`, [...steps, { text: `answered-${word}`, usage: USAGE }]);
  const turn = await agent.turn(`asked-${word}`);
  expect(turn.end).toEqual(COMPLETED);
  return turn;
}

/** A process that starts from a history must not show or count any of it again. */
async function sayFirst(bench, agent, word) {
  const { text, tools, events } = await say(bench, agent, word);
  const usage = ofType(events, 'usage').map(({ usage: { input, output } }) => ({ input, output }));
  expect({ text, tools, usage }).toEqual({
    text: `answered-${word}`,
    tools: [],
    usage: bench.limits.usage ? [] : [USAGE],
  });
}

/** Starts a fork and prompts it. `history` is all that the model may be sent before that prompt. */
export async function expectFork(bench, point, word, history) {
  expect(point, 'the turn names its point').toBeDefined();
  const agent = await bench.start(point);
  expect(agent.connection.resumed).toBe(true);
  await sayFirst(bench, agent, word);
  expect(wordsSent(bench)).toBe(`${history} ?${word}`);
  expect(ofType(agent.events, 'thread').map(({ id }) => id)).not.toContain(point.resume);
  return agent;
}

async function expectAnew(bench, point) {
  const agent = await bench.start(point);
  expect(agent.connection.resumed).toBe(false);
  await sayFirst(bench, agent, 'anew');
  expect(wordsSent(bench)).toBe('?anew');
  expect(agent.thread()).not.toBe(point.resume);
}

export function forks(driver) {
  const { tools, limits = {} } = driver;

  if (limits.fork) {
    it('has no point to start from, and begins anew rather than go on uncut', async () => {
      const bench = await createBench(driver);
      const original = await bench.start();
      expect((await say(bench, original, 'ant')).point).toBeUndefined();
      await original.connection.close();
      await expectAnew(bench, { resume: original.thread(), forkAt: 'anywhere' });
    });
    return;
  }

  // One test, because every step needs a process of its own and the history before it.
  it('has the turns up to its point and no others, and leaves the original whole', async () => {
    const bench = await createBench(driver);
    const original = await bench.start();
    const first = await say(bench, original, 'ant', [{ tool: tools.read(await bench.file('a.txt', 'a\n')) }]);
    bench.model.script('asked-bee', [{ error: { status: 400, message: 'No' } }]);
    const failed = await original.turn('asked-bee');
    expect(failed.end.status).toBe('failed');
    const latest = await say(bench, original, 'cat');
    const whole = '?ant !ant ?bee ?cat !cat';

    // While the original's process runs: at its latest point, never prompted, and at an earlier point.
    const twin = await expectFork(bench, latest.point, 'dog', whole);
    await twin.connection.close();
    const unprompted = await bench.start(first.point);
    await unprompted.connection.close();
    expect([unprompted.connection.resumed, unprompted.events]).toEqual([true, []]);
    const fork = await expectFork(bench, first.point, 'eel', '?ant !ant');
    await original.connection.close();

    bench.model.script('asked-fox', [{ text: `answered-fox ${'word '.repeat(1000)}`, delayMs: 100 }]);
    const running = fork.send('asked-fox');
    await running.next('text');
    fork.connection.interrupt();
    const stopped = await running.done();
    expect(stopped.end).toEqual(STOPPED);
    await say(bench, fork, 'gnu');
    const upToStop = wordsSent(bench).replace(' ?gnu', '');
    expect(upToStop).toMatch(/^\?ant !ant \?eel !eel \?fox/);
    await fork.connection.close();

    // A fork of the fork: at a point of its own, and at the one that it inherited, which is thus used twice.
    const own = await expectFork(bench, stopped.point, 'hen', upToStop);
    const inherited = await expectFork(bench, first.point, 'ibis', '?ant !ant');
    const afterFailure = await expectFork(bench, failed.point, 'jay', '?ant !ant ?bee');
    const threads = [original, twin, fork, own, inherited, afterFailure].map((agent) => agent.thread());
    expect(new Set(threads).size).toBe(threads.length);

    await expectAnew(bench, { resume: original.thread(), forkAt: stopped.point.forkAt });
    const resumed = await bench.start({ resume: original.thread() });
    await sayFirst(bench, resumed, 'kite');
    expect([resumed.thread(), wordsSent(bench)]).toEqual([original.thread(), `${whole} ?kite`]);
  });
}
