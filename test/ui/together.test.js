// Environments, hooks and delegation in the packaged extension, whose own bundle runs on the other side.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFailed } from 'vitest';
import { CAN_GO_FAR, openFar } from '../support/far.mjs';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { eventually, loadAgent, openHitch, writeFiles } from '../support/ui.mjs';

const claude = tools['claude-code'];

describe.skipIf(!CAN_GO_FAR)('agents elsewhere', () => {
  let far, sandbox, model, ui;
  const read = (name) => readFileSync(join(sandbox.workspace, name), 'utf8');
  async function choose(profile) {
    await ui.newSession();
    await ui.runCommand('Hitch: Choose Profile...');
    await ui.pick(profile);
  }

  beforeAll(async () => {
    [far, sandbox, model] = await Promise.all([openFar(), createSandbox(), startModel()]);
    writeFiles(sandbox.workspace, { 'a.txt': 'old\n' });
    const base = { ...profileFor('claude-code', model.url), command: ['claude'], mode: 'auto' };
    const profiles = {
      boxed: { ...base, environment: far.places.container, tools: { agents: true }, hooks: { before: ['echo $HOME'] } },
      remote: { ...profileFor('codex', model.url), command: ['codex'], mode: 'auto', environment: far.places.ssh },
      asking: {
        ...profileFor('claude-code', model.url),
        tools: { agents: true },
        hooks: { after: ['echo No linter.; exit 3'] },
      },
      load: loadAgent(),
      account: { ...base, environment: far.places.user },
    };
    const settings = { 'hitch.profiles': profiles, 'workbench.colorTheme': 'Dark Modern' };
    ui = await openHitch({ folder: sandbox.workspace, env: { ...sandbox.env, ...far.env }, settings });
    await ui.openChat();
    await ui.runCommand('Hitch: Show Changes');
  });
  beforeEach(({ task }) => onTestFailed(() => ui.shot(`failed-${task.name.replace(/\W+/g, '-').slice(0, 40)}`)));
  afterAll(async () => {
    await ui?.close();
    await Promise.all([model?.close(), sandbox?.dispose(), far?.close()]);
  });

  it('has Claude Code in a container delegate to Codex on a host, wait paused, and bring the work to review', async () => {
    const call = (tool, input) => claude.mcp('hitch', tool, input);
    const goOn = Promise.withResolvers();
    model.script('Get help', [
      ...call('delegate', { profile: 'remote', task: 'Sign the file' }),
      ...call('set_status', { text: 'step 1 of 2' }),
      ...call('wait', { agents: ['agent-1'] }),
      { text: 'Codex is on it.' },
    ]);
    model.script('Sign the file', [
      () => goOn.promise.then(() => ({ tool: tools.codex.shell('id -un > a.txt') })),
      { text: 'Signed.' },
    ]);
    model.script('Your wait is over', [...call('collect', { agent: 'agent-1' }), { text: 'All done.' }]);
    await ui.send('Get help');
    await ui.chat.getByText('Waiting for agent-1 · step 1 of 2').waitFor();
    await eventually(() => ui.labels(ui.sessions())).toEqual([
      'Get help, waiting for agent-1 · step 1 of 2, boxed',
      'agent-1: Sign the file, working, remote, isolated',
    ]);
    expect(far.containers()).toEqual(['paused']);
    await ui.shot('delegation-waiting');
    goOn.resolve();
    await ui.sees('All done.');
    await ui.idle();
    expect(read('a.txt')).toBe('hitch-test\n');
    await ui.shot('delegation');
    await ui.button('Undo All').click();
    await eventually(() => read('a.txt')).toBe('old\n');
    await ui.reloadWindow();
    await eventually(far.containers).toEqual([]);
  });

  it('shows a child that asks after its parent has finished, and stops it from there', async () => {
    await choose('asking');
    model.script('Hand over', [
      ...claude.mcp('hitch', 'delegate', { profile: 'load', task: 'run ls' }),
      { text: 'Handed over.' },
    ]);
    await ui.send('Hand over');
    await ui.sees('agent-1 (load) has begun: run ls');
    await ui.idle();
    const status = ui.chat.locator('.status');
    await status.getByText('agent-1 needs your answer').waitFor();
    await ui.shot('delegation-asks');
    await status.getByText('Stop', { exact: true }).click();
    await status.getByText('agent-1').waitFor({ state: 'detached' });
  });

  it('makes a session isolated when its profile is on a host', async () => {
    await choose('remote');
    await ui.chat.getByRole('group', { name: 'Isolated session' }).waitFor();
  });

  it('warns that deleting a session loses the work that a lost connection has left on its host', async () => {
    await choose('remote');
    const never = Promise.withResolvers();
    model.script('Work there', [{ tool: tools.codex.shell('echo begun') }, () => never.promise]);
    await ui.send('Work there');
    await ui.sees('echo begun');
    far.dropConnections();
    await ui.sees('may still be on the host box');
    never.resolve({ text: 'Too late.' });
    await ui.idle();
    await ui.runCommand('Hitch: Delete Session...');
    const dialog = ui.page.locator('.monaco-dialog-box');
    expect(await dialog.innerText()).toContain('Work that is still on the host box will be lost.');
    await dialog.getByRole('button', { name: 'Cancel' }).click();
  });

  it('offers a copy to an account that cannot reach the folder', async () => {
    await ui.runCommand('Hitch: New Session');
    await choose('account');
    model.script('Who is it', [{ tool: claude.shell('id -un > who.txt') }, { text: 'Written.' }]);
    await ui.send('Who is it');
    await ui.sees('no permission');
    await ui.shot('environment-error');
    await ui.button('Run Isolated').click();
    await ui.sees('Written.');
    await ui.button('Keep All').click();
    await eventually(() => read('who.txt')).toBe('hitch-test\n');
  });
});
