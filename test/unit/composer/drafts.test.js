// What the composer remembers: drafts, and earlier prompts.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Redactor } from '../../../src/core/redact';
import { Drafts } from '../../../src/editor/composer/drafts';
import { History } from '../../../src/editor/composer/history';
import { createProject } from '../../support/project.mjs';
import { createWindow } from '../../support/window.mjs';

function setUp() {
  const folder = join(createProject().base, 'drafts');
  const sessions = new Map([
    ['old', { isDraft: false }],
    ['new', { isDraft: true }],
  ]);
  const warnings = [];
  const host = { redactor: new Redactor(), log: { warn: (line) => warnings.push(line) } };
  const open = (workspace = 'here', known = sessions) => new Drafts(folder, workspace, host, known);
  return { folder, sessions, host, warnings, open };
}

it('keeps a draft over a reload, without known secrets, until its session is deleted', async () => {
  const { folder, sessions, host, warnings, open } = setUp();
  host.redactor.add('dummy-key-1234');
  const attachments = [{ kind: 'paste', id: 'bytes' }];
  const first = open();
  for (const text of ['u', 'use', 'use dummy-key-1234']) first.set('old', { text, attachments });
  await first.written();
  expect(readFileSync(join(folder, 'old.json'), 'utf8')).not.toContain('dummy-key');
  writeFileSync(join(folder, 'torn.json'), '{"text');

  const elsewhere = open('elsewhere', new Map());
  expect(elsewhere.used()).toEqual(new Set(['bytes']));
  const second = open();
  expect(second.get('old')).toEqual({ text: 'use [redacted]', attachments });
  expect(warnings[0]).toContain('torn.json');
  sessions.delete('old');
  second.follow();
  await second.written();
  expect(readdirSync(folder)).toEqual(['torn.json']);
});

it('passes the text of a new chat that is gone to one new chat of the same workspace', async () => {
  const { sessions, open } = setUp();
  const first = open();
  first.set('new', { text: 'unsent' });
  for (const id of ['next', 'third']) sessions.set(id, { isDraft: true });
  expect(first.adopt('next')).toBeUndefined();
  await first.written();

  sessions.delete('new');
  expect(open('elsewhere').adopt('next')).toBeUndefined();
  const second = open();
  expect(['old', 'next', 'third'].map((id) => second.adopt(id)?.text)).toEqual([undefined, 'unsent', undefined]);
  await second.written();
});

it('recalls this session’s prompts first, then those of the others that still exist, each once', async () => {
  const window = createWindow();
  const [one, two] = [await window.start(), await window.start()];
  for (const word of ['a', 'b']) await one.send(`say ${word}`);
  for (const word of ['a', 'c']) await two.send(`say ${word}`);
  const history = new History();
  expect(await history.prompts(one, window.sessions.list())).toEqual(['say b', 'say a', 'say c']);
  await window.sessions.delete(two);
  expect(await history.prompts(undefined, window.sessions.list())).toEqual(['say b', 'say a']);
});
