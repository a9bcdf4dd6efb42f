// The log knows a streamed piece by its name, which each CLI chooses for itself.
import { expect, it, onTestFinished } from 'vitest';
import { Logbook } from '../../src/core/logbook';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor, TEST_KEY } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { createWindow } from '../support/window.mjs';

/** Its end is in letters that nothing else has, so that any piece of it can be found. */
const SECRET = 'token-ЖЗИЙКЛФЦЧШЩЮЯ';

it.each(Object.keys(tools))('logs the messages of %s, and no piece of a secret that it streams', async (harness) => {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const window = createWindow({}, { real: { ...profileFor(harness, model.url), env: { DB: { env: 'DB_PASS' } } } });
  window.env = { ...sandbox.env, DB_PASS: SECRET };
  const { host } = await window.open();
  const lines = [];
  const book = new Logbook({ trace: (line) => lines.push(line) }, host.redactor);
  host.log.wire = book.log.wire;
  const pieces = ['It is ', ...SECRET, ', they say.'];
  model.script('my question', [{ thinking: pieces, text: pieces, delayMs: 5 }]);

  const session = await window.start({ profile: 'real' });
  expect(await session.send('my question')).toMatchObject({ status: 'completed' });
  await window.sessions.shutDown();
  expect(lines.filter((line) => /[ЖЗИЙКЛФЦЧШЩЮЯ]/.test(line) || line.includes(TEST_KEY))).toEqual([]);
  expect(lines).toContainEqual(expect.stringMatching(/^from .*\[\d+ characters\]/));
  expect(book.recent().messages).toContainEqual(expect.stringMatching(/ to .*my question/));
});
