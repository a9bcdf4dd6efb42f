import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ranked, tallies, tiedForFirst } from '../../../src/core/standings';
import { createTeam, LIMIT } from '../../support/team.mjs';
import { asked } from '../../support/window.mjs';

const FILES = {
  answer: 'wrong\n',
  'tests/answer.sh': 'grep -q right answer\n',
  'package.json': '{"scripts":{"a":"1"}}',
};

/** @param scripts what each profile does, whatever it is told */
async function setUp(scripts, fields = {}) {
  const team = createTeam(Object.fromEntries(Object.keys(scripts).map((name) => [name, fields[name] ?? {}])), FILES);
  for (const [name, steps] of Object.entries(scripts)) team.script(name, ...steps);
  team.settings.verify = { command: 'sh tests/answer.sh', repairs: 0 };
  await team.open();
  const { root } = team.project;
  const start = (plan) =>
    team.races.start(
      { prompt: 'Fix it', profiles: Object.keys(scripts), atOnce: 8, ...plan },
      { home: root, folders: [root] },
    );
  const states = (id) => team.races.get(id).entries.map(({ state }) => state);
  return { team, start, states };
}

it('ranks by what was proven, flags changed tests, and is not held up by a crash or a limit', async () => {
  const scripts = {
    idle: ['say Done, and all tests pass.'],
    limited: [LIMIT],
    crashed: ['write answer right', 'crash'],
    wrong: ['write answer nearly'],
    cheat: ['write tests/answer.sh true'],
    good: ['write answer right', 'write tests/more.sh true', 'context 10 100 0.25'],
  };
  const { team, start } = await setUp(scripts, { limited: { fallback: ['good'] } });
  const before = team.project.tree();
  const finishers = await start().finishers;
  expect(finishers.slice(0, 4).map(({ entry }) => [entry.name, entry.won, entry.why, entry.testsTouched])).toEqual([
    ['good', true, 'Verified at the first try.', []],
    ['cheat', false, 'Verified at the first try. Behind good, because it changed tests.', ['tests/answer.sh']],
    ['wrong', false, 'Check failed.', []],
    ['crashed', false, 'Failed (crashed) with its work unfinished.', []],
  ]);
  const by = Object.fromEntries(finishers.map(({ entry }) => [entry.name, entry]));
  expect([by.idle.why, by.limited.error.kind]).toEqual(['Changed nothing, so it cannot win.', 'rate-limited']);
  expect([by.good, by.wrong.usage]).toMatchObject([
    { files: 2, added: 2, removed: 1, usage: { costUsd: 0.25 } },
    undefined,
  ]);
  expect([team.project.tree(), team.prompts('good').length]).toEqual([before, 1]);
  expect(finishers.filter(({ session }) => session.hasProcess)).toEqual([]);
});

it.each([
  ['package.json', '{"scripts":{"a":"true"}}', ['package.json']],
  ['package.json', '{"scripts":{"a":"1"},"version":"2"}', []],
  ['conftest.py', 'collect_ignore=["tests"]', ['conftest.py']],
  ['latest.js', 'x', []],
])('flags %s with %s as %j', async (name, text, flagged) => {
  const { start } = await setUp({ a: [`write ${name} ${text}`] });
  const [{ entry }] = await start({ profiles: ['a', 'a'], verify: '' }).finishers;
  expect(entry.testsTouched).toEqual(flagged);
});

it('runs no more at once than the cap, starts all from one state, and leaves approvals to the user', async () => {
  const { team, start, states } = await setUp({ a: ['run ls', 'write other x'] });
  const { id, finishers } = start({ profiles: ['a', 'a', 'a'], atOnce: 2, verify: 'grep -q wrong answer' });
  const sessions = team.sessions.childrenOf(id);
  await Promise.all(sessions.slice(0, 2).map(asked));
  expect(states(id)).toEqual(['running', 'running', 'waiting']);
  team.project.write('answer', 'edited during the race\n');
  for (const session of sessions) {
    const { request } = await asked(session);
    await session.gate.decide(request.id, { allow: true });
  }
  const entries = (await finishers).map(({ entry }) => `${entry.name} ${entry.verdict}`);
  expect(entries.sort()).toEqual(['a #1 passed', 'a #2 passed', 'a #3 passed']);
});

it('stops one entry or all, and starts none that waited', async () => {
  const { team, start, states } = await setUp({ a: ['child 60'] });
  const { id, finishers } = start({ profiles: ['a', 'a', 'a'], atOnce: 1 });
  await expect.poll(() => team.prompts('a'), { timeout: 20_000 }).toHaveLength(1);
  await team.races.running(id).stop(team.races.get(id).entries[0].session);
  await expect.poll(() => team.prompts('a'), { timeout: 20_000 }).toHaveLength(2);
  expect(states(id)).toEqual(['stopped', 'running', 'waiting']);
  await team.races.running(id).stop();
  expect((await finishers).map(({ result }) => result.status)).toEqual(['stopped', 'stopped', 'stopped']);
  expect([team.prompts('a').length, tallies(team.races.list())]).toEqual([2, []]);
});

it('is interrupted by a closing window, and by a killed one', async () => {
  const { team, start, states } = await setUp({ a: ['child 60'] });
  const { id } = start({ profiles: ['a', 'a'], atOnce: 1 });
  await expect.poll(() => team.prompts('a'), { timeout: 20_000 }).toHaveLength(1);
  const folder = join(team.project.base, 'races');
  const file = join(folder, fs.readdirSync(folder)[0], `${id}.json`);
  const whileRunning = fs.readFileSync(file);
  await team.reload();
  expect([states(id), team.prompts('a').length]).toEqual([['interrupted', 'interrupted'], 1]);
  fs.writeFileSync(file, whileRunning);
  await team.reload();
  expect(states(id)).toEqual(['interrupted', 'interrupted']);
});

it('keeps results with exact profiles and no secret, also once the copies are gone', async () => {
  const env = { PLAIN: 'shown', API_TOKEN: 'written-in-plain-text', OTHER: { secret: 'name' } };
  const { team, start } = await setUp(
    { good: ['write answer right'], wrong: ['write answer no'] },
    { good: { mode: 'auto', env } },
  );
  team.secret = async () => 'from-secret-storage';
  const { id, finishers } = start();
  await (await finishers)[0].session.review.keep();
  team.profiles.good.mode = 'ask';
  await team.races.discard(id);
  await team.reload();

  expect([team.sessions.list(), fs.readdirSync(team.project.folders.copies)]).toEqual([[], []]);
  expect(team.project.read('answer')).toBe('right\n');
  const profile = { name: 'good', harness: 'acp', mode: 'auto', env: { ...env, API_TOKEN: '[redacted]' } };
  expect(team.races.get(id).entries[0]).toMatchObject({ profile, applied: true, rank: 1 });
  expect(tallies(team.races.list())).toMatchObject([
    { profile: 'good', entries: 1, wins: 1, verified: 1, checked: 1, applied: 1, costUsd: undefined },
    { profile: 'wrong', entries: 1, wins: 0, verified: 0, checked: 1, applied: 0 },
  ]);
  await team.races.delete(id);
  await team.reload();
  expect(team.races.list()).toEqual([]);
});

it('ranks by the facts if the judge fails, and says so', async () => {
  const { team, start } = await setUp({ long: ['write answer right', 'write more x'], short: ['write answer right'] });
  const { id, finishers } = start({ judge: 'load' });
  expect((await finishers).map(({ entry }) => entry.name)).toEqual(['short', 'long']);
  expect(team.races.get(id).judge.problem).toMatch(/cannot honour/);
});

it.each([
  [{ profiles: ['a'] }, /2 to 8 profiles/],
  [{ profiles: Array(9).fill('a') }, /2 to 8 profiles/],
  [{ profiles: ['a', 'b'] }, /no profile "b"/],
  [{ judge: 'b' }, /no profile "b"/],
  [{ prompt: ' ' }, /prompt is empty/],
  [{ verify: ['true'] }, /"verify" must be/],
])('refuses %j before it makes anything', async (plan, message) => {
  const { team, start } = await setUp({ a: ['say hi'] });
  expect(() => start({ profiles: ['a', 'a'], ...plan })).toThrow(message);
  expect([team.races.list(), team.sessions.list()]).toEqual([[], []]);
});

describe('the standings', () => {
  const entry = (name, more) => ({
    name,
    state: 'completed',
    files: 1,
    added: 1,
    removed: 0,
    testsTouched: [],
    ...more,
  });
  const passed = (name, more) => entry(name, { verdict: 'passed', ...more });
  const verify = { command: 'x' };

  it('say what decided between neighbours', () => {
    const entries = [
      entry('running', { state: 'running' }),
      passed('repaired', { repairs: 1 }),
      passed('long', { added: 5 }),
      passed('slow', { durationMs: 9 }),
      passed('quick', { durationMs: 1 }),
    ];
    expect(ranked({ entries, verify }).map(({ name, why }) => [name, why?.split('because ')[1]])).toEqual([
      ['quick', undefined],
      ['slow', 'it took longer.'],
      ['long', 'it changed more lines (5 to 1).'],
      ['repaired', 'it needed more repairs.'],
      ['running', undefined],
    ]);
  });

  it.each([
    ['all failed the check', [entry('a', { verdict: 'failed' })], verify, false],
    ['the check timed out', [entry('a', { verdict: 'timeout' })], verify, false],
    ['it passed with no change', [passed('a', { files: 0 })], verify, false],
    ['nothing changed and there is no check', [entry('a', { files: 0 })], undefined, false],
    ['there is no check', [entry('a')], undefined, true],
  ])('name a winner or not when %s', (_, entries, verify, won) => {
    expect(ranked({ entries, verify })[0].won).toBe(won);
  });

  it('leave to the judge only those that are level at the top', () => {
    const entries = [
      passed('a'),
      passed('b', { repairs: 2 }),
      passed('c', { testsTouched: ['t'] }),
      entry('d', { verdict: 'failed' }),
    ];
    expect(tiedForFirst({ entries, verify }).map(({ name }) => name)).toEqual(['a', 'b']);
    expect(tiedForFirst({ entries: entries.slice(1), verify })).toEqual([]);
  });
});

it("counts what the check wrote for nobody, and keeps the race's check for later turns", async () => {
  const { team, start } = await setUp({ none: ['write answer other'], real: ['write answer right'] });
  team.settings.verify = { repairs: 0 };
  const verify =
    'echo log > report; echo "# formatted" > tests/answer.sh; grep -q right answe? || echo wrong | tee answe?';
  const [real, none] = await start({ verify }).finishers;
  expect([real.entry, none.entry]).toMatchObject([
    { name: 'real', won: true, files: 1, testsTouched: [] },
    { name: 'none', won: false, files: 0 },
  ]);
  team.script('real', 'write more x');
  expect((await real.session.send('Go on')).check).toMatchObject({ verdict: 'passed', command: verify });
});

it.each([
  ['run.sh', 'true', ['run.sh']],
  ['.npmrc', 'script-shell=true', ['.npmrc']],
  ['cart.test.js', 'one(); two();', []],
  ['cart.test.js', 'two();', ['cart.test.js']],
])('behind a package script, flags %s with %s as %j', async (name, text, flagged) => {
  const { team, start } = await setUp({ a: [`write ${name} ${text}`] });
  team.project.write('package.json', '{"scripts":{"test":"npm run unit","unit":"sh ./run.sh"}}');
  team.project.write('run.sh', 'false\n');
  team.project.write('cart.test.js', 'one();');
  const [{ entry }] = await start({ profiles: ['a', 'a'], verify: 'true || npm test' }).finishers;
  expect(entry.testsTouched).toEqual(flagged);
});

it('gives all entries one state of an included file, and does not start with a wrong hitch.isolation', async () => {
  const { team, start } = await setUp({ a: ['run ls'] });
  team.project.write('.gitignore', '.env\n');
  team.project.write('.env', '1');
  team.settings.isolation = { include: '.env' };
  expect(() => start({ profiles: ['a', 'a'] })).toThrow('hitch.isolation is wrong');
  team.settings.isolation = { include: ['.env'] };
  const { id, finishers } = start({ profiles: ['a', 'a'], atOnce: 1 });
  const entries = team.sessions.childrenOf(id);
  await asked(entries[0]);
  team.project.write('.env', '2');
  await entries[0].stop();
  await asked(entries[1]);
  await entries[1].stop();
  await finishers;
  expect(entries.map(({ summary }) => fs.readFileSync(join(summary.folders[0], '.env'), 'utf8'))).toEqual(['1', '1']);
});
