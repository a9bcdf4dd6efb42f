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
import { eventually, family, survivors } from '../support/processes.mjs';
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

  it('ends a program whose message is too large, and says so', async () => {
    const child = start("process.stdout.write(Buffer.alloc(65 * 2 ** 20, 'x')); setTimeout(() => {}, 60000);");
    read(child);
    expect((await child.exited).crashed.message).toBe('Tool was stopped because it sent a message of over 64 MB.');
  });
});

describe('the watchdog', () => {
  it('ends every tree, and itself, when a bundled host is killed', async () => {
    const folder = await mkdtemp(path.join(tmpdir(), 'hitch-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const options = JSON.stringify({ name: 'Tool', command: process.execPath, args: ['-e', TREE], cwd: tmpdir(), env });
    const contents = `
      import { startProcess } from './process';
      const log = { trace() {}, debug() {}, info() {}, warn() {}, error() {} };
      for (const _ of [1, 2]) startProcess({ ...${options}, log }).stdout.pipe(process.stdout);`;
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

    const host = spawn(process.execPath, [outfile], { env, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void host.kill('SIGKILL'));
    const pids = [...(await pidsFrom(host.stdout, 8)), ...family(host.pid)];
    const bystander = await pidsFrom(start(STUBBORN).stdout, 1);
    host.kill('SIGKILL');
    await once(host, 'exit');

    await eventually(() => survivors(pids).length === 0, 'the trees to end', 10_000);
    expect(survivors(bystander)).toEqual(bystander);
  });
});
