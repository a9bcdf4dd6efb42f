// What is peculiar to opencode's tools. It takes seconds to start, so all of these share one process.
import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { joined, ofType, sharedAgent } from './bench.mjs';
import { opencode } from './drivers/opencode.mjs';
import { textsOf } from './scenarios/steps.mjs';

const { tools } = opencode;
const actions = (events) => ofType(events, 'approval').map(({ action }) => action);
const shared = sharedAgent(opencode);
const BOM = '\uFEFF';
const read = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : null);

const edit = (oldString, newString, more) => (filePath) => ({
  name: 'edit',
  input: { filePath, oldString, newString, ...more },
});
const write = (content) => (filePath) => tools.write(filePath, content);
const patch = (sections) => (file) => ({
  name: 'apply_patch',
  input: { patchText: `*** Begin Patch\n${sections.replaceAll('FILE', file)}\n*** End Patch` },
});

/**
 * Previews are worked out by Hitch, so each is held against the bytes that the real opencode then writes.
 * Runs the cases, each `[before, call, after]`, as parallel calls of one turn.
 */
async function expectPreviews(cases, model) {
  const { bench, agent } = await shared();
  if (model) await agent.connection.setModel(model);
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
  const { end } = await agent.turn('edit them', { onApproval });

  expect(end.status).toBe('completed');
  for (const [name, [, , after]] of Object.entries(cases)) {
    const file = await bench.file(name);
    expect.soft({ preview: previews.get(file), disk: read(file) }, name).toEqual({ preview: after, disk: after });
  }
  return { bench, previews };
}

it('asks once for each edit and command, wherever it is and whatever is rejected beside it', async () => {
  const { bench, agent } = await shared();
  const { root } = bench.sandbox;
  const outside = await bench.file(path.join(root, 'outside', 'b.txt'), 'outside\n');
  let count = 0;
  const run = (tool, options) => {
    bench.model.script(`step ${++count}.`, [{ tool }, { text: 'Went on.' }]);
    return agent.turn(`step ${count}.`, options);
  };

  expect(actions((await run(tools.read(outside))).events)).toEqual([{ kind: 'read', paths: [outside] }]);
  const edit = await run(tools.edit(outside, 'outside', 'changed'));
  expect(actions(edit.events)).toMatchObject([{ kind: 'edit', edits: [{ path: outside }] }]);
  const elsewhere = {
    name: 'bash',
    input: { command: 'node -e "process.exit(4)"', description: 'Fail', workdir: root },
  };
  const failing = await run(elsewhere);
  expect(actions(failing.events)).toEqual([{ kind: 'command', command: `# in ${root}\n${elsewhere.input.command}` }]);
  expect(failing.tools).toMatchObject([{ status: 'failed', exitCode: 4 }]);

  // opencode finds no program in this line, and would run it without asking.
  const kept = await bench.file('kept.txt', 'kept\n');
  expect(await run(tools.shell('> kept.txt'))).toMatchObject({
    tools: [{ status: 'failed', output: expect.stringContaining('Not run') }],
    text: 'Went on.',
  });
  expect(await readFile(kept, 'utf8')).toBe('kept\n');

  bench.model.script('the errand', [
    { tool: tools.write(await bench.file('child.txt'), 'x') },
    { text: 'Errand done.' },
  ]);
  const task = await run(tools.delegate('the errand')[0].tool);
  expect(actions(task.events)).toMatchObject([{ kind: 'edit' }]);
  const nested = task.events.filter(({ parent }) => parent === task.tools[0].id);
  expect(joined(nested, 'text')).toBe('Errand done.');
  expect(bench.model.requests.findLast(({ prompt }) => prompt === 'the errand').tools).not.toContain('propose_plan');

  // A rejection must not take the calls beside it along.
  const files = await Promise.all(['no1', 'yes', 'no2'].map((name) => bench.file(name)));
  bench.model.script('three at once', [{ tool: files.map((file) => tools.write(file, 'x')) }, { text: 'Went on.' }]);
  const turn = agent.send('three at once', { onApproval: () => undefined });
  const asked = await Promise.all(
    files.map((file) => turn.next('approval', ({ action }) => action.edits[0].path === file)),
  );
  agent.connection.decide(asked[0].id, { allow: false, reason: 'Not this one.' });
  agent.connection.decide(asked[1].id, { allow: true });
  agent.connection.decide(asked[2].id, { allow: false, reason: 'Nor that one.' });
  const three = await turn.done();
  expect(three.tools.map(({ status }) => status)).toEqual(['rejected', 'completed', 'rejected']);
  expect(three.text).toBe('Went on.');
  expect(files.map((file) => existsSync(file))).toEqual([false, true, false]);
});

it("passes on an option's details and live output, and gives no price to a model that has none", async () => {
  const { bench, agent } = await shared();
  await bench.file('slow.cjs', "console.log('first'); setTimeout(() => console.log('second'), 700);");
  bench.model.script('paint it', [...tools.ask('Which?', ['Red', 'Blue']), { tool: tools.shell('node slow.cjs') }]);
  const turn = agent.send('paint it');
  const { id, questions } = await turn.next('question');
  expect(questions[0].options[0]).toEqual({ label: 'Red', detail: 'An option' });
  agent.connection.answer(id);
  const { events, tools: rows } = await turn.done();

  expect(textsOf(bench.lastRequest(), 'tool').at(-2)).toMatch(/Unanswered/);
  expect(rows).toMatchObject([{ title: 'Run', subject: 'node slow.cjs', output: 'first\nsecond\n' }]);
  expect(joined(events, 'tool-output')).toMatch(/^first\n(second\n)?$/);
  expect(ofType(events, 'usage').map(({ usage }) => usage)).toEqual(Array(3).fill({ input: 100, output: 20 }));
});

it('loses no prompt that follows a failure at once', async () => {
  const { bench, agent } = await shared();
  bench.model.script('fail now', [{ error: { status: 402, message: 'Scripted 402' } }]);
  // A session sends its queued prompt from within the event that ends the turn.
  bench.model.script('right after', [{ text: 'Not lost.', delayMs: 200 }]);
  const next = Promise.withResolvers();
  const { events } = agent;
  events.push = (event) => {
    const length = Array.prototype.push.call(events, event);
    if (event.status === 'failed') queueMicrotask(() => next.resolve(agent.turn('right after')));
    return length;
  };
  const failed = await agent.turn('fail now');
  delete events.push;
  expect(failed.end.error).toMatchObject({ kind: 'out-of-credit', message: expect.stringContaining('Scripted 402') });
  expect(await next.promise).toMatchObject({ end: { status: 'completed' }, text: 'Not lost.' });
});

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

// Last, because opencode gives this model other tools.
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
    'gpt-5',
  );
  expect([...previews]).toContainEqual([await bench.file('target'), undefined]);
});
