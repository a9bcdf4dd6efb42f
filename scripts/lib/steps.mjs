import { mkdtemp, open, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SetupError } from './process.mjs';

const MOST_NOTES = 8;

const seconds = (since) => `${((performance.now() - since) / 1000).toFixed(1)} s`.padStart(9);

/**
 * @typedef {object} Step
 * @property {string} name
 * @property {(options?: object) => Promise<number | { code: number, notes: string[], skipped?: boolean }>} run
 *   Takes options for `spawn`, and resolves to an exit code, with any lines for the summary.
 *   One that was `skipped` neither passes nor fails.
 * @property {boolean} [aside]  Such steps run one after another, beside the rest.
 */

async function runStep({ name, run }, options) {
  const since = performance.now();
  const result = await run(options).catch((error) => {
    console.error(error instanceof SetupError ? error.message : error);
    return 1;
  });
  const { code, notes = [], skipped = false } = typeof result === 'number' ? { code: result } : result;
  const row = `${(skipped ? 'SKIPPED' : code === 0 ? 'ok' : 'FAILED').padEnd(8)}${name.padEnd(20)}${seconds(since)}`;
  return { code, skipped, row: [row, ...notes.slice(0, MOST_NOTES)].join('\n          ') };
}

async function runInView(steps) {
  const results = [];
  for (const step of steps) {
    console.log(`\n=== ${step.name}`);
    results.push(await runStep(step));
  }
  return results;
}

/** Keeps their output until it can be shown in one piece. */
async function runAside(steps) {
  const folder = await mkdtemp(join(tmpdir(), 'hitch-steps-'));
  const path = join(folder, 'output');
  const file = await open(path, 'a');
  const results = [];
  for (const step of steps) {
    await file.write(`\n=== ${step.name}\n`);
    results.push(await runStep(step, { stdio: ['ignore', file.fd, file.fd] }));
  }
  await file.close();
  const output = await readFile(path, 'utf8');
  await rm(folder, { recursive: true });
  return { results, output };
}

/**
 * Runs every step, also after one has failed, and prints a summary. Resolves to the exit code.
 * @param {Step[]} steps
 * @param {string} [footnote]
 */
export async function runSteps(steps, footnote) {
  const start = performance.now();
  const others = steps.filter((step) => step.aside);
  const aside = others.length > 0 && runAside(others);
  const results = await runInView(steps.filter((step) => !step.aside));
  if (aside) {
    console.log(`\nWaiting for the ${others.map(({ name }) => name).join(' and the ')}.`);
    const done = await aside;
    console.log(done.output);
    results.push(...done.results);
  }
  const failed = results.filter(({ code }) => code !== 0).length;
  const total = `${'total'.padStart(13).padEnd(28)}${seconds(start)}`;
  const skipped = results.filter((result) => result.skipped).length;
  const count = `Steps: ${steps.length - failed - skipped} passed, ${failed} failed${skipped ? `, ${skipped} SKIPPED` : ''}`;
  console.log(['\n=== Summary', ...results.map(({ row }) => row), total, footnote, count].filter(Boolean).join('\n'));
  return failed === 0 ? 0 : 1;
}
