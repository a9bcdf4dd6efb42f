import { expect, it } from 'vitest';
import { glimpseOf } from '../../../src/sessions/glimpse';
import { createWindow } from '../../support/window.mjs';

it('gives the last turns of a long session as the chat will show them, and nothing where it cannot know', async () => {
  const session = await createWindow().start();
  await session.send('say short');
  expect(glimpseOf(session.dir)).toBeUndefined();

  for (const prompt of ['paragraph 2100', 'tools 3', 'say last']) await session.send(prompt);
  const { items, turns } = session.journal.transcript;
  expect(glimpseOf(session.dir)).toEqual(items.slice(items.findIndex(({ text }) => text === 'tools 3')));

  session.journal.add({ type: 'rewind', op: 'op', at: 1, files: 0, conversation: true, turn: turns.at(-1).id });
  expect(glimpseOf(session.dir)).toBeUndefined();
});
