import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { eventually, survivors } from '../../support/processes.mjs';
import { expectToGoOn, startEdit, startLongCommand, STOPPED } from './steps.mjs';

export function stopping(driver, shared) {
  it('ends a streaming answer', async () => {
    const { bench, agent } = await shared();
    bench.model.script('go on and on', [{ text: `${'word '.repeat(1000)}LAST`, delayMs: 100 }]);
    const turn = agent.send('go on and on');
    await turn.next('text');
    agent.connection.interrupt();

    const { end, text } = await turn.done();
    expect(end).toEqual(STOPPED);
    expect(text).not.toContain('LAST');
    await expectToGoOn(bench, agent);
  });

  it('ends a turn that has only just been sent', async () => {
    const { bench, agent } = await shared();
    bench.model.script('go on and on', [{ text: 'word '.repeat(1000), delayMs: 100 }]);
    const turn = agent.send('go on and on');
    agent.connection.interrupt();

    expect((await turn.done()).end).toEqual(STOPPED);
    await expectToGoOn(bench, agent);
  });

  it('ends a running command', async () => {
    const { bench, agent } = await shared();
    const { turn, pid } = await startLongCommand(bench, agent, driver);
    agent.connection.interrupt();

    expect((await turn.done()).end).toEqual(STOPPED);
    await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
    await expectToGoOn(bench, agent);
  });

  it('closes an open approval, so that a late Allow writes nothing', async () => {
    const { bench, agent } = await shared();
    const { turn, approval, file, before } = await startEdit(bench, agent, driver);
    agent.connection.interrupt();
    expect((await turn.done()).end).toEqual(STOPPED);

    agent.connection.decide(approval.id, { allow: true });
    await expectToGoOn(bench, agent);
    expect(await readFile(file, 'utf8')).toBe(before);
  });
}
