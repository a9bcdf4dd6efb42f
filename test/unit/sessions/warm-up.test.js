import { expect, it } from 'vitest';
import { warmUp } from '../../../src/sessions/warm-up';
import { createTeam } from '../../support/team.mjs';

async function setUp(profile = {}) {
  const team = createTeam({ warm: profile }, { a: 'old\n' });
  const session = await team.start({ profile: 'warm' });
  const stored = () => team.project.folders.get(team.project.root).latest.snapshot.has('a');
  return { team, session, stored, warm: () => warmUp(team.sessions.host, session) };
}

it('stores the files, leaves the session a draft, and starts no agent that Hitch does not know', async () => {
  const { session, stored, warm } = await setUp();
  await warm();
  expect([session.hasProcess, stored(), session.isDraft]).toEqual([false, true, true]);
});

it('does not put down to the agent what the user changes before the prompt, and Undo returns to that', async () => {
  const { team, session, warm } = await setUp();
  await warm();
  team.project.write('a', 'mine\n');
  team.project.write('b', 'mine\n');
  await session.send('write a new');
  expect((await session.changes.list()).map(({ path }) => team.project.name(path))).toEqual(['a']);
  await session.review.undo();
  expect(team.project.read('a')).toBe('mine\n');
});

it('runs nothing in an untrusted workspace', async () => {
  const { team, session, stored, warm } = await setUp();
  team.trusted = false;
  await warm();
  expect([session.hasProcess, stored()]).toEqual([false, false]);
});

it('leaves a failure for the turn to report', async () => {
  const { session, warm } = await setUp({ harness: 'codex', command: ['no-such-agent'] });
  await warm();
  expect(session.journal.transcript.items).toEqual([]);
  expect((await session.send('say hi')).error.message).toContain('no-such-agent');
});

it('does not hold up Stop with a start that hangs', async () => {
  const { session, warm } = await setUp({
    harness: 'codex',
    command: [process.execPath, '-e', 'setTimeout(() => {}, 2e4)', '--'],
  });
  const warming = warm();
  const turn = session.send('say hi');
  await expect.poll(() => session.phase).toBe('starting');
  await session.stop();
  await warming;
  expect([(await turn).status, session.hasProcess]).toEqual(['stopped', false]);
});
