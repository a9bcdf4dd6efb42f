// One editor with the real Claude Code for a whole file of review tests, and the moves that they share.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, onTestFailed } from 'vitest';
import { startModel } from './model.mjs';
import { createSandbox, profileFor } from './sandbox.mjs';
import { tools } from './tools.mjs';
import { openHitch } from './ui.mjs';

/** On one key, since the palette is slow. */
const START_AFRESH = [
  'hitch.keepAll',
  'notifications.clearAll',
  'workbench.action.closeAllEditors',
  'hitch.showChanges',
  'hitch.newSession',
];

export let sandbox, model, ui;
export const at = (name) => join(sandbox.workspace, name);
export const read = (name, encoding = 'utf8') => readFileSync(at(name), encoding);
export const lens = (name) => ui.page.locator('.codelens-decoration a:visible').getByText(name, { exact: true });
export const press = (key) => ui.page.keyboard.press(key);
export const activeTab = () => ui.page.locator('.tab.active .label-name').innerText();
export const editorText = async () =>
  (await ui.page.locator('.editor-instance .view-lines').last().innerText()).replaceAll('\xa0', ' ');
export const lastRequest = () => model.requests.findLast(({ tools }) => tools.length > 0);

/** Lenses in the order of the file, which is not always that of the page. */
export async function clickLens(name, index) {
  await lens(name).nth(index).waitFor();
  const tops = await lens(name).evaluateAll((all) => all.map((each) => each.getBoundingClientRect().top));
  await lens(name)
    .nth(tops.indexOf(tops.toSorted((a, b) => a - b)[index]))
    .click();
}

export async function goToLine(line) {
  await press('Control+g');
  await ui.input(':', `:${line}`);
}

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  const settings = {
    'hitch.profiles': { claude: { ...profileFor('claude-code', model.url), mode: 'auto' } },
    'workbench.colorTheme': 'Dark Modern',
    'editor.quickSuggestions': { other: 'off' },
    'editor.minimap.enabled': false,
  };
  const keybindings = [{ key: 'f7', command: 'runCommands', args: { commands: START_AFRESH } }];
  ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings, keybindings });
  await ui.openChat();
});

beforeEach(async ({ task }) => {
  onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-').slice(0, 40)}`));
  await ui.page.locator('.part.statusbar').focus();
  await press('F7');
  await ui.welcomed();
});

afterAll(async () => {
  await ui?.close();
  await model?.close();
  await sandbox?.dispose();
});

/** Starts a turn in which the agent runs one shell line in the workspace. */
export async function startShellTurn(prompt, line) {
  model.script(prompt, [{ tool: tools['claude-code'].shell(`cd ${sandbox.workspace} && ${line}`) }, { text: 'Done.' }]);
  await ui.send(prompt);
}

/** The first turn of a session, to its end. */
export async function shellTurn(prompt, line) {
  await startShellTurn(prompt, line);
  await ui.sees('Done.');
  await ui.idle();
}
