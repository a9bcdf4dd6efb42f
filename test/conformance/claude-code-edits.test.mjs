// The preview that the user approves must be the bytes that Claude Code then writes.
import { readFile } from 'node:fs/promises';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { ofType, sharedAgent } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';

const BOM = '\uFEFF';
const shared = sharedAgent(claudeCode);
let count = 0;
const edit = (old_string, new_string, replace_all = false) => ({ old_string, new_string, replace_all });

/** Each case is a file's text (null if absent) and the input of an Edit or a Write. */
async function compare(cases) {
  const { bench, agent } = await shared();
  for (const [before, input] of cases) {
    const index = count++;
    const file = await bench.file(`${index}.txt`, before ?? undefined);
    const change = { name: 'content' in input ? 'Write' : 'Edit', input: { file_path: file, ...input } };
    const calls = before === null ? [change] : [claudeCode.tools.read(file), change];
    bench.model.script(
      `case ${index}.`,
      calls.map((tool) => ({ tool })),
    );
    const { events, tools } = await agent.turn(`case ${index}.`);
    const label = JSON.stringify([before, input]);
    expect(tools.at(-1).status, label).toBe('completed');
    const preview = ofType(events, 'approval')[0].action.edits[0].apply(before);
    expect.soft(JSON.stringify(preview), label).toBe(JSON.stringify(await readFile(file, 'utf8')));
  }
}

it('previews line endings', () =>
  compare([
    ['a\r\nb\r\nc\r\n', edit('a\nb', 'x\ny\nz')],
    ['a\r\nb\r\n', edit('b', 'x\r\ny')],
    ['a\r\nb', edit('b', 'x\ny')],
    ['a\nb\n', edit('b', 'x\r\ny')],
    ['a\rb\r\n', edit('a', 'x')],
    ['a\r\nb\r\n', { content: 'x\ny\n' }],
    ['a\r\nb\r\nc\nd\r\ne\r\n', edit('a', 'x\ny')],
    ['a\r\nb\r\nc\nd\r\ne\r\n', edit('b\nc\nd', 'x\ny\nz')],
    ['a\r\nb\r\nc\nd\r\ne\r\n', edit('c', 'c\nq')],
    ['a\nb\nc\r\nd\ne\n', edit('b\nc\nd', 'x\nc\nz')],
  ]));

it('previews a BOM', () =>
  compare([
    [`${BOM}a\r\nb\r\n`, edit('a', 'x\ny')],
    [`${BOM}a\n`, edit('a\n', '')],
    [`${BOM}a\n`, { content: 'x\n' }],
    [`${BOM}a\n`, { content: `${BOM}x\n` }],
    [`${BOM}a\n`, { content: '' }],
  ]));

it('previews curly quotes', () =>
  compare([
    ['say “hi” it’s\n', edit('say "hi" it\'s', 'say "yo" ("a") it\'s \'b\' x="c" —"d" dogs\' {"e"} [\'f\']')],
    ['say “hi”\n', edit('"hi"', '"yo" it\'s')],
    ['it’s\n', edit("it's", '"it" isn\'t')],
    ['say "hi"\n', edit('“hi”', '“yo” "k"')],
    ['“a” "a"\n', edit('"a"', '"b"', true)],
    ['“a” “a” ”a“\n', edit('"a"', '"b"', true)],
  ]));

it('previews replacements, deletions and new files', () =>
  compare([
    ['a a a\n', edit('a', '$& $1 $$', true)],
    ['a b\n', edit('a', '$& $`')],
    ['a\nb\n', edit('b', 'x  \ny\t')],
    ['a\nxb\nc\n', edit('b', '')],
    ['b\nb c\nb\n', edit('b', '', true)],
    ['a\nb\n\nc\n', edit('b\n', '')],
    [null, edit('', 'new\n')],
    ['\r\n', edit('', 'new\nx')],
    [null, { content: 'x  \r\ny  \n' }],
  ]));

it('previews random edits of files with mixed line endings', async () => {
  const ending = fc.constantFrom('\r\n', '\r\n', '\n');
  const shape = fc.record({
    endings: fc.array(ending, { minLength: 6, maxLength: 9 }),
    from: fc.nat(3),
    count: fc.integer({ min: 1, max: 3 }),
    fates: fc.array(fc.constantFrom('keep', 'drop', 'change', 'before', 'after'), { minLength: 3, maxLength: 3 }),
  });
  const cases = (await fc.sample(shape, { seed: 7, numRuns: 30 })).map(({ endings, from, count, fates }) => {
    const lines = endings.map((_, index) => `line${index}`);
    const old = lines.slice(from, from + count);
    const next = old.flatMap((line, index) => {
      const other = `new${index}`;
      return { keep: line, drop: [], change: other, before: [other, line], after: [line, other] }[fates[index]];
    });
    return [lines.map((line, index) => line + endings[index]).join(''), edit(old.join('\n'), next.join('\n'))];
  });
  return compare(cases.filter(([, input]) => input.old_string !== input.new_string));
});

it("leaves the user's version to its own tools where they can write it, so that it need not read again", async () => {
  const { bench, agent } = await shared();
  const { tools } = claudeCode;
  const file = await bench.file('a.txt', `${BOM}one\r\ntwo\r\n`);
  const calls = [tools.read(file), tools.edit(file, 'two', '2'), tools.write(file, '3'), tools.edit(file, 'b', 'c')];
  bench.model.script(
    'amend it',
    calls.map((tool) => ({ tool })),
  );
  const contents = [`${BOM}one\r\n$&\r\n`, `${BOM}a\nb`];
  const onApproval = () => ({ allow: true, content: contents.shift() });
  await agent.turn('amend it', { onApproval });

  expect(await readFile(file, 'utf8')).toBe(`${BOM}a\nc`);
  const results = bench
    .lastRequest()
    .messages.filter(({ role }) => role === 'tool')
    .slice(-4);
  expect(results.map(({ text }) => /user modified/i.test(text))).toEqual([false, true, true, false]);
});
