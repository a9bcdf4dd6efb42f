import { expect, it } from 'vitest';
import { createBench, joined } from '../bench.mjs';
import { expectToGoOn, STOPPED } from './steps.mjs';

export function conversations(driver) {
  const { limits = {}, otherModel } = driver;
  const remembers = (bench) => JSON.stringify(bench.lastRequest().messages).includes('Noted: heron.');
  const withModel = otherModel ? 'takes another model' : 'refuses another model';
  const afterRestart = limits.resume ? 'begins anew after a restart' : 'goes on after a restart without a replay';

  it(`keeps its history, ${withModel}, and ${afterRestart}`, async () => {
    const bench = await createBench(driver);
    bench.model.script('the word is heron', [{ text: 'Noted: heron.' }]);
    const first = await bench.start();
    expect(first.connection.resumed).toBe(false);
    expect(bench.model.requests).toEqual([]);
    await first.turn('the word is heron');
    await expectToGoOn(bench, first);
    expect(remembers(bench)).toBe(true);

    const firstModel = bench.lastRequest().model;
    if (otherModel) await first.connection.setModel(otherModel);
    else await expect(first.connection.setModel('other')).rejects.toHaveProperty('failure.kind');
    await expectToGoOn(bench, first);
    expect(remembers(bench)).toBe(true);
    // Hitch's name for a model may begin with the provider's.
    expect((otherModel ?? firstModel).split('/').at(-1)).toBe(bench.lastRequest().model);

    await first.connection.close();
    const second = await bench.start({ resume: first.thread() });
    expect(second.connection.resumed).toBe(!limits.resume);
    await expectToGoOn(bench, second);
    expect(joined(second.events, 'text')).toBe('Still here.');
    expect(remembers(bench)).toBe(!limits.resume);
  });

  if (driver.effort) {
    it("thinks as hard as the profile says, changes that between turns, and lists the model's efforts", async () => {
      const { levels, of, fields } = driver.effort;
      const bench = await createBench(driver);
      const agent = await bench.start({ ...fields, effort: levels[0] });
      const effortSent = () => expectToGoOn(bench, agent).then(() => of(bench.lastRequest()));
      expect([await effortSent(), await effortSent()]).toEqual([levels[0], levels[0]]);
      await agent.connection.setEffort(levels[1]);
      const failure = { kind: 'bad-profile', message: expect.stringContaining('frantic') };
      await expect(agent.connection.setEffort('frantic')).rejects.toMatchObject({ failure });
      expect([await effortSent(), await effortSent()]).toEqual([levels[1], levels[1]]);

      const offered = (await agent.connection.models()).map(({ efforts }) => efforts);
      expect(offered).toContainEqual(expect.arrayContaining(levels));
      expect(await agent.connection.login()).toMatchObject({ state: 'signed-in', payer: 'key' });
    });
  }

  it('begins anew if the one to resume is unknown, and can be stopped as its very first prompt is sent', async () => {
    const bench = await createBench(driver);
    bench.model.script('go on and on', [{ text: 'word '.repeat(1000), delayMs: 100 }]);
    const agent = await bench.start({ resume: driver.unknownThread });
    expect(agent.connection.resumed).toBe(false);
    const turn = agent.send('go on and on');
    agent.connection.interrupt();
    expect((await turn.done()).end).toEqual(STOPPED);

    await expectToGoOn(bench, agent);
    expect(agent.thread()).not.toBe(driver.unknownThread);
  });
}
