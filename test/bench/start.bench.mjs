import { statSync } from 'node:fs';
import { expect, it } from 'vitest';
import { VSIX } from '../../scripts/lib/build.mjs';
import { record } from './report.mjs';
import { median, openRig, repeat, RUNS } from './rig.mjs';

/** Loading the code and activating, as VS Code's own Startup Performance page has them. */
async function activationTimes({ vscode }, ids) {
  await Promise.all(ids.map((id) => vscode.extensions.getExtension(id).activate()));
  await vscode.commands.executeCommand('perfview.show');
  for (;;) {
    const page = vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'perf')?.getText() ?? '';
    const rows = ids.map((id) =>
      page
        .split('\n')
        .find((line) => line.startsWith(`| ${id} `))
        ?.split('|'),
    );
    if (rows.every(Boolean)) {
      await vscode.commands.executeCommand('workbench.action.closeAllEditors');
      return rows.map((cells) => cells.slice(3, 6).reduce((sum, cell) => sum + Number(cell), 0));
    }
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

it('activation', async () => {
  const { ui, inHost, settle } = await openRig();
  const runs = await repeat(
    async () => {
      await ui.reload();
      await settle();
      return inHost(activationTimes, ['hitch-agents.hitch', 'bench.empty']);
    },
    2 * RUNS - 1,
  );
  const [hitch, baseline] = [0, 1].map((at) => median(runs.map((run) => run[at])));
  expect(hitch).toBeGreaterThan(0);
  record('Activation; an empty extension', hitch, { baseline, times: 2 });
  record('`hitch.vsix`', statSync(VSIX).size / 1024, { unit: 'KB', most: 800 });
});
