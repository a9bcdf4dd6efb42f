// The user renames and moves files in the editor while their changes are pending.
import { existsSync, renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { createProject, numbered } from '../../support/project.mjs';

const clean = { conflicts: [], failed: [] };
const EDITED = numbered(9, { 2: 'two\n', 8: 'eight\n' });

const bytes = (project) =>
  Object.fromEntries(
    Object.keys(project.tree()).map((name) => [name, name.endsWith('/') ? 'folder' : project.read(name)]),
  );

async function edited(more = {}) {
  const project = createProject({ 'dir/a': numbered(9), ...more });
  const turn = await project.turn(() => project.write('dir/a', EDITED));
  return { project, turn };
}

describe('a pending change follows', () => {
  it.each([
    ['a new name', 'dir/a', 'dir/b', 'dir/b'],
    ['a move', 'dir/a', 'other/a', 'other/a'],
    ['its folder', 'dir', 'deep/er', 'deep/er/a'],
    ['the letter case', 'dir/a', 'dir/A', 'dir/A'],
    ["its folder's letter case", 'dir', 'DIR', 'DIR/a'],
    ['a move into an ignored folder', 'dir/a', 'out/a', 'out/a'],
  ])('%s, with its hunks, Keep, Undo, rewind and Redo', async (_, from, to, name) => {
    const { project, turn } = await edited({ '.gitignore': 'out\n', 'dir.txt': '' });
    expect(await project.move(from, to)).toEqual([]);
    project.reload();
    const [changes, files] = [project.changes(), [project.path(name)]];
    const moved = bytes(project);
    expect(await project.pending()).toEqual([`modified ${name}`]);

    const [first, second] = (await changes.file(files[0])).hunks;
    await changes.keep({ files, hunk: first.parts });
    await changes.undo({ files, hunk: second.parts }, 'undo');
    expect([project.read(name), await project.pending()]).toEqual([numbered(9, { 2: 'two\n' }), []]);
    await changes.undo({ turns: [turn], kept: true }, 'rewind');
    expect(bytes(project)).toEqual({ ...moved, [name]: numbered(9) });
    for (const op of ['rewind', 'undo']) expect(await changes.redo(op)).toMatchObject(clean);
    expect([bytes(project), (await changes.file(files[0])).hunks]).toEqual([moved, [second]]);
  });

  it('there and back, in every session, and with later turns on top', async () => {
    const { project } = await edited();
    const changes = project.changes();
    await project.turn(() => project.write('dir/a', `${EDITED}other\n`), 'B');
    await changes.list();
    await project.move('dir/a', 'b');
    await project.turn(() => project.write('b', `top\n${EDITED}other\n`));
    await project.move('b', 'dir/a');
    expect([await changes.list(), await project.pending('B')]).toMatchObject([[{ added: 3 }], ['modified dir/a']]);
    expect(await changes.undo()).toMatchObject(clean);
    expect(bytes(project)).toEqual({ 'dir/': 'folder', 'dir/a': `${numbered(9)}other\n` });
  });

  it('with what was kept and undone before, and Redo writes to the new path', async () => {
    const { project } = await edited();
    const [changes, files] = [project.changes(), [project.path('dir/a')]];
    const [first, second] = (await changes.file(files[0])).hunks;
    await changes.keep({ files, hunk: first.parts });
    await changes.undo({ files, hunk: second.parts }, 'op');
    await project.move('dir/a', 'b');
    expect(changes.undos()).toMatchObject([{ op: 'op', paths: [project.path('b')] }]);
    expect(await changes.redo('op')).toMatchObject(clean);
    expect([bytes(project), changes.undos()]).toEqual([{ 'dir/': 'folder', b: EDITED }, []]);
    expect((await changes.file(project.path('b'))).hunks).toEqual([second]);
  });

  it('a folder with the files that were added and deleted in it, and the folders that the turn made', async () => {
    const project = createProject({ 'dir/gone': 'gone\n' });
    await project.turn(() => (project.write('dir/made/new', 'new\n'), project.remove('dir/gone')));
    await project.move('dir', 'lib');
    expect(await project.pending()).toEqual(['deleted lib/gone', 'added lib/made/new']);
    await project.changes().undo();
    expect(bytes(project)).toEqual({ 'lib/': 'folder', 'lib/gone': 'gone\n' });
  });

  it('onto another pending file, whose own change is gone with it', async () => {
    const { project } = await edited({ b: 'old\n' });
    await project.turn(() => project.write('b', 'new\n'));
    await project.move('dir/a', 'b');
    expect(await project.changes().undo()).toMatchObject(clean);
    expect([bytes(project), await project.pending()]).toEqual([{ 'dir/': 'folder', b: numbered(9) }, []]);
  });

  it('back to the name that the agent took from it', async () => {
    const project = createProject({ a: numbered(9) });
    await project.turn(() => (project.remove('a'), project.write('b', EDITED)));
    await project.move('b', 'a');
    expect(await project.changes().list()).toMatchObject([{ kind: 'modified', added: 2, conflict: false }]);
    await project.changes().undo();
    expect(bytes(project)).toEqual({ a: numbered(9) });
  });

  it('so far that an old version stays stored for a recent Undo', async () => {
    const { project } = await edited();
    await project.turn(() => project.write('dir/a', `${EDITED}second\n`));
    await project.turn(() => project.write('dir/a', `${EDITED}third\n`));
    await project.move('dir/a', 'b');
    await project.changes().undo({}, 'op');
    const folder = project.folders.get(project.root);
    for (const record of folder.ledger.records) if (record.type === 'change') record.at = 0;
    await folder.locked(() => folder.prune(Date.now() + 8 * 86_400_000));
    project.reload();
    await project.changes().redo('op');
    expect(await project.changes().undo()).toMatchObject({ ...clean, done: [project.path('b')] });
  });
});

it('a deletion stays where it is when other files come and go under its name', async () => {
  const { project } = await edited({ gone: 'gone\n' });
  await project.turn(() => project.remove('gone'));
  await project.move('dir/a', 'gone');
  expect((await project.changes().undo()).conflicts).toEqual([project.path('gone')]);
  await project.move('gone', 'b');
  project.write('gone', 'mine\n');
  await project.move('gone', 'mine');
  expect(await project.changes().undo()).toMatchObject(clean);
  expect(bytes(project)).toEqual({ 'dir/': 'folder', b: numbered(9), gone: 'gone\n', mine: 'mine\n' });
});

describe('a rename during a turn', () => {
  it.each([
    ['of a file', 'dir/a', 'dir/b', 'dir/b'],
    ['of a folder', 'dir', 'lib', 'lib/a'],
    ['onto another file', 'dir/a', 'dir/plain', 'dir/plain'],
  ])("%s is the user's, and the edits before and after it are the session's", async (_, from, to, name) => {
    const project = createProject({ 'dir/a': numbered(9), 'dir/plain': 'plain\n', 'dir/empty/.keep': '' });
    project.remove('dir/empty/.keep');
    await project.turn(async () => {
      project.write('dir/a', numbered(9, { 2: 'two\n' }));
      await project.move(from, to);
      project.write(name, EDITED);
    });
    const moved = bytes(project);
    expect(await project.pending()).toEqual([`modified ${name}`]);
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(bytes(project)).toEqual({ ...moved, [name]: numbered(9) });
  });

  it("that is heard of only afterwards still tells the user's save from the agent's edit", async () => {
    const project = createProject({ a: numbered(9) });
    await project.turn(async () => {
      project.write('a', EDITED);
      const saved = project.folders.userWrites([project.path('a')]);
      project.write('a', `${EDITED}hand\n`);
      await saved();
      renameSync(project.path('a'), project.path('b'));
      await project.folders.userMoves(project.path('a'), project.path('b'), [])();
    });
    await project.changes().undo();
    expect(bytes(project)).toEqual({ b: `${numbered(9)}hand\n` });
  });

  it("that takes back a running command's rename leaves nothing to undo", async () => {
    const project = createProject({ a: 'text\n' });
    await project.turn(async () => {
      renameSync(project.path('a'), project.path('b'));
      await project.move('b', 'a');
    });
    expect(await project.pending()).toEqual([]);
  });

  it.each([
    ['out of an ignored folder', 'out/file', {}],
    ['of a file that is too large', 'large', { maxFileBytes: 10 }],
  ])('%s does not make the file look new or changed', async (_, from, limits) => {
    const project = createProject({ '.gitignore': 'out\n', [from]: numbered(9) }, limits);
    await project.turn(() => project.move(from, 'moved'));
    expect(await project.pending()).toEqual([]);
  });

  it('that the first snapshot has already seen is not made twice', async () => {
    const project = createProject({ a: numbered(9) });
    const moved = project.folders.userMoves(project.path('a'), project.path('b'), []);
    renameSync(project.path('a'), project.path('b'));
    await project.turn(async () => {
      await moved();
      project.write('b', EDITED);
    });
    expect(await project.pending()).toEqual(['modified b']);
  });
});

it.each([
  ['to another folder of the session', '../second/dir'],
  ['out of the workspace', '../elsewhere/dir'],
])('a move %s names the changes that it leaves behind, and moving back brings them again', async (_, to) => {
  const project = createProject({ 'dir/a': numbered(9), plain: '', '../second/file': '' });
  const roots = [project.root, project.path('../second')];
  await project.turn(() => project.write('dir/a', EDITED), 'A', roots);
  expect(await project.move('plain', `${to}.txt`)).toEqual([]);
  expect(await project.move('dir', to)).toEqual([project.path('dir/a')]);
  expect(await project.changes('A', roots).list()).toEqual([]);
  expect(await project.move(to, 'dir')).toEqual([]);
  expect(await project.pending()).toEqual(['modified dir/a']);
});

it("a move to another folder during a turn is the user's in both", async () => {
  const project = createProject({ a: 'text\n', '../second/file': '' });
  const roots = [project.root, project.path('../second')];
  await project.turn(() => project.move('a', '../second/a'), 'A', roots);
  expect(await project.changes('A', roots).list()).toEqual([]);
});

it.each([
  ['within the folder', 'b', ['modified b']],
  ['out of the folder', '../elsewhere/b', undefined],
])("a rename %s in a second window during a turn is the user's", async (_, to, pending) => {
  const project = createProject({ a: numbered(9) });
  const release = await project.changes().claim(new AbortController().signal, () => {});
  const recording = await project.changes().record('turn');
  project.reload();
  if (pending) project.write('a', EDITED);
  await project.move('a', to);
  await recording.end();
  await release();
  expect(await project.pending()).toEqual(pending ?? []);
  expect(await project.changes().undo()).toMatchObject(clean);
  expect([project.exists('a'), project.read(to)]).toEqual([false, numbered(9)]);
});

it('a rename stores nothing about a folder in which no turn has run', async () => {
  const project = createProject({ a: '' });
  await project.pending();
  await project.move('a', 'b');
  expect(existsSync(project.storage)).toBe(false);
});
