import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Logbook } from '../../../src/core/logbook';
import { logActivity } from '../../../src/sessions/activity';
import { diagnose } from '../../../src/sessions/diagnosis';
import { survivors } from '../../support/processes.mjs';
import { readTree } from '../../support/project.mjs';
import { createWindow } from '../../support/window.mjs';

const SECRET = 'stored-secret-value';
const LEVELS = ['trace', 'debug', 'info', 'warn', 'error'];

async function setUp(profiles) {
  const window = createWindow({ 'a.txt': 'a\n' }, profiles);
  const bin = join(window.project.base, 'bin');
  mkdirSync(bin);
  window.env.PATH = bin;
  window.secret = async (name) => (name === 'set' ? SECRET : undefined);
  const sessions = await window.open();
  const { host } = sessions;
  const lines = [];
  const channel = Object.fromEntries(LEVELS.map((level) => [level, (text) => lines.push(`${level} ${text}`)]));
  const book = new Logbook(channel, host.redactor);
  Object.assign(host.log, book.log);
  logActivity(sessions, host.log);
  const report = (signal = new AbortController().signal) => diagnose(host, book, { Hitch: '1.2.3' }, signal);
  return { window, bin, lines, report };
}

const section = (report, title) => report.split(`## ${title}\n`)[1].split('\n## ')[0];

it('reports versions, searched folders, accounts, profiles and the last messages, without a secret', async () => {
  const { window, bin, report, lines } = await setUp({
    keyed: { env: { TOKEN: { secret: 'set' }, PLAIN: 'hush' } },
    unset: { env: { TOKEN: { secret: 'missing' } } },
    typo: { modle: 'x' },
    gone: { command: ['no-such-agent', '--token', 'hush'] },
    old: { harness: 'codex', command: [process.execPath, '-e', 'console.log("0.1.0")', '--'] },
    served: {
      harness: 'pi',
      command: ['no-such-pi'],
      model: 'm',
      provider: { baseUrl: 'http://me:hush@127.0.0.1/v1' },
    },
  });
  const session = await window.start({ profile: 'keyed' });
  await session.send(`say my words, ${SECRET} and ${'`'.repeat(4)} in ${join(window.env.HOME, 'notes')}`);
  await session.send('crash');
  const before = readTree(window.project.root);
  const text = await report();

  expect(text).toContain('may hold your own text');
  expect(section(text, 'Versions and settings')).toMatch(/Hitch: 1\.2\.3\nNode: \d[^]*Git: \d+\.\d+\.\d+ at /);
  expect(section(text, 'Agent CLIs')).toContain(`\n  ${bin}\n`);
  expect(section(text, 'Agent CLIs')).toContain(join('~', '.codex', 'bin'));
  expect(section(text, 'Sign-in')).toMatch(/, keyed\n {2}profiles: keyed\n {2}unknown, models: 0\n {2}runs /);
  expect(section(text, 'Sign-in')).toContain('not-installed: Profile "gone" runs "no-such-agent"');
  expect(section(text, 'Sign-in')).toMatch(/too-old: Codex 0\.1\.0 at .* is too old/);
  expect(section(text, 'Profiles')).toContain('typo: ERROR Profile "typo": "modle" is not a field');
  expect(section(text, 'Profiles')).toMatch(/unset: ERROR .* names the secret "missing"/);
  expect(section(text, 'Profiles')).toContain('"env":["TOKEN","PLAIN"]');
  expect(section(text, 'Last warnings and errors')).toMatch(/the turn failed \(crashed\)[^]*simulated crash/);
  expect(section(text, 'Last wire messages')).toMatch(/^\n`{5}text\n[^]*say my words, \[redacted\] and `{4} in ~/);
  for (const hidden of [SECRET, 'hush', window.env.HOME]) expect(text).not.toContain(hidden);
  expect(readTree(window.project.root)).toEqual(before);
  expect(section(await report(), 'Last wire messages')).toBe(section(text, 'Last wire messages'));
  expect(lines).toContain(`debug Session ${session.id} is working`);
  expect(lines).toContainEqual(expect.stringMatching(/^info Session .*: the turn completed: profile "keyed"/));
});

it('says which profile rests', async () => {
  const { window, report } = await setUp();
  const resetsAt = Date.now() + 600_000;
  window.sessions.host.rests.limited('load', { kind: 'rate-limited', message: '', resetsAt });
  expect(section(await report(), 'Profiles')).toContain(
    `}\n  rests after a limit until ${new Date(resetsAt).toISOString()}`,
  );
});

it('keeps an ephemeral conversation out of the report and the log', async () => {
  const { window, report, lines } = await setUp();
  window.profiles.rich = { harness: 'acp', command: [...window.profiles.load.command, '--rich'] };
  const session = await window.start({ profile: 'rich' }, { ephemeral: true });
  await session.send('say PRIVATE');
  expect((await session.send('fail -32603 PRIVATE')).error.message).toContain('PRIVATE');
  window.trusted = false;
  const all = [await report(), ...lines].join('\n');
  expect(all).toContain('the turn failed');
  expect(all).not.toContain('PRIVATE');
});

it('runs nothing in an untrusted workspace, and still lists the profiles', async () => {
  const { window, report, lines } = await setUp({ typo: { modle: 'x' } });
  window.trusted = false;
  window.env.SHELL = process.execPath;
  const text = await report();
  expect(lines).toEqual([]);
  for (const title of ['Agent CLIs', 'Sign-in']) expect(section(text, title)).toContain('runs nothing in an untrusted');
  expect(text).toContain('Git: not checked');
  expect(text).toContain('"modle" is not a field');
});

it('gives what it has when cancelled, and ends the agent that did not answer', async () => {
  const { window, report } = await setUp();
  const file = join(window.project.base, 'pid');
  const silent = 'fs.writeFileSync(process.argv[1], String(process.pid)); setTimeout(() => {}, 60000)';
  window.profiles.silent = { harness: 'acp', command: [process.execPath, '-e', silent, file] };
  const cancel = new AbortController();
  const pending = report(cancel.signal);
  const pid = () => existsSync(file) && Number(readFileSync(file, 'utf8'));
  await expect.poll(pid, { timeout: 30_000 }).toBeTruthy();
  cancel.abort();
  const text = await pending;
  expect(text).toContain('profiles: silent\n  not checked: cancelled');
  expect(text).toMatch(/Git: \d/);
  await expect.poll(() => survivors([pid()]), { timeout: 20_000 }).toEqual([]);
});
