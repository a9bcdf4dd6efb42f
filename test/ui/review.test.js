// Inline review, rewind and comments as a user does them, with the real Claude Code. Bytes are checked at every step.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readTree } from '../support/project.mjs';
import {
  activeTab,
  at,
  clickLens,
  editorText,
  goToLine,
  lastRequest,
  lens,
  model,
  press,
  read,
  sandbox,
  ui,
} from '../support/review.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, writeFiles } from '../support/ui.mjs';

const call = tools['claude-code'];
const HUNKS = [
  [
    '  return [...cart, item];',
    "  if (item.price < 0) throw new RangeError('negative price');\n  return [...cart, item];",
  ],
  ['    sum += item.price;', '    sum += item.price * item.quantity;'],
  [
    '  // TODO: other currencies\n  const dollars = cents / 100;\n  return `${dollars}`;',
    '  return (cents / 100).toFixed(2);',
  ],
];
const CART = `\ufeff// A shopping cart. Prices are in cents.

export function add(cart, item) {
${HUNKS[0][0]}
}

export function total(cart) {
  let sum = 0;
  for (const item of cart) {
${HUNKS[1][0]}
  }
  return sum;
}

export function format(cents) {
${HUNKS[2][0]}
}
`;
const TYPED = '// typed by hand';

/** The cart with these of the agent's hunks. */
function cartWith(hunks, typed = false) {
  const text = hunks.reduce((text, index) => text.replace(HUNKS[index][0], () => HUNKS[index][1]), CART);
  return (typed ? text.replace('\nexport function total', `${TYPED}\n$&`) : text).replaceAll('\n', '\r\n');
}

/** Of the images that have loaded in the editor area, smallest first. */
async function imageWidths() {
  const inFrame = (frame) => frame.locator('img.scale-to-fit').evaluateAll((all) => all.map((i) => i.naturalWidth));
  const widths = await Promise.all(ui.page.frames().map((frame) => inFrame(frame).catch(() => [])));
  return widths.flat().sort((a, b) => a - b);
}

async function promptAction(text, name) {
  const row = ui.log().locator('[data-kind="prompt"]', { hasText: text });
  await row.hover();
  await row.getByRole('button', { name }).click();
}

it('keeps, undoes and comments on hunks around a hand edit, then reloads, rewinds and redoes', async () => {
  writeFiles(sandbox.workspace, { 'cart.js': cartWith([]), 'notes.txt': Buffer.from('Caf\xe9\n', 'latin1') });
  const bytes = () => [read('cart.js'), read('notes.txt', 'latin1')];
  const [notes, noted] = ['Caf\xe9\n', 'Caf\xe9\nchecked\n'];
  const gate = Promise.withResolvers();
  model.script('Tidy the cart', [
    { tool: call.read(at('cart.js')) },
    ...HUNKS.map(([old, next]) => ({ tool: call.edit(at('cart.js'), old, next) })),
    () => gate.promise.then(() => ({ tool: call.shell('echo checked >> notes.txt') })),
    { text: 'The cart is tidy.' },
  ]);
  model.script('review comment', [{ text: 'I will add the sign.' }]);
  await ui.openFile('cart.js');
  await ui.send('Tidy the cart');

  // The turn is still running.
  await eventually(() => lens('Keep').count()).toBe(3);
  gate.resolve();
  await ui.sees('The cart is tidy.');
  await ui.idle();
  expect(bytes()).toEqual([cartWith([0, 1, 2]), noted]);
  await ui.page.locator('.statusbar-item', { hasText: '2 files to review' }).waitFor();

  await ui.openFile('cart.js');
  await goToLine(7);
  await ui.page.keyboard.type(`${TYPED}\n`);
  await clickLens('Show 3 removed lines', 0);
  await ui.page.locator('.review-widget', { hasText: 'TODO: other currencies' }).waitFor();
  await ui.runCommand('View: Toggle Panel Visibility');
  await lens('Hide 3 removed lines').waitFor();
  await ui.shot('inline-dark');
  await clickLens('Hide 3 removed lines', 0);
  await ui.page.locator('.review-widget').waitFor({ state: 'detached' });
  expect(bytes()).toEqual([cartWith([0, 1, 2]), noted]);

  await clickLens('Keep', 0);
  await eventually(() => lens('Keep').count()).toBe(2);
  expect(bytes()).toEqual([cartWith([0, 1, 2]), noted]);

  // The typed line is unsaved, and stays so.
  await goToLine(1);
  await press('Alt+n');
  await press('Alt+u');
  await eventually(() => lens('Keep').count()).toBe(1);
  expect(bytes()).toEqual([cartWith([0, 2]), noted]);
  await eventually(editorText).toContain(TYPED);
  await press('Control+s');
  await eventually(bytes).toEqual([cartWith([0, 2], true), noted]);

  await clickLens('Comment', 0);
  await ui.page.locator('.review-widget .monaco-editor.focused').waitFor();
  await ui.page.keyboard.type('Put the dollar sign back');
  await ui.page.locator('.review-widget').getByRole('button', { name: 'Add Comment' }).click();
  await ui.button('Send Comments').waitFor();
  await ui.shot('inline-comment');

  await ui.reloadWindow();
  await eventually(() => ui.changes().count()).toBe(2);
  await ui.page.locator('.review-widget', { hasText: 'Put the dollar sign back' }).waitFor();
  await eventually(() => lens('Keep').count()).toBe(1);
  expect(bytes()).toEqual([cartWith([0, 2], true), noted]);
  await ui.button('Send Comments').click();
  await ui.sees('I will add the sign.');
  await ui.idle();
  expect(lastRequest().prompt).toMatch(
    /cart\.js:18\n```\n {2}return \(cents \/ 100\).*\n```\nPut the dollar sign back$/,
  );
  expect(await ui.page.locator('.review-widget').count()).toBe(0);

  await promptAction('Tidy the cart', 'Rewind to here');
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'notes.txt' }).waitFor();
  await ui.shot('rewind');
  expect(bytes()).toEqual([cartWith([0, 2], true), noted]);
  await ui.pick('Files and conversation');
  await ui.sees('Rewound 2 prompts and the changes to 2 files.');
  expect(bytes()).toEqual([cartWith([], true), notes]);
  await eventually(() => ui.message().inputValue()).toBe('Tidy the cart');
  await eventually(() => lens('Keep').count()).toBe(0);
  await ui.shot('rewound');

  await ui.log().getByRole('link', { name: 'Redo' }).click();
  await ui.sees('I will add the sign.');
  await eventually(bytes).toEqual([cartWith([0, 2], true), noted]);
  await eventually(() => lens('Keep').count()).toBe(1);
});

it('shows each kind of change for what it is, and reviews all of them by key', async () => {
  const png = readFileSync('media/icon.png');
  const long = 'one\ntwo\nthree\nfour\nfive\n';
  writeFiles(join(sandbox.workspace, 'kinds'), {
    'a.txt': long,
    'gone.txt': 'gone\n',
    'icon.png': png.subarray(0, -1),
    'logo.png': png,
    'old.txt': 'alpha\nbeta\ngamma\ndelta\n',
    'run.sh': 'echo\n',
  });
  writeFiles(sandbox.root, { 'other.png': readFileSync('docs/images/approval.png') });
  chmodSync(at('kinds/run.sh'), 0o644);
  const widths = [png, readFileSync('docs/images/approval.png')].map((image) => image.readUInt32BE(16));
  const first = readTree(at('kinds'));
  const shell = (line) => [{ tool: call.shell(`cd ${at('kinds')} && ${line}`) }, { text: 'Done.' }];
  model.script(
    'First round',
    shell(`sed -i s/one/1/ a.txt; rm gone.txt icon.png; cp ../../other.png logo.png; chmod 755 run.sh`),
  );
  model.script(
    'Second round',
    shell('sed -i s/five/5/ a.txt; mv old.txt renamed.txt; echo more >> renamed.txt; echo new > new.txt'),
  );
  await ui.turn('First round');
  await ui.turn('Second round');
  await eventually(() => ui.labels(ui.changes())).toEqual([
    'kinds/a.txt, modified, +2 −2',
    'kinds/gone.txt, deleted, −1',
    'kinds/icon.png, deleted, binary',
    'kinds/logo.png, modified, binary',
    'kinds/new.txt, added, +1',
    'kinds/renamed.txt, +1, renamed from kinds/old.txt',
    'kinds/run.sh, modified, permissions 644 → 755',
  ]);

  await ui.runCommand('Hitch: View Changes by Turn');
  await eventually(async () =>
    (await ui.labels(ui.changes())).map((label) => label.split(',')[0].replace('kinds/', '')),
  ).toEqual([
    ...['First round', 'a.txt', 'gone.txt', 'icon.png', 'logo.png', 'run.sh'],
    ...['Second round', 'a.txt', 'new.txt', 'renamed.txt'],
  ]);
  await ui.changes().filter({ hasText: 'a.txt' }).first().click();
  await eventually(activeTab).toBe('a.txt (Changed in One Turn)');
  await eventually(editorText).toMatch(/1[^]*five/);
  await ui.shot('by-turn');
  await ui.rowAction(ui.changes().filter({ hasText: 'First round' }), 'Undo All');
  await eventually(() => read('kinds/a.txt')).toBe(long.replace('five', '5'));
  await ui.runCommand('Hitch: Redo');
  await eventually(() => read('kinds/a.txt')).toBe(long.replace('five', '5').replace('one', '1'));
  await ui.page.locator('.statusbar-item', { hasText: /redid .*kinds\/a\.txt/ }).waitFor();
  await ui.runCommand('Hitch: View Changes All Together');

  await ui.runCommand('View: Close All Editors');
  await ui.runCommand('View: Show Explorer');
  await ui.page.locator('.explorer-item[aria-label*="kinds"][aria-label*="mphasized"]').waitFor();
  await press('Alt+n');
  for (const [tab, hunks, ready] of [
    ['a.txt', 2, () => lens('1 of 2').waitFor()],
    ['gone.txt (Deleted)', 1, () => ui.page.locator('.monaco-diff-editor').getByText('gone').first().waitFor()],
    ['icon.png (Deleted, binary)', 1, () => eventually(imageWidths).toEqual([1, widths[0]])],
    ['logo.png (Changed, binary)', 1, () => eventually(imageWidths).toEqual(widths)],
    ['new.txt', 1, () => lens('new file · +1').waitFor()],
    ['renamed.txt', 1, () => lens('renamed from kinds/old.txt · +1').waitFor()],
    ['run.sh', 1, () => lens('permissions 644 → 755').waitFor()],
  ]) {
    await eventually(activeTab).toBe(tab);
    await ready();
    await ui.shot(`kind-${tab.split('.')[0]}`);
    for (let hunk = 0; hunk < hunks; hunk++) await press('Alt+u');
  }
  await eventually(() => readTree(at('kinds'))).toEqual(first);
});

it('keeps and undoes hunks from the title bar of the native diff, in a file that is not UTF-8', async () => {
  const text = (second, last) => `caf\xe9\r\n${second}\n${'same\n'.repeat(5)}${last}\r\n`;
  writeFiles(sandbox.workspace, { 'legacy.txt': Buffer.from(text('old', 'na\xefve'), 'latin1') });
  model.script('Modernise', [{ tool: call.shell(`LC_ALL=C sed -i 's/old/new/; s/na.ve/plain/' ${at('legacy.txt')}`) }]);
  await ui.turn('Modernise');
  await ui.changes().filter({ hasText: 'legacy.txt' }).click();
  await ui.page.locator('.monaco-diff-editor').getByText('plain').waitFor();
  await ui.shot('diff-hunks');
  await ui.titleButton('Keep Hunk').click();
  await eventually(() => ui.labels(ui.changes())).toEqual(['legacy.txt, modified, +1 −1']);
  await ui.titleButton('Undo Hunk').click();
  await eventually(() => read('legacy.txt', 'latin1')).toBe(text('new', 'na\xefve'));
  await ui.page.locator('.monaco-diff-editor').waitFor({ state: 'detached' });
});

it('lets the user change a proposal, give a reason, and allow for the session', async () => {
  writeFiles(sandbox.workspace, { 'greet.txt': 'hello\r\nworld\r\n' });
  const edit = (old, next) => ({ tool: call.edit(at('greet.txt'), old, next) });
  const look = { tool: call.read(at('greet.txt')) };
  model.script('Greet', [
    look,
    edit('hello', 'hi'),
    look,
    edit('world', 'earth'),
    edit('world', 'all'),
    edit('all', 'you'),
  ]);
  const proposed = ui.page.locator('.monaco-diff-editor .editor.modified');
  await ui.choose('Mode', 'Ask');
  await ui.send('Greet');

  await proposed.getByText('hi', { exact: true }).click();
  await press('End');
  await ui.page.keyboard.type(' there');
  await ui.shot('amend');
  await ui.button('Allow').click();
  await eventually(() => read('greet.txt')).toBe('hi there\r\nworld\r\n');

  await proposed.getByText('earth').waitFor();
  expect(await ui.page.locator('.tab').count()).toBe(1);
  await ui.chat.getByRole('link', { name: 'Reject with a reason' }).click();
  await ui.chat.getByRole('textbox', { name: 'Reason' }).fill('Think bigger');
  await ui.chat.getByRole('textbox', { name: 'Reason' }).press('Enter');
  await proposed.getByText('all', { exact: true }).waitFor();
  expect(JSON.stringify(lastRequest().messages)).toContain('Think bigger');

  const before = Object.keys(readTree(sandbox.workspace));
  await ui.chat.getByRole('link', { name: 'Allow for this session' }).click();
  await eventually(() => read('greet.txt')).toBe('hi there\r\nyou\r\n');
  await ui.idle();
  expect(Object.keys(readTree(sandbox.workspace))).toEqual(before);

  // A proposal that the user has worked on is not lost with its approval.
  await ui.newSession();
  await ui.choose('Mode', 'Ask');
  model.script('Once more', [look, edit('you', 'them')]);
  await ui.send('Once more');
  await proposed.getByText('them').click();
  await press('End');
  await ui.page.keyboard.type(' and us');
  await ui.button('Stop').click();
  await ui.toast('was not applied').waitFor();
  await proposed.waitFor({ state: 'detached' });
  await eventually(editorText).toContain('them and us');
  expect(read('greet.txt')).toBe('hi there\r\nyou\r\n');
  await ui.runCommand('View: Revert and Close Editor');
});

it('sends an edited prompt again, and forks a session', async () => {
  for (const word of ['red', 'green', 'blue']) {
    model.script(`Paint it ${word}`, [
      { tool: call.shell(`echo ${word} >> ${at('paint.txt')}`) },
      { text: `Now ${word}.` },
    ]);
  }
  const prompts = () =>
    lastRequest().messages.flatMap(({ role, text }) => (role === 'user' && text.match(/Paint it \w+/g)) || []);
  await ui.turn('Paint it red');
  await ui.turn('Paint it green');
  await promptAction('Paint it green', 'Edit and send again');
  await ui.chat.getByRole('textbox', { name: 'Edit prompt' }).fill('Paint it blue');
  await ui.button('Send again').click();
  await ui.pick('Files and conversation');
  await ui.sees('Now blue.');
  await ui.idle();
  expect([read('paint.txt'), prompts()]).toEqual(['red\nblue\n', ['Paint it red', 'Paint it blue']]);

  await promptAction('Paint it blue', 'Fork from here');
  await ui.sessions().filter({ hasText: 'Fork of Paint it red' }).waitFor();
  await eventually(() => ui.message().inputValue()).toBe('Paint it blue');
  await ui.turn('Paint it green');
  expect([read('paint.txt'), prompts()]).toEqual(['red\nblue\ngreen\n', ['Paint it red', 'Paint it green']]);
  await ui.button('Keep All').click();
  await eventually(() => ui.sessions().filter({ hasText: 'to review' }).count()).toBe(1);

  // The latest rewind is the original's, and the chat shows the fork.
  await ui.runCommand('Hitch: Redo');
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Rewind: paint.txt' }).waitFor();
  await press('Escape');
  expect(read('paint.txt')).toBe('red\nblue\ngreen\n');
});
