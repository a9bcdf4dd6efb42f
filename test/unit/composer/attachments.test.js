// What the agent gets for each kind of attachment, with real files and real git.
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Attachments } from '../../../src/sessions/attachments';
import { uncommittedDiff } from '../../../src/sessions/git-diff';
import { createProject } from '../../support/project.mjs';
import { createWindow, echoed } from '../../support/window.mjs';

const PNG = Buffer.from('\x89PNG\r\n\x1a\n\0\0', 'latin1');

function setUp(files) {
  const project = createProject(files);
  const attachments = new Attachments(join(project.base, 'bytes'), project.folders.git, { problems: () => 'a.ts:1' });
  const place = { dir: join(project.base, 'session'), folders: [project.root] };
  const file = (name) => ({ kind: 'file', path: project.path(name) });
  return { project, attachments, place, file, expand: (...list) => attachments.expand(list, place) };
}

it('reaches the agent ahead of the words, which stay as typed and run nothing', async () => {
  const window = createWindow({ 'a.txt': 'alpha\n' });
  const session = await window.start();
  const text = 'echo --help `touch x` $(touch y) "double" \'single\'';
  const result = await session.send({ text, attachments: [{ kind: 'file', path: window.project.path('a.txt') }] });
  expect(echoed(result)).toEqual([expect.stringContaining('a.txt:\n```\nalpha\n```'), text]);
  expect(readdirSync(window.project.root)).toEqual(['a.txt']);
});

describe('a file', () => {
  it('is quoted if it is text, sent if it is an image, and only named otherwise', async () => {
    const files = { 'a.md': '```js\n', wide: '\xff\xfeh\0i\0', 'b.png': PNG, 'c.bin': '\0\x01', long: 'x'.repeat(2e5) };
    const { expand, file } = setUp(files);
    const { context, images } = await expand(...[...Object.keys(files), 'gone'].map(file));
    const expected = ['````\n```js\n````', '\nhi\n', 'an image', 'a binary file', 'too large', 'no longer exists'];
    expect(context).toEqual(expected.map((part) => expect.stringContaining(part)));
    expect(images).toEqual([{ mimeType: 'image/png', data: PNG.toString('base64') }]);
  });

  it('in the second folder has a path that resolves from the first', async () => {
    const { project, place, expand } = setUp({ 'src/a.ts': '' });
    const path = join(project.base, 'second', 'b.ts');
    place.folders.push(join(path, '..'));
    mkdirSync(place.folders[1]);
    writeFileSync(path, 'b');
    const { context } = await expand({ kind: 'file', path }, { kind: 'folder', path: project.path('src') });
    expect(context[0]).toContain(`attached ${path}:`);
    expect(context[1]).toContain('attached src, a folder that holds:\n```\na.ts');
  });

  it('cannot name another, outside the workspace, for the CLI to read', async () => {
    const code = `@Component({}) import '@/lib'; me@example.invalid`;
    const { expand, file } = setUp({ a: `see @/outside/key @~/key\n@src/../../key @C:\\key\n${code}` });
    const [text] = (await expand(file('a'))).context;
    expect(text.match(/@\u200b/g)).toHaveLength(4);
    expect(text).toContain(code);
  });

  it('gives way once the message is full', async () => {
    const names = [...'abcdefgh'];
    const { expand, file } = setUp(Object.fromEntries(names.map((name) => [name, 'x'.repeat(90_000)])));
    const { context } = await expand(...names.map(file));
    expect(context.filter((text) => text.includes('too large'))).toHaveLength(4);
  });
});

describe('stored bytes', () => {
  it('stay with their session and its forks, and go a day after the last draft has let go of them', async () => {
    const { attachments, place, expand } = setUp();
    const [sent, drafted, recent] = await Promise.all(['a', 'b', 'c'].map((n) => attachments.store('paste', n, n)));
    await attachments.keep([sent], place.dir);
    for (const { id } of [sent, drafted]) utimesSync(join(attachments.storage, id), 0, 0);
    await attachments.prune(new Set([drafted.id]));
    expect(readdirSync(attachments.storage).sort()).toEqual([drafted.id, recent.id].sort());

    await attachments.keep([sent], `${place.dir}-fork`, place.dir);
    expect(String(await attachments.bytes(sent.id, `${place.dir}-fork`))).toBe('a');
    rmSync(place.dir, { recursive: true });
    await expect(expand(sent)).rejects.toThrow('Remove it, or attach it again');
  });

  it('are refused if they are no image, or too many', async () => {
    const { attachments } = setUp();
    await expect(attachments.store('image', 'a.png', 'AAAA')).rejects.toThrow('a.png is not a PNG');
    await expect(attachments.store('paste', 'Log', 'x'.repeat(5e6))).rejects.toThrow('Log is too long');
  });
});

describe('the git diff', () => {
  const diffOf = (project, options) => uncommittedDiff(project.folders.git, project.root, options);

  it('has staged, unstaged and untracked work and inner repositories, and leaves the repository alone', async () => {
    const project = createProject({ a: 'one\n', b: 'two\n', same: 'same\n', '.gitignore': 'ignored\n' });
    project.commit();
    project.write('a', 'staged\n');
    project.git('add', 'a');
    project.write('inner/c', 'three\n');
    project.commit('inner');
    const written = { b: 'unstaged\n', 'né w': 'untracked\n', ignored: 'hidden\n', 'inner/c': 'deep\n' };
    for (const [name, text] of Object.entries(written)) project.write(name, text);
    utimesSync(project.path('same'), 1, 1);
    writeFileSync(join(project.base, 'outside'), 'hidden\n');
    symlinkSync(join(project.base, 'outside'), project.path('link'));
    const before = project.tree({ git: true });

    const diff = await diffOf(project);
    expect(diff.match(/^\+\w+/gm)).toEqual(['+staged', '+unstaged', '+untracked', '+deep']);
    expect(diff).toContain('+++ b/inner/c');
    expect(diff).not.toContain('same');
    expect((await diffOf(project, { staged: true })).match(/^\+\w+/gm)).toEqual(['+staged']);
    expect(await diffOf(project, { inner: false })).not.toContain('deep');
    expect(project.tree({ git: true })).toEqual(before);
  });

  it('runs no program that the repository configures', async () => {
    const project = createProject({ a: 'one\n', b: 'two\n', '.gitattributes': 'a filter=f diff=d\nb filter=p.q\n' });
    project.commit();
    const marker = join(project.base, 'ran').replaceAll('\\', '/');
    const keys = ['filter.f.clean', 'filter.p.q.process', 'diff.d.textconv', 'diff.d.command', 'diff.external'];
    for (const key of [...keys, 'core.fsmonitor']) project.git('config', key, `touch ${marker}; false`);
    project.git('config', 'filter.f.required', 'true');
    for (const name of ['a', 'b']) project.write(name, 'new\n');
    expect((await diffOf(project)).match(/^\+new/gm)).toHaveLength(2);
    expect(existsSync(marker)).toBe(false);
    expect(() => project.git('diff')).toThrow();
    expect(existsSync(marker)).toBe(true);
  });

  it('tells no repository from no change, works before the first commit, and names what does not fit', async () => {
    const project = createProject();
    expect(await diffOf(project)).toBeUndefined();
    project.git('init', '-q');
    expect(await diffOf(project)).toBe('');
    project.write('a.lock', 'line\n'.repeat(5000));
    project.write('b', 'small\n');
    project.git('add', '-A');
    for (let n = 0; n < 100; n++) project.write(`new/${n}`, 'line\n'.repeat(20));
    const diff = await diffOf(project, { room: 5000 });
    expect(diff).toContain('+small');
    expect(diff).toMatch(/Left out for lack of room, \d+ files: a\.lock, new/);
    expect(diff.length).toBeLessThan(6000);
  });
});
