import { expect, it } from 'vitest';
import { warmUp } from '../../../src/sessions/warm-up';
import { createTeam } from '../../support/team.mjs';

async function setUp(profile = {}, nature = {}) {
  const team = createTeam({ warm: profile }, { a: 'old\n' });
  const session = await team.start({ profile: 'warm' }, nature);
  const stored = () => team.project.folders.get(team.project.root).latest.snapshot.has('a');
  return { team, session, stored, warm: () => warmUp(team.sessions.host, session) };
}

it('starts the agent and stores the files, sends nothing, and leaves the session a draft', async () => {
  const { team, session, stored, warm } = await setUp();
  await warm();
  const { live } = session.agent;
  expect([session.hasProcess, stored(), session.isDraft, team.prompts('warm')]).toEqual([true, true, true, []]);
  await session.send('say hi');
  expect(session.agent.live).toBe(live);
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

it.each([
  ['a hook has to run first', { hooks: { before: ['true'] } }, {}],
  ['its copy is not made yet', {}, { isolated: true }],
])('starts no agent if %s', async (_, profile, nature) => {
  const { session, warm } = await setUp(profile, nature);
  await warm();
  expect(session.hasProcess).toBe(false);
});

it('leaves a failure for the turn to report', async () => {
  const { session, warm } = await setUp({ command: ['no-such-agent'] });
  await warm();
  expect(session.journal.transcript.items).toEqual([]);
  expect((await session.send('say hi')).error.message).toContain('no-such-agent');
});

it('does not hold up Stop with a start that hangs', async () => {
  const { session, warm } = await setUp({ command: [process.execPath, '-e', 'setTimeout(() => {}, 6e4)'] });
  const warming = warm();
  const turn = session.send('say hi');
  await expect.poll(() => session.phase).toBe('starting');
  await session.stop();
  await warming;
  expect([(await turn).status, session.hasProcess]).toEqual(['stopped', false]);
});
