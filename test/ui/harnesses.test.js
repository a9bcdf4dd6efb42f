// Finding, installing and signing in to agents, and making profiles. The installer's download is a stand-in.
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { harnessById } from '../../src/harnesses';
import { startModel } from '../support/model.mjs';
import { readTree } from '../support/project.mjs';
import { createSandbox, TEST_KEY } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

const KEY = 'key-of-the-local-server';
const MCP_SECRET = 'secret-of-the-docs-server';
const OWN = {
  work: { harness: 'claude-code', account: 'work', model: 'opus', mode: 'ask' },
  typo: { harness: 'opencode', modle: 'x' },
  docs: {
    harness: 'acp',
    command: ['sh', '-c', 'cat ~/leak >&2; exec "$@"', 'sh', ...loadAgent().command],
    mcp: { docs: { command: ['cat'], env: { TOKEN: { secret: 'docs' } } } },
  },
};

let sandbox, model, server, ui, bin;

/** A local server as New Profile expects one: the scripted model, and a list of models for those with the key. */
async function startServer() {
  const local = createServer((incoming, response) => {
    const { url, method, headers } = incoming;
    if (url === '/v1/models' && headers.authorization === `Bearer ${KEY}`) {
      return response.end(JSON.stringify({ data: [{ id: 'tiny-coder' }, { id: 'big-coder' }] }));
    }
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(model.url + url, { method, headers }, relay).on('error', () => response.destroy()));
  });
  await once(local.listen(0, '127.0.0.1'), 'listening');
  return local;
}

function standIn(name, script) {
  writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`);
  chmodSync(join(bin, name), 0o755);
}

beforeAll(async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  server = await startServer();
  const [pinned, ...system] = sandbox.env.PATH.split(delimiter);
  bin = join(sandbox.home, 'bin');
  mkdirSync(bin);
  for (const name of ['claude', 'opencode', 'codex', 'kimi', 'gemini'])
    symlinkSync(join(pinned, name), join(bin, name));
  standIn('grok', 'echo grok 0.9.2');
  // It fails once, and then gives an installer that links the pinned Pi.
  standIn(
    'curl',
    `[ -e ~/tried ] || { touch ~/tried; echo 'curl: (6) Could not resolve host' >&2; exit 6; }
     echo 'mkdir -p ~/.pi/agent/bin && ln -s "${join(pinned, 'pi')}" ~/.pi/agent/bin/pi'`,
  );
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: TEST_KEY };
  writeFiles(sandbox.home, { '.claude/settings.json': JSON.stringify({ env }), leak: `leaked ${MCP_SECRET}\n` });
  ui = await openHitch({
    folder: sandbox.workspace,
    viewport: { width: 1300, height: 760 },
    env: { ...sandbox.env, PATH: [bin, ...system].join(delimiter) },
    settings: {
      'hitch.profiles': OWN,
      'terminal.integrated.gpuAcceleration': 'off',
      'window.autoDetectColorScheme': true,
      'workbench.preferredDarkColorTheme': 'Dark Modern',
      'workbench.preferredLightColorTheme': 'Light Modern',
    },
  });
  await ui.page.emulateMedia({ colorScheme: 'dark' });
  await ui.openChat();
});

afterAll(async () => {
  await ui?.close();
  server?.close();
  await Promise.all([model?.close(), sandbox?.dispose()]);
});

beforeEach(({ onTestFailed, task }) => onTestFailed(() => ui.shot(`failed-${task.name.slice(0, 20)}`)));

const row = (label) => ui.page.locator('[id="workbench.view.extension.hitch"]').getByRole('treeitem', { name: label });
const terminal = (text) => ui.page.locator('.terminal-wrapper.active .xterm-rows', { hasText: text }).waitFor();
const box = () => ui.page.locator('.quick-input-widget input');
const written = () => JSON.parse(readFileSync(join(ui.userDataDir, 'User/settings.json'), 'utf8'));
const stored = (folder) => JSON.stringify(readTree(join(ui.userDataDir, folder)));

async function closeTerminal() {
  await terminal('Press Enter to close');
  await ui.page.locator('.terminal-wrapper.active textarea').press('Enter');
  await ui.page.locator('.terminal-wrapper.active').waitFor({ state: 'detached' });
}

async function answer(prompt, text) {
  await ui.page.locator('.quick-input-message', { hasText: prompt }).waitFor();
  await box().fill(text);
  await box().press('Enter');
}

it('lists each harness, and asks a CLI about its accounts only when its row is opened', async () => {
  await ui.runCommand('Hitch: Focus on Harnesses View');
  for (const view of ['Changes', 'Sessions']) await ui.page.locator('.pane-header', { hasText: view }).click();
  await eventually(() => ui.labels(ui.harnesses())).toEqual([
    expect.stringMatching(/^Claude Code, \d+\.\d+\.\d+$/),
    expect.stringMatching(/^opencode, [\d.]+, 1 profile to correct$/),
    expect.stringMatching(/^Codex, \d/),
    expect.stringMatching(/^Kimi Code, \d/),
    expect.stringMatching(/^Grok, 0\.9\.2 is too old/),
    'Pi, not installed',
    expect.stringMatching(/^Gemini CLI, \d/),
    'ACP agent, 1 profile to correct',
  ]);
  expect(existsSync(join(ui.userDataDir, 'User/globalStorage/hitch-agents.hitch/homes'))).toBe(false);

  await row(/^Claude Code/).click();
  await row('~/bin/claude').waitFor();
  await row('Default, signed out').waitFor();
  await row('work, signed out').waitFor();
  await row('work, profile, opus, Ask mode').waitFor();
});

it('shows the install line first, keeps a failure readable, and notices a success', async () => {
  const agree = async () => {
    const dialog = ui.page.locator('.monaco-dialog-box', { hasText: harnessById('pi').program.install.posix });
    await dialog.getByRole('button', { name: 'Run' }).click();
  };
  await ui.button('Install Pi').click();
  await agree();
  await terminal(/Could not resolve host.*Failed with exit code 6/);
  await closeTerminal();
  await ui.runCommand('Hitch: Install or Update Agent...');
  await ui.pick('Pi');
  await agree();
  await row(/^Pi, \d/).waitFor();
  await ui.button('Install Pi').waitFor({ state: 'detached' });
  await closeTerminal();
});

it("offers the vendor's sign-in and the existing setup to a user who is signed out", async () => {
  await ui.choose('Profile', 'claude-code');
  await ui.turn('Hello');
  await ui.button('Sign In').click();
  await terminal(/Signing in to Claude Code.*https:/);
  await ui.page.locator('.monaco-dialog-box', { hasText: 'oauth' }).getByRole('button', { name: 'Cancel' }).click();
  await ui.shot('harnesses-sign-in');
  await ui.page.locator('.terminal-wrapper.active textarea').press('Control+C');
  await closeTerminal();

  await ui.button('Use My Existing Setup').click();
  await ui.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Use My Setup' }).click();
  await row(/^Existing setup, signed in, API key/).waitFor();
  expect(written()['hitch.profiles']).toEqual({ ...OWN, 'claude-code': { harness: 'claude-code', home: 'user' } });

  await ui.button(/^Model:/).click();
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: /opus/i }).last().click();
  await ui.pick('low');
  await ui.button(/^Model: .+ · low$/).waitFor();
  model.script('Hello again', [{ text: 'Hello. What shall we work on?' }]);
  await ui.turn('Hello again');
  expect(model.requests.findLast(({ prompt }) => prompt === 'Hello again').body.output_config.effort).toBe('low');
});

it('makes a profile for a local server, and loses no answer to Back or Escape', async () => {
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  await ui.newSession();
  await ui.button(/^Profile:/).click();
  await ui.page.locator('.quick-input-list .monaco-list-row', { hasText: 'New Profile' }).click();
  await ui.page.getByText('any other, by its command').waitFor();
  await ui.pick('opencode');
  await ui.pick('An OpenAI-compatible server');
  await answer('address of the server', 'localhost');
  await answer('begins with http', baseUrl);
  await answer('API key', KEY);
  await ui.pick('big-coder');
  await ui.page.getByText('Edits are refused').waitFor();
  await box().press('Escape');
  expect(Object.keys(written()['hitch.profiles'])).toHaveLength(4);

  await ui.runCommand('Hitch: New Profile...');
  await ui.page.getByText('Edits are refused').waitFor();
  await ui.page.locator('.quick-input-titlebar [aria-label^="Back"]').click();
  await ui.page.locator('.quick-input-list .monaco-list-row.focused', { hasText: 'big-coder' }).waitFor();
  await box().press('Enter');
  await ui.pick('Auto');
  await ui.input('opencode-big-coder', 'work');
  await answer('There is a profile "work" already', 'local');
  await ui.toast('"local" is saved').waitFor();
  const provider = { baseUrl, apiKey: { secret: 'local' }, api: 'openai-chat' };
  expect(written()['hitch.profiles']).toMatchObject({
    ...OWN,
    local: { harness: 'opencode', provider, model: 'big-coder', mode: 'auto' },
  });
  await ui.runCommand('Notifications: Clear All Notifications');
  await ui.choose('Profile', 'local');
});

it("asks in the chat before opencode runs a repository's plugin", async () => {
  const marker = join(sandbox.root, 'ran');
  const plugin = `import fs from 'node:fs'; fs.writeFileSync(${JSON.stringify(marker)}, ''); export const Lint = async () => ({});`;
  writeFiles(sandbox.workspace, { '.opencode/plugins/lint.js': plugin });
  await ui.send('Explain this project');
  await ui.chat.locator('.card', { hasText: '.opencode/plugins/lint.js' }).waitFor();
  await row(/^opencode/).click();
  await row(/^typo, "modle" is not a field/).waitFor();
  await row(/^Default, (?!checking)/).waitFor();
  // The manual's picture shows New Profile too.
  await ui.runCommand('Hitch: New Profile...');
  await ui.pick('Codex');
  await ui.page.getByText('Another account').waitFor();
  await ui.page.mouse.move(700, 600);
  await ui.shot('harnesses');
  await ui.page.emulateMedia({ colorScheme: 'light' });
  await ui.chat.locator('body.vscode-light .card').waitFor();
  await ui.shot('harnesses-light');
  await box().press('Escape');
  expect(existsSync(marker)).toBe(false);

  await ui.button('Allow').click();
  await ui.log().locator('.end[data-status="completed"]').waitFor();
  expect([existsSync(marker), model.requests.at(-1).key, model.requests.at(-1).model]).toEqual([
    true,
    KEY,
    'big-coder',
  ]);
});

it("switches to another of the server's models, and offers the sign-in where there are none", async () => {
  await ui.choose('Model', 'tiny-coder');
  await ui.page.getByPlaceholder('Choose how hard the model thinks').waitFor();
  await ui.pick('Default');
  await ui.focused();
  await ui.turn('And now?');
  expect(model.requests.findLast(({ prompt }) => prompt === 'And now?').model).toBe('tiny-coder');

  await ui.choose('Profile', 'gemini');
  await ui.button(/^Model:/).click();
  await ui.toast('Gemini').getByRole('button', { name: 'Sign In' }).waitFor();
  await ui.runCommand('Notifications: Clear All Notifications');
});

it('offers each account to sign in, and a way back to the private home', async () => {
  await ui.runCommand('Hitch: Sign In...');
  await eventually(() => ui.labels(ui.page.locator('.quick-input-list .monaco-list-row'))).toEqual(
    expect.arrayContaining(['Claude Code, Existing setup', 'Claude Code, work', 'Codex, Default']),
  );
  await box().press('Escape');
  await ui.rowAction(row(/^Existing setup/), 'Use a Private Home');
  await eventually(() => Object.keys(written()['hitch.profiles'])).toEqual([...Object.keys(OWN), 'local']);
  expect(written()).not.toHaveProperty(['hitch.defaultProfile']);
});

it('offers the secret that an MCP server lacks, and masks it in the chat, the journal and the log', async () => {
  await ui.button(/^Profile:/).click();
  await ui.page.locator('.quick-input-list').getByText('names the secret "docs"').waitFor();
  await box().press('Escape');
  await ui.runCommand('Hitch: Set Secret...');
  const offered = ui.page.locator('.quick-input-list .monaco-list-row');
  await eventually(() => ui.labels(offered)).toEqual(['docs, not set · for docs', 'local, set · for local']);
  await ui.pick('docs');
  await answer('Value of "docs"', MCP_SECRET);
  await ui.newSession('docs');
  await ui.turn(`echo ${MCP_SECRET}`);
  await eventually(() => stored('logs').includes('leaked [redacted]')).toBe(true);
  expect(await ui.log().innerText()).toContain('"echo [redacted]"');
  const everything = [
    await ui.log().innerText(),
    stored('User/globalStorage/hitch-agents.hitch/sessions'),
    stored('logs'),
    JSON.stringify(written()),
  ];
  for (const secret of [MCP_SECRET, KEY]) expect(everything.map((text) => text.includes(secret))).not.toContain(true);
});

it('asks for the name of the model where an agent lists none for a key', async () => {
  await ui.runCommand('Hitch: New Profile...');
  await ui.page.getByText('New Profile for Codex').waitFor();
  await ui.page.locator('.quick-input-titlebar [aria-label^="Back"]').click();
  await ui.pick('Kimi Code');
  await ui.pick('An API key');
  await answer('API key', KEY);
  await ui.toast('Kimi Code lists no models for a key. Type the name').waitFor();
  await box().press('Escape');
  await ui.runCommand('Notifications: Clear All Notifications');
});

it('opens the profiles without changing them', async () => {
  await ui.runCommand('Hitch: Edit Profiles');
  const line = ui.page.locator('.editor-instance .view-line', { hasText: 'hitch.profiles' });
  await line.waitFor();
  await ui.page.locator('.monaco-modal-editor-block .action-label[aria-label^="Close"]').first().click();
  // A changed file would stay open, and ask to be saved.
  await line.waitFor({ state: 'detached' });
});

it('fits seven agents and an effort into 250 px', async () => {
  await ui.newSession('claude-code');
  await ui.runCommand('Hitch: Choose Effort...');
  await ui.pick('medium');
  const { x, y } = await ui.page.locator('.part.auxiliarybar').boundingBox();
  await ui.page.mouse.move(x, y + 300);
  await ui.page.mouse.down();
  await ui.page.mouse.move(ui.page.viewportSize().width - 250, y + 300);
  await ui.page.mouse.up();
  await ui.page.mouse.move(700, 600);
  await eventually(() => ui.chat.evaluate(() => globalThis.innerWidth)).toBeLessThanOrEqual(252);
  await ui.shot('harnesses-narrow');
  expect(await ui.chat.locator('.agents li').count()).toBe(7);
  const spills = (all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className);
  expect(await ui.chat.locator('body, .welcome, .agents li, .pickers').evaluateAll(spills)).toEqual([]);
  expect((await ui.chat.locator('.picker.model .label').boundingBox()).width).toBeGreaterThan(50);
});
