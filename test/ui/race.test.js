// A race of the real Claude Code, Codex and Pi on the sample project, and a second opinion on its winner.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed } from 'vitest';
import { startModel } from '../support/model.mjs';
import { readTree } from '../support/project.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, openHitch } from '../support/ui.mjs';

const TASK = 'The cart ignores quantities. Fix it.';
const BUG = '    sum += item.price;';
const FIX = '    sum += item.price * item.quantity;';
const [UNCOMMITTED, BY_HAND] = ['// Not committed yet.\n', '// Typed during the race.\n'];
const { 'claude-code': claude, codex, pi } = tools;

let sandbox, model, ui, board, before;
const at = (name) => join(sandbox.workspace, name);
const cart = () => fs.readFileSync(at('cart.js'), 'utf8');
const tree = () => readTree(sandbox.workspace, { git: true });
const entry = (name) => board.getByRole('listitem', { name, exact: true });
const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
const said = ({ messages }) => messages.map(({ text }) => text).join('\n');
/** Each CLI tells its model where it works. */
const inCopy = ({ body }, name) => join(/\/[\w/.-]*\/copies\/\w+\/workspace/.exec(JSON.stringify(body))[0], name);
const byAgent = (steps) => (request) => {
  const step =
    steps[request.api.startsWith('anthropic') ? 'claude' : request.api.endsWith('responses') ? 'codex' : 'pi'];
  return typeof step === 'function' ? step(request) : step;
};

async function toBoard() {
  await ui.page.locator('.tab', { hasText: 'Race' }).click();
  board = await ui.webview('.board');
}

async function violations() {
  await board.evaluate(axe.source);
  const { violations } = await board.evaluate(() => globalThis.axe.run());
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  fs.cpSync(fileURLToPath(new URL('../../demo/sample', import.meta.url)), sandbox.workspace, { recursive: true });
  const git = (...args) => execFileSync('git', args, { cwd: sandbox.workspace, env: sandbox.env });
  git('init', '-q');
  git('add', '-A');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'Sample');
  fs.appendFileSync(at('cart.js'), UNCOMMITTED);
  // The check fails in any copy that lacks this untracked file or the uncommitted line.
  fs.writeFileSync(at('state.sh'), 'grep -q "Not committed" cart.js\n');
  const settings = {
    'hitch.profiles': {
      claude: profileFor('claude-code', model.url),
      codex: profileFor('codex', model.url),
      pi: profileFor('pi', model.url),
    },
    'hitch.verify': { repairs: 1 },
    'workbench.colorTheme': 'Dark Modern',
    // VS Code's own Git extension refreshes the index.
    'git.enabled': false,
  };
  ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  before = tree();
});

beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-').slice(0, 40)}`)));

afterAll(async () => {
  await ui?.close();
  await model?.close();
  await sandbox?.dispose();
});

it("one passes at once, one after a repair and one fails, and the user's folder is untouched", async () => {
  const edit =
    (call, from, to, name = 'cart.js') =>
    (request) => ({ tool: call.edit(inCopy(request, name), from, to) });
  model.script(TASK, [
    byAgent({
      claude: (request) => ({ tool: claude.read(inCopy(request, 'cart.js')) }),
      codex: edit(codex, BUG, '    sum += item.price + item.quantity;'),
      pi: { tool: pi.shell('git commit -qam "Work of the agent" --author "A <a@example.invalid>" || git tag agent') },
    }),
    byAgent({ claude: edit(claude, BUG, FIX), codex: { text: 'Done.' }, pi: edit(pi, '3600', '3000', 'cart.test.js') }),
    { text: 'Fixed, and all tests pass.' },
  ]);
  model.script('check failed', [
    byAgent({
      codex: edit(codex, 'item.price + item.quantity', 'item.quantity * item.price'),
      pi: { text: 'It passes for me.' },
    }),
    { text: 'Mended.' },
  ]);

  await ui.showChanges();
  await ui.runCommand('Hitch: Race Agents');
  board = await ui.webview('.form');
  const command = board.getByLabel('Verify command');
  expect(await command.inputValue()).toBe('npm test');
  await command.fill('sh state.sh && node --test');
  await board.getByRole('textbox', { name: 'Task' }).fill(TASK);
  expect(await board.getByRole('button', { name: 'Start Race' }).isDisabled()).toBe(true);
  for (const name of ['pi', 'codex', 'claude']) await board.getByRole('checkbox', { name, exact: true }).check();
  await ui.shot('race-form');
  expect(await violations()).toEqual([]);
  await press(board, 'Start Race');

  await entry('pi').getByText('Needs your answer').waitFor();
  await entry('claude').getByText('Verified', { exact: true }).waitFor();
  await ui.shot('race-running');
  expect(tree()).toEqual(before);
  await ui.openFile('cart.js');
  await ui.page.keyboard.type(BY_HAND.trim());
  await ui.page.keyboard.press('Control+Shift+Enter');
  await toBoard();
  await press(entry('pi'), 'Answer');
  ui.chat = await ui.webview('.pickers');
  await ui.button('Allow').click();

  await board.getByRole('heading', { name: 'claude won' }).waitFor();
  expect(await board.locator('.why').allInnerTexts()).toEqual([
    'Verified at the first try.',
    'Verified after 1 repair. Behind claude, because it needed more repairs.',
    'Check failed after 1 repair.',
  ]);
  expect(await entry('pi').locator('.flag').innerText()).toContain('cart.test.js');
  const figures = async (name) => (await entry(name).locator('.figures').innerText()).replace(/\s+/g, ' ');
  expect(await figures('claude')).toMatch(/^Changes 1 file \+1 −1 Time [\d.]+s Steps 2 Tokens 360 Cost <?\$/);
  expect(await figures('codex')).toMatch(/Cost unknown/);
  expect(tree()).toEqual(before);
  await ui.shot('race');
  expect(await violations()).toEqual([]);
});

it("shows an entry's diff against the user's file, and compares two", async () => {
  await press(entry('claude'), 'Open Diff');
  const diff = ui.page.locator('.multiDiffEntry', { hasText: 'cart.js' });
  await diff.getByText('quantity;').first().waitFor();
  await ui.shot('race-diff');
  await toBoard();
  await entry('claude').getByRole('combobox').selectOption({ label: 'codex' });
  await ui.page.locator('.tab.active', { hasText: 'claude ↔ codex' }).waitFor();
  await eventually(async () => (await diff.innerText()).replaceAll('\xa0', ' ')).toMatch(
    /item\.quantity \* item\.price/,
  );
  await ui.shot('race-compare');
});

it('gets a second opinion on the winner, and sends the chosen finding to it', async () => {
  const findings = [
    { path: 'cart.js', line: 9, severity: 'warning', text: 'A missing quantity gives NaN.' },
    { path: 'cart.js', line: 3, severity: 'suggestion', text: 'Rename this constant.' },
  ];
  model.script(
    'second opinion',
    codex.mcp('hitch', 'submit_output', { json: JSON.stringify({ summary: 'Nearly right.', findings }) }),
  );
  model.script('review comment', [
    (request) => ({ tool: claude.edit(inCopy(request, 'cart.js'), 'item.quantity;', '(item.quantity ?? 1);') }),
    { text: 'A missing quantity counts as one.' },
  ]);
  await toBoard();
  await press(entry('claude'), 'Continue');
  await ui.sees('Verified: sh state.sh');
  await ui.chat.getByRole('link', { name: 'Second opinion' }).click();
  await ui.pick('codex');
  await ui.toast('codex has left 2 comments').getByRole('button', { name: 'Show' }).click();
  const thread = (text) => ui.page.locator('.review-widget', { hasText: text });
  await thread('gives NaN').getByText('codex').waitFor();
  await ui.sees('Second opinion by codex, with 2 findings: Nearly right.');
  await ui.shot('second-opinion');
  await thread('gives NaN').locator('[aria-label^="Send This Comment"]').click();
  await ui.sees('A missing quantity counts as one.');
  await ui.idle();
  const sent = said(model.requests.findLast(({ tools }) => tools.length > 0));
  expect([sent.includes('gives NaN'), sent.includes('Rename this')]).toEqual([true, false]);
  await thread('Rename this').locator('[aria-label^="Delete Comment"]').click();
  expect(tree()).toEqual(before);
});

it('applies the winner over the hand edit that was made during the race', async () => {
  const original = cart();
  await ui.page.locator('.tab.dirty').click();
  await ui.page.keyboard.press('Control+s');
  await eventually(cart).toContain(BY_HAND.trim());
  const edited = cart();
  expect(edited).not.toBe(original);
  await toBoard();
  await press(entry('claude'), 'Apply');
  await entry('claude').getByText('Applied').waitFor();
  expect(cart()).toBe(edited.replace(BUG, '    sum += item.price * (item.quantity ?? 1);'));
  expect({ ...tree(), 'cart.js': '' }).toEqual({ ...before, 'cart.js': '' });
});

it('keeps the results through a reload and without the copies, and exports them', async () => {
  await ui.reload();
  board = await ui.webview('.race');
  await ui.runCommand('Preferences: Toggle between Light/Dark Themes');
  await board.locator('.vscode-light .board').waitFor();
  await entry('claude').getByRole('button', { name: 'Undo Apply' }).waitFor();
  await ui.shot('race-light');
  expect(await violations()).toEqual([]);
  await press(board, 'Remove Copies');
  const dialog = ui.page.locator('.monaco-dialog-box');
  expect(await dialog.innerText()).toContain('The work of codex, pi has not been applied, and will be lost.');
  await press(dialog, 'Remove');
  await eventually(() => board.getByText('Its session and its copy have been removed.').count()).toBe(3);
  const rows = await board.locator('tbody tr').allInnerTexts();
  expect(rows.map((row) => row.split('\t').slice(0, 5).join(' | '))).toEqual([
    'claude | 1 | 1 | 1 of 1 | 1',
    'codex | 1 | 0 | 1 of 1 | 0',
    'pi | 1 | 0 | 0 of 1 | 0',
  ]);
  await press(board, 'Export JSON');
  await ui.page.locator('.view-line', { hasText: 'hitch-race' }).waitFor();
});
