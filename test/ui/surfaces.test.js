// Chats in editor tabs beside the side bar's, news of those out of sight, and search. Each test goes on from the last.
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed } from 'vitest';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

let sandbox, ui, side, tab;

const tabs = (label) => ui.page.locator('.tabs-container .tab').filter({ hasText: label });
const row = (title) => ui.sessions().filter({ hasText: title });
const badge = (part) => ui.page.locator(`.part.${part} .badge:visible`);
const showing = (text) => ui.webview(`[role="log"]:has-text("${text}")`);

async function use(frame) {
  ui.chat = frame;
  await ui.message().click();
}

async function queue(text) {
  await ui.message().fill(text);
  await ui.message().press('Enter');
  await eventually(() => ui.message().inputValue()).toBe('');
}

async function asks(prompt) {
  await ui.send(prompt);
  await ui.button('Allow').waitFor();
}

async function newTab() {
  await ui.runCommand('Hitch: New Session in Editor Tab');
  ui.chat = await ui.webview('.welcome');
  await ui.welcomed();
  return ui.chat;
}

beforeAll(async () => {
  sandbox = await createSandbox();
  writeFiles(sandbox.workspace, { 'a.txt': 'one\n' });
  const settings = { 'hitch.profiles': { load: loadAgent() }, 'hitch.defaultProfile': 'load' };
  ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  await ui.showChanges();
  await ui.openChat();
  side = ui.chat;
});

beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-')}`)));

afterAll(async () => {
  await ui?.close();
  await sandbox?.dispose();
});

it('has the focus in the message box after a picker, and not in the open file', async () => {
  await ui.openFile('a.txt');
  for (const key of ['Enter', 'Escape']) {
    await ui.button(/^Mode:/).click();
    await ui.page.locator('.quick-input-list .monaco-list-row').first().waitFor();
    await ui.page.keyboard.press(key);
    await ui.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
    await ui.focused();
    await ui.page.keyboard.type('typed');
    expect(await ui.message().inputValue()).toBe('typed');
    await ui.message().fill('');
  }
  // The picker began at the mode in force.
  await ui.button(/^Mode: Edit/).waitFor();
  await ui.runCommand('View: Close All Editors');
});

it('gives a tab a session of its own, and aims buttons and commands at the right chat', async () => {
  await ui.turn('stream 900');
  tab = await newTab();
  await ui.turn('say alpha');
  await tabs('say alpha').waitFor();
  await ui.choose('Mode', 'Ask');
  expect(await side.getByRole('button', { name: /^Mode: Edit/ }).count()).toBe(1);
  expect(await side.getByText('alpha').count()).toBe(0);

  await use(side);
  await ui.runCommand('Hitch: Rename Session...');
  await ui.input('stream 900', 'Side');
  await use(tab);
  await ui.runCommand('Hitch: Rename Session...');
  await ui.input('say alpha', 'Alpha');
  await tabs(/^Alpha$/).waitFor();

  await ui.page.locator('.part.auxiliarybar .action-label[aria-label^="Views and More Actions"]').click();
  await ui.page.getByRole('menuitem', { name: 'Rename Session' }).hover();
  await ui.page.keyboard.press('Enter');
  await ui.input('Side', 'Beside');
  await row('Beside').waitFor();
});

it("opens an approval's diff beside the tab that asks", async () => {
  await use(tab);
  await asks('edit a.txt');
  await ui.page.locator('.monaco-diff-editor').getByText('first line added').waitFor();
  await tabs('Alpha (needs your answer)').waitFor();
  await ui.page.keyboard.type('typing');
  expect(await ui.message().inputValue()).toBe('typing');
  await ui.shot('tab-approval');
  await ui.button('Reject').click();
  await ui.idle();
  await ui.page.locator('.monaco-diff-editor').waitFor({ state: 'detached' });
  expect(await ui.toast('Alpha').count()).toBe(0);
});

it('returns an undelivered message to its own session', async () => {
  await asks('run make');
  await use(side);
  await ui.send('say never sent');
  await eventually(() => ui.labels(row('Beside'))).toEqual([expect.stringContaining('waiting for another turn')]);
  await ui.newSession();
  await ui.rowAction(row('Beside'), 'Stop');
  await eventually(() => ui.labels(row('Beside'))).toEqual([expect.stringContaining('just now')]);
  expect(await ui.message().inputValue()).toBe('');
  await row('Beside').click();
  await eventually(() => ui.message().inputValue()).toBe('say never sent');
  await ui.message().fill('');
  expect(await ui.toast('Beside').count()).toBe(0);
});

it('tells of a hidden session that asks or finishes, but not between queued turns', async () => {
  await use(tab);
  await queue('run test');
  await ui.openFile('a.txt');
  await ui.runCommand('Hitch: Allow');
  await ui.toast('"Alpha" is waiting for your answer').waitFor();
  expect(await ui.toast('has finished').count()).toBe(0);
  await ui.runCommand('Hitch: Allow');
  await ui.toast('"Alpha" has finished').waitFor();
  await eventually(() => ui.labels(row('Alpha'))).toEqual([expect.stringContaining('unread')]);
  await eventually(() => badge('activitybar').allInnerTexts()).toEqual(['1']);
  await ui.shot('out-of-sight');

  await ui.toast('has finished').getByRole('button', { name: 'Show' }).click();
  await tabs('Alpha').and(ui.page.locator('.active')).waitFor();
  await eventually(() => ui.labels(row('Alpha'))).toEqual([expect.not.stringContaining('unread')]);
  await eventually(() => badge('activitybar').count()).toBe(0);
  await ui.runCommand('Notifications: Clear All Notifications');
});

it("goes on when its tab is closed, and tells of the turn's failure", async () => {
  await newTab();
  await asks('run lint');
  await queue('fail -32603 no luck');
  await ui.runCommand('View: Close Editor');
  await tabs('run lint').waitFor({ state: 'detached' });
  await row('run lint').click();
  await use(side);
  await ui.button('Allow').waitFor();
  await ui.runCommand('View: Toggle Secondary Side Bar Visibility');
  await ui.runCommand('Hitch: Allow');
  await ui.toast('"run lint" has failed').filter({ hasText: 'no luck' }).getByRole('button', { name: 'Show' }).click();
  await ui.sees('no luck');
});

it('moves a session to a tab, and brings tabs back after a reload', async () => {
  await ui.runCommand('Hitch: Open Session in Editor Tab');
  await tabs('run lint').waitFor();
  await side.locator('.welcome').waitFor();
  await use(await showing('run lint'));
  await ui.reload();
  await showing('run lint');

  // Alpha's tab is in the background, so VS Code has not handed it back yet.
  await row('Alpha').click();
  ui.chat = await showing('run test');
  await tabs('Alpha').and(ui.page.locator('.active')).waitFor();
  expect(await tabs('Alpha').count()).toBe(1);
  await ui.turn('say again');
  await ui.webview('.welcome');

  await ui.rowAction(row('run lint'), 'Delete Session');
  await ui.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Delete' }).click();
  await tabs('run lint').waitFor({ state: 'detached' });
});

it('finds a session by words of its answer, opens it at the match, and exports it', async () => {
  const hits = ui.page.locator('.quick-input-list .monaco-list-row');
  await ui.runCommand('Hitch: Search Sessions...');
  await ui.page.getByPlaceholder('Search the titles').fill('COST of step 7');
  await eventually(() => hits.allInnerTexts()).toEqual([expect.stringMatching(/Beside.*cost of step 7 grows/s)]);
  await ui.shot('search-sessions');
  await ui.page.keyboard.press('Enter');
  ui.chat = await showing('cost of step 7 grows');
  const match = ui.log().getByText('cost of step 7 grows');
  const onScreen = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  await eventually(() => match.evaluate(onScreen)).toBe(true);
  await ui.shot('search-match');

  await ui.runCommand('Hitch: Export Session as JSON');
  await ui.page
    .locator('.view-line')
    .filter({ hasText: /"title":\s"Beside"/ })
    .waitFor();
});
