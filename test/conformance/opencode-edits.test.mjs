// Previews are worked out by Hitch, so each is held against the bytes that the real opencode then writes.
import { readFileSync, existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { createBench } from './bench.mjs';
import { opencode } from './drivers/opencode.mjs';

const BOM = '\uFEFF';
const read = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : null);

const edit = (oldString, newString, more) => (filePath) => ({
  name: 'edit',
  input: { filePath, oldString, newString, ...more },
});
const write = (content) => (filePath) => opencode.tools.write(filePath, content);
const patch = (sections) => (file) => ({
  name: 'apply_patch',
  input: { patchText: `*** Begin Patch\n${sections.replaceAll('FILE', file)}\n*** End Patch` },
});

/** Runs the cases, each `[before, call, after]`, as parallel calls of one turn. */
async function expectPreviews(cases, profile) {
  const bench = await createBench(opencode);
  const calls = [];
  for (const [name, [before, call]] of Object.entries(cases)) {
    await bench.file(name, before ?? undefined);
    calls.push(call(name));
  }
  bench.model.script('edit them', [{ tool: calls }]);
  const previews = new Map();
  const onApproval = ({ action }) => {
    for (const { path, apply } of action.edits) previews.set(path, apply(read(path)));
    return { allow: true };
  };
  const { end } = await (await bench.start(profile)).turn('edit them', { onApproval });

  expect(end.status).toBe('completed');
  for (const [name, [, , after]] of Object.entries(cases)) {
    const file = await bench.file(name);
    expect.soft({ preview: previews.get(file), disk: read(file) }, name).toEqual({ preview: after, disk: after });
  }
  return { bench, previews };
}

it('previews the bytes of edit and write', async () => {
  const body = 'function f() {\n  const total = price * count;\n  return total;\n}\n';
  await expectPreviews({
    indented: ['    a\n    b\n', edit('b', 'c'), '    a\n    c\n'],
    crlf: ['a\r\nb\r\nc\r\n', edit('a\nb', 'x\ny\nz'), 'x\r\ny\r\nz\r\nc\r\n'],
    'crlf-in-the-call': ['a\nb\n', edit('a\r\nb', 'x\r\ny'), 'x\ny\n'],
    'mixed-endings': ['a\r\nb\nc\n', edit('b\nc', 'x\ny'), 'a\r\nx\r\ny\n'],
    bom: [`${BOM}a\nb`, edit('a', 'x'), `${BOM}x\nb`],
    dollar: ['a\n', edit('a', '$& $$'), '$& $$\n'],
    all: ['a a\na\n', edit('a', '[$&]', { replaceAll: true }), '[a] [a]\n[a]\n'],
    created: [null, edit('', 'new\r\n'), 'new\r\n'],
    'wrong-indent': ['\tif (a)\n\t\tb();\n', edit('if (a)\n  b();', 'c();'), 'c();\n'],
    'whole-line-of-two': ['xa\n a \n', edit('a', 'b'), 'xa\nb\n'],
    'wrong-middle': [body, edit(body.replace('count', 'counts').trim(), 'gone'), 'gone\n'],
    'wrong-spacing': ['let a  =  1; // one\n', edit('a = 1', 'b = 2'), 'let b = 2; // one\n'],
    escaped: ['say "hi"\n', edit('\\"hi\\"', 'bye'), 'say bye\n'],
    padded: ['xa\nby\n', edit(' a\nb ', '-'), 'x-y\n'],
    'written-over-crlf': ['a\r\n', write('b\n'), 'b\n'],
    'written-over-bom': [`${BOM}a\n`, write('b\n'), `${BOM}b\n`],
    'written-with-bom': [`${BOM}a\n`, write(`${BOM}b\n`), `${BOM}b\n`],
  });
});

it('previews the bytes of apply_patch', async () => {
  const update = (hunks) => patch(`*** Update File: FILE\n${hunks}`);
  const { bench, previews } = await expectPreviews(
    {
      added: [null, patch('*** Add File: FILE\n+a\n+b'), 'a\nb\n'],
      deleted: ['a\n', patch('*** Delete File: FILE'), null],
      'two-hunks': ['a\nb\nc\nd\n', update('@@\n-a\n+x\n+y\n@@\n c\n-d'), 'x\ny\nb\nc\n'],
      anchored: ['f\nx\ng\nx\n', update('@@ g\n-x\n+y'), 'f\nx\ng\ny\n'],
      appended: ['a', update('@@\n+b'), 'a\nb\n'],
      crlf: [`${BOM}a\r\nb\r\nc\r\n`, update('@@\n a\n-b\n+x'), `${BOM}a\nx\nc\r\n`],
      quotes: ['  say \u201Chi\u201D\n', update('@@\n-say "hi"\n+bye'), 'bye\n'],
      moved: ['a\n', update('*** Move to: target\n@@\n-a\n+b'), null],
    },
    { model: 'gpt-5' },
  );
  expect([...previews]).toContainEqual([await bench.file('target'), undefined]);
});
