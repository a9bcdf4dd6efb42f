// An agent that writes as it starts, before it has a prompt.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { createSandbox } from '../support/sandbox.mjs';
import { eventually, loadAgent, openHitch } from '../support/ui.mjs';

it('lists what it wrote also if the user has left the new session, and Undo All spares that', async () => {
  const sandbox = await createSandbox();
  onTestFinished(() => sandbox.dispose());
  const [first, written] = [join(sandbox.root, 'first.cjs'), join(sandbox.workspace, 'started.txt')];
  const hang = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
  writeFileSync(first, `require('node:fs').writeFileSync('started.txt', 'started'); ${hang}`);
  const slow = loadAgent();
  slow.command.splice(1, 0, '--require', first);
  const settings = { 'hitch.profiles': { slow }, 'hitch.defaultProfile': 'slow' };
  const ui = await openHitch({ folder: sandbox.workspace, env: sandbox.env, settings });
  onTestFinished(() => ui.close());
  await ui.openChat();
  await ui.showChanges();

  await ui.message().pressSequentially('/');
  await eventually(() => existsSync(written)).toBe(true);
  await ui.runCommand('Hitch: New Session');
  await eventually(() => ui.labels(ui.changes())).toContainEqual(expect.stringMatching(/started\.txt.*author unknown/));
  await ui.sessions().first().click();
  await ui.sees('Files changed while the agent started');
  // Its draft is back, and with it the menu, which lies over the button.
  await eventually(() => ui.message().inputValue()).toBe('/');
  await ui.message().fill('');
  await ui.button('Undo All').click();
  await ui.page
    .getByText(/Left .*started\.txt.* alone/)
    .first()
    .waitFor();
  await ui.shot('start-up');
  expect(readFileSync(written, 'utf8')).toBe('started');
});
