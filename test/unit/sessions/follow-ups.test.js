import { describe, expect, it } from 'vitest';
import { asked, createWindow, echoed, rows } from '../../support/window.mjs';

const prompts = (session) => rows(session, 'prompt').map(({ text }) => text);
const queued = (session) => session.journal.transcript.queue.map(({ text }) => text);
const endings = (session) => rows(session, 'end').map(({ end }) => end.status);
const idle = (session) => expect.poll(() => session.phase, { timeout: 20_000 }).toBe('idle');

/** A session whose turn waits for an approval, with these messages typed meanwhile. */
async function busy(...texts) {
  const window = createWindow();
  const session = await window.start({ mode: 'ask' });
  void session.submit({ text: 'run first' });
  const { request } = await asked(session);
  for (const text of texts) expect(await session.submit({ text })).toBeUndefined();
  const ids = session.journal.transcript.queue.map(({ id }) => id);
  return { window, session, ids, finish: () => session.gate.decide(request.id, { allow: true }) };
}

describe('messages typed during a turn', () => {
  it('go out in order and as last edited, and the session is never idle between them', async () => {
    const { session, ids, finish } = await busy('echo one', 'echo dropped', 'echo two');
    session.queue.remove(ids[1]);
    session.queue.edit(ids[2], 'echo edited');
    const idleAfter = [];
    session.changed.on(() => session.phase === 'idle' && idleAfter.push(endings(session).length));
    await finish();
    await idle(session);
    expect([prompts(session), queued(session)]).toEqual([['run first', 'echo one', 'echo edited'], []]);
    expect(new Set(idleAfter)).toEqual(new Set([3]));
  });

  it('wait while the first is being edited', async () => {
    const { session, ids, finish } = await busy('echo one', 'echo two');
    session.queue.hold(ids[0], true);
    await finish();
    await idle(session);
    expect(queued(session)).toEqual(['echo one', 'echo two']);
    session.queue.edit(ids[0], 'echo edited');
    await idle(session);
    expect(prompts(session)).toEqual(['run first', 'echo edited', 'echo two']);
  });

  it('wait for the user after a failed turn', async () => {
    const { session, finish } = await busy('crash', 'echo later');
    await finish();
    await idle(session);
    expect([endings(session), queued(session)]).toEqual([['completed', 'failed'], ['echo later']]);
  });

  it('wait after Stop, outlast a reload, and then go when one is sent', async () => {
    const { window, session, ids } = await busy('echo one', 'echo two');
    await session.stop();
    expect(session.phase).toBe('idle');
    const again = (await window.reload()).get(session.id);
    expect([queued(again), again.phase]).toEqual([['echo one', 'echo two'], 'idle']);
    await again.queue.sendNow(ids[1]);
    await idle(again);
    expect([prompts(again), queued(again)]).toEqual([['run first', 'echo two', 'echo one'], []]);
  });

  it('stop the turn if sent now to an agent that cannot be steered, and go only once', async () => {
    const { session, ids } = await busy('echo one', 'echo now');
    await Promise.all([session.queue.sendNow(ids[1]), session.queue.sendNow(ids[1])]);
    await idle(session);
    expect(prompts(session)).toEqual(['run first', 'echo now', 'echo one']);
    expect(endings(session)).toEqual(['stopped', 'completed', 'completed']);
  });

  it('go back to the queue if the agent never got them, and Retry sends them once', async () => {
    const { window, session, finish } = await busy('echo one');
    const { load } = window.profiles;
    window.profiles.load = { ...load, command: ['no-such-agent'] };
    await finish();
    await idle(session);
    await expect.poll(() => queued(session)).toEqual(['echo one']);
    window.profiles.load = load;
    expect(echoed(await session.retry()).at(-1)).toBe('echo one');
    expect([queued(session), session.phase]).toEqual([[], 'idle']);
  });
});

it('Retry repeats only a failed turn', async () => {
  const session = await createWindow().start();
  await session.send('crash');
  expect(await session.retry()).toMatchObject({ status: 'failed' });
  await session.send('echo');
  expect(await session.retry()).toBeUndefined();
  expect(prompts(session)).toEqual(['crash', 'crash', 'echo']);
});

it('compacts an agent that cannot do so itself by starting it afresh with a summary', async () => {
  const window = createWindow();
  const session = await window.start({ profile: 'resuming' });
  await session.send('tools 2');
  expect(await session.compact()).toMatchObject({ status: 'completed' });
  const again = (await window.reload()).get(session.id);
  const [brief, ...rest] = echoed(await again.send('echo'));
  expect([brief, rest]).toEqual([expect.stringContaining('User: tools 2'), ['echo']]);
  expect(brief).not.toContain('/compact');
});

it('gives the row of an edit the start of its diff', async () => {
  const session = await createWindow({ file: 'one\ntwo\nthree\n' }).start();
  await session.send('edit file');
  const [{ diffs }] = rows(session, 'tool');
  expect(diffs).toMatchObject([{ added: 2, removed: 0, line: 1 }]);
  expect(diffs[0].lines.map((line) => line[0])).toEqual(['+', ' ', '…', ' ', '+']);
});

it.each([
  ['the mode from before', { mode: 'ask' }, 'ask'],
  ['the profile’s mode', {}, undefined],
  ['Edit, if the profile’s own is Plan', { profile: 'planner' }, 'edit'],
])('approving a plan goes on in %s', async (_, settings, mode) => {
  const session = await createWindow({}, { planner: { mode: 'plan' } }).start(settings);
  expect(session.approvePlan()).toBeUndefined();
  session.configure({ ...session.settings, mode: 'plan' });
  session.configure({ ...session.settings });
  await session.send('stream 2');
  expect([session.approvePlan(), session.settings.mode]).toEqual([{ text: 'Go ahead with the plan.' }, mode]);
  expect(echoed(await session.send('echo'))).toEqual([expect.stringContaining('approved your plan'), 'echo']);
  expect(session.approvePlan()).toBeUndefined();
});

it('gives no summary to an agent whose conversation began with a command', async () => {
  const session = await createWindow().start();
  await session.send('/review this');
  expect(rows(session, 'text')).not.toEqual([]);
  expect([echoed(await session.send('echo')), rows(session, 'notice')]).toEqual([['echo'], []]);
});

it('leaves the prompt of a turn that a rewind stops to the rewind', async () => {
  const session = await createWindow().start();
  const sending = session.send('child 30');
  await expect.poll(() => session.journal.transcript.turn, { interval: 1 }).toBeDefined();
  await session.betweenTurns(async () => undefined);
  expect([await sending, rows(session, 'tool')]).toMatchObject([{ status: 'stopped', answered: true }, []]);
});
