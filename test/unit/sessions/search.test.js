import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Redactor } from '../../../src/core/redact';
import { SessionSearch } from '../../../src/sessions/search';
import { createProject } from '../../support/project.mjs';
import { createWindow } from '../../support/window.mjs';

const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const text = (delta, id = 'a') => ({ type: 'text', id, delta });
const turn = (prompt, ...records) => [
  { type: 'turn-start', turn: prompt, at: 1, profile: 'load', prompt },
  ...records,
  { type: 'turn-end', at: 2, status: 'completed' },
];

/** Stores sessions with these records. Search needs nothing of a session but its folder. */
function store(...journals) {
  const { base, root } = createProject();
  return journals.map((records, index) => {
    const dir = join(base, `session-${index}`);
    mkdirSync(dir);
    const head = [
      { format: 'hitch-journal', version: 1 },
      { type: 'created', at: 1, folders: [root] },
    ];
    writeFileSync(join(dir, 'journal.jsonl'), lines([...head, ...records]));
    return { dir, index };
  });
}

const append = ({ dir }, more) => appendFileSync(join(dir, 'journal.jsonl'), more);

async function find(
  sessions,
  query,
  search = new SessionSearch(new Redactor()),
  signal = new AbortController().signal,
) {
  const found = [];
  for await (const { session, hit, problem } of search.find(sessions, query, signal)) {
    found.push({ index: session.index, ...hit, problem });
  }
  return found;
}

it('finds words in titles, prompts, steering messages, answers and tool calls', async () => {
  const call = { kind: 'command', title: 'Run', subject: 'make walrus' };
  const sessions = store([
    ...turn(
      'fix the parser',
      text('The Tokeniser was slow.'),
      { type: 'tool-start', id: 't', call },
      { type: 'tool-end', id: 't', status: 'completed', output: 'ze\x1b[31mbra\x1b[0m passed' },
      { type: 'steer', text: 'mind the ÄRGER' },
    ),
    { type: 'title', title: 'Monday' },
  ]);
  const hit = async (query) => (await find(sessions, query))[0];
  expect(await hit('monday')).toMatchObject({ place: 'title', row: undefined });
  expect(await hit('PARSER')).toMatchObject({ place: 'prompt', row: 0, match: 'parser' });
  expect(await hit('tokeniser')).toMatchObject({ place: 'answer', row: 1, snippet: 'The Tokeniser was slow.' });
  expect(await hit('walrus')).toMatchObject({ place: 'tool call', row: 2 });
  expect(await hit('zebra')).toMatchObject({ snippet: 'Run make walrus zebra passed' });
  expect(await hit('ärger')).toMatchObject({ place: 'prompt', row: 3 });
  expect(await hit('delta')).toBeUndefined();
});

it('joins a word that was streamed in pieces, and cuts a snippet around it', async () => {
  const pieces = [text(`${'x '.repeat(500)}mar`), text('other', 'b'), text('ma'), text(`lade${' y'.repeat(500)}`)];
  const [{ snippet }] = await find(store(turn('go', ...pieces)), 'marmalade');
  expect(snippet).toMatch(/^…[x ]{1,40}marmalade[y ]{1,120}…$/);
});

it('needs every word, prefers the phrase, and takes signs as they are', async () => {
  const sessions = store(turn('red apples', text('a red\nfox, f(x[0]')), turn('fox', text('red')), turn('red'));
  expect(await find(sessions, ' red  fox ')).toMatchObject([
    { index: 0, row: 1, match: 'red\nfox' },
    { index: 1, match: 'red' },
  ]);
  expect(await find(sessions, 'f(x[0')).toHaveLength(1);
  expect(await find(sessions, '.*')).toEqual([]);
});

it('leaves out what was rewound, until Redo brings it back', async () => {
  const rewind = { type: 'rewind', op: 'r', at: 3, turn: 'second', conversation: true, files: 0 };
  const sessions = store([...turn('first', text('kept')), ...turn('second', text('dropped')), rewind]);
  const search = new SessionSearch(new Redactor());
  expect(await find(sessions, 'dropped', search)).toEqual([]);
  expect(await find(sessions, 'kept', search)).toHaveLength(1);
  append(sessions[0], lines([{ type: 'unrewind', op: 'r' }]));
  expect(await find(sessions, 'dropped', search)).toHaveLength(1);
});

it('names a damaged, newer or missing journal, and searches on', async () => {
  const sessions = store(...Array(4).fill(turn('needle')));
  append(sessions[0], '{"type":"te\n');
  append(sessions[1], lines([{ format: 'hitch-journal', version: 99 }]));
  sessions[2].dir += '-gone';
  const found = await find(sessions, 'needle');
  expect(found.map(({ match, problem }) => [match, problem])).toEqual([
    ['needle', expect.stringContaining('is damaged')],
    [undefined, expect.stringContaining('newer version of Hitch')],
    [undefined, expect.stringContaining('ENOENT')],
    ['needle', undefined],
  ]);
});

it('neither shows nor finds a secret that became known later', async () => {
  const redactor = new Redactor();
  redactor.add('sk-0123456789');
  const [sessions, search] = [store(turn('go', text('the key sk-0123456789'))), new SessionSearch(redactor)];
  expect(await find(sessions, 'key', search)).toMatchObject([{ snippet: 'the key [redacted]' }]);
  expect(await find(sessions, 'sk-0123', search)).toEqual([]);
});

it("finds an agent's answer after a reload, and nothing of an ephemeral session", async () => {
  const window = createWindow();
  await (await window.start()).send('stream 20');
  const sessions = await window.reload();
  const { root } = window.project;
  sessions.create({ home: root, folders: [root], settings: { profile: 'load' }, ephemeral: true }).rename('cursor');
  expect(await find(sessions.list(), 'cursor')).toMatchObject([{ place: 'answer', problem: undefined }]);
});

it('stays responsive over 1,000 sessions and one of 40 MB, keeps a bounded part, and can be stopped', async () => {
  const small = Array.from({ length: 1000 }, (_, i) => turn(`prompt ${i}`, text(`answer ${i}.`)));
  const filler = Array.from({ length: 20_000 }, (_, i) => text('lorem ipsum '.repeat(170), `t${i}`));
  const sessions = store(turn('huge', ...filler, text('the last quokka', 'z')), ...small);
  const search = new SessionSearch(new Redactor());

  // Processor time, so that a busy machine does not count as a blocked event loop.
  const spent = () => process.cpuUsage().user / 1000;
  const start = spent();
  let [last, longest] = [start, 0];
  const tick = () => ([longest, last] = [Math.max(longest, spent() - last), spent()]);
  const timer = setInterval(tick, 1);
  const found = await find(sessions, 'quokka', search);
  clearInterval(timer);
  tick();
  expect(found).toMatchObject([{ index: 0, row: 20_001 }]);
  expect(longest).toBeLessThan(Math.max(150, (last - start) / 3));
  expect(search.kept).toBeLessThan(100_000);
  expect(await find(sessions, 'answer 999.', search)).toMatchObject([{ index: 1000 }]);

  await expect(find(sessions, 'lorem', search, AbortSignal.timeout(1))).rejects.toThrow(/abort/);
});
