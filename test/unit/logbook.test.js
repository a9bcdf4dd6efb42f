import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { forEphemeral } from '../../src/core/log';
import { KEPT_MESSAGES, KEPT_PROBLEMS, Logbook } from '../../src/core/logbook';
import { MAX_OUTLINE } from '../../src/core/outline';
import { Redactor } from '../../src/core/redact';

const SECRET = 'sk-Zq81"Xw7Yv6Uu5Tt4';
const LEVELS = ['trace', 'debug', 'info', 'warn', 'error'];

function setUp() {
  const lines = [];
  const redactor = new Redactor();
  redactor.add(SECRET);
  const channel = Object.fromEntries(LEVELS.map((level) => [level, (text) => lines.push(`${level} ${text}`)]));
  const book = new Logbook(channel, redactor);
  const all = () => [...lines, ...Object.values(book.recent()).flat()].join('\n');
  return { lines, channel, book, log: book.log, all, receive: (message) => book.log.wire('A', 'received', message) };
}

it('writes each line at its level with secrets masked, and messages at trace', () => {
  const { lines, log, book } = setUp();
  for (const level of LEVELS) log[level](`key ${SECRET}`);
  log.wire('Codex (7)', 'sent', { method: 'turn/start', text: `use ${SECRET} here` });
  expect(lines).toEqual([
    ...LEVELS.map((level) => `${level} key [redacted]`),
    'trace to Codex (7): {"method":"turn/start","text":"use [redacted] here"}',
  ]);
  expect(book.recent().problems.map((line) => line.slice(25))).toEqual([
    '[warn] key [redacted]',
    '[error] key [redacted]',
  ]);
});

it('shows no part of a secret, wherever a long text is cut or its sender breaks off', () => {
  const { receive, log, all } = setUp();
  for (let at = 0; at < MAX_OUTLINE + 50; at++) {
    receive({ text: `${'.'.repeat(at % 400)}${SECRET}...` });
    receive({ [`${'.'.repeat(at % 400)}${SECRET}`]: 1 });
    receive({ output: SECRET.slice(0, at % SECRET.length) });
  }
  log.warn(`${'.'.repeat(MAX_OUTLINE - 10)}${SECRET}`);
  expect(all()).not.toContain(SECRET.slice(0, 6));
});

it.each([
  ['Claude Code', (text) => ({ type: 'stream_event', event: { type: 'content_block_delta', delta: { text } } })],
  ['Codex', (delta) => ({ method: 'item/commandExecution/outputDelta', params: { delta } })],
  ['opencode', (delta) => ({ type: 'message.part.delta', properties: { delta } })],
  ['Pi', (delta) => ({ type: 'message_update', assistantMessageEvent: { type: 'text_delta', delta } })],
  ['ACP', (text) => ({ params: { update: { sessionUpdate: 'agent_message_chunk', content: { text } } } })],
])('keeps no text of what %s streams, and one entry for the whole run', (_, piece) => {
  const { receive, book, all } = setUp();
  receive({ method: 'before' });
  for (let count = 0; count < 1000; count++) receive(piece('Zq8'));
  expect(all()).not.toContain('Zq8');
  expect(book.recent().messages).toEqual([
    expect.stringContaining('before'),
    expect.stringMatching(/\[3 characters\].* \(and 999 more like it\)$/),
  ]);
});

it('masks what looks like a credential although it was never told of it', () => {
  const { receive, all } = setUp();
  receive({
    providers: [{ key: 'hush1', options: { apiKey: 'hush2', baseURL: 'https://me:hush3@host/v1?key=hush4' } }],
    account: { email: 'hush5', tokenSource: 'claude.ai', inputTokens: 12 },
    servers: [{ env: [{ name: 'DB', value: 'hush6' }], http_headers: { 'X-Team': 'hush7' } }],
  });
  expect(all()).not.toContain('hush');
  for (const kept of ['@host/v1?key=', 'claude.ai', '"inputTokens":12', '"DB"', 'X-Team'])
    expect(all()).toContain(kept);
});

it('stays bounded, whatever comes and however much', async () => {
  const { receive, log, book } = setUp();
  const deep = JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`);
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [index, 'x'.repeat(500)]));
  for (const message of [undefined, deep, wide, Array(100_000).fill('x'), { text: 'x'.repeat(2 ** 24) }])
    receive(message);
  expect(book.recent().messages.at(-1)).toContain(`[${2 ** 24} characters]`);
  const isShort = (line) => line.length < MAX_OUTLINE + 100;
  expect(book.recent().messages.every(isShort)).toBe(true);
  await fc.assert(
    fc.asyncProperty(fc.jsonValue(), async (message) => receive(message)),
    { seed: 6, numRuns: 500 },
  );
  for (let count = 0; count < 500; count++) log.error(`${count} ${'x'.repeat(9000)}`);
  const { messages, problems } = book.recent();
  expect([messages.length, problems.length]).toEqual([KEPT_MESSAGES, KEPT_PROBLEMS]);
  expect([...messages, ...problems].every(isShort)).toBe(true);
  expect(problems.at(-1)).toContain('[error] 499 ');
});

it('goes on once the channel is closed, and takes no message of an ephemeral session', () => {
  const { channel, log, book } = setUp();
  channel.warn = () => {
    throw new Error('Channel has been closed');
  };
  forEphemeral(log).warn('late');
  forEphemeral(log).wire?.('A', 'sent', { text: 'private' });
  expect(book.recent()).toEqual({ messages: [], problems: [expect.stringContaining('late')] });
});
