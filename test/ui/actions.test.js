// The commands of the editor, the Explorer and Source Control, with the real Claude Code and a scripted model.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFailed } from 'vitest';
import { startModel } from '../support/model.mjs';
import { readTree } from '../support/project.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, openHitch, writeFiles } from '../support/ui.mjs';

const claude = tools['claude-code'];
const PRICE = "export const price: number = '12';\nexport const tax = price / 5;\n";

let sandbox, model, ui;
const at = (name) => join(sandbox.workspace, name);
const git = (folder, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd: at(folder),
    env: sandbox.env,
  });
const press = async (...keys) => {
  for (const key of keys) await ui.page.keyboard.press(key);
};

/** Resolves to what the user's side said in the last turn, once the model is asked with `words` in it. */
async function asked(words) {
  const find = () => model.requests.find(({ tools, prompt }) => tools.length > 0 && prompt.includes(words));
  await expect.poll(find, { timeout: 90_000 }).toBeDefined();
  return find().messages.findLast(({ role }) => role === 'user').text;
}

/** A step that the model holds back until the test lets it go. */
function held(step) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const hold = (request) => (reached.resolve(request), released.promise.then(() => step));
  return { hold, reached: reached.promise, release: released.resolve };
}

async function fromMenu(target, ...labels) {
  await target.click({ button: 'right' });
  for (const name of labels) {
    await ui.page.getByRole('menuitem', { name }).hover();
    await press('Enter');
  }
}

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  writeFiles(sandbox.workspace, {
    'shop/tsconfig.json': '{ "compilerOptions": { "lib": ["es5"], "types": [] } }\n',
    'shop/price.ts': PRICE,
    'shop/list.txt': 'apples\npears\nplums\n',
    'site/page.txt': 'page\n',
    'readme.txt': 'readme\n',
  });
  for (const folder of ['shop', 'site']) {
    git(folder, 'init', '-q');
    git(folder, 'add', '.');
    git(folder, 'commit', '-qm', `feat(${folder}): open for business`);
  }
  const settings = {
    'typescript.tsserver.useSyntaxServer': 'never',
    // Or VS Code's own Git support would write to .git, and Hitch could not be shown not to.
    'git.autorefresh': false,
    'hitch.defaultProfile': 'claude',
    'hitch.profiles': { claude: profileFor('claude-code', model.url) },
  };
  ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  await ui.openChat();
});

beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-')}`)));

afterAll(async () => {
  await ui?.close();
  await Promise.all([model?.close(), sandbox?.dispose()]);
});

it('says so when there is nothing to review or to fix', async () => {
  await ui.runCommand('Hitch: Review My Changes');
  await ui.toast(/There are no uncommitted changes in (shop, site|site, shop)\./).waitFor();
  await ui.openFile('list.txt');
  await ui.runCommand('Hitch: Fix with Hitch');
  await ui.toast('There is no problem at the cursor in shop/list.txt').waitFor();
  await ui.runCommand('Notifications: Clear All Notifications');
  expect(model.requests).toEqual([]);
});

it('fixes a type error from its quick fix, delivers a queued message, and finds the session again', async () => {
  const [diagnose] = claude.mcp('hitch', 'diagnostics', { paths: ['shop/price.ts'] });
  const edit = held({ tool: claude.edit(at('shop/price.ts'), "'12'", '12') });
  model.script('Fix the problem at shop/price.ts:1.', [
    diagnose,
    { tool: claude.read(at('shop/price.ts')) },
    edit.hold,
    diagnose,
    { text: 'The price was a string, a real marmalade of types.' },
  ]);
  model.script('And the tax?', [{ text: 'It is a fifth.' }]);

  await ui.openFile('price.ts');
  await ui.page.locator('.squiggly-error').first().waitFor();
  await press('Control+Home', 'Control+ArrowRight', 'Control+ArrowRight', 'Control+ArrowRight');
  const action = ui.page.locator('.action-widget .monaco-list-row', { hasText: 'Fix with Hitch' });
  // The editor's own look for a light bulb cancels a request that is under way.
  await ui.page.locator('.monaco-editor [class*="light"][class*="bulb"]').first().waitFor();
  await eventually(() => press('Control+.').then(() => action.waitFor({ timeout: 8000 }))).toBeUndefined();
  await ui.shot('quick-fix');
  await press('Enter');
  const prompt = await asked('Fix the problem');
  expect(prompt).toContain("shop/price.ts:1:14 error: Type 'string' is not assignable to type 'number'. (ts 2322)");
  expect(prompt).toContain("export const price: number = '12';");

  await edit.reached;
  await ui.message().fill('And the tax?');
  await ui.message().press('Enter');
  await ui.chat.getByRole('list', { name: /queue/i }).getByText('And the tax?').waitFor();
  expect(model.requests.filter(({ prompt }) => prompt.includes('And the tax?'))).toEqual([]);
  await ui.shot('fix-queued');
  edit.release();
  await ui.sees('It is a fifth.');
  await ui.idle();

  const { messages } = model.requests.findLast(({ prompt }) => prompt === 'And the tax?');
  const [before, , , after] = messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
  expect(before).toMatch(/^shop\/price\.ts:1:14 error: Type 'string' is not assignable/);
  expect(after).toMatch(/^No problems\./);
  expect(after).not.toContain('Not sure');
  expect(readFileSync(at('shop/price.ts'), 'utf8')).toBe(PRICE.replace("'12'", '12'));
  await eventually(() => ui.page.locator('.squiggly-error').count()).toBe(0);
  await ui.shot('fixed');

  await ui.newSession();
  await ui.runCommand('Hitch: Search Sessions...');
  await ui.page.getByPlaceholder('Search the titles').fill('marmalade');
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'a real marmalade' }).waitFor();
  await ui.pick('Fix the problem at shop/price.ts:1.');
  await ui.sees('a real marmalade of types');
});

it('explains and edits a selection, also in an untitled file', async () => {
  await ui.openFile('list.txt');
  await press('Control+Home', 'ArrowDown', 'Shift+ArrowDown');
  await ui.runCommand('Hitch: Explain');
  const explain = await asked('Explain this code in shop/list.txt.');
  expect(explain).toContain('pears');
  expect(explain).not.toMatch(/apples|plums/);

  await ui.runCommand('File: New Untitled Text File');
  await ui.page.locator('.editor-instance .monaco-editor.focused[data-uri^="untitled"]').waitFor();
  await ui.page.keyboard.insertText('cherries');
  await press('Shift+Alt+K');
  await ui.page.locator('.quick-input-title', { hasText: 'Edit Untitled-1:1' }).waitFor();
  await press('Enter');
  await ui.page.getByText('Type an instruction').first().waitFor();
  await ui.input('', 'in `capitals`');
  expect(await asked('Edit the selected code: in `capitals`')).toMatch(/cherries[^]*Answer with the new code/);
  await ui.runCommand('View: Revert and Close Editor');
  await ui.idle();
});

it('attaches a selection by its key, and files and folders from the Explorer', async () => {
  await ui.openFile('list.txt');
  await press('Control+Home', 'Shift+End', 'Alt+K');
  await ui.chat
    .getByRole('button', { name: /^Remove .*list\.txt/ })
    .first()
    .waitFor();
  await ui.runCommand('File: Focus on Files Explorer');
  const entry = (name) => ui.page.locator(`.explorer-folders-view .monaco-list-row[aria-label^="${name}"]`);
  await entry('readme.txt').click();
  await entry('site').click({ modifiers: ['Control'] });
  await fromMenu(entry('site'), 'Add File to Chat');
  await ui.chat.getByRole('button', { name: /^Remove .*site/ }).waitFor();
  await ui.shot('attached');
  await ui.send('What are these?');
  const prompt = await asked('What are these?');
  for (const part of ['apples', 'readme.txt', 'site']) expect(prompt).toContain(part);
  await ui.idle();
});

it('reviews the changes, and writes a commit message while that turn holds the folder', async () => {
  writeFiles(sandbox.workspace, {
    'shop/staged.txt': 'staged words\n',
    'shop/todo.txt': 'unstaged words\n',
    'site/new.txt': 'untracked words\n',
  });
  git('shop', 'add', 'staged.txt');
  await ui.runCommand('Source Control: Focus on Changes View');
  const box = (index) => ui.page.locator('.scm-view .scm-editor').nth(index);
  const textOf = async (index) => (await box(index).locator('.view-lines').innerText()).replaceAll('\xa0', ' ');
  await box(0).click();
  await ui.page.keyboard.insertText('Closes 7');
  // A file with a new time and its old bytes is what makes "git diff" write the index.
  for (const name of ['shop/list.txt', 'site/page.txt']) utimesSync(at(name), new Date(0), new Date(0));
  const repositories = () => ['shop/.git', 'site/.git'].map((name) => readTree(at(name)));
  const untouched = repositories();

  const review = held({ text: 'All is well.' });
  model.script('Review my uncommitted changes', [review.hold]);
  await ui.runCommand('Hitch: Review My Changes');
  expect(await asked('Review my uncommitted changes in')).toMatch(
    /\+staged words[^]*\+unstaged words[^]*\+untracked words/,
  );

  const message = held({ text: 'Here it is:\n<message>feat(shop): stage some words</message>' });
  model.script('feat(shop): open for business', [
    { tool: claude.write(at('shop/written.txt'), 'no') },
    ...claude.ask('Which style?', ['Short', 'Long']),
    message.hold,
  ]);
  await ui.runCommand('Hitch: Write Commit Message');
  await ui.pick('shop');
  const { prompt } = await message.reached;
  expect(prompt).toMatch(/feat\(shop\): open for business[^]*Closes 7[^]*\+staged words/);
  expect(prompt).not.toMatch(/price|unstaged/);
  await box(0).click();
  await press('Control+End');
  await ui.page.keyboard.insertText(' and 8');
  await ui.shot('commit-message');
  message.release();
  await eventually(() => textOf(0)).toMatch(/^feat\(shop\): stage some words\s+Closes 7 and 8$/);
  expect(existsSync(at('shop/written.txt'))).toBe(false);

  const cancelled = held({ text: 'Too late' });
  model.script('feat(site): open for business', [cancelled.hold]);
  await ui.runCommand('Hitch: Write Commit Message');
  await ui.pick('site');
  await cancelled.reached;
  await ui.toast('Writing a commit message for site').getByRole('button', { name: 'Cancel' }).click();
  cancelled.release();
  review.release();
  await ui.sees('All is well.');
  await ui.idle();
  expect((await textOf(1)).trim()).toBe('');
  expect(repositories()).toEqual(untouched);
  await ui.showChanges();
  await eventually(() => ui.labels(ui.sessions())).toEqual([expect.stringContaining('Fix the problem')]);
});

/** False only if each case of one negates a term of each case of the other. VS Code prints them as "a && b || c". */
function canMeet(...conditions) {
  const [ours, theirs] = conditions.map((when = '') => when.split(' || ').map((terms) => terms.split(' && ')));
  const excludes = (one, other) => one.some((term) => other.includes(`!${term}`));
  return ours.some((a) => theirs.some((b) => !excludes(a, b) && !excludes(b, a)));
}

// In a browser, VS Code binds the keys of the system that the browser names.
it.each([
  ['Linux', undefined, 'Control'],
  ['Windows', 'Windows NT 10.0; Win64; x64', 'Control'],
  ['macOS', 'Macintosh; Intel Mac OS X 10_15_7', 'Meta'],
])("takes none of VS Code's keys on %s", async (_, system, modifier) => {
  if (system) {
    const userAgent = await ui.page.evaluate((name) => navigator.userAgent.replace(/\(.*?\)/, `(${name})`), system);
    const browser = await ui.page.context().newCDPSession(ui.page);
    await browser.send('Emulation.setUserAgentOverride', { userAgent });
    await ui.reload();
  }
  await ui.runCommand('Preferences: Open Default Keyboard Shortcuts (JSON)');
  await ui.page.locator('.monaco-editor.focused[data-uri$="keybindings.json"] .view-line').first().waitFor();
  await ui.page.evaluate(() => navigator.clipboard.writeText(''));
  const copied = async () => {
    await press(`${modifier}+A`, 'Control+C');
    return ui.page.evaluate(() => navigator.clipboard.readText());
  };
  await eventually(copied).toContain('"command": "hitch.openChat"');
  const bindings = JSON.parse((await copied()).replace(/^\s*\/\/.*$/gm, ''));
  await ui.runCommand('View: Close All Editors');

  const { true: ours, false: theirs } = Object.groupBy(bindings, ({ command }) => command.startsWith('hitch.'));
  expect(ours).toHaveLength(JSON.parse(readFileSync('package.json', 'utf8')).contributes.keybindings.length);
  expect(theirs).toContainEqual(expect.objectContaining({ key: modifier === 'Meta' ? 'cmd+s' : 'ctrl+s' }));
  const menus = [...'fesvgrth'].map((letter) => ({ key: `alt+${letter}`, command: 'a menu of the menu bar' }));
  // The first key of a chord is taken too.
  const clashes = ours.flatMap(({ key, command, when }) =>
    [...theirs, ...menus]
      .filter((other) => other.key.split(' ')[0] === key.split(' ')[0] && canMeet(when, other.when))
      .map((other) => `${key}: ${command} and ${other.command}, when ${other.when}`),
  );
  expect(clashes).toEqual([]);
});
