import axe from 'axe-core';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IDLE, startRig, THEMES } from './page/rig.js';
import { command, everything, prompt, repeat, sections, text, tool } from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

/** Runs in the page: the current match, and whether it is what one sees at its place. */
function currentMatch() {
  const { CSS, Range, document } = globalThis;
  const [found] = CSS.highlights.get('find-current') ?? [];
  if (!found) return undefined;
  const range = new Range();
  range.setStart(found.startContainer, found.startOffset);
  range.setEnd(found.endContainer, found.endOffset);
  const [{ left, top, height }] = range.getClientRects();
  const element = found.startContainer.parentElement;
  const row = element.closest('.row');
  const seen = element.contains(document.elementFromPoint(left + 1, top + height / 2));
  const text = range.toString();
  range.setStart(row, 0);
  const { index, part } = row.dataset;
  return { text, seen, index: Number(index), place: `${index}.${part}.${range.toString().length}` };
}

async function open(options) {
  const chat = await rig.open(options);
  const { page } = chat;
  const box = page.getByRole('textbox', { name: 'Find', exact: true });
  const count = () => page.locator('.find-count').innerText();
  async function settled() {
    await expect.poll(count, { timeout: 60_000 }).not.toMatch(/[+…]/);
    await chat.settle();
    return count();
  }
  return {
    ...chat,
    box,
    settled,
    current: () => page.evaluate(currentMatch),
    others: () => page.evaluate(() => globalThis.CSS.highlights.get('find-match')?.size ?? 0),
    async find(query) {
      await chat.tell({ type: 'find', query });
      return settled();
    },
    async press(key) {
      await page.keyboard.press(key);
      return settled();
    },
  };
}

const agent = (subject, more) => tool({ kind: 'agent', title: 'Agent', subject }, more);
const under = (parent, item) => ({ ...item, nested: true, parent });
const diff = { path: '/project/a.ts', added: 9, removed: 0, line: 1, lines: [...repeat(8, (n) => `+${n}`), '+needle'] };
const plan = { id: 'plan', kind: 'plan', title: 'Plan', detail: '# Plan\n\n1. Thread the **needle**', files: [] };

/** One needle in each item but the calls of agents. */
const HAYSTACK = [
  prompt(`${'line\n'.repeat(80)}needle`),
  { kind: 'thinking', text: `${sections(8)}A needle?` },
  agent('First'),
  agent('Second'),
  under(3, text('The second needle')),
  under(2, agent('Inner')),
  under(5, command('ls', { output: `${'hay\n'.repeat(500)}\x1b[31mnee\x1b[0mdle\n${'hay\n'.repeat(500)}` })),
  tool({ kind: 'other', title: 'Call', input: '{ "needle": 1 }' }),
  tool({ kind: 'edit', title: 'Edit', paths: [diff.path] }, { diffs: [diff] }),
  { kind: 'approval', request: plan, outcome: 'allowed' },
  text(`${sections(300)}[A Needle](https://example.com/needle)\n\n${sections(300)}`),
  { kind: 'steer', text: 'Mind the needle' },
];

describe('find', () => {
  it('goes to each match in the order of the page, through folds and far out of sight', async () => {
    const chat = await open({ items: HAYSTACK });
    expect(await chat.find('needle')).toBe('1 of 9');
    for (const [at, index] of [0, 1, 6, 4, 7, 8, 9, 10, 11].entries()) {
      expect(await chat.current()).toMatchObject({ index, seen: true, text: index === 10 ? 'Needle' : 'needle' });
      expect(await chat.press(at % 2 ? 'F3' : 'Enter')).toBe(`${((at + 1) % 9) + 1} of 9`);
    }
    expect(await chat.press('Shift+Enter')).toBe('9 of 9');
    expect(await chat.page.locator('.find [aria-live]').textContent()).toBe('9 of 9: Mind the needle');

    await chat.button('Match Case').click();
    expect(await chat.settled()).toBe('8 of 8');
    await chat.tell({ type: 'find', query: 'NEEDLE', row: 7 });
    expect(await chat.settled()).toBe('5 of 9');
    expect(await chat.find('(needle')).toBe('No results');
    expect(await chat.current()).toBeUndefined();
  });

  it('counts just what every kind of row shows, also across Markdown’s marks', async () => {
    const chat = await open({ items: [...everything, ...HAYSTACK.slice(7, 10), HAYSTACK.at(-1)], height: 6000 });
    const total = Number((await chat.find('e')).split(' ')[2]);
    // All at once, which opens every row that has a match.
    await chat.box.evaluate((box, times) => {
      for (let n = 0; n < times; n++) box.dispatchEvent(new globalThis.KeyboardEvent('keydown', { key: 'F3' }));
    }, total);
    expect(await chat.settled()).toBe(`1 of ${total}`);
    expect(await chat.others()).toBe(total - 1);

    expect(await chat.find('off after tax, so total() was')).toBe('1 of 1');
    expect((await chat.current()).text).toBe('off after tax, so total() was');
    expect(await chat.find('**after**')).toBe('No results');
  });

  it('opens by key without VS Code hearing of it, and gives the focus back', async () => {
    const chat = await open({ items: [text('One fish, two fish')] });
    await chat.page.evaluate(() => {
      globalThis.heard = [];
      globalThis.addEventListener('keydown', ({ key }) => globalThis.heard.push(key));
    });
    await chat.input.fill('A draft');
    await chat.press('ControlOrMeta+f');
    await chat.page.keyboard.insertText('fish');
    expect(await chat.settled()).toBe('1 of 2');
    expect(await chat.others()).toBe(1);

    await chat.page.keyboard.press('Escape');
    await chat.page.keyboard.insertText('!');
    expect(await chat.input.inputValue()).toBe('A draft!');
    expect([await chat.box.count(), await chat.others()]).toEqual([0, 0]);
    expect(await chat.page.evaluate(() => globalThis.heard)).toEqual([expect.stringMatching(/Control|Meta/)]);
  });

  it('keeps its match in sight and its count true while text streams and after a rewind, and closes for another session', async () => {
    const chat = await open({ items: [text('A needle')], state: { phase: 'working' } });
    expect(await chat.find('needle')).toBe('1 of 1');
    await chat.append(0, `\n\n${sections(20)}A nee`);
    await chat.append(0, 'dle');
    await chat.set(1, command('ls', { status: 'running' }));
    await chat.append(1, 'needle');
    expect(await chat.settled()).toBe('1 of 3');
    expect(await chat.current()).toMatchObject({ seen: true, place: '0.0.8' });

    await chat.tell({ type: 'reset', items: [text('needle needle')], state: IDLE });
    expect(await chat.settled()).toBe('? of 2');
    expect(await chat.press('Enter')).toBe('1 of 2');
    await chat.tell({ type: 'reset', items: [], state: { ...IDLE, session: 'another' } });
    expect(await chat.page.locator('.find:visible').count()).toBe(0);
  });

  it('waits with a query from the host for rows that are still to come', async () => {
    const chat = await open();
    await chat.tell({ type: 'reset', items: [text('Loading…'), text('needle')], state: IDLE, more: true });
    await chat.tell({ type: 'find', query: 'needle', row: 0 });
    await chat.tell({ type: 'rows', patches: [{ op: 'set', index: 0, item: text('needle') }], more: false });
    expect(await chat.settled()).toBe('1 of 2');
    expect(await chat.current()).toMatchObject({ index: 0, seen: true });
  });

  it('searches 40 MB in slices, between which the page takes keys', async () => {
    const chat = await open();
    await chat.page.evaluate(
      ([turn, first, state]) => {
        const items = [first, ...Array.from({ length: 2000 }, () => turn).flat()];
        globalThis.postMessage({ type: 'reset', items, state });
      },
      [[prompt('Go'), command('ls', { output: 'file\n'.repeat(2600) }), text(sections(19))], text('The needle'), IDLE],
    );
    await chat.page.evaluate(() => {
      globalThis.counts = new Set();
      setInterval(() => globalThis.counts.add(globalThis.document.querySelector('.find-count')?.textContent));
    });
    expect(await chat.find('cursor')).toBe('1 of 76000');
    expect(await chat.page.evaluate(() => globalThis.counts.size)).toBeGreaterThan(5);
    expect(await chat.press('Shift+F3')).toBe('76000 of 76000');
    expect(await chat.current()).toMatchObject({ index: 6000, seen: true });

    // A slow search gives way to the next.
    await chat.box.fill('each token once');
    await chat.box.fill('the needle');
    expect(await chat.settled()).toBe('1 of 1');
    expect(await chat.current()).toMatchObject({ index: 0, seen: true });
  });

  it.each(THEMES)('fits 250 px with sub-agents and passes axe in the %s theme', async (theme) => {
    const items = [
      prompt('Where is the total worked out?'),
      agent('Find the total', { status: 'running' }),
      under(1, text('I will look for `total`.')),
      under(1, agent('Read the tests')),
      under(3, command('grep total', { output: 'cart.ts: total' })),
      under(1, command('npm test', { status: 'running' })),
    ];
    const chat = await open({ items, theme, width: 250, height: 560, state: { phase: 'working' } });
    await chat.tell({ type: 'find', query: 'total', row: 4 });
    expect(await chat.settled()).toBe('5 of 7');
    await chat.page.screenshot({ path: `test/results/find-${theme}.png` });
    expect((await chat.page.getByRole('search').boundingBox()).x).toBeGreaterThanOrEqual(0);
    expect((await chat.box.boundingBox()).width).toBeGreaterThan(70);
    await chat.page.evaluate(axe.source);
    const { violations } = await chat.page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html}: ${node.failureSummary}`))).toEqual([]);
  });
});
