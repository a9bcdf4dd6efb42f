import { SetupError } from './process.mjs';

const seconds = (since) => `${((performance.now() - since) / 1000).toFixed(1)} s`.padStart(9);

/**
 * Runs every step, also after one has failed, and prints a summary. Resolves to the exit code.
 * @param {{ name: string, run: () => Promise<number> }[]} steps each resolves to an exit code
 * @param {string} [footnote]
 */
export async function runSteps(steps, footnote) {
  const start = performance.now();
  const rows = [];
  let failed = 0;
  for (const { name, run } of steps) {
    console.log(`\n=== ${name}`);
    const since = performance.now();
    const code = await run().catch((error) => {
      console.error(error instanceof SetupError ? error.message : error);
      return 1;
    });
    if (code !== 0) failed++;
    rows.push(`${code === 0 ? 'ok    ' : 'FAILED'}  ${name.padEnd(20)}${seconds(since)}`);
  }
  const total = `${'total'.padStart(13).padEnd(28)}${seconds(start)}`;
  const count = `Steps: ${steps.length - failed} passed, ${failed} failed`;
  console.log(['\n=== Summary', ...rows, total, footnote, count].filter(Boolean).join('\n'));
  return failed === 0 ? 0 : 1;
}
