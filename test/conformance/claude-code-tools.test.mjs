// What Claude Code has beyond the common suite: questions, plans, to-dos, sub-agents and turns of its own.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { eventually, survivors } from '../support/processes.mjs';
import { createBench, joined, ofType } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';

const { tools } = claudeCode;
const call = (name, input = {}) => ({ tool: { name, input } });
const lastResult = (bench) => bench.lastRequest().messages.findLast(({ role }) => role === 'tool').text;

it('puts a question to the user, and tells the model the answer or that there was none', async () => {
  const bench = await createBench(claudeCode);
  const options = ['Red', 'Green', 'Blue'].map((label) => ({ label, description: `All ${label}` }));
  const questions = [{ question: 'Which colours?', header: 'Colour', options, multiSelect: true }];
  bench.model.script('ask me', [call('AskUserQuestion', { questions })]);
  const agent = await bench.start();

  const first = agent.send('ask me');
  const question = await first.next('question');
  expect(question.questions).toMatchObject([{ text: 'Which colours?', multiple: true }]);
  expect(question.questions[0].options[1]).toEqual({ label: 'Green', detail: 'All Green' });
  agent.connection.answer(question.id, [['Red', 'Blue']]);
  await first.done();
  expect(lastResult(bench)).toContain('Red, Blue');

  const second = agent.send('ask me again');
  agent.connection.answer((await second.next('question')).id);
  await second.done();
  expect(lastResult(bench)).toContain('skipped');
});

it('asks before every command and edit, in and after its own planning, and proposes the plan', async () => {
  const bench = await createBench(claudeCode);
  const planFile = ({ body }) => JSON.parse(`"${/[^\s"`]+plans[\\/]+[\w-]+\.md/.exec(JSON.stringify(body))[0]}"`);
  bench.model.script('plan it', [
    { tool: tools.shell('ls') },
    call('EnterPlanMode'),
    (request) => ({ tool: tools.write(planFile(request), '# The plan') }),
    { tool: tools.shell('touch a') },
    call('ExitPlanMode'),
    { tool: tools.write(await bench.file('b'), 'b') },
  ]);
  const { events } = await (await bench.start()).turn('plan it');
  expect(ofType(events, 'approval').map(({ action }) => action)).toMatchObject([
    { kind: 'command', command: 'ls' },
    { kind: 'command', command: 'touch a' },
    { kind: 'plan', text: '# The plan' },
    { kind: 'edit' },
  ]);
});

it('asks before it reads outside the workspace, and makes no worktree', async () => {
  const bench = await createBench(claudeCode);
  const file = await bench.file('../outside.txt', 'outside');
  const delegate = call('Agent', { description: 'Work', prompt: 'work', isolation: 'worktree' });
  bench.model.script('stray', [{ tool: tools.read(file) }, delegate]);
  const { events, tools: rows } = await (await bench.start()).turn('stray');
  expect(ofType(events, 'approval')).toMatchObject([{ action: { kind: 'read', paths: [file] } }]);
  expect(rows[1]).toMatchObject({ status: 'failed', output: expect.stringContaining('denied') });
});

it("gives a failed command's exit code and output", async () => {
  const bench = await createBench(claudeCode);
  bench.model.script('fail', [{ tool: tools.shell('echo oops; exit 3') }]);
  expect((await (await bench.start()).turn('fail')).tools).toMatchObject([
    { title: 'Run', subject: 'echo oops; exit 3', status: 'failed', exitCode: 3, output: 'oops' },
  ]);
});

it('shows its tasks as one to-do list, also after a restart', async () => {
  const bench = await createBench(claudeCode);
  bench.model.script('list them', [
    ...['Read', 'Fix', 'Rest'].map((subject) => call('TaskCreate', { subject, description: subject })),
    call('TaskUpdate', { taskId: '1', status: 'completed' }),
    call('TaskUpdate', { taskId: '2', status: 'in_progress' }),
    call('TaskUpdate', { taskId: '3', status: 'deleted' }),
  ]);
  bench.model.script('where were we', [call('TaskList')]);
  const todos = [
    { text: 'Read', status: 'done' },
    { text: 'Fix', status: 'active' },
  ];
  const agent = await bench.start();
  const { events, tools: rows } = await agent.turn('list them');
  expect(ofType(events, 'plan').at(-1).todos).toEqual(todos);
  expect(rows).toEqual([]);

  await agent.connection.close();
  const later = await (await bench.start({ resume: agent.thread() })).turn('where were we');
  expect(ofType(later.events, 'plan')).toMatchObject([{ todos }]);
});

it('shows the to-do list of its older tool too', async () => {
  const bench = await createBench(claudeCode);
  bench.model.script('list', [
    call('TodoWrite', { todos: [{ content: 'Fix', status: 'pending', activeForm: 'Fixing' }] }),
  ]);
  const { events } = await (await bench.start({ env: { CLAUDE_CODE_ENABLE_TASKS: '0' } })).turn('list');
  expect(ofType(events, 'plan')).toMatchObject([{ todos: [{ text: 'Fix', status: 'pending' }] }]);
});

it("keeps the turn open for a background sub-agent, and nests that agent's work", async () => {
  const bench = await createBench(claudeCode);
  const file = await bench.file('late.txt');
  bench.model.script('hand it over', [
    call('Agent', { description: 'Side job', prompt: 'the side job' }),
    { text: 'Sent.' },
  ]);
  bench.model.script('the side job', [
    { text: 'On my way.', delayMs: 300, tool: tools.write(file, 'x') },
    { text: 'Written.' },
  ]);
  const { events, tools: rows } = await (await bench.start()).turn('hand it over');

  expect(existsSync(file)).toBe(true);
  expect(rows).toMatchObject([
    { kind: 'agent', subject: 'Side job', status: 'completed', output: 'Written.', parent: undefined },
    { kind: 'edit', status: 'completed', parent: rows[0].id },
  ]);
  const nested = events.filter(({ parent }) => parent === rows[0].id);
  expect(joined(nested, 'text')).toBe('On my way.Written.');
});

it('starts a turn by itself when a background command ends', async () => {
  const bench = await createBench(claudeCode);
  await bench.file('wait.cjs', "setInterval(() => require('fs').existsSync('go') && process.exit(), 20);");
  bench.model.script('start it', [call('Bash', { command: 'node wait.cjs', run_in_background: true })]);
  const agent = await bench.start();
  const count = (await agent.turn('start it')).events.length;
  await bench.file('go', '');

  await eventually(() => ofType(agent.events, 'turn-end').length === 2, 'a second turn');
  expect(agent.events[count]).toEqual({ type: 'turn-start' });
  expect(joined(agent.events.slice(count), 'text')).toBe('OK');
});

it('ends the background commands of a turn that is stopped', async () => {
  const bench = await createBench(claudeCode);
  await bench.file('hold.cjs', "require('fs').writeFileSync('pid', `${process.pid}`); setTimeout(() => {}, 2e5);");
  const endless = { text: 'word '.repeat(1000), delayMs: 100 };
  bench.model.script('start it', [call('Bash', { command: 'node hold.cjs', run_in_background: true }), endless]);
  const agent = await bench.start();
  const turn = agent.send('start it');
  await turn.next('text');
  const pidFile = await bench.file('pid');
  const pid = await eventually(async () => Number(await readFile(pidFile, 'utf8').catch(() => '')), 'the command');
  agent.connection.interrupt();

  expect((await turn.done()).end.status).toBe('stopped');
  await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
});

it('lists its models, says how full the context is, and prices only a model that it knows', async () => {
  const bench = await createBench(claudeCode);
  const agent = await bench.start();
  expect(await agent.connection.models()).toContainEqual(expect.objectContaining({ id: 'sonnet', label: 'Sonnet' }));
  const known = await agent.turn('one');
  expect(ofType(known.events, 'limits')).toMatchObject([{ context: { used: 120 } }]);
  expect(ofType(known.events, 'usage')[0].usage.costUsd).toBeGreaterThan(0);

  await agent.connection.setModel('local-model');
  expect(ofType((await agent.turn('two')).events, 'usage')[0].usage).not.toHaveProperty('costUsd');
});

it('runs its own slash commands, and ends the turn whatever the prompt', async () => {
  const bench = await createBench(claudeCode);
  const agent = await bench.start();
  await agent.turn('hello');
  const thread = agent.thread();
  expect((await agent.turn('/cost')).text).toMatch(/cost/i);
  expect(ofType((await agent.turn('/compact')).events, 'notice')).toHaveLength(1);
  await agent.turn('/clear');
  expect(agent.thread()).not.toBe(thread);
  for (const text of ['/no-such-command', ' ', '']) expect((await agent.turn(text)).end.type).toBe('turn-end');
});
