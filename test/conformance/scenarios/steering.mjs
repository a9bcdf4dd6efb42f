// A message that the user sends into a running turn.
import { expect, it } from 'vitest';
import { ofType } from '../bench.mjs';
import { COMPLETED, expectToGoOn, startLongCommand, STOPPED, textsOf } from './steps.mjs';

export function steering(driver, shared) {
  const { tools, limits = {} } = driver;
  if (limits.steer) {
    return it('is not offered', async () => expect((await shared()).agent.connection.steer).toBeUndefined());
  }
  const timesSent = (bench, words) => textsOf(bench.lastRequest(), 'user').join().split(words).length - 1;

  it('reaches the model once, after its context, without cutting a command short', async () => {
    const { bench, agent } = await shared();
    await bench.file('gated.cjs', "setInterval(() => require('fs').existsSync('steered') && process.exit(), 20);");
    bench.model.script('head north', [{ tool: tools.shell('node gated.cjs') }, { text: 'North.' }]);
    const turn = agent.send('head north');
    await turn.next('approval');
    const message = { context: ['<map>A chart.</map>'], text: 'head south instead' };
    expect(await agent.connection.steer(message)).toBe(true);
    await bench.file('steered', '');

    const { end, tools: rows } = await turn.done();
    expect([end, rows[0].status]).toEqual([COMPLETED, 'completed']);
    // Some harnesses add it to the command's result.
    expect(JSON.stringify(bench.lastRequest().body)).toMatch(/A chart\.[^]*head south instead/);
    await expectToGoOn(bench, agent);
    expect(JSON.stringify(bench.lastRequest().body).split(message.text)).toHaveLength(2);
  });

  it('is answered in the same turn if it comes during the last answer, and is refused after that', async () => {
    const { bench, agent } = await shared();
    bench.model.script('tell a tale', [{ text: 'once upon a time '.repeat(3), delayMs: 80 }]);
    bench.model.script('make it short', [{ text: 'The end.' }]);
    const turn = agent.send('tell a tale');
    await turn.next('text');
    expect(await agent.connection.steer({ context: [], text: 'make it short' })).toBe(true);
    expect(await turn.done()).toMatchObject({ end: COMPLETED, text: expect.stringMatching(/The end\.$/) });

    expect(await agent.connection.steer({ context: [], text: 'far too late' })).toBe(false);
    await expectToGoOn(bench, agent);
    expect([timesSent(bench, 'make it short'), timesSent(bench, 'far too late')]).toEqual([1, 0]);
    expect(ofType(turn.seen(), 'turn-start')).toHaveLength(2);
  });

  it('starts no work after Stop', async () => {
    const { bench, agent } = await shared();
    const { turn } = await startLongCommand(bench, agent, driver);
    expect(await agent.connection.steer({ context: [], text: 'and one more thing' })).toBe(true);
    agent.connection.interrupt();
    expect(await agent.connection.steer({ context: [], text: 'and yet another' })).toBe(false);
    expect((await turn.done()).end).toEqual(STOPPED);

    await expectToGoOn(bench, agent);
    expect(textsOf(bench.lastRequest(), 'user').join()).not.toContain('and yet another');
    expect(ofType(turn.seen(), 'turn-start')).toHaveLength(2);
  });
}
