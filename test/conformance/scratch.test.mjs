// The temporary folder of an ephemeral conversation, after its window was killed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { sweepScratch } from '../../src/harnesses/scratch';
import { eventually, family, survivors } from '../support/processes.mjs';
import { createBench } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';

const WINDOW = `
  import { connect } from '../../src/harnesses';
  const [host, options] = JSON.parse(process.argv[2]);
  const log = { trace() {}, debug() {}, info() {}, warn() {}, error() {} };
  connect({ ...host, log }, { ...options, signal: new AbortController().signal, emit() {} }).then(() => console.log('ready'));
`;

it('is removed by the next start, which spares those in use and all that only looks like one', async () => {
  const bench = await createBench(claudeCode);
  const { root, env, workspace } = bench.sandbox;
  const temp = env.TMPDIR;
  for (const name of ['TMPDIR', 'TEMP', 'TMP']) vi.stubEnv(name, temp);
  onTestFinished(() => void vi.unstubAllEnvs());
  const outfile = join(root, 'window.mjs');
  const banner = { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" };
  const stdin = { contents: WINDOW, resolveDir: import.meta.dirname };
  await build({
    stdin,
    outfile,
    banner,
    bundle: true,
    platform: 'node',
    format: 'esm',
    mainFields: ['module', 'main'],
  });
  const given = JSON.stringify([bench.host, { profile: bench.profile, folders: [workspace], ephemeral: true }]);
  const window = spawn(process.execPath, [outfile, given], {
    env: { ...env, TEMP: temp, TMP: temp },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void window.kill('SIGKILL'));
  await once(window.stdout, 'data');
  const named = (suffix) => join(temp, `hitch-${window.pid}-${suffix}`);
  const left = readdirSync(temp)
    .map((name) => join(temp, name))
    .find((folder) => folder.startsWith(named('')));
  await sweepScratch(bench.host.log);
  expect(existsSync(left)).toBe(true);

  const pids = family(window.pid);
  window.kill('SIGKILL');
  await once(window, 'exit');
  await eventually(() => survivors(pids).length === 0, 'its processes to end');
  const others = ['copied', 'theirs', 'linked'].map(named);
  cpSync(left, others[0], { recursive: true, filter: (file) => !file.endsWith('.sock') });
  mkdirSync(others[1]);
  symlinkSync(workspace, others[2], 'junction');

  await bench.start();
  await eventually(() => !existsSync(left), 'the folder to go');
  await sweepScratch(bench.host.log);
  expect(others.filter((folder) => existsSync(folder))).toEqual(others);
});
