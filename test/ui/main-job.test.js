// The whole job as a user does it, with the real CLIs: ask, allow from the diff, review, undo, reload, go on.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFailed } from 'vitest';
import { startModel } from '../support/model.mjs';
import { readTree } from '../support/project.mjs';
import { createSandbox, profileFor, TEST_KEY } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, openHitch, writeFiles } from '../support/ui.mjs';

const HARNESSES = Object.keys(tools);
const CART = `\ufeff// A shopping cart. Prices are in cents.

export function add(cart, item) {
  return [...cart, item];
}

export function total(cart) {
  let sum = 0;
  for (const item of cart) {
    sum += item.price;
  }
  return sum;
}

export function format(cents) {
  return \`$\${(cents / 100).toFixed(2)}\`;
}
`.replaceAll('\n', '\r\n');
const [BUG, FIX] = ['sum += item.price;', 'sum += item.price * item.quantity;'];

let sandbox, model, ui, folder;

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  folder = join(sandbox.workspace, 'shop');
  cpSync('demo/sample', folder, { recursive: true });
  writeFiles(folder, { 'cart.js': CART, 'CHANGES.txt': Buffer.from('Caf\xe9 prices\n', 'latin1') });
  chmodSync(join(folder, 'CHANGES.txt'), 0o640);
  const git = (...args) => execFileSync('git', args, { cwd: folder, env: sandbox.env });
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'Start');
  const profiles = Object.fromEntries(HARNESSES.map((harness) => [harness, profileFor(harness, model.url)]));
  // VS Code's own Git support refreshes the index, which would hide a write of ours.
  const settings = { 'hitch.profiles': profiles, 'git.enabled': false, 'breadcrumbs.enabled': false };
  ui = await openHitch({ folder, env: sandbox.env, settings });
  await ui.openChat();
  await ui.shot('welcome');
});

afterAll(async () => {
  await ui?.close();
  await model?.close();
  await sandbox?.dispose();
});

it.each(HARNESSES)('does the main job with %s', async (harness) => {
  onTestFailed(() => ui.shot(`failed-main-job-${harness}`));
  const cart = join(folder, 'cart.js');
  const first = readTree(folder, { git: true });
  const call = tools[harness];
  model.script('ignores quantities', [
    { thinking: 'The bug should be in total().', text: 'Let me look at `cart.js`.', tool: call.read(cart) },
    { text: '`total()` adds each price once, whatever the quantity.', tool: call.edit(cart, BUG, FIX) },
    { tool: call.shell("echo 'Totals count quantities' >> CHANGES.txt") },
    {
      text: `Fixed. The total now **multiplies** by the quantity:\n\n\`\`\`js\n${FIX}\n\`\`\`\n\nI also noted the fix in the list of changes. That is all.`,
      delayMs: 120,
    },
  ]);

  await ui.newSession(harness);
  await ui.choose('Mode', 'Ask');
  await ui.showChanges();
  await ui.send(`Over to ${harness}. The cart total ignores quantities. Fix it, and note it in CHANGES.txt.`);

  const diff = ui.page.locator('.monaco-diff-editor');
  await diff.getByText('item.quantity').waitFor();
  await diff.getByText('export function format').last().waitFor();
  await ui.button('Allow').waitFor();
  expect(readFileSync(cart, 'utf8')).toBe(CART);
  await ui.shot(`approval-${harness}`);
  await ui.titleButton('Allow').click();
  await eventually(() => readFileSync(cart, 'utf8')).toContain(FIX);
  await diff.waitFor({ state: 'detached' });

  await ui.chat.locator('.card.approval', { hasText: '>> CHANGES.txt' }).waitFor();
  await ui.button('Allow').click();
  await ui.log().locator('strong', { hasText: 'multiplies' }).waitFor();
  expect(await ui.log().innerText()).not.toContain('That is all.');
  await ui.sees('That is all.');
  await ui.idle();
  expect(await ui.log().locator('.usage').innerText()).toMatch(/400 in · 80 out/);

  await eventually(() => ui.labels(ui.changes())).toEqual(['CHANGES.txt, modified, +1', 'cart.js, modified, +1 −1']);
  await ui.changes().filter({ hasText: 'cart.js' }).click();
  await diff.getByText('item.quantity').waitFor();
  await ui.shot(`review-${harness}`);

  await ui.rowAction(ui.changes().filter({ hasText: 'CHANGES.txt' }), 'Undo File');
  await eventually(() => ui.changes().count()).toBe(1);
  await ui.button('Undo All').click();
  await eventually(() => ui.changes().count()).toBe(0);
  expect(readTree(folder, { git: true })).toEqual(first);
});

describe('after a reload', () => {
  beforeAll(async () => {
    await ui.reloadWindow();
    await ui.sees('That is all.');
  });

  it.each(HARNESSES)('%s goes on in its own history, and is told of the Undo', async (harness) => {
    onTestFailed(() => ui.shot(`failed-reload-${harness}`));
    model.script('Are you still there', [{ text: `${harness} is still here.` }]);
    await ui.runCommand('Hitch: Open Session...');
    await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: `Over to ${harness}.` }).click();
    await ui.sees(`Over to ${harness}.`);
    await ui.send('Are you still there?');
    await ui.sees(`${harness} is still here.`);
    await ui.idle();

    const { messages } = model.requests.findLast((request) => request.tools.length > 0);
    const answer = messages.findLastIndex(({ role, text }) => role === 'assistant' && text.includes('That is all.'));
    expect(answer).toBeGreaterThan(0);
    const since = messages.slice(answer + 1).map(({ text }) => text);
    expect(since.join('\n')).toMatch(/undid[^]*CHANGES\.txt[^]*cart\.js[^]*Are you still there\?/);
  });

  it('the key is in no session and not on the page', async () => {
    const stored = readTree(join(ui.userDataDir, 'User/globalStorage/hitch-agents.hitch/sessions'));
    expect(JSON.stringify(stored)).toContain('Over to pi.');
    expect(JSON.stringify([stored, await ui.chat.content()])).not.toContain(TEST_KEY);
  });
});
