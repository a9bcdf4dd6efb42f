import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { locate, promptOf } from '../../../src/sessions/comments';
import { createWindow } from '../../support/window.mjs';

it.each([
  ['where it was', 1, ['b', 'c'], 'a b c', 1],
  ['moved down', 0, ['b', 'c'], 'x b x b c', 3],
  ['moved up, past the end', 9, ['a'], 'a b', 0],
  ['at the nearest of two places', 3, ['a'], 'a x x x a', 4],
  ['where it was, if its lines are gone', 1, ['z'], 'a b c', 1],
  ['at the end of a file that has shrunk', 9, ['z'], 'a b', 1],
  ['inside the file, if it quotes nothing', 9, [], 'a b', 1],
])('a comment is found %s', (_, line, quote, text, expected) => {
  expect(locate({ line, quote }, text.split(' ')).line).toBe(expected);
});

it('a comment whose lines or file are gone says so', () => {
  const comment = { path: '/p/a', line: 1, quote: ['two'], text: 'Why?' };
  const prompt = (lines) => promptOf([locate(comment, lines)], ['/p']);
  for (const lines of [['one', '2'], []]) expect(prompt(lines)).toContain('a:2 (these lines have since been changed');
  expect(prompt(['two'])).toContain('a:1\n');
});

it('comments become one prompt, in the order of files and lines', () => {
  const comments = [
    { path: '/p/b.md', line: 0, quote: ['```'], text: 'Which language?' },
    { path: '/p/a.ts', line: 9, quote: [''], text: 'Add a test' },
    { path: '/p/a.ts', line: 1, quote: ['one', 'two'], text: 'Rename\nboth' },
  ];
  expect(promptOf(comments, ['/p'])).toBe(
    'Please address my review comments.\n\na.ts:2-3\n```\none\ntwo\n```\nRename\nboth\n\n' +
      'a.ts:10\nAdd a test\n\nb.md:1\n````\n```\n````\nWhich language?',
  );
  const long = promptOf([{ path: '/p/a', line: 0, quote: Array(500).fill('x'), text: 'Shorten' }], ['/p']);
  expect(long).toMatch(/comment\.\n\na:1-500\n```\n(x\n){20}…\n```\nShorten$/);
});

it('comments survive a reload without a secret that they quote, and are still found', async () => {
  const secret = 'dummy-value-of-mine';
  const window = createWindow({}, { keyed: { env: { KEY: { env: 'MINE' } } } });
  window.env.MINE = secret;
  await (await window.start({ profile: 'keyed' })).send('echo');
  // No turn has looked the secret up in this window.
  const [session] = (await window.reload()).list();
  const line = `key = "${secret}";`;
  session.setComments([{ path: window.project.path('a'), line: 0, quote: [line], text: 'Remove this' }]);
  expect(readFileSync(join(session.dir, 'journal.jsonl'), 'utf8')).not.toContain(secret);

  const [again] = (await window.reload()).list();
  expect(again.summary.comments).toBe(1);
  expect(locate(again.journal.transcript.comments[0], ['new', line]).line).toBe(1);
  again.setComments([]);
  expect((await window.reload()).list()[0].journal.transcript.comments).toEqual([]);
});
