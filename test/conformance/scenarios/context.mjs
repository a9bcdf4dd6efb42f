// What the meter shows, and making room in the context.
import { expect, it } from 'vitest';
import { createBench, ofType } from '../bench.mjs';
import { COMPLETED, expectToGoOn } from './steps.mjs';

const reported = (events, part) => ofType(events, 'limits').flatMap((event) => event[part] ?? []);

export function context(driver, shared) {
  const { tools, limits = {} } = driver;

  it(limits.context ? 'stays unknown' : 'is that of the latest request, and not the sum of the turn', async () => {
    const { bench, agent } = await shared();
    bench.model.script('fill it', [
      { tool: tools.read(await bench.file('filling.txt', 'a\n')), usage: { input: 20_000, output: 30 } },
      { text: 'Full.', usage: { input: 30_000, output: 40 } },
    ]);
    const { events } = await agent.turn('fill it');
    expect(reported(events, 'plan')).toEqual([]);
    if (limits.context) return expect(reported(events, 'context')).toEqual([]);
    const { used, size = Infinity } = reported(events, 'context').at(-1);
    // Some add their own estimate of what has come since.
    expect(used).toBeGreaterThanOrEqual(30_000);
    expect(used).toBeLessThan(31_000);
    expect(size).toBeGreaterThan(used);
  });

  if (!limits.planLimit) {
    it("comes with the plan's limit and its reset time", async () => {
      const bench = await createBench(driver);
      const resetsAt = (Math.floor(Date.now() / 1000) + 3600) * 1000;
      const agent = await bench.start(await driver.plan.profile?.(bench));
      bench.model.script('how much is left', [{ text: 'Some.', headers: driver.plan.headers(40, resetsAt) }]);
      const { events } = await agent.turn('how much is left?');
      expect(reported(events, 'plan').at(-1)).toEqual({ usedPercent: 40, resetsAt });
    });
  }

  it(limits.compact ? 'is left for Hitch to compact' : 'is compacted on request, in a turn of its own', async () => {
    const { bench, agent } = await shared();
    if (limits.compact) return expect(agent.connection.compact).toBeUndefined();
    // Harnesses keep the latest turns as they are, up to some 20,000 tokens.
    bench.model.script('recite the old', [{ text: 'An ancient verse.' }]);
    bench.model.script('recite the long', [{ text: ['verse '.repeat(16_000)], usage: { input: 40_000 } }]);
    for (const text of ['recite the old', 'recite the long', 'say a word']) await agent.turn(text);
    const remembers = () => JSON.stringify(bench.lastRequest().messages).includes('An ancient verse.');
    expect(remembers()).toBe(true);

    if (driver.compaction) bench.model.script(driver.compaction.prompt, [{ text: [driver.compaction.answer] }]);
    const { end, text, events } = await agent.compact().done();
    expect([end, text]).toEqual([COMPLETED, '']);
    expect(ofType(events, 'notice')).toMatchObject([{ level: 'info' }]);
    await expectToGoOn(bench, agent);
    expect(remembers()).toBe(false);

    // A summary in place of the turns must not be taken for a damaged history.
    const { connection } = await bench.start({ resume: agent.thread() });
    expect(connection.resumed).toBe(true);
    await connection.close();
  });
}
