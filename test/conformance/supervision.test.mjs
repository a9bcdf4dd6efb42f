// Each real CLI under a window that is a process of its own. However its work ends, nothing of it is left running.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFailed, onTestFinished } from 'vitest';
import { bundleHost, startHost } from '../support/host.mjs';
import { startModel } from '../support/model.mjs';
import { eventually, family, survivors, workingIn } from '../support/processes.mjs';
import { pinnedCommand } from '../support/sandbox.mjs';
import { DRIVERS } from './drivers/index.mjs';

const PATIENCE_MS = 90_000;

/** Leaves commands behind in each way that there is, and ends. They leave by themselves, should a test fail. */
const DETACH = `
const { execFileSync, spawn } = require('child_process');
const windows = process.platform === 'win32';
const sleep = windows ? [process.execPath, ['-e', 'setTimeout(() => {}, 6e5)']] : ['/bin/sleep', ['600']];
function inOwnSession(options) {
  const child = spawn(...sleep, { detached: true, stdio: 'ignore', ...options });
  child.unref();
  return child.pid;
}
const forked = (start, options) => Number(execFileSync('sh', ['-c', start + ' 600 >/dev/null 2>&1 & echo $!'], options));
const apart = [inOwnSession()];
if (!windows) apart.push(forked('sleep', { detached: true }));
if (process.platform === 'linux') apart.push(inOwnSession({ env: {} }), forked('env -i nohup sleep', { detached: true }));
const inGroup = windows ? [] : [forked('nohup sleep')];
require('fs').writeFileSync(process.argv[2], JSON.stringify({ apart, inGroup }));`;

/** Gives any CLI last words and an exit code. */
const WRAPPER = `
const [command, ...args] = process.argv.slice(1);
const { status } = require('child_process').spawnSync(command, args, { stdio: 'inherit' });
if (status !== 0) require('fs').writeSync(2, 'Its last words\\n');
process.exit(status === 0 ? 0 : 42);`;

const files = {
  'detach.cjs': DETACH,
  'hold.cjs': "require('fs').writeFileSync(process.argv[2], `${process.pid}`); setTimeout(() => {}, 6e5);",
};

let folder, bundle, model, neighbour;
let count = 0;

beforeAll(async () => {
  folder = await mkdtemp(path.join(tmpdir(), 'hitch-'));
  [bundle, model] = await Promise.all([bundleHost(folder), startModel()]);
  neighbour = await openWindow('codex');
});

afterAll(async () => {
  await neighbour?.dispose();
  await model.close();
  await rm(folder, { recursive: true });
});

async function openWindow(harness, fields) {
  const host = await startHost(bundle, { harness, modelUrl: model.url, files, fields });
  const { tools } = DRIVERS[harness];
  const state = () => host.ask('state');
  const written = (name) =>
    eventually(
      () => readFile(path.join(host.root, name), 'utf8').then((text) => text && JSON.parse(text), ignore),
      name,
      PATIENCE_MS,
    );

  async function allowNext() {
    await eventually(async () => (await state()).phase === 'waiting', 'an approval', PATIENCE_MS);
    await host.ask('allow');
  }

  /**
   * Starts a turn whose first command detaches others. Then it is over, or `holds` a second command, or `asks` about
   * that one. Resolves once it is so far.
   */
  async function work(then) {
    const id = ++count;
    const prompt = `job number ${id}.`;
    const steps = [`node detach.cjs detached-${id}`, ...(then ? [`node hold.cjs held-${id}`] : [])];
    model.script(
      prompt,
      steps.map((command) => ({ tool: tools.shell(command) })),
    );
    const result = host.ask('send', prompt, then === 'asks' ? 'ask' : 'auto');
    if (then === 'asks') await allowNext();
    const { apart, inGroup } = await written(`detached-${id}`);
    if (then === 'asks') await eventually(async () => (await state()).phase === 'waiting', 'an approval', PATIENCE_MS);
    else await (then ? written(`held-${id}`) : result);

    const { log } = await state();
    const cli = Number(log.map((line) => /^Started .* \((\d+)\): /.exec(line)?.[1]).findLast(Boolean));
    expect(survivors([cli, ...apart])).toEqual([cli, ...apart]);
    return { prompt, result, cli, apart, pids: [...family(cli), ...apart, ...inGroup] };
  }

  const left = (pids) => [...new Set([...survivors(pids), ...workingIn(host.root)])];
  return { ...host, state, work, left };
}

const ignore = () => undefined;

async function windowForTest(harness, fields) {
  const window = await openWindow(harness, fields);
  onTestFailed(() => console.log(window.lastLog?.slice(-40).join('\n')));
  onTestFinished(async () => {
    window.lastLog = (await window.state().catch(ignore))?.log;
    await window.dispose();
  });
  return window;
}

/** Kills one of the CLI's processes while an approval is open. */
async function crash(window, choose) {
  const job = await window.work('asks');
  process.kill(choose(job.cli), 'SIGKILL');
  const { status, error } = await job.result;
  expect([status, error.kind]).toEqual(['failed', 'crashed']);
  expect(error.message).toMatch(/stopped unexpectedly \((signal SIGKILL|exit code \d+)\)/);

  const { phase, items } = await window.state();
  const turn = items.slice(items.findLastIndex(({ kind }) => kind === 'prompt'));
  const ofKind = (wanted) => turn.filter(({ kind }) => kind === wanted);
  expect(phase).toBe('idle');
  expect(ofKind('approval').map(({ outcome }) => outcome)).toEqual(['allowed', 'withdrawn']);
  expect(ofKind('tool')[0].status).toBe('completed');
  expect(ofKind('tool').map(({ status }) => status)).not.toContain('running');
  expect(window.left(job.pids), 'left after a crash').toEqual([]);
  return { ...job, error };
}

/** The earlier prompt is a message of the CLI's own history, and no part of a brief in the later one. */
function expectResumed(earlier, later) {
  const { messages } = model.requests.find(({ prompt, tools }) => prompt.includes(later.prompt) && tools.length > 0);
  const firstAnswer = messages.findIndex(({ role }) => role === 'assistant');
  expect(
    messages
      .slice(0, Math.max(firstAnswer, 0))
      .map(({ text }) => text)
      .join(),
  ).toContain(earlier.prompt);
  expect(later.cli).not.toBe(earlier.cli);
}

it.each(Object.keys(DRIVERS))(
  "%s leaves nothing after a crash, Stop, a reload or a killed window, and spares another window's agent",
  { timeout: 480_000 },
  async (harness) => {
    const command = pinnedCommand(harness);
    const window = await windowForTest(harness, { command: [process.execPath, '-e', WRAPPER, '--', ...command] });
    const crashed = await crash(window, (wrapper) => family(wrapper)[1]);
    expect(crashed.error.message).toMatch(/\(exit code 42\)\. Its last output:\n[^]*Its last words/);
    await window.ask('edit', { command });

    const stopped = await window.work('holds');
    expectResumed(crashed, stopped);
    await window.ask('stop');
    expect(window.left(stopped.pids), 'left after Stop').toEqual([]);
    expect((await stopped.result).status).toBe('stopped');

    const reloaded = await window.work('holds');
    expectResumed(crashed, reloaded);
    // Younger than this window's CLI, so that their age does not spare them.
    const others = await neighbour.work();
    await window.ask('reload');
    expect(window.left(reloaded.pids), 'left after a reload').toEqual([]);

    const killed = await window.work('holds');
    expectResumed(crashed, killed);
    const younger = await neighbour.work();
    const pids = [...killed.pids, ...family(window.pid)];
    await window.kill();
    await expect.poll(() => window.left(pids), { timeout: 30_000 }).toEqual([]);

    const spared = [others.cli, ...others.apart, ...younger.apart];
    expect(survivors(spared)).toEqual(spared);
  },
);

it('fails the turn with the last error lines, and leaves nothing, whether a wrapper or its child is killed', async () => {
  // Codex's launcher stays on as a wrapper on Windows and under a Node that cannot replace itself.
  const older = 'delete process.execve; console.error("Mind the wrapper")';
  const [launcher] = pinnedCommand('codex');
  const window = await windowForTest('codex', {
    command: [
      process.execPath,
      `--import=data:text/javascript,${encodeURIComponent(older)}`,
      launcher,
      // Its commands then get none of its variables.
      ...(process.platform === 'linux' ? ['-c', 'shell_environment_policy.inherit="core"'] : []),
    ],
  });
  const first = await crash(window, (cli) => family(cli)[1]);
  const second = await crash(window, (cli) => cli);
  expectResumed(first, second);
  for (const { error } of [first, second]) expect(error.message).toContain('Mind the wrapper');
});
