// Claude Code names a point by the uuid of a message, and does not store every message that it sends.
import { expect, it } from 'vitest';
import { createBench, ofType } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';
import { expectFork, say, wordsSent } from './scenarios/forks.mjs';
import { startEdit, startLongCommand, textsOf } from './scenarios/steps.mjs';

const { tools } = claudeCode;

const toolResults = (bench) => textsOf(bench.lastRequest(), 'tool').map((text) => text.split('\n')[0]);

const stop = (agent, turn) => {
  agent.connection.interrupt();
  return turn.done();
};

const ENDINGS = {
  'a Stop at an approval': async (bench, agent) => stop(agent, (await startEdit(bench, agent, claudeCode)).turn),
  'a Stop in a command': async (bench, agent) => stop(agent, (await startLongCommand(bench, agent, claudeCode)).turn),
  'a Stop at once': (_, agent) => stop(agent, agent.send('never mind')),
  'a slash command': (_, agent) => agent.turn('/cost'),
  'an unknown slash command': (_, agent) => agent.turn('/no-such-command'),
  'parallel calls': (bench, agent) => {
    bench.model.script('both', [{ tool: [tools.shell('echo 1'), tools.shell('echo 2')] }]);
    return agent.turn('both');
  },
  'a sub-agent': (bench, agent) => {
    bench.model.script('delegate', [{ tool: { name: 'Agent', input: { description: 'Job', prompt: 'the job' } } }]);
    return agent.turn('delegate');
  },
};

// Each fork is the agent of the next round.
it('forks after a turn however that ended', async () => {
  const bench = await createBench(claudeCode);
  let agent = await bench.start();
  await say(bench, agent, 'ant');
  let history = '?ant !ant';
  for (const [index, [name, play]] of Object.entries(ENDINGS).entries()) {
    const { point } = await play(bench, agent);
    // A rewind ends the process at once, which must not cost the last messages.
    await agent.connection.close();
    const resumed = await bench.start({ resume: agent.thread() });
    await say(bench, resumed, 'bee');
    await resumed.connection.close();
    const results = toolResults(bench);
    const word = `cat${'abcdefg'[index]}`;
    agent = await expectFork(bench, point, word, history);
    expect(toolResults(bench), name).toEqual(results);
    history += ` ?${word} !${word}`;
  }
});

it('keeps the history of a fork whose first turn is a Stop at once or a slash command', async () => {
  const bench = await createBench(claudeCode);
  const agent = await bench.start();
  const { point } = await say(bench, agent, 'ant');
  await say(bench, agent, 'bee');
  for (const name of ['a Stop at once', 'a slash command']) {
    const fork = await bench.start(point);
    await ENDINGS[name](bench, fork);
    await fork.connection.close();

    await say(bench, await bench.start(fork.thread() ? { resume: fork.thread() } : point), 'cat');
    expect(wordsSent(bench), name).toBe('?ant !ant ?cat');
  }
});

it('forks on either side of a compaction, and at a command that was not sent', async () => {
  const bench = await createBench(claudeCode);
  const agent = await bench.start();
  bench.model.script('', [{ text: 'answered-summary' }]);
  const before = await say(bench, agent, 'ant');
  await say(bench, agent, 'bee');
  const compacted = await agent.turn('/compact');
  expect(ofType(compacted.events, 'notice')).toHaveLength(1);
  await say(bench, agent, 'cat');
  const history = wordsSent(bench).replace(' ?cat', '');
  expect(history).toContain('!summary');
  const refused = await agent.turn('/clear');
  await say(bench, agent, 'dog');

  await expectFork(bench, compacted.point, 'eel', history);
  await expectFork(bench, before.point, 'fox', '?ant !ant');
  await expectFork(bench, refused.point, 'gnu', `${history} ?cat !cat`);
});
