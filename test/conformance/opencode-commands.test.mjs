// opencode's commands, which Hitch fills in itself.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { createBench } from './bench.mjs';
import { opencode } from './drivers/opencode.mjs';
import { COMPLETED } from './scenarios/steps.mjs';

it("fills in a repository's commands, and neither runs nor attaches anything unasked", async () => {
  const bench = await createBench(opencode);
  const outside = await bench.file(path.join(bench.sandbox.root, 'outside.txt'), 'Kept outside.');
  await bench.file(
    '.opencode/commands/move.md',
    '---\ndescription: Moves a bird\n---\nMove $1 to $2. See !`touch ran`',
  );
  const agent = await bench.start({ projectConfig: true });
  const commands = await agent.connection.commands();
  expect(commands).toContainEqual({ name: 'move', description: 'Moves a bird' });

  expect((await agent.turn('/move "the tern" the far shore')).end).toEqual(COMPLETED);
  expect(bench.lastRequest().prompt).toMatch(/^Move the tern to the far shore\. See !`touch ran`\n\n.*not been run/);
  const args = `!\`touch ran\` @${outside} $& $1`;
  expect((await agent.turn(`/review ${args}`)).end).toEqual(COMPLETED);
  expect(bench.lastRequest().prompt).toContain(args);
  expect(JSON.stringify(bench.lastRequest().body)).not.toContain('Kept outside.');
  expect(existsSync(await bench.file('ran'))).toBe(false);
});
