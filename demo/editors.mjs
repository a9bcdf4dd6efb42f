// The two ways to show the demo. Each resolves to { lines, exited, stop }: what to tell the user, a promise for the
// editor's exit code, and how to bring that about.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { startCodeServer } from '../scripts/lib/code-server.mjs';
import { SetupError } from '../scripts/lib/process.mjs';

export async function openInCodeServer({ profile, env, vsix, folder }) {
  const password = randomBytes(12).toString('hex');
  const args = ['--disable-workspace-trust', folder];
  const { origin, output, exited: ended, stop } = await startCodeServer({ profile, env, vsix: [vsix], password, args });
  const exited = ended.then(() => {
    throw new SetupError(`code-server ended by itself:\n${output().slice(-2000)}`);
  });
  return { lines: [`Open:      ${origin}/`, `Password:  ${password}`], exited, stop };
}

export async function openOnDesktop(launcher, { profile, env, vsix, folder }) {
  const code = (args, options) => execa(launcher, [...profile.args, ...args], { env, extendEnv: false, ...options });
  await code(['--install-extension', vsix]).catch((error) => {
    throw new SetupError(`${launcher} could not install Hitch. Is it older than Hitch needs?\n${error.stderr}`);
  });
  // --verbose keeps the launcher waiting for the window. --wait would return as soon as a file is closed.
  const window = code(['--verbose', '--new-window', folder], { stdio: 'ignore', reject: false });
  let running = true;
  const exited = window.then(({ exitCode }) => {
    running = false;
    return exitCode ?? 1;
  });

  async function stop() {
    // On macOS the window is not the launcher's child. VS Code notes its process id in the profile while it runs.
    const pid = Number(await readFile(join(profile.userDataDir, 'code.lock'), 'utf8').catch(() => ''));
    try {
      if (pid > 0 && running) process.kill(pid);
    } catch {
      // It has ended already.
    }
    await Promise.race([window, sleep(10_000, undefined, { ref: false })]);
    window.kill();
  }
  return { lines: ['Hitch is opening in a new VS Code window.'], exited, stop };
}
