// A whole session on a real CLI: what the model is sent after a rewind, a Redo and a fork.
import { expect, it, onTestFinished } from 'vitest';
import { fork as forkOf } from '../../src/sessions/fork';
import { redo, rewind } from '../../src/sessions/rewind';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { createWindow, rows } from '../support/window.mjs';
import { wordsSent } from './scenarios/forks.mjs';

it.each(['claude-code', 'opencode'])('%s forgets a rewound turn, and has it again after Redo', async (harness) => {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const window = createWindow({}, { real: profileFor(harness, model.url) });
  window.env = sandbox.env;
  const { project } = window;
  const lastRequest = () => model.requests.findLast((request) => request.tools.length > 0);

  /** Resolves to the turns that the model was sent. */
  async function say(session, word, steps = []) {
    model.script(`asked-${word}`, [...steps, { text: `answered-${word}` }]);
    expect(await session.send(`asked-${word}`)).toMatchObject({ status: 'completed', text: `answered-${word}` });
    // The harness's own history, and not a summary by Hitch.
    expect(JSON.stringify(lastRequest().messages)).not.toContain('hitch-context');
    return wordsSent({ lastRequest });
  }

  const first = await window.start({ profile: 'real' });
  await say(first, 'ant');
  await say(first, 'bee', [{ tool: tools[harness].write(project.path('bee.txt'), 'bee\n') }]);
  const { op } = await rewind(first, rows(first, 'prompt')[1].turn, { files: true, conversation: true });
  expect(project.exists('bee.txt')).toBe(false);
  expect(await say(first, 'cat')).toBe('?ant !ant ?cat');

  const [session] = (await window.reload()).list();
  await redo(session, op, (own) => forkOf(window.sessions, own));
  expect(project.read('bee.txt')).toBe('bee\n');
  expect(await say(session, 'dog')).toBe('?ant !ant ?bee !bee ?dog');

  const [branch] = window.sessions.list();
  expect(await say(branch, 'eel')).toBe('?ant !ant ?cat !cat ?eel');
});
