import * as fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { createProject, numbered } from '../../support/project.mjs';

const clean = { conflicts: [], failed: [] };

describe('Undo gives the first bytes back', () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  it.each([
    ['a bare line feed in a CRLF file', 'foo\r\nbar\r\n', 'FOO\nbar\r\n', ['line endings CRLF → mixed']],
    ['a dropped byte-order mark', '\xef\xbb\xbfa\nb\n', 'a\nB\n', ['byte-order mark removed']],
    ['Windows-1252 rewritten as UTF-8', 'caf\xe9\nx\n', 'caf\xef\xbf\xbd\ny\n', []],
    ['no last line ending', 'a', 'a\nb\n', []],
    ['an emptied file', 'a\n', '', []],
    ['UTF-16', utf16('a\r\n\u010a\r\n'), utf16('A\r\n\u010a\r\n'), []],
    ['big-endian UTF-16', utf16('a\nb\n').swap16(), utf16('a\nB\n').swap16(), []],
    ['UTF-16 rewritten as UTF-8', utf16('a\n'), 'a\n', ['encoding changed']],
    ['UTF-16 that lost its mark', utf16('a\n'), utf16('A\n').subarray(2), ['byte-order mark removed']],
    ['carriage returns turned into line feeds', 'a\rb\r', 'a\nb\n', ['line endings CR → LF']],
    ['a binary file with a line feed', '\x01\x00\n\x00', '\x02\x00\n\x00', ['binary']],
    ['a binary file', '\x00\x01\xff', '\x00\x02', ['binary']],
  ])('after %s', async (_, before, after, notes) => {
    const project = createProject({ file: before, '.gitattributes': '* text eol=lf ident\n' });
    project.commit();
    const first = project.tree();
    await project.turn(() => project.write('file', after));
    expect(await project.changes().list()).toMatchObject([{ kind: 'modified', notes }]);
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.tree()).toEqual(first);
    expect(await project.pending()).toEqual([]);
  });

  it('with permissions, links and folders, and Redo brings the work back', async () => {
    const project = createProject({ 'private/key': 'secret', script: 'x', swap: 'file', 'dir/a': 'a', 'to-link': 't' });
    fs.chmodSync(project.path('private/key'), 0o600);
    fs.chmodSync(project.path('private'), 0o700);
    fs.symlinkSync('script', project.path('link'));
    fs.mkdirSync(project.path('was-empty'));
    const first = project.tree();
    await project.turn(() => {
      for (const name of ['private', 'link', 'swap', 'dir', 'to-link']) project.remove(name);
      fs.chmodSync(project.path('script'), 0o640);
      fs.symlinkSync('nowhere', project.path('link'));
      fs.symlinkSync('script', project.path('to-link'));
      project.write('swap/inner', 'now a folder');
      project.write('dir', 'now a file');
      project.write('new/deep/file', 'new');
      project.write('was-empty/file', 'new');
    });
    const second = project.tree();
    const changes = project.changes();
    expect(await changes.undo()).toMatchObject(clean);
    expect(project.tree()).toEqual(first);
    expect(await changes.redo(changes.undos().at(-1).op)).toMatchObject(clean);
    expect(project.tree()).toEqual(second);
  });

  it('for odd file names', async () => {
    const names = ['with space', 'naïve ☃', 'de\u0301compose\u0301', '-rf', '[a]', '$(x)', '..dots', '#1 100%'];
    if (process.platform !== 'win32') names.push('"quoted"', 'line\nbreak', '*', 'back\\slash', 'c:/drive', 'end. ');
    const project = createProject(Object.fromEntries(names.map((name) => [name, 'old\n'])));
    project.commit();
    const first = project.tree();
    await project.turn(() => names.forEach((name) => project.write(name, 'new\n')));
    expect(await project.pending()).toHaveLength(names.length);
    await project.changes().undo();
    expect(project.tree()).toEqual(first);
  });

  it.runIf(process.platform !== 'win32')('for a new file in a folder that is named like a drive', async () => {
    const project = createProject();
    await project.turn(() => project.write('c:/made', 'new\n'));
    expect(await project.pending()).toEqual(['added c:/made']);
    await project.changes().undo();
    expect(project.tree()).toEqual({});
  });

  it('after a rename that changes only the letter case', async () => {
    const project = createProject({ 'readme.md': 'text\n' });
    const first = project.tree();
    await project.turn(() => fs.renameSync(project.path('readme.md'), project.path('README.md')));
    expect(await project.pending()).toEqual(['added README.md', 'deleted readme.md']);
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.tree()).toEqual(first);
  });

  it('after `sed -i` and a here-document', async () => {
    const project = createProject({ edited: 'a\r\nb\r\n' });
    fs.chmodSync(project.path('edited'), 0o640);
    const first = project.tree();
    // Git brings its own shell on Windows.
    const script = "!sed -i.bak s/a/A/ edited && rm edited.bak && cat > made <<'END'\nnew\nEND\n";
    await project.turn(() => project.git('-c', `alias.agent=${script}`, 'agent'));
    expect(await project.pending()).toEqual(['modified edited', 'added made']);
    await project.changes().undo();
    expect(project.tree()).toEqual(first);
  });

  it('through a link to a file, and never follows a link to a folder', async () => {
    const project = createProject({ target: 'old\n', '../outside/file': 'old\n' });
    fs.symlinkSync('target', project.path('link'));
    fs.symlinkSync('../outside', project.path('away'));
    fs.symlinkSync('.', project.path('loop'));
    const first = project.tree();
    await project.turn(() => ['link', 'away/file'].forEach((name) => project.write(name, 'new\n')));
    expect(await project.pending()).toEqual(['modified target']);
    await project.changes().undo();
    expect([project.tree(), project.read('../outside/file')]).toEqual([first, 'new\n']);
  });

  it('through a hard link, which stays one', async () => {
    const project = createProject({ file: 'old\n' });
    fs.linkSync(project.path('file'), `${project.base}/twin`);
    await project.turn(() => project.write('file', 'new and longer\n'));
    await project.changes().undo();
    expect(fs.readFileSync(`${project.base}/twin`, 'utf8')).toBe('old\n');
  });
});

describe('Undo spares other work', () => {
  it('keeps hand edits made between and after two turns', async () => {
    const project = createProject({ file: numbered(9) });
    await project.turn(() => project.write('file', numbered(9, { 1: 'agent\n' })));
    project.write('file', numbered(9, { 1: 'agent\n', 2: 'hand\n' }));
    await project.turn(() => project.write('file', numbered(9, { 1: 'again\n', 2: 'hand\n', 9: 'agent\n' })));
    project.write('file', numbered(9, { 1: 'again\n', 2: 'hand\n', 5: 'later\n', 9: 'agent\n' }));
    expect(await project.changes().list()).toMatchObject([{ added: 2, removed: 2, conflict: false }]);
    await project.changes().undo();
    expect(project.read('file')).toBe(numbered(9, { 2: 'hand\n', 5: 'later\n' }));
  });

  it("keeps another session's edits", async () => {
    const project = createProject({ 'a.ts': numbered(5), 'b.ts': 'b\n' });
    await project.turn(() => project.write('a.ts', numbered(5, { 1: 'A\n' })), 'A');
    await project.turn(() => {
      project.write('b.ts', 'B\n');
      project.write('a.ts', numbered(5, { 1: 'A\n', 5: 'B\n' }));
    }, 'B');
    await project.changes('A').undo();
    expect([project.read('a.ts'), project.read('b.ts')]).toEqual([numbered(5, { 5: 'B\n' }), 'B\n']);
    expect(await project.pending('B')).toEqual(['modified a.ts', 'modified b.ts']);
  });

  it.each([
    ['the same line', 'a\nb\n', 'a\nagent\n', 'a\nhand\n'],
    ['a line inside an added block', 'a\n', 'a\nx\ny\n', 'a\nx\nhand\ny\n'],
    ['a new file', undefined, 'agent\n', 'agent\nhand\n'],
    ['a line after one that had no ending', 'a', 'a\nb\n', 'a\nb\nhand\n'],
    ['a binary file', '\x001', '\x002', '\x003'],
    ['a file made again after the agent deleted it', 'a\n', undefined, 'hand\n'],
  ])('writes nothing over %s, unless told to, and can take that back', async (_, before, after, hand) => {
    const project = createProject(before === undefined ? {} : { file: before });
    await project.turn(() => (after === undefined ? project.remove('file') : project.write('file', after)));
    project.write('file', hand);
    const changes = project.changes();
    expect(await changes.undo()).toEqual({ done: [], conflicts: [project.path('file')], failed: [] });
    expect(project.read('file')).toBe(hand);
    expect(await changes.list()).toMatchObject([{ conflict: true }]);

    expect(await changes.undo({ force: true })).toMatchObject(clean);
    expect(await changes.list()).toEqual([]);
    expect(project.exists('file') && project.read('file')).not.toBe(hand);
    await changes.redo(changes.undos().at(-1).op);
    expect(project.read('file')).toBe(hand);
  });

  it('merges a block typed just above one that begins alike', async () => {
    const project = createProject({ file: 'top\nend\n' });
    await project.turn(() => project.write('file', 'top\n/**\n agent\n */\nend\n'));
    project.write('file', 'top\n/**\n hand\n */\n/**\n agent\n */\nend\n');
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.read('file')).toBe('top\n/**\n hand\n */\nend\n');
  });

  it('keeps the byte-order mark first when a line was typed at the top', async () => {
    const project = createProject({ file: '\xef\xbb\xbfa\nb\n' });
    await project.turn(() => project.write('file', 'A\nb\n'));
    project.write('file', 'hand\nA\nb\n');
    await project.changes().undo();
    expect(project.read('file')).toBe('\xef\xbb\xbfhand\na\nb\n');
  });

  it('merges unsaved text, and leaves it unsaved', async () => {
    const project = createProject({ file: numbered(5) });
    await project.turn(() => project.write('file', numbered(5, { 1: 'agent\n' })));
    project.unsaved.set(project.path('file'), Buffer.from(numbered(5, { 1: 'agent\n', 5: 'typed\n' })));
    expect(await project.changes().undo()).toMatchObject(clean);
    expect(project.read('file')).toBe(numbered(5));
    expect(project.unsaved.get(project.path('file')).toString()).toBe(numbered(5, { 5: 'typed\n' }));
  });

  it('reports unsaved text that cannot be merged, and stores it before "Undo anyway"', async () => {
    const project = createProject({ file: 'old\n' });
    await project.turn(() => project.write('file', 'agent\n'));
    project.unsaved.set(project.path('file'), Buffer.from('typed\n'));
    const changes = project.changes();
    expect((await changes.undo()).conflicts).toHaveLength(1);
    expect(project.read('file')).toBe('agent\n');
    await changes.undo({ force: true });
    expect([project.read('file'), project.unsaved.size]).toEqual(['old\n', 0]);
    await changes.redo(changes.undos().at(-1).op);
    expect(project.read('file')).toBe('typed\n');
  });

  it('names a file that cannot be written, which stays pending, and never writes through a linked folder', async () => {
    const project = createProject({ a: 'old\n', 'dir/b': 'old\n' });
    await project.turn(() => {
      project.write('a', 'new\n');
      project.remove('dir');
    });
    fs.mkdirSync(`${project.base}/elsewhere`);
    fs.symlinkSync(`${project.base}/elsewhere`, project.path('dir'));
    expect(await project.changes().undo()).toEqual({
      done: [project.path('a')],
      conflicts: [],
      failed: [{ path: project.path('dir/b'), reason: expect.stringContaining('link') }],
    });
    expect(fs.readdirSync(`${project.base}/elsewhere`)).toEqual([]);
    expect(await project.pending()).toEqual(['deleted dir/b']);
  });

  it('leaves a folder that the turn made while it holds a file of the user', async () => {
    const project = createProject();
    await project.turn(() => project.write('new/agent', 'x'));
    project.write('new/mine', 'y');
    await project.changes().undo();
    expect(Object.keys(project.tree())).toEqual(['new/', 'new/mine']);
  });
});

describe('Keep', () => {
  it('touches no file, and a later Undo All takes back only what came after', async () => {
    const project = createProject();
    await project.turn(() => project.write('file', 'kept\n'));
    const { ctimeMs } = fs.statSync(project.path('file'));
    await project.changes().keep({ files: [project.path('file')] });
    expect(fs.statSync(project.path('file')).ctimeMs).toBe(ctimeMs);
    await project.turn(() => project.write('file', 'kept\npending\n'));
    project.reload();
    expect(await project.pending()).toEqual(['modified file']);
    await project.changes().undo();
    expect(project.read('file')).toBe('kept\n');
  });

  it('of lines in a new file stops Undo All from deleting it', async () => {
    const project = createProject();
    await project.turn(() => project.write('file', 'pending\n'));
    const turn = await project.turn(() => project.write('file', 'pending\nkept\n'));
    await project.changes().keep({ turns: [turn] });
    expect((await project.changes().undo()).conflicts).toEqual([project.path('file')]);
    expect(project.read('file')).toBe('pending\nkept\n');
  });

  it('during a turn leaves the rest of the turn pending', async () => {
    const project = createProject({ file: numbered(5) });
    await project.turn(async (recording) => {
      project.write('file', numbered(5, { 1: 'kept\n' }));
      await recording.checkpoint();
      await project.changes().keep();
      project.write('file', numbered(5, { 1: 'kept\n', 5: 'pending\n' }));
    });
    await project.changes().undo();
    expect(project.read('file')).toBe(numbered(5, { 1: 'kept\n' }));
  });

  it('does not cover a change that is off the disk for a while', async () => {
    const project = createProject({ file: 'old\n' });
    project.commit();
    await project.turn(() => project.write('file', 'new\n'));
    project.git('stash');
    expect(await project.pending()).toEqual([]);
    await project.changes().keep();
    await project.turn(() => {});
    project.git('stash', 'pop');
    expect(await project.pending()).toEqual(['modified file']);
  });
});
