import { expect, it } from 'vitest';
import { eventually } from '../../support/processes.mjs';
import { createTeam } from '../../support/team.mjs';
import { rows } from '../../support/window.mjs';

async function setUp(hooks) {
  const team = createTeam({ hooked: { hooks } }, { a: 'old\n' });
  return { team, session: await team.start({ profile: 'hooked' }) };
}
const steps = (session) =>
  rows(session, 'tool').map(({ call, status, output }) => `${call.title}: ${status} ${output}`.trim());

it('runs around each turn and its check, with its output in the chat and its writes in the review', async () => {
  const { team, session } = await setUp({ before: ['cat a', 'echo 1 > early'], after: ['cat a; echo 2 > late'] });
  team.settings.verify = { command: 'test ! -f late' };
  expect((await session.send('write a new')).check.verdict).toBe('passed');
  expect(steps(session)).toEqual([
    'Before the turn: completed old',
    'Before the turn: completed',
    'Verify: completed',
    'After the turn: completed new',
  ]);
  await session.review.undo();
  expect(['early', 'late'].filter(team.project.exists)).toEqual([]);
});

it('stops the turn at a failed `before`, cleans up, and gives the prompt back', async () => {
  const { team, session } = await setUp({ before: ['echo no >&2; exit 3', 'echo never'], after: ['echo tidy'] });
  expect(await session.send('write a new')).toMatchObject({
    answered: false,
    error: { kind: 'hook', message: expect.stringContaining('failed (exit code 3)') },
  });
  expect([steps(session), team.prompts('hooked')]).toEqual([
    ['Before the turn: failed no', 'After the turn: completed tidy'],
    [],
  ]);
});

it('reports a failed `after`, and runs the others', async () => {
  const { session } = await setUp({ after: ['exit 4', 'echo still'] });
  expect((await session.send('say hi')).status).toBe('completed');
  expect([rows(session, 'notice')[0].text, steps(session)[1]]).toEqual([
    'The hook "exit 4" failed (exit code 4).',
    'After the turn: completed still',
  ]);
});

it('cleans up after a crash and after Stop, and can itself be stopped', async () => {
  const { team, session } = await setUp({ after: ['echo >> cleaned'] });
  await session.send('crash');
  const turn = session.send('child 60');
  await eventually(() => session.phase === 'working', 'the turn');
  await session.stop();
  expect([(await turn).status, team.project.read('cleaned')]).toEqual(['stopped', '\n\n']);

  for (const when of ['before', 'after']) {
    team.profiles.hooked.hooks = { [when]: ['sleep 60'] };
    void session.send('say hi');
    await eventually(() => rows(session, 'tool').at(-1).status === 'running', 'the hook');
    await session.stop();
    expect(steps(session).at(-1)).toContain('cancelled');
  }
});
