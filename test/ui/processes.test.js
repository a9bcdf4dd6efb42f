// However a real window ends while the real Codex runs a command, nothing is left.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startModel } from '../support/model.mjs';
import { ancestorsOf, commandLines, family, survivors } from '../support/processes.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, openHitch, writeFiles } from '../support/ui.mjs';

/** Leaves an orphan in a session of its own, and stays. Both leave by themselves, should a test fail. */
const HOLD = `
const orphan = require('child_process').execSync('sleep 300 >/dev/null 2>&1 & echo $!', { detached: true });
require('fs').writeFileSync('pids', JSON.stringify([process.pid, Number(orphan)]));
setTimeout(() => {}, 3e5);`;

let sandbox, model, ui;

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  writeFiles(sandbox.workspace, { 'hold.cjs': HOLD });
  const settings = { 'hitch.profiles': { codex: { ...profileFor('codex', model.url), mode: 'auto' } } };
  ui = await openHitch({
    folder: sandbox.workspace,
    env: sandbox.env,
    settings: { ...settings, 'hitch.defaultProfile': 'codex' },
  });
  await ui.openChat();
});

afterAll(async () => {
  await ui?.close();
  await model?.close();
  await sandbox?.dispose();
});

/** Resolves once the command runs, to the extension host and all that is below it or has left it. */
async function work(prompt) {
  const file = join(sandbox.workspace, 'pids');
  const written = () => JSON.parse(readFileSync(file, 'utf8'));
  rmSync(file, { force: true });
  model.script(prompt, [{ tool: tools.codex.shell('node hold.cjs') }]);
  await ui.send(prompt);
  await eventually(written).toHaveLength(2);
  const [command, orphan] = written();
  const host = ancestorsOf(command).find((pid) => commandLines(pid).includes('--type=extensionHost'));
  expect(family(process.pid)).toContain(host);
  expect(survivors([command, orphan])).toEqual([command, orphan]);
  return { host, pids: [...family(host), orphan] };
}

it('leaves nothing after a reload', async () => {
  const { pids } = await work('first job');
  await ui.reloadWindow();
  await eventually(() => survivors(pids)).toEqual([]);
});

it('leaves nothing when the extension host is killed', async () => {
  const { host, pids } = await work('second job');
  process.kill(host, 'SIGKILL');
  await eventually(() => survivors(pids)).toEqual([]);
  await ui.reloadWindow();
  await eventually(() => ui.log().getByText('Interrupted: the window closed or crashed').count()).toBe(2);
  await ui.showChanges();
  await ui.sessions().filter({ hasText: 'interrupted' }).waitFor();
  await ui.shot('interrupted');
});

it('leaves nothing when the window is closed', async () => {
  const { pids } = await work('third job');
  await ui.page.goto('about:blank');
  await eventually(() => survivors(pids)).toEqual([]);
});
