// A command's output, while it runs and afterwards.
import { expect, it } from 'vitest';
import { eventually } from '../../support/processes.mjs';
import { joined } from '../bench.mjs';
import { COMPLETED } from './steps.mjs';

/** Counts in red until it is told to end. */
const TICKER = String.raw`let count = 0;
const timer = setInterval(() => {
  console.log('\x1b[31mtick ' + ++count + '\x1b[0m');
  if (!require('fs').existsSync('enough')) return;
  clearInterval(timer);
  console.log('all done');
}, 200);`;

export function output({ tools, limits = {} }, shared) {
  if (limits.commandOutput) return;
  const when = limits.liveOutput ? 'when it ends' : 'while it runs';
  it(`shows a command's output ${when}, ${limits.colours ? 'without' : 'with'} its colours`, async () => {
    const { bench, agent } = await shared();
    await bench.file('ticker.cjs', TICKER);
    bench.model.script('count aloud', [{ tool: tools.shell('node ticker.cjs') }]);
    const turn = agent.send('count aloud');
    if (!limits.liveOutput) {
      const soFar = () => joined(turn.seen(), 'tool-output');
      await eventually(soFar, 'the first output', 60_000);
      const first = soFar();
      await eventually(() => soFar() !== first, 'more output', 60_000);
      const ticks = soFar().match(/tick \d+/g);
      expect(ticks).toEqual([...new Set(ticks)]);
      expect(soFar().includes('\x1b[31mtick')).toBe(!limits.colours);
    }
    await bench.file('enough', '');

    const { end, tools: rows } = await turn.done();
    expect(end).toEqual(COMPLETED);
    expect(rows[0].output).toMatch(/tick 1\b[^]*all done/);
    expect(rows[0].output.includes('\x1b[31mtick')).toBe(!limits.colours);
  });
}
