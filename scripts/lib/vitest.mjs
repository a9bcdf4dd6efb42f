import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './process.mjs';

/** More failures than this are no accident of timing. */
const MOST_FILES_TO_REPEAT = 2;

const describe = ({ file, test, error = '' }) =>
  `${[file, test].filter(Boolean).join(': ')}: ${error.split('\n')[0].slice(0, 160)}`;

async function runOnce(command, options) {
  const folder = await mkdtemp(join(tmpdir(), 'hitch-failures-'));
  const path = join(folder, 'failures.json');
  const reporters = ['--reporter=default', '--reporter=./scripts/lib/failure-reporter.mjs'];
  const code = await run([...command, ...reporters], { ...options, env: { ...process.env, HITCH_FAILURES: path } });
  const failures = await readFile(path, 'utf8').then(JSON.parse, () => []);
  await rm(folder, { recursive: true });
  return { code, failures };
}

/**
 * Runs vitest, and resolves to its exit code and a note for each test that failed.
 * With `repeat`, a file that failed is run once more, and the notes name what failed only the first time.
 */
export async function runVitest(command, { repeat, ...options }) {
  const first = await runOnce(command, options);
  const files = [...new Set(first.failures.map(({ file }) => file))];
  if (!repeat || files.length === 0 || files.length > MOST_FILES_TO_REPEAT || files.includes(undefined))
    return { code: first.code, notes: first.failures.map(describe) };
  const second = await runOnce([...command, ...files], options);
  const notes = [
    ...first.failures.map(
      (failure) => `${second.code === 0 ? 'UNSTEADY (passed the second time)' : 'First run'}: ${describe(failure)}`,
    ),
    ...second.failures.map(describe),
  ];
  return { code: second.code, notes };
}
