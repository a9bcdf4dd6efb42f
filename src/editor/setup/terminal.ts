import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { window } from 'vscode';
import type { TerminalCommand } from '../../harnesses/harness';
import { userHome } from '../../runtime/environment';
import { inScratchFolder } from '../../runtime/scratch';
import { watched } from '../../runtime/watched';

const POLL_MS = 300;

/**
 * Runs a vendor's command in a terminal that stays open afterwards.
 *
 * @returns its exit code, or nothing if the terminal was closed first
 */
export function runInTerminal(name: string, heading: string, { command, env }: TerminalCommand) {
  return inScratchFolder(async (folder) => {
    const result = join(folder, 'exit-code');
    const [shellPath, ...shellArgs] = watched(command, heading, result, env);
    // Not in the workspace, whose own config the command would read, or run.
    const cwd = userHome(env);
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
