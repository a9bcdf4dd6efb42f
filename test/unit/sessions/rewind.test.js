import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { fork as forkOf } from '../../../src/sessions/fork';
import { describeRewind } from '../../../src/core/items';
import { Transcript } from '../../../src/core/transcript';
import { previewRewind, redo, redoables, rewind } from '../../../src/sessions/rewind';
import { asked, createWindow, echoed, rows, told } from '../../support/window.mjs';

const BOTH = { files: true, conversation: true };
const FILES = { files: true, conversation: false };
const CONVERSATION = { files: false, conversation: true };

const prompts = (session) => rows(session, 'prompt').map(({ text }) => text);
const turnOf = (session, index) => rows(session, 'prompt').at(index).turn;
const marks = (session) => rows(session, 'rewound').map(describeRewind);
const noBranch = () => Promise.reject(new Error('There is no branch to keep.'));

/** A session that has written `a`, then `b` (which was "old"), then `c`. */
async function worked(settings) {
  const window = createWindow({ b: 'old\n' });
  const session = await window.start({ profile: 'resuming', ...settings });
  for (const name of 'abc') await session.send(`write ${name} ${name}`);
  const { project } = window;
  const disk = () => [...'abcd'].map((name) => (project.exists(name) ? project.read(name).trim() : '-')).join(' ');
  return { window, project, session, disk, back: (index, choice) => rewind(session, turnOf(session, index), choice) };
}

describe('a rewind', () => {
  it('of both takes back the later turns, and the agent starts anew without them', async () => {
    const { session, disk, back } = await worked();
    await back(1, BOTH);
    expect([disk(), prompts(session)]).toEqual(['a old - -', ['write a a']]);
    expect(marks(session)).toEqual(['Rewound 2 prompts and the changes to 2 files.']);
    const [brief, ...rest] = echoed(await session.send('echo'));
    expect(brief).toContain('User: write a a');
    expect(brief).not.toContain('write b');
    expect(rest).toEqual(['echo']);
  });

  it('of files keeps the conversation and the process, and tells the agent', async () => {
    const { session, disk, back } = await worked();
    await back(1, FILES);
    expect([disk(), prompts(session).length, session.hasProcess]).toEqual(['a old - -', 3, true]);
    expect(await told(session)).toMatch(/undid.*\n- c\n- b\n</);
    expect(await told(session)).toBe('');
  });

  it('of the conversation leaves the files pending, and tells the agent that they differ', async () => {
    const { session, disk, back } = await worked();
    await back(1, CONVERSATION);
    expect([disk(), (await session.changes.list()).length]).toEqual(['a b c -', 3]);
    expect(await told(session)).toMatch(/have changed since.*\n- b\n- c\n</);
    await back(0, BOTH);
    expect(disk()).toBe('- old - -');
  });

  it('takes back kept changes too, and Redo brings them back as kept', async () => {
    const { session, disk, back } = await worked();
    await session.review.keep();
    const { op } = await back(1, BOTH);
    expect(disk()).toBe('a old - -');
    await redo(session, op, noBranch);
    expect([disk(), await session.changes.list()]).toEqual(['a b c -', []]);
    await back(1, BOTH);
    expect([disk(), await told(session)]).toEqual(['a old - -', '']);
  });

  it('keeps a later hand edit, or reports a conflict and writes nothing there', async () => {
    const window = createWindow({ far: '1\n2\n3\n4\n5\n' });
    const { project } = window;
    const session = await window.start();
    for (const prompt of ['edit far', 'write near agent']) await session.send(prompt);
    project.write('far', project.read('far').replace('\n3\n', '\nmine\n'));
    project.write('near', 'mine\n');
    const { conflicts } = await rewind(session, turnOf(session, 0), BOTH);
    expect(conflicts).toEqual([project.path('near')]);
    expect([project.read('far'), project.read('near')]).toEqual(['1\n2\nmine\n4\n5\n', 'mine\n']);
    expect(await told(session)).toMatch(/have changed since.*\n- near\n</);
  });

  it('stops a running turn and drops the prompts that wait', async () => {
    const { session, disk, back } = await worked({ mode: 'ask' });
    const results = [session.send('edit d'), session.send('write d never')];
    await asked(session);
    await back(2, BOTH);
    expect((await Promise.all(results)).map(({ status }) => status)).toEqual(['stopped', 'stopped']);
    expect([disk(), prompts(session).length, session.phase]).toEqual(['a b - -', 2, 'idle']);
  });

  it('lists what a running command has changed, and does nothing once that list is out of date', async () => {
    const { project, session, disk } = await worked();
    const running = session.send('child 60');
    await expect.poll(() => rows(session, 'tool').length, { timeout: 20_000 }).toBe(1);
    const turn = turnOf(session, -1);
    project.write('a', 'command\n');
    const shown = await previewRewind(session, turn);
    expect([shown.map(({ path }) => project.name(path)), session.phase]).toEqual([['a'], 'working']);

    project.write('d', 'later\n');
    expect(await rewind(session, turn, BOTH, shown)).toBe('outdated');
    expect([(await running).status, disk(), prompts(session).length]).toEqual(['stopped', 'command b c later', 4]);
    await rewind(session, turn, BOTH, await previewRewind(session, turn));
    expect([disk(), prompts(session).length]).toEqual(['a b c -', 3]);
  });

  it('refuses a prompt that is gone, and leaves no trace where there is nothing to do', async () => {
    const { session, back } = await worked();
    const gone = turnOf(session, 2);
    await back(2, BOTH);
    await expect(rewind(session, gone, BOTH)).rejects.toThrow('no longer part');
    await session.send('echo');
    expect((await back(-1, FILES)).done).toEqual([]);
    expect(redoables(session)).toHaveLength(1);
  });

  it('tells again what the agent heard only in the rewound turns', async () => {
    const { project, session, back } = await worked();
    const running = session.send('run make');
    const { request } = await asked(session);
    await session.gate.decide(request.id, { allow: false, reason: 'Too slow' });
    await running;
    await session.review.undo({ files: [project.path('a')] });
    const news = await told(session);
    expect(news).toMatch(/Too slow[^]*undid.*\n- a\n</);
    const { op } = await back(-1, BOTH);
    expect(await told(session)).toBe(news);
    await redo(session, op, async () => {});
    expect(await told(session)).toBe('');
    await back(0, BOTH);
    expect(echoed(await session.send('echo'))).toEqual(['echo']);
  });

  it('does not fork a thread at a point that leaves out a turn that was cut off', () => {
    const transcript = new Transcript();
    const turn = (id, ...records) => [{ type: 'turn-start', turn: id, at: 0, profile: 'p', prompt: id }, ...records];
    const text = { type: 'text', id: '1', delta: 'words' };
    const point = { type: 'thread', profile: 'p', harness: 'h', id: 'thread', at: 'after-whole' };
    const records = [
      ...turn('whole', text, point, { type: 'turn-end', at: 0, status: 'completed' }),
      ...turn('cut', text, { type: 'turn-end', at: 0, status: 'stopped', cut: true }),
      ...turn('next'),
    ];
    for (const record of records) transcript.apply(record);
    expect(transcript.before('cut').thread).toMatchObject({ at: 'after-whole', fork: true });
    expect(transcript.before('next').thread).toBeUndefined();
  });
});

describe('Undo Anyway after a rewind', () => {
  it.each([
    ['both', 1, BOTH, 'a old - -', 'Rewound 2 prompts and the changes to 2 files.', /^$/],
    ['both, which wrote no file', 2, BOTH, 'a b - -', 'Rewound 1 prompt and the changes to 1 file.', /^$/],
    ['files', 1, FILES, 'a old - -', 'Rewound the changes to 2 files.', /undid.*\n- b\n- c\n</],
    ['files, which wrote none', 2, FILES, 'a b - -', 'Rewound the changes to 1 file.', /undid.*\n- c\n</],
  ])('of %s is part of it, and one Redo takes back all', async (_, index, choice, after, mark, news) => {
    const { window, project, session, disk, back } = await worked();
    project.write('c', 'mine\n');
    const { op, scope, conflicts } = await back(index, choice);
    expect(conflicts).toEqual([project.path('c')]);
    await session.review.undo({ ...scope, files: conflicts, force: true }, op);
    expect([disk(), marks(session)]).toEqual([after, [mark]]);
    expect(await told(session)).toMatch(news);

    const [again] = (await window.reload()).list();
    expect(redoables(again)).toMatchObject([{ op, isRewind: true }]);
    await redo(again, op, async () => {});
    expect([disk(), marks(again), redoables(again)]).toEqual(['a b mine -', [], []]);
  });
});

describe('Redo', () => {
  it('takes back an Undo, and the agent hears of it only if it heard of the Undo', async () => {
    const { window, project, session, disk } = await worked();
    const undo = (name) => session.review.undo({ files: [project.path(name)] });
    await undo('a');
    await told(session);
    await undo('b');
    const [again] = (await window.reload()).list();
    for (const { op } of redoables(again)) await redo(again, op, noBranch);
    expect([disk(), redoables(again)]).toEqual(['a b c -', []]);
    expect(await told(again)).toMatch(/^<.*\n.*brought back.*\n- a\n<.*$/);
  });

  it('takes back a rewind after a reload, once, and the agent resumes its own thread', async () => {
    const { window, session, disk, back } = await worked();
    const items = [...session.journal.transcript.items];
    await back(1, BOTH);
    const [again] = (await window.reload()).list();
    const [{ op }] = redoables(again);
    await Promise.all([redo(again, op, noBranch), redo(again, op, noBranch)]);
    expect([disk(), again.journal.transcript.items, redoables(again)]).toEqual(['a b c -', items, []]);
    expect(echoed(await again.send('echo'))).toEqual(['echo']);
  });

  it('offers two rewinds newest first, and restores each', async () => {
    const { session, disk, back } = await worked();
    const first = await back(2, BOTH);
    const second = await back(1, BOTH);
    expect(redoables(session).map(({ op }) => op)).toEqual([second.op]);
    await redo(session, second.op, noBranch);
    expect([disk(), redoables(session).map(({ op }) => op)]).toEqual(['a b - -', [first.op]]);
    await redo(session, first.op, noBranch);
    expect([disk(), prompts(session).length, marks(session)]).toEqual(['a b c -', 3, []]);
  });

  it('keeps later prompts as a fork, leaves their changes, and tells the agent of those', async () => {
    const { window, session, disk, back } = await worked();
    const { op } = await back(1, BOTH);
    await session.send('write d d');
    await redo(session, op, (own) => forkOf(window.sessions, own));
    const [branch] = window.sessions.list();
    expect([disk(), prompts(session).length, prompts(branch)]).toEqual(['a b c d', 3, ['write a a', 'write d d']]);
    expect(await told(session)).toMatch(/^<.*\n.*have changed since.*\n- d\n<.*$/);
  });

  it('drops a turn that the replaced agent begins meanwhile', async () => {
    const { session, back } = await worked();
    const { op } = await back(1, BOTH);
    await session.send('wake 700');
    await redo(session, op, () => sleep(1500));
    await expect.poll(() => session.phase).toBe('idle');
    expect(rows(session, 'end')).toHaveLength(3);
  });

  it('changes nothing if the later prompts cannot be kept', async () => {
    const { session, disk, back } = await worked();
    const { op } = await back(1, BOTH);
    await session.send('write d d');
    await expect(redo(session, op, noBranch)).rejects.toThrow('no branch');
    expect([disk(), prompts(session).length]).toEqual(['a old - d', 2]);
  });

  it('offers no Redo in a row whose rewind has been taken back', async () => {
    const { session, back } = await worked();
    const first = await back(1, BOTH);
    await session.send('write d d');
    const second = await back(1, BOTH);
    await redo(session, first.op, noBranch);
    await redo(session, second.op, async () => {});
    expect([prompts(session), marks(session)]).toEqual([['write a a', 'write d d'], []]);
  });

  it.each([
    ['both', BOTH, 0],
    ['files', FILES, 1],
  ])('of a rewind of %s spares a hand edit until it is forced', async (_, choice, marksLeft) => {
    const { project, session, disk, back } = await worked();
    const { op } = await back(1, choice);
    project.write('b', 'mine\n');
    expect((await redo(session, op, noBranch)).conflicts).toEqual([project.path('b')]);
    expect([disk(), prompts(session).length, marks(session).length]).toEqual(['a mine c -', 3, marksLeft]);
    expect(await told(session)).toMatch(/^<.*\n.*undid.*\n- b\n<.*$/);
    expect(redoables(session)).toMatchObject([{ op, paths: [project.path('b')] }]);
    await session.review.redo(op, true);
    expect([disk(), marks(session), redoables(session)]).toEqual(['a b c -', [], []]);
  });
});

describe('a fork', () => {
  it('has the conversation before its prompt, and leaves the original and the files alone', async () => {
    const { window, project, session, disk } = await worked();
    await session.review.undo({ files: [project.path('a')] });
    const items = [...session.journal.transcript.items];
    const { id } = await forkOf(window.sessions, session, turnOf(session, 1));
    const sessions = await window.reload();
    const [fork, original] = [sessions.get(id), sessions.get(session.id)];
    expect([fork.title, prompts(fork), await fork.changes.list()]).toEqual(['Fork of write a a', ['write a a'], []]);
    const [brief, ...rest] = echoed(await fork.send('echo'));
    expect(brief).not.toContain('write b');
    expect(rest.join('\n')).toMatch(/have changed since.*\n- b\n- c\n<[^]*undid.*\n- a\n</);
    expect([disk(), original.journal.transcript.items]).toEqual(['- b c -', items]);
    expect(await original.changes.list()).toHaveLength(2);
  });

  it('has a number if its name is taken', async () => {
    const window = createWindow();
    const session = await window.start();
    session.rename('Work');
    const forks = await Promise.all([1, 2, 3].map(() => forkOf(window.sessions, session)));
    expect(forks.map(({ title }) => title)).toEqual(['Fork of Work', 'Fork 2 of Work', 'Fork 3 of Work']);
  });

  it('rewinds only its own changes, also to a prompt that it inherited', async () => {
    const { window, session, disk } = await worked();
    const fork = await forkOf(window.sessions, session);
    await fork.send('write d d');
    await rewind(fork, turnOf(fork, 1), BOTH);
    expect([disk(), prompts(fork), prompts(session).length]).toEqual(['a b c -', ['write a a'], 3]);
  });

  it('of a working session leaves out the running turn, which goes on', async () => {
    const { window, session } = await worked({ mode: 'ask' });
    const running = session.send('edit d');
    const { request } = await asked(session);
    const fork = await forkOf(window.sessions, session);
    expect([prompts(fork).length, rows(fork, 'approval')]).toEqual([3, []]);
    await session.gate.decide(request.id, { allow: true });
    expect((await running).status).toBe('completed');
  });
});
