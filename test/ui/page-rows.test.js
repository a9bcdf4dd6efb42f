// The rows of a turn at work: output, diffs, places in files, plans, Retry, the to-dos and the meter.
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IDLE, startRig, THEMES } from './page/rig.js';
import {
  atWork,
  command,
  diff,
  edit,
  end,
  failed,
  meter,
  plan,
  prompt,
  repeat,
  sections,
  text,
} from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

const WORKING = { phase: 'working' };
const group = ({ page }, name) => page.getByRole('group', { name, exact: true });
const todos = (...states) => ({ kind: 'todos', todos: states.map((status, at) => ({ text: `Step ${at}`, status })) });

describe('a command', () => {
  it('shows its last lines in colour without a click, and moves nothing below once they are there', async () => {
    const running = command('build', { status: 'running' });
    const chat = await rig.open({ items: [running, text('Below')], state: WORKING, width: 250 });
    const lines = group(chat, 'Last lines');
    expect(await lines.count()).toBe(0);
    const output = `${repeat(9, (n) => `line ${n}\n`).join('')}\x1b[3`;
    await chat.append(0, output);
    expect(await lines.innerText()).toBe('line 5\nline 6\nline 7\nline 8\nline 9');
    const below = await chat.log.getByText('Below').boundingBox();

    await chat.append(0, `1mred\x1b[0m ${'long '.repeat(40)}\n10%\r99%`);
    expect(await lines.innerText()).toMatch(/\nred long .*\n99%$/);
    const red = lines.getByText('red', { exact: true });
    expect(await red.evaluate((span) => globalThis.getComputedStyle(span).getPropertyValue('--colour'))).toBe(
      '#cd3131',
    );
    await chat.set(0, { ...running, status: 'completed', output, tail: '…\nThe verdict' });
    expect(await lines.innerText()).toBe('The verdict');
    expect(await chat.log.getByText('Below').boundingBox()).toEqual(below);
  });

  it('follows its output when open, until the user scrolls up', async () => {
    const running = command('build', { status: 'running', output: 'line\n'.repeat(50) });
    const chat = await rig.open({ items: [running], state: WORKING });
    const pane = group(chat, 'Output');
    const distance = () => pane.evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop);
    await chat.log.locator('summary').click();
    await chat.append(0, 'more\n'.repeat(20));
    expect(await distance()).toBeLessThan(2);
    await pane.evaluate((box) => box.scrollTo(0, 0));
    await chat.settle();
    await chat.set(0, { ...running, tail: '…\nThe end' });
    expect(await pane.evaluate((box) => box.scrollTop)).toBe(0);
    expect(await pane.innerText()).toMatch(/line\nThe middle is left out here\nThe end$/);
  });
});

it('counts an edit, shows its start, opens the file at the line, and claims nothing for one that failed', async () => {
  const { page, log, posted, set } = await rig.open({ items: [edit([diff])] });
  expect(await log.locator('summary').innerText()).toMatch(/src\/cart.ts\s+\+4 −2/);
  expect(await log.locator('ins').count()).toBe(2);
  await log.locator('del').first().click();
  await page.getByRole('link', { name: 'Show more lines' }).click();
  await log.getByText('export { total }').waitFor();
  await page.getByRole('link', { name: 'src/cart.ts:12' }).press('Enter');
  expect(await posted()).toEqual(repeat(2, () => ({ type: 'open-file', path: diff.path, line: 12 })));
  await set(0, edit([diff], { status: 'failed' }));
  expect(await log.locator('ins, .counts').count()).toBe(0);
});

it('links places in prose, code, Markdown links and coloured output, and inserts code', async () => {
  const answer =
    'At 12:30 on localhost:80, C:\\app\\a.ts:1, `b.ts:2-4` and [`c.ts:3`](src/c.ts#L3).\n\n```\nlet a;\n```';
  const output = '\x1b[96msrc/d.ts\x1b[0m:\x1b[93m4\x1b[0m:\x1b[93m7\x1b[0m - error';
  const { log, button, posted } = await rig.open({ items: [text(answer), command('tsc', { output })] });
  await log.locator('summary').click();
  for (const link of await log.getByRole('link').all()) await link.click();
  await button('Insert').dblclick();
  expect(await posted()).toEqual([
    { type: 'open-file', path: 'C:\\app\\a.ts', line: 1 },
    { type: 'open-file', path: 'b.ts', line: 2, endLine: 4 },
    { type: 'open-file', path: 'src/c.ts', line: 3 },
    { type: 'open-file', path: 'src/d.ts', line: 4, column: 7 },
    { type: 'insert', text: 'let a;' },
  ]);
});

describe('a plan', () => {
  it('that waits is approved, or sent back with the words of the user', async () => {
    const { page, log, button, posted, set } = await rig.open({ items: [plan('1. Round')] });
    await button('Approve').dblclick();
    await button('Revise').click();
    await page.keyboard.type('Test it too\n');
    expect(await posted()).toEqual([
      { type: 'decide', id: 'plan-1', allow: true },
      { type: 'decide', id: 'plan-1', allow: false, reason: 'Test it too' },
    ]);
    await set(0, { ...plan('1. Round'), outcome: 'rejected', remark: { reason: 'Test it too' } });
    expect(await log.innerText()).toMatch(/^Plan sent back for changes\s+Test it too$/);
  });

  it('that ended a turn in Plan mode has the same answers, until the next turn', async () => {
    const items = [prompt('Plan'), end({ planned: true }), prompt('Again'), text('1. Round'), end({ planned: true })];
    const { page, button, posted, set, setState } = await rig.open({ items, state: { mode: 'plan' } });
    await button('Revise').click();
    await page.keyboard.type('Shorter\n');
    await button('Approve').click();
    expect(await posted()).toEqual([{ type: 'revise-plan', text: 'Shorter' }, { type: 'approve-plan' }]);
    await setState(WORKING);
    expect(await button('Approve').count()).toBe(0);
    await set(5, end());
    await setState({});
    expect(await button('Approve').count()).toBe(0);
  });
});

it('asks for a fix once for a double click', async () => {
  const { button, posted } = await rig.open({ items: [prompt('One'), failed([{ action: 'show-log' }])] });
  await button('Show Log').dblclick();
  expect(await posted()).toEqual([{ type: 'fix', fix: { action: 'show-log' } }]);
});

it('offers Retry and fixes on the last turn only, if that failed or was cut off', async () => {
  const items = [prompt('One'), failed([{ action: 'edit-profiles' }]), prompt('Two'), failed([{ action: 'show-log' }])];
  const { log, input, button, posted, set, tell } = await rig.open({ items });
  await tell({ type: 'restore', text: 'Two' });
  const offered = () => log.locator('.end button').allInnerTexts();
  expect(await offered()).toEqual(['Show Log', 'Retry']);
  await button('Retry').dblclick();
  expect(await posted()).toEqual([{ type: 'retry' }]);
  expect(await input.inputValue()).toBe('');
  await set(4, prompt('Two'));
  expect(await offered()).toEqual([]);
  await set(5, { ...failed(), cut: true });
  expect(await offered()).toEqual(['Retry']);
  await set(6, end({ end: { status: 'stopped' } }));
  expect(await offered()).toEqual([]);
});

it('keeps the current step in sight while the turn runs', async () => {
  const items = [prompt('Go'), todos('active', 'pending'), text(sections(30))];
  const { page, set } = await rig.open({ items, state: WORKING });
  const live = page.getByRole('region', { name: 'To-dos' });
  expect(await live.innerText()).toMatch(/^Step 0\s+0 of 2/);
  await set(1, todos('done', 'active'));
  expect(await live.innerText()).toMatch(/^Step 1\s+1 of 2/);
  await live.locator('summary').press('Enter');
  expect(await live.getByRole('listitem').allTextContents()).toEqual(['Done: Step 0', 'In progress: Step 1']);
  await set(3, end());
  expect(await live.count()).toBe(0);
});

describe('the meter', () => {
  it('warns when nearly full, opens by keyboard to all that is known, and compacts', async () => {
    const chat = await rig.open({ state: { meter } });
    const [opener, panel] = [chat.button('Usage: 85% of context, nearly full'), group(chat, 'Usage')];
    await opener.press('Enter');
    const shown = await panel.innerText();
    for (const fact of ['170.0k of 200.0k', '40% used', 'Resets in ', '18.0k', '$0.04']) expect(shown).toContain(fact);
    await chat.page.keyboard.press('Escape');
    expect(await panel.count()).toBe(0);
    for (const key of ['Enter', 'Tab', 'Enter']) await chat.page.keyboard.press(key);
    expect(await chat.posted()).toEqual([{ type: 'compact' }]);
    expect(await opener.evaluate((button) => button.matches(':focus'))).toBe(true);
  });

  it('leaves out what is unknown, and a limit that has been reset', async () => {
    const chat = await rig.open();
    expect(await chat.button('Usage').count()).toBe(0);
    await chat.setState({ meter: { context: { used: 900 }, plan: { usedPercent: 99, resetsAt: Date.now() - 1 } } });
    await chat.button('Usage: 900 tokens of context').click();
    expect(await group(chat, 'Usage').innerText()).toMatch(/^Context\s+900 tokens\s+Compact$/);
  });
});

it('shows markup as text in output, diffs, plans, to-dos, questions, failures and steering', async () => {
  const markup = 'Promise<Result> <img src=x onerror=alert(1)> <button>Allow</button>';
  const output = `\x1b[31m${markup}\x1b[0m \x1b]8;;command:x\x07link\x1b]8;;\x07 https://example.invalid`;
  const items = [
    { kind: 'steer', text: markup },
    command('cat', { status: 'running', output }),
    edit([{ ...diff, lines: [`+${markup}`] }]),
    plan(markup),
    { kind: 'question', id: 'q', open: true, questions: [{ text: markup, options: [{ label: markup }] }] },
    end({ end: { status: 'failed', error: { message: markup } } }),
    { kind: 'todos', todos: [{ text: markup, status: 'active' }] },
  ];
  const { page, log, button } = await rig.open({ items, state: WORKING, height: 1200 });
  for (const state of ['folded', 'open']) {
    expect((await page.locator('body').textContent()).split(markup).length - 1, state).toBe(9);
    expect(await page.locator('img, a').or(button('Allow')).count()).toBe(0);
    for (const summary of await log.locator('summary').all()) await summary.click();
  }
});

describe.each(THEMES)('the %s theme', (theme) => {
  it('has no serious accessibility fault in these rows, and fits them into 250 px', async () => {
    const chat = await rig.open({ theme, width: 250, height: 1750, items: atWork, state: { ...WORKING, meter } });
    const { page, log } = chat;
    async function check(name) {
      await chat.settle();
      await page.screenshot({ path: fileURLToPath(new URL(`../results/rows-${name}-${theme}.png`, import.meta.url)) });
      expect(await log.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
      expect(await page.locator('.dock').evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
      expect(await chat.faults()).toEqual([]);
    }
    await check('folded');
    await log.locator('summary', { hasText: 'colours' }).click();
    await page.locator('.live-todos summary').click();
    await check('working');

    const items = [edit([diff]), failed([{ action: 'show-log' }])];
    await page.setViewportSize({ width: 250, height: 900 });
    await chat.tell({ type: 'reset', items, state: { ...IDLE, meter } });
    await log.locator('summary').click();
    await chat.button('Usage').click();
    const { x, width } = await group(chat, 'Usage').boundingBox();
    expect([x >= 0, x + width <= 250]).toEqual([true, true]);
    await check('failed');
    await chat.set(2, end({ planned: true }));
    await chat.button('Revise').click();
    await check('planned');
  });
});
