import { basename } from 'node:path';
import { describe, expect, it } from 'vitest';
import { toMarkdown } from '../../../src/sessions/export';
import { suggestChecks } from '../../../src/sessions/suggest-check';
import { createProject } from '../../support/project.mjs';
import { createTeam, LIMIT } from '../../support/team.mjs';
import { rows } from '../../support/window.mjs';

/** Each round of the agent adds a line to `rounds`. */
const WORK = { 'work.cjs': 'require("fs").appendFileSync("rounds", "x\\n")' };
const passesAfter = (rounds) => `echo "only $(wc -l < rounds) done" >&2; test $(wc -l < rounds) -ge ${rounds}`;
const checks = (session) => rows(session, 'tool').filter(({ call }) => call.title === 'Verify');

async function setUp(verify, profiles = { a: {} }) {
  const team = createTeam(profiles, WORK);
  team.settings.verify = verify;
  team.script('a', 'node work.cjs', 'say All tests pass!');
  return { team, session: await team.start({ profile: 'a' }) };
}

it('sends a failure back until the check passes, all in one turn', async () => {
  const { team, session } = await setUp({ command: passesAfter(2) });
  expect(await session.send('go')).toMatchObject({ status: 'completed', check: { verdict: 'passed', repairs: 1 } });
  expect(checks(session).map(({ exitCode, output }) => [exitCode, output.replace(/ +/g, ' ')])).toEqual([
    [1, 'only 1 done\n'],
    [0, 'only 2 done\n'],
  ]);
  expect(team.prompts('a')[1].join('\n')).toMatch(/only +1 done[^]*exit code 1/);
  expect([rows(session, 'prompt').length, rows(session, 'end').length]).toEqual([1, 1]);
  const again = (await team.reload()).get(session.id);
  expect(toMarkdown(again.journal.transcript)).toContain('Verified after 1 repair');
});

it.each([0, 2])('takes the verdict from the exit code, whatever the agent says, after %i repairs', async (repairs) => {
  const { team, session } = await setUp({ command: 'exit 3', repairs });
  const { text, check } = await session.send('go');
  expect([text, check]).toMatchObject([
    expect.stringContaining('All tests pass'),
    { verdict: 'failed', exitCode: 3, repairs },
  ]);
  expect(team.prompts('a')).toHaveLength(repairs + 1);
});

it.each([
  ['timeout', { command: 'sleep 60', timeoutSeconds: 0.3 }],
  ['unstartable', { command: 'no-such-program --now' }],
  ['unstartable', { command: './work.cjs' }],
  ['unstartable', { command: 'true', repairs: -1 }],
  ['unstartable', 'npm test'],
])('gives the verdict "%s" for %j, and asks for no repair', async (verdict, verify) => {
  const { team, session } = await setUp(verify);
  expect(await session.send('go')).toMatchObject({ status: 'completed', check: { verdict, repairs: 0 } });
  expect(team.prompts('a')).toHaveLength(1);
});

it('does not follow a turn that changed nothing, or that failed', async () => {
  const { team, session } = await setUp({ command: 'true' });
  await session.send('go');
  team.script('a', 'say Nothing to do.');
  expect(await session.send('go')).not.toHaveProperty('check');
  team.script('a', 'node work.cjs', 'crash');
  expect(await session.send('go')).not.toHaveProperty('check');
  expect(checks(session)).toHaveLength(1);
});

it('shows its output as it comes, and ends with Stop', async () => {
  const { session } = await setUp({ command: 'echo $$; sleep 60' });
  const result = session.send('go');
  await expect.poll(() => checks(session)[0]?.output, { timeout: 20_000 }).toMatch(/^\d+\n/);
  expect(session.phase).toBe('checking');
  await session.stop();
  expect([(await result).status, (await result).check, checks(session)[0].status]).toEqual([
    'stopped',
    undefined,
    'cancelled',
  ]);
  expect(() => process.kill(Number(checks(session)[0].output), 0)).toThrow();
});

it('has what it writes in the review', async () => {
  const { session } = await setUp({ command: 'echo x > report' });
  await session.send('go');
  expect((await session.changes.list()).map(({ path }) => basename(path))).toEqual(['report', 'rounds']);
});

it('gives the agent both ends of a long output, without colours or secrets', async () => {
  const command = 'echo first-error; printf "\\033[31m$MY_API_KEY\\033[0m\\n"; seq 100000; echo the-summary; exit 1';
  const team = createTeam({ a: {} }, WORK);
  team.env.MY_API_KEY = 'a-very-secret-value-1234';
  team.settings.verify = { command, repairs: 1 };
  team.script('a', 'node work.cjs');
  await (await team.start({ profile: 'a' })).send('go');
  expect(team.context('a')).toMatch(/first-error\n\[redacted\]\n[^]*\[…\][^]*100000\nthe-summary/);
  expect(team.context('a').length).toBeLessThan(17_000);
});

it('passes a repair to the fallback at a limit', async () => {
  const command = `${passesAfter(2)} || { echo '${LIMIT}' > ../a; exit 1; }`;
  const { team, session } = await setUp({ command }, { a: { fallback: ['b'] }, b: {} });
  team.script('b', 'node work.cjs');
  expect(await session.send('the-request')).toMatchObject({ profile: 'b', check: { verdict: 'passed', repairs: 1 } });
  expect(team.context('b')).toMatch(/the-request[^]*only +1 done/);
});

describe('the suggestion', () => {
  const scripts = (all, more) => JSON.stringify({ scripts: all, ...more });
  it.each([
    [{ 'package.json': `\xef\xbb\xbf${scripts({ lint: 'x', test: 'x', start: 'x' })}` }, ['npm test', 'npm run lint']],
    [{ 'package.json': scripts({ test: 'x' }), 'pnpm-lock.yaml': '' }, ['pnpm test']],
    [{ 'package.json': scripts({ test: 'x' }, { packageManager: 'bun@1.0.0' }) }, ['bun run test']],
    [{ 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1' }) }, []],
    [{ 'package.json': '{ broken', 'Cargo.toml': '' }, ['cargo test']],
    [{ 'tests/test_a.py': '' }, ['pytest']],
    [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, ['uv run pytest']],
    [{ Makefile: 'test := 1\r\nall:\r\ncheck: all\r\n' }, ['make check']],
    [{ 'README.md': '' }, []],
  ])('for %j', (files, commands) => {
    expect(suggestChecks(createProject(files).root).map(({ command }) => command)).toEqual(commands);
  });
});
