import { describe, expect, it } from 'vitest';
import { createTeam, LIMIT } from '../../support/team.mjs';
import { asked, rows } from '../../support/window.mjs';

const HOUR = 3_600_000;
const LATER = `${LIMIT}. Try again in 1h`;
const SOON = `${LIMIT}. Try again in 400ms`;
const switches = (session) => rows(session, 'handoff').map(({ from, to }) => `${from}>${to}`);
const endings = (session) => rows(session, 'end').map(({ end }) => end.status);
const until = (look) => expect.poll(look, { timeout: 40_000 });

async function start(profiles, scripts, settings) {
  const team = createTeam(profiles);
  for (const [name, steps] of Object.entries(scripts)) team.script(name, ...[steps].flat());
  return { team, session: await team.start({ profile: 'a', ...settings }) };
}

describe('at a limit', () => {
  it('the next profile finishes the turn, and is told what is done', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: {} }, { a: ['write one.txt 1', LIMIT] });
    expect(await session.send('write two.txt 2')).toMatchObject({ status: 'completed', profile: 'b' });
    expect(team.prompts('b')).toEqual([
      [
        expect.stringMatching(/User: write two.txt 2\n\nAssistant: The file is written.[^]*on disk:\n- one.txt/),
        expect.stringContaining('cut off by a usage limit'),
        'write two.txt 2',
      ],
    ]);
    expect(rows(session, 'handoff')).toMatchObject([{ from: 'a', to: 'b', why: 'a reached its limit.' }]);
    expect([endings(session), rows(session, 'prompt').length]).toEqual([['completed'], 1]);
    expect((await session.changes.byTurn()).map(({ turn }) => turn)).toEqual(
      Array(2).fill(rows(session, 'prompt')[0].turn),
    );

    const reopened = (await team.reload()).get(session.id);
    expect(reopened.journal.transcript.items).toEqual(session.journal.transcript.items);
  });

  it('the profile rests in every session and window, and then comes back with what it missed', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: {} }, { a: `${LIMIT}. Try again in 1h` });
    await session.send('say first');
    expect([team.prompts('b'), session.standIn.profile]).toEqual([[['say first']], 'b']);
    expect(session.standIn.until - Date.now()).toBeCloseTo(HOUR, -5.5);
    await session.send('say second');
    expect(switches(session)).toEqual(['a>b']);

    await team.open();
    const other = await team.start({ profile: 'a' });
    expect([(await other.send('say other')).profile, team.prompts('a').length]).toEqual(['b', 1]);
    expect(rows(other, 'handoff')[0].why).toMatch(/^a is at its limit and rests until /);

    team.script('a');
    team.rests.wake('a');
    expect((await session.send('say third')).profile).toBe('a');
    expect(team.context('a')).toMatch(/User: say first[^]*User: say second/);
    expect(rows(session, 'handoff').at(-1)).toMatchObject({ from: 'b', to: 'a', why: 'a is no longer resting.' });
  });

  it('only the profiles that the chosen one lists are tried, in their order', async () => {
    const profiles = { a: { fallback: ['b', 'c'] }, b: { fallback: ['d'] }, c: { fallback: ['d'] }, d: {} };
    const { team, session } = await start(profiles, { a: LIMIT, b: 'fail 402 Insufficient credits', c: LIMIT });
    expect((await session.send('say hi')).error.kind).toBe('rate-limited');
    expect([switches(session), team.prompts('d')]).toEqual([['a>b', 'b>c'], []]);
    expect(rows(session, 'handoff')[1].why).toBe('b is out of credit.');
  });

  it.each([
    ['a looser fallback keeps the mode', 'ask', 'auto', undefined],
    ['a stricter fallback keeps its own', 'auto', 'ask', undefined],
    ["the chat's mode holds for both", 'auto', 'auto', 'ask'],
  ])('%s', async (_, first, second, chosen) => {
    const profiles = { a: { mode: first, fallback: ['b'] }, b: { mode: second } };
    const { session } = await start(profiles, { a: LIMIT }, { mode: chosen });
    // In the middle of a turn, and as a stand-in from its start.
    for (const prompt of ['run rm one', 'run rm two']) {
      const sent = session.send(prompt);
      const { request } = await asked(session);
      await session.gate.decide(request.id, { allow: false });
      expect(await sent).toMatchObject({ profile: 'b', text: expect.stringContaining('declined') });
    }
    expect(rows(session, 'handoff')[0].why.includes('Ask mode')).toBe(first === 'auto' && !chosen);
  });

  it('a plan that a fallback gave in its own Plan mode can be approved', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: { mode: 'plan' } }, { a: LIMIT });
    await session.send('say a plan');
    team.script('b', 'edit new.txt');
    await session.send(session.approvePlan());
    expect(team.project.exists('new.txt')).toBe(true);
  });

  it("the chat's model stays with the profile that it was chosen for", async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: {} }, { a: LIMIT }, { model: 'large' });
    team.profiles.a.command.push('--rich');
    expect(await session.send('say hi')).toMatchObject({ status: 'completed', profile: 'b', model: undefined });
  });

  it('a fallback that cannot start is passed over, and the chat says why', async () => {
    const broken = { env: { KEY: { secret: 'missing' } } };
    const { team, session } = await start({ a: { fallback: ['b', 'c'] }, b: broken, c: {} }, { a: LIMIT });
    expect((await session.send('say hi')).profile).toBe('c');
    expect(rows(session, 'notice')[0].text).toMatch(/^b could not take over: .*"missing"/);
    expect(session.standIn.profile).toBe('c');

    team.script('c', LIMIT);
    team.profiles.a.fallback = ['c', 'b'];
    expect(await session.send('say again')).toMatchObject({
      error: { kind: 'rate-limited', fixes: [{ action: 'set-secret', name: 'missing' }] },
      willRetry: true,
    });
  });

  it('a fallback with an error is never named as the stand-in', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: { modle: 'x' } }, {});
    team.rests.limited('a', { kind: 'rate-limited', message: '' });
    expect(session.standIn).toBeUndefined();
  });

  it('nothing moves for any other failure, or for a command', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: {} }, {});
    expect((await session.send('crash')).error.kind).toBe('crashed');
    expect((await session.send('fail 500 Overloaded')).error.kind).toBe('provider');
    team.script('a', LIMIT);
    expect((await session.send('/review')).error.kind).toBe('rate-limited');
    expect([team.prompts('b'), session.countdown]).toEqual([[], undefined]);
  });

  it('a timeout ends the turn, whoever has it', async () => {
    const profiles = { a: { fallback: ['b', 'c'] }, b: { timeouts: { idleSeconds: 1 } }, c: {} };
    const { team, session } = await start(profiles, { a: LATER, b: 'hang' });
    expect([(await session.send('say hi')).error.kind, team.prompts('c')]).toEqual(['timeout', []]);
  });

  it('a command that completes does not end the rest', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: {} }, { a: LATER });
    team.profiles.a.command.push('--rich');
    await session.send('say hi');
    team.script('a');
    expect(await session.send('/review')).toMatchObject({ status: 'completed', profile: 'a' });
    expect(team.rests.until('a')).toBeDefined();
  });

  it('Stop during the switch ends the turn, and the next profile gets nothing', async () => {
    const { team, session } = await start({ a: { fallback: ['b'] }, b: {} }, { a: ['write one.txt 1', LIMIT] });
    session.journal.patched.on((patches) => {
      if (patches.some(({ item }) => item?.kind === 'handoff')) void session.stop();
    });
    expect((await session.send('say hi')).status).toBe('stopped');
    expect([team.prompts('b'), rows(session, 'end')[0].changed.count]).toEqual([[], 1]);
  });

  it.each([
    [['nobody'], /"fallback" names "nobody", which is no profile. There are .*\bb\b/],
    [['a'], /"fallback" must name other profiles/],
    ['b', /"fallback" must be an array/],
  ])('a fallback of %j is refused before it is needed', async (fallback, message) => {
    const { session } = await start({ a: { fallback }, b: {} }, {});
    expect((await session.send('say hi')).error).toMatchObject({
      kind: 'bad-profile',
      message: expect.stringMatching(message),
    });
  });
});

describe('when all are limited', () => {
  const pair = { a: { fallback: ['b'] }, b: {} };

  it('a countdown leads to the profile that is free first, and the queue goes on after it', async () => {
    const { team, session } = await start(pair, { a: ['write one.txt 1', LATER], b: `${LIMIT}. Try again in 3s` });
    const sent = session.send('say hi');
    await session.submit({ text: 'say next' });
    expect(await sent).toMatchObject({ status: 'failed', willRetry: true, answered: true });
    expect(session.countdown).toMatchObject({ profile: 'b', attempt: 1, attempts: 5 });
    team.script('b');
    await until(() => endings(session)).toEqual(['failed', 'completed', 'completed']);
    expect(team.prompts('b')[1].join()).toMatch(/one.txt[^]*Do not repeat[^]*say hi$/);
    expect([session.countdown, team.prompts('a').length]).toEqual([undefined, 1]);
  });

  it('it leads at once to one whose rest has ended during the turn', async () => {
    const { team, session } = await start(pair, { a: LATER, b: ['colours 2 500', LATER] });
    const sent = session.send('say hi');
    await until(() => team.prompts('b').length).toBe(1);
    team.rests.wake('a');
    await sent;
    expect(session.countdown.profile).toBe('a');
    expect(session.countdown.until).toBeLessThan(Date.now() + 60_000);
  });

  it('it outlasts a turn that the agent begins, and leaves a queued message of the same words', async () => {
    const { team, session } = await start(pair, { a: LATER, b: ['wake 500', `${LIMIT}. Try again in 3s`] });
    const sent = session.send('say next');
    await session.submit({ text: 'say next' });
    await sent;
    team.script('b');
    await until(() => endings(session)).toEqual(['failed', 'completed', 'completed', 'completed']);
    expect(team.prompts('b').map((blocks) => blocks.at(-1))).toEqual(['say next', 'say next', 'say next']);
  });

  it('it sends nothing that another window has sent', async () => {
    const { team, session } = await start(pair, { a: LATER, b: `${LIMIT}. Try again in 3s` });
    const waiting = session.sendAndWait('say once');
    await until(() => session.countdown && session.phase).toBe('idle');
    team.script('b', 'hang');
    const other = (await team.open()).get(session.id);
    void other.retry();
    expect((await waiting).status).toBe('failed');
    await until(() => team.prompts('b').length).toBe(2);
    expect([session.phase, session.countdown]).toEqual(['idle', undefined]);
    await other.stop();
  });

  it('there is none if the user has chosen another profile meanwhile', async () => {
    const { team, session } = await start({ ...pair, c: {} }, { a: LATER, b: ['colours 2 500', LATER] });
    const sent = session.send('say hi');
    await until(() => team.prompts('b').length).toBe(1);
    session.configure({ profile: 'c' });
    expect([(await sent).willRetry, session.countdown]).toEqual([undefined, undefined]);
  });

  it('the tries are bounded, and a caller waits for all of them', async () => {
    const { session } = await start(pair, { a: LATER, b: `${LIMIT}. Try again in 1500ms` });
    const result = await session.sendAndWait('say hi');
    expect([result.error.kind, result.willRetry, session.countdown]).toEqual(['rate-limited', undefined, undefined]);
    expect([endings(session).length, rows(session, 'notice').at(-1).text]).toEqual([
      6,
      expect.stringContaining('5 tries'),
    ]);
  });

  it('a caller is not kept waiting for long, and nothing is tried behind its back', async () => {
    const { session } = await start(pair, { a: LATER, b: LATER });
    expect([(await session.sendAndWait('say hi')).status, session.countdown]).toEqual(['failed', undefined]);
  });

  it('a new prompt costs no request, and "Retry now" tries all the same', async () => {
    const { team, session } = await start(pair, { a: LIMIT, b: LIMIT });
    await session.send('say hi');
    expect((await session.send('say more')).error.message).toMatch(/^Resting after a limit: a until .* and b until /);
    expect([team.prompts('a').length, team.prompts('b').length, session.countdown.attempt]).toEqual([1, 1, 1]);
    team.script('a');
    expect(await session.retry()).toMatchObject({
      status: 'completed',
      profile: 'a',
      text: expect.stringContaining('more'),
    });
    expect([session.countdown, team.rests.until('a')]).toEqual([undefined, undefined]);
    expect(team.context('a')).toMatch(/^<hitch-context>\n.*got no answer.*\nsay hi\n<\/hitch-context>$/);
  });

  it.each([
    ['Cancel', (session) => session.cancelCountdown()],
    ['Stop', (session) => session.stop()],
    ['another profile', (session) => session.configure({ profile: 'b' })],
    ['a rewind', (session) => session.betweenTurns(async () => {})],
    ['closing', (session) => session.suspend(true)],
  ])('%s ends the countdown, and the wait of its caller', async (_, act) => {
    const { session } = await start(pair, { a: LIMIT, b: LIMIT });
    const waiting = session.sendAndWait('say hi');
    await until(() => session.countdown && session.phase).toBe('idle');
    await act(session);
    expect([session.countdown, (await waiting).status, endings(session)]).toEqual([undefined, 'failed', ['failed']]);
  });
});

describe('with no fallback', () => {
  it('the turn fails, and "Continue with..." has another profile finish it', async () => {
    const { team, session } = await start({ a: {}, b: {} }, { a: ['write one.txt 1', LIMIT] }, { mode: 'ask' });
    expect([(await session.send('say hi')).error.kind, session.countdown]).toEqual(['rate-limited', undefined]);
    // A second try that gets nowhere must not hide what the first one did.
    team.script('a', LIMIT);
    await session.retry();
    expect(await session.continueWith('b')).toMatchObject({ status: 'completed', profile: 'b' });
    expect(team.prompts('b')[0].join()).toMatch(/on disk:\n- one.txt[^]*Do not repeat[^]*say hi$/);
    expect([session.settings, switches(session)]).toEqual([{ profile: 'b', mode: 'ask' }, ['a>b']]);
  });

  it('"Continue with..." a looser profile keeps the mode', async () => {
    const { session } = await start({ a: { mode: 'ask' }, b: { mode: 'auto' } }, { a: LIMIT });
    await session.send('say hi');
    await session.continueWith('b');
    expect(session.settings).toEqual({ profile: 'b', mode: 'ask' });
  });

  it('"Retry at reset" waits for the reset', async () => {
    const { team, session } = await start({ a: {} }, { a: SOON });
    const { error } = await session.send('say hi');
    team.script('a');
    session.retryAtReset();
    expect(session.countdown.until).toBeGreaterThan(error.resetsAt);
    await until(() => endings(session)).toEqual(['failed', 'completed']);
  });
});
