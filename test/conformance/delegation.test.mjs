// One real CLI hands work to another.
import { expect, it, onTestFinished } from 'vitest';
import { startModel } from '../support/model.mjs';
import { eventually } from '../support/processes.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { createWindow } from '../support/window.mjs';
import { DRIVERS } from './drivers/index.mjs';

const lastResult = ({ messages }) => messages.findLast(({ role }) => role === 'tool').text;

it.each(Object.keys(DRIVERS))('%s delegates to another CLI, waits at no cost, and uses the result', async (id) => {
  const other = id === 'claude-code' ? 'codex' : 'claude-code';
  const [sandbox, model, childModel] = await Promise.all([createSandbox(), startModel(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), childModel.close(), sandbox.dispose()]));
  const window = createWindow({ 'a.txt': 'old\n' });
  window.profiles.lead = { ...profileFor(id, model.url), mode: 'auto', tools: { agents: true } };
  window.profiles.helper = { ...profileFor(other, childModel.url), mode: 'auto' };
  window.env = sandbox.env;
  const call = (tool, input) => tools[id].mcp('hitch', tool, input);
  const outputSchema = JSON.stringify({ type: 'object', properties: { word: { type: 'string' } }, required: ['word'] });
  model.script('Get help', [
    ...call('delegate', { profile: 'helper', task: 'Find the word', outputSchema }),
    ...call('wait', { agents: ['agent-1'] }),
    { text: 'Waiting.' },
  ]);
  model.script('Your wait is over', [
    ...call('collect', { agent: 'agent-1' }),
    (request) => ({ tool: tools[id].shell(`echo ${/heron\d+/.exec(lastResult(request))} | cat a.txt - > used.txt`) }),
    { text: 'Used.' },
  ]);
  const goOn = Promise.withResolvers();
  childModel.script('Find the word', [
    () => goOn.promise.then(() => ({ tool: tools[other].shell('echo new > a.txt') })),
    ...tools[other].mcp('hitch', 'submit_output', { json: '{"word":"heron42"}' }),
    { text: 'Found.' },
  ]);

  const session = await window.start({ profile: 'lead' });
  const turn = session.send('Get help');
  await eventually(() => session.phase === 'sleeping' && childModel.requests.length > 0, 'the wait', 120_000);
  const calls = () => model.requests.filter(({ tools }) => tools.length > 0).length;
  const [before, own] = [calls(), session.journal.transcript.meter.usage];
  const [child] = window.sessions.childrenOf(session.id);
  goOn.resolve();
  await new Promise((resolve) => child.ended.on(resolve));
  expect(calls()).toBe(before);

  const result = await turn;
  expect([result.text, window.project.read('used.txt')]).toEqual(['Used.', 'new\nheron42\n']);
  expect(result.usage.output).toBeGreaterThanOrEqual((own?.output ?? 0) + child.journal.transcript.meter.usage.output);
  expect([(await session.changes.list()).length, await child.changes.list()]).toEqual([2, []]);
  await session.review.undo();
  expect([window.project.read('a.txt'), window.project.exists('used.txt')]).toEqual(['old\n', false]);
});
