import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { Redactor } from '../../../src/core/redact';
import { Transcript } from '../../../src/core/transcript';
import { toMarkdown } from '../../../src/sessions/export';
import { toJson } from '../../../src/sessions/export-json';

const root = resolve('/project');
const path = join(root, 'a.ts');
const diff = { path, added: 1, removed: 1, line: 3, lines: ['-old', '+new'] };
const lines = { kind: 'lines', path, from: 3, to: 4, text: 'let a = `b`;' };
const image = { kind: 'image', name: 'shot.png', mimeType: 'image/png', bytes: 68 };

const transcript = new Transcript();
for (const record of [
  { type: 'created', at: 0, folders: [root] },
  { type: 'settings', settings: { profile: 'work' } },
  {
    type: 'turn-start',
    turn: '1',
    at: 0,
    profile: 'work',
    prompt: 'Fix it',
    attachments: [lines, { ...image, id: 'x' }],
  },
  { type: 'tool-start', id: 'e', call: { kind: 'edit', title: 'Edit', paths: [path] } },
  { type: 'tool-diffs', id: 'e', diffs: [diff] },
  { type: 'tool-end', id: 'e', status: 'completed' },
  { type: 'steer', text: 'And test it', attachments: [{ kind: 'problems' }] },
  { type: 'tool-start', id: 'r', call: { kind: 'command', title: 'Run', subject: 'env' } },
  { type: 'tool-end', id: 'r', status: 'completed', output: '\x1b[32m```\x1b[0m sk-0123\x1b[1m456789', exitCode: 0 },
  { type: 'text', id: 't', delta: 'Done.' },
  { type: 'usage', usage: { input: 5 } },
  { type: 'turn-end', at: 1000, status: 'completed' },
  { type: 'turn-start', turn: '2', at: 1000, profile: 'work', prompt: 'Regretted' },
  { type: 'turn-end', at: 2000, status: 'stopped' },
  { type: 'rewind', op: 'r', at: 3000, turn: '2', conversation: true, files: 0 },
]) {
  transcript.apply(record);
}

it('writes attachments, steering messages and small diffs into Markdown, without colour codes', () => {
  const markdown = toMarkdown(transcript);
  for (const part of [
    '## You\n\nFix it\n\n*Attached:* a.ts:3-4\n\n```\nlet a = `b`;\n```\n\n*Attached:* shot.png (image/png, 68 bytes)',
    'a.ts (+1 −1)\n\n```diff\n-old\n+new\n```',
    "## You, during the turn\n\nAnd test it\n\n*Attached:* the editor's problems",
    '````\n``` sk-',
  ]) {
    expect(markdown).toContain(part);
  }
  expect(markdown).not.toContain('\x1b');
  expect(markdown).not.toContain('Regretted');
});

it('writes version 1 of the JSON format, and masks a secret even where a colour code splits it', () => {
  const redactor = new Redactor();
  redactor.add('sk-0123456789');
  const done = { kind: 'tool', status: 'completed' };
  expect(JSON.parse(toJson('id', transcript, redactor))).toEqual({
    format: 'hitch-session',
    version: 1,
    id: 'id',
    title: 'Fix it',
    folders: [root],
    createdAt: '1970-01-01T00:00:00.000Z',
    updatedAt: '1970-01-01T00:00:02.000Z',
    profile: 'work',
    usage: { input: 5 },
    items: [
      { kind: 'prompt', text: 'Fix it', attachments: [lines, image] },
      { ...done, tool: 'edit', title: 'Edit', paths: [path], output: '', diffs: [diff] },
      { kind: 'steer', text: 'And test it', attachments: [{ kind: 'problems' }] },
      { ...done, tool: 'command', title: 'Run', subject: 'env', output: '``` [redacted]', exitCode: 0 },
      { kind: 'text', text: 'Done.' },
      { kind: 'end', status: 'completed', profile: 'work', usage: { input: 5 }, durationMs: 1000 },
      { kind: 'rewound', turns: 1, files: 0 },
    ],
  });
});

it('tells of a hand-off, a limit and what was already changed, in both formats', () => {
  const resetsAt = '2026-01-05T17:30:00.000Z';
  const handoff = { kind: 'handoff', from: 'work', to: 'spare', why: 'work is at its limit.' };
  const error = { kind: 'rate-limited', message: 'No more today.', resetsAt: Date.parse(resetsAt) };
  const changed = { count: 3, paths: [path] };
  const limited = new Transcript();
  limited.apply({ type: 'created', at: 0, folders: [root] });
  limited.items.push(handoff, { kind: 'end', end: { status: 'failed', error }, profile: 'spare', changed });
  expect(toMarkdown(limited)).toContain(
    [
      '### Switched from work to spare',
      '> work is at its limit.',
      '> No more today.',
      `The limit resets at ${resetsAt}.`,
      'Already changed 3 files: a.ts and 2 more.',
    ].join('\n\n'),
  );
  expect(JSON.parse(toJson('id', limited, new Redactor())).items).toMatchObject([
    handoff,
    { status: 'failed', error: { ...error, resetsAt }, changed },
  ]);
});
