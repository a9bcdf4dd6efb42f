// Work that survives a limit, as a user sees it, with the real Claude Code and the real Codex.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFailed } from 'vitest';
import { claudeCode } from '../conformance/drivers/claude-code.mjs';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

const [HOUR, SOON] = [3_600_000, 6000];
const CART = 'export function total(cart) {\n  return sum(cart.map((item) => item.price));\n}\n';
const INVOICE = 'export function line(item) {\n  return `${item.name}: ${item.price}`;\n}\n';
const [BUG, FIX] = ['item.price', 'item.price * item.quantity'];
const TASK = 'The cart and the invoice ignore quantities. Fix both.';

let sandbox, model, ui;
const at = (name) => join(sandbox.workspace, name);
const files = () => ['cart.js', 'invoice.js'].map((name) => readFileSync(at(name), 'utf8'));
const FIXED = [CART, INVOICE].map((text) => text.replace(BUG, FIX));
const isClaude = ({ api }) => api.startsWith('anthropic');
const usedUp = (ms = HOUR) => ({ limit: { plan: true, resetsAt: Date.now() + ms } });
const lastRequest = () => model.requests.findLast((request) => request.tools.length > 0);
const said = ({ messages }) => messages.map(({ text }) => text).join('\n');
const row = (text) => ui.page.locator('.quick-input-list .monaco-list-row', { hasText: text });
const link = (name) => ui.chat.getByRole('link', { name, exact: true });

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  writeFiles(sandbox.workspace, { 'cart.js': CART, 'invoice.js': INVOICE });
  // With a key, Claude Code does not say when a limit ends, and would rest for only a minute.
  const subscription = await claudeCode.plan.profile({ sandbox, model });
  const settings = {
    'hitch.profiles': {
      claude: { ...profileFor('claude-code', model.url), ...subscription, fallback: ['codex'] },
      codex: profileFor('codex', model.url),
      other: loadAgent(),
    },
    'workbench.colorTheme': 'Dark Modern',
    'workbench.startupEditor': 'none',
  };
  ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  await ui.showChanges();
  await ui.openChat();
});

beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-').slice(0, 40)}`)));

afterAll(async () => {
  await ui?.close();
  await model?.close();
  await sandbox?.dispose();
});

describe('with a fallback', () => {
  it('Codex finishes the turn in which Claude Code met its limit, and both edits are in one review', async () => {
    const [claude, codex] = [tools['claude-code'], tools.codex];
    const either = (first, second) => (request) => (isClaude(request) ? first : second);
    model.script('Prices are in cents', [{ text: 'Noted: no rounding is needed.' }]);
    model.script(TASK, [
      either(
        { tool: claude.read(at('cart.js')) },
        { text: 'The cart is done. The invoice is left.', tool: codex.edit(at('invoice.js'), BUG, FIX) },
      ),
      either({ tool: claude.edit(at('cart.js'), BUG, FIX) }, { text: 'Both count quantities now.' }),
      usedUp(),
    ]);
    await ui.welcomed();
    await ui.turn('Prices are in cents.');
    await ui.turn(TASK);
    await ui.sees('Both count quantities now.');
    expect(files()).toEqual(FIXED);
    expect(await ui.log().locator('.handoff').innerText()).toMatch(
      /Switched from claude to codex\s+.*limit.*resets at/,
    );
    expect(await ui.log().locator('.problem').count()).toBe(0);
    expect(await ui.log().locator('.usage').last().innerText()).toMatch(/^claude \+ codex · /);

    const first = model.requests.find((request) => !isClaude(request) && request.tools.length > 0);
    expect(said(first)).toMatch(/Prices are in cents\.[^]*no rounding is needed[^]*cart\.js/);
    expect(said(first)).toContain(TASK);

    await eventually(() => ui.labels(ui.changes())).toEqual([
      'cart.js, modified, +1 −1',
      'invoice.js, modified, +1 −1',
    ]);
    await ui.button('Review').click();
    for (const name of ['cart.js', 'invoice.js'])
      await ui.page.locator('.multiDiffEntry', { hasText: name }).getByText('quantity').first().waitFor();
    await ui.button(/^Profile: claude, at its limit. Prompts go to codex until/).waitFor();
    await ui.shot('handoff');
  });

  it('a rewind takes back the edits of both, and what each was told', async () => {
    const prompt = ui.log().locator('[data-kind="prompt"]', { hasText: TASK });
    await prompt.hover();
    await prompt.getByRole('button', { name: 'Rewind to here' }).click();
    await ui.pick('Files and conversation');
    await ui.sees('Rewound 1 prompt and the changes to 2 files.');
    expect(files()).toEqual([CART, INVOICE]);
    await eventually(() => ui.message().inputValue()).toBe(TASK);

    model.script('What do you know', [(request) => ({ text: `${isClaude(request) ? 'Claude' : 'Codex'} knows.` })]);
    await ui.turn('What do you know?');
    await ui.sees('Codex knows.');
    expect(said(lastRequest())).toContain('no rounding is needed');
    expect(said(lastRequest())).not.toContain('ignore quantities');
  });

  it('the resting profile goes on in its own history when the user picks it', async () => {
    await ui.button(/^Profile:/).click();
    await ui.page.getByPlaceholder('goes on with this conversation').waitFor();
    await row(/^claude.*Rests after a limit until/).click();
    await ui.button('Profile: claude').waitFor();
    await ui.turn('What do you know now?');
    await ui.sees('Claude knows.');
    const { messages } = lastRequest();
    expect(messages.find(({ role }) => role === 'assistant').text).toBe('Noted: no rounding is needed.');
    expect(said({ messages })).toContain('Codex knows.');
    expect(said({ messages })).not.toContain('ignore quantities');
  });

  it('a hidden chat waits for the first reset when both are limited, and tells only how the turn ended', async () => {
    const hidden = Promise.withResolvers();
    const codex = [() => usedUp(SOON), () => ({ text: 'Done unseen.' })];
    model.script('While I am away', [
      (request) => (isClaude(request) ? hidden.promise.then(() => usedUp()) : codex.shift()()),
    ]);
    await ui.send('While I am away');
    await ui.runCommand('View: Toggle Secondary Side Bar Visibility');
    await ui.page.locator('.part.auxiliarybar').waitFor({ state: 'hidden' });
    hidden.resolve();
    await ui.toast('has finished').waitFor();
    await ui.runCommand('Notifications: Show Notifications');
    await ui.page.locator('.notifications-center').getByText('has finished').waitFor();
    expect(await ui.toast('has failed').count()).toBe(0);
    await ui.runCommand('Notifications: Clear All Notifications');
    await ui.openChat();
    await ui.sees('Done unseen.');
    expect(await ui.log().locator('.problem').last().innerText()).toContain('limit');
  });
});

describe('without a fallback', () => {
  it('"Continue with..." gives the turn to another profile', async () => {
    model.script('say Taken over', [usedUp()]);
    await ui.newSession('codex');
    await ui.turn('say Taken over');
    await ui.sees(/The limit resets at \d/);
    await ui.button('Continue with...').click();
    await row(/^other.*Edit mode/).waitFor();
    expect(await row(/^codex/).count()).toBe(0);
    await ui.shot('continue-with');
    await ui.pick('other');
    await ui.sees('Switched from codex to other');
    await ui.sees('LOAD-DONE');
    await ui.button('Profile: other').waitFor();
    await ui.focused();
    expect(await ui.message().inputValue()).toBe('');
  });

  it('"Retry at reset" counts down, can be cancelled or cut short, and runs the turn by itself', async () => {
    let reply = () => ({ tool: tools.codex.write(at('notes.txt'), 'Begun') });
    model.script('Wait for it', [() => reply(), usedUp()]);
    const timer = ui.chat.getByRole('timer');
    await ui.newSession('codex');
    await ui.turn('Wait for it');
    await ui.sees('Already changed 1 file: notes.txt.');
    await ui.button('Retry at reset').click();
    await timer.getByText(/in (5\d:|1:00:)/).waitFor();
    await ui.sessions().filter({ hasText: 'retrying at' }).waitFor();
    await ui.shot('countdown');
    await link('Cancel').click();
    await timer.waitFor({ state: 'detached' });

    await ui.button('Retry at reset').click();
    reply = () => {
      reply = () => ({ text: 'Worth the wait.' });
      return usedUp(SOON);
    };
    await link('Retry now').click();
    await ui.sees('Worth the wait.');
    await ui.idle();
    expect(await timer.count()).toBe(0);
    expect(await ui.message().inputValue()).toBe('');
  });
});
