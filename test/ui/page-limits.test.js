// The chat page when a turn meets a limit, moves to another profile or breaks off.
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { startRig, THEMES } from './page/rig.js';
import { end, prompt, text } from './page/samples.js';

let rig;
beforeAll(async () => (rig = await startRig()));
afterEach(async () => expect(await rig.closePages()).toEqual([]));
afterAll(() => rig?.close());

const HOUR = 3_600_000;
const isFocused = (locator) => locator.evaluate((element) => element === element.ownerDocument.activeElement);
const failure = (error, more) => end({ end: { status: 'failed', error }, ...more });
const limit = (resetsAt, more) =>
  failure({ kind: 'rate-limited', message: 'Claude Code has reached its usage limit.', resetsAt }, more);
const crash = failure({
  kind: 'crashed',
  message: 'Codex exited with code 3.\n\x1b[31mpanic\x1b[0m: no cart\n  at a.rs',
});
const handoff = { kind: 'handoff', from: 'claude-code', to: 'codex', why: 'claude-code is at its usage limit.' };
const retrying = (attempt) => ({ kind: 'notice', level: 'warning', text: `Trying again (attempt ${attempt}): 429` });
const changed = { count: 5, paths: ['/project/src/cart.ts', '/project/src/pay.ts'] };
const changes = { files: 5, added: 9, removed: 1 };
const countdown = (ms, profile = 'codex') => ({ until: Date.now() + ms, profile, attempt: 2, attempts: 5 });
const actions = (log) => log.locator('.end button.button').allInnerTexts();

describe('the error of a limit', () => {
  it('says when it resets, and offers the ways on until the next turn begins', async () => {
    const { log, input, button, posted, set } = await rig.open({ items: [prompt('Hi'), limit(Date.now() + HOUR)] });
    expect(await log.innerText()).toMatch(/The limit resets at \d+:\d\d/);
    expect(await actions(log)).toEqual(['Continue with...', 'Retry at reset', 'Retry']);
    await button('Continue with...').dblclick();
    await button('Retry at reset').click();
    expect(await posted()).toEqual([{ type: 'continue-with' }, { type: 'retry-at-reset' }]);
    expect(await isFocused(input)).toBe(true);
    await set(2, prompt('Next'));
    expect(await actions(log)).toEqual([]);
  });

  it('makes up no time where the provider gave none', async () => {
    const { log, button } = await rig.open({ items: [prompt('Hi'), limit()] });
    expect(await log.innerText()).not.toContain('resets');
    expect(await button('Retry at reset').getAttribute('title')).toContain('not known');
  });

  it('offers no wait for credit that is spent', async () => {
    const { log } = await rig.open({
      items: [prompt('Hi'), failure({ kind: 'out-of-credit', message: 'No credit.' })],
    });
    expect(await actions(log)).toEqual(['Continue with...', 'Retry']);
  });

  it('takes a prompt that came back out of the composer once it is sent again, unless it was changed', async () => {
    const { input, tell, set } = await rig.open({ items: [prompt('Hi'), limit()] });
    await tell({ type: 'restore', text: 'Hi' });
    expect(await input.inputValue()).toBe('Hi');
    await set(2, prompt('Hi'));
    expect(await input.inputValue()).toBe('');
    await tell({ type: 'restore', text: 'Hi' });
    await input.fill('Hi there');
    await set(3, prompt('Hi'));
    expect(await input.inputValue()).toBe('Hi there');
  });
});

it('counts down without reading each second out, and can be cut short or cancelled', async () => {
  const { page, log, input, posted, setState } = await rig.open({ items: [prompt('Hi'), limit()] });
  await setState({ countdown: countdown(600_000) });
  const [timer, status] = [page.getByRole('timer'), page.getByRole('status')];
  const [left, spoken] = [await timer.innerText(), await status.textContent()];
  expect(left).toMatch(/^in (10:00|9:\d\d)$/);
  expect(spoken).toMatch(/Retrying with codex at .+, try 2 of 5/);
  await expect.poll(() => timer.innerText(), { timeout: 30_000 }).not.toBe(left);
  expect(await status.textContent()).toBe(spoken);
  expect(await actions(log)).toEqual(['Continue with...']);

  for (const name of ['Retry now', 'Cancel']) await page.getByRole('link', { name }).click();
  expect(await posted()).toEqual([{ type: 'retry' }, { type: 'cancel-countdown' }]);
  expect(await isFocused(input)).toBe(true);
  await setState({});
  expect(await timer.count()).toBe(0);
  expect(await actions(log)).toContain('Retry at reset');
});

it('names the profile that stands in for one that rests', async () => {
  const { page, button, setState } = await rig.open({
    state: { standIn: { profile: 'codex', until: Date.now() + HOUR } },
  });
  await button(/^Profile: claude-code, at its limit. Prompts go to codex until \d/).waitFor();
  expect(await page.locator('.status').innerText()).toMatch(/codex\s+stands in until \d/);
  await setState({});
  expect(await page.locator('.dock').innerText()).not.toContain('codex');
});

it('shows each retry of a harness, and reads out the first and the hand-off', async () => {
  const { page, log, set } = await rig.open({ items: [prompt('Hi')], state: { phase: 'working' } });
  const spoken = () => page.locator('.turn-news').textContent();
  for (const attempt of [1, 2]) await set(1, retrying(attempt));
  expect(await log.locator('.notice').innerText()).toBe(retrying(2).text);
  expect(await spoken()).toBe(retrying(1).text);
  await set(2, handoff);
  expect(await spoken()).toBe('Switched from claude-code to codex. claude-code is at its usage limit.');
});

it('says which files a turn had changed when it broke off, and leads to their review', async () => {
  const items = [prompt('Hi'), end({ end: { status: 'stopped' }, changed })];
  const { page, log, posted, setState } = await rig.open({ items, state: { changes } });
  expect(await log.innerText()).toContain('Already changed 5 files: src/cart.ts, src/pay.ts and 3 more.');
  const review = page.getByRole('link', { name: 'Review changes' });
  await review.click();
  expect(await posted()).toEqual([{ type: 'review', what: 'open' }]);
  await setState({});
  expect(await review.count()).toBe(0);
});

it('sets the last lines of a crash apart from its cause', async () => {
  const { page, log } = await rig.open({ items: [prompt('Hi'), crash] });
  expect(await log.locator('.problem p').innerText()).toBe('Codex exited with code 3.');
  expect(await page.getByRole('group', { name: 'Last output' }).innerText()).toBe('panic: no cart\n  at a.rs');
});

it('finds the words of a hand-off and of a broken turn', async () => {
  const items = [prompt('Hi'), handoff, { ...crash, changed }, prompt('Again'), limit(Date.now() + HOUR)];
  const { page, tell } = await rig.open({ items });
  const painted = () =>
    ['find-current', 'find-match'].flatMap((name) =>
      [...(globalThis.CSS.highlights.get(name) ?? [])].map((range) =>
        range.startContainer.data.slice(range.startOffset, range.endOffset).toLowerCase(),
      ),
    );
  for (const [query, count] of Object.entries({ codex: 2, cart: 2, limit: 3, resets: 1 })) {
    await tell({ type: 'find', query });
    await expect.poll(() => page.locator('.find-count').innerText(), { timeout: 30_000 }).toMatch(` of ${count}`);
    await expect.poll(() => page.evaluate(painted), { timeout: 30_000 }).toEqual(Array(count).fill(query));
  }
});

it.each(THEMES)('fits 250 px with no serious accessibility fault in the %s theme', async (theme) => {
  const long = 'a-profile-with-a-very-long-name-of-its-own';
  const items = [prompt('Fix the cart'), retrying(3), handoff, text('Done.'), { ...crash, changed }, prompt('Go on')];
  items.push({ kind: 'handoff', from: 'codex', to: long }, limit(Date.now() + 50 * HOUR, { changed }));
  const { page, faults, setState } = await rig.open({ theme, width: 250, height: 1000, items });
  const overflowing = () =>
    [...globalThis.document.querySelectorAll('.row *, .dock *')]
      .filter((element) => element.getBoundingClientRect().right > 250)
      .map((element) => element.outerHTML);
  const states = {
    'stand-in': { changes, standIn: { profile: long, until: Date.now() + 50 * HOUR } },
    countdown: { changes, countdown: countdown(2 * HOUR, long) },
  };
  for (const [name, state] of Object.entries(states)) {
    await setState(state);
    await page.screenshot({ path: `test/results/limits-${name}-${theme}.png` });
    expect(await page.evaluate(overflowing)).toEqual([]);
    expect(await faults()).toEqual([]);
  }
});

// Last, because the clock stays changed for every later page.
it('drops the offer to wait, and the stand-in, once the limit has ended', async () => {
  const { page, log, button, set, setState } = await rig.open({ items: [prompt('Hi')] });
  await page.clock.install();
  await set(1, limit(Date.now() + HOUR));
  await setState({ standIn: { profile: 'codex', until: Date.now() + HOUR } });
  await button('Prompts go to codex').waitFor();
  expect(await actions(log)).toContain('Retry at reset');
  await page.clock.fastForward(2 * HOUR);
  await log.getByText('The limit ended at').waitFor();
  await button(/^Profile: claude-code$/).waitFor();
  expect(await actions(log)).toEqual(['Continue with...', 'Retry']);
});
