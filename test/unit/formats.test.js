// What a released Hitch has stored must open whole in every later one. test/fixtures/README.md describes the samples.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { MirrorLogs, MirrorState } from '../../src/changes/mirror/state';
import { Tree } from '../../src/changes/mirror/tree';
import { Drafts } from '../../src/editor/composer/drafts';
import { ensureHome } from '../../src/runtime/homes';
import { folderKey } from '../../src/runtime/paths';
import { outputPath } from '../../src/sessions/output-file';
import { redo, redoables } from '../../src/sessions/rewind';
import { readSummary } from '../../src/sessions/summary';
import { numbered, readTree } from '../support/project.mjs';
import { createWindow, echoed, rows, told } from '../support/window.mjs';

const SAMPLE = fileURLToPath(new URL('../fixtures/v1', import.meta.url));
const REVIEWED = '74b981d9-55ae-46c3-b3ee-e457a80363d7';
const CUT_OFF = 'af0bbe7f-94ff-4c20-b57f-7478beaa07a1';
const QUEUED = '133146e5-6700-4231-821c-80d451e2e099';
const WORKSPACE = JSON.parse(fs.readFileSync(join(SAMPLE, 'workspace.json'), 'utf8'));
const clean = { conflicts: [], failed: [] };

/** Puts the sample where a window looks for it. */
function install(ids = [REVIEWED, CUT_OFF]) {
  const window = createWindow(WORKSPACE);
  const { project } = window;
  // Whatever the umask, as the sample recorded them.
  for (const name of Object.keys(WORKSPACE)) fs.chmodSync(project.path(name), 0o644);
  const folder = project.folders.get(project.root).dir;
  fs.cpSync(join(SAMPLE, 'folder'), folder, { recursive: true });
  const dirOf = (id) => join(project.base, 'sessions', folderKey(project.root), id);
  const here = (_, name = '') => JSON.stringify(project.path(name));
  for (const id of ids) {
    fs.cpSync(join(SAMPLE, id === QUEUED ? 'chat' : 'sessions', id), dirOf(id), { recursive: true });
    for (const name of ['journal.jsonl', 'summary.json']) {
      change(join(dirOf(id), name), (text) => text.replace(/"\/sample(?:\/([^"]*))?"/g, here));
    }
  }
  return { window, project, folder, dir: dirOf(REVIEWED) };
}

function change(file, edit) {
  fs.writeFileSync(file, edit(fs.readFileSync(file, 'utf8')));
}

async function open(id) {
  const sample = install([id]);
  return { ...sample, session: (await sample.window.open()).get(id) };
}

const bytesOf = (project) =>
  Object.fromEntries(
    Object.keys(project.tree()).flatMap((name) => (name.endsWith('/') ? [] : [[name, project.read(name)]])),
  );
const promptsOf = (session) => rows(session, 'prompt').map(({ text }) => text);

describe('version 1', () => {
  it('of a mirror names its environment, and tells what has changed since', async () => {
    const { project } = createWindow({ 'project/a': 'old\n' });
    const [layout, environment] = [{ dir: project.root }, { kind: 'ssh', host: 'build-1' }];
    fs.cpSync(join(SAMPLE, 'mirrors'), project.path('.hitch/mirrors'), { recursive: true });
    fs.chmodSync(project.path('project/a'), 0o644);
    const { token, agreed } = new MirrorState(layout, environment);
    const tree = new Tree(project.root, project.folders.git, [...agreed.values()]);
    expect([new MirrorLogs(layout).read(), token, await tree.changes()]).toEqual([
      [{ environment }],
      'sample-token',
      [['project/link', null]],
    ]);
  });

  it("of a race has its results, and its winner's copy can be applied and taken out again", async () => {
    const window = createWindow({ a: 'right\n', b: 'old\n', c: 'old\n' });
    const { project } = window;
    const [key, copy] = [folderKey(project.root), join(project.folders.copies, 'sample')];
    const race = JSON.parse(fs.readFileSync(join(SAMPLE, 'race/race.json'), 'utf8'));
    const dir = join(project.base, 'sessions', key, race.entries[0].session);
    const put = (name, to) => fs.cpSync(join(SAMPLE, 'race', name), to, { recursive: true });
    put('race.json', join(project.base, 'races', key, `${race.id}.json`));
    put('session', dir);
    put('folder', project.folders.get(project.root).dir);
    put('copy', copy);
    put('copy-folder', project.folders.get(join(copy, 'project')).dir);
    for (const name of 'abc')
      for (const root of [project.root, join(copy, 'project')]) fs.chmodSync(join(root, name), 0o644);
    const here = (_, root, rest) => JSON.stringify(join(root === 'copy' ? copy : project.root, rest));
    for (const name of ['journal.jsonl', 'summary.json']) {
      change(join(dir, name), (text) => text.replace(/"\/(sample|copy)([^"]*)"/g, here));
    }

    const [session] = (await window.open()).childrenOf(race.id);
    expect(window.races.get(race.id).entries).toMatchObject([
      { name: 'good', won: true, applied: true, verdict: 'passed', usage: { costUsd: 0.25 } },
      { name: 'wrong', verdict: 'failed', repairs: 1 },
    ]);
    expect([session.copy.stage, rows(session, 'end')[0].check.verdict]).toEqual(['ready', 'passed']);
    expect(await session.review.keep()).toMatchObject({ ...clean, done: { length: 2 } });
    expect(await session.review.unapply(session.isolated.applies()[0].op)).toMatchObject(clean);
    expect(bytesOf(project)).toEqual({ a: 'old\n', b: 'new\n', c: 'new\n' });
  });

  it('of a journal has its attachments, plans and diffs, and delivers its queue', async () => {
    const { session } = await open(QUEUED);
    expect(rows(session, 'prompt')[0].attachments).toMatchObject([{ kind: 'paste' }, { kind: 'lines', text: 'one' }]);
    expect([rows(session, 'end')[0].planned, rows(session, 'tool')[0].diffs[0].added]).toEqual([true, 2]);
    await session.queue.sendNow(session.journal.transcript.queue[0].id);
    expect(echoed(rows(session, 'text').at(-1)).slice(-2)).toEqual([
      expect.stringContaining('the queued paste'),
      'echo',
    ]);
  });

  it('of a draft has its text and attachments', async () => {
    const { window, project, session } = await open(QUEUED);
    const folder = join(project.base, 'drafts');
    fs.cpSync(join(SAMPLE, 'chat', 'drafts'), folder, { recursive: true });
    const drafts = new Drafts(folder, 'sample', session.host, window.sessions);
    expect(drafts.get(QUEUED)).toEqual({ text: 'half a thought', attachments: [{ kind: 'diff' }] });
  });

  it('of a summary lists its session', () => {
    const { project, dir } = install();
    expect(readSummary(dir)).toMatchObject({
      title: 'Reviewed in part',
      folders: [project.root],
      profile: 'load',
      comments: 1,
      rewinds: [{ covered: false }],
      last: 'completed',
    });
  });

  it('of a journal gives the whole conversation', async () => {
    const { project, session } = await open(REVIEWED);
    const { transcript } = session.journal;
    const end = { kind: 'end', end: { status: 'completed' }, profile: 'load' };
    expect(transcript.items).toMatchObject([
      { kind: 'prompt', text: 'edit notes.txt' },
      { kind: 'text', text: 'I will add a line at each end of the file.\n\n' },
      { kind: 'tool', call: { kind: 'edit', paths: [project.path('notes.txt')] }, status: 'completed' },
      { kind: 'approval', request: { files: [{ label: 'notes.txt', preview: { added: 2 } }] }, outcome: 'allowed' },
      { kind: 'thinking', text: 'The café file first.' },
      { kind: 'todos', todos: [{ text: 'Edit the notes', status: 'active' }] },
      { kind: 'notice', text: expect.stringContaining('overloaded') },
      { kind: 'notice', text: 'A notice.' },
      { kind: 'text', text: 'The edit is written.\n\nLOAD-DONE 1\n' },
      { ...end, usage: { input: 120, output: 30 }, durationMs: 280 },
      { kind: 'prompt', text: 'run npm test' },
      { kind: 'tool', call: { subject: 'npm test' }, status: 'rejected' },
      { kind: 'approval', outcome: 'rejected', remark: { reason: 'Not now.' } },
      { kind: 'notice', text: 'This agent gets your reason with the next prompt.' },
      { kind: 'text', text: 'The command was declined.\n\nLOAD-DONE 2\n' },
      end,
      { kind: 'prompt', text: 'choose red blue' },
      { kind: 'tool', call: { title: 'Which one?' } },
      { kind: 'question', open: false, answers: [['blue']] },
      { kind: 'text', text: 'The outcome is pick-blue.\n\nLOAD-DONE 3\n' },
      end,
      { kind: 'prompt', text: 'bigout 0.016' },
      { kind: 'tool', status: 'completed', outputFile: { bytes: 16_777 } },
      { kind: 'text', text: '\n\nLOAD-DONE 4\n' },
      end,
      { kind: 'rewound', turns: 1, files: 1 },
    ]);
    expect(session.settings).toEqual({ profile: 'load', mode: 'ask' });
    expect(transcript.comments).toEqual([
      { path: project.path('app.txt'), line: 7, quote: ['pending'], text: 'Why this?' },
    ]);
    const { output, outputFile } = rows(session, 'tool').at(-1);
    const whole = fs.readFileSync(outputPath(session.dir, outputFile.file), 'utf8');
    expect([whole.length, whole.slice(0, 16_000)]).toEqual([16_777, output]);
  });

  it('of a ledger and its store lists what is pending, and Undo gives the exact bytes', async () => {
    const { project, session } = await open(REVIEWED);
    expect(await project.pending(REVIEWED)).toEqual([
      'modified app.txt',
      'modified latin.txt',
      'modified logo.bin',
      'added new/made.txt',
      'added notes.txt',
      'deleted old/gone.txt',
      'modified wide.txt',
    ]);
    expect((await session.changes.file(project.path('app.txt'))).hunks).toMatchObject([
      { start: 7, end: 8, lines: ['line 8\r\n'] },
      { start: 11, end: 12, lines: ['line 12\r\n'] },
    ]);
    expect(bytesOf(project), 'opening changes no file').toEqual(WORKSPACE);

    expect(await session.review.undo()).toMatchObject(clean);
    expect(bytesOf(project)).toEqual({
      ...WORKSPACE,
      'app.txt': `\xef\xbb\xbf${numbered(12, { 2: 'kept\n', 10: 'hand\n' }).replaceAll('\n', '\r\n')}`,
      'latin.txt': 'saved\ncaf\xe9\nold\n',
      'logo.bin': '\x00\x01\xff',
      'new/made.txt': undefined,
      'notes.txt': undefined,
      'old/gone.txt': 'gone\n',
      'wide.txt': Buffer.from('\ufeffone\r\ntwo\r\n', 'utf16le').toString('latin1'),
    });
    expect([project.exists('new'), await project.pending(REVIEWED)]).toEqual([false, []]);
  });

  it('of a stored Undo and a stored rewind can be taken back', async () => {
    const { project, session } = await open(REVIEWED);
    const all = redoables(session);
    expect(all.map(({ paths }) => paths.map(project.name))).toEqual([['app.txt'], ['extra.txt'], ['redo.txt']]);
    for (const { op } of all) expect(await redo(session, op, async () => {})).toMatchObject(clean);
    expect(bytesOf(project)).toEqual({
      ...WORKSPACE,
      'app.txt': WORKSPACE['app.txt'].replace('line 5', 'undone'),
      'extra.txt': 'text\n',
      'redo.txt': 'after\n',
    });
    expect(promptsOf(session).at(-1)).toBe('write extra.txt text');
  });

  it('of a move takes a file’s stored Undo along', async () => {
    const { project, folder } = install([]);
    fs.renameSync(project.path('app.txt'), project.path('moved.txt'));
    fs.appendFileSync(join(folder, 'ledger.jsonl'), '{"type":"move","from":"app.txt","to":"moved.txt"}\n');
    const changes = project.changes(REVIEWED);
    expect(await changes.redo(changes.undos()[0].op)).toMatchObject(clean);
    expect(project.read('moved.txt')).toBe(WORKSPACE['app.txt'].replace('line 5', 'undone'));
  });

  it('of a snapshot gives up what a crashed turn had changed', async () => {
    const { project, session } = await open(CUT_OFF);
    await expect.poll(() => session.phase, { timeout: 20_000 }).toBe('idle');
    expect(promptsOf(session)).toEqual(['edit notes.txt', 'run sleep']);
    expect(rows(session, 'end').map(({ cut }) => cut)).toEqual([undefined, true]);
    // Windows reports other permissions than those of the sample, for every file.
    const changed = (await session.changes.list()).filter(({ added }) => added > 0);
    expect(changed).toMatchObject([{ path: project.path('late.txt'), unknown: true }]);
    expect(await session.review.undo({ unknown: true })).toMatchObject(clean);
    expect(bytesOf(project)).toEqual({ ...WORKSPACE, 'late.txt': 'before the crash\n' });
  });

  it('takes new turns, and the agent hears of the stored Undo', async () => {
    const { window, project, session } = await open(REVIEWED);
    expect(await told(session)).toContain('redo.txt');
    await session.send('write fresh.txt text');
    expect(promptsOf((await window.reload()).get(REVIEWED)).slice(-3)).toEqual([
      'bigout 0.016',
      'echo',
      'write fresh.txt text',
    ]);
    expect(await project.pending(REVIEWED)).toContain('added fresh.txt');
  });

  it('of a private home stays at its path, after which a CLI may have named its login', async () => {
    const { base } = createWindow().project;
    const homes = await Promise.all(
      [undefined, 'work', 'Work', '../Me @ Home'].map((name) => ensureHome(base, 'codex', name)),
    );
    const names = ['default', 'work-00e13ed7', 'work-104ab921', '-me-home-178e8dec'];
    expect(homes).toEqual(names.map((name) => join(base, 'codex', name)));
  });

  it('of a store opens without its format file, which the first ones lack', async () => {
    const { project, folder } = install([]);
    fs.rmSync(join(folder, 'store', 'format.jsonl'));
    expect(await project.changes(REVIEWED).undo()).toMatchObject(clean);
    expect(project.read('old/gone.txt')).toBe('gone\n');
  });
});

describe('a newer version', () => {
  const NEWER = /was written by a newer version of Hitch\. Update Hitch/;
  const raise = (file) => change(file, (text) => text.replace('"version":1', '"version":2'));

  it('of a journal is refused, and its session is left as it is', async () => {
    const { window, dir } = install([REVIEWED]);
    raise(join(dir, 'journal.jsonl'));
    const stored = readTree(dir);
    const session = (await window.open()).get(REVIEWED);
    for (const use of [() => session.journal, () => session.send('echo'), () => session.rename('x')]) {
      expect(use).toThrow(NEWER);
    }
    await window.sessions.shutDown();
    expect(readTree(dir)).toEqual(stored);
  });

  it('of a summary is passed over, since the journal has all that it says', async () => {
    const { window, dir } = install([REVIEWED]);
    change(join(dir, 'summary.json'), (text) => text.replace('Reviewed in part', 'Misread'));
    raise(join(dir, 'summary.json'));
    const stored = readTree(dir);
    expect((await window.open()).list()).toMatchObject([{ title: 'Reviewed in part' }]);
    expect(readTree(dir)).toEqual(stored);
  });

  it.each([
    ['ledger.jsonl', ['record', 'list', 'keep', 'undo']],
    ['store/format.jsonl', ['record', 'list', 'keep', 'undo']],
    ['snapshot.jsonl', ['record']],
  ])('of %s is refused, and nothing is written', async (name, uses) => {
    const { project, folder } = install([]);
    raise(join(folder, name));
    const stored = readTree(folder);
    for (const use of uses) await expect(project.changes(REVIEWED)[use](), use).rejects.toThrow(NEWER);
    expect([readTree(folder), bytesOf(project)]).toEqual([stored, WORKSPACE]);
  });

  it('that another window begins in the middle of a ledger stops this one from writing', async () => {
    const { project, folder } = install([]);
    const changes = project.changes(REVIEWED);
    await changes.list();
    fs.appendFileSync(join(folder, 'ledger.jsonl'), '{"format":"hitch-ledger","version":2}\n');
    const stored = readTree(folder);
    await expect(changes.undo()).rejects.toThrow(NEWER);
    expect([readTree(folder), bytesOf(project)]).toEqual([stored, WORKSPACE]);
  });
});
