// `npm run screenshots`: each of these retakes the picture of its name in docs/images, once the editor shows it.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { claudeCode } from '../conformance/drivers/claude-code.mjs';
import { profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually } from '../support/ui.mjs';
import { openScene } from './scene.mjs';

const { 'claude-code': claude, codex, pi } = tools;
const TASK = 'The cart ignores quantities. Fix it.';
const [BUG, FIX] = ['sum += item.price;', 'sum += item.price * item.quantity;'];

const profiles = ({ url }, ...harnesses) => Object.fromEntries(harnesses.map((id) => [id, profileFor(id, url)]));
const agentOf = ({ api }) => (api.startsWith('anthropic') ? 'claude' : api.endsWith('responses') ? 'codex' : 'pi');
/** One script for several agents, from each one's own steps. */
const byAgent = (steps) =>
  Array.from({ length: Math.max(...Object.values(steps).map(({ length }) => length)) }, (_, index) => (request) => {
    const step = steps[agentOf(request)][index];
    return typeof step === 'function' ? step(request) : step;
  });

const PICTURES = {
  async approval(name) {
    const { ui, model, at, take } = await openScene(name, ({ model }) => ({
      'hitch.profiles': { 'claude-code': { ...profileFor('claude-code', model.url), mode: 'ask' } },
    }));
    model.script(TASK, [
      { thinking: 'The bug should be in the sum.', text: 'Let me look at the cart.', tool: claude.read(at('cart.js')) },
      { text: '`subtotal` adds each price once, whatever the quantity.', tool: claude.edit(at('cart.js'), BUG, FIX) },
    ]);
    await ui.send(TASK);
    await ui.page.locator('.monaco-diff-editor').getByText('item.quantity').waitFor();
    await ui.button('Allow').waitFor();
    await take();
  },

  async inline(name) {
    const { ui, model, at, take } = await openScene(name, ({ model }) => ({
      'hitch.profiles': profiles(model, 'codex'),
    }));
    const edit = (from, to) => () => ({ tool: codex.edit(at('cart.js'), from, to) });
    const task = 'Count quantities, ship free from $40, and refuse a cart that is no list.';
    const head = 'export function total(cart) {';
    model.script(task, [
      edit('= 5000;', '= 4000;'),
      edit(BUG, FIX),
      edit(head, `${head}\n  if (!Array.isArray(cart)) throw new TypeError('Not a cart');`),
      { text: 'All three are done in `cart.js`. I did not run the tests.' },
    ]);
    await ui.turn(task);
    await ui.openFile('cart.js');
    await eventually(() => ui.page.locator('.codelens-decoration', { hasText: 'Comment' }).count()).toBe(3);
    await take();
  },

  async handoff(name) {
    const { ui, model, at, take } = await openScene(name, async (world) => {
      const both = profiles(world.model, 'claude-code', 'codex');
      // With a key, Claude Code does not say when a limit ends.
      Object.assign(both['claude-code'], await claudeCode.plan.profile(world), { fallback: ['codex'] });
      return { 'hitch.profiles': both };
    });
    const task = 'The cart ignores quantities. Fix it, and add a test.';
    const last = "test('three of an item";
    const test = `test('none of an item costs nothing', () => {\n  assert.equal(subtotal([{ price: 1200, quantity: 0 }]), 0);\n});`;
    const steps = byAgent({
      claude: [
        { tool: claude.read(at('cart.js')) },
        { tool: claude.edit(at('cart.js'), BUG, FIX) },
        { limit: { plan: true, resetsAt: Date.now() + 3_600_000 } },
      ],
      codex: [
        { text: 'The fix is in. The test is left.', tool: codex.edit(at('cart.test.js'), last, `${test}\n\n${last}`) },
        { text: 'The cart counts quantities now, and a new test covers that.' },
      ],
    });
    model.script(task, steps);
    await ui.turn(task);
    await ui.sees('Switched from claude-code to codex');
    await ui.button('Review').click();
    for (const file of ['cart.js', 'cart.test.js'])
      await ui.page.locator('.multiDiffEntry', { hasText: file }).getByText('quantity').first().waitFor();
    await take();
  },

  async race(name) {
    const settings = ({ model }) => ({
      'hitch.profiles': profiles(model, 'claude-code', 'codex', 'pi'),
      'hitch.verify': { command: 'node --test', repairs: 1 },
    });
    const { ui, model, take } = await openScene(name, settings, { chat: false });
    // Each CLI tells its model where it works.
    const cart = ({ body }) => join(/\/[\w/.-]*\/copies\/\w+\/shop/.exec(JSON.stringify(body))[0], 'cart.js');
    const edit = (call, from, to) => (request) => ({ tool: call.edit(cart(request), from, to) });
    const wrong = 'sum += item.price + item.quantity;';
    const done = { text: 'The subtotal counts quantities now.' };
    const first = byAgent({
      claude: [(request) => ({ tool: claude.read(cart(request)) }), edit(claude, BUG, FIX), done],
      codex: [edit(codex, BUG, wrong), done],
      pi: [edit(pi, BUG, wrong), done],
    });
    model.script(TASK, first);
    model.script('check failed', byAgent({ codex: [edit(codex, wrong, FIX), done], pi: [done] }));
    await ui.runCommand('Hitch: Race Agents');
    const board = await ui.webview('.form');
    await board.getByRole('textbox', { name: 'Task' }).fill(TASK);
    for (const name of ['claude-code', 'codex', 'pi']) await board.getByRole('checkbox', { name, exact: true }).check();
    await board.getByRole('button', { name: 'Start Race' }).click();
    await board.getByRole('heading', { name: 'claude-code won' }).waitFor();
    await ui.runCommand('Notifications: Clear All Notifications');
    await take();
  },

  async harnesses(name) {
    const { ui, take } = await openScene(name, () => ({
      'hitch.profiles': { work: { harness: 'claude-code', account: 'work', model: 'opus', mode: 'ask' } },
    }));
    await ui.runCommand('Hitch: Focus on Harnesses View');
    for (const view of ['Changes', 'Sessions']) await ui.page.locator('.pane-header', { hasText: view }).click();
    await eventually(async () => (await ui.labels(ui.harnesses())).filter((row) => /, \d/.test(row))).toHaveLength(7);
    await ui.harnesses().filter({ hasText: 'Claude Code' }).click();
    await eventually(() => ui.harnesses().filter({ hasText: 'signed out' }).count()).toBe(2);
    await ui.runCommand('Hitch: New Profile...');
    await ui.pick('Codex');
    await ui.page.getByText('Another account').waitFor();
    await take();
  },
};

it.each(Object.keys(PICTURES))('%s', (name) => PICTURES[name](name));

it('leaves out no picture of the manual', () => {
  expect(readdirSync('docs/images').sort()).toEqual(
    Object.keys(PICTURES)
      .map((name) => `${name}.png`)
      .sort(),
  );
});
