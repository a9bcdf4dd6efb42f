// What a session needs to fall back in time. One process serves all of it, since a start takes longer than the rest.
import { afterAll, beforeAll, expect, it, onTestFailed } from 'vitest';
import { eventually, family, survivors } from '../../support/processes.mjs';
import { createBench, ofType, openBench } from '../bench.mjs';
import { expectToGoOn, STOPPED } from './steps.mjs';

const MINUTE = 60_000;
/** Far less than any wait that is scripted here. */
const PROMPTLY_MS = 10_000;
/** Every harness sits this out. Gemini CLI gives up at over 30 seconds. */
const SHORT_WAIT_MS = 25_000;

export function limits(driver) {
  const { limits: lacks = {}, tools } = driver;
  let bench;
  let agent;
  let count = 0;
  beforeAll(async () => {
    bench = await openBench(driver);
    agent = await bench.start();
  });
  afterAll(() => bench?.dispose());

  /** Begins a turn, and gives its first word of a limit that satisfies `isEnough`, or else its end. */
  async function meet(steps, isEnough = () => true, on = { bench, agent }) {
    onTestFailed(bench.report);
    // No longer than any later prompt: some harnesses join one that got no answer with the next.
    const prompt = `limit ${++count}`;
    on.bench.model.script(prompt, steps);
    const turn = on.agent.send(prompt);
    const isNews = ({ type, limit }) => type === 'turn-end' || (type === 'retry' && limit && isEnough(limit));
    const news = await eventually(() => turn.seen().find(isNews), 'word of a limit', MINUTE);
    return { connection: on.agent.connection, turn, news, failure: news.limit ?? news.error };
  }

  async function stop({ connection, turn, news }) {
    if (news.type === 'turn-end') return;
    connection.interrupt();
    expect((await turn.done(PROMPTLY_MS)).end).toEqual(STOPPED);
  }

  function expectReset(failure, resetsAt, isLost) {
    if (isLost) expect(failure.resetsAt).toBeUndefined();
    else expect(Math.abs(failure.resetsAt - resetsAt)).toBeLessThan(PROMPTLY_MS);
  }

  async function meetShortWait() {
    const resetsAt = Date.now() + SHORT_WAIT_MS;
    const met = await meet([{ limit: { resetsAt } }], (limit) => limit.resetsAt);
    expect(met.news).toMatchObject({ type: 'retry', limit: { kind: 'rate-limited' } });
    expectReset(met.failure, resetsAt);
    return met;
  }

  /** Some harnesses tell of a plan only when they are signed in to one. */
  async function subscribed() {
    if (!driver.plan?.profile) return { bench, agent };
    const own = await createBench(driver);
    return { bench: own, agent: await own.start(await driver.plan.profile(own)) };
  }

  it("gives the model's window before the first prompt, if it can", async () => {
    const fields = driver.knownModel?.(bench);
    const { connection } = fields ? await bench.start(fields) : agent;
    const size = await connection.contextSize?.();
    if (fields) await connection.close();
    if (lacks.contextSize) expect(size).toBeUndefined();
    else expect(size).toBeGreaterThanOrEqual(100_000);
    expect(bench.model.requests).toEqual([]);
  });

  it("is told at once in the middle of a turn, with the provider's time", async () => {
    const resetsAt = Date.now() + 10 * MINUTE;
    const read = tools.read(await bench.file('before.txt', 'one\n'));
    const met = await meet([{ tool: read }, { limit: { resetsAt } }], (limit) => limit.resetsAt);
    await stop(met);
    expect(met.failure.kind).toBe('rate-limited');
    expectReset(met.failure, resetsAt, lacks.rateReset);
    expect(ofType(met.turn.seen(), 'tool-end')).toMatchObject([{ status: 'completed' }]);
  });

  it("never takes the harness's own back-off for the provider's time", async () => {
    const met = await meet([{ limit: {} }]);
    await stop(met);
    expect(met.failure.kind).toBe('rate-limited');
    expect(met.failure.resetsAt).toBeUndefined();
  });

  it('is a plan that is used up', async () => {
    const resetsAt = Date.now() + 120 * MINUTE;
    const met = await meet([{ limit: { resetsAt, plan: true } }], undefined, await subscribed());
    await stop(met);
    expect(met.failure.kind).toBe('rate-limited');
    expectReset(met.failure, resetsAt, lacks.planReset);
  });

  it('is a balance that is spent', async () => {
    const met = await meet([{ noCredit: true }]);
    await stop(met);
    expect(met.failure.kind).toBe('out-of-credit');
  });

  it('is waited out if it is short, until Stop', async () => stop(await meetShortWait()));

  it('leaves the conversation usable', () => expectToGoOn(bench, agent));

  it('does not hold up the end of the process', async () => {
    await meetShortWait();
    const pids = family(agent.pid);
    const began = Date.now();
    await agent.connection.close();
    expect(Date.now() - began).toBeLessThan(PROMPTLY_MS);
    expect(survivors(pids)).toEqual([]);
  });
}
