// A damaged store, ledger or snapshot, a full disk, and a second window: no file changes, and the user is told.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { disk } from '../../support/full-disk.mjs';
import { createProject, numbered } from '../../support/project.mjs';
import { createWindow, rows } from '../../support/window.mjs';

vi.mock('node:fs', async (real) => (await import('../../support/full-disk.mjs')).fillable(real));
afterEach(() => void (disk.full = undefined));

const clean = { conflicts: [], failed: [] };
const NAMES = ['a', 'b', 'c', 'd', 'e'];
const stored = (project, ...names) => join(project.folders.get(project.root).dir, ...names);

function change(file, edit) {
  const text = edit(fs.readFileSync(file, 'latin1'));
  fs.chmodSync(file, 0o600);
  fs.writeFileSync(file, text, 'latin1');
}

function listen(project) {
  const reports = [];
  project.folders.damaged.on((text) => reports.push(text));
  return reports;
}

/** Five files of 2,000 random bytes, and a turn that has changed the first and the last. */
async function afterTurn() {
  const project = createProject(Object.fromEntries(NAMES.map((name) => [name, randomBytes(2000)])));
  const first = project.tree();
  // Old enough that their stamps are trusted.
  await new Promise((resolve) => setTimeout(resolve, 60));
  await project.turn(() => ['a', 'e'].forEach((name) => project.write(name, `new ${name}`)));
  const packs = stored(project, 'store', 'objects', 'pack');
  const sizeOf = (name) => fs.statSync(join(packs, name)).size;
  const pack = join(
    packs,
    fs.readdirSync(packs).find((name) => sizeOf(name) > 10_000),
  );
  return { project, first, pack, store: stored(project, 'store') };
}

async function nextTurnCanBeUndone(project) {
  const before = project.tree();
  await project.turn(() => NAMES.forEach((name) => project.write(name, 'next')), 'B');
  expect(await project.changes('B').undo()).toMatchObject(clean);
  expect(project.tree()).toEqual(before);
}

const flip = (at) => (text) => text.slice(0, at) + (text[at] === 'x' ? 'y' : 'x') + text.slice(at + 1);

describe.each(['the same window', 'a new window'])('a damaged store, in %s,', (where) => {
  const reopen = (project) => (where === 'a new window' && project.reload(), listen(project));

  it.each([
    ['a bad byte in another file’s blob', ({ pack }) => change(pack, flip(5000))],
    ['a pack without its end', ({ pack }) => change(pack, (text) => text.slice(0, -10))],
    ['a bad index', ({ pack }) => change(pack.replace(/pack$/, 'idx'), () => 'nonsense')],
    ['an empty HEAD', ({ store }) => change(join(store, 'HEAD'), () => '')],
    ['no HEAD', ({ store }) => fs.rmSync(join(store, 'HEAD'))],
    ['a bad config', ({ store }) => change(join(store, 'config'), () => '\0[')],
    ['no refs', ({ store }) => fs.rmSync(join(store, 'refs'), { recursive: true })],
  ])('with %s loses nothing', async (_, harm) => {
    const sample = await afterTurn();
    const { project, first } = sample;
    harm(sample);
    const reports = reopen(project);
    expect((await project.changes().list()).map(({ blocked }) => blocked)).toEqual([undefined, undefined]);
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.tree()).toEqual(first);
    await nextTurnCanBeUndone(project);
    expect(reports).toEqual([expect.stringContaining('were damaged')]);
  });

  it.each([
    ['a bad byte in its blob', ({ pack }) => change(pack, flip(1000)), ['a']],
    ['its pack gone', ({ pack }) => fs.rmSync(pack), ['a', 'e']],
  ])('refuses the Undo of a file with %s, and covers the next turn whole', async (_, harm, lost) => {
    const sample = await afterTurn();
    const { project } = sample;
    harm(sample);
    reopen(project);
    await nextTurnCanBeUndone(project);
    const { failed } = await project.changes().undo();
    expect(failed).toEqual(
      lost.map((name) => ({ path: project.path(name), reason: expect.stringMatching(/missing/) })),
    );
    expect(NAMES.filter((name) => project.read(name) === `new ${name}`)).toEqual(lost);
  });
});

describe('a damaged ledger', () => {
  it.each([
    ['a line of zeros', (text) => text.replace(/^.*"path":"a".*$/m, '\0\0\0')],
    ['a change without its earlier state', (text) => text.replace('"before"', '"bxfore"')],
  ])('with %s keeps the rest, deletes no file, and says so once', async (_, edit) => {
    const { project, first } = await afterTurn();
    change(stored(project, 'ledger.jsonl'), edit);
    project.reload();
    const reports = listen(project);
    expect(await project.pending()).toEqual(['modified e']);
    expect(reports).toEqual([expect.stringContaining('has 1 unreadable line')]);
    project.reload();
    const later = listen(project);
    expect(await project.changes().undo()).toMatchObject(clean);
    expect([project.read('a'), project.tree().e, later]).toEqual(['new a', first.e, []]);
  });

  it('that is emptied under a window says so, and records the next turn', async () => {
    const { project } = await afterTurn();
    const reports = listen(project);
    change(stored(project, 'ledger.jsonl'), () => '');
    await project.turn(() => project.write('b', 'new b'));
    project.reload();
    expect([await project.pending(), reports]).toEqual([['modified b'], [expect.stringContaining('cut short')]]);
  });
});

it.each([
  ['a bad line', (text) => text.replace('["b",', '["b";')],
  ['a lost entry', (text) => text.replace(/\["b",.*?\}\],/, '')],
  ['its last lines gone', (text) => `${text.split('\n', 2).join('\n')}\n`],
])('a snapshot with %s does not make the user’s files the work of a cut turn', async (_, edit) => {
  const { project } = await afterTurn();
  project.write('mine', 'between the turns');
  await project.changes('B').record('cut');
  change(stored(project, 'snapshot.jsonl'), edit);
  project.reload();
  const reports = listen(project);
  await project.changes('B').recover();
  expect([await project.pending('B'), reports]).toEqual([[], [expect.stringContaining('last snapshot is damaged')]]);
  await nextTurnCanBeUndone(project);
});

describe('a full disk', () => {
  it.each([
    ['ledger', 0],
    ['ledger', 400],
    ['snapshot', 30],
  ])('for the %s, with room for %i bytes, delays the review of a turn and loses none of it', async (name, room) => {
    const { project, first } = await afterTurn();
    const turn = project.turn(() => {
      for (const each of ['b', 'c', 'd']) project.write(each, 'second');
      Object.assign(disk, { full: new RegExp(`${name}\\.jsonl`), room });
    });
    await expect(turn).rejects.toThrow(/ENOSPC/);
    disk.full = undefined;
    await project.folders.recover(new AbortController().signal);
    project.reload();
    const reports = listen(project);
    expect(await project.changes().undo({ unknown: true })).toMatchObject(clean);
    expect([project.tree(), reports]).toEqual([first, []]);
  });

  it('at any point of an Undo leaves each file whole, and the Undo goes on later', async () => {
    for (const room of [0, 100, 500, 700, 1100]) {
      const { project, first } = await afterTurn();
      const second = project.tree();
      Object.assign(disk, { full: /ledger\.jsonl/, room });
      await expect(project.changes().undo()).rejects.toThrow(/ENOSPC/);
      for (const [name, now] of Object.entries(project.tree())) expect([first[name], second[name]]).toContain(now);
      disk.full = undefined;
      const changes = project.changes();
      expect(await changes.undo()).toMatchObject(clean);
      expect(project.tree()).toEqual(first);
      for (const { op } of changes.undos().reverse()) await changes.redo(op);
      expect(project.tree()).toEqual(second);
    }
  });

  it('before a turn keeps the agent from starting work, and says why', async () => {
    const { project, start } = createWindow();
    const session = await start();
    Object.assign(disk, { full: /ledger\.jsonl/, room: 0 });
    expect((await session.send('write file text')).error.message).toMatch(/^The disk is full\. Free some space/);
    expect(project.exists('file')).toBe(false);
    disk.full = undefined;
    expect((await session.retry()).status).toBe('completed');
  });

  it('at the end of a turn is said, and the next window lists the changes unasked', async () => {
    const window = createWindow();
    const session = await window.start();
    session.text.on(() => Object.assign(disk, { full: /ledger\.jsonl/, room: 0 }));
    await session.send('write file text');
    expect(rows(session, 'notice')).toMatchObject([{ text: expect.stringMatching(/snapshot.*ENOSPC/) }]);
    disk.full = undefined;
    await window.reload();
    await expect.poll(() => window.project.pending(session.id), { timeout: 20_000 }).toEqual(['added file']);
  });
});

it.each([false, true])('a save in a second window is the user’s (a snapshot comes between: %s)', async (between) => {
  const project = createProject({ file: numbered(9), mine: 'old' });
  const release = await project.changes().claim(new AbortController().signal, () => {});
  const recording = await project.changes().record('turn');
  project.reload();
  project.write('file', numbered(9, { 1: 'agent\n' }));
  expect(project.folders.busy).toBe(true);
  const saved = project.folders.userWrites([project.path('file'), project.path('mine')]);
  project.write('file', numbered(9, { 1: 'agent\n', 9: 'user\n' }));
  project.write('mine', 'new');
  if (between) await recording.checkpoint();
  await saved();
  await recording.end();
  await release();
  expect(await project.changes().undo()).toMatchObject(clean);
  expect([project.read('file'), project.read('mine')]).toEqual([numbered(9, { 9: 'user\n' }), 'new']);
});

it.each([false, true])('so is a save while a turn begins (its first snapshot has it: %s)', async (seen) => {
  const project = createProject();
  const release = await project.changes().claim(new AbortController().signal, () => {});
  const saved = project.folders.userWrites([project.path('mine')]);
  if (seen) project.write('mine', 'new');
  await project.turn(async () => {
    if (!seen) project.write('mine', 'new');
    await saved();
  });
  await release();
  expect(project.folders.get(project.root).ledger.openPaths('A')).toEqual([]);
});
