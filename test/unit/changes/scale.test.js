// The large cases, scaled down and without clocks. scripts/measure-limits.mjs times them at full size.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { applyEdits, diffLines } from '../../../src/changes/line-diff';
import { AppendLog } from '../../../src/runtime/append-log';
import { createProject } from '../../support/project.mjs';

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const code = range(50_000, (i) => [`function f${i}() {\n`, `  const x = ${i};\n`, '  return x;\n', '}\n', '\n'][i % 5]);

function random(seed) {
  return () => (seed = (seed * 48_271) % 2_147_483_647);
}

describe('in a file of 50,000 lines', () => {
  const next = random(1);
  const data = range(50_000, () => `${next() % 50}\n`);

  it.each([
    ['new lines', code, (i) => `// ${i}\n`],
    ['lines that are all over the file', code, () => '}\n'],
    ['data in which every line repeats', data, (i) => `${(Number(data[i]) + 1) % 50}\n`],
  ])('2,000 scattered edits of %s stay 2,000 hunks', (_, lines, replace) => {
    const edited = lines.map((line, i) => (i % 25 === 2 ? replace(i) : line));
    const edits = diffLines(lines, edited);
    expect(applyEdits(lines, edits)).toEqual(edited);
    expect(edits.length).toBeGreaterThanOrEqual(2000);
    expect(edits.length).toBeLessThan(2020);
    expect(edits.every(({ start, end, lines }) => end - start <= 1 && lines.length <= 1)).toBe(true);
  });

  it('a shuffle is still a true diff', () => {
    for (const lines of [code, data]) {
      const keyed = lines.map((line) => ({ line, key: next() }));
      const shuffled = keyed.sort((a, b) => a.key - b.key).map(({ line }) => line);
      expect(applyEdits(lines, diffLines(lines, shuffled))).toEqual(shuffled);
    }
  });

  it('one of 2,000 hunks is kept, and the rest undone around a hand edit', async () => {
    const project = createProject({ file: code.join('') });
    const edited = code.map((line, i) => (i % 25 === 2 ? '}\n' : line));
    await project.turn(() => project.write('file', edited.join('')));
    project.write('file', edited.with(30_010, 'hand\n').join(''));
    const changes = project.changes();
    const { hunks } = await changes.file(project.path('file'));
    await changes.keep({ files: [project.path('file')], hunk: hunks[1000].parts });
    expect(await changes.undo()).toMatchObject({ conflicts: [], failed: [] });
    expect(project.read('file')).toBe(code.with(25_002, '}\n').with(30_010, 'hand\n').join(''));
  });
});

it('a turn that changes several batches of files is listed, undone, redone and kept whole', async () => {
  const names = range(450, (i) => `dir-${i % 7}/${i}`);
  const project = createProject(Object.fromEntries(names.map((name) => [name, `old ${name}\n`])));
  const first = project.tree();
  await project.turn(() => names.forEach((name) => project.write(name, `new ${name}\n`)));
  const [second, changes] = [project.tree(), project.changes()];
  expect(await changes.byTurn()).toHaveLength(450);
  await changes.undo({}, 'op');
  expect(project.tree()).toEqual(first);
  await changes.redo('op');
  expect(project.tree()).toEqual(second);
  expect((await changes.keep()).done).toHaveLength(450);
  expect(await changes.list()).toEqual([]);
});

it('large files are read from the store a few at a time', async () => {
  const names = range(4, String);
  const version = (name, fill) => Buffer.alloc(5 * 2 ** 20, `\0${name}${fill}`);
  const project = createProject(Object.fromEntries(names.map((name) => [name, version(name, 'old')])));
  await project.turn(() => names.forEach((name) => project.write(name, version(name, 'new'))));
  const inStore = vi.spyOn(project.folders.git, 'inStore');
  const holds = (fill) => names.every((name) => fs.readFileSync(project.path(name)).equals(version(name, fill)));
  await project.changes().undo({}, 'op');
  expect(holds('old')).toBe(true);
  await project.changes().redo('op');
  expect(holds('new')).toBe(true);
  expect(Math.max(...inStore.mock.settledResults.map(({ value }) => value.length))).toBeLessThan(17 * 2 ** 20);
});

it('a snapshot of many files is stored in pieces, and a new window reads all of it', async () => {
  const project = createProject(Object.fromEntries(range(7000, (i) => [`dir-${i % 70}/${i}`, ''])));
  await project.changes().record('cut');
  const { dir, latest } = project.folders.get(project.root);
  const lines = fs.readFileSync(join(dir, 'snapshot.jsonl'), 'utf8').trim().split('\n').slice(1);
  expect(lines.map((line) => JSON.parse(line).entries.length)).toEqual([5000, 2071]);
  project.reload();
  const again = project.folders.get(project.root).latest;
  await again.refresh();
  expect([...again.snapshot]).toEqual([...latest.snapshot]);
});

it('a log that is read in pieces gives every record, also one larger than a piece', () => {
  const file = createProject().path('log');
  const open = () => new AppendLog(file, { format: 'test', version: 1 });
  const records = [...range(3000, (i) => ({ text: `${i}é`.repeat(100) })), { text: 'x'.repeat(5e6) }, { text: 'last' }];
  open().append(records);
  const [log, pieces] = [open(), []];
  while (pieces.at(-1)?.more !== false) pieces.push(log.readPiece());
  expect(pieces.length).toBeGreaterThan(2);
  expect(pieces.flatMap((piece) => piece.records)).toEqual(records);
});

it('a folder with 20 GB of data gets a notice, and none of the data is read into the store', async () => {
  const project = createProject({ 'train.py': 'old\n' });
  // Windows would allocate them in full.
  const [count, size] = process.platform === 'win32' ? [10, 2 ** 21] : [1000, 20 * 2 ** 20];
  project.limits.maxStoreBytes = (count * size) / 5;
  for (let i = 0; i < count; i++) {
    project.write(`data/${i}`, '');
    fs.truncateSync(project.path(`data/${i}`), size);
  }
  await project.turn(() => {
    expect(project.notices).toEqual([expect.stringContaining(`and ${count - 3} more: no room`)]);
    project.write('train.py', 'new\n');
  });
  expect(project.folders.get(project.root).store.measure().bytes).toBeLessThan(10_000);
  expect(await project.pending()).toEqual(['modified train.py']);
});
