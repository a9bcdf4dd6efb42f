// Private copies, and the way from them back into the user's files. Tests play the agent by writing to the copy.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Copy, newLayout, sweepCopies } from '../../../src/changes/copies/copy';
import { IsolatedChanges } from '../../../src/changes/copies/isolated-changes';
import { inCopy } from '../../../src/changes/copies/layout';
import { merge } from '../../../src/changes/copies/merge';
import { createProject, numbered, readTree } from '../../support/project.mjs';

const progress = { signal: new AbortController().signal };
const clean = { conflicts: [], failed: [] };

async function isolate(project, { folder = project.root, include = [], dependencies = 'copy' } = {}) {
  const layout = newLayout(project.folders, [folder]);
  const root = inCopy(layout, folder);
  const open = () => new IsolatedChanges(project.folders, 'A', [root], new Copy(project.folders, layout, [root]));
  let turns = 0;
  const it = {
    root,
    layout,
    changes: open(),
    path: (name) => join(root, name),
    read: (name) => fs.readFileSync(it.path(name), 'latin1'),
    write(name, content) {
      fs.mkdirSync(dirname(it.path(name)), { recursive: true });
      fs.writeFileSync(it.path(name), content, 'latin1');
    },
    git: (...args) => project.git('-C', root, ...args),
    async turn(work) {
      const recording = await it.changes.record(`turn-${++turns}`);
      await work();
      await recording.end();
      return `turn-${turns}`;
    },
    edit: (files) => it.turn(() => Object.entries(files).forEach(([name, text]) => it.write(name, text))),
    pending: async () => (await it.changes.list()).map(({ path, kind }) => `${kind} ${relative(root, path)}`),
    unapply: (options) => it.changes.unapply(it.changes.applies().at(-1).op, options),
    reload() {
      project.reload();
      it.changes = open();
    },
  };
  await it.changes.copy.make(progress);
  await it.changes.copy.bring({ include, dependencies }, progress);
  await it.changes.copy.reach('ready');
  return it;
}

/** With times and inodes, which a read leaves alone and a hard link or a lock does not. */
function stamps(folder) {
  const entries = fs.readdirSync(folder, { recursive: true }).sort();
  return entries.map((name) => [
    name,
    ...['mtimeMs', 'ctimeMs', 'nlink'].map((key) => fs.lstatSync(join(folder, name))[key]),
  ]);
}

describe('a copy', () => {
  it('has the present state, the index and the history, and no git command in it reaches the original', async () => {
    const project = createProject({ '.gitignore': 'out/\n', a: 'one\n', gone: 'x', staged: 'old\n', 'out/built': 'x' });
    project.commit();
    project.git('tag', 'v1');
    project.git('branch', 'other');
    project.git('remote', 'add', 'origin', project.root);
    project.git('config', 'user.name', 'A "quoted" \\ name');
    project.write('.git/hooks/post-commit', `#!/bin/sh\ntouch ${project.path('hooked')}\n`);
    fs.chmodSync(project.path('.git/hooks/post-commit'), 0o755);
    project.write('staged', 'new\n');
    project.git('add', 'staged');
    project.write('a', 'caf\xe9\r\n');
    project.write('new/run.sh', 'x');
    fs.chmodSync(project.path('new/run.sh'), 0o750);
    fs.mkdirSync(project.path('empty'));
    project.remove('gone');
    const status = project.git('status', '--short');
    const [before, times] = [project.tree({ git: true }), stamps(project.root)];

    const copy = await isolate(project);
    const notIgnored = Object.entries(project.tree()).filter(([name]) => !name.startsWith('out/'));
    expect(readTree(copy.root)).toEqual(Object.fromEntries(notIgnored));
    expect(copy.git('status', '--short')).toBe(status);
    expect(copy.git('log', '--format=%H %D')).toBe(project.git('log', '--format=%H %D'));
    expect(copy.git('config', '--local', 'user.name')).toBe('A "quoted" \\ name\n');
    expect(copy.git('remote')).toBe('');
    expect(() => copy.git('push')).toThrow();
    for (const command of ['add -A', 'commit -qm work', 'branch -D other', 'gc -q --prune=now', 'fsck --strict']) {
      copy.git(...command.split(' '));
    }
    expect([project.tree({ git: true }), stamps(project.root)]).toEqual([before, times]);
  });

  it('of a plain folder keeps git from finding a repository above it', async () => {
    const project = createProject({ a: 'x' });
    const copy = await isolate(project);
    project.git('-C', project.storage, 'init', '-q');
    expect(copy.git('rev-parse', '--show-toplevel').trim()).toBe(copy.root);
    expect(copy.git('status', '--short')).toBe('?? a\n');
  });

  it('of a worktree with a submodule and borrowed objects stands alone', async () => {
    const project = createProject({ 'lib/l': 'l\n', 'main/m': 'm\n' });
    for (const folder of ['lib', 'main']) project.commit(folder);
    project.git('clone', '-q', '--shared', 'main', 'clone');
    project.git('-C', 'clone', 'worktree', 'add', '-q', '--detach', '../tree');
    project.git('-C', 'tree', '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', project.path('lib'), 'sub');
    const copy = await isolate(project, { folder: project.path('tree') });
    const status = project.git('-C', 'tree', 'status', '--short', '--branch');
    for (const folder of ['lib', 'main', 'clone', 'tree']) project.remove(folder);
    expect(copy.git('status', '--short', '--branch')).toBe(status);
    expect([copy.git('show', 'HEAD:m'), copy.git('-C', 'sub', 'show', 'HEAD:l')]).toEqual(['m\n', 'l\n']);
  });

  it('of a folder inside a repository has what is tracked around it, and nothing else from there', async () => {
    const project = createProject({ '.gitignore': 'node_modules\n', 'top.json': '{}', 'packages/a/a.js': 'a' });
    project.commit();
    for (const name of ['private.txt', 'packages/a/new.js', 'node_modules/dep/index.js']) project.write(name, 'x');
    const copy = await isolate(project, { folder: project.path('packages/a') });
    const has = (name) => fs.existsSync(copy.path(name));
    expect(['new.js', '../../top.json', '../../node_modules/dep', '../../private.txt'].map(has)).toEqual([
      true,
      true,
      true,
      false,
    ]);
    await copy.edit({ 'a.js': 'b' });
    expect(await copy.changes.keep()).toMatchObject(clean);
    expect(project.read('packages/a/a.js')).toBe('b');
  });

  it("has no link that leads back to the user's files", async () => {
    const project = createProject({ 'dir/real': 'mine' });
    fs.writeFileSync(join(project.base, 'beside'), 'outside');
    const links = {
      relative: 'dir/real',
      absolute: project.path('dir/real'),
      round: '../project/dir',
      out: '../beside',
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, project.path(name));
    fs.linkSync(project.path('dir/real'), project.path('hard'));
    const copy = await isolate(project);
    for (const name of ['relative', 'absolute', 'round/real', 'hard']) copy.write(name, name);
    expect([project.read('dir/real'), copy.read('dir/real'), copy.read('out')]).toEqual([
      'mine',
      'round/real',
      'outside',
    ]);
    expect(fs.readlinkSync(copy.path('relative'))).toBe('dir/real');
  });

  const IGNORED = {
    '.gitignore': 'node_modules/\n.env\nlocal/\n*.log\n',
    '.env': 'KEY=1',
    'api/.env': 'KEY=2',
    'local/keys/dev.pem': 'key',
    'local/big.db': 'data',
    'debug.log': 'x',
    'node_modules/dep/index.js': 'dep',
  };

  it.each([
    ['copy', 'dep', 'dep'],
    ['link', 'dep', 'changed'],
    ['skip', undefined, 'dep'],
  ])('brings the ignored files that are named, and dependencies by "%s"', async (dependencies, seen, afterWrite) => {
    const project = createProject(IGNORED);
    project.commit();
    const copy = await isolate(project, { include: ['.env', 'local/keys/*.pem'], dependencies });
    const read = (name) => (fs.existsSync(copy.path(name)) ? copy.read(name) : undefined);
    expect(Object.keys(IGNORED).slice(1).map(read)).toEqual(['KEY=1', 'KEY=2', 'key', undefined, undefined, seen]);
    expect(copy.git('status', '--short')).toBe('');
    copy.write('node_modules/dep/index.js', 'changed');
    await copy.changes.release();
    expect(project.read('node_modules/dep/index.js')).toBe(afterWrite);
    expect(fs.readdirSync(project.folders.copies)).toEqual([]);
  });

  it('is refused for a folder with more files than a snapshot covers', async () => {
    const project = createProject({ a: '', b: '', c: '' }, { maxFiles: 2 });
    await expect(isolate(project)).rejects.toThrow(/more than 2 files.*hitch\.review\.maxFiles/);
  });

  it("is swept only if it was a dead window's to remove", async () => {
    const project = createProject();
    const dead = execFileSync(process.execPath, ['-p', 'process.pid'], { encoding: 'utf8' }).trim();
    const names = ['1234567890', `${process.pid}-abc`, `${dead}-abc`, `${dead}-gone-abc`];
    for (const name of names) fs.mkdirSync(join(project.folders.copies, name), { recursive: true });
    await sweepCopies(project.folders);
    expect(fs.readdirSync(project.folders.copies).sort()).toEqual(names.slice(0, 2).sort());
  });
});

describe('Keep', () => {
  it('applies every kind of change exactly, and Undo Apply leaves it all pending again', async () => {
    const files = { text: '\xef\xbb\xbfcaf\xe9\r\nb\r\n', 'old/gone': 'x', script: 'x', bin: '\0\x01', 'swap/in': 'x' };
    const project = createProject(files);
    project.commit();
    const before = project.tree({ git: true });
    const copy = await isolate(project);
    await copy.turn(() => {
      copy.write('text', '\xef\xbb\xbfcaf\xe9\r\nB\n');
      copy.write('bin', '\0\x02');
      copy.write('new/deep/file', 'new');
      for (const name of ['old', 'swap']) fs.rmSync(copy.path(name), { recursive: true });
      copy.write('swap', 'a file now');
      fs.chmodSync(copy.path('script'), 0o755);
      fs.symlinkSync('text', copy.path('link'));
    });
    const pending = await copy.pending();
    expect(project.tree({ git: true })).toEqual(before);

    expect(await copy.changes.keep()).toMatchObject(clean);
    expect([project.tree(), await copy.pending()]).toEqual([readTree(copy.root), []]);
    copy.reload();
    expect(await copy.unapply()).toMatchObject(clean);
    expect([project.tree({ git: true }), await copy.pending(), copy.changes.applies()]).toEqual([before, pending, []]);
  });

  it('merges with what the user saved and typed meanwhile, and Undo Apply leaves both', async () => {
    const project = createProject({ a: numbered(20) });
    const copy = await isolate(project);
    await copy.edit({ a: numbered(20, { 10: 'agent\n' }) });
    project.write('a', numbered(20, { 2: 'saved\n' }));
    project.unsaved.set(project.path('a'), Buffer.from(numbered(20, { 2: 'saved\n', 18: 'typed\n' })));
    const both = () => [project.read('a'), project.unsaved.get(project.path('a')).toString()];
    const [before, { applied, drifted }] = [both(), await copy.changes.preview(copy.path('a'))];

    expect(await copy.changes.keep()).toMatchObject(clean);
    const merged = { 2: 'saved\n', 10: 'agent\n' };
    expect(both()).toEqual([numbered(20, merged), numbered(20, { ...merged, 18: 'typed\n' })]);
    expect([applied.bytes.toString(), drifted]).toEqual([both()[1], true]);
    expect(await copy.unapply()).toMatchObject(clean);
    expect(both()).toEqual(before);
  });

  it('takes one hunk, leaves one pending, and never applies one that was undone', async () => {
    const project = createProject({ a: numbered(30) });
    const copy = await isolate(project);
    await copy.edit({ a: numbered(30, { 3: 'x\nx\n', 15: 'y\n', 28: 'z\n' }) });
    const files = [copy.path('a')];
    const { hunks } = await copy.changes.file(files[0]);
    await copy.changes.keep({ files, hunk: hunks[1].parts });
    expect(project.read('a')).toBe(numbered(30, { 15: 'y\n' }));
    await copy.changes.undo({ files, hunk: hunks[0].parts });
    expect(project.read('a')).toBe(numbered(30, { 15: 'y\n' }));
    expect(await copy.changes.list()).toMatchObject([{ added: 1, removed: 1 }]);
    await copy.changes.keep();
    expect(project.read('a')).toBe(numbered(30, { 15: 'y\n', 28: 'z\n' }));
  });

  it('takes one turn as it was made, and then the next', async () => {
    const project = createProject({ a: numbered(9) });
    const copy = await isolate(project);
    const first = await copy.edit({ a: numbered(9, { 2: 'first\n' }) });
    await copy.edit({ a: numbered(9, { 2: 'second\n', 8: 'more\n' }) });
    await copy.changes.keep({ turns: [first] });
    expect(project.read('a')).toBe(numbered(9, { 2: 'first\n' }));
    expect(await copy.changes.keep()).toMatchObject(clean);
    expect(project.read('a')).toBe(copy.read('a'));
  });

  it('writes nothing to a file in conflict, or both sides between markers if asked', async () => {
    const crlf = (changes) => numbered(12, changes).replaceAll('\n', '\r\n');
    const project = createProject({ a: crlf(), b: 'b\n' });
    const copy = await isolate(project);
    await copy.edit({ a: crlf({ 3: 'agent\n', 10: 'clean\n' }), b: 'B\n' });
    project.write('a', crlf({ 3: 'mine\n' }));
    expect((await copy.changes.list()).map(({ clash }) => clash)).toEqual([true, undefined]);

    expect(await copy.changes.keep()).toMatchObject({ done: [copy.path('b')], conflicts: [copy.path('a')] });
    expect([project.read('a'), await copy.pending()]).toEqual([crlf({ 3: 'mine\n' }), ['modified a']]);
    expect(await copy.changes.keep({ conflicts: 'mark' })).toMatchObject({ marked: [copy.path('a')], ...clean });
    expect(project.read('a')).toBe(crlf({ 3: '<<<<<<< Yours\nmine\n=======\nagent\n>>>>>>> Agent\n', 10: 'clean\n' }));
    await copy.unapply();
    expect([project.read('a'), project.read('b')]).toEqual([crlf({ 3: 'mine\n' }), 'B\n']);
  });

  it('counts unsaved text in a conflict, and puts the markers there', async () => {
    const project = createProject({ a: 'one\ntwo' });
    const copy = await isolate(project);
    await copy.edit({ a: 'one\nagent' });
    project.unsaved.set(project.path('a'), Buffer.from('one\ntyped'));
    expect((await copy.changes.keep()).conflicts).toEqual([copy.path('a')]);
    await copy.changes.keep({ conflicts: 'mark' });
    const text = project.unsaved.get(project.path('a')).toString();
    expect(text).toBe('one\n<<<<<<< Yours\ntyped\n=======\nagent\n>>>>>>> Agent\n');
  });

  it.each([
    ['a binary file that both changed', '\0a', '\0agent', '\0mine'],
    ['a file that the user deleted', 'a\n', 'agent\n', null],
    ['a file that the agent deleted', 'a\n', null, 'mine\n'],
  ])('cannot mark %s, and overwrites it only so that it can come back', async (_, base, agent, mine) => {
    const project = createProject({ a: base });
    const copy = await isolate(project);
    await copy.turn(() => (agent === null ? fs.rmSync(copy.path('a')) : copy.write('a', agent)));
    if (mine === null) project.remove('a');
    else project.write('a', mine);
    const now = () => (project.exists('a') ? project.read('a') : null);
    expect([(await copy.changes.keep({ conflicts: 'mark' })).conflicts, now()]).toEqual([[copy.path('a')], mine]);
    await copy.changes.keep({ conflicts: 'overwrite' });
    expect(now()).toBe(agent);
    await copy.unapply();
    expect(now()).toBe(mine);
  });

  it('marks two new files of one name, and takes two equal ones as done', async () => {
    const project = createProject();
    const copy = await isolate(project);
    await copy.edit({ differs: 'head\nagent\n', same: 'x\n' });
    project.write('differs', 'head\nmine\n');
    project.write('same', 'x\n');
    expect(await copy.changes.keep({ conflicts: 'mark' })).toMatchObject({ marked: [copy.path('differs')], ...clean });
    expect(project.read('differs')).toBe('head\n<<<<<<< Yours\nmine\n=======\nagent\n>>>>>>> Agent\n');
    await copy.unapply();
    expect([project.read('differs'), project.read('same')]).toEqual(['head\nmine\n', 'x\n']);
  });

  it('asks before Undo Apply discards a later edit of the same lines', async () => {
    const project = createProject({ a: 'one\n' });
    const copy = await isolate(project);
    await copy.edit({ a: 'agent\n' });
    await copy.changes.keep();
    project.write('a', 'later\n');
    expect([(await copy.unapply()).conflicts, project.read('a')]).toEqual([[project.path('a')], 'later\n']);
    await copy.unapply({ force: true });
    expect(project.read('a')).toBe('one\n');
  });

  it("is not taken for the work of a turn that runs in the user's folder meanwhile", async () => {
    const project = createProject({ a: 'a\n', b: 'b\n' });
    const copy = await isolate(project);
    await copy.edit({ a: 'isolated\n' });
    await project.turn(async () => {
      project.write('b', 'in place\n');
      await copy.changes.keep();
    }, 'B');
    expect(await project.pending('B')).toEqual(['modified b']);
  });

  it('applies what the user did in the copy between turns, which Undo All leaves alone', async () => {
    const project = createProject({ a: 'a\n', b: 'b\n' });
    const copy = await isolate(project);
    await copy.edit({ a: 'agent\n' });
    copy.write('b', 'by hand\n');
    await copy.edit({ c: 'agent\n' });
    copy.write('d', 'by hand\n');
    await copy.changes.undo();
    await copy.changes.keep();
    expect([...'ab', 'd'].map(project.read)).toEqual(['a\n', 'by hand\n', 'by hand\n']);
    expect(project.exists('c')).toBe(false);
  });

  it("does not write through a link that has taken a folder's place", async () => {
    const project = createProject({ 'dir/a': 'a\n', 'elsewhere/keep': '' });
    const copy = await isolate(project);
    await copy.edit({ 'dir/new': 'x' });
    project.remove('dir');
    fs.symlinkSync('elsewhere', project.path('dir'));
    expect((await copy.changes.keep()).failed).toMatchObject([
      { path: copy.path('dir/new'), reason: expect.stringMatching(/link/) },
    ]);
    expect([project.exists('elsewhere/new'), await copy.pending()]).toEqual([false, ['added dir/new']]);
  });
});

it('a merge loses no line that either side wrote', () => {
  const edits = fc.dictionary(
    fc.integer({ min: 1, max: 12 }).map(String),
    fc.constantFrom('replace', 'add', 'remove'),
    { maxKeys: 5 },
  );
  const version = (who, changes) => {
    const text = ([at, how]) => [at, { replace: `${who} ${at}\n`, add: `line ${at}\n${who} ${at}\n`, remove: '' }[how]];
    return { bytes: Buffer.from(numbered(12, Object.fromEntries(Object.entries(changes).map(text)))), mode: 0o644 };
  };
  fc.assert(
    fc.property(edits, edits, (agent, user) => {
      const [after, yours] = [version('agent', agent), version('user', user)];
      const { result, conflict, marked } = merge({ before: version('', {}), after }, yours);
      const lines = (conflict ? marked : result).bytes.toString().split('\n');
      expect(lines).toEqual(expect.arrayContaining(`${after.bytes}${yours.bytes}`.match(/^(agent|user) .*/gm) ?? []));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it('a patch gives the same files through git apply', async () => {
  const project = createProject({
    'sp ace "é".txt': 'caf\xe9\r\nb',
    bin: '\0\x01',
    gone: 'x\n',
    run: 'x\n',
    old: numbered(9),
  });
  project.commit();
  const copy = await isolate(project);
  await copy.turn(() => {
    copy.write('sp ace "é".txt', 'caf\xe9\r\nB');
    copy.write('bin', '\0\x02');
    copy.write('dir/empty', '');
    fs.rmSync(copy.path('gone'));
    fs.renameSync(copy.path('old'), copy.path('new'));
    fs.chmodSync(copy.path('run'), 0o755);
    fs.symlinkSync('bin', copy.path('link'));
  });
  const file = join(project.base, 'work.patch');
  fs.writeFileSync(file, await copy.changes.patch((path) => relative(copy.root, path)));
  project.git('apply', file);
  expect(project.tree()).toEqual(readTree(copy.root));
});
