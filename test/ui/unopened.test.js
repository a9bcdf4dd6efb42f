// Until it is opened, Hitch loads only where something waits for the user.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { Folders } from '../../src/changes/folders';
import { Git } from '../../src/changes/git';
import { SessionChanges } from '../../src/changes/session-changes';
import { DEFAULT_LIMITS } from '../../src/changes/state';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

const filesIn = (folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true }) : []);

it('stays unloaded in a window with nothing to review, and marks pending changes unasked', async () => {
  const sandbox = await createSandbox();
  writeFiles(sandbox.workspace, { 'a.txt': 'old\n' });
  const settings = { 'hitch.profiles': { load: loadAgent() } };
  const ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  onTestFinished(() => ui.close().then(sandbox.dispose));
  const storage = join(ui.userDataDir, 'User', 'globalStorage', 'hitch-agents.hitch');
  const stored = () => filesIn(storage);
  // Each window that loads all of Hitch opens its log.
  const loads = () => filesIn(join(ui.userDataDir, 'logs')).filter((name) => name.endsWith('Hitch.log')).length;
  async function work() {
    await ui.openFile('a.txt');
    await sleep(4000);
  }
  async function reloadUnopened() {
    await ui.runCommand('View: Toggle Secondary Side Bar Visibility');
    await ui.runCommand('View: Show Explorer');
    await ui.reload();
  }

  await work();
  expect([loads(), stored()]).toEqual([0, []]);

  await ui.openChat();
  await ui.turn('write a.txt new');
  expect(loads()).toBe(1);
  // As a stash would hide it.
  writeFiles(sandbox.workspace, { 'a.txt': 'old\n' });
  await ui.button('Keep All').waitFor({ state: 'detached' });
  await sleep(2000);
  await reloadUnopened();
  await eventually(loads).toBe(2);
  writeFiles(sandbox.workspace, { 'a.txt': 'new\n' });
  await ui.openFile('a.txt');
  await ui.page.locator('.codelens-decoration a', { hasText: 'Keep' }).click();
  await eventually(() => stored().some((name) => name.endsWith('quiet'))).toBe(true);

  await ui.reload();
  await work();
  expect(loads()).toBe(2);

  // A turn begins elsewhere while a file is unsaved here, and nothing else happens until the save.
  await ui.page.keyboard.type('mine ');
  await sleep(500);
  const folders = new Folders(join(storage, 'folders'), new Git(sandbox.env), {}, () => DEFAULT_LIMITS);
  const other = new SessionChanges(folders, 'other', [sandbox.workspace]);
  const release = await other.claim(new AbortController().signal, () => {});
  const recording = await other.record('turn');
  expect(loads()).toBe(2);
  await ui.page.keyboard.press('ControlOrMeta+s');
  await eventually(() => readFileSync(join(folders.get(sandbox.workspace).dir, 'ledger.jsonl'), 'utf8')).toContain(
    '"owner":"user"',
  );
  await recording.end().finally(release);
  expect(await other.list()).toEqual([]);

  await ui.openChat();
  await ui.sees('write a.txt new');
});

it('says that there are no sessions only once it has looked', async () => {
  const sandbox = await createSandbox();
  const settings = { 'hitch.profiles': { load: loadAgent() } };
  const ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  onTestFinished(() => ui.close().then(sandbox.dispose));
  const none = 'No sessions in this workspace yet';
  await ui.openChat();
  await ui.showChanges();
  await ui.page.getByText(none).waitFor();
  await ui.turn('say Hello');

  // It would show for a moment only.
  await ui.page.addInitScript((text) => {
    const { document, MutationObserver } = globalThis;
    const look = () => (globalThis.saidNone ||= document.body?.textContent.includes(text));
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
  }, none);
  await ui.reload();
  await ui.sessions().filter({ hasText: 'say Hello' }).waitFor();
  expect(await ui.page.evaluate(() => globalThis.saidNone)).toBe(false);
});
