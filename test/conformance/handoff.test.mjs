// One conversation passed between the real CLIs.
import { expect, it, onTestFinished } from 'vitest';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { createWindow, rows } from '../support/window.mjs';
import { DRIVERS } from './drivers/index.mjs';

async function setUp() {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const window = createWindow({ file: '' });
  for (const id of Object.keys(DRIVERS)) window.profiles[id] = profileFor(id, model.url);
  window.env = sandbox.env;
  const lastRequest = () => model.requests.findLast(({ tools }) => tools.length > 0);
  return { model, window, lastRequest };
}

it('goes round all harnesses twice: each gets a brief, and then resumes and gets only what it missed', async () => {
  const { window, lastRequest } = await setUp();
  const session = await window.start();
  const prompts = [];
  for (const round of [1, 2]) {
    for (const id of Object.keys(DRIVERS)) {
      const prompt = `words-${round}-for-${id}.`;
      prompts.push(prompt);
      session.configure({ profile: id });
      expect(await session.send(prompt)).toMatchObject({ status: 'completed', profile: id });
      const { messages } = lastRequest();
      const heard = messages.flatMap(
        ({ role, text }) => (role === 'user' && text.match(/words-\d-for-[\w-]+\./g)) || [],
      );
      expect(heard, id).toEqual(prompts);
      expect(
        messages.filter(({ role }) => role === 'assistant'),
        id,
      ).toHaveLength(round - 1);
    }
  }
  expect(rows(session, 'notice').filter(({ text }) => text.includes('summary'))).toEqual([]);
});

it("shows Claude Code's own retries, and goes on with Codex after 30 s of them", async () => {
  const { model, window, lastRequest } = await setUp();
  window.profiles['claude-code'].fallback = ['codex'];
  let first;
  model.script('the task', [
    ({ api }) => (api.startsWith('anthropic') ? ((first ??= Date.now()), { limit: {} }) : { text: 'Done.' }),
  ]);
  const session = await window.start({ profile: 'claude-code' });
  let switched;
  session.journal.patched.on(
    (patches) => patches.some(({ item }) => item?.kind === 'handoff') && (switched = Date.now()),
  );
  expect(await session.send('the task')).toMatchObject({ status: 'completed', profile: 'codex', text: 'Done.' });
  expect(switched - first).toBeGreaterThanOrEqual(30_000);
  expect(switched - first).toBeLessThan(60_000);
  expect([rows(session, 'notice')[0].text, lastRequest().prompt]).toEqual([
    expect.stringMatching(/^Trying again/),
    'the task',
  ]);
});
