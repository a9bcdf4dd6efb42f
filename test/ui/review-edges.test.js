// Review where it gets hard: overlaps, unsaved text, other themes, and very large changes.
import { readdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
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
  shellTurn,
  startShellTurn,
  ui,
} from '../support/review.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, writeFiles } from '../support/ui.mjs';

const WORDS = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const toastButton = (name) => ui.page.locator('.notification-list-item').getByRole('button', { name });

async function typeAtEndOf(line, text) {
  await goToLine(line);
  await press('End');
  await ui.page.keyboard.type(text);
}

it('marks hunks in dark, light and high contrast, and shows removed lines in a hover', async () => {
  writeFiles(sandbox.workspace, {
    'price.js': 'const rate = 1;\n\n// Old note\n// <b>two</b>\nexport const price = (n) => n * rate;\n',
  });
  await shellTurn('Reprice', `sed -i 's/= 1;/= 1.2;/; /^\\/\\//d; $a export const free = 0;' price.js`);
  await ui.openFile('price.js');
  await eventually(() => lens('Keep').count()).toBe(3);
  await ui.page.locator('.view-line span[class*="ced-"]').last().hover();
  await ui.page.locator('.monaco-hover', { hasText: '// <b>two</b>' }).waitFor();
  await ui.shot('inline-hover');

  const painted = () =>
    ui.page.locator('.view-overlays .cdr[class*="ced-"]').evaluateAll(
      (all) =>
        all.map(getComputedStyle).filter((style) => {
          const shows = (color) => !/rgba\(.*, 0\)/.test(color);
          return (
            shows(style.backgroundColor) ||
            (style.borderLeftStyle !== 'none' && style.borderRightWidth !== '0px' && shows(style.borderLeftColor))
          );
        }).length,
    );
  for (const [theme, kind] of [
    ['Light Modern', 'vs'],
    ['Dark High Contrast', 'hc-black'],
    ['Light High Contrast', 'hc-light'],
    ['Dark Modern', 'vs-dark'],
  ]) {
    await ui.runCommand('Preferences: Color Theme');
    await ui.page.getByPlaceholder(/Select Color Theme/).fill(theme);
    await ui.pick(theme);
    await ui.page.locator(`.monaco-workbench.${kind}`).waitFor();
    // Two added lines, and the changed words of one.
    await eventually(painted).toBe(3);
    await ui.shot(`inline-${kind}`);
  }
});

it('asks before it undoes a hunk that the user has edited, and redoes an earlier Undo', async () => {
  writeFiles(sandbox.workspace, { 'count.txt': WORDS });
  await shellTurn('Use digits', `sed -i 's/two/2/; s/six/6/' count.txt`);
  await ui.openFile('count.txt');
  await typeAtEndOf(2, ' and a half');
  await press('Control+s');
  const edited = WORDS.replace('two', '2 and a half').replace('six', '6');
  await lens('1 of 2 · edited since').waitFor();

  await clickLens('Undo', 0);
  await ui.toast('has later changes in the same lines').waitFor();
  await toastButton('Show Conflict').click();
  await eventually(activeTab).toBe('count.txt (Changed After the Agent)');
  await ui.page.locator('.monaco-diff-editor .char-insert').first().waitFor();
  await ui.shot('conflict');
  await ui.runCommand('View: Close Editor');
  expect(read('count.txt')).toBe(edited);
  await toastButton('Undo Anyway').click();
  await eventually(() => read('count.txt')).toBe(WORDS.replace('six', '6'));
  await eventually(() => lens('Undo').count()).toBe(1);
  await clickLens('Undo', 0);
  await eventually(() => read('count.txt')).toBe(WORDS);

  await ui.runCommand('Hitch: Redo an Earlier Undo or Rewind...');
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'count.txt' }).nth(1).click();
  await eventually(() => read('count.txt')).toBe(WORDS.replace('two', '2 and a half'));
});

it('merges a shell edit into unsaved typing, and leaves both alone where they overlap', async () => {
  writeFiles(sandbox.workspace, { 'busy.txt': WORDS });
  const gates = [Promise.withResolvers(), Promise.withResolvers()];
  const after = (gate, script) => () =>
    gate.promise.then(() => ({ tool: tools['claude-code'].shell(`sed -i ${script} ${at('busy.txt')}`) }));
  model.script('Work beside me', [after(gates[0], 's/six/6/'), after(gates[1], 's/three/3/'), { text: 'Done.' }]);
  await ui.send('Work beside me');
  await eventually(() => lastRequest().prompt).toContain('Work beside me');
  await ui.openFile('busy.txt');
  await typeAtEndOf(1, ' typed');
  gates[0].resolve();
  await lens('Keep').waitFor();
  await ui.page.keyboard.type(' on');
  await press('Control+s');
  const both = WORDS.replace('one', 'one typed on').replace('six', '6');
  await eventually(() => read('busy.txt')).toBe(both);

  await typeAtEndOf(3, ' mine');
  gates[1].resolve();
  await ui.toast('Both are intact').waitFor();
  await ui.idle();
  expect(await editorText()).toContain('three mine');
  expect(read('busy.txt')).toBe(both.replace('three', '3'));
  await ui.runCommand('File: Revert File');
  await ui.button('Undo All').click();
  await eventually(() => read('busy.txt')).toBe(WORDS.replace('one', 'one typed on'));
});

it('loses no key and no edit while the user types and a command writes to the same file', async () => {
  const lines = (word) => Array.from({ length: 12 }, (_, i) => `${word} ${i}\n`).join('');
  writeFiles(sandbox.workspace, { 'race.txt': `\n${lines('old')}` });
  const gate = Promise.withResolvers();
  const script = `for i in $(seq 2 13); do sed -i "\${i}s/old/newer/" ${at('race.txt')}; sleep 0.5; done`;
  model.script('Race me', [() => gate.promise.then(() => ({ tool: tools['claude-code'].shell(script) }))]);
  await ui.send('Race me');
  await eventually(() => lastRequest().prompt).toContain('Race me');
  await ui.openFile('race.txt');
  await ui.page.keyboard.type('>');
  gate.resolve();
  // About as long as the pause after which Hitch merges.
  for (let pause = 380; pause < 500; pause += 10) {
    await ui.page.keyboard.type('abc', { delay: 30 });
    await sleep(pause);
  }
  await ui.idle();
  await press('Control+s');
  await eventually(() => read('race.txt')).toBe(`>${'abc'.repeat(12)}\n${lines('newer')}`);
  expect(await ui.page.locator('.tab').count()).toBe(1);
});

it('keeps a changed proposal over a reload, saved or not', async () => {
  writeFiles(sandbox.workspace, { 'saved.txt': 'old\n', 'unsaved.txt': 'old\n' });
  const proposed = ui.page.locator('.monaco-diff-editor .editor.modified');
  for (const name of ['saved.txt', 'unsaved.txt']) {
    const call = tools['claude-code'];
    model.script(`Propose ${name}`, [{ tool: call.read(at(name)) }, { tool: call.edit(at(name), 'old', 'new') }]);
    await ui.choose('Mode', 'Ask');
    await ui.send(`Propose ${name}`);
    await proposed.getByText('new').click();
    await press('End');
    await ui.page.keyboard.type(' and mine');
    if (name === 'saved.txt') await press('Control+s');
    // The editor backs unsaved text up after a second.
    await sleep(2000);
    await ui.reloadWindow();
    await eventually(() => ui.page.locator('.tab .label-name').allInnerTexts()).toEqual(['new and mine']);
    expect(await ui.page.locator('.monaco-dialog-box').count()).toBe(0);
    expect(read(name)).toBe('old\n');
    await ui.runCommand('View: Revert and Close Editor');
    await ui.runCommand('Notifications: Clear All Notifications');
  }
});

it('shows binary files and permissions in Review All', async () => {
  writeFiles(sandbox.workspace, { 'data.png': Buffer.alloc(10), 'tool.sh': 'echo\n' });
  await shellTurn('Pad it', 'head -c 5 /dev/zero >> data.png; chmod 755 tool.sh');
  await ui.button('Review').click();
  const shown = ui.page.locator('.multiDiffEntry .view-line');
  for (const text of [/Size:\s15\sbytes/, /Permissions:\s755/]) await shown.filter({ hasText: text }).first().waitFor();
  await ui.shot('review-all-binary');
});

it('edits and deletes comments, and sends those of several files as one prompt', async () => {
  writeFiles(sandbox.workspace, { 'first.txt': WORDS, 'second.txt': WORDS });
  await shellTurn('Change both', `sed -i 's/two/2/; s/six/6/' first.txt second.txt`);
  model.script('review comment', [{ text: 'Noted.' }]);
  const thread = (text) => ui.page.locator('.review-widget:visible', { hasText: text });
  const comment = async (line, text) => {
    await goToLine(line);
    await press('Alt+m');
    await ui.page.locator('.review-widget .monaco-editor.focused').waitFor();
    await ui.page.keyboard.type(text);
    await ui.page.locator('.review-widget .monaco-button:not(.disabled)', { hasText: 'Add Comment' }).waitFor();
    await press('Control+Enter');
    await thread('not sent yet').filter({ hasText: text }).waitFor();
  };
  const act = async (text, name) => {
    await thread(text).locator('.review-comment').hover();
    await thread(text).getByRole('button', { name }).click();
  };
  await ui.openFile('first.txt');
  await comment(2, 'Spell it');
  await act('Spell it', 'Edit Comment');
  await ui.page.locator('.review-widget .monaco-editor.focused').waitFor();
  await ui.page.keyboard.type(' out');
  await ui.page.locator('.review-widget').getByRole('button', { name: 'Save' }).click();
  await ui.openFile('second.txt');
  await comment(2, 'Never mind');
  await act('Never mind', 'Delete Comment');
  await thread('Never mind').waitFor({ state: 'detached' });
  await comment(6, 'Why six');
  await typeAtEndOf(1, '\nmoved down');

  await ui.runCommand('Hitch: Send Comments');
  await ui.sees('Noted.');
  await ui.idle();
  expect(lastRequest().prompt).toMatch(
    /first\.txt:2\n```\n2\n```\nSpell it out\n[^]*second\.txt:7\n```\n6\n```\nWhy six$/,
  );
  expect(lastRequest().prompt).not.toContain('Never mind');
});

/** A click in the chat has to pass the page, the extension host and the window. The bound allows for a busy machine. */
async function expectAnswersUntil(work) {
  let [done, longest] = [false, 0];
  const working = work.finally(() => (done = true));
  working.catch(() => undefined);
  while (!done) {
    const start = performance.now();
    await ui.button(/^Mode:/).click();
    await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Plan' }).waitFor();
    longest = Math.max(longest, performance.now() - start);
    await press('Escape');
    // The chat takes the focus back, late in a busy window, and that would close the next picker.
    await Promise.race([working, Promise.all([ui.focused(), sleep(1000)])]);
  }
  await working;
  console.log(`The slowest answer took ${Math.round(longest)} ms.`);
  expect(longest).toBeLessThan(10_000);
}

it('stays responsive with a 50,000-line file rewritten, or changed in 2,000 places', async () => {
  const lines = (word) => Array.from({ length: 50_000 }, (_, i) => `${word(i)} ${i}\n`).join('');
  const first = lines(() => 'line');
  writeFiles(sandbox.workspace, { 'rewritten.txt': first, 'scattered.txt': first });
  writeFileSync(
    `${sandbox.root}/rewritten.txt`,
    lines(() => 'other'),
  );
  writeFileSync(
    `${sandbox.root}/scattered.txt`,
    lines((i) => (i % 25 === 3 ? 'changed' : 'line')),
  );
  await ui.openFile('rewritten.txt');
  await startShellTurn('Rewrite', 'cp ../rewritten.txt ../scattered.txt .');
  await expectAnswersUntil(
    Promise.all([ui.sees('Done.'), ui.page.locator('.view-line', { hasText: 'other' }).first().waitFor()]),
  );
  await ui.focused();
  await goToLine(1);
  await lens('Show 50,000 removed lines').waitFor();
  await clickLens('Undo', 0);
  await eventually(() => read('rewritten.txt') === first).toBe(true);

  await ui.openFile('scattered.txt');
  await goToLine(49_979);
  await lens('2000 of 2000').waitFor();
  await press('Alt+u');
  await eventually(() => read('scattered.txt').includes('line 49978\n')).toBe(true);
  await lens('1 of 1999').waitFor();
  await ui.shot('many-hunks');
  await ui.runCommand('View: Split Editor');
  await goToLine(25_004);
  await Promise.all([lens('1001 of 1999').waitFor(), lens('1 of 1999').waitFor()]);
  await ui.runCommand('View: Close Editor');
  await press('Shift+Alt+u');
  await eventually(() => read('scattered.txt') === first).toBe(true);
});

it('stays responsive in a turn that changes 5,000 files, and undoes it', async () => {
  const names = Array.from({ length: 5000 }, (_, i) => `many/${i % 50}/${i}.txt`);
  writeFiles(sandbox.workspace, Object.fromEntries(names.map((name) => [name, `old ${name}\n`])));
  await startShellTurn('Change them all', 'sed -i s/old/new/ many/*/*');
  await expectAnswersUntil(
    Promise.all([ui.sees('Done.'), ui.page.locator('.statusbar-item', { hasText: '5,000 files to review' }).waitFor()]),
  );
  await ui.button('Review').click();
  await ui.toast('shows 200 of 5,000 files').waitFor();
  expect(await activeTab()).toBe('Hitch Changes (200 files)');
  await ui.shot('many-files');
  await ui.runCommand('Notifications: Clear All Notifications');

  await ui.button('Undo All').click();
  await expectAnswersUntil(ui.changes().first().waitFor({ state: 'detached', timeout: 150_000 }));
  expect(names.filter((name) => read(name) !== `old ${name}\n`)).toEqual([]);
  expect(readdirSync(at('many/0'))).toHaveLength(100);
});
