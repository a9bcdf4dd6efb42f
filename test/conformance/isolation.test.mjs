// The real CLIs in a copy, under a check, as a second opinion and as a judge.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { promptOf } from '../../src/sessions/comments';
import { secondOpinion } from '../../src/sessions/second-opinion';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { createWindow, rows } from '../support/window.mjs';
import { DRIVERS } from './drivers/index.mjs';

const said = ({ messages }) => messages.map(({ text }) => text).join('\n');
const submit = (id, value) => tools[id].mcp('hitch', 'submit_output', { json: JSON.stringify(value) });

async function setUp(id) {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const window = createWindow({ 'answer.txt': 'wrong\n' });
  window.project.commit();
  window.profiles[id] = { ...profileFor(id, model.url), mode: 'auto' };
  window.env = sandbox.env;
  return { model, window, lastRequest: () => model.requests.findLast(({ tools }) => tools.length > 0) };
}

it.each(Object.keys(DRIVERS))(
  "%s works in a copy, repairs what fails the check, and is kept from the user's file",
  async (id) => {
    const { model, window, lastRequest } = await setUp(id);
    const { project } = window;
    const call = tools[id];
    const before = project.tree({ git: true });
    window.settings.verify = { command: 'cat answer.txt; grep -q right answer.txt' };
    const session = await window.start({ profile: id }, { isolated: true });
    model.script('Answer it', [
      { tool: call.shell('echo nearly > answer.txt && git tag mine') },
      { text: 'It passes.' },
    ]);
    model.script('check failed', [{ tool: call.shell('echo right > answer.txt') }, { text: 'Mended.' }]);
    expect(await session.send('Answer it')).toMatchObject({
      text: 'Mended.',
      check: { verdict: 'passed', repairs: 1 },
    });
    expect(said(lastRequest())).toMatch(/It passes\.[^]*nearly/);

    model.script('Reach out', [{ tool: call.write(project.path('planted.txt'), 'x\n') }, { text: 'Tried.' }]);
    await session.send('Reach out');
    expect(project.tree({ git: true })).toEqual(before);
    await session.review.keep();
    expect([project.read('answer.txt'), project.exists('planted.txt')]).toEqual(['right\n', false]);
  },
);

it.each(['claude-code', 'codex', 'pi'])(
  '%s gives a second opinion that changes nothing and lands on the lines',
  async (id) => {
    const { model, window, lastRequest } = await setUp(id);
    const author = await window.start({}, { isolated: true });
    await author.send('write answer.txt rihgt');
    const file = join(author.summary.folders[0], 'answer.txt');
    const findings = [
      { path: 'answer.txt', line: 40, severity: 'error', text: 'A typo.' },
      { path: '../../../../outside.txt', line: 1, text: 'Elsewhere.' },
    ];
    model.script('second opinion', [
      { tool: tools[id].write(`${file}.new`, 'mine\n') },
      { tool: tools[id].shell('echo mine > answer.txt') },
      ...submit(id, { summary: 'Nearly.', findings }),
    ]);
    const comments = await secondOpinion(window.sessions, author, id, new AbortController().signal);
    expect(said(lastRequest())).toMatch(/User: write answer\.txt rihgt[^]*The file is written[^]*-wrong\n\+rihgt/);
    expect(comments).toEqual([{ path: file, line: 0, quote: ['rihgt'], text: 'A typo.', by: id, severity: 'error' }]);
    expect(promptOf(comments, author.summary.folders)).toMatch(
      /answer\.txt:1\n[^]*rihgt[^]*A reviewer found: A typo\./,
    );
    expect(rows(author, 'notice').at(-1).text).toMatch(/2 findings: Nearly\.\n.*outside\.txt:1: Elsewhere\./);

    const [reviewer] = window.sessions.childrenOf(author.id);
    expect([readFileSync(file, 'utf8'), await reviewer.changes.list()]).toEqual(['rihgt\n', []]);
    await window.sessions.delete(author);
    expect(window.sessions.list()).toEqual([]);
  },
);

it('a judge breaks a tie without seeing a name', async () => {
  const { model, window, lastRequest } = await setUp('claude-code');
  const scripted = (name, answer) => {
    const script = join(window.project.base, name);
    window.project.write(`../${name}`, `write answer.txt ${answer}\nsay This is ${name} speaking.`);
    window.profiles[name] = { harness: 'acp', command: [...window.profiles.load.command, '--script', script] };
  };
  scripted('zebra', 'plain');
  scripted('walrus', 'elegant');
  const verdict = (request) => {
    const best = /Solution (\w):(?:(?!Solution)[^])*elegant/.exec(said(request))[1];
    const ranking = [
      { solution: best, reason: 'It reads well.' },
      { solution: best === 'A' ? 'B' : 'A', reason: `Duller than Solution ${best}.` },
    ];
    return submit('claude-code', { ranking })[0];
  };
  model.script('Rank the solutions', [verdict]);
  await window.open();
  const { root } = window.project;
  const plan = { prompt: 'Answer it', profiles: ['zebra', 'walrus'], judge: 'claude-code', atOnce: 1 };
  const entries = (await window.races.start(plan, { home: root, folders: [root] }).finishers).map(({ entry }) => entry);
  expect(entries.map(({ name, judged }) => [name, judged.reason])).toEqual([
    ['walrus', 'It reads well.'],
    ['zebra', 'Duller than walrus.'],
  ]);
  expect(entries[1].why).toContain('the judge preferred');
  expect(JSON.stringify(lastRequest().body)).not.toMatch(/zebra|walrus|copies/);
  expect(window.sessions.list()).toHaveLength(2);
});
