import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fork as forkOf } from '../../../src/sessions/fork';
import { redo, rewind } from '../../../src/sessions/rewind';
import { createTeam } from '../../support/team.mjs';
import { asked, rows } from '../../support/window.mjs';

const notices = (session) => rows(session, 'notice').map(({ text }) => text);
const pending = async (team, session) => (await session.changes.list()).map(({ path }) => team.project.name(path));

/** "a" has had a turn, and then "b". */
async function switched() {
  const team = createTeam({ a: {}, b: {} });
  const session = await team.start({ profile: 'a' });
  await session.send('write first.txt walrus');
  session.configure({ profile: 'b' });
  await session.send('write second.txt heron');
  return { team, session };
}

describe('another profile', () => {
  it('gets the requests, answers, tools, files and open to-dos, ahead of the unchanged prompt', async () => {
    const team = createTeam({ a: {}, b: {} });
    const session = await team.start({ profile: 'a', mode: 'auto' });
    for (const prompt of ['write kept.txt walrus', 'write gone.txt x', 'run npm test']) await session.send(prompt);
    await session.review.undo({ files: [team.project.path('gone.txt')] });
    const planning = session.send('todos 2 60000');
    await expect.poll(() => rows(session, 'todos')).toHaveLength(1);
    await session.stop();
    await planning;

    session.configure({ profile: 'b' });
    expect(await session.send('say hello')).toMatchObject({ status: 'completed', profile: 'b' });
    const [[brief, words]] = team.prompts('b');
    expect(brief).toMatch(
      /User: write kept.txt walrus\n\nAssistant: The file is written.[^]*Tool \(completed\).*npm test/,
    );
    expect(brief).toMatch(
      /on disk:\n- kept.txt\n\n.*undid.*\n- gone.txt\n\nOpen to-dos:\n- Task 1 \(begun\)\n- Task 2/,
    );
    expect([words, brief.includes('say hello')]).toEqual(['say hello', false]);
    expect([rows(session, 'handoff'), notices(session)]).toEqual([[{ kind: 'handoff', from: 'a', to: 'b' }], []]);
  });

  it.each(['at once', 'after a reload'])(
    'that is gone back to %s resumes, and gets only what it missed',
    async (when) => {
      const { team, session: first } = await switched();
      const session = when === 'at once' ? first : (await team.reload()).get(first.id);
      session.configure({ profile: 'a' });
      // The load agent numbers the turns of its own history.
      expect((await session.send('say back')).text).toContain('LOAD-DONE 2');
      expect(team.context('a')).toMatch(
        /What you missed:\n\nUser: write second.txt heron[^]*on disk:\n- second.txt\n</,
      );
      expect(team.context('a')).not.toContain('walrus');
      await session.send('say again');
      expect(team.context('a')).toBe('');

      session.configure({ profile: 'b' });
      await session.send('say there');
      expect(team.context('b')).toMatch(/missed:\n\nUser: say back[^]*User: say again/);
      expect([team.context('b').includes('heron'), notices(session)]).toEqual([false, []]);
    },
  );

  it('hears on its return of an Undo that only the other was told of', async () => {
    const { team, session } = await switched();
    await session.review.undo({ files: [team.project.path('first.txt')] });
    await session.send('say told');
    session.configure({ profile: 'a' });
    await session.send('say back');
    expect(team.context('a')).toMatch(/undid.*\n- first.txt/);
  });

  it('hears on its return of a Redo, and of a rejection, that only the other was told of', async () => {
    const team = createTeam({ a: {}, b: {} });
    const session = await team.start({ profile: 'a', mode: 'ask' });
    await session.send('write back.txt 1');
    await session.review.undo();
    const sent = session.send('run make');
    const { request } = await asked(session);
    await session.gate.decide(request.id, { allow: false, reason: 'Use ninja.' });
    await sent;
    session.configure({ profile: 'b' });
    await session.review.redo(session.changes.undos()[0].op);
    await session.send('say two');
    session.configure({ profile: 'a' });
    await session.send('say three');
    expect(team.context('a')).toMatch(/Use ninja[^]*on disk:\n- back.txt/);
  });

  it('gets the brief again if the window was killed before it had answered', async () => {
    const team = createTeam({ a: {}, b: {} });
    const session = await team.start({ profile: 'a' });
    await session.send('say walrus');
    session.configure({ profile: 'b' });
    team.script('b', 'hang');
    void session.send('say two');
    await expect.poll(() => team.prompts('b').length, { timeout: 30_000 }).toBe(1);
    const file = join(session.dir, 'journal.jsonl');
    const atKill = readFileSync(file);
    await team.sessions.shutDown();
    writeFileSync(file, atKill);
    team.script('b');
    await (await team.open()).get(session.id).send('say three');
    expect(team.context('b')).toContain('walrus');
  });

  it('still catches up after it was started only to list its models', async () => {
    const { team, session } = await switched();
    session.configure({ profile: 'a' });
    await session.models(new AbortController().signal);
    await session.send('say back');
    expect(team.context('a')).toContain('heron');
  });

  it('whose history is gone gets the whole brief, and the chat says so', async () => {
    const { team, session } = await switched();
    team.forget('a');
    session.configure({ profile: 'a' });
    await session.send('say back');
    expect(team.context('a')).toMatch(/began elsewhere[^]*walrus[^]*heron/);
    expect(notices(session)).toEqual([expect.stringContaining('could not resume its own history')]);
  });

  it('gets the brief and the news again if it did nothing with the prompt that had them', async () => {
    const team = createTeam({ a: {}, b: {} });
    const session = await team.start({ profile: 'a' });
    await session.send('write first.txt walrus');
    await session.review.undo();
    session.configure({ profile: 'b' });
    expect((await session.send('fail 500 Overloaded')).answered).toBe(false);
    await session.send('say again');
    expect(team.context('b')).toMatch(/began elsewhere[^]*walrus[^]*undid some or all of your changes/);
    expect(team.context('b')).not.toMatch(/Overloaded|broke off/);
  });
});

describe('across a switch', () => {
  it('one review has the edits of both, and a rewind and its Redo take them back and forth', async () => {
    const { team, session } = await switched();
    expect(await pending(team, session)).toEqual(['first.txt', 'second.txt']);
    const { op } = await rewind(session, rows(session, 'prompt')[0].turn, { files: true, conversation: true });
    expect([await pending(team, session), rows(session, 'handoff')]).toEqual([[], []]);

    await redo(session, op, () => {});
    expect([team.project.read('first.txt'), team.project.read('second.txt')]).toEqual(['walrus\n', 'heron\n']);
    session.configure({ profile: 'a' });
    await session.send('say back');
    expect(team.context('a')).toMatch(/missed:\n\nUser: write second.txt/);
  });

  it('no agent remembers what was rewound', async () => {
    const { team, session } = await switched();
    await rewind(session, rows(session, 'prompt')[1].turn, { files: true, conversation: true });
    expect((await session.send('say anew')).text).toContain('LOAD-DONE 1');
    expect([team.context('b').includes('walrus'), team.context('b').includes('heron')]).toEqual([true, false]);
  });

  it('a fork never writes to the threads of the original', async () => {
    const { team, session } = await switched();
    const fork = await forkOf(team.sessions, session);
    fork.configure({ profile: 'a' });
    expect((await fork.send('say forked')).text).toContain('LOAD-DONE 1');
    expect(team.context('a')).toMatch(/walrus[^]*heron/);
  });
});

it('an agent learns of the turns that another window has run', async () => {
  const team = createTeam({ a: {} });
  const first = await team.start({ profile: 'a' });
  await first.send('say one');
  await (await team.open()).get(first.id).send('say two');
  expect((await first.send('say three')).text).toContain('LOAD-DONE 3');
});
