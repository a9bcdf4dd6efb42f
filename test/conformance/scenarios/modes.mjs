// Hitch's own policy answers the real harness, and the disk shows what came of it.
import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { judge } from '../../../src/sessions/policy';
import { COMPLETED } from './steps.mjs';

/** For an edit in the workspace, one outside it, and a command. The user says no to whatever is asked. */
const TABLE = {
  ask: ['ask', 'ask', 'ask'],
  edit: ['allow', 'ask', 'ask'],
  plan: ['refuse', 'ask', 'ask'],
  auto: ['allow', 'allow', 'allow'],
};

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
}
