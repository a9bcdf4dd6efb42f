import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readJsonLines, writeJsonLine } from '../../src/runtime/json-lines';
import { startProcess } from '../../src/runtime/process';
import { childrenOf, eventually, family, survivors } from '../support/processes.mjs';
import { cleanEnv } from '../support/sandbox.mjs';

const env = cleanEnv(tmpdir());
const ignore = () => undefined;
const log = { trace: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Prints its pid once it ignores SIGTERM. It leaves by itself in the end, should a test fail. */
const STUBBORN = "process.on('SIGTERM', () => {}); console.log(process.pid); setTimeout(() => {}, 60000);";
const starts = (script, options) =>
  `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(script)}], ` +
  `{ stdio: ['ignore', 1, 2], ...${JSON.stringify(options)} }).unref();`;
/** Four stubborn processes: itself, a child, a child in a session of its own, and such a child's orphan. */
const TREE =
  starts(STUBBORN) +
  starts(STUBBORN, { detached: true }) +
  starts(starts(STUBBORN, { detached: true }), { detached: true }) +
  STUBBORN;

function start(script, options) {
  const child = startProcess({
    name: 'Tool',
    command: process.execPath,
    args: ['-e', script],
    cwd: tmpdir(),
    env,
    log,
    ...options,
  });
  onTestFinished(() => child.stop());
  return child;
}

async function pidsFrom(stdout, count) {
  let text = '';
  stdout.on('data', (chunk) => (text += chunk));
  await eventually(() => text.split('\n').length > count, `${count} pids`);
  return text.trim().split('\n').map(Number);
}

describe('stopping', () => {
  it('ends a whole tree that ignores all but SIGKILL in under 4 s, and no other', async () => {
    const child = start(TREE);
    const reading = [pidsFrom(child.stdout, 4), pidsFrom(start(TREE).stdout, 4)];
    const [pids, others] = await Promise.all(reading);
    const began = Date.now();
    await child.stop(() => new Promise(ignore));

    expect(Date.now() - began).toBeLessThan(4000);
    expect(survivors(pids)).toEqual([]);
    expect(survivors(others)).toEqual(others);
  });

  it('lets a program leave politely, and still ends what it leaves behind', async () => {
    const child = start(`${starts(STUBBORN, { detached: true, env })} process.stdin.resume();`);
    const pids = await pidsFrom(child.stdout, 1);
    await child.stop(() => (child.stdin.end(), child.exited));

    expect(await child.exited).toMatchObject({ code: 0, signal: undefined });
    expect(survivors(pids)).toEqual([]);
  });

  it.runIf(process.platform === 'linux')('ends an orphan that has cleared its environment, and no other', async () => {
    const script = `${starts(starts(STUBBORN, { detached: true, env: {} }), { detached: true })} ${STUBBORN}`;
    const [child, other] = [start(script), start(script)];
    const [pids, others] = await Promise.all([pidsFrom(child.stdout, 2), pidsFrom(other.stdout, 2)]);
    await eventually(() => pids.every((pid) => family(pid).length === 1), 'the orphan');
    await child.stop();

    expect(survivors(pids)).toEqual([]);
    expect(survivors(others)).toEqual(others);
  });

  it.runIf(process.platform !== 'win32')('ends a program that is frozen', async () => {
    const child = start(STUBBORN);
    const pids = await pidsFrom(child.stdout, 1);
    process.kill(pids[0], 'SIGSTOP');
    await child.stop(() => (child.stdin.end(), child.exited));
    expect(survivors(pids)).toEqual([]);
  });

  it('goes on when the polite step throws', async () => {
    const child = start(STUBBORN);
    const pids = await pidsFrom(child.stdout, 1);
    await child.stop(() => Promise.reject(new Error('No')));
    expect(survivors(pids)).toEqual([]);
  });
});

describe('a program that dies', () => {
  it('takes its leftover commands with it, though they hold its output open', async () => {
    const child = start(`${TREE} process.stdin.on('data', () => process.exit(7));`);
    const pids = await pidsFrom(child.stdout, 4);
    child.stdin.write('go');

    expect(await child.exited).toMatchObject({ code: 7 });
    expect(survivors(pids)).toEqual([]);
  });

  it('is reported with its name, exit code and last error lines', async () => {
    const child = start(
      'for (let n = 0; n < 50; n++) console.error(`\\x1b[31mline ${n}\\x1b[0m`); process.exitCode = 3;',
    );
    const { crashed } = await child.exited;
    expect(crashed.kind).toBe('crashed');
    expect(crashed.message).toMatch(/^Tool stopped unexpectedly \(exit code 3\)\.[^]*\nline 48\nline 49$/);
    expect(crashed.message).not.toContain('line 1');
    writeJsonLine(child, { too: 'late' });
  });

  it('is heard to its last word, with or without a newline', async () => {
    const child = start('process.stdout.write(`{}\\n`.repeat(5e4) + `{"last":1}`); process.stderr.write("Bye")');
    const values = [];
    readJsonLines(child, { onValue: (value) => values.push(value), emit: ignore, log });
    expect((await child.exited).crashed.message).toMatch(/\nBye$/);
    expect([values.length, values.at(-1)]).toEqual([50_001, { last: 1 }]);
  });

  it('before it has started is reported too', async () => {
    const { crashed } = await start('', { command: path.join(tmpdir(), 'no-such-program.exe') }).exited;
    expect(crashed.message).toContain('no-such-program');
  });
});

describe('JSON lines', () => {
  function read(child) {
    const seen = { values: [], events: [], warnings: [] };
    const emit = readJsonLines(child, {
      onValue: (value) => seen.values.push(value),
      emit: (event) => seen.events.push(event),
      log: { ...log, warn: (line) => seen.warnings.push(line) },
    });
    return { ...seen, emit };
  }

  it('passes over other lines, with one warning in a turn and none outside', async () => {
    const child = start('process.stdin.pipe(process.stdout)');
    const { values, events, warnings, emit } = read(child);
    const print = async (text) => {
      const count = values.length;
      child.stdin.write(`${text}\n{"ok":true}\n`);
      await eventually(() => values.length > count, 'the echo');
    };

    await print('A banner');
    for (const text of ['{"cut":\n42', '', 'Noise\nMore noise']) {
      emit({ type: 'turn-start' });
      await print(text);
      emit({ type: 'turn-end' });
    }
    expect(events.map(({ type }) => type.replace('turn-', '')).join(' ')).toBe(
      'start notice end start end start notice end',
    );
    expect(events[1]).toMatchObject({ level: 'warning', text: expect.stringContaining('Tool') });
    expect(warnings).toHaveLength(5);
  });
});

describe('the watchdog', () => {
  async function startHost() {
    const folder = await mkdtemp(path.join(tmpdir(), 'hitch-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const options = JSON.stringify({ name: 'Tool', command: process.execPath, args: ['-e', TREE], cwd: tmpdir(), env });
    const contents = `
      import { startProcess } from './process';
      const log = { trace() {}, debug() {}, info() {}, warn() {}, error() {} };
      for (const _ of [1, 2]) startProcess({ ...${options}, log }).stdout.pipe(process.stdout);
      process.stdin.pipe(process.stdout);`;
    const resolveDir = fileURLToPath(new URL('../../src/runtime', import.meta.url));
    const outfile = path.join(folder, 'host.cjs');
    await build({
      stdin: { contents, resolveDir },
      outfile,
      bundle: true,
      minify: true,
      platform: 'node',
      target: 'node22',
    });

    const host = spawn(process.execPath, [outfile], { env, stdio: ['pipe', 'pipe', 'inherit'] });
    onTestFinished(() => void host.kill('SIGKILL'));
    return { host, trees: await pidsFrom(host.stdout, 8) };
  }

  it('ends every tree, and itself, when a bundled host is killed', async () => {
    const { host, trees } = await startHost();
    const pids = [...trees, ...family(host.pid)];
    const bystander = await pidsFrom(start(STUBBORN).stdout, 1);
    host.kill('SIGKILL');
    await once(host, 'exit');

    await eventually(() => survivors(pids).length === 0, 'the trees to end', 10_000);
    expect(survivors(bystander)).toEqual(bystander);
  });

  it('is replaced when it is killed itself', async () => {
    const { host, trees } = await startHost();
    const watchdogs = () => childrenOf(host.pid).filter((pid) => !trees.includes(pid));
    const [first] = watchdogs();
    process.kill(first, 'SIGKILL');
    const next = await eventually(() => watchdogs().find((pid) => pid !== first), 'another watchdog');
    // The host echoes only after it has sent that one the list.
    await new Promise((resolve) => (host.stdout.once('data', resolve), host.stdin.write('\n')));
    host.kill('SIGKILL');

    await expect.poll(() => survivors([...trees, next]), { timeout: 20_000 }).toEqual([]);
  });
});
