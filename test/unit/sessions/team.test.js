// The load agent holds its turn open at an approval, and the tests call the tools in its place.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Tracing } from '../../../src/sessions/otlp/tracing';
import { forbids } from '../../../src/sessions/policy';
import { callTool } from '../../../src/tools/call';
import { startCollector } from '../../support/collector.mjs';
import { callTool as callServed, listTools } from '../../support/mcp-client.mjs';
import { eventually } from '../../support/processes.mjs';
import { AGENT, asked, createWindow, rows } from '../../support/window.mjs';

function setUp(fields = {}) {
  const lead = { command: [...AGENT, '--rich'], tools: { agents: true }, ...fields };
  return createWindow({ a: 'old\n', '.gitignore': 'secret\n' }, { lead, wild: { mode: 'auto' } });
}

/** @param session that is, or is about to be, at an approval */
async function drive(session, turn) {
  const { request } = await asked(session);
  async function call(name, input = {}) {
    const { text, isError } = await callTool(session.tools.team.tools, name, input, {});
    if (isError) throw new Error(text);
    return text.startsWith('{') ? JSON.parse(text) : text;
  }
  const end = () => session.gate.decide(request.id, { allow: true });
  const sleep = async (input) => {
    await call('wait', input);
    await end();
    await eventually(() => session.phase === 'sleeping', 'the wait');
  };
  return { session, turn, call, end, sleep };
}

async function begin(window, nature) {
  const session = await window.start({ profile: 'lead' }, nature);
  return drive(session, session.send('run ls'));
}

async function finished(window, { session, call }, task) {
  const { agent } = await call('delegate', { profile: 'load', ...task });
  const child = window.sessions.childrenOf(session.id).at(-1);
  await eventually(() => child.phase === 'idle', 'the child');
  return { agent, child };
}

const pending = async (session) => (await session.changes.list()).map(({ path }) => path.split(/[\\/]/).at(-1));
const notices = (session) => rows(session, 'notice').map(({ text }) => text);

it('offers its tools only when asked to, and never to a read-only session', async () => {
  const window = setUp();
  window.editorTools.push({ name: 'editor', description: 'A tool.', inputSchema: { type: 'object' }, run() {} });
  window.profiles.plain = { ...window.profiles.lead, tools: undefined };
  const offered = async (...args) => {
    await (await window.start(...args)).send('say hi');
    return (await listTools(window.seats.at(-1))).result.tools.map(({ name }) => name).join(' ');
  };
  expect(await offered({ profile: 'lead' })).toBe('editor delegate check_agents collect wait set_status lock unlock');
  expect([await offered({ profile: 'plain' }), await offered({ profile: 'lead' }, { readOnly: true })]).toEqual([
    'editor',
    'editor',
  ]);
});

it("brings a child's changes to its parent's review, where Undo takes them back", async () => {
  const window = setUp();
  const lead = await begin(window);
  window.project.write('b', 'unfinished\n');
  const { agent, child } = await finished(window, lead, { task: 'write b finished' });
  expect(await lead.call('check_agents')).toMatchObject({
    profiles: expect.arrayContaining(['load', 'wild']),
    agents: [{ agent: 'agent-1', profile: 'load', state: 'completed' }],
  });
  const looked = await lead.call('collect', { agent, apply: false });
  expect([looked.result, looked.diff, window.project.read('b')]).toEqual([
    expect.stringContaining('The file is written'),
    expect.stringContaining('-unfinished\n+finished'),
    'unfinished\n',
  ]);
  const other = await finished(window, lead, { task: 'put secret x' });
  expect((await lead.call('collect', { agent })).applied).toEqual(['b']);
  await lead.call('collect', other);
  await lead.end();
  await lead.turn;
  expect([window.project.read('b'), await pending(lead.session), child.isolated.applies()]).toEqual([
    'finished\n',
    ['b', 'secret'],
    [],
  ]);
  await (await window.reload()).get(lead.session.id).review.undo();
  expect([window.project.exists('b'), window.project.exists('secret')]).toEqual([false, false]);
});

it("does not collect what a child's stash did, nor what a read-only child's hook wrote", async () => {
  const window = setUp();
  const stash = 'git -c user.name=A -c user.email=a@example.invalid stash -u';
  window.profiles.tidy = { ...window.profiles.load, hooks: { before: [stash], after: ['echo g > g'] } };
  window.project.commit();
  window.project.write('a', 'unfinished\n');
  const lead = await begin(window);
  const reader = await finished(window, lead, { profile: 'tidy', task: 'say hi', readOnly: true });
  expect([(await lead.call('collect', reader)).changes, window.project.exists('g')]).toEqual(['not applied', false]);

  const writer = await finished(window, lead, { profile: 'tidy', task: 'say hi' });
  expect(await lead.call('collect', writer)).toMatchObject({
    applied: ['g'],
    couldNotBeApplied: ['a'],
    leftInItsHistory: 'stash',
  });
  expect([window.project.read('a'), notices(lead.session).at(-1)]).toEqual([
    'unfinished\n',
    'Changes to a were not collected, and stay in the review of agent-2.',
  ]);
});

it('names the children that work on after its turn, and says when one has finished', async () => {
  const window = setUp();
  const lead = await begin(window);
  await lead.call('delegate', { profile: 'load', task: 'run ls' });
  const child = await drive(window.sessions.childrenOf(lead.session.id)[0]);
  await lead.end();
  await lead.turn;
  expect(lead.session.helpers).toEqual([{ id: child.session.id, name: 'agent-1', asks: true }]);
  await child.end();
  await expect.poll(() => lead.session.helpers).toEqual([]);
  expect(notices(lead.session)).toEqual([
    'agent-1 (load) has begun: run ls',
    expect.stringMatching(/^agent-1 has finished/),
  ]);
});

it("takes what the user keeps of an isolated session's child through the parent's copy", async () => {
  const window = setUp();
  const lead = await begin(window, { isolated: true });
  const { child } = await finished(window, lead, { task: 'write a new' });
  await lead.end();
  await lead.turn;
  const edit = { kind: 'edit', edits: [{ path: window.project.path('a') }] };
  expect(forbids(child.summary, edit, child.summary.folders)).toContain('not yours');
  expect(window.sessions.originOf(join(child.summary.folders[0], 'a'))).toBe(window.project.path('a'));
  await child.review.keep();
  await expect.poll(() => pending(lead.session)).toEqual(['a']);
  expect(window.project.read('a')).toBe('old\n');
  await lead.session.review.keep();
  expect(window.project.read('a')).toBe('new\n');
});

it("never lets a child work in a looser mode than its parent's, also later", async () => {
  const window = setUp({ mode: 'ask' });
  const lead = await begin(window);
  await lead.call('delegate', { profile: 'wild', task: 'edit a' });
  const [child] = window.sessions.childrenOf(lead.session.id);
  await asked(child);
  await expect(lead.call('collect', { agent: 'agent-1' })).rejects.toThrow('still at work');
  const reader = await finished(window, lead, { profile: 'wild', task: 'edit a', readOnly: true });
  expect(await lead.call('collect', reader)).toMatchObject({ changes: 'none' });

  const again = (await window.reload()).get(child.id);
  again.configure({ profile: 'wild', mode: 'auto' });
  void again.send('edit a');
  await asked(again);
  expect(again.mode).toBe('ask');
});

it('caps depth and number, and Stop reaches all below', async () => {
  const window = setUp();
  const lead = await begin(window);
  const below = async ({ call, session }) => {
    await call('delegate', { profile: 'lead', task: 'run ls' });
    return drive(window.sessions.childrenOf(session.id).at(-1));
  };
  const grandchild = await below(await below(lead));
  await expect(below(grandchild)).rejects.toThrow('2 levels deep');
  expect(window.sessions.allUnder(lead.session.id).at(-1)).toBe(grandchild.session);
  const more = await Promise.allSettled(
    [1, 2, 3, 4].map(() => lead.call('delegate', { profile: 'load', task: 'child 60' })),
  );
  expect(more.map(({ value, reason }) => value?.agent ?? reason.message).sort()).toEqual([
    expect.stringContaining('4 of your agents are at work'),
    ...['agent-2', 'agent-3', 'agent-4'],
  ]);
  await lead.session.stop();
  expect(window.sessions.list().map(({ phase }) => phase)).toEqual(Array(6).fill('idle'));
  await window.sessions.delete(lead.session);
  expect(window.sessions.list()).toEqual([]);
});

it("adds a child's usage to its parent's, also between the parent's turns", async () => {
  const window = setUp();
  const lead = await begin(window);
  const { child } = await finished(window, lead, { task: 'context 10 100 0.25' });
  await lead.end();
  expect((await lead.turn).usage.costUsd).toBe(0.25);
  await child.send('context 10 100 0.5');
  expect((await window.reload()).get(lead.session.id).journal.transcript.meter.usage.costUsd).toBe(0.75);
});

it("counts a child's usage in its own span alone", async () => {
  const [window, collector] = [setUp(), await startCollector()];
  const script = join(window.project.base, 'script');
  writeFileSync(script, 'context 10 100 1\nrun ls');
  window.profiles.lead.command.push('--script', script);
  const lead = await begin(window);
  const tracing = new Tracing(window.sessions.host, { settings: () => ({ endpoint: collector.url }), version: '1' });
  window.sessions.ended.on(({ session, result }) => tracing.record(session.id, result));
  await finished(window, lead, { task: 'context 10 100 0.25' });
  await lead.end();
  expect((await lead.turn).usage.costUsd).toBe(1.25);
  const costs = () => collector.spans().map(({ name, attributes }) => `${name} ${attributes['hitch.cost_usd']}`);
  await expect.poll(costs, { timeout: 20_000 }).toEqual(['invoke_agent load 0.25', 'invoke_agent lead 1']);
});

it("has the usage of a child that is slow to stop in its parent's stopped turn", async () => {
  const window = setUp();
  const script = join(window.project.base, 'script');
  writeFileSync(script, 'context 10 100 0.25\nrun ls');
  window.profiles.slow = { harness: 'acp', command: [...AGENT, '--script', script], hooks: { after: ['sleep 1'] } };
  const lead = await begin(window);
  await lead.call('delegate', { profile: 'slow', task: 'Work' });
  await asked(window.sessions.childrenOf(lead.session.id)[0]);
  await lead.session.stop();
  expect(rows(lead.session, 'end')).toMatchObject([{ end: { status: 'stopped' }, usage: { costUsd: 0.25 } }]);
});

it.each([
  [
    { count: 3, 'a-secret-name': 'a-secret-name' },
    { count: 3, '[redacted]': '[redacted]' },
  ],
  [null, null],
])("keeps a child's result %j through a reload", async (given, result) => {
  const window = setUp();
  const lead = await begin(window);
  window.sessions.host.redactor.add('a-secret-name');
  const { agent } = await lead.call('delegate', { profile: 'lead', task: 'run ls', outputSchema: '{}' });
  const child = await drive(window.sessions.childrenOf(lead.session.id)[0]);
  await callServed(window.seats.at(-1), 'submit_output', { json: JSON.stringify(given) });
  await child.end();
  await eventually(() => child.session.phase === 'idle', 'the child');
  const again = (await window.reload()).get(lead.session.id);
  const { call } = await drive(again, again.send('run ls'));
  expect(await call('collect', { agent })).toMatchObject({ state: 'completed', result });
});

it('waits past the idle timeout, with a status, and leaves the folder to others meanwhile', async () => {
  const window = setUp({ timeouts: { idleSeconds: 1 } });
  const lead = await begin(window);
  await lead.call('set_status', { text: 'Step 2\nof 3' });
  await lead.sleep({ files: ['a'] });
  expect(lead.session.status).toBe('waiting for a change to a · Step 2 of 3');
  await new Promise((resolve) => setTimeout(resolve, 1500));
  const other = await window.start();
  await other.send('write a new');
  expect([(await lead.turn).status, lead.session.status]).toEqual(['completed', undefined]);
  expect([notices(lead.session), await pending(lead.session), await pending(other)]).toEqual([
    ['Waited for a change to a. a has changed.'],
    [],
    ['a'],
  ]);
});

it("tells the agent and the user what has ended a wait, whatever a file's name", async () => {
  const window = setUp();
  const script = join(window.project.base, 'script');
  window.profiles.lead.command.push('--script', script);
  const lead = await begin(window);
  await lead.sleep({ files: ['To Call collectors'] });
  window.project.write('To Call collectors', '');
  await lead.turn;
  expect(notices(lead.session)).toEqual(['Waited for a change to To Call collectors. To Call collectors has changed.']);

  const next = await drive(lead.session, lead.session.send('run ls'));
  await finished(window, next, { task: 'say hi' });
  await next.call('wait', { agents: ['agent-1'] });
  await next.end();
  await next.turn;
  expect([notices(lead.session).at(-1), readFileSync(`${script}.prompts`, 'utf8')]).toEqual([
    'Waited for agent-1. agent-1: completed.',
    expect.stringContaining('Your wait is over. agent-1: completed. Call collect for the results.'),
  ]);
});

it.each([
  [{ seconds: 0.5 }, 'Waited for '],
  [{ deadlineSeconds: 1 }, 'Waited for your message. The deadline has passed'],
])('ends a wait for %j', async (input, text) => {
  const lead = await begin(setUp());
  await lead.sleep(input);
  expect([(await lead.turn).status, notices(lead.session)]).toEqual(['completed', [expect.stringContaining(text)]]);
});

it("ends a wait with the user's message, with Stop, and with the window", async () => {
  const window = setUp();
  const [told, stopped, cut] = [
    await begin(window, { isolated: true }),
    await begin(window, { isolated: true }),
    await begin(window),
  ];
  for (const each of [told, stopped, cut]) await each.sleep({});
  await told.session.submit({ text: 'say Awake.' });
  expect([(await told.turn).text, rows(told.session, 'steer').length, told.session.journal.transcript.queue]).toEqual([
    expect.stringContaining('Awake.'),
    1,
    [],
  ]);
  await stopped.session.stop();
  expect((await stopped.turn).status).toBe('stopped');
  expect((await window.reload()).get(cut.session.id).summary.cut).toBe(true);
});

it('gives a lock to one session at a time, and takes it back when that ends', async () => {
  const window = setUp();
  const [first, second] = [await begin(window), await begin(window, { isolated: true })];
  expect(await first.call('lock', { name: 'db' })).toBe('You have the lock.');
  expect(await second.call('lock', { name: 'db' })).toContain('Another agent has it');
  expect([await second.call('unlock', { name: 'db' }), await second.call('lock', { name: 'db/../x' })]).toEqual([
    'You did not hold that lock.',
    'You have the lock.',
  ]);
  await second.sleep({ lock: 'db' });
  await first.session.stop();
  await second.turn;
  expect(notices(second.session)).toEqual(['Waited for the lock "db".']);
});

it.each([
  ['delegate', { profile: 'nobody', task: 'x' }, /cannot delegate to "nobody". Use .*load/],
  ['delegate', { profile: 'load', task: 'x', outputSchema: '{' }, /"outputSchema" is not JSON/],
  ['collect', { agent: 'agent-9' }, /no agent "agent-9"/],
  ['wait', { files: ['../elsewhere'] }, /outside the project/],
  ['wait', { until: 'soon' }, /"until" must be a time/],
])('refuses %s with %j', async (name, input, message) => {
  const window = setUp();
  const lead = await begin(window);
  await expect(lead.call(name, input)).rejects.toThrow(message);
  expect([window.sessions.list().length, lead.session.tools.team.wanted]).toEqual([1, undefined]);
});
