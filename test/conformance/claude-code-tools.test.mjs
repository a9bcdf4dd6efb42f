// What is peculiar to Claude Code's tools and commands.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { eventually, survivors } from '../support/processes.mjs';
import { readTree } from '../support/project.mjs';
import { createBench, joined, ofType, sharedAgent } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';

const { tools } = claudeCode;
const shared = sharedAgent(claudeCode);
const call = (name, input = {}) => ({ tool: { name, input } });
const lastResult = (bench) => bench.lastRequest().messages.findLast(({ role }) => role === 'tool').text;

it('puts a question with several answers, and tells the model when one is skipped', async () => {
  const { bench, agent } = await shared();
  const options = ['Red', 'Green', 'Blue'].map((label) => ({ label, description: `All ${label}` }));
  const questions = [{ question: 'Which colours?', header: 'Colour', options, multiSelect: true }];
  bench.model.script('ask me', [call('AskUserQuestion', { questions })]);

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

it('asks before every command, also a harmless one and in its own planning', async () => {
  const { bench, agent } = await shared();
  const [enter, ...propose] = tools.plan('# The plan');
  bench.model.script('plan it', [{ tool: tools.shell('ls') }, enter, { tool: tools.shell('touch a') }, ...propose]);
  const { events } = await agent.turn('plan it');
  expect(ofType(events, 'approval').map(({ action }) => action)).toMatchObject([
    { kind: 'command', command: 'ls' },
    { kind: 'command', command: 'touch a' },
    { kind: 'plan', text: '# The plan' },
  ]);
});

it('asks before it reads outside the workspace, and makes no worktree', async () => {
  const { bench, agent } = await shared();
  const file = await bench.file('../outside.txt', 'outside');
  const delegate = call('Agent', { description: 'Work', prompt: 'work', isolation: 'worktree' });
  bench.model.script('stray', [{ tool: tools.read(file) }, delegate]);
  const { events, tools: rows } = await agent.turn('stray');
  expect(ofType(events, 'approval')).toMatchObject([{ action: { kind: 'read', paths: [file] } }]);
  expect(rows[1]).toMatchObject({ status: 'failed', output: expect.stringContaining('denied') });
});

it("gives a failed command's exit code and output", async () => {
  const { bench, agent } = await shared();
  bench.model.script('fail', [{ tool: tools.shell('echo oops; exit 3') }]);
  expect((await agent.turn('fail')).tools).toMatchObject([
    { title: 'Run', subject: 'echo oops; exit 3', status: 'failed', exitCode: 3, output: 'oops' },
  ]);
});

it('drops a deleted task, knows its tasks after a restart, and shows the list of its older tool too', async () => {
  const bench = await createBench(claudeCode);
  const todos = [{ text: 'Read', status: 'done' }];
  const remove = call('TaskUpdate', { taskId: '2', status: 'deleted' });
  bench.model.script('list them', [...tools.todos([...todos, { text: 'Rest', status: 'active' }]), remove]);
  bench.model.script('where were we', [call('TaskList')]);
  bench.model.script('write them', [
    call('TodoWrite', { todos: [{ content: 'Fix', status: 'pending', activeForm: 'Fixing' }] }),
  ]);
  const listAfter = async (agent, prompt) => ofType((await agent.turn(prompt)).events, 'plan').at(-1).todos;
  const agent = await bench.start();
  expect(await listAfter(agent, 'list them')).toEqual(todos);
  await agent.connection.close();
  expect(await listAfter(await bench.start({ resume: agent.thread() }), 'where were we')).toEqual(todos);

  const older = await bench.start({ env: { CLAUDE_CODE_ENABLE_TASKS: '0' } });
  expect(await listAfter(older, 'write them')).toEqual([{ text: 'Fix', status: 'pending' }]);
});

it("keeps the turn open for a background sub-agent, and nests that agent's work", async () => {
  const { bench, agent } = await shared();
  const file = await bench.file('late.txt');
  bench.model.script('hand it over', [
    call('Agent', { description: 'Side job', prompt: 'the side job' }),
    { text: 'Sent.' },
  ]);
  bench.model.script('the side job', [
    { text: 'On my way.', delayMs: 300, tool: tools.write(file, 'x') },
    { text: 'Written.' },
  ]);
  const { events, tools: rows } = await agent.turn('hand it over');

  expect(existsSync(file)).toBe(true);
  expect(rows).toMatchObject([
    { kind: 'agent', subject: 'Side job', status: 'completed', output: 'Written.', parent: undefined },
    { kind: 'edit', status: 'completed', parent: rows[0].id },
  ]);
  const nested = events.filter(({ parent }) => parent === rows[0].id);
  expect(joined(nested, 'text')).toBe('On my way.Written.');
});

it('lists its models, says how full the context is, and prices only a model that it knows', async () => {
  const { agent } = await shared();
  expect(await agent.connection.models()).toContainEqual(expect.objectContaining({ id: 'sonnet', label: 'Sonnet' }));
  const known = await agent.turn('one');
  expect(ofType(known.events, 'limits').at(-1).context).toEqual({ used: 120, size: expect.any(Number) });
  expect(ofType(known.events, 'usage')[0].usage.costUsd).toBeGreaterThan(0);

  await agent.connection.setModel('local-model');
  const { events } = await agent.turn('two');
  expect(ofType(events, 'usage')[0].usage).not.toHaveProperty('costUsd');
  expect(ofType(events, 'limits')).toEqual([{ type: 'limits', context: { used: 120 } }]);
});

it('lists no default beside that of the picker, unless it was chosen by name', async () => {
  const bench = await createBench(claudeCode);
  const defaults = async (model) => {
    const { connection } = await bench.start({ model });
    return (await connection.models()).filter(({ label }) => /default/i.test(label));
  };
  expect(await defaults(undefined)).toEqual([]);
  expect(await defaults('default')).toMatchObject([{ id: 'default', efforts: expect.arrayContaining(['high']) }]);
});

it('runs its own slash commands, and ends the turn whatever the prompt', async () => {
  const { agent } = await shared();
  expect((await agent.turn('/cost')).text).toMatch(/cost/i);
  for (const text of ['/no-such-command', ' ', '']) expect((await agent.turn(text)).end.type).toBe('turn-end');
});

it("is not sent a command that would change it unseen, by any name, and the notice gives Hitch's way", async () => {
  const { agent } = await shared();
  const ways = {
    '/reset': 'New Session',
    '/model haiku': 'Choose Model',
    '/effort low': 'Choose Effort',
    '/settings model=haiku': 'Edit Profiles',
    '/name Birds': 'Rename Session',
    '/color red': 'in a terminal',
  };
  for (const [command, way] of Object.entries(ways)) {
    const { text, events } = await agent.turn(command);
    expect([text, ofType(events, 'notice')], command).toMatchObject(['', [{ text: expect.stringContaining(way) }]]);
  }
});

it('runs the skills and commands that share a name with a command that is not sent', async () => {
  const bench = await createBench(claudeCode);
  const skill = (name) => `---\nname: ${name}\ndescription: A skill\n---\nThe body of ${name}.\n`;
  await bench.file('.claude/commands/new.md', 'The body of new.');
  for (const name of ['reset', 'model']) await bench.file(`skills/${name}/SKILL.md`, skill(name));
  const agent = await bench.start({ projectConfig: true, skills: [await bench.file('skills')] });
  await agent.turn('remember the avocet');
  const names = (await agent.connection.commands()).map(({ name }) => name);
  for (const own of ['new', 'reset', 'model']) {
    await agent.turn(`/${names.find((name) => name.split(':').at(-1) === own)}`);
    expect(JSON.stringify(bench.lastRequest().messages)).toMatch(new RegExp(`avocet.*The body of ${own}`));
  }
});

it('runs each command of its menu, and shows why its review is not among them', async () => {
  const bench = await createBench(claudeCode);
  const agent = await bench.start();
  await agent.turn('hello');
  const commands = await agent.connection.commands();
  expect(commands.map(({ name }) => name)).toEqual(expect.arrayContaining(['init', 'simplify', 'context']));
  for (const { name } of commands) {
    const { end, text, events } = await agent.turn(`/${name}`);
    expect([end.status, text !== '' || ofType(events, 'notice').length > 0], name).toEqual(['completed', true]);
    expect(text, name).not.toMatch(/unknown|not available|isn't available/i);
  }

  const review = [{ tool: tools.shell('git --version') }, { text: 'All fine.' }];
  bench.model.script('', review);
  const { events, tools: rows } = await agent.turn('/code-review');
  expect(rows).toMatchObject([
    { kind: 'agent', subject: '/code-review', status: 'completed' },
    { kind: 'command', status: 'failed', parent: rows[0].id },
  ]);
  expect(ofType(events, 'approval')).toEqual([]);
});

it('leaves no plan, to-do or long output of an ephemeral conversation', async () => {
  const bench = await createBench(claudeCode);
  const agent = await bench.start({ ephemeral: true });
  bench.model.script('make traces', [
    { tool: tools.shell(`node -p "'sanderling '.repeat(9000)"`) },
    ...tools.todos([{ text: 'sanderling', status: 'done' }]),
    ...tools.plan('# sanderling'),
  ]);
  await agent.turn('make traces');
  const holders = () =>
    Object.entries(readTree(bench.sandbox.root)).filter(([, held]) => /sanderling/.test(JSON.stringify(held)));
  expect(holders()).not.toEqual([]);
  await agent.connection.close();
  expect(holders()).toEqual([]);
});

// Last, because the end of the command may wake the agent.
it('ends the background commands of a turn that is stopped', async () => {
  const { bench, agent } = await shared();
  await bench.file('hold.cjs', "require('fs').writeFileSync('pid', `${process.pid}`); setTimeout(() => {}, 2e5);");
  const endless = { text: 'word '.repeat(1000), delayMs: 100 };
  bench.model.script('start it', [call('Bash', { command: 'node hold.cjs', run_in_background: true }), endless]);
  const turn = agent.send('start it');
  await turn.next('text');
  const pidFile = await bench.file('pid');
  const pid = await eventually(async () => Number(await readFile(pidFile, 'utf8').catch(() => '')), 'the command');
  agent.connection.interrupt();

  expect((await turn.done()).end.status).toBe('stopped');
  await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
});
