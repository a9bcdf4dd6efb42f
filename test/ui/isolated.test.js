// An isolated session and a check, as a user meets them.
import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { numbered } from '../support/project.mjs';
import { activeTab, at, editorText, lens, model, press, read, sandbox, ui } from '../support/review.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, writeFiles } from '../support/ui.mjs';

const link = (name) => ui.chat.getByRole('link', { name, exact: true });
const dialog = () => ui.page.locator('.monaco-dialog-box');
const script = (prompt, line) =>
  model.script(prompt, [{ tool: tools['claude-code'].shell(line) }, { text: `Done: ${prompt}.` }]);

async function isolatedTurn(prompt, line) {
  await link('work in a private copy').click();
  await ui.chat.getByRole('group', { name: 'Isolated session' }).waitFor();
  script(prompt, line);
  await ui.turn(prompt);
}

it("applies a hunk from the diff against the user's file, and a conflict opens with VS Code's own choices", async () => {
  writeFiles(sandbox.workspace, { 'list.txt': numbered(24) });
  await isolatedTurn('Shout', "sed -i 's/^line \\(3\\|12\\|21\\)$/AGENT \\1/' list.txt");
  writeFiles(sandbox.workspace, { 'list.txt': `top\n${numbered(24, { 21: 'MINE 21\n' })}` });
  await eventually(() => ui.labels(ui.changes())).toEqual([
    'Shout, isolated · 1 file · +3 −3',
    'list.txt, modified, +3 −3, conflicts with yours',
  ]);
  await ui.changes().last().click();
  await eventually(activeTab).toBe('list.txt (Changed in the Copy, conflicts with yours)');
  await ui.page.locator('.monaco-diff-editor').getByText('MINE').first().waitFor();
  await ui.shot('isolated-diff');
  await ui.titleButton('Keep Hunk').click();
  await eventually(() => read('list.txt')).toBe(`top\n${numbered(24, { 3: 'AGENT 3\n', 21: 'MINE 21\n' })}`);

  await ui.button('Keep All').click();
  await ui.toast('Both versions are in your file').waitFor();
  await lens('Accept Both Changes').waitFor();
  await ui.shot('isolated-conflict');
  await lens('Accept Both Changes').click();
  await eventually(editorText).not.toContain('=======');
  await press('Control+s');
  const both = { 3: 'AGENT 3\n', 12: 'AGENT 12\n', 21: 'MINE 21\nAGENT 21\n' };
  await eventually(() => read('list.txt')).toBe(`top\n${numbered(24, both)}`);
});

it('takes an Apply back, lists what is done in its terminal, saves a patch, and warns before the copy goes', async () => {
  writeFiles(sandbox.workspace, { 'note.txt': 'old\n' });
  await isolatedTurn('Renew', 'echo new > note.txt');
  await ui.button('Keep All').click();
  await eventually(() => read('note.txt')).toBe('new\n');
  await ui.reloadWindow();
  await ui.button('Undo Apply').click();
  await eventually(() => read('note.txt')).toBe('old\n');

  await ui.button('Terminal').click();
  await ui.page.locator('.terminal-wrapper .xterm.focus').waitFor();
  await ui.page.keyboard.type('pwd > where.txt; exit\n');
  await ui.chat.getByText('2 files changed').waitFor();
  await ui.shot('isolated');

  await ui.runCommand('Hitch: Delete Session...');
  expect(await dialog().innerText()).toContain('Its changes to 2 files have not been applied, and will be lost');
  await dialog().getByRole('button', { name: 'Save as Patch...' }).click();
  await ui.input(at('renew.patch'), at('renew.patch'));
  const patch = () => read('renew.patch');
  await eventually(patch).toMatch(/a\/note\.txt[^]*-old\n\+new[^]*b\/where\.txt/);
  const copy = /^\+(\/.*)$/m.exec(patch())[1];
  expect([existsSync(copy), existsSync(at('where.txt'))]).toEqual([true, false]);
  await ui.runCommand('Hitch: Delete Session...');
  await dialog().getByRole('button', { name: 'Delete' }).click();
  await eventually(() => existsSync(copy)).toBe(false);
});

it('offers a copy to a prompt that waits for the folder', async () => {
  script('Hold the folder', `while [ ! -f ${sandbox.root}/go ]; do sleep 0.2; done`);
  await ui.send('Hold the folder');
  await ui.sees('sleep 0.2');
  await ui.newSession();
  script('Meanwhile', 'echo x > meanwhile.txt');
  await ui.send('Meanwhile');
  await link('Run Isolated').waitFor();
  await ui.shot('isolated-offer');
  await link('Run Isolated').click();
  await ui.sees('Done: Meanwhile.');
  await ui.chat.getByText('1 file changed').waitFor();
  const labels = (await ui.labels(ui.sessions())).filter((label) => /^(Meanwhile|Hold)/.test(label));
  expect(labels).toEqual([
    expect.stringMatching(/^Meanwhile.*isolated$/),
    expect.stringMatching(/^Hold the folder, working/),
  ]);
  expect([existsSync(at('meanwhile.txt')), await ui.message().inputValue()]).toEqual([false, '']);
  writeFiles(sandbox.root, { go: '' });
});

it('suggests the command from the project, and shows its output and its verdict', async () => {
  writeFiles(sandbox.workspace, { Makefile: 'check:\n\tgrep right answer.txt\n' });
  await ui.runCommand('Hitch: Choose Verify Command...');
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: /make check.*from Makefile/ }).waitFor();
  await ui.input('', 'cat answer.txt; grep -q right answer.txt');
  // The file is written before the window has read it.
  await ui.page.locator('.statusbar').getByText('is now followed by').waitFor();
  await eventually(() => JSON.parse(read('.vscode/settings.json'))['hitch.verify']).toEqual({
    command: 'cat answer.txt; grep -q right answer.txt',
  });
  script('Answer', 'echo nearly > answer.txt');
  script('check failed', 'echo right > answer.txt');
  await ui.turn('Answer');
  await ui.sees('repair 1 of 2');
  await ui.sees('Verified after 1 repair');
  await ui.log().locator('.tool.failed summary').click();
  await ui.log().getByRole('group', { name: 'Output' }).getByText('nearly').waitFor();
  await ui.shot('verified');
});

it("marks a copy's tab, applies what was typed there, and takes a key in the multi-file diff", async () => {
  await ui.runCommand('View: Close All Editors');
  await ui.newSession();
  writeFiles(sandbox.workspace, { 'drift.txt': numbered(24) });
  await isolatedTurn('Two', "sed -i 's/^line \\(3\\|12\\)$/AGENT \\1/' drift.txt; echo agent > typed.txt");
  writeFiles(sandbox.workspace, { 'drift.txt': `top\n${numbered(24)}` });
  await ui.button('Review').click();
  await ui.page.locator('.multiDiffEntry .editor.modified .view-line', { hasText: /AGENT.12/ }).click();
  await press('Alt+y');
  await eventually(() => read('drift.txt')).toBe(`top\n${numbered(24, { 12: 'AGENT 12\n' })}`);

  await ui.runCommand('View: Close All Editors');
  await ui.rowAction(ui.changes().filter({ hasText: 'typed.txt' }), 'Open Changed File');
  await eventually(activeTab).toBe('typed.txt (copy)');
  await ui.page.locator('.view-line', { hasText: 'agent' }).click();
  await press('End');
  await ui.page.keyboard.type(' and I');
  await ui.button('Keep All').click();
  await eventually(() => existsSync(at('typed.txt')) && read('typed.txt')).toBe('agent and I\n');
  await eventually(activeTab).toBe('typed.txt');
});
