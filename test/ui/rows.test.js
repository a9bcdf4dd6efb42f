// What the rows ask of the real editor, in a workspace of two folders.
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed } from 'vitest';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

let sandbox, ui;
const LINES = 'one\ntwo\nthree\nfour\n';
const link = (name) => ui.log().getByRole('link', { name, exact: true }).last();
const cursor = () => ui.page.locator('[id="status.editor.selection"]').innerText();
const activeTab = () =>
  ui.page.locator('.editor-group-container.active .tab.active').getAttribute('data-resource-name');

beforeAll(async () => {
  sandbox = await createSandbox();
  writeFiles(sandbox.workspace, {
    'both.code-workspace': JSON.stringify({ folders: [{ path: 'web' }, { path: 'api' }] }),
    'web/src/page.txt': LINES,
    'web/src/twin.txt': LINES,
    'api/lib/pay.txt': LINES,
    'api/lib/twin.txt': LINES,
  });
  const settings = { 'hitch.profiles': { load: loadAgent() }, 'files.autoSave': 'off' };
  ui = await openHitch({ folder: join(sandbox.workspace, 'both.code-workspace'), env: sandbox.env, settings });
  await ui.openChat();
});

beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-')}`)));

afterAll(async () => {
  await ui?.close();
  await sandbox?.dispose();
});

it('opens places in either folder, says what is missing, and inserts code at the cursor', async () => {
  await ui.welcomed();
  await ui.turn('say lib/pay.txt:3:2 page.txt:2-3 twin.txt:4 gone.txt:1\\n\\n```\\nNEW\\n```\\n');
  await ui.button('Insert').click();
  await ui.toast('No editor is open').waitFor();
  await link('lib/pay.txt:3:2').click();
  await eventually(cursor).toContain('Ln 3, Col 2');
  expect(await activeTab()).toBe('pay.txt');
  await ui.button('Insert').click();
  await ui.page.locator('.view-line', { hasText: 'tNEWhree' }).waitFor();
  await eventually(cursor).toMatch(/Ln 3, Col 5\s*$/);

  await link('page.txt:2-3').click();
  await eventually(cursor).toContain('9 selected');
  await link('twin.txt:4').click();
  await ui.pick('api/lib/twin.txt');
  await eventually(cursor).toContain('Ln 4, Col 1');
  await link('gone.txt:1').click();
  await ui.toast('gone.txt was not found').waitFor();
  await ui.runCommand('Notifications: Clear All Notifications');
});

it('shows the diff of an edit and the colours of a command', async () => {
  await ui.turn('edit src/page.txt');
  await ui.log().locator('.diff ins').first().click();
  await eventually(activeTab).toBe('page.txt');
  await ui.turn('colours 4 200');
  const colourOf = (word) =>
    ui
      .log()
      .getByText(word, { exact: true })
      .evaluate((span) => globalThis.getComputedStyle(span).color);
  expect(new Set(await Promise.all(['red', 'green', 'blue'].map(colourOf))).size).toBe(3);
  await ui.shot('rows-editor');
});

it('revises a plan, and on Approve goes ahead in the mode from before', async () => {
  await ui.choose('Mode', 'Ask');
  await ui.choose('Mode', 'Plan');
  await ui.turn('say The plan');
  await ui.button('Revise').click();
  await ui.page.keyboard.type('say A shorter plan\n');
  await ui.log().locator('.markdown', { hasText: 'A shorter plan' }).waitFor();
  await ui.button('Approve').click();
  await ui.sees('Go ahead with the plan.');
  await ui.button(/^Mode: Ask/).waitFor();
});
