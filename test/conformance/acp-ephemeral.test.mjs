// The places that a plain turn does not reach, in a home that a lasting conversation shares.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { call } from '../support/tools/call.mjs';
import { createBench } from './bench.mjs';
import { gemini } from './drivers/gemini.mjs';
import { grok } from './drivers/grok.mjs';
import { kimi } from './drivers/kimi.mjs';
import { COMPLETED } from './scenarios/steps.mjs';

const SECRET = 'zeaxanthin';

function holds(file, word) {
  try {
    return readFileSync(file).includes(word);
  } catch (error) {
    // A running CLI renames its temporary files.
    if (error.code === 'ENOENT') return false;
    throw error;
  }
}

const holding = (word, folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => holds(file, word));

it.each([kimi, grok, gemini])(
  '$name forgets plans, errands, long outputs and errors, and nothing else',
  async (driver) => {
    const { tools } = driver;
    const bench = await createBench(driver);
    const [lasting, agent] = await Promise.all([bench.start(), bench.start({ ephemeral: true })]);
    const background = { command: `echo ${SECRET}; sleep 1; echo ${SECRET}`, is_background: true };
    bench.model.script('a small errand', [{ text: `Found ${SECRET}.` }]);
    bench.model.script('do it all', [
      ...tools.plan(`# About ${SECRET}`),
      { tool: tools.shell(`node -e "console.log('${SECRET} '.repeat(20000))"`) },
      ...(tools.delegate?.(`a small errand for ${SECRET}`) ?? [{ tool: call('run_shell_command', background) }]),
    ]);
    bench.model.script('now fail', [{ error: { status: 400, message: `No ${SECRET}` } }]);

    const { end, tools: rows } = await agent.turn(`do it all for ${SECRET}`);
    // The plan has its card, and no row.
    expect([end, rows.map(({ kind }) => kind)]).toEqual([COMPLETED, ['command', tools.delegate ? 'agent' : 'command']]);
    expect((await agent.turn(`now fail, ${SECRET}`)).end.status).toBe('failed');
    await lasting.turn('remember lycopene');
    expect(holding(SECRET, bench.sandbox.root)).not.toEqual([]);
    await agent.connection.close();
    await lasting.connection.close();

    expect(holding(SECRET, bench.sandbox.root)).toEqual([]);
    const resumed = await bench.start({ resume: lasting.thread() });
    expect((await resumed.turn('go on')).end).toEqual(COMPLETED);
    expect(JSON.stringify(bench.lastRequest().messages)).toContain('lycopene');
  },
);
