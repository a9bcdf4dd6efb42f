import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { fork, moveToCopy, waitingPrompt } from '../../../src/sessions/fork';
import { forbids } from '../../../src/sessions/policy';
import { rewind } from '../../../src/sessions/rewind';
import { createWindow, echoed, rows } from '../../support/window.mjs';

const isolated = (window, settings) => window.start(settings, { isolated: true });
const inCopy = (session, name) => join(session.summary.folders[0], name);
const steps = (session) => rows(session, 'tool').map(({ call, status }) => `${call.title}: ${status}`);
const pending = async (session) => (await session.changes.list()).map(({ path }) => path);

it("works beside a turn in the user's folder and another copy, and survives a reload", async () => {
  const window = createWindow({ a: 'old\n' });
  const [inPlace, first, second] = [await window.start(), await isolated(window), await isolated(window)];
  void inPlace.send('child 60');
  void second.send('child 60');
  await expect.poll(() => [inPlace.phase, second.phase], { timeout: 20_000 }).toEqual(['working', 'working']);
  expect(await first.send('write a new')).toMatchObject({ status: 'completed' });
  expect([window.project.read('a'), steps(first)]).toEqual(['old\n', ['Make a private copy: completed']]);

  const again = (await window.reload()).get(first.id);
  expect(await pending(again)).toEqual([inCopy(first, 'a')]);
  await again.send('write b more');
  expect(steps(again)).toHaveLength(1);
  await again.review.keep();
  expect(['a', 'b'].map(window.project.read)).toEqual(['new\n', 'more\n']);
  await window.sessions.delete(again);
  expect([fs.existsSync(first.copy.layout.dir), window.project.read('a')]).toEqual([false, 'new\n']);
});

it('starts from unsaved text, and points the agent at its own copy of an attached file', async () => {
  const window = createWindow({ a: 'saved\n' });
  window.project.unsaved.set(window.project.path('a'), 'typed\n');
  const session = await isolated(window);
  const attachments = [{ kind: 'file', path: window.project.path('a') }];
  const blocks = echoed(await session.send({ text: 'echo', attachments })).join('\n');
  expect(blocks).toMatch(/private copy[^]*attached a:\n```\ntyped/);
  expect(blocks).not.toContain(window.project.root);
});

it('runs the set-up command once, and what that writes is not a change', async () => {
  const window = createWindow({ a: '' });
  window.settings.isolation = { setup: 'echo installing; echo once >> lock' };
  const session = await isolated(window);
  await session.send('say hi');
  await session.send('say hi');
  expect(rows(session, 'tool')[1]).toMatchObject({ call: { title: 'Set up' }, output: 'installing\n', exitCode: 0 });
  expect([fs.readFileSync(inCopy(session, 'lock'), 'utf8'), await pending(session)]).toEqual(['once\n', []]);
});

it('gives the prompt back if the set-up fails, and tries again from the files as they are then', async () => {
  const window = createWindow();
  window.settings.isolation = { setup: 'test -f mended' };
  const session = await isolated(window);
  const error = { kind: 'bad-setting', message: expect.stringMatching(/exit code 1.*hitch\.isolation/) };
  expect(await session.send('say hi')).toMatchObject({ status: 'failed', error, answered: false });
  window.project.write('mended', '');
  expect(await session.retry()).toMatchObject({ status: 'completed' });
});

it('can be stopped while it sets up, which leaves no half of a copy', async () => {
  const window = createWindow({ a: '' });
  window.settings.isolation = { setup: 'echo begun; sleep 60' };
  const session = await isolated(window);
  const result = session.send('say hi');
  await expect.poll(() => rows(session, 'tool')[1]?.output, { timeout: 20_000 }).toBe('begun\n');
  expect(session.phase).toBe('copying');
  await session.stop();
  expect(await result).toMatchObject({ status: 'stopped', answered: false });
  expect([steps(session)[1], fs.existsSync(inCopy(session, ''))]).toEqual(['Set up: cancelled', false]);
});

it('names a wrong setting', async () => {
  const window = createWindow();
  window.settings.isolation = { include: '.env', dependencies: 'symlink' };
  const { error } = await (await isolated(window)).send('say hi');
  expect(error.message).toMatch(/hitch\.isolation.*"include" must be an array.*"dependencies" must be one of/);
});

it('makes a copy anew that has gone, says so, and lists nothing of the difference', async () => {
  const window = createWindow({ a: 'old\n', b: 'old\n' });
  const session = await isolated(window);
  await session.send('write a new');
  fs.rmSync(inCopy(session, ''), { recursive: true });
  await session.rest();
  window.project.write('b', 'mine\n');
  expect(await session.send('say hi')).toMatchObject({ status: 'completed' });
  expect([rows(session, 'notice')[0].text, await pending(session)]).toEqual([expect.stringMatching(/has gone/), []]);
});

it("refuses an edit of the user's own file in every mode, and all but reading where it is read-only", async () => {
  const window = createWindow({ a: 'old\n' });
  const session = await isolated(window, { mode: 'auto' });
  const edit = (path) => ({ kind: 'edit', edits: [{ path }] });
  const { nature, folders } = session.journal.transcript;
  expect(forbids(nature, edit(window.project.path('a')), folders)).toContain(inCopy(session, 'a'));
  expect(forbids(nature, edit(inCopy(session, 'a')), folders)).toBeUndefined();

  const reader = await window.start({ mode: 'auto' }, { readOnly: true });
  expect((await reader.send('edit a')).text).toContain('declined');
  expect((await reader.send('run ls')).text).toContain('declined');
  expect(window.project.read('a')).toBe('old\n');
});

it('takes a prompt that waits for the folder, and those behind it, to a copy', async () => {
  const window = createWindow({ a: 'old\n' });
  const [first, second] = [await window.start(), await window.start()];
  await second.send('say earlier-words');
  void first.send('child 60');
  await expect.poll(() => first.phase, { timeout: 20_000 }).toBe('working');
  const waiting = second.send('write a new');
  await expect.poll(() => waitingPrompt(second)?.text).toBe('write a new');
  await second.submit({ text: 'write b queued' });

  const { created, message, isEmpty } = await moveToCopy(window.sessions, second);
  expect([isEmpty, await waiting]).toMatchObject([false, { status: 'stopped', answered: true }]);
  await created.send(message);
  await expect
    .poll(() => pending(created), { timeout: 20_000 })
    .toEqual(['a', 'b'].map((name) => inCopy(created, name)));
  expect(rows(created, 'prompt').map(({ text }) => text)).toEqual([
    'say earlier-words',
    'write a new',
    'write b queued',
  ]);
  expect([first.phase, second.journal.transcript.queue, window.project.read('a')]).toEqual(['working', [], 'old\n']);
});

it('gives a fork a copy of its own, and rewinds in the copy alone', async () => {
  const window = createWindow({ a: 'old\n' });
  const session = await isolated(window);
  await session.send('write a new');
  const forked = await fork(window.sessions, session);
  expect(echoed(await forked.send('echo')).join('\n')).toMatch(/have changed since[^]*- a\n/);
  expect(fs.readFileSync(inCopy(forked, 'a'), 'utf8')).toBe('old\n');

  await session.review.keep();
  await rewind(session, rows(session, 'prompt')[0].turn, { files: true, conversation: true });
  expect([fs.readFileSync(inCopy(session, 'a'), 'utf8'), window.project.read('a')]).toEqual(['old\n', 'new\n']);
  await session.review.unapply(session.isolated.applies()[0].op);
  expect([window.project.read('a'), await pending(session)]).toEqual(['old\n', []]);
});

it('leaves no copy of an ephemeral session', async () => {
  const window = createWindow({ a: 'old\n' });
  await (await window.start({}, { isolated: true, ephemeral: true })).send('write a new');
  await window.reload();
  expect([fs.readdirSync(window.project.folders.copies), window.project.read('a')]).toEqual([[], 'old\n']);
});

/** A prompt that has the load agent run this shell line. */
function shell({ project }, line) {
  const file = join(project.base, `step-${fs.readdirSync(project.base).length}.cjs`);
  fs.writeFileSync(file, `require('child_process').execSync(${JSON.stringify(line)})`);
  return `node ${file}`;
}
const GIT = 'git -c user.name=Test -c user.email=test@example.invalid';
const warnings = (session) => rows(session, 'notice').map(({ text }) => text);

it("applies what the user has typed into the copy's file", async () => {
  const window = createWindow({ a: 'old\n' });
  const session = await isolated(window);
  await session.send('write a new');
  window.project.unsaved.set(inCopy(session, 'a'), 'new\nand mine\n');
  await session.review.keep({ files: [inCopy(session, 'a')] });
  expect([window.project.read('a'), await pending(session)]).toEqual(['new\nand mine\n', []]);
});

it("reviews a command's change to an included file", async () => {
  const window = createWindow({ '.gitignore': '.env\n', '.env': 'A=1\n' });
  window.settings.isolation = { include: ['.env'] };
  const session = await isolated(window);
  await session.send(shell(window, 'echo B=2 >> .env'));
  const again = (await window.reload()).get(session.id);
  await again.review.keep();
  await again.send(shell(window, 'echo C=3 >> .env'));
  await again.review.keep();
  expect(window.project.read('.env')).toBe('A=1\nB=2\nC=3\n');
});

it('warns of work on another branch, and of a stash that took away work of the user', async () => {
  const window = createWindow({ a: 'old\n' });
  window.project.commit();
  window.project.git('checkout', '-qb', 'users');
  window.project.git('commit', '-qm', 'own', '--allow-empty');
  window.project.git('checkout', '-q', 'main');
  window.project.write('mine', 'uncommitted\n');
  const session = await isolated(window);
  await session.send(shell(window, `echo x > b && git add b && ${GIT} commit -qm b`));
  expect([warnings(session), await session.copy.sideWork()]).toEqual([[], []]);
  await session.send(
    shell(window, `git checkout -qb feat && ${GIT} commit -qm f --allow-empty && git checkout -q main`),
  );
  expect(warnings(session)).toEqual([expect.stringContaining('not in its files: feat.')]);
  await session.send(shell(window, `${GIT} stash -u`));
  expect(warnings(session).slice(1).join()).toMatch(/feat, stash[^]*changed 1 file[^]*your own work/);
});

it('sees no damage in a copy that is removed while it is being listed', async () => {
  const window = createWindow({ a: 'old\n' });
  const session = await isolated(window);
  await session.send('write a new');
  await pending(session);
  await window.sessions.delete(session);
  expect([await pending(session), fs.readdirSync(window.project.folders.copies), window.log.join()]).toEqual([
    [],
    [],
    expect.not.stringContaining('cut short'),
  ]);
});
