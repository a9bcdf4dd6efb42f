// The packaged extension in a real editor, with an empty extension and a probe beside it.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { tool, VSIX } from '../../scripts/lib/build.mjs';
import { eventually } from '../support/processes.mjs';
import { createSandbox } from '../support/sandbox.mjs';
import { loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

export const RUNS = Number(process.env.HITCH_BENCH_RUNS ?? 5);

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The results of `work`, run one after another. */
export async function repeat(work, times = RUNS) {
  const results = [];
  for (let run = 0; run < times; run++) results.push(await work(run));
  return results;
}

function pack(root, name, code) {
  const folder = join(root, name);
  const manifest = { name, publisher: 'bench', version: '1.0.0', engines: { vscode: '^1.106.0' }, main: 'main.cjs' };
  const activation = { activationEvents: ['onStartupFinished'], extensionKind: ['workspace'], files: ['main.cjs'] };
  writeFiles(folder, { 'package.json': JSON.stringify({ ...manifest, ...activation }), 'main.cjs': code });
  const [node, ...vsce] = tool('@vscode/vsce', 'vsce');
  const flags = ['--no-dependencies', '--allow-missing-repository', '--skip-license', `--out=${folder}.vsix`];
  execFileSync(node, [...vsce, 'package', ...flags], { cwd: folder, stdio: 'pipe' });
  return `${folder}.vsix`;
}

/** A committed repository of source files of 1 KB, fifty to a folder. */
export function fillRepository({ workspace, env }, count) {
  for (let n = 0; n < count; n++) {
    const name = `package-${Math.floor(n / 2000)}/module-${Math.floor(n / 50)}/file-${n}.txt`;
    writeFiles(workspace, { [name]: `export const value${n} = ${n};\n`.repeat(35) });
  }
  writeFiles(workspace, { '.gitignore': 'node_modules/\n*.log\ndist/\n' });
  const git = (...args) => execFileSync('git', args, { cwd: workspace, env, stdio: 'pipe' });
  git('init', '-q');
  git('add', '-A');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'gc.auto=0', 'commit', '-qm', 'all');
}

/** @param prepare gets the sandbox before the editor opens, and may return profiles */
export async function openRig(prepare) {
  const sandbox = await createSandbox();
  const address = join(sandbox.root, 'probe.sock');
  const probe = fs.readFileSync(fileURLToPath(new URL('probe/extension.cjs', import.meta.url)));
  const vsix = [VSIX, pack(sandbox.root, 'empty', 'exports.activate = () => {};'), pack(sandbox.root, 'probe', probe)];
  const profiles = { load: loadAgent(), ...(await prepare?.(sandbox)) };
  // The editor's own scans, for git and for open ports, would run beside what is being timed.
  const settings = {
    'hitch.profiles': profiles,
    'git.enabled': false,
    'remote.autoForwardPorts': false,
    'remote.autoForwardPortsSource': 'output',
  };
  const ui = await openHitch({
    vsix,
    folder: sandbox.workspace,
    env: { ...sandbox.env, HITCH_PROBE: address },
    settings,
  });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await ui.shot('failed-bench');
    await ui.close().then(sandbox.dispose);
  });
  const cdp = await ui.page.context().newCDPSession(ui.page);
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });

  /** Runs `work({ vscode, require, state }, ...args)` in the extension host. It can use nothing from around it. */
  async function inHost(work, ...args) {
    const ask = () => {
      const socket = connect(address);
      socket.write(`${JSON.stringify({ source: String(work), args })}\n`);
      return text(socket).catch(() => '');
    };
    const { result, error } = JSON.parse(await eventually(ask, 'the probe', 60_000));
    if (error) throw new Error(error);
    return result;
  }

  const command = (...args) =>
    inHost(({ vscode }, ...all) => vscode.commands.executeCommand(...all).then(() => {}), ...args);

  /** Milliseconds of processor time so far. The chat's frame shares its thread with the workbench, so that counts too. */
  async function cpu() {
    const { metrics } = await cdp.send('Performance.getMetrics');
    const { user, system } = await inHost(() => process.cpuUsage());
    return { page: metrics.find(({ name }) => name === 'TaskDuration').value * 1000, host: (user + system) / 1000 };
  }

  /** Resolves once the editor has gone quiet. */
  async function settle() {
    for (let tries = 0, before = await cpu(); tries < 40; tries++) {
      await sleep(300);
      const now = await cpu();
      if (now.page + now.host - before.page - before.host < 12) return;
      before = now;
    }
  }

  /** Resolves to a function that gives the time, as `Date.now` counts, of the first frame whose last rows show `words`. */
  async function watchFor(words) {
    await ui.chat.evaluate((words) => {
      const { document, MutationObserver, ResizeObserver } = globalThis;
      globalThis.painted = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          const rows = [...document.querySelectorAll('[role=log] .row')].slice(-4);
          if (!rows.some((row) => row.textContent.includes(words))) return;
          observer.disconnect();
          // This reports in the frame that shows the change, also if that has begun. The task after it follows the paint.
          const frame = new ResizeObserver(() => {
            frame.disconnect();
            setTimeout(() => resolve(Date.now()));
          });
          frame.observe(document.body);
        });
        observer.observe(document.body, { childList: true, characterData: true, subtree: true });
      });
    }, words);
    return () => ui.chat.evaluate(() => globalThis.painted);
  }

  /** Presses Enter on what is typed. Resolves to the milliseconds until `words` are painted. */
  async function enter(words) {
    const painted = await watchFor(words);
    await ui.chat.evaluate(() => {
      globalThis.addEventListener('keydown', () => (globalThis.pressed = Date.now()), { capture: true, once: true });
    });
    await ui.page.keyboard.press('Enter');
    const end = await painted();
    return end - (await ui.chat.evaluate(() => globalThis.pressed));
  }

  const storage = join(ui.userDataDir, 'User', 'globalStorage', 'hitch-agents.hitch');
  return { ui, sandbox, storage, inHost, command, cpu, settle, watchFor, enter };
}
