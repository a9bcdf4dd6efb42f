import { symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { judge, pathWithin } from '../../../src/sessions/policy';
import { describeApproval } from '../../../src/sessions/preview';
import { createProject } from '../../support/project.mjs';
import { asked, createWindow, echoed, rows, told } from '../../support/window.mjs';

describe('modes', () => {
  it.each([
    ['ask', 'ask', 'ask'],
    ['edit', 'allow', 'ask'],
    ['plan', 'refuse', 'ask'],
    ['auto', 'allow', 'allow'],
  ])('%s: edits in the workspace %s, all else %s', (mode, inside, rest) => {
    const project = createProject({ '../outside/file': '' });
    symlinkSync(project.path('../outside'), project.path('link'));
    const edit = (name) => judge(mode, { kind: 'edit', edits: [{ path: project.path(name) }] }, [project.root]);
    expect(edit('new/file')).toBe(inside);
    expect(['../outside/file', 'link/file', '.git/hooks/pre-commit'].map(edit)).toEqual([rest, rest, rest]);
    expect(judge(mode, { kind: 'command', command: 'ls' }, [project.root])).toBe(rest);
  });

  it('plan refuses the edit and tells the agent beforehand', async () => {
    const window = createWindow({ file: 'old\n' });
    const session = await window.start({ mode: 'plan' });
    expect((await session.send('edit file')).text).toContain('declined');
    expect(window.project.read('file')).toBe('old\n');
    expect(echoed(await session.send('echo'))).toEqual([expect.stringContaining('wants a plan'), 'echo']);
  });
});

it('names a file by its place in the workspace, if the agent reaches it through a link', () => {
  const { path, root } = createProject({ file: '' });
  symlinkSync(root, path('../link'));
  expect(['../link/file', '../other'].map((name) => pathWithin([root], path(name)))).toEqual(
    ['file', '../other'].map(path),
  );
});

it('warns of an edit that garbles a file that is not UTF-8, also where the mode does not ask', async () => {
  const window = createWindow({ latin: 'caf\xe9\n', utf8: 'caf\xc3\xa9 \xef\xbf\xbd\n' });
  const session = await window.start();
  for (const file of ['utf8', 'new', 'latin']) await session.send(`edit ${file}`);
  expect(rows(session, 'notice')).toMatchObject([
    { level: 'warning', text: expect.stringMatching(/^latin is not UTF-8/) },
  ]);
  await session.review.undo();
  expect(window.project.read('latin')).toBe('caf\xe9\n');
});

describe('an edit that asks', () => {
  async function waiting(mode = 'ask') {
    const window = createWindow({ file: 'old\n' });
    const session = await window.start({ mode });
    const result = session.send('edit file');
    return { ...window, session, result, approval: await asked(session) };
  }

  it('is previewed whole before it is written', async () => {
    const { project, session, result, approval } = await waiting();
    expect([session.phase, project.read('file')]).toEqual(['waiting', 'old\n']);
    expect(approval.request.files).toMatchObject([{ label: 'file', preview: { added: 2, removed: 0 } }]);
    await session.gate.decide(approval.request.id, { allow: true });
    await result;
    expect(project.read('file')).toBe(approval.previews[0].diff.after.toString());
  });

  it.each([
    ['on disk', (project) => project.write('file', 'mine\n')],
    ['in the editor', (project) => project.unsaved.set(project.path('file'), Buffer.from('mine\n'))],
  ])('cannot be allowed once the file has changed %s', async (_, change) => {
    const { project, session, result, approval } = await waiting();
    change(project);
    await session.gate.decide(approval.request.id, { allow: true });
    await result;
    expect(project.read('file')).toBe('mine\n');
    expect(rows(session, 'approval')).toMatchObject([{ outcome: 'stale' }]);
    // The protocol carries no reason, so this agent hears it late.
    expect(await told(session)).toMatch(/your edit of file: .*redo the edit/);
  });

  it('is withdrawn by Stop', async () => {
    const { project, session, result } = await waiting();
    await session.stop();
    expect((await result).status).toBe('stopped');
    expect([project.read('file'), rows(session, 'approval')[0].outcome]).toEqual(['old\n', 'withdrawn']);
  });

  it('is rejected if the approver throws', async () => {
    const window = createWindow({ file: 'old\n' });
    const session = await window.start({ mode: 'ask' });
    session.approver = () => Promise.reject(new Error('broken'));
    expect((await session.send('edit file')).text).toContain('declined');
  });
});

it('an ignored file that an edit names can be undone', async () => {
  const window = createWindow({ '.gitignore': '.env\n', '.env': 'old\n' });
  const session = await window.start();
  await session.send('edit .env');
  expect(window.project.read('.env')).not.toBe('old\n');
  await session.review.undo();
  expect(window.project.read('.env')).toBe('old\n');
});

it('a card names a file as its tool row does: from its folder on, if there are several', () => {
  const { path } = createProject({ 'api/index.js': '', 'web/index.js': '' });
  const edits = ['api/index.js', 'web/index.js'].map((name) => ({ path: path(name), apply: () => 'new' }));
  const labels = (...folders) =>
    describeApproval('id', { kind: 'edit', edits }, folders.map(path)).request.files.map(({ label }) => label);
  expect(labels('api', 'web')).toEqual(['api/index.js', 'web/index.js']);
  expect(labels('api')).toEqual(['index.js', path('web/index.js')]);
});
