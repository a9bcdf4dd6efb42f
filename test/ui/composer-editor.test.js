// The composer in the real editor with two folders: what the page rig has no host for.
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed } from 'vitest';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

const SECRET = 'dummy-secret-0123456789';
let sandbox, ui, second;
const chips = () => ui.chat.locator('.composer .chip .label').allInnerTexts();
const options = () => ui.chat.getByRole('option').allTextContents();

async function mention(query, name) {
  await ui.message().pressSequentially(` @${query}`);
  await ui.chat.getByRole('option', { name }).first().click();
}

beforeAll(async () => {
  sandbox = await createSandbox();
  second = join(realpathSync(sandbox.root), 'second');
  const cart = 'export function totalPrice() {\n  return 41;\n}\n';
  writeFiles(sandbox.workspace, { 'cart.ts': cart, '.gitignore': 'built\n', 'built/far.js': '', 'app.bin': '\0' });
  writeFiles(second, { 'lib/far-away.txt': 'from afar\n' });
  const folders = [{ path: sandbox.workspace }, { path: second }];
  writeFiles(sandbox.root, { 'both.code-workspace': JSON.stringify({ folders }) });
  const settings = { 'hitch.profiles': { load: { ...loadAgent('--rich'), env: { KEY: { env: 'MY_KEY' } } } } };
  const env = { ...sandbox.env, MY_KEY: SECRET };
  ui = await openHitch({ folder: join(sandbox.root, 'both.code-workspace'), env, settings });
});

beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-')}`)));

afterAll(async () => {
  await ui?.close();
  await sandbox?.dispose();
});

it('attaches a file of the second folder, a symbol and the selection, and refuses a binary file', async () => {
  await ui.openChat();
  await ui.welcomed();
  await ui.openFile('cart.ts');
  await ui.page.locator('.view-line', { hasText: 'return 41' }).click();
  for (const key of ['End', 'Shift+Home']) await ui.page.keyboard.press(key);
  await eventually(chips).toEqual(['cart.ts:2']);

  await ui.message().fill('echo @far');
  await eventually(options).toEqual(['far-away.txt second/lib']);
  await ui.message().press('Enter');
  await mention('app.b', 'app.bin');
  await ui.chat.getByText('app.bin is a binary file').waitFor();
  writeFiles(sandbox.workspace, { 'newcomer.txt': 'just made\n' });
  await ui.page.getByRole('treeitem', { name: 'newcomer.txt' }).waitFor();
  await mention('newc', 'newcomer.txt');
  await mention('totalPr', 'totalPrice');
  await eventually(chips).toHaveLength(4);
  await ui.message().pressSequentially('@');
  await eventually(options).toContainEqual(expect.stringContaining('Git diff'));
  await ui.shot('composer-mentions');
  await ui.message().press('Backspace');
  await ui.message().press('Enter');
  await ui.sees('LOAD-DONE');
  const said = await ui.log().innerText();
  const parts = [join(second, 'lib', 'far-away.txt'), 'from afar', 'just made', 'lines 1-3 of cart.ts', 'line 2 of'];
  for (const part of parts) expect(said).toContain(part);
});

it('lists the agent’s commands, and holds a queued message while it is edited', async () => {
  await ui.idle();
  await ui.message().fill('/rev');
  await eventually(options).toContainEqual(expect.stringContaining('/review'));
  await ui.send('run ls');
  await ui.button('Allow').waitFor();
  await ui.message().fill('say first');
  await ui.message().press('Enter');
  await ui.button('Edit queued message').click();
  await ui.button('Allow').click();
  await ui.idle();
  await ui.chat.getByRole('textbox', { name: 'Queued text' }).fill('say second #queued');
  await ui.button('Save').click();
  await ui.sees('LOAD-DONE queued');
  expect(await ui.log().innerText()).not.toContain('say first');
});

it('keeps each draft, with an image and a paste, over a reload, and stores no secret', async () => {
  await ui.message().fill('left behind');
  await ui.newSession();
  await ui.message().press('ArrowUp');
  await eventually(() => ui.message().inputValue()).toBe('say second #queued');
  await ui.message().press('ArrowDown');
  await ui.message().fill('images');
  await ui.page.evaluate((words) => navigator.clipboard.writeText(words), `${SECRET} `.repeat(1000));
  await ui.message().press('ControlOrMeta+V');
  await eventually(chips).toContain('Pasted text');
  await ui.page.evaluate(async () => {
    const canvas = new globalThis.OffscreenCanvas(40, 40);
    canvas.getContext('2d').fillRect(0, 0, 40, 40);
    await navigator.clipboard.write([new globalThis.ClipboardItem({ 'image/png': await canvas.convertToBlob() })]);
  });
  await ui.message().press('ControlOrMeta+V');
  await eventually(chips).toContain('image.png');

  await ui.reloadWindow();
  await eventually(() => ui.message().inputValue()).toBe('images');
  const opacity = (canvas) => canvas.getContext('2d').getImageData(5, 5, 1, 1).data[3];
  await eventually(() => ui.chat.locator('.chip canvas').evaluate(opacity)).toBe(255);
  await ui.message().press('Enter');
  await ui.sees('Images: image/png');
  const storage = join(ui.userDataDir, 'User', 'globalStorage', 'hitch-agents.hitch');
  const texts = readdirSync(storage, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /attachments|drafts/.test(entry.parentPath))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
  expect(texts.filter((text) => text.includes('[redacted] [redacted]'))).toHaveLength(2);
  expect(texts.join()).not.toContain(SECRET);

  await ui.showChanges();
  await ui.sessions().filter({ hasText: 'echo' }).click();
  await eventually(() => ui.message().inputValue()).toBe('left behind');
  await ui.runCommand('Hitch: Open Session in Editor Tab');
  const tab = () =>
    Promise.all(
      ui.page.frames().map((frame) =>
        frame
          .locator('.composer textarea')
          .evaluateAll((all) => all.map(({ value }) => value))
          .catch(() => []),
      ),
    );
  await eventually(async () => (await tab()).flat().sort()).toEqual(['', 'left behind']);
});
