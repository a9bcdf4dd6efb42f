import { renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { deriveBaseline } from '../../../src/changes/baseline';
import { findRenames } from '../../../src/changes/renames';
import { createProject, numbered } from '../../support/project.mjs';

const clean = { conflicts: [], failed: [] };

async function hunks(project, name = 'file') {
  const { hunks } = await project.changes().file(project.path(name));
  return hunks.map((hunk) => ({ ...hunk, selection: { files: [project.path(name)], hunk: hunk.parts } }));
}

describe('one hunk kept and another undone', () => {
  const lines =
    (ending, first = 'line 1') =>
    (changes) =>
      numbered(9, { 1: `${first}\n`, ...changes }).replaceAll('\n', ending);
  const latin1 = (text) => Buffer.from(text, 'latin1');
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  it.each([
    ['UTF-8 with a byte-order mark', lines('\n'), (text) => Buffer.from(`\ufeff${text}`)],
    ['UTF-8', lines('\n', 'naïve ☃ \u0085\u2028'), (text) => Buffer.from(text)],
    ['Windows-1252', lines('\r\n', 'caf\xe9'), latin1],
    ['Shift JIS', lines('\n', '\x93\xfa\x96\x7b\x95\x5c'), latin1],
    ['UTF-16 LE', lines('\r\n', '\u0a0a\u0d0a'), utf16],
    ['UTF-16 BE', lines('\n', '😀'), (text) => utf16(text).swap16()],
    ['UTF-16 LE without a mark', lines('\r\n', 'café ☃'), (text) => utf16(text).subarray(2)],
    ['UTF-16 BE without a mark', lines('\n', '日本'), (text) => utf16(text).swap16().subarray(2)],
    ['lines that end in a carriage return alone', lines('\r'), latin1],
    ['mixed line endings', (changes) => numbered(9, { 1: 'a\r\n', 5: 'b\rc\r\n', ...changes }), latin1],
    ['no last line ending', (changes) => numbered(9, changes).trimEnd(), latin1],
  ])('leave every other byte of %s', async (_, text, encode) => {
    const project = createProject({ file: encode(text()) });
    await project.turn(() => project.write('file', encode(text({ 2: 'kept\n', 9: 'undone\n' }))));
    const [first, second] = await hunks(project);
    await project.changes().keep(first.selection);
    expect(await project.changes().undo(second.selection)).toMatchObject(clean);
    expect(project.read('file')).toBe(encode(text({ 2: 'kept\n' })).toString('latin1'));
    expect(await project.pending()).toEqual([]);
  });
});

describe('a hunk', () => {
  it('is found again after lines were typed above it, and spans turns', async () => {
    const project = createProject({ file: numbered(9) });
    await project.turn(() => project.write('file', numbered(9, { 3: 'one\n', 8: 'other\n' })));
    await project.turn(() => project.write('file', numbered(9, { 3: 'two\nlines\n', 8: 'other\n' })));
    const [first] = await hunks(project);
    expect(first).toMatchObject({ start: 2, end: 4, lines: ['line 3\n'] });
    project.write('file', `typed\n${project.read('file')}`);
    await project.changes().undo(first.selection);
    expect(project.read('file')).toBe(`typed\n${numbered(9, { 8: 'other\n' })}`);
  });

  it('can be undone while another is in conflict', async () => {
    const project = createProject({ file: numbered(9) });
    await project.turn(() => project.write('file', numbered(9, { 2: 'agent\n', 8: 'agent\n' })));
    project.write('file', numbered(9, { 2: 'hand\n', 8: 'agent\n' }));
    const [first, second] = await hunks(project);
    expect((await project.changes().undo(first.selection)).conflicts).toHaveLength(1);
    expect(await project.changes().undo(second.selection)).toMatchObject(clean);
    expect(project.read('file')).toBe(numbered(9, { 2: 'hand\n' }));
  });

  it('is undone in unsaved text too', async () => {
    const project = createProject({ file: numbered(9) });
    await project.turn(() => project.write('file', numbered(9, { 2: 'a\n', 8: 'b\n' })));
    project.unsaved.set(project.path('file'), Buffer.from(numbered(9, { 2: 'a\n', 5: 'typed\n', 8: 'b\n' })));
    await project.changes().undo((await hunks(project))[1].selection);
    expect(project.read('file')).toBe(numbered(9, { 2: 'a\n' }));
    expect(project.unsaved.get(project.path('file')).toString()).toBe(numbered(9, { 2: 'a\n', 5: 'typed\n' }));
  });

  it('survives a save that gives all lines one ending', async () => {
    const project = createProject({ file: 'a\r\nb\r\nc\r\n' });
    await project.turn(() => project.write('file', 'agent\nb\r\nc\r\n'));
    project.write('file', 'agent\r\nb\r\nhand\r\n');
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.read('file')).toBe('a\r\nb\r\nhand\r\n');
  });

  it('comes back with the line ending that the user has converted the file to', async () => {
    const project = createProject({ file: 'a\nb\nc\nd\n' });
    await project.turn(() => project.write('file', 'A\nb\nd\n'));
    project.write('file', 'A\r\nb\r\nd\r\n');
    await project.changes().undo();
    expect(project.read('file')).toBe('a\r\nb\r\nc\r\nd\r\n');
  });

  it("has the editor's line numbers where a carriage return alone ends a line", async () => {
    const project = createProject({ file: 'a\rb\r\nc\nd\r' });
    await project.turn(() => project.write('file', 'a\rb\r\nC\nd\r'));
    expect(await hunks(project)).toMatchObject([{ start: 2, end: 3, lines: ['c\n'] }]);
    project.write('file', 'hand\r\nb\r\nC\r\nd\r\n');
    await project.changes().undo();
    expect(project.read('file')).toBe('hand\r\nb\r\nc\r\nd\r\n');
  });

  it('stays where it is when another is kept, although it could be drawn elsewhere', async () => {
    const project = createProject({ file: 'a\na\na\nb\nc\n' });
    await project.turn(() => project.write('file', 'x\na\na\na\nb\nc\nb\nc\n'));
    const [first, second] = await hunks(project);
    await project.changes().keep(first.selection);
    expect(await hunks(project)).toEqual([second]);
  });

  it('that an earlier version drew differently keeps its mark', () => {
    const content = (text) => ({ bytes: Buffer.from(text), mode: 0o644 });
    const [before, after] = [content(numbered(5)), content(numbered(5, { 1: 'x\n', 3: 'y\n', 5: 'z\n' }))];
    const marked = [{ part: [0, 3, 0, 3], mark: 'kept' }];
    const { baseline } = deriveBaseline(after, [{ id: 1, before, after, marked }]);
    expect(baseline.bytes.toString()).toBe(numbered(5, { 1: 'x\n', 3: 'y\n' }));
  });

  it('that leaves bytes which read as another encoding does not put the rest in conflict', async () => {
    const project = createProject({ file: '\xef\xbb\xbf\xfe\xff' });
    await project.turn(() => project.write('file', 'a\n\xef\xbb\xbf\xfe\xff'));
    await project.changes().undo((await hunks(project))[0].selection);
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.read('file')).toBe('\xef\xbb\xbf\xfe\xff');
  });

  it.each([
    ['moved', 'hand\na\nb\n', 'a\nb\nhand\n', 1],
    ['seems to have moved, since its neighbours repeat', 'a\nhand\n', 'd\nhand\na\n', 0],
  ])('that is undone leaves a hand line that the agent %s in the other hunk', async (_, before, after, pick) => {
    const project = createProject({ file: before });
    await project.turn(() => project.write('file', after));
    await project.changes().undo((await hunks(project))[pick].selection);
    expect(await hunks(project)).toMatchObject([{ lines: ['hand\n'], conflict: false }]);
    await project.changes().undo();
    expect(project.read('file')).toBe(before);
  });

  it('is pending again after Redo, even if the rest was kept since', async () => {
    const project = createProject({ file: numbered(9) });
    await project.turn(() => project.write('file', numbered(9, { 2: 'a\n', 8: 'b\n' })));
    const changes = project.changes();
    await changes.undo((await hunks(project))[0].selection, 'op');
    await changes.keep();
    await changes.redo('op');
    expect(await hunks(project)).toMatchObject([{ start: 1, lines: ['line 2\n'] }]);
  });
});

describe('turns', () => {
  async function threeTurns() {
    const project = createProject({ file: numbered(9) });
    const turns = [
      await project.turn(() => project.write('file', numbered(9, { 1: 'one\n' }))),
      await project.turn(() => project.write('file', numbered(9, { 1: 'one\n', 5: 'two\n' }))),
      await project.turn(() => project.write('new/file', 'three\n')),
    ];
    return { project, turns, changes: project.changes() };
  }

  it('can be listed, kept and undone one by one', async () => {
    const { project, turns, changes } = await threeTurns();
    expect((await changes.byTurn()).map(({ turn, added }) => [turn, added])).toEqual(turns.map((turn) => [turn, 1]));
    await changes.undo({ turns: [turns[0]] });
    await changes.keep({ turns: [turns[1]] });
    expect([project.read('file'), await project.pending()]).toEqual([numbered(9, { 5: 'two\n' }), ['added new/file']]);
  });

  it.each([
    ['a line', ['a\n', 'b\n', 'c\n']],
    ['a line that the later one had put back', ['a\n', 'b\n', 'a\n']],
    ['a byte-order mark', ['\xef\xbb\xbfa\n', 'a\n', '\xef\xbb\xbfa\n']],
    ['a binary file', ['\x001\x00', '\x002\x00', '\x003\x00']],
  ])('leave nothing pending once the later is reverted by hand and the earlier undone: %s', async (_, versions) => {
    const project = createProject({ file: versions[0] });
    for (const version of versions.slice(1)) await project.turn(() => project.write('file', version));
    project.write('file', versions[1]);
    expect(await project.changes().undo({}, 'op')).toMatchObject(clean);
    expect([project.read('file'), await project.pending()]).toEqual([versions[0], []]);
    await project.changes().redo('op');
    expect([project.read('file'), await project.pending()]).toEqual([versions[1], ['modified file']]);
  });

  it.each([
    ['a line', 1, (n) => numbered(9, { 5: `version ${n}\n` })],
    ['a line, by way of another turn', 2, (n) => numbered(9, { 5: `version ${n}\n` })],
    ['a binary file', 1, (n) => `\x00${n}\x00`],
  ])('end at the kept one if that replaced the earlier: %s', async (_, kept, version) => {
    const project = createProject({ file: version(0) });
    const turns = [];
    for (const n of [1, 2, 3, 4]) turns.push(await project.turn(() => project.write('file', version(n))));
    const changes = project.changes();
    await changes.keep({ turns: [turns[kept]] });
    expect(await changes.list()).toMatchObject([{ conflict: false }]);
    expect(await changes.undo()).toMatchObject(clean);
    expect([project.read('file'), await project.pending()]).toEqual([version(kept + 1), []]);
    expect(await changes.undo({ turns, kept: true })).toMatchObject(clean);
    expect(project.read('file')).toBe(version(0));
  });

  it('stay pending where a kept one has left any of their lines', async () => {
    const project = createProject({ file: numbered(9) });
    await project.turn(() => project.write('file', numbered(9, { 2: 'a\n', 5: 'b\nc\n', 8: 'd\n' })));
    const turn = await project.turn(() => project.write('file', numbered(9, { 2: 'A\n', 5: 'B\nc\n', 8: 'd\n' })));
    await project.changes().keep({ turns: [turn] });
    expect(await hunks(project)).toMatchObject([
      { lines: ['line 5\n'], conflict: true },
      { lines: ['line 8\n'], conflict: false },
    ]);
  });

  it('are not rewound over a hand edit of the same line', async () => {
    const { project, turns, changes } = await threeTurns();
    project.write('file', numbered(9, { 1: 'one\n', 5: 'hand\n' }));
    expect((await changes.undo({ turns, kept: true })).conflicts).toEqual([project.path('file')]);
    expect(project.read('file')).toBe(numbered(9, { 1: 'one\n', 5: 'hand\n' }));
  });

  it('are rewound with what was kept, around a hand edit, and Redo leaves it kept', async () => {
    const { project, turns, changes } = await threeTurns();
    await changes.keep({ turns: [turns[2]] });
    await changes.keep((await hunks(project))[1].selection);
    project.write('file', numbered(9, { 1: 'one\n', 5: 'two\n', 9: 'hand\n' }));
    const before = project.tree();
    const scope = { turns: turns.slice(1), kept: true };
    expect(await changes.list(scope)).toMatchObject([{ kind: 'modified', added: 1 }, { kind: 'added' }]);

    expect(await changes.undo(scope, 'rewind')).toMatchObject(clean);
    expect([project.read('file'), project.exists('new')]).toEqual([numbered(9, { 1: 'one\n', 9: 'hand\n' }), false]);
    expect(await changes.list(scope)).toEqual([]);
    await changes.redo('rewind');
    expect(project.tree()).toEqual(before);
    expect(await changes.list()).toMatchObject([{ added: 1, removed: 1 }]);
  });
});

it('pairs a renamed file with its old name, edited or not', async () => {
  const project = createProject({ same: 'x\ny\n', edited: numbered(20), gone: 'gone\n' });
  await project.turn(() => {
    renameSync(project.path('same'), project.path('same2'));
    project.write('edited2', numbered(20, { 3: 'changed\n' }));
    project.write('fresh', 'fresh\n');
    for (const name of ['edited', 'gone']) project.remove(name);
  });
  const pairs = [...findRenames(await project.changes().list())];
  expect(pairs.map((pair) => pair.map(({ path }) => project.name(path)))).toEqual([
    ['same2', 'same'],
    ['edited2', 'edited'],
  ]);
});
