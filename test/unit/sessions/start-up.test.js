import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createTeam } from '../../support/team.mjs';

const never = new AbortController().signal;

/** An agent that runs `code` in the project before it answers. */
async function setUp(code = `require('node:fs').writeFileSync('a', 'started\\n')`) {
  const team = createTeam({ eager: {}, plain: {} }, { a: 'old\n' });
  const [node, ...rest] = team.profiles.eager.command;
  const first = join(team.project.base, 'first.cjs');
  fs.writeFileSync(first, code);
  team.profiles.eager.command = [node, '--require', first, ...rest];
  const session = await team.start({ profile: 'eager' });
  const listed = async (of = session) => (await of.changes.list()).map(({ path }) => team.project.name(path));
  return { team, session, listed };
}

it.each(['models', 'commands'])('lists what an agent writes as it starts for its %s, and undoes it', async (ask) => {
  const { team, session, listed } = await setUp();
  await session[ask](never);
  expect([await listed(), session.isDraft]).toEqual([['a'], false]);
  expect(session.journal.transcript.items).toMatchObject([
    { text: expect.stringContaining('while the agent started') },
  ]);
  await session.review.undo({ files: [join(team.project.root, 'a')], unknown: true });
  expect(team.project.read('a')).toBe('old\n');
});

/** Writes, and goes on starting until the file "go" is beside the project. */
const SLOW = `const fs = require('node:fs');
  fs.writeFileSync('a', 'started\\n');
  while (!fs.existsSync(require('node:path').join(__dirname, 'go'))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`;

it('spares in Undo All what changed during such a start, which may be work in a terminal', async () => {
  const { team, session, listed } = await setUp(SLOW);
  const asked = session.commands(never);
  await expect.poll(() => team.project.read('a')).toBe('started\n');
  fs.writeFileSync(join(team.project.root, 'notes'), 'mine\n');
  fs.writeFileSync(join(team.project.base, 'go'), '');
  await asked;
  await session.send('write b new');
  await session.review.undo();
  expect([team.project.read('notes'), await listed()]).toEqual(['mine\n', ['a', 'notes']]);
});

it('keeps a draft that is left during such a start, with its changes', async () => {
  const { team, session, listed } = await setUp(SLOW);
  const asked = session.commands(never).catch(() => 'given up');
  await expect.poll(() => team.project.read('a')).toBe('started\n');
  await team.sessions.abandon(session);
  expect([await asked, await listed(), team.sessions.list()]).toEqual(['given up', ['a'], [session]]);
});

it('removes a draft that is left with nothing changed', async () => {
  const { team, session } = await setUp('');
  await session.commands(never);
  await team.sessions.abandon(session);
  expect([team.sessions.get(session.id), session.hasProcess]).toEqual([undefined, false]);
});

it('lists it also if the start then fails', async () => {
  const { session, listed } = await setUp(`require('node:fs').writeFileSync('b', ''); process.exit(3)`);
  await expect(session.commands(never)).rejects.toThrow();
  expect(await listed()).toEqual(['b']);
});

it('leaves the session a draft if the start writes nothing', async () => {
  const { session } = await setUp('');
  await session.commands(never);
  expect([session.hasProcess, session.isDraft, session.journal.transcript.items]).toEqual([true, true, []]);
});

it('lets a prompt follow such a start without a wait for the folder', async () => {
  const { team, session, listed } = await setUp();
  const phases = new Set();
  session.changed.on(() => phases.add(session.phase));
  const asked = session.commands(never);
  await expect.poll(() => team.project.folders.busy, { interval: 1 }).toBe(true);
  await Promise.all([asked, session.send('write b new')]);
  expect([await listed(), phases.has('queued')]).toEqual([['a', 'b'], false]);
});

it("does not start it in a folder where another session's turn runs, and answers without it", async () => {
  const { team, session, listed } = await setUp();
  const other = await team.start({ profile: 'plain' });
  const turn = other.send('child 60');
  await expect.poll(() => other.phase).toBe('working');
  expect(await session.commands(never)).toMatchObject([{ name: 'compact' }]);
  expect(await session.models(never)).toBeInstanceOf(Array);
  await other.stop();
  await turn;
  expect([session.hasProcess, team.project.read('a'), await listed(other)]).toEqual([false, 'old\n', []]);
  await session.commands(never);
  expect(await listed()).toEqual(['a']);
});

it('starts it for a prompt only after the snapshot, however long that takes', async () => {
  const { team, session, listed } = await setUp();
  const { folders, root } = team.project;
  const held = folders.get(root).locked(() => new Promise((resolve) => setTimeout(resolve, 1500)));
  await Promise.all([held, session.send('say hi')]);
  expect(await listed()).toEqual(['a']);
});
