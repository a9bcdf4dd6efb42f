// `resumed` must be true only if the model remembers: otherwise the session sends no brief.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { createBench } from '../bench.mjs';
import { COMPLETED, expectToGoOn } from './steps.mjs';

const PROMPT = 'the word is egret';

async function damage(bench, { history }, spoil) {
  const names = (await readdir(bench.host.homes, { recursive: true })).filter((name) => history.test(name));
  expect(names).not.toEqual([]);
  for (const name of names) {
    const file = path.join(bench.host.homes, name);
    await writeFile(file, spoil(await readFile(file)));
  }
}

export function resuming(driver) {
  it('is taken over from a live process whose only prompt failed, and given up once cut short or overwritten', async () => {
    const bench = await createBench(driver);
    const remembers = () => JSON.stringify(bench.lastRequest().messages).includes(PROMPT);
    bench.model.script(PROMPT, [{ error: { status: 400, message: 'Scripted refusal' } }]);
    const first = await bench.start();
    expect((await first.turn(PROMPT)).end.status).toBe('failed');
    // Some join a prompt that got no answer with the next.
    bench.model.script(PROMPT, [{ text: 'Still here.' }]);

    const second = await bench.start({ resume: first.thread() });
    await expectToGoOn(bench, second);
    expect([second.connection.resumed, remembers()]).toEqual([true, true]);
    await Promise.all([first, second].map(({ connection }) => connection.close()));

    let from = { resume: second.thread() };
    // Codex has gone on in a fork, whose own file holds only what followed.
    const cutShort = (bytes) => (bytes.includes(PROMPT) ? bytes.subarray(0, bytes.indexOf(PROMPT)) : bytes);
    const overwritten = (bytes) => Buffer.alloc(bytes.length, '\xff\0junk\n', 'latin1');
    for (const [spoil, forks] of [[cutShort], [overwritten], [overwritten, true]]) {
      await damage(bench, driver, spoil);
      bench.model.script('still there', [{ text: 'Still here.' }]);
      const agent = await bench.start(forks ? from : { resume: from.resume });
      const { end, point } = await agent.turn('still there?');
      expect(end).toEqual(COMPLETED);
      expect([spoil.name, forks, agent.connection.resumed, remembers()]).toEqual([spoil.name, forks, false, false]);
      expect(agent.thread()).not.toBe(from.resume);
      expect(point).toBeDefined();
      from = point;
      await agent.connection.close();
    }
  });
}
