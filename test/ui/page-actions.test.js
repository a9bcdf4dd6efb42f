// The chat page's part in a review: going back to a prompt, the fuller answers to an approval, and comments.
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IDLE, startRig } from './page/rig.js';
import { editApproval, prompt, rewound, sections, text } from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

const isFocused = (locator) => locator.evaluate((element) => element === element.ownerDocument.activeElement);
const opacityOf = (locator) => locator.evaluate((element) => globalThis.getComputedStyle(element).opacity);

describe('a prompt', () => {
  it('shows its toolbar on hover and on focus, and moves nothing', async () => {
    const { page, log, posted } = await rig.open({ width: 250, items: [prompt('Hi'), text('Hello')] });
    const toolbar = page.getByRole('toolbar');
    const place = await log.getByText('Hello').boundingBox();
    expect(await opacityOf(toolbar)).toBe('0');
    await log.getByText('Hi', { exact: true }).hover();
    expect(await opacityOf(toolbar)).toBe('1');
    expect(await log.getByText('Hello').boundingBox()).toEqual(place);

    await page.mouse.move(100, 400);
    await log.press('Tab');
    expect(await opacityOf(toolbar)).toBe('1');
    for (const key of ['Enter', 'ArrowLeft', 'Enter']) await page.keyboard.press(key);
    expect(await posted()).toEqual([
      { type: 'rewind', turn: 'turn' },
      { type: 'fork', turn: 'turn' },
    ]);
  });

  it('is edited and sent again, and stays open until the conversation is replaced', async () => {
    const { page, button, posted, tell } = await rig.open({ items: [prompt('Hi')] });
    const box = page.getByRole('textbox', { name: 'Edit prompt' });
    await button('Edit and send again').click();
    for (const key of ['Shift+Enter', 'x', 'Enter']) await page.keyboard.press(key);
    await button('Send again').dblclick();
    const message = { type: 'rewind', turn: 'turn', resend: 'Hi\nx' };
    expect(await posted()).toEqual([message, message]);
    expect(await box.inputValue()).toBe('Hi\nx');
    await tell({ type: 'reset', items: [prompt('Hi\nx')], state: IDLE });
    expect(await box.count()).toBe(0);
  });

  it('is left as it was by Escape and Cancel, and is not sent blank or by an input method’s keys', async () => {
    const { page, log, button, posted } = await rig.open({ items: [prompt('Hi')] });
    const box = page.getByRole('textbox', { name: 'Edit prompt' });
    await button('Edit and send again').click();
    await box.fill(' ');
    await box.press('Enter');
    const session = await page.context().newCDPSession(page);
    await session.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
    await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Escape', windowsVirtualKeyCode: 27 });
    await session.send('Input.insertText', { text: '日本' });
    expect(await box.inputValue()).toBe(' 日本');
    await box.press('Escape');
    expect(await isFocused(button('Edit and send again'))).toBe(true);
    await page.keyboard.press('Enter');
    expect(await box.inputValue()).toBe('Hi');
    await button('Cancel').click();
    expect(await log.locator('.prompt p').innerText()).toBe('Hi');
    expect(await posted()).toEqual([]);
  });

  it('keeps a half-made edit when scrolled out, and comes back without taking the focus', async () => {
    const { page, input, button, scrollBy } = await rig.open({ items: [text(sections(60)), prompt('Hi')] });
    const box = page.getByRole('textbox', { name: 'Edit prompt' });
    await button('Edit and send again').click();
    await page.keyboard.type(' th');
    await input.focus();
    await scrollBy(-1e6);
    expect(await box.count()).toBe(0);
    await scrollBy(1e6);
    expect(await box.inputValue()).toBe('Hi th');
    expect(await isFocused(input)).toBe(true);
  });
});

describe('an approval', () => {
  it('is allowed for the session only where that is on offer, and says what that covers', async () => {
    const { page, log, posted, set } = await rig.open({ items: [editApproval] });
    const link = page.getByRole('link', { name: 'Allow for this session' });
    expect(await link.getAttribute('title')).toContain('edits in the workspace');
    expect(await log.innerText()).toContain('edit the proposed text');
    await link.dblclick();
    expect(await posted()).toEqual([{ type: 'decide', id: 'edit-1', allow: true, always: true }]);
    await set(0, { kind: 'approval', request: { ...editApproval.request, scope: undefined, amendable: false } });
    expect(await link.count()).toBe(0);
    expect(await log.innerText()).not.toContain('edit the proposed text');
  });

  it('is rejected with a reason, which survives scrolling out', async () => {
    const { page, input, button, posted, scrollBy } = await rig.open({ items: [text(sections(60)), editApproval] });
    const box = page.getByRole('textbox', { name: 'Reason' });
    await page.getByRole('link', { name: 'Reject with a reason' }).click();
    await page.keyboard.press('Enter');
    await page.keyboard.type('Too big');
    await scrollBy(-1e6);
    expect(await box.count()).toBe(0);
    await button('Scroll to end').click();
    await button('Send reason').click();
    await box.press('Enter');
    const message = { type: 'decide', id: 'edit-1', allow: false, reason: 'Too big' };
    expect(await posted()).toEqual([message, message]);
    expect(await isFocused(input)).toBe(true);
    expect(await input.inputValue()).toBe('');
  });

  it('shows what the user said besides yes or no', async () => {
    const request = { ...editApproval.request, files: editApproval.request.files.slice(0, 1) };
    const decided = (outcome, remark) => ({ kind: 'approval', request, outcome, remark });
    const items = [
      decided('allowed', { amended: true }),
      decided('allowed', { always: true }),
      decided('rejected', { reason: '<b>No</b>' }),
    ];
    const { log } = await rig.open({ items });
    expect(await log.locator('.row').allInnerTexts()).toEqual([
      'Allowed, changed by you src/cart.ts',
      'Allowed for this session src/cart.ts',
      'Rejected src/cart.ts\n\n<b>No</b>',
    ]);
  });
});

it('offers Redo where a rewind was made', async () => {
  const { page, log, posted } = await rig.open({ items: [rewound] });
  expect(await log.innerText()).toBe('Rewound 2 prompts and the changes to 1 file. Redo');
  await page.getByRole('link', { name: 'Redo' }).dblclick();
  expect(await posted()).toEqual([{ type: 'redo', op: 'op-1' }]);
});

it('offers to send review comments while there are any', async () => {
  const { page, button, posted, setState } = await rig.open({ state: { comments: 2 } });
  await page.getByText('2 review comments').waitFor();
  await button('Send Comments').click();
  expect(await posted()).toEqual([{ type: 'review', what: 'comments' }]);
  await setState({ comments: 0 });
  expect(await button('Send Comments').count()).toBe(0);
});
