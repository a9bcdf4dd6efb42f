// The composer in the page rig, where the test answers in the host's place.
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IDLE, startRig, THEMES } from './page/rig.js';
import { editApproval, prompt, sections, text } from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

const eventually = (read) => expect.poll(read, { timeout: 20_000 });
const file = (name) => ({ kind: 'file', path: `/project/src/${name}` });
const mention = (name) => ({ name, detail: 'src', words: `\`src/${name}\``, attachment: file(name) });
const SELECTION = { kind: 'lines', path: '/project/src/cart.ts', from: 3, to: 9, text: 'total()' };
const QUEUE = [
  { id: 'q1', text: 'Then run the tests and tell me which of them fail', attachments: [{ kind: 'problems' }] },
  { id: 'q2', text: 'Commit' },
];

async function open(options, own = {}) {
  const chat = await rig.open(options);
  const { page } = chat;
  const stored = [];
  const answers = {
    files: (query) => ({
      mentions: ['cart.ts', 'cart.test.ts', 'user.ts'].filter((name) => name.includes(query)).map(mention),
    }),
    symbols: () => [],
    commands: () => [
      { name: 'compact', description: 'Shorten the conversation' },
      { name: 'review', hint: 'what' },
    ],
    history: () => ['newest', 'two\nlines', 'oldest'],
    admit: (candidate) => (candidate.uri ? file(candidate.uri.split('/').at(-1)) : candidate),
    store: ({ kind, name, data }) => ({ kind, name, id: String(stored.push(data) - 1), bytes: data.length }),
    image: (id) => stored[id],
    ...own,
  };
  await page.exposeFunction('answer', ({ topic, about }) => answers[topic](about));
  await page.evaluate(() => {
    const { posted, answer } = globalThis;
    posted.push = (message) => {
      Array.prototype.push.call(posted, message);
      if (message.type !== 'ask') return;
      const reply = (fields) => globalThis.postMessage({ type: 'reply', id: message.id, ...fields });
      answer(message.question).then(
        (value) => reply({ answer: value }),
        (error) => reply({ error: error.message }),
      );
    };
  });
  await chat.input.focus();
  const all = (type) => page.evaluate((wanted) => globalThis.posted.filter((each) => each.type === wanted), type);
  return {
    ...chat,
    stored,
    all,
    keys: async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    },
    type: (words) => page.keyboard.type(words),
    chips: () => page.locator('.composer .chip .label').allInnerTexts(),
    options: () => page.getByRole('option').allTextContents(),
    refusal: () => page.locator('.refusal').innerText(),
    /** Pastes or drops text by type, a file of `bytes`, or a picture of `size`. */
    give: (how, content) => chat.input.evaluate(transfer, { how, ...content }),
  };
}

async function transfer(input, { how, data = {}, name, type, bytes, size }) {
  const { DataTransfer, OffscreenCanvas, ClipboardEvent, DragEvent } = globalThis;
  const carried = new DataTransfer();
  for (const [format, value] of Object.entries(data)) carried.setData(format, value);
  if (bytes) carried.items.add(new File([new Uint8Array(bytes)], name, { type }));
  if (size) {
    const canvas = new OffscreenCanvas(...size);
    Object.assign(canvas.getContext('2d'), { fillStyle: 'teal' }).fillRect(0, 0, ...size);
    carried.items.add(new File([await canvas.convertToBlob()], 'shot.png', { type: 'image/png' }));
  }
  const options = { bubbles: true, cancelable: true, clipboardData: carried, dataTransfer: carried };
  input.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, options) : new DragEvent(how, options));
}

describe('the menu', () => {
  it('turns a mention into a chip and a path without "@", and leaves an address alone', async () => {
    const { page, input, type, keys, options, chips, all } = await open();
    await type('me@cart');
    expect(await options()).toEqual([]);
    await type(' see @cart');
    await eventually(options).toEqual(['cart.ts src', 'cart.test.ts src']);
    await keys('ArrowDown');
    const active = page.locator(`#${await input.getAttribute('aria-activedescendant')}[aria-selected=true]`);
    expect(await active.textContent()).toContain('cart.test.ts');
    await keys('Enter');
    await type('and @diff');
    await keys('Tab');
    await eventually(chips).toEqual(['cart.test.ts', 'Git diff']);
    await type('@us');
    await keys('Escape', 'e', 'Enter');
    const words = 'me@cart see `src/cart.test.ts` and the git diff @use';
    const attachments = [file('cart.test.ts'), { kind: 'diff' }];
    expect(await all('send')).toEqual([{ type: 'send', text: words, attachments }]);
    expect(await chips()).toEqual([]);
  });

  it.each(['/', '@'])(
    'opens again for a new %s, once the one that Escape closed is selected and deleted',
    async (sign) => {
      const { type, keys, options } = await open();
      await type(sign);
      await eventually(options).not.toEqual([]);
      await keys('Escape', 'ControlOrMeta+a');
      await eventually(options).toEqual([]);
      await keys('Delete');
      await type(sign);
      await eventually(options).not.toEqual([]);
    },
  );

  it('waits for the list if Enter comes first', async () => {
    const listed = Promise.withResolvers();
    const { input, type, keys, all } = await open({}, { files: () => listed.promise });
    await type('@user');
    await keys('Enter');
    listed.resolve({ mentions: [mention('user.ts')] });
    await eventually(() => input.inputValue()).toBe('`src/user.ts` ');
    expect(await all('send')).toEqual([]);
  });

  it('says that the agent is being asked for its commands, and why that failed', async () => {
    let started = Promise.withResolvers();
    const { page, input, type, keys, options, all } = await open({}, { commands: () => started.promise });
    await type('/');
    await page.locator('.menu').getByText('Asking the agent').waitFor();
    await eventually(() => all('ask')).toHaveLength(1);
    started.reject(new Error('Sign in first.'));
    await page.locator('.menu').getByText('Sign in first.').waitFor();
    started = { promise: [{ name: 'compact' }, { name: 'review', hint: 'what' }] };
    await keys('Backspace');
    await page.locator('.menu').waitFor({ state: 'detached' });
    await type('/rv');
    await eventually(options).toEqual(['/review what']);
    await keys('Enter');
    expect(await input.inputValue()).toBe('/review ');
    await input.fill('/compact');
    await keys('Enter');
    expect(await all('send')).toEqual([{ type: 'send', text: '/compact' }]);
  });

  it('leaves Enter, Escape and the arrows to an input method', async () => {
    const { page, input, type, options, chips, all } = await open();
    await type('@');
    const session = await page.context().newCDPSession(page);
    await session.send('Input.imeSetComposition', { text: 'cart', selectionStart: 4, selectionEnd: 4 });
    await eventually(options).toHaveLength(2);
    for (const key of ['ArrowDown', 'Enter', 'Escape']) {
      await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key });
    }
    expect(await page.getByRole('option', { selected: true }).textContent()).toBe('cart.ts src');
    await session.send('Input.insertText', { text: 'カート' });
    expect([await input.inputValue(), await chips(), await all('send')]).toEqual(['@カート', [], []]);
  });
});

describe('an attachment', () => {
  it('is offered for the selection until that is removed or sent', async () => {
    const { tell, button, chips, type, keys, all } = await open();
    await tell({ type: 'selection', selection: SELECTION });
    await button('Remove cart.ts:3-9').click();
    await tell({ type: 'selection', selection: SELECTION });
    expect(await chips()).toEqual([]);
    const selection = { ...SELECTION, from: 4 };
    await tell({ type: 'selection', selection });
    await tell({ type: 'attach', attachments: [selection] });
    for (const word of ['a', 'b']) await type(word).then(() => keys('Enter'));
    expect((await all('send')).map(({ attachments }) => attachments)).toEqual([[selection], undefined]);
  });

  it('is not offered for a selection that a command of the editor has sent, also once the agent edits it', async () => {
    const { tell, set, chips } = await open();
    await tell({ type: 'selection', selection: SELECTION });
    await set(0, { ...prompt('Explain'), attachments: [SELECTION] });
    await tell({ type: 'selection', selection: { ...SELECTION, text: 'sum()' }, edited: true });
    expect(await chips()).toEqual([]);
    await tell({ type: 'selection', selection: { ...SELECTION, from: 4 } });
    expect(await chips()).toHaveLength(1);
  });

  it('stays in the box when a command is sent', async () => {
    const { tell, chips, type, keys, options, all } = await open();
    await tell({ type: 'attach', attachments: [file('cart.ts')] });
    await type('/rev');
    await eventually(options).toHaveLength(1);
    await keys('Enter', 'Enter');
    await eventually(() => all('send')).toEqual([{ type: 'send', text: '/review ' }]);
    expect(await chips()).toHaveLength(1);
  });

  it('is made of a huge image, scaled down, and Enter waits for it', async () => {
    const { give, type, keys, all, stored } = await open();
    await type('look');
    await give('paste', { size: [6000, 3000] });
    await keys('Enter');
    await eventually(() => all('send')).toMatchObject([{ text: 'look', attachments: [{ kind: 'image' }] }]);
    const png = Buffer.from(stored[0], 'base64');
    expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([2000, 1000]);
  });

  it('is made of a long paste and of dropped files, or refused with the reason, and the draft stays', async () => {
    const { input, give, type, chips, refusal, stored } = await open();
    await type('draft');
    await give('paste', { data: { 'text/plain': 'log\n'.repeat(20_000) } });
    await give('drop', { name: 'notes.txt', bytes: [104, 105] });
    await give('drop', { data: { 'application/vnd.code.uri-list': 'file:///a.ts\r\nfile:///b.ts' } });
    await eventually(chips).toEqual(['Pasted text', 'notes.txt', 'a.ts', 'b.ts']);
    expect(stored.map(({ length }) => length)).toEqual([80_000, 2]);

    await give('paste', { data: { 'text/plain': 'x'.repeat(5 * 2 ** 20) } });
    await eventually(refusal).toContain('Pasted text (5.0 MB) is too long to attach');
    await give('drop', { name: 'app.exe', bytes: [77, 90, 0, 1] });
    await eventually(refusal).toContain('app.exe is a binary file');
    await give('paste', { name: 'torn.png', type: 'image/png', bytes: [1, 2] });
    await eventually(refusal).toContain('torn.png cannot be read as an image');
    expect([await input.inputValue(), (await chips()).length]).toEqual(['draft', 4]);
  });
});

describe('during a turn', () => {
  it('an approval takes no key from the user, and Enter queues the words as typed', async () => {
    const chat = await open({ items: [text(sections(60))], state: { phase: 'working' } });
    const { log, button, type, keys, all } = chat;
    await chat.scrollBy(-9000);
    await type('--help `a` ');
    const top = await log.evaluate((element) => element.scrollTop);
    const stop = await button('Stop').boundingBox();
    await chat.set(1, editApproval);
    await chat.setState({ phase: 'waiting' });
    await type(`$(b) "c" 'd'`);
    await keys('Enter');
    expect(await all('send')).toEqual([{ type: 'send', text: `--help \`a\` $(b) "c" 'd'` }]);
    expect(await all('decide')).toEqual([]);
    expect(await log.evaluate((element) => element.scrollTop)).toBe(top);
    expect(await button('Stop').boundingBox()).toEqual(stop);
  });

  it('a queued message is held while it is edited, and can be sent now or removed', async () => {
    const { page, input, button, type, keys, all, setState } = await open({
      state: { phase: 'working', queue: QUEUE },
    });
    await button('Edit queued message').last().click();
    await type(' it');
    await keys('Enter');
    await button('Edit queued message').first().click();
    await page.locator('.queue').getByText('waiting for your edit').waitFor();
    await keys('Escape');
    await button('Send now').first().click();
    await button('Remove queued message').last().click();
    const done = (await all('queue')).map(({ id, action, text: words = '' }) => `${action} ${id} ${words}`.trim());
    expect(done).toEqual(['hold q2', 'edit q2 Commit it', 'hold q1', 'release q1', 'send q1', 'remove q2']);

    await setState({ queue: QUEUE });
    await page.locator('.queue').getByText('2 queued messages, paused until you send one').waitFor();
    await button('Edit queued message').last().click();
    await type(' late');
    await page.evaluate(() => globalThis.dispatchEvent(new Event('blur')));
    expect((await all('queue')).at(-1)).toMatchObject({ action: 'keep', text: 'Commit late' });
    await setState({ queue: [] });
    expect(await input.inputValue()).toBe('Commit late');
  });
});

describe('the draft', () => {
  it('makes way for earlier prompts and comes back', async () => {
    const { input, type, keys, all } = await open();
    await type('mine');
    await keys('Home', 'ArrowUp');
    await eventually(() => input.inputValue()).toBe('newest');
    await keys('ArrowUp', 'ArrowUp', 'ArrowUp');
    expect([await input.inputValue(), (await all('draft')).at(-1).text]).toEqual(['oldest', 'mine']);
    await keys('ArrowDown', 'ArrowDown', 'ArrowDown');
    expect(await input.inputValue()).toBe('mine');
    await keys('Home', 'ArrowUp');
    await eventually(() => input.inputValue()).toBe('newest');
    await keys('!', 'Enter');
    expect([await all('send'), await input.inputValue()]).toEqual([[{ type: 'send', text: 'newest!' }], 'mine']);
  });

  it('belongs to its session, takes back an undelivered message, and stays while a problem does', async () => {
    const { input, tell, type, keys, chips, refusal, all, setState } = await open();
    await type('typed');
    await tell({ type: 'restore', text: 'back', attachments: [file('a.ts')] });
    const draft = { type: 'draft', session: 'one', text: 'back\n\ntyped', attachments: [file('a.ts')] };
    await setState({ problem: { message: 'No agent.' } });
    await keys('Enter');
    expect([await refusal(), await all('send')]).toEqual(['Not sent: fix the problem above first.', []]);

    for (const stored of ['other', 'stale']) {
      await tell({ type: 'reset', items: [], state: { ...IDLE, session: 'two' } });
      await tell({ type: 'draft', text: stored });
    }
    expect([await input.inputValue(), await chips(), (await all('draft')).at(-1)]).toEqual(['other', [], draft]);
  });
});

it.each(THEMES)('fits 250 pixels and has no serious accessibility fault in %s', async (theme) => {
  const state = { phase: 'working', queue: QUEUE, changes: { files: 2, added: 5, removed: 1 } };
  const { page, input, tell, give, type, keys, chips, button, options, faults } = await open({
    theme,
    width: 250,
    items: [prompt('Fix the total')],
    state,
  });
  async function check(name) {
    await page.screenshot({
      path: fileURLToPath(new URL(`../results/composer-${theme}-${name}.png`, import.meta.url)),
    });
    expect(await faults()).toEqual([]);
    expect(await page.locator('.dock').evaluate((dock) => dock.scrollWidth - dock.clientWidth)).toBe(0);
  }
  await tell({ type: 'selection', selection: SELECTION });
  await tell({ type: 'attach', attachments: [file('a-file-whose-name-is-far-too-long-for-the-side-bar.ts')] });
  await give('paste', { size: [80, 60] });
  await eventually(chips).toHaveLength(3);
  const pixel = (canvas) => [...canvas.getContext('2d').getImageData(5, 5, 1, 1).data];
  await eventually(() => page.locator('.chip canvas').evaluate(pixel)).toEqual([0, 128, 128, 255]);
  await type('Compare @');
  await eventually(options).toHaveLength(5);
  await check('menu');
  await keys('Escape');
  await give('drop', { name: 'app.exe', bytes: [0] });
  await button('Edit queued message').last().click();
  await check('queue');
  await page.setViewportSize({ width: 600, height: 700 });
  await input.fill('/');
  await eventually(options).toHaveLength(2);
  await check('wide');
});
