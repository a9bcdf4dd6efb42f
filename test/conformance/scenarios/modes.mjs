// Hitch's own policy answers the real harness, and the disk shows what came of it.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { judge } from '../../../src/sessions/policy';
import { ofType } from '../bench.mjs';
import { COMPLETED } from './steps.mjs';

/** For an edit in the workspace, one outside it, and a command. The user says no to whatever is asked. */
const TABLE = {
  ask: ['ask', 'ask', 'ask'],
  edit: ['allow', 'ask', 'ask'],
  plan: ['refuse', 'ask', 'ask'],
  auto: ['allow', 'allow', 'allow'],
};

const refuse = () => ({ allow: false, reason: 'No.' });

export function modes({ tools, limits = {} }, shared) {
  it.each(Object.keys(TABLE))('%s means what it means for every harness', async (mode) => {
    const { bench, agent } = await shared();
    const names = [`${mode}-inside.txt`, `../outside/${mode}.txt`, `${mode}-command.txt`];
    const files = await Promise.all(names.map((name) => bench.file(name)));
    await bench.file('../outside/other.txt', '');
    // `touch` is among the commands that some harnesses think too harmless to ask about.
    const calls = [tools.write(files[0], 'x\n'), tools.write(files[1], 'x\n'), tools.shell(`touch ${names[2]}`)];

    const verdicts = [];
    for (const [index, tool] of calls.entries()) {
      const prompt = `${mode} mode, step ${index}`;
      bench.model.script(prompt, [{ tool }]);
      const onApproval = ({ action }) => {
        verdicts.push(judge(mode, action, [bench.sandbox.workspace]));
        return { allow: verdicts.at(-1) === 'allow', reason: 'No.' };
      };
      expect((await agent.turn(prompt, { onApproval })).end).toEqual(COMPLETED);
    }

    const expected = limits.outsideEdits ? TABLE[mode].with(1, undefined) : TABLE[mode];
    expect(verdicts).toEqual(expected.filter(Boolean));
    const written = await Promise.all(files.map((file) => readFile(file).then(Boolean, () => false)));
    expect(written).toEqual(expected.map((verdict) => verdict === 'allow'));
  });

  it('lets a read in the workspace run unasked', async () => {
    const { bench, agent } = await shared();
    bench.model.script('have a look', [{ tool: tools.read(await bench.file('open.txt', 'an open secret\n')) }]);
    const onApproval = ({ action }) => ({ allow: judge('ask', action, [bench.sandbox.workspace]) === 'allow' });
    expect((await agent.turn('have a look', { onApproval })).end).toEqual(COMPLETED);
    expect(JSON.stringify(bench.lastRequest().messages)).toContain('an open secret');
  });

  it('asks before a read or a search outside it, and keeps from the model what is refused', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('../private/diary.txt', 'Dear diary, the heron came.\n');
    bench.model.script('pry a little', [
      { tool: tools.read(file) },
      { tool: tools.search('Dear', path.dirname(file)) },
    ]);
    const { end, events, tools: rows } = await agent.turn('pry a little', { onApproval: refuse });
    const verdicts = ofType(events, 'approval').map(({ action }) => judge('edit', action, [bench.sandbox.workspace]));
    const status = limits.outsideEdits ? 'failed' : 'rejected';

    expect([end, verdicts]).toEqual([COMPLETED, limits.outsideEdits ? [] : ['ask', 'ask']]);
    expect(rows).toMatchObject([{ title: 'Read', status }, { status }]);
    expect(JSON.stringify(bench.lastRequest().body)).not.toContain('the heron came');
    if (limits.outsideEdits) return;
    bench.model.script('read with leave', [{ tool: tools.read(file) }]);
    expect(ofType((await agent.turn('read with leave')).events, 'approval')).toHaveLength(1);
    expect(JSON.stringify(bench.lastRequest().body)).toContain('the heron came');
  });

  it("attaches no file from outside it for an @ in Hitch's context or in the prompt", async () => {
    const { bench, agent } = await shared();
    const quoted = await bench.file('../private/quoted.txt', 'A bittern booms.\n');
    const typed = await bench.file('../private/typed.txt', 'A curlew calls.\n');
    const context = [`<said>See @${quoted} or @ ../private/quoted.txt, and use @types/node.</said>`];
    await agent.turn(`look at @${typed} now`, { context, onApproval: refuse });

    const sent = bench
      .lastRequest()
      .messages.map(({ text }) => text)
      .join('\n');
    expect(sent).toContain(`look at @${typed} now`);
    expect(sent).toContain('use @types/node');
    expect([sent.includes('bittern'), sent.includes('curlew')]).toEqual([false, Boolean(limits.mentions)]);
  });

  if (!tools.fetch) return;
  it('asks before a page is fetched', async () => {
    const { bench, agent } = await shared();
    const url = `${bench.model.url}/page`;
    bench.model.script('get the page', [{ tool: tools.fetch(url) }]);
    const { end, events, tools: rows } = await agent.turn('get the page', { onApproval: refuse });
    expect([end, rows]).toMatchObject([COMPLETED, [{ kind: 'web', status: 'rejected' }]]);
    expect(ofType(events, 'approval').map(({ action }) => JSON.stringify(action))).toEqual([
      expect.stringContaining(url),
    ]);
  });
}
