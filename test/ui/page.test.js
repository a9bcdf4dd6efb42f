import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IDLE, startRig, THEMES } from './page/rig.js';
import { agents, command, editApproval, everything, prompt, question, sections, text } from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

const isFocused = (locator) => locator.evaluate((element) => element === element.ownerDocument.activeElement);

describe('an answer', () => {
  it('shows HTML, images and links that are not for the web as text', async () => {
    const inert = [
      'Promise<Result> and Array<string>.',
      '<b>bold</b> <button>Allow</button>',
      '<style>p { color: red }</style>',
      `<img src="data:," onerror="document.title='ran'">`,
      `<script>document.title='ran'</script>`,
      '![image](https://example.invalid/pixel.png)',
    ];
    const links = '[script](javascript:void%200) [command](command:workbench.action.quit)';
    const { log } = await rig.open({ items: [text([...inert, links].join('\n\n'))] });
    expect(await log.locator('p').allInnerTexts()).toEqual([...inert, 'script command']);
    expect(await log.locator('a, b, button, img, script, style').count()).toBe(0);
  });

  it('hands a web link to the host, and hides the click from VS Code', async () => {
    const { page, posted } = await rig.open({ items: [text('[docs](https://example.invalid/a)')] });
    await page.evaluate(() => globalThis.addEventListener('click', () => globalThis.posted.push('seen by VS Code')));
    await page.getByRole('link', { name: 'docs' }).click();
    expect(await posted()).toEqual([{ type: 'open-link', url: 'https://example.invalid/a' }]);
  });

  it('highlights code while it streams, and copies all of a long block', async () => {
    const code = 'const a = b < 1 && "x";\n'.repeat(150);
    const { log, append, button, posted } = await rig.open({ items: [text('```ts\n')] });
    await append(0, code);
    await log.locator('.hljs-keyword').first().waitFor();
    expect(await log.locator('pre').last().textContent()).toMatch(/^(const a = b < 1 && "x";\n)+$/);
    await log.evaluate((element) => element.scrollTo(0, 0));
    await button('Copy').click();
    expect(await posted()).toEqual([{ type: 'copy', text: code.trimEnd() }]);
  });

  it('leaves code plain while it rushes past, and colours it once it stands', async () => {
    const { page, log } = await rig.open({ items: [text('```ts\nconst a = 0;\n')] });
    await log.locator('.hljs-keyword').waitFor();
    const coloured = await page.evaluate(async () => {
      const counts = [];
      for (let frame = 0; frame < 20; frame++) {
        const patches = [{ op: 'append', index: 0, text: 'const a = 1;\n'.repeat(200) }];
        globalThis.postMessage({ type: 'patches', patches });
        await new Promise(requestAnimationFrame);
        counts.push(globalThis.document.querySelectorAll('.hljs-keyword').length);
      }
      return counts;
    });
    expect(coloured.slice(10)).toContain(0);
    await log.locator('pre').last().locator('.hljs-keyword').first().waitFor();
  });

  it('is shown at once from a glimpse, and takes clicks only when the session has come', async () => {
    const { log, page, tell } = await rig.open();
    const isInert = () => page.getByText('The end').evaluate((element) => element.closest('[inert]') !== null);
    await tell({ type: 'glimpse', items: [text('The end')] });
    expect(await isInert()).toBe(true);
    await tell({ type: 'reset', items: [text('The start'), text('The end')], state: IDLE });
    expect([await isInert(), await log.locator('p').allInnerTexts()]).toEqual([false, ['The start', 'The end']]);
  });

  it('keeps a selection in the paragraph that is still growing', async () => {
    const { page, log, append } = await rig.open({ items: [text('Selected words')] });
    await log.locator('p').dblclick({ position: { x: 10, y: 10 } });
    await append(0, ' and more');
    await append(0, `\n\n${sections(30)}`);
    expect(await page.evaluate(() => globalThis.getSelection().toString())).toBe('Selected');
  });
});

describe('the composer', () => {
  it('sends on Enter exactly what was typed, and breaks the line on Shift+Enter', async () => {
    const { input, posted } = await rig.open();
    await input.press('Enter');
    await input.fill('--help `$(id)`');
    await input.press('Shift+Enter');
    await input.press('x');
    await input.press('Enter');
    expect(await posted()).toEqual([{ type: 'send', text: '--help `$(id)`\nx' }]);
    expect(await input.inputValue()).toBe('');
  });

  it('sends nothing while an input method is composing', async () => {
    const { page, input, posted } = await rig.open();
    await input.focus();
    const session = await page.context().newCDPSession(page);
    await session.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
    await session.send('Input.insertText', { text: '日本' });
    expect(await posted()).toEqual([]);
    await input.press('Enter');
    expect(await posted()).toEqual([{ type: 'send', text: '日本' }]);
  });

  it('passes on the pickers, the review buttons and Install', async () => {
    const changes = { files: 2, added: 5, removed: 1 };
    const { page, button, posted } = await rig.open({ state: { agents, changes } });
    await page.getByText('2 files changed +5 −1').waitFor();
    const pickers = ['Profile: claude-code', 'Model: Default model', 'Mode: Edit'];
    for (const name of [...pickers, 'Review', 'Keep All', 'Undo All']) await button(name).click();
    await button('Install').dblclick();
    expect(await posted()).toEqual([
      ...['profile', 'model', 'mode'].map((what) => ({ type: 'pick', what })),
      ...['open', 'keep', 'undo'].map((what) => ({ type: 'review', what })),
      { type: 'fix', fix: { action: 'install', harness: 'opencode' } },
    ]);
  });
});

describe('a request', () => {
  it('leaves the draft, the focus and the scroll position alone when it arrives', async () => {
    const chat = await rig.open({ items: [text(sections(60))], state: { phase: 'working' } });
    const { page, log, input, button } = chat;
    await chat.scrollBy(-9000);
    await input.fill('half a tho');
    const top = await log.evaluate((element) => element.scrollTop);
    await chat.set(1, editApproval);
    await chat.setState({ phase: 'waiting' });
    await page.keyboard.type('ught');
    expect(await chat.posted()).toEqual([]);
    expect(await input.inputValue()).toBe('half a thought');
    expect(await isFocused(input)).toBe(true);
    expect(await log.evaluate((element) => element.scrollTop)).toBe(top);

    await page.getByRole('link', { name: 'Show' }).click();
    await chat.settle();
    expect((await button('Allow').boundingBox()).y).toBeLessThan((await input.boundingBox()).y);
    await page.keyboard.press('Enter');
    expect(await chat.posted()).toEqual([]);
  });

  it('opens its preview, takes one decision from a double click, and then folds to a line', async () => {
    const { page, log, button, posted, set } = await rig.open({ items: [editApproval] });
    await page.getByRole('link', { name: 'src/cart.ts' }).click();
    await button('Allow').dblclick();
    expect(await posted()).toEqual([
      { type: 'open-preview', id: 'edit-1', path: '/project/src/cart.ts' },
      { type: 'decide', id: 'edit-1', allow: true },
    ]);
    await set(0, { ...editApproval, outcome: 'allowed' });
    expect(await log.innerText()).toBe('Allowed src/cart.ts, src/round.ts, report.ipynb');
  });

  it('takes chosen options and own words as answers, which survive scrolling out', async () => {
    const { page, button, posted, scrollBy } = await rig.open({ items: [text(sections(60)), question] });
    await page.getByRole('radio', { name: 'Half up' }).check();
    await page.getByRole('textbox', { name: 'Your own answer' }).first().fill('Down');
    expect(await button('Submit').isDisabled()).toBe(true);
    await page.getByRole('checkbox', { name: 'Refunds' }).check();
    await scrollBy(-1e6);
    expect(await button('Submit').count()).toBe(0);
    await button('Scroll to end').click();
    await button('Submit').click();
    await button('Skip').click();
    expect(await posted()).toEqual([
      { type: 'answer', id: 'question-1', answers: [['Down'], ['Refunds']] },
      { type: 'answer', id: 'question-1' },
    ]);
  });
});

describe('the rows', () => {
  it('open a tool to its output without escapes, and stay open when scrolled out', async () => {
    const { page, log, posted, scrollBy, button } = await rig.open({ items: [text(sections(60)), everything[6]] });
    await log.locator('summary', { hasText: 'exit 1' }).click();
    await scrollBy(-1e6);
    expect(await log.locator('.tool').count()).toBe(0);
    await button('Scroll to end').click();
    expect(await page.getByRole('group', { name: 'Output' }).innerText()).toMatch(/^FAIL cart.test.ts\n/);
    await page.getByRole('link', { name: 'Open full output' }).click();
    expect(await posted()).toEqual([{ type: 'open-output', file: 'output-1' }]);
  });

  it('label thinking as live only while it is the last row of a running turn', async () => {
    const items = [prompt('Hello'), { kind: 'thinking', text: 'Hm' }];
    const { log, set, append } = await rig.open({ items, state: { phase: 'working' } });
    await log.getByText('Thinking…').click();
    await append(1, 'm, *yes*');
    await set(2, command('ls'));
    expect(await log.locator('[data-kind=thinking]').allInnerTexts()).toEqual(['Thought', 'Hmm, yes']);
  });

  it('are replaced, with their scroll position, by another conversation', async () => {
    const { log, tell, scrollBy, distanceToEnd } = await rig.open({ items: [prompt('Old'), text(sections(9))] });
    await scrollBy(-1e6);
    await tell({ type: 'reset', items: [prompt('New'), text(sections(5))], state: IDLE });
    expect(await log.locator('.prompt p').allInnerTexts()).toEqual(['New']);
    expect(await distanceToEnd()).toBeLessThan(2);
  });
});

describe.each(THEMES)('the %s theme at 250 px', (theme) => {
  it('has no serious accessibility fault, no ambiguous name, and nothing wider than the page', async () => {
    const state = { phase: 'waiting', comments: 2, changes: { files: 2, added: 5, removed: 1 } };
    const chat = await rig.open({ theme, width: 250, height: 3000, state, items: everything });
    const { page, log, faults } = chat;
    await log.locator('.tool.failed summary').click();
    await log.locator('.hljs-keyword').first().waitFor();
    for (const name of ['Allow', 'Reject', 'Stop']) expect(await chat.button(name).count()).toBe(1);
    expect(await chat.input.count()).toBe(1);
    expect(await log.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);

    expect(await faults()).toEqual([]);
    await chat.button('Edit and send again').first().click();
    await page.getByRole('link', { name: 'Reject with a reason' }).click();
    await page.keyboard.type('x'.repeat(60));
    await log.locator('.prompt').first().hover();
    expect(await log.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
    expect(await faults()).toEqual([]);
    const problem = { message: 'No folder is open.', fixes: [{ action: 'open-folder' }] };
    await chat.tell({ type: 'reset', items: [], state: { ...IDLE, agents, problem } });
    expect(await faults()).toEqual([]);
  });
});
