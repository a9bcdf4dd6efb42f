// Whole sessions in real environments. The load agent stands in where the harness does not matter.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFailed, onTestFinished } from 'vitest';
import { moveToCopy } from '../../src/sessions/fork';
import { CAN_GO_FAR, IMAGE, openFar, share } from '../support/far.mjs';
import { bundleHost, startHost } from '../support/host.mjs';
import { callTool } from '../support/mcp-client.mjs';
import { startModel } from '../support/model.mjs';
import { eventually, survivors } from '../support/processes.mjs';
import { createSandbox, profileFor, TEST_KEY } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { asked, createWindow, rows } from '../support/window.mjs';
import { DRIVERS } from './drivers/index.mjs';

const PLACES = ['container', 'ssh', 'user'];
const claude = tools['claude-code'];
const allCommandLines = () => execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' });
const pending = async (session) => (await session.changes.list()).map(({ path }) => path.split('/').at(-1));
const notices = (session) => rows(session, 'notice').map(({ text }) => text);
const step = (session, title) => rows(session, 'tool').findLast(({ call }) => call.title === title);

describe.skipIf(!CAN_GO_FAR)('an environment', () => {
  let far;
  beforeAll(async () => (far = await openFar()));
  afterAll(() => far?.close());

  const mirrors = () => fs.readdirSync(join(far.home, '.local/share/hitch/copies'));

  /** The profile "far" runs the load agent there, and "claude" the real Claude Code. */
  async function setUp(environment, { files = { a: 'old\n' }, folder, ...fields } = {}) {
    const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
    onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
    const own = { environment: far.places[environment] ?? environment, mode: 'auto', ...fields };
    const window = createWindow(files, { far: { command: [...far.agent, '--rich'], ...own } });
    window.profiles.claude = { ...profileFor('claude-code', model.url), ...own, command: ['claude'] };
    window.env = { ...sandbox.env, ...far.env };
    const root = folder ? window.project.path(folder) : window.project.root;
    if (environment === 'user') share(window.project.base);
    onTestFailed(() => console.log(window.log.slice(-30).join('\n')));
    const start = (profile = 'far', nature) => window.start({ profile }, { folders: [root], ...nature });
    return { window, model, start, project: window.project, root };
  }

  it.each(PLACES)('%s has approvals, tools, hooks, a check and resume, in a folder with an odd name', async (place) => {
    const folder = `it's "a, b" $(touch pwned)`;
    const hooks = { before: ['echo "$(id -u) $GREETING"'], after: ['echo done > after.txt'] };
    const given = { files: { [`${folder}/a`]: 'old\n' }, folder, hooks, env: { GREETING: 'hello' }, mode: 'ask' };
    const { window, model, start, project } = await setUp(place, given);
    const where = (_, { folders }) => `It is ${folders[0]}`;
    window.editorTools = [{ name: 'where', description: 'Says where.', inputSchema: { type: 'object' }, run: where }];
    window.settings.verify = { command: 'id -u; grep -q new a' };
    const session = await start('claude');
    const told = (request) =>
      /It is (.*)/.exec(request.messages.findLast(({ text }) => text.includes('It is')).text)[1];
    model.script('Renew', [
      ...claude.mcp('hitch', 'where', {}),
      (request) => ({ tool: claude.read(`${told(request)}/a`) }),
      (request) => ({ tool: claude.edit(`${told(request)}/a`, 'old', 'new') }),
      { text: 'Renewed.' },
    ]);
    const turn = session.send('Renew');
    const { request, previews } = await asked(session);
    expect([previews[0].path, previews[0].diff.after.toString()]).toEqual([
      join(session.summary.folders[0], 'a'),
      'new\n',
    ]);
    expect(allCommandLines()).not.toContain(TEST_KEY);
    await session.gate.decide(request.id, { allow: true });
    expect(await turn).toMatchObject({ text: 'Renewed.', check: { verdict: 'passed' } });
    const id = place === 'container' ? 0 : 64_123;
    expect([step(session, 'Before the turn').output, step(session, 'Verify').output]).toEqual([
      `${id} hello\n`,
      `${id}\n`,
    ]);
    expect([await pending(session), model.requests.at(-1).key]).toEqual([['a', 'after.txt'], TEST_KEY]);
    expect(project.read(`${folder}/a`)).toBe(place === 'ssh' ? 'old\n' : 'new\n');

    const again = (await window.reload()).get(session.id);
    expect(far.containers()).toEqual([]);
    await again.send('And now?');
    expect(model.requests.at(-1).messages.filter(({ role }) => role === 'tool').length).toBeGreaterThan(1);
    await window.sessions.shutDown();
    const found = (...args) => execFileSync('sh', ['-c', '"$@" || true', 'sh', ...args], { encoding: 'utf8' });
    expect(found('grep', '-rl', TEST_KEY, far.home, project.base)).toBe('');
    expect(found('find', far.home, project.base, '-name', 'pwned')).toBe('');
  });

  it.each(Object.keys(DRIVERS))('has %s ask, edit and use a tool on a host', async (id) => {
    const { window, model, start } = await setUp('ssh');
    const { command, ...profile } = profileFor(id, model.url);
    window.profiles.real = { ...profile, command: [basename(command[0])], environment: far.places.ssh, mode: 'ask' };
    const called = [];
    const run = () => (called.push(id), 'Noted.');
    window.editorTools = [{ name: 'note', description: 'Notes.', inputSchema: { type: 'object' }, run }];
    const session = await start('real');
    const previews = [];
    session.approver = async (approval) =>
      Boolean(previews.push(...approval.previews.map(({ path }) => basename(path))) + 1);
    const there = join(
      far.home,
      '.local/share/hitch/copies',
      relative(window.project.folders.copies, session.summary.folders[0]),
    );
    model.script('Begin', [
      ...tools[id].mcp('hitch', 'note', {}),
      { tool: tools[id].write(join(there, 'b'), 'new\n') },
      { text: 'Done.' },
    ]);
    expect(await session.send('Begin')).toMatchObject({ text: 'Done.' });
    expect([called, previews, await pending(session)]).toEqual([[id], ['b'], ['b']]);
  });

  it.each(PLACES)('%s loses all processes of a turn at Stop', async (place) => {
    const { model, start } = await setUp(place);
    const session = await start('claude');
    const marker = `sleep ${7000 + PLACES.indexOf(place)}`;
    model.script('Hold', [{ tool: claude.shell(`setsid ${marker} & ${marker}`) }]);
    const turn = session.send('Hold');
    const count = () =>
      allCommandLines()
        .split('\n')
        .filter((line) => line === marker).length;
    await eventually(() => count() === 2, 'the commands');
    await session.stop();
    expect((await turn).status).toBe('stopped');
    await eventually(() => count() === 0, 'their end', 5000);
  });

  it('is a container without privileges, within limits, that sees only the folder and is paused in a wait', async () => {
    const hooks = { before: ['grep -E "CapEff|NoNewPrivs" /proc/self/status; ls ..'] };
    const environment = { ...far.places.container, engine: undefined, network: 'none', memory: '300m', cpus: 1 };
    const { window, start, project } = await setUp(environment, { hooks, tools: { agents: true } });
    const session = await start();
    const turn = session.send('run ls');
    session.configure({ profile: 'far', mode: 'ask' });
    const { request } = await asked(session);
    expect(step(session, 'Before the turn').output).toBe(
      `CapEff:\t${'0'.repeat(16)}\nNoNewPrivs:\t1\n${project.root.split('/').at(-1)}\n`,
    );
    const [{ HostConfig }] = JSON.parse(far.podman('inspect', '--latest'));
    expect(HostConfig).toMatchObject({ Memory: 300 * 2 ** 20, NanoCpus: 1e9, NetworkMode: 'none' });

    const escape = await callTool(window.seats[0], 'delegate', { profile: 'load', task: 'say hi' });
    expect(escape.text).toContain('You cannot delegate to "load"');
    await callTool(window.seats[0], 'wait', { files: ['a'] });
    await session.gate.decide(request.id, { allow: true });
    await eventually(() => session.phase === 'sleeping', 'the wait');
    expect(far.containers()).toEqual(['paused']);
    project.write('a', 'mine\n');
    expect([(await turn).status, far.containers(), await pending(session)]).toEqual(['completed', ['running'], []]);
    await session.rest();
    expect(far.containers()).toEqual([]);
  });

  it("names a container's memory when its agent is killed, and not when that only prints the word", async () => {
    const { window, start } = await setUp('container');
    const hint = /^[^\n]*may have run out of its container's "memory"/;
    const failure = async (prompt) => (await (await start()).send(prompt)).error.message;
    expect(await failure('fail -32603 SIGKILL is no option')).not.toContain('"memory"');

    // As the kernel does. Real hunger would take all of a machine that does not enforce the limit.
    const die = "process.kill(process.pid, 'SIGKILL');";
    const atCrash = `data:text/javascript,console.error('Up.'); process.on('exit', () => { ${die} })`;
    window.profiles.far.command = ['node', '--import', atCrash, far.agent[1]];
    expect(await failure('crash')).toMatch(hint);
    // At its start, and behind a wrapper.
    window.profiles.far.command = ['sh', '-c', 'node -e "$0"; exit $?', die];
    expect(await failure('hang')).toMatch(hint);
  });

  it('names a container without a network when the model is out of reach, and for no other failure', async () => {
    const { window, start } = await setUp({ ...far.places.container, network: 'none' });
    const hint = 'container has "network": "none"';
    window.profiles.claude.env = { ...window.profiles.claude.env, CLAUDE_CODE_MAX_RETRIES: '1' };
    const session = await start('claude');
    const shown = [];
    session.journal.patched.on((patches) => shown.push(...patches.filter(({ item }) => item?.kind === 'notice')));
    expect((await session.send('Hello')).error.message).toContain(hint);
    expect(JSON.stringify(shown).replaceAll('\\', '')).toContain(hint);

    const { error } = await (await start()).send('fail 429 Rate limit reached');
    expect([error.kind, error.message]).toEqual(['rate-limited', expect.not.stringContaining('"network"')]);
  });

  it.each(PLACES)('%s keeps nothing running after the window is killed', async (place) => {
    const [model, folder] = [await startModel(), fs.mkdtempSync(join(far.root, 'host-'))];
    const fields = { command: ['claude'], environment: far.places[place] };
    const options = { harness: 'claude-code', modelUrl: model.url, files: { a: '' }, fields, env: far.env };
    const host = await startHost(await bundleHost(folder), { ...options, isolated: true });
    onTestFinished(() => Promise.all([host.dispose(), model.close()]));
    const marker = `sleep ${7100 + PLACES.indexOf(place)}`;
    model.script('Hold', [{ tool: claude.shell(marker) }]);
    void host.ask('send', 'Hold', 'auto');
    const pid = await eventually(() => {
      const table = execFileSync('ps', ['-A', '-o', 'pid=,args='], { encoding: 'utf8' });
      return Number(new RegExp(`^ *(\\d+) ${marker}$`, 'm').exec(table)?.[1]);
    }, 'the command');
    // The harder case: nothing in it can notice.
    if (place === 'container') far.podman('pause', '--all');
    await host.kill();
    await eventually(() => survivors([pid]).length + far.containers().length === 0, 'the clean-up');
  });

  it('is a running container, with the folder under another path or with a copy', async () => {
    const { window, start, project } = await setUp({ kind: 'container', engine: 'podman', container: 'mine' });
    const run = (name, ...more) =>
      far.podman('run', '-d', `--name=${name}`, '--network=none', '--env=HOME=/tmp', ...more, IMAGE, 'sleep', '600');
    run('mine', `--volume=${project.root}:/src`);
    run('bare');
    const session = await start();
    await session.send('write a new');
    expect([project.read('a'), await pending(session)]).toEqual(['new\n', ['a']]);

    window.profiles.far.environment.container = 'bare';
    const { error } = await session.send('write b more');
    expect(error).toMatchObject({ message: expect.stringContaining('(not mounted)'), fixes: [{ action: 'isolate' }] });
    const { created, message } = await moveToCopy(window.sessions, session);
    await created.send(message);
    expect([project.exists('b'), await pending(created)]).toEqual([false, ['b']]);
    await window.sessions.shutDown();
    expect(far.podman('ps', '--format={{.Names}}').split('\n').sort()).toEqual(['bare', 'mine']);
    far.podman('rm', '--force', '--time=0', 'mine', 'bare');
  });

  it('is a host that gets the copy once, and then differences in both directions, over one connection', async () => {
    const big = Buffer.alloc(5 * 2 ** 20, 'abc\xff', 'latin1');
    const files = { a: 'old\n', big, gone: 'x', 'same/file': 'x', '.gitignore': 'out\n' };
    const line =
      'chmod +x a; rm -f gone; ln -sf a link; echo x >> big; mkdir -p out; : > out/o; echo bad >> .git/config';
    const { window, start, project } = await setUp('ssh', {
      files,
      hooks: { before: ['stat -c %i same/file; cat a; git log --format=%s'] },
    });
    project.commit();
    window.settings.isolation = { setup: 'id -un > who' };
    const [logins, session, other] = [far.logins(), await start(), await start()];
    await Promise.all([session.send('write a new'), other.send('say hi')]);
    const [inode] = step(session, 'Before the turn').output.split('\n');
    const here = (name) => join(session.summary.folders[0], name);
    expect([far.logins() - logins, fs.readFileSync(here('who'), 'utf8'), await pending(session)]).toEqual([
      1,
      'hitch-test\n',
      ['a'],
    ]);

    await session.review.undo();
    window.profiles.far.hooks.after = [line];
    await (await window.reload()).get(session.id).send('say hi');
    const again = window.sessions.get(session.id);
    expect(step(again, 'Before the turn').output).toBe(`${inode}\nold\ncommit\n`);
    expect(rows(again, 'tool').filter(({ call }) => call.title.startsWith('Send the copy'))).toHaveLength(1);
    expect(await pending(again)).toEqual(['a', 'big', 'gone', 'link']);
    expect([fs.existsSync(here('out')), fs.readFileSync(here('.git/config'), 'utf8').includes('bad')]).toEqual([
      false,
      false,
    ]);
    await again.review.keep();
    expect(fs.readFileSync(project.path('big')).equals(Buffer.concat([big, Buffer.from('x\n')]))).toBe(true);
    expect([fs.readlinkSync(project.path('link')), fs.statSync(project.path('a')).mode & 0o100]).toEqual(['a', 0o100]);

    const name = again.copy.layout.dir.split('/').at(-1);
    expect(mirrors()).toContain(name);
    await window.sessions.delete(again);
    await eventually(() => !mirrors().includes(name), 'the removal');
  });

  it('fails the turn clearly when the connection drops, and loses no work', async () => {
    const { model, start } = await setUp('ssh');
    const session = await start('claude');
    const here = join(session.summary.folders[0], 'second');
    model.script('Work', [
      { tool: claude.shell('echo 1 > first') },
      { tool: claude.shell('sleep 1; echo 2 > second; sleep 7200') },
    ]);
    const turn = session.send('Work');
    await eventually(() => allCommandLines().split('\n').includes('sleep 7200'), 'the command');
    far.dropConnections();
    expect((await turn).error).toMatchObject({
      kind: 'environment',
      message: expect.stringContaining('the host box was lost'),
    });
    expect(await pending(session)).toContain('first');
    await eventually(() => !allCommandLines().split('\n').includes('sleep 7200'), 'its end');
    expect(session.copy.awayIn).toEqual([far.places.ssh]);

    session.configure({ profile: 'load' });
    await session.send('write second newer');
    expect(notices(session).filter((text) => text.includes('may still be on the host box'))).toHaveLength(2);
    await session.review.keep();
    session.configure({ profile: 'claude' });
    expect([(await session.send('Hello')).status, await pending(session)]).toEqual(['completed', ['second']]);
    expect([fs.readFileSync(here, 'utf8'), notices(session).at(-1), session.copy.awayIn]).toEqual([
      '2\n',
      expect.stringContaining('has replaced a change made here to second.'),
      [],
    ]);
    await session.review.undo();
    expect(fs.readFileSync(here, 'utf8')).toBe('newer\n');
  });

  it("merges the user's save in the copy with what the agent does to that file on a host", async () => {
    const hooks = { after: ['echo ready; while [ ! -f ~/go ]; do sleep 0.1; done; rm ~/go; sed -i s/1/agent/ a'] };
    const { window, start, project } = await setUp('ssh', { files: { a: '1\n2\n3\n' }, hooks });
    const session = await start();
    const here = join(session.summary.folders[0], 'a');
    const turn = session.send('say hi');
    await eventually(() => step(session, 'After the turn')?.output, 'the hook');
    // Not yet sent, as no tool has finished since.
    const saved = project.folders.userWrites([here]);
    fs.writeFileSync(here, '1\n2\nmine\n');
    await saved();
    fs.writeFileSync(join(far.home, 'go'), '');
    await turn;
    expect([fs.readFileSync(here, 'utf8'), notices(session).join()]).toEqual([
      'agent\n2\nmine\n',
      expect.not.stringContaining('replaced'),
    ]);
    window.profiles.far.hooks = { before: ['cat a'] };
    await session.send('say hi');
    expect(step(session, 'Before the turn').output).toBe('agent\n2\nmine\n');
  });

  it("warns of a stash and a side branch on a host, and does not put the stash's work down to the agent", async () => {
    const git = 'git -c user.name=A -c user.email=a@example.invalid';
    const line = `${git} stash -u; git checkout -b side; echo s > s; git add s; ${git} commit -m s; git checkout -; echo g > g`;
    const { start, project } = await setUp('ssh', { hooks: { after: [line] } });
    project.commit();
    project.write('a', 'unfinished\n');
    const session = await start();
    await session.send('say hi');
    expect((await session.changes.list()).map(({ path, unknown }) => [basename(path), unknown])).toEqual([
      ['a', true],
      ['g', false],
    ]);
    expect(notices(session)).toEqual([
      expect.stringContaining('not in its files: side, stash.'),
      expect.stringContaining('author unknown'),
    ]);
  });

  it("spreads a race over its profiles' hosts", async () => {
    const { window, project } = await setUp('ssh');
    window.profiles.second = { ...window.profiles.far, environment: { kind: 'ssh', host: 'box2' } };
    window.settings.verify = { command: 'test "$(id -un)" = hitch-test' };
    await window.open();
    const plan = { prompt: 'write a new', profiles: ['far', 'second'], atOnce: 2 };
    const finishers = await window.races.start(plan, { home: project.root, folders: [project.root] }).finishers;
    expect(finishers.map(({ entry }) => [entry.verdict, entry.files])).toEqual(Array(2).fill(['passed', 1]));
    expect(window.log.join()).toMatch(/host box \([^]*host box2 \(|host box2 \([^]*host box \(/);
  });

  it.each([
    ['engine', { kind: 'container', engine: 'docker', image: IMAGE }, /docker does not work/],
    ['image', { kind: 'container', engine: 'podman', image: 'nothing' }, /podman has no image "nothing"/],
    ['container', { kind: 'container', engine: 'podman', container: 'nothing' }, /has no container "nothing"/],
    ['Node', { kind: 'container', engine: 'podman', image: 'localhost/bare', network: 'none' }, /has no Node\.js 22/],
    ['host', { kind: 'ssh', host: 'box', port: 1 }, /reach the host box.*Connection refused/],
    ['host key', { kind: 'ssh', host: 'stranger' }, /Host key verification failed.*Connect once in a terminal/],
    ['key', { kind: 'ssh', host: 'box', user: 'sshd' }, /Permission denied.*ssh-agent/],
    ['account', { kind: 'user', user: 'nobody-here' }, /reach the account nobody-here.*unknown user/],
    ['sudo rule', { kind: 'user', user: 'sshd' }, /NOPASSWD/],
    ['permission', { kind: 'user', user: 'hitch-test' }, /cannot work in .*\(no permission\)/],
    ['CLI', { kind: 'ssh', host: 'box' }, /^This agent runs on the host box\. .*no-such-agent/],
  ])('names a missing %s within seconds', async (what, environment, message) => {
    if (what === 'Node') far.addImage(environment.image, ['PATH=/nowhere']);
    const { window, start } = await setUp(environment, what === 'CLI' ? { command: ['no-such-agent'] } : {});
    // A client without its engine, whatever this machine has.
    if (what === 'engine') fs.writeFileSync(join(window.env.HOME, 'docker'), '#!/bin/sh\nexit 1', { mode: 0o755 });
    if (what === 'engine') window.env.PATH = `${window.env.HOME}:${window.env.PATH}`;
    const { error, durationMs, answered } = await (await start()).send('say hi');
    expect([error.message, durationMs < 15_000, answered]).toEqual([expect.stringMatching(message), true, false]);
  });
});
