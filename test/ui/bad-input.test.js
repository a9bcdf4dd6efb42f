// Each thing that can be wrong gets a clear message, and the typed prompt is not lost.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import which from 'which';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch } from '../support/ui.mjs';

let sandbox;
beforeAll(async () => void (sandbox = await createSandbox()));
afterAll(() => sandbox?.dispose());

async function refuses(ui, message, fix) {
  await ui.send('my precious prompt');
  await ui.chat.locator('.problem', { hasText: message }).last().waitFor();
  await ui.button(fix).last().waitFor();
  await eventually(() => ui.message().inputValue()).toBe('my precious prompt');
}

it('an untrusted workspace, and then no folder', async () => {
  const settings = { 'hitch.profiles': { load: loadAgent() } };
  const ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, trust: true, settings });
  onTestFinished(ui.close);
  await ui.openChat();
  await refuses(ui, 'untrusted workspace', 'Manage Workspace Trust');
  await ui.shot('untrusted');
  await ui.runCommand('Hitch: Focus on Harnesses View');
  await ui.page.getByText('looks for no agent in an untrusted workspace').waitFor();
  await ui.button('Manage Workspace Trust').click();
  await ui.page
    .locator('.workspace-trust-editor')
    .getByRole('button', { name: /^Trust/ })
    .first()
    .click();
  await ui.page.keyboard.press('Escape');
  await ui.button('Profile: load').waitFor();
  await ui.message().press('Enter');
  await ui.sees('LOAD-DONE');

  await ui.page.goto(`${new URL(ui.page.url()).origin}/?ew=true`);
  await ui.ready();
  await ui.openChat();
  await refuses(ui, 'Open a folder first', 'Open Folder');
});

describe('on a machine with nothing installed', () => {
  let ui, bin;
  beforeAll(async () => {
    bin = join(sandbox.root, 'bin');
    mkdirSync(bin);
    ui = await openHitch({ folder: sandbox.workspace, env: { HOME: sandbox.home, PATH: bin } });
    await ui.openChat();
  });
  afterAll(() => ui?.close());

  it('no agent', async () => {
    await ui.button('Install Claude Code').waitFor();
    await refuses(ui, 'No coding agent was found', 'Edit Profiles');
    await ui.shot('no-agent');
  });

  it('a wrong profile field', async () => {
    const profiles = { typo: { harness: 'opencode', modle: 'x' }, work: { harness: 'claude-code' }, load: loadAgent() };
    await ui.configure({ 'hitch.profiles': profiles });
    await refuses(ui, 'Profile "typo": "modle" is not a field', 'Edit Profiles');
  });

  it('no git', async () => {
    await ui.choose('Profile', 'work');
    await refuses(ui, 'Git was not found', 'Download Git');
  });

  it('no CLI', async () => {
    symlinkSync(await which('git'), join(bin, 'git'));
    await refuses(ui, /Claude Code was not found[^]*Hitch looked in/, 'Install');
    await ui.shot('no-cli');
  });

  it('a line that is not JSON', async () => {
    await ui.choose('Profile', 'load');
    await ui.send('garbage');
    await ui.sees('not JSON');
    await ui.sees('LOAD-DONE');
  });

  it('a CLI that exits mid-turn', async () => {
    await ui.send('crash');
    await ui.chat.locator('.problem', { hasText: /code 3[^]*simulated crash/ }).waitFor();
    expect(await ui.log().locator('.prompt').last().innerText()).toContain('crash');
    await ui.shot('crash');
    await ui.send('stream 2 #after');
    await ui.sees('LOAD-DONE after');
  });
});
