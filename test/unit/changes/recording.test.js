import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Git } from '../../../src/changes/git';
import { Folders } from '../../../src/changes/folders';
import { SessionChanges } from '../../../src/changes/session-changes';
import { createProject, numbered } from '../../support/project.mjs';

describe('snapshots', () => {
  it('see through what they remember: a forged time, new rules, and a file that became a folder', async () => {
    const project = createProject({ same: 'old', build: 'old', 'late.log': 'old', '.gitignore': 'build/\n' });
    fs.utimesSync(project.path('same'), 1000, 1000);
    // Long enough for the stamps to be trusted, and often enough for them to be remembered.
    await new Promise((resolve) => setTimeout(resolve, 100));
    for (let turn = 0; turn < 2; turn++) await project.turn(() => {});
    project.write('.gitignore', 'build/\n*.log\n');
    await project.turn(() => {
      for (const name of ['same', 'late.log']) project.write(name, 'new');
      fs.utimesSync(project.path('same'), 1000, 1000);
      project.remove('build');
      project.write('build/out', 'new');
    });
    expect(await project.pending()).toEqual(['modified same']);
  });

  it('go on covering a tracked file when a rule comes to match it, and one that is added by force', async () => {
    const project = createProject({ 'deep/a.log': 'old', 'deep/b.tmp': 'old', '.gitignore': '*.tmp\n' });
    project.commit();
    const idle = () => new Promise((resolve) => setTimeout(resolve, 100)).then(() => project.turn(() => {}));
    await idle();
    project.write('deep/.gitignore', '*.log\n');
    await project.turn(() => project.write('deep/a.log', 'new'));
    await idle();
    project.git('add', '-f', 'deep/b.tmp');
    await project.turn(() => project.write('deep/b.tmp', 'new'));
    expect(await project.pending()).toEqual(['modified deep/a.log', 'modified deep/b.tmp']);
  });

  it('cover nested repositories and tracked files that match a rule, and touch no .git', async () => {
    const project = createProject({ 'tracked.log': 'old', 'sub/file': 'old', 'sub/.gitignore': 'out/\n' });
    project.commit('sub');
    project.commit();
    project.write('.gitignore', '*.log\nsub/\nbuild/\n!sub/\n');
    project.write('fresh/file', 'old');
    project.git('-C', 'fresh', 'init', '-q');
    const first = project.tree({ git: true });
    await project.turn(() => {
      for (const name of ['tracked.log', 'sub/file', 'sub/own.log', 'fresh/file', 'other.log'])
        project.write(name, 'new');
      project.write('sub/out/x', 'new');
    });
    expect(await project.pending()).toEqual([
      'modified fresh/file',
      'modified sub/file',
      'added sub/own.log',
      'modified tracked.log',
    ]);
    await project.changes().undo();
    for (const name of ['other.log', 'sub/out']) project.remove(name);
    expect(project.tree({ git: true })).toEqual(first);
  });

  it('ignore what git ignores', async () => {
    const names = ['a.tmp', 'keep.tmp', 'build/x', 'pkg/build/x', 'pkg/only', 'pkg/deep/only', 'pkg/deep/any', 'any'];
    names.push('[x]/hidden', '[x]/shown', 'local', 'global', 'pkg/doc/a.md', 'pkg/deep/doc/a.md');
    const project = createProject({
      ...Object.fromEntries(names.map((name) => [name, 'old'])),
      '.gitignore': '\xef\xbb\xbf*.tmp\r\n!keep.tmp\r\nbuild/\r\n',
      'pkg/.gitignore': '# comment\n/only\nany\n!build/\ndoc/*.md\n',
      '[x]/.gitignore': 'hidden',
      '../home/.config/git/ignore': 'global\n',
    });
    project.git('init', '-q');
    project.write('.git/info/exclude', 'local\n');
    await project.turn(() => names.forEach((name) => project.write(name, 'new')));
    const seen = project.git('ls-files', '-oz', '--exclude-standard').split('\0');
    const expected = names.filter((name) => seen.includes(name)).sort();
    expect(expected).toHaveLength(6);
    expect(await project.pending()).toEqual(expected.map((name) => `modified ${name}`));
  });

  it('use the rules above a folder inside a repository, unless they ignore that folder itself', async () => {
    const project = createProject({ '.gitignore': '*.log\nscratch/\n', 'app/a': '', 'scratch/a': '' });
    project.commit();
    for (const [name, count] of Object.entries({ app: 1, scratch: 2 })) {
      const roots = [project.path(name)];
      await project.turn(() => ['a', 'b.log'].forEach((file) => project.write(`${name}/${file}`, 'new')), 'A', roots);
      expect(await project.changes('A', roots).list()).toHaveLength(count);
    }
  });

  it('judge a turn by the ignore rules of its start', async () => {
    const project = createProject({ '.gitignore': '.env\n', '.env': 'KEY=1' });
    await project.turn(() => {
      project.write('.gitignore', 'hidden\n');
      project.write('hidden', 'x');
    });
    expect(await project.pending()).toEqual(['modified .gitignore', 'added hidden']);
    await project.changes().undo();
    expect(project.read('.env')).toBe('KEY=1');
  });

  it('cover ignored and outside files that a tool call names in time', async () => {
    const project = createProject({
      '.gitignore': '.env*\nout/\n',
      '.env': 'old',
      'out/a': 'old',
      '../outside': 'old',
    });
    const names = ['.env', '.env.new', 'out/a', 'out/new', '../outside'];
    const first = project.tree();
    await project.turn(async (recording) => {
      await recording.cover(names.map(project.path));
      for (const name of names) project.write(name, 'new');
    });
    expect(await project.pending()).toHaveLength(names.length);
    await project.changes().undo();
    expect([project.tree(), project.read('../outside')]).toEqual([first, 'old']);
  });

  it('see an edit that keeps the size and the modification time', async () => {
    const project = createProject({ file: 'aaa' });
    fs.utimesSync(project.path('file'), 1000, 1000);
    await project.turn(() => {
      project.write('file', 'bbb');
      fs.utimesSync(project.path('file'), 1000, 1000);
    });
    expect(await project.pending()).toEqual(['modified file']);
  });

  it('cover all folders of a session', async () => {
    const project = createProject({ 'one/a': 'old', 'two/b': 'old' });
    const [first, roots] = [project.tree(), ['one', 'two'].map(project.path)];
    await project.turn(() => ['one/a', 'two/b'].forEach((name) => project.write(name, 'new')), 'A', roots);
    const changes = project.changes('A', roots);
    expect(await changes.file(project.path('two/b'))).toMatchObject({ path: 'b', hunks: [{ lines: ['old'] }] });
    expect((await changes.undo({ files: [project.path('two/b')] }, 'op')).done).toEqual([project.path('two/b')]);
    expect((await changes.redo('op')).done).toEqual([project.path('two/b')]);
    expect((await changes.undo()).done).toHaveLength(2);
    expect(project.tree()).toEqual(first);
  });

  it('record a file once when one folder of a session lies in another', async () => {
    const project = createProject({ 'inner/a': 'old' });
    const roots = [project.path('inner'), project.root];
    await project.turn(() => project.write('inner/a', 'new'), 'A', roots);
    expect(await project.changes('A', roots).list()).toMatchObject([{ path: project.path('inner/a') }]);
  });

  it("leave out Hitch's own storage, which a home directory holds", async () => {
    const project = createProject({ notes: 'old', '.config/hitch/sessions/journal': 'one\n' });
    fs.symlinkSync(project.root, join(project.base, 'alias'), 'junction');
    const own = join(project.base, 'alias', '.config', 'hitch');
    const buffers = { unsaved: async () => undefined };
    project.folders = new Folders(join(own, 'folders'), new Git(project.env), buffers, () => project.limits, own);
    await project.turn(() => {
      project.write('notes', 'new');
      project.write('.config/hitch/sessions/journal', 'one\ntwo\n');
    });
    expect(await project.pending()).toEqual(['modified notes']);
    await project.changes().undo();
    expect([project.read('notes'), project.read('.config/hitch/sessions/journal')]).toEqual(['old', 'one\ntwo\n']);
  });

  // Windows and macOS cannot hold such a name.
  it.runIf(process.platform === 'linux')('give notice of a name that is not Unicode, and leave its file', async () => {
    const project = createProject({ plain: 'old' });
    const odd = Buffer.from(project.path('caf\xe9'), 'latin1');
    fs.writeFileSync(odd, 'old');
    await project.turn(() => [odd, project.path('plain')].forEach((file) => fs.writeFileSync(file, 'new')));
    expect(project.notices).toEqual(['Hitch cannot undo changes to caf\ufffd: not readable.']);
    await project.changes().undo();
    expect([fs.readFileSync(odd, 'utf8'), project.read('plain')]).toEqual(['new', 'old']);
  });

  it('say so when there is no git', async () => {
    const project = createProject();
    const folders = new Folders(project.storage, new Git({ PATH: project.root }), {}, () => project.limits);
    await expect(new SessionChanges(folders, 'A', [project.root]).record('1')).rejects.toMatchObject({
      failure: { kind: 'not-installed', message: expect.stringContaining('Install Git') },
    });
  });
});

describe('owners', () => {
  it("a save during the turn is the user's", async () => {
    const project = createProject({ file: numbered(9), mine: 'old\n' });
    await project.turn(async () => {
      project.write('file', numbered(9, { 1: 'agent\n' }));
      const saved = project.folders.userWrites(['file', 'mine'].map(project.path));
      project.write('file', numbered(9, { 1: 'agent\n', 5: 'saved\n' }));
      project.write('mine', 'saved\n');
      await saved();
      project.write('file', numbered(9, { 1: 'agent\n', 5: 'saved\n', 9: 'agent\n' }));
    });
    expect(await project.pending()).toEqual(['modified file']);
    await project.changes().undo();
    expect([project.read('file'), project.read('mine')]).toEqual([numbered(9, { 5: 'saved\n' }), 'saved\n']);
  });

  it("a snapshot that comes after the turn's last takes nothing more for the session's", async () => {
    const project = createProject({ file: 'old' });
    const recording = await project.changes().record('turn');
    await recording.end();
    project.write('file', 'hand');
    await recording.checkpoint();
    expect(await project.pending()).toEqual([]);
  });

  it('a save that a snapshot overtakes is still the user’s', async () => {
    const project = createProject({ mine: 'old\n' });
    await project.turn(async (recording) => {
      const checkpoint = recording.checkpoint();
      const saved = project.folders.userWrites([project.path('mine')]);
      project.write('mine', 'saved\n');
      await new Promise((resolve) => setTimeout(resolve, 100));
      await Promise.all([saved(), checkpoint]);
    });
    expect(await project.pending()).toEqual([]);
  });

  it("an Undo during another session's turn is not that session's work", async () => {
    const project = createProject({ file: 'old\n' });
    await project.turn(() => project.write('file', 'new\n'), 'A');
    await project.turn(() => project.changes('A').undo(), 'B');
    expect(await project.pending('B')).toEqual([]);
  });

  it.each([
    ['a checkout', ['checkout', '-q', 'other']],
    ['a merge', ['merge', '-q', 'other']],
    ['a pull', ['pull', '-q', '--ff-only', '.', 'other']],
    ['a stash', ['stash', 'pop', '-q']],
  ])('what %s brings is listed, and left out of Undo All', async (_, command) => {
    const project = createProject({ brought: 'old\n', own: 'old\n' });
    project.commit();
    project.git('checkout', '-qb', 'other');
    project.write('brought', 'new\n');
    project.git('commit', '-qam', 'other');
    project.git('checkout', '-q', 'main');
    project.write('brought', 'new\n');
    project.git('stash', '-q');
    await project.turn(() => {
      project.write('own', 'agent\n');
      project.git(...command);
    });
    expect(await project.changes().list()).toMatchObject([{ unknown: true }, { unknown: false }]);
    await project.changes().undo();
    expect([project.read('brought'), project.read('own')]).toEqual(['new\n', 'old\n']);
    await project.changes().undo({ files: [project.path('brought')], unknown: true });
    expect(project.read('brought')).toBe('old\n');
  });

  it('what a checkout brings inside a submodule is unknown too', async () => {
    const project = createProject({ own: 'old\n', '../library/file': 'first\n' });
    project.commit('../library');
    project.write('../library/file', 'second\n');
    project.commit('../library');
    project.commit();
    project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', '../library', 'sub');
    await project.turn(() => {
      project.git('-C', 'sub', 'checkout', '-q', 'HEAD~');
      project.write('sub/made', 'agent\n');
    });
    expect(await project.changes().list()).toMatchObject([
      { path: project.path('sub/file'), unknown: true },
      { path: project.path('sub/made'), unknown: false },
    ]);
  });

  it("what changes between turns is the user's, and another program's write during one is the session's", async () => {
    const project = createProject({ between: 'old\n' });
    await project.turn(() => {});
    project.write('between', 'hand\n');
    await project.turn(() => project.git('config', '--file', 'written', 'by.another', 'program'));
    expect(await project.changes().list()).toMatchObject([{ path: project.path('written'), unknown: false }]);
  });

  it("what the agent commits is still the session's", async () => {
    const project = createProject({ file: 'old\n' });
    project.commit();
    await project.turn(() => {
      project.write('file', 'new\n');
      project.git('commit', '-qam', 'agent');
    });
    expect(await project.changes().list()).toMatchObject([{ unknown: false }]);
  });

  it('what follows the last snapshot of a turn cut off by a crash is unknown', async () => {
    const project = createProject({ early: 'old\n', late: 'old\n' });
    const recording = await project.changes().record('cut');
    project.write('early', 'new\n');
    await recording.checkpoint();
    project.write('late', 'new\n');
    project.reload();
    await project.turn(() => {}, 'B');
    expect(await project.changes().list()).toMatchObject([{ unknown: false }, { unknown: true }]);
    expect(await project.pending('B')).toEqual([]);
  });
});

describe('limits', () => {
  it('list a changed file that is too large, and never delete or overwrite it', async () => {
    const project = createProject({ big: 'x'.repeat(200), shrinks: 'x'.repeat(200) }, { maxFileBytes: 100 });
    await project.turn(() => {
      expect(project.notices[0]).toMatch(/big, shrinks: larger than .*maxFileSizeMB/);
      project.write('big', 'y'.repeat(300));
      project.write('shrinks', 'small');
    });
    expect(await project.pending()).toEqual(['modified big', 'modified shrinks']);
    expect((await project.changes().undo()).failed).toHaveLength(2);
    expect(project.read('shrinks')).toBe('small');
    await project.changes().keep();
    expect(await project.pending()).toEqual([]);
  });

  it('do not take a file past the count for a new one', async () => {
    const names = Array.from({ length: 30 }, (_, i) => `data/${i}`);
    const project = createProject(Object.fromEntries(names.map((name) => [name, 'old'])), { maxFiles: 10 });
    await project.turn(() => {
      expect(project.notices[0]).toMatch(/data\/: past the first 10 files/);
      for (const name of [...names, 'new']) project.write(name, 'new');
    });
    await project.changes().undo();
    expect(names.every(project.exists)).toBe(true);
    expect(project.exists('new')).toBe(false);
  });

  it('still cover the known files once the count is lowered, and name the folders of new ones', async () => {
    const project = createProject(Object.fromEntries([...'abcdefgh'].map((name) => [name, 'old'])));
    await project.turn(() => {});
    project.limits.maxFiles = 5;
    await project.turn(() => project.write('h', 'new'));
    expect([project.notices, await project.pending()]).toEqual([[], ['modified h']]);
    project.write('later', 'hand');
    await project.turn(() => {});
    expect(project.notices).toEqual([expect.stringContaining('past the first 5 files')]);
  });

  it('keep the store under its cap in a data folder, and cover the small files', async () => {
    const data = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`data/${n}`, randomBytes(2 ** 21)]));
    const project = createProject({ ...data, code: 'old' }, { maxStoreBytes: 2 ** 22 });
    await project.turn(() => {
      expect(project.notices[0]).toMatch(/and 2 more: no room/);
      project.write('code', 'new');
    });
    expect(project.folders.get(project.root).store.measure().bytes).toBeLessThan(2 ** 20);
    await project.changes().undo();
    expect(project.read('code')).toBe('old');
  });

  it('prune old versions, but never those of a pending change', async () => {
    const project = createProject({ kept: randomBytes(100_000), pending: 'old' });
    await project.turn(() => ['kept', 'pending'].forEach((name) => project.write(name, 'new')));
    await project.changes().keep({ files: [project.path('kept')] });
    const folder = project.folders.get(project.root);
    await folder.prune(Date.now() + 10 * 86_400_000);
    expect(folder.store.measure().bytes).toBeGreaterThan(100_000);
    await folder.prune(Date.now() + 60 * 86_400_000);
    expect(folder.store.measure().bytes).toBeLessThan(10_000);
    await project.changes().undo();
    expect(project.read('pending')).toBe('old');
  });

  it('stop storing at the cap during a turn, and leave a file that did not fit as it is', async () => {
    const project = createProject({ code: 'old' }, { maxStoreBytes: 2 ** 20 });
    await project.turn(() => {
      for (const name of ['one', 'two']) project.write(name, randomBytes(600_000));
      project.write('code', 'new');
    });
    expect(project.folders.get(project.root).store.measure().bytes).toBeLessThan(2 ** 20);
    const { failed } = await project.changes().undo();
    expect(failed).toMatchObject([{ reason: expect.stringContaining('maxStoreSizeMB') }]);
    expect([fs.existsSync(failed[0].path), project.read('code')]).toEqual([true, 'old']);
  });

  it('do not copy a crowded store before every turn, but only once that frees room', async () => {
    const project = createProject({ data: randomBytes(400_000) }, { maxStoreBytes: 2 ** 20 });
    await project.turn(() => project.write('data', randomBytes(400_000)));
    const folder = project.folders.get(project.root);
    const crowded = folder.store.measure();
    await project.changes().keep();
    await folder.prune();
    expect(folder.store.measure()).toEqual(crowded);
    await folder.prune(Date.now() + 2 * 86_400_000);
    expect(folder.store.measure().bytes).toBeLessThan(450_000);
  });

  it('refuse an Undo whose snapshot was lost, and start afresh with the next turn', async () => {
    const project = createProject({ a: 'only a', b: 'old' });
    await project.turn(() => project.write('a', 'new'));
    fs.rmSync(join(project.folders.get(project.root).dir, 'store'), { recursive: true });
    await project.turn(() => project.write('b', 'new'));
    expect((await project.changes().undo()).failed).toMatchObject([{ reason: expect.stringContaining('missing') }]);
    expect([project.read('a'), project.read('b')]).toEqual(['new', 'old']);
  });
});

it('a second turn waits for one in the same folder, or in one around it', async () => {
  const project = createProject({ 'inner/a': '', 'other/a': '' });
  const claim = (name, onWait) =>
    project.changes('A', [project.path(name)]).claim(new AbortController().signal, onWait);
  const events = [];
  const releases = [await claim('inner'), await claim('other')];
  const outer = claim('.', () => events.push('waits')).then((release) => (events.push('runs'), release()));
  await expect.poll(() => events).toEqual(['waits']);
  for (const release of releases) await release();
  await outer;
  expect(events).toEqual(['waits', 'runs']);
});
