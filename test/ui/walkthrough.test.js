// A new user follows the walkthrough with the real Pi. A step is ticked off by its work, and not by its button.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { startModel } from '../support/model.mjs';
import { createSandbox, pinnedCommand, TEST_KEY } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, openHitch, writeFiles } from '../support/ui.mjs';

let sandbox, model, ui, bin;
const cart = () => join(sandbox.workspace, 'cart.js');
const step = (id) => ui.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
const done = () =>
  ui.page
    .locator('.getting-started-step:has(> .codicon.complete)')
    .evaluateAll((steps) => steps.map(({ dataset }) => dataset.stepId.split('#').at(-1)));

/** Opens a step, waits for the words of its picture, and presses its button. */
async function follow(id, words, button) {
  if (!(await step(id).getAttribute('class')).includes('expanded')) await step(id).locator('.step-title').click();
  await ui.webview(`:text("${words}")`);
  await ui.shot(`walkthrough-${id}`);
  await step(id).getByRole('button', { name: button }).click();
}

async function answer(prompt, text) {
  await ui.page.locator('.quick-input-message', { hasText: prompt }).waitFor();
  await ui.page.locator('.quick-input-box input').fill(text);
  await ui.page.keyboard.press('Enter');
}

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  writeFiles(sandbox.workspace, { 'cart.js': 'const shipping = 499;\n' });
  bin = join(sandbox.home, 'bin');
  mkdirSync(bin);
  const [, ...system] = sandbox.env.PATH.split(delimiter);
  const env = { ...sandbox.env, PATH: [bin, ...system].join(delimiter) };
  // In a narrower editor, VS Code leaves out the steps' pictures.
  ui = await openHitch({ folder: sandbox.workspace, env, viewport: { width: 1720, height: 900 } });
});

beforeEach(({ onTestFailed, task }) => onTestFailed(() => ui.shot(`failed-walkthrough-${task.name.slice(0, 12)}`)));

afterAll(async () => {
  await ui?.close();
  await Promise.all([model?.close(), sandbox?.dispose()]);
});

it('opens from the empty Sessions view, with nothing done', async () => {
  await ui.showChanges();
  await ui.page.getByRole('button', { name: 'walkthrough', exact: true }).click();
  await step('profile').waitFor();
  expect(await done()).toEqual([]);
});

it('counts an agent once one is found', async () => {
  await follow('agent', 'Hitch runs the agents you have', 'Show Harnesses');
  await eventually(() => ui.labels(ui.harnesses())).toContain('Pi, not installed');
  expect(await done()).toEqual([]);
  symlinkSync(pinnedCommand('pi')[0], join(bin, 'pi'));
  await ui.runCommand('Hitch: Refresh Harnesses');
  await eventually(done).toEqual(['agent']);
});

it('counts no task that failed', async () => {
  await follow('task', 'In the message box', 'Open Chat');
  ui.chat = await ui.webview('.pickers');
  await ui.button('Profile: pi').waitFor();
  await ui.turn('Hello');
  await ui.button('Sign In').waitFor();
  expect(await done()).toEqual(['agent']);
});

it('counts a profile once it is saved', async () => {
  await follow('profile', 'A profile is a user setting', 'New Profile');
  await ui.pick('Pi');
  await ui.pick('An OpenAI-compatible server');
  await answer('address', `${model.url}/v1`);
  await answer('key', TEST_KEY);
  await ui.page.getByPlaceholder('Choose a model').fill('scripted');
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'scripted' }).click();
  await ui.pick('Edit');
  expect(await done()).toEqual(['agent']);
  await answer('name', 'local');
  await eventually(done).toEqual(['agent', 'profile']);
  await ui.runCommand('Notifications: Clear All Notifications');
});

it('counts a task that completes', async () => {
  model.script('free shipping', [{ tool: tools.pi.edit(cart(), '499', '0') }, { text: 'Shipping is free now.' }]);
  await ui.newSession('local');
  await ui.turn('Give free shipping');
  await eventually(done).toEqual(['agent', 'task', 'profile']);
});

it("counts an Undo, also from the chat's own button", async () => {
  await follow('review', 'item.quantity', 'Show Changes');
  await ui.changes().filter({ hasText: 'cart.js' }).waitFor();
  expect(await done()).not.toContain('review');
  await ui.button('Undo All').click();
  await eventually(() => readFileSync(cart(), 'utf8')).toContain('499');
  await eventually(done).toContain('review');
});

it('counts a mode once it is chosen, and remembers all through a reload', async () => {
  await follow('mode', 'The same for every agent', 'Choose Mode');
  await ui.page.locator('.quick-input-list', { hasText: 'Plan' }).waitFor();
  expect(await done()).not.toContain('mode');
  await ui.pick('Ask');
  const all = ['agent', 'task', 'review', 'mode', 'profile'];
  await eventually(done).toEqual(all);
  await ui.shot('walkthrough-done');
  await ui.reload();
  await eventually(done).toEqual(all);
});
