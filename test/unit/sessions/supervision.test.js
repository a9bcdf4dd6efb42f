import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { survivors } from '../../support/processes.mjs';
import { createTeam } from '../../support/team.mjs';
import { asked, rows } from '../../support/window.mjs';

async function start(fields, ...steps) {
  const team = createTeam({ a: fields });
  if (steps.length > 0) team.script('a', ...steps);
  return { team, session: await team.start({ profile: 'a' }) };
}

describe('a timeout', () => {
  it('ends a turn that shows nothing, says what it had changed, and the next prompt goes on', async () => {
    const { team, session } = await start({ timeouts: { idleSeconds: 2 } }, 'write one.txt 1', 'hang');
    expect((await session.send('work')).error).toMatchObject({
      kind: 'timeout',
      message: expect.stringMatching(/nothing for 2 seconds.*"timeouts.idleSeconds" in the profile "a"/),
    });
    expect(rows(session, 'end')[0].changed).toEqual({ count: 1, paths: [team.project.path('one.txt')] });
    team.script('a');
    expect((await session.send('say on')).status).toBe('completed');
  });

  it('ends a turn that goes on for too long', async () => {
    const { session } = await start({ timeouts: { turnSeconds: 1 } });
    expect((await session.send('paced 6000 20')).error.message).toMatch(/more than 1 second,.*timeouts.turnSeconds/);
    expect(session.hasProcess).toBe(false);
  });

  it('stands still while the user is asked', async () => {
    const { session } = await start({ timeouts: { idleSeconds: 3, turnSeconds: 3 } });
    const sent = session.send('run tests');
    const { request } = await asked(session);
    await sleep(3500);
    await session.gate.decide(request.id, { allow: true });
    expect((await sent).status).toBe('completed');
  });

  it('that is negative is refused', async () => {
    const { session } = await start({ timeouts: { idleSeconds: -1 } });
    expect((await session.send('say hi')).error.message).toContain('"timeouts.idleSeconds" must not be negative');
  });
});

describe('Stop', () => {
  it('ends an agent that does not heed it, and names the first of the files that had changed', async () => {
    const writes = [1, 2, 3, 4, 5, 6].map((n) => `write ${n}.txt x`);
    const { team, session } = await start({}, ...writes, 'hang');
    const sent = session.send('work');
    await expect.poll(() => team.project.exists('6.txt'), { timeout: 20_000 }).toBe(true);
    await session.stop();
    expect([(await sent).status, session.hasProcess]).toEqual(['stopped', false]);
    expect(rows(session, 'end')[0].changed).toMatchObject({ count: 6, paths: { length: 5 } });
  });

  it.each(['during its turn', 'after it'])('%s ends a command that the agent detached', async (when) => {
    const { team, session } = await start({});
    const file = join(team.project.base, 'pid');
    team.script('a', `detach ${file}`, when === 'after it' ? 'say done' : 'paced 6000 20');
    const sent = session.send('work');
    await expect.poll(() => rows(session, 'text'), { timeout: 20_000 }).toHaveLength(1);
    if (when === 'after it') await sent;
    const pid = Number(readFileSync(file, 'utf8'));
    expect(survivors([pid])).toEqual([pid]);
    await session.stop();
    expect(survivors([pid])).toEqual([]);
  });

  it('keeps an agent that has run no command', async () => {
    const { session } = await start({});
    const sent = session.send('paced 6000 20');
    await expect.poll(() => rows(session, 'text'), { timeout: 20_000 }).toHaveLength(1);
    await session.stop();
    expect([(await sent).status, session.hasProcess, rows(session, 'end')[0].changed]).toEqual([
      'stopped',
      true,
      undefined,
    ]);
  });
});
