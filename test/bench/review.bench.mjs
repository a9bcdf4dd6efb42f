import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '../support/ui.mjs';
import { record } from './report.mjs';
import { median, openRig, repeat, RUNS } from './rig.mjs';

const LINES = 10_000;
const textWith = (hunks) =>
  Array.from({ length: LINES }, (_, n) => `${hunks && n % (LINES / hunks) === 7 ? 'changed' : 'line'} ${n}\n`).join('');

async function timed({ vscode }, command) {
  const start = performance.now();
  await vscode.commands.executeCommand(command);
  return performance.now() - start;
}

it('review', async () => {
  const { ui, sandbox, command, inHost, settle, cpu } = await openRig();
  await ui.openChat();

  async function measure(hunks, name) {
    writeFiles(sandbox.workspace, { [name]: textWith(0) });
    const script = `require('fs').writeFileSync('${name}', ${JSON.stringify(textWith(hunks))})`;
    writeFiles(sandbox.root, { 'edit.cjs': script });
    await ui.turn(`node ${join(sandbox.root, 'edit.cjs')}`);
    await ui.openFile(name);
    await ui.page.locator('.codelens-decoration a').first().waitFor();
    await command('hitch.nextHunk');
    const decide = async (verb) => median(await repeat(() => settle().then(() => inHost(timed, `hitch.${verb}Hunk`))));
    const [keep, undo] = [await decide('keep'), await decide('undo')];
    expect(readFileSync(join(sandbox.workspace, name), 'utf8').match(/^changed/gm)).toHaveLength(hunks - RUNS);

    // With all that follows it: the hunks are worked out again, and drawn.
    const keystroke = async () => {
      await settle();
      const before = await cpu();
      await ui.page.keyboard.press('1');
      await settle();
      const after = await cpu();
      return after.page + after.host - before.page - before.host;
    };
    const typing = median(await repeat(keystroke, 2 * RUNS - 1));
    await command('workbench.action.revertAndCloseActiveEditor');
    await command('hitch.keepAll');
    return { 'Keep of a hunk': keep, 'Undo of a hunk': undo, 'CPU of a keystroke': typing };
  }
  await measure(20, 'warm-up.txt');
  const [many, few] = [await measure(200, 'many.txt'), await measure(20, 'few.txt')];
  for (const work of Object.keys(many))
    record(`${work}, 10,000 lines with 200 hunks; with 20`, many[work], { baseline: few[work], times: 2 });
});
