// A provider's errors. Some harnesses retry for a minute whatever they are told, so these wait beside the other tests.
import { afterAll, beforeAll, describe, expect, it, onTestFailed } from 'vitest';
import { ofType, openBench } from '../bench.mjs';
import { COMPLETED } from './steps.mjs';

const KINDS = { 401: 'signed-out', 429: 'rate-limited', 500: 'provider', 404: 'bad-profile' };
const NO_WAIT = { 'retry-after': '0', 'retry-after-ms': '10' };
const PATIENCE_MS = 200_000;

const wordsFor = (status, model) => (status === 404 ? `The model ${model} does not exist` : `Scripted ${status}`);

async function provoke(bench, { impatient }, signal) {
  const agent = await bench.start({ env: { ...bench.profile.env, ...impatient }, signal });
  const turns = {};
  for (const status of Object.keys(KINDS).map(Number)) {
    const prompt = `fail with ${status}`;
    const began = bench.model.requests.length;
    const fail = ({ model }) => ({ error: { status, message: wordsFor(status, model), headers: NO_WAIT } });
    bench.model.script(prompt, [fail]);
    const turn = await agent.send(prompt).done(PATIENCE_MS);
    turns[status] = { ...turn, requests: bench.model.requests.slice(began).filter(({ tools }) => tools.length > 0) };
  }
  bench.model.script('and now for an answer', [{ text: 'Back again.' }]);
  turns.after = await agent.turn('and now for an answer');
  await agent.connection.close();
  return turns;
}

/** Call first in the suite, and what it returns last. */
export function failures(driver) {
  let bench;
  let provoked;
  const over = new AbortController();
  beforeAll(async () => {
    bench = await openBench(driver);
    provoked = provoke(bench, driver, over.signal);
    provoked.catch(() => {});
  });
  afterAll(() => {
    over.abort();
    return bench?.dispose();
  });

  return () =>
    describe("a provider's error", () => {
      it.each(Object.entries(KINDS))('%s fails the turn as %s', async (status, kind) => {
        onTestFailed(bench.report);
        const { end, text, events, requests } = (await provoked)[status];
        expect([end, text]).toMatchObject([{ status: 'failed', error: { kind } }, '']);
        expect(end.error.message).toContain(status === '404' ? requests[0].model : status);
        expect(end.error.message).not.toMatch(/^\s+at |\{"/m);
        // The user must not sit before a silent spinner.
        const retries = ofType(events, 'retry');
        // After a 404, Claude Code asks once more without streaming, and does not wait before that.
        const tries = status === '404' ? requests.filter(({ body }) => body.stream !== false) : requests;
        expect(retries.length).toBeGreaterThanOrEqual(tries.length - 1);
        if (status !== '429') expect(retries.filter(({ limit }) => limit)).toEqual([]);
      });

      it('leaves the conversation usable', async () => {
        expect((await provoked).after).toMatchObject({ end: COMPLETED, text: 'Back again.' });
      });
    });
}
