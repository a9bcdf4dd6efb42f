// The chat and the trees in the real editor, with the load agent.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed } from 'vitest';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';
import { lengthenJournal } from './long-journal.js';

let sandbox, ui;
const read = (name) => readFileSync(join(sandbox.workspace, name), 'utf8');

beforeAll(async () => {
  sandbox = await createSandbox();
  writeFiles(sandbox.workspace, { 'a.txt': 'one\n', 'b.txt': 'two\n' });
  const settings = { 'hitch.profiles': { load: loadAgent() } };
  ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  await ui.openChat();
  await ui.showChanges();
});

beforeEach(async ({ task }) => {
  onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-')}`));
  await ui.newSession();
});

afterAll(async () => {
  await ui?.close();
  await sandbox?.dispose();
});

it.each(['stream 20000', 'tools 2000'])('stays small and responsive through %s', async (prompt) => {
  await ui.chat.evaluate(() => {
    window.longest = 0;
    new PerformanceObserver((list) => {
      for (const { duration } of list.getEntries()) window.longest = Math.max(window.longest, duration);
    }).observe({ type: 'longtask' });
  });
  await ui.send(`${prompt} #end`);
  await ui.message().pressSequentially('still typing');
  await ui.sees('LOAD-DONE end');
  expect(await ui.message().inputValue()).toBe('still typing');
  expect(await ui.chat.locator('*').count()).toBeLessThan(3000);
  expect(await ui.chat.evaluate(() => window.longest)).toBeLessThan(2000);
});

it('highlights code, copies it, and shows markup as text', async () => {
  await ui.send('stream 22');
  await ui.log().locator('.hljs-keyword').first().waitFor();
  await ui.sees('LOAD-DONE');
  await ui.button('Copy').first().click();
  await eventually(() => ui.page.evaluate(() => navigator.clipboard.readText())).toContain('function step1(');
  await ui.send('html http://127.0.0.1:9/pixel.png');
  await ui.sees('Promise<Result>');
  await ui.idle();
  expect(await ui.log().locator('img, script, #probe-button').count()).toBe(0);
});

it('stops by button and by command', async () => {
  await ui.send('paced 5000 20');
  await ui.sees('Step 1');
  await ui.button('Stop').click();
  await ui.send('child 60');
  await ui.sees('child pid');
  await ui.runCommand('Hitch: Stop');
  await eventually(() => ui.log().locator('.end[data-status="stopped"]').count()).toBe(2);
});

it('leaves draft and focus alone when an approval arrives, and rejects from the diff', async () => {
  await ui.choose('Mode', 'Ask');
  await ui.send('edit a.txt');
  await ui.page.keyboard.type('next ');
  await ui.page.locator('.monaco-diff-editor').getByText('first line added').waitFor();
  await eventually(async () => (await ui.labels(ui.sessions()))[0]).toContain('needs your answer');
  await ui.page.keyboard.type('thought');
  expect(await ui.message().inputValue()).toBe('next thought');
  await ui.message().fill('');
  await ui.titleButton('Reject').click();
  await ui.sees('The edit was declined.');
  expect(read('a.txt')).toBe('one\n');
});

it('reviews all files in one diff, and keeps them from its title bar', async () => {
  await ui.turn('edit a.txt');
  await ui.turn('write docs/new.txt hello');
  await eventually(() => ui.changes().count()).toBe(2);
  await ui.button('Review').click();
  await ui.page.locator('.multiDiffEditor').getByText('hello').waitFor();
  await ui.shot('review-all');
  await ui.titleButton('Keep All').click();
  await eventually(() => ui.changes().count()).toBe(0);
  await ui.page.locator('.multiDiffEditor').waitFor({ state: 'detached' });
  expect(read('docs/new.txt')).toBe('hello\n');
});

it('shows a conflict, undoes anyway, and redoes', async () => {
  await ui.turn('write b.txt agent');
  writeFiles(sandbox.workspace, { 'b.txt': 'mine\n' });
  await eventually(() => ui.labels(ui.changes())).toEqual([expect.stringContaining('conflict')]);
  await ui.rowAction(ui.changes(), 'Undo File');
  await ui.toast('b.txt').waitFor();
  expect(read('b.txt')).toBe('mine\n');
  await ui.shot('conflict');
  await ui.toast('b.txt').getByRole('button', { name: 'Undo Anyway' }).click();
  await eventually(() => read('b.txt')).toBe('two\n');
  await ui.runCommand('Hitch: Redo');
  await eventually(() => read('b.txt')).toBe('mine\n');
  await ui.runCommand('Hitch: Keep All');
});

it('renames, opens and deletes a session', async () => {
  await ui.send('write kept.txt text');
  await ui.sees('LOAD-DONE');
  await ui.rowAction(ui.sessions().filter({ hasText: 'write kept.txt' }), 'Rename Session');
  await ui.input('write kept.txt text', 'My session');
  const row = ui.sessions().filter({ hasText: 'My session' });
  await row.waitFor();
  await ui.newSession();
  await row.click();
  await ui.sees('write kept.txt text');
  await ui.rowAction(row, 'Delete Session');
  await ui.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Delete' }).click();
  await row.waitFor({ state: 'detached' });
  await ui.chat.locator('.welcome').waitFor();
  expect(existsSync(join(sandbox.workspace, 'kept.txt'))).toBe(true);
});

it('opens a 40 MB session at its end, finds in it, and stops its turn by command', async () => {
  await ui.turn('say months');
  await ui.newSession();
  expect(lengthenJournal(ui.userDataDir, 'say months', 540)).toBeGreaterThan(40 * 2 ** 20);
  await ui.reloadWindow();

  const row = ui.sessions().filter({ hasText: 'say months' });
  await row.waitFor();
  const start = Date.now();
  await row.click();
  await ui.sees('The end of answer 540.');
  expect(Date.now() - start).toBeLessThan(15_000);
  expect(await ui.log().evaluate((log) => log.scrollHeight - log.clientHeight - log.scrollTop)).toBeLessThan(2);
  expect(await ui.chat.locator('*').count()).toBeLessThan(3000);

  await eventually(() => ui.message().evaluate((box) => box.matches(':focus'))).toBe(true);
  await ui.message().press('ControlOrMeta+f');
  await ui.chat.getByRole('textbox', { name: 'Find', exact: true }).fill('end of answer 7.');
  await ui.sees('The end of answer 7.');
  await eventually(() => ui.chat.locator('.find-count').innerText()).toBe('1 of 1');
  await ui.shot('find-in-40-mb');
  await ui.page.keyboard.press('Escape');

  await ui.send('paced 100000 50');
  await ui.button('Stop').waitFor();
  await ui.runCommand('Hitch: Stop');
  await ui.log().locator('.end[data-status="stopped"]').waitFor();
});
