import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { eventually, family, survivors } from '../../support/processes.mjs';
import { createBench } from '../bench.mjs';
import { COMPLETED, startLongCommand } from './steps.mjs';

export function lifetime(driver) {
  const { tools } = driver;

  it('is reported as closed when killed mid-turn, and its command is ended', async () => {
    const bench = await createBench(driver);
    const agent = await bench.start();
    const { turn, pid } = await startLongCommand(bench, agent, driver);
    const pids = [...family(agent.pid), pid];
    process.kill(agent.pid, 'SIGKILL');

    const { end } = await turn.done();
    expect(end).toMatchObject({ type: 'closed', error: { kind: 'crashed' } });
    expect(end.error.message).toMatch(/SIGKILL|exit code/);
    expect(end.error.message).not.toMatch(/ (INFO|DEBUG|TRACE) |bubblewrap/);
    await eventually(() => survivors(pids).length === 0, 'its processes to end', 5000);
  });

  it('leaves nothing running and says no more after close', async () => {
    const bench = await createBench(driver);
    const agent = await bench.start();
    const { pid } = await startLongCommand(bench, agent, driver);
    const pids = [...family(agent.pid), pid];
    const count = agent.events.length;
    const began = Date.now();
    await agent.connection.close();

    expect(Date.now() - began).toBeLessThan(4000);
    expect(survivors(pids)).toEqual([]);
    expect(agent.events.slice(count)).toEqual([]);
  });

  it("writes nothing of its own into the workspace or the user's home", async () => {
    const bench = await createBench(driver);
    const { home, workspace } = bench.sandbox;
    const filesIn = async (folder) =>
      (await readdir(folder, { recursive: true, withFileTypes: true }))
        .filter((entry) => !entry.isDirectory())
        .map((entry) => path.join(entry.parentPath, entry.name));
    const before = await filesIn(home);
    const file = await bench.file('made.txt');
    bench.model.script('do both', [{ tool: tools.write(file, 'made\n') }, { tool: tools.shell('node --version') }]);
    const agent = await bench.start();
    expect((await agent.turn('do both')).end).toEqual(COMPLETED);
    await agent.connection.close();

    expect(await readdir(workspace)).toEqual(['made.txt']);
    expect(await filesIn(home)).toEqual(before);
  });
}
