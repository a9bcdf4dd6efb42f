// The packaged extension in a fresh editor, with the moves that its UI tests share.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { openEditor } from './editor.mjs';
import { labelled } from './editor/workbench.mjs';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

export const loadAgent = (...args) => ({ harness: 'acp', command: [process.execPath, at('load-agent.mjs'), ...args] });

/** Like `expect`, for what the editor needs a moment to get to. */
export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 100 });

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export async function openHitch(options) {
  const editor = await openEditor({ vsix: at('../../hitch.vsix'), ...options });
  const { page } = editor;
  const pane = (view) => `.pane:has(.pane-header:has-text("${view}"))`;
  const rows = (view) => page.locator(`${pane(view)} .monaco-list-row`);

  const ui = {
    ...editor,
    /** The chat's frame. `openChat` sets it. */
    chat: undefined,
    button: (name) => ui.chat.getByRole('button', { name, exact: typeof name === 'string' }),
    message: () => ui.chat.getByRole('textbox', { name: 'Message' }),
    log: () => ui.chat.getByRole('log', { name: 'Conversation' }),
    sees: (text) => ui.log().getByText(text).last().waitFor(),
    idle: () => ui.button('Send').waitFor(),
    changes: () => rows('Changes'),
    sessions: () => rows('Sessions'),
    harnesses: () => rows('Harnesses'),
    labels: (list) => list.evaluateAll((all) => all.map((row) => row.getAttribute('aria-label'))),
    titleButton: (name) => page.locator(`.editor-actions .action-label[aria-label^="${name}"]`),
    toast: (text) => page.locator('.notification-list-item').filter({ hasText: text }),
    /** Kept for a person to look at. */
    shot: (name) => editor.screenshot(at(`../results/${name}.png`)),

    /** Changes user settings. code-server sees that only after a reload. */
    async configure(settings) {
      const file = join(editor.userDataDir, 'User', 'settings.json');
      writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), ...settings }));
      await ui.reloadWindow();
    },
    async openChat() {
      await editor.runCommand('Hitch: Open Chat');
      ui.chat = await editor.webview('.pickers');
    },
    /** The view takes the focus a moment after the command, and would get what is typed in the chat meanwhile. */
    async showChanges() {
      await editor.runCommand('Hitch: Show Changes');
      await page.locator(`${pane('Changes')}:focus-within`).waitFor();
    },
    async send(text) {
      await ui.idle();
      await ui.message().fill(text);
      await ui.message().press('Enter');
    },
    /** Sends a prompt and waits for the end of its turn. */
    async turn(text) {
      const ends = ui.log().locator('.end');
      await ui.idle();
      const before = await ends.count();
      await ui.send(text);
      await ends.nth(before).waitFor();
      await ui.idle();
    },
    /** Answers the input box that shows `initial`. */
    async input(initial, text) {
      const input = page.locator('.quick-input-widget input');
      await eventually(() => input.inputValue()).toBe(initial);
      await input.fill(text);
      await input.press('Enter');
    },
    /** Chooses a row of the open quick pick. */
    pick: (label, options) =>
      page
        .locator('.quick-input-list .monaco-list-row')
        .filter({ has: labelled(page, label) })
        .first()
        .click(options),
    async choose(what, label) {
      await ui.button(new RegExp(`^${what}:`)).click();
      await ui.pick(label);
      await ui.button(new RegExp(`^${what}: ${label}`)).waitFor();
      // A model may go on to its effort.
      if (what !== 'Model') await ui.focused();
    },
    /** Until the chat has taken the focus, it would close a quick pick. */
    focused: () => eventually(() => ui.message().evaluate((box) => box.matches(':focus'))).toBe(true),
    async welcomed() {
      await ui.chat.locator('.welcome').waitFor();
      await ui.focused();
    },
    async newSession(profile) {
      await editor.runCommand('Hitch: New Session');
      await ui.welcomed();
      if (profile) await ui.choose('Profile', profile);
    },
    async rowAction(row, name) {
      await row.hover();
      await row.locator(`.action-label[aria-label^="${name}"]`).click();
    },
    async openFile(name) {
      // The picker may answer from a list that it made before the file was there.
      await eventually(async () => {
        await editor.runCommand('Go to File...');
        await page.locator('.quick-input-widget input').fill(name, { timeout: 3000 });
        return ui.pick(name, { timeout: 5000 });
      }).toBeUndefined();
      await page.locator(`.tab.active[data-resource-name="${name}"]`).waitFor();
      await page.locator('.editor-instance .monaco-editor.focused .view-line').first().waitFor();
    },
    async reloadWindow() {
      await editor.reload();
      await ui.openChat();
    },
  };
  return ui;
}
