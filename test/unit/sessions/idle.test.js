import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { survivors } from '../../support/processes.mjs';
import { asked, createWindow, echoed, rows } from '../../support/window.mjs';

const MINUTE = 60_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => void (vi.useRealTimers(), vi.restoreAllMocks()));

/** Lets the time pass for the look at idle harnesses alone. */
function pass(ms) {
  const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + ms);
  vi.advanceTimersByTime(MINUTE);
  now.mockRestore();
}

async function agentPid(session) {
  await session.send('child 0.01');
  return Number(/agent pid (\d+)/.exec(JSON.stringify(rows(session, 'tool').at(-1)))[1]);
}

it('an idle harness ends after ten minutes, and the next prompt resumes it unnoticed', async () => {
  const session = await createWindow().start({ profile: 'resuming' });
  const pid = await agentPid(session);
  pass(9 * MINUTE);
  expect(await agentPid(session)).toBe(pid);
  pass(10 * MINUTE);
  await expect.poll(() => survivors([pid]), { timeout: 20_000 }).toEqual([]);
  const result = await session.send('echo');
  expect([echoed(result), rows(session, 'notice')]).toEqual([['echo'], []]);
  expect(result.text, 'the agent counts on').toContain('LOAD-DONE 3');
});

it('so does one that a draft started for its model picker', async () => {
  const draft = await createWindow().start({ profile: 'resuming' });
  await draft.models(new AbortController().signal);
  pass(0);
  expect(draft.hasProcess).toBe(true);
  pass(10 * MINUTE);
  await expect.poll(() => draft.hasProcess).toBe(false);
});

it('one that waits for the user, or could not resume, stays', async () => {
  const { start, profiles } = createWindow();
  // With --rich it can delete a conversation, as an ephemeral session needs.
  profiles.resuming.command.push('--rich');
  const forgetful = await start();
  const ephemeral = await start({ profile: 'resuming' }, { ephemeral: true });
  const asking = await start({ profile: 'resuming', mode: 'ask' });
  const pids = [await agentPid(forgetful), await agentPid(ephemeral)];
  const turn = asking.send('edit file');
  const { request } = await asked(asking);
  pass(60 * MINUTE);
  await asking.gate.decide(request.id, { allow: true });
  expect((await turn).status).toBe('completed');
  expect([await agentPid(forgetful), await agentPid(ephemeral)]).toEqual(pids);
});

it('of more than four, the one that has been idle longest ends', async () => {
  const { start } = createWindow();
  const [sessions, pids] = [[], []];
  for (let i = 0; i < 5; i++) {
    if (i === 4) await sessions[0].send('echo');
    sessions.push(await start({ profile: 'resuming' }));
    pids.push(await agentPid(sessions[i]));
  }
  await expect.poll(() => survivors(pids), { timeout: 20_000 }).toEqual(pids.toSpliced(1, 1));
  expect(echoed(await sessions[1].send('echo'))).toEqual(['echo']);
});
