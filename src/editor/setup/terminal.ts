import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { window } from 'vscode';
import type { Host } from '../../harnesses';
import type { TerminalCommand } from '../../harnesses/harness';
import { inScratchFolder } from '../../runtime/scratch';
import { watched } from '../../runtime/watched';

const POLL_MS = 300;

/**
 * Runs a vendor's command in a terminal that stays open afterwards.
 *
 * @returns its exit code, or nothing if the terminal was closed first
 */
export function runInTerminal({ homes }: Host, name: string, heading: string, { command, env, hint }: TerminalCommand) {
  return inScratchFolder(async (folder) => {
    const result = join(folder, 'exit-code');
    const [shellPath, ...shellArgs] = watched(command, heading, result, env);
    // A CLI reads, or runs, the config of its folder and those above it. Anyone can write above the scratch folder.
    const cwd = join(homes, '.empty');
    await mkdir(cwd, { recursive: true });
    const terminal = window.createTerminal({
      name,
      shellPath,
      shellArgs,
      cwd,
      env,
      strictEnv: true,
      isTransient: true,
    });
    terminal.show();
    // A program that fills the screen would wipe it from the terminal.
    if (hint) void window.showInformationMessage(hint);
    // The editor reports only the end of the shell, which waits for the user to have read the output.
    for (;;) {
      const closed = terminal.exitStatus !== undefined;
      const code = await readFile(result, 'utf8').catch(() => '');
      if (code.endsWith('\n')) return Number(code);
      if (closed) return undefined;
      await sleep(POLL_MS);
    }
  });
}
