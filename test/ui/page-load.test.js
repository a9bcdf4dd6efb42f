import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { startRig } from './page/rig.js';
import { command, editApproval, prompt, repeat, sections, text, tool } from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

/** Of processor time, which unlike the clock does not depend on what else the machine is doing. */
const STALL_MS = 300;

/** Runs in the page: delivers a batch in each frame, and returns the number of elements afterwards. */
async function play(batches) {
  for (const patches of JSON.parse(batches)) {
    globalThis.postMessage({ type: 'patches', patches });
    await new Promise(requestAnimationFrame);
  }
  await new Promise(requestAnimationFrame);
  return globalThis.document.querySelectorAll('*').length;
}

/** What each batch cost the page's main thread, and how many elements it left. */
async function measure(page, batches) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const costs = [];
  const elements = [];
  let spent = 0;
  for (const batch of batches) {
    elements.push(await page.evaluate(play, JSON.stringify([batch])));
    const { metrics } = await session.send('Performance.getMetrics');
    const total = metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
    costs.push(total - spent);
    spent = total;
  }
  return { costs, elements };
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

function streamed(markdown) {
  const pieces = `${markdown}\n\nTHE-END`.match(/[^]{1,16000}/g);
  const appends = pieces.map((piece) => [{ op: 'append', index: 0, text: piece }]);
  return [[{ op: 'set', index: 0, item: text('') }], ...appends];
}

function toolCalls(count) {
  const call = (index) => [
    { op: 'set', index, item: command(`check ${index}`, { status: 'running' }) },
    { op: 'set', index, item: command(`check ${index}`, { output: 'output\n'.repeat(60) }) },
  ];
  const batches = repeat(count / 80, (batch) => repeat(80, (n) => call((batch - 1) * 80 + n - 1)).flat());
  return [...batches, [{ op: 'set', index: count, item: text('THE-END') }]];
}

const agent = (subject) => tool({ kind: 'agent', title: 'Agent', subject }, { status: 'running' });
const under = (parent, item) => ({ ...item, nested: true, parent });

const LOADS = {
  'a 400 KB answer': () => streamed(sections(1100)),
  '2,000 tool calls': () => toolCalls(2000),
  'a 400 KB code block': () => streamed(`\`\`\`ts\n${'const a: number = f(1, "b", true);\n'.repeat(11_500)}\`\`\``),
  'a 400 KB paragraph': () => streamed('Some **bold** words and `code` in a line that never ends. '.repeat(7000)),
  'a 400 KB table': () => streamed(`| a | b | c |\n|---|---|---|\n${'| one | **two** | three |\n'.repeat(15_500)}`),
};

describe('under load', () => {
  it.each(Object.keys(LOADS))('follows %s with few elements, no stall and no growing cost', async (load) => {
    const chat = await rig.open({ state: { phase: 'working' } });
    const { costs, elements } = await measure(chat.page, LOADS[load]());
    await chat.settle();
    expect(Math.max(...elements)).toBeLessThanOrEqual(3000);
    expect(Math.max(...costs)).toBeLessThan(STALL_MS);
    expect(median(costs.slice(-7))).toBeLessThan(3 * median(costs.slice(1, 8)));
    expect(await chat.log.locator('.row').last().innerText()).toBe('THE-END');
    expect(await chat.distanceToEnd()).toBeLessThan(2);

    await chat.scrollBy(-20_000);
    expect(await chat.page.locator('*').count()).toBeLessThanOrEqual(3000);
  });
});

describe('scrolling', () => {
  /** The row in the middle of the screen, and where its top is. */
  const middleRow = ({ page }) =>
    page.evaluate(() => {
      const row = globalThis.document.elementFromPoint(200, 300).closest('.row');
      const { index, part } = row.dataset;
      return { selector: `[data-index="${index}"][data-part="${part}"]`, top: row.getBoundingClientRect().top };
    });
  const topOf = async ({ page }, { selector }) => (await page.locator(selector).boundingBox()).y;

  it('opens at the end, and moves by just what is scrolled through rows that were never measured', async () => {
    const chat = await rig.open({ items: repeat(400, (n) => (n % 2 ? command('ls') : text(sections(3)))) });
    expect(await chat.distanceToEnd()).toBeLessThan(2);
    await chat.scrollBy(-30_000);
    for (let step = 0; step < 6; step++) {
      const row = await middleRow(chat);
      await chat.scrollBy(-700);
      expect(Math.abs((await topOf(chat, row)) - row.top - 700)).toBeLessThan(2);
    }
  });

  it('keeps the place of a reader while text streams above and below, and follows again on request', async () => {
    const chat = await rig.open({ items: [text('Above'), text(sections(60))] });
    await chat.scrollBy(-3000);
    const row = await middleRow(chat);
    await chat.append(1, sections(40));
    await chat.append(0, sections(10));
    expect(Math.abs((await topOf(chat, row)) - row.top)).toBeLessThan(2);

    await chat.button('Scroll to end').click();
    await chat.append(1, sections(5));
    expect(await chat.distanceToEnd()).toBeLessThan(2);
    expect(await chat.button('Scroll to end').count()).toBe(0);
  });

  it('keeps the place, the focus and the draft of a reader when an approval arrives', async () => {
    const chat = await rig.open({ items: [text(sections(60))], state: { phase: 'working' } });
    await chat.input.fill('Also');
    await chat.scrollBy(-3000);
    const row = await middleRow(chat);
    await chat.set(1, editApproval);
    await chat.setState({ phase: 'waiting' });
    await chat.page.keyboard.type(' y');
    expect(await topOf(chat, row)).toBe(row.top);
    expect(await chat.input.inputValue()).toBe('Also y');
    expect((await chat.posted()).filter(({ type }) => type === 'decide')).toEqual([]);
  });

  it('keeps the place of a reader while older rows replace their stand-ins, and asks for the next', async () => {
    const chat = await rig.open({ items: [...repeat(200, () => text('Loading…')), text(sections(30))] });
    await chat.scrollBy(-2000);
    const row = await middleRow(chat);
    const patches = repeat(200, (n) => ({ op: 'set', index: 200 - n, item: text(sections(5)) }));
    await chat.tell({ type: 'rows', patches, more: true });
    expect(Math.abs((await topOf(chat, row)) - row.top)).toBeLessThan(2);
    expect(await chat.posted()).toEqual([{ type: 'more-rows' }]);
  });

  it('lets go of the end at a turn of the wheel while text streams', async () => {
    const chat = await rig.open({ items: [text(sections(20))] });
    await chat.page.mouse.move(200, 300);
    const batches = repeat(40, (n) => [{ op: 'append', index: 0, text: `Line ${n}\n\n` }]);
    const streaming = chat.page.evaluate(play, JSON.stringify(batches));
    await chat.log.getByText('Line 3', { exact: true }).waitFor();
    await chat.page.mouse.wheel(0, -100);
    await streaming;
    await chat.button('Scroll to end').waitFor();
    expect(await chat.distanceToEnd()).toBeGreaterThan(90);
  });

  it('stays at the end while the composer grows, and leaves a row in place as it opens', async () => {
    const chat = await rig.open({ items: [text(sections(5)), command('ls', { output: 'file\n'.repeat(30) })] });
    await chat.input.fill('line\n'.repeat(6));
    await chat.settle();
    expect(await chat.distanceToEnd()).toBeLessThan(2);

    const summary = chat.log.locator('summary');
    const before = await summary.boundingBox();
    await summary.click();
    await chat.settle();
    expect(await summary.boundingBox()).toEqual(before);
  });
});

describe('sub-agents', () => {
  const lines = async ({ log }) => (await log.locator('.row').allInnerTexts()).map((row) => row.split('\n')[0].trim());

  it('stand under their calls, folded, with the current step in sight and no request hidden', async () => {
    const chat = await rig.open({ items: [agent('X'), agent('B')], state: { phase: 'working' } });
    const steps = [under(1, command('b1')), under(0, agent('C')), under(3, command('c1')), under(1, command('b2'))];
    for (const [at, item] of [...steps, editApproval].entries()) await chat.set(2 + at, item);
    expect(await lines(chat)).toEqual(['Agent X', '1 step · Agent C', 'Agent B', '2 steps · Run b2', 'Edit 3 files']);

    for (const name of ['2 steps', '1 step · Agent C', '1 step · Run c1']) await chat.button(name).press('Enter');
    await chat.set(1, { ...agent('B'), status: 'completed' });
    expect((await lines(chat)).join(', ')).toBe(
      'Agent X, 1 step · Agent C, Agent C, 1 step · Run c1, Run c1, Agent B, 2 steps, Run b1, Run b2, Edit 3 files',
    );
  });

  it('take thousands of steps in open folds with few elements and no growing cost', async () => {
    const items = [agent('X'), agent('B'), under(0, command('a')), under(1, command('b'))];
    const chat = await rig.open({ items, state: { phase: 'working' } });
    for (const fold of await chat.button('1 step').all()) await fold.click();
    const step = (index) => ({ op: 'set', index, item: under(index % 2, command(`step ${index}`)) });
    const batches = repeat(20, (batch) => repeat(200, (n) => step(3 + (batch - 1) * 200 + n)));
    const { costs, elements } = await measure(chat.page, batches);
    expect(Math.max(...elements)).toBeLessThanOrEqual(3000);
    expect(median(costs.slice(-7))).toBeLessThan(3 * median(costs.slice(1, 8)));
    await chat.scrollBy(1e6);
    expect((await lines(chat)).slice(-2)).toEqual(['Run step 4001', 'Run step 4003']);
  });
});

describe('by keyboard', () => {
  const turn = (n) => [prompt(`Prompt ${n}`), command('ls'), text(`Answer ${n}\n\nMore of ${n}\n\n${sections(30)}`)];
  const focused = ({ page }) =>
    page.evaluate(() => {
      const element = globalThis.document.activeElement;
      const { top, bottom } = element.getBoundingClientRect();
      if (top < -1 || bottom > globalThis.innerHeight) return 'out of sight';
      return element.ariaLabel ?? element.querySelector('p, h2').textContent;
    });
  async function press(chat, key) {
    await chat.page.keyboard.press(key);
    await chat.settle();
    return focused(chat);
  }

  it('goes from prompt to prompt, reads an answer, and comes back to the message box', async () => {
    const chat = await rig.open({ items: repeat(3, turn).flat() });
    await chat.input.focus();
    const moves = [
      ['Alt+Shift+ArrowUp', 'Answer 3'],
      ['ArrowDown', 'More of 3'],
      ['Alt+ArrowUp', 'Prompt 3'],
      ['Alt+ArrowUp', 'Prompt 2'],
      ['Home', 'Prompt 1'],
      ['Alt+ArrowUp', 'Prompt 1'],
      ['Alt+ArrowDown', 'Prompt 2'],
      ['Alt+ArrowDown', 'Prompt 3'],
      ['Alt+ArrowDown', 'Message'],
    ];
    for (const [key, reached] of moves) expect([key, await press(chat, key)]).toEqual([key, reached]);
    expect(await chat.distanceToEnd()).toBeLessThan(2);
  });

  it('keeps the focus in the log when its row leaves the page', async () => {
    const chat = await rig.open({ items: repeat(3, turn).flat() });
    await chat.button('Copy').last().focus();
    await chat.scrollBy(-1e6);
    expect(await focused(chat)).toBe('Conversation');
    expect(await press(chat, 'Escape')).toBe('Message');
  });
});
