// Where programs are. An editor started from the desktop often lacks the PATH that the user's terminal has.
import { readdir } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Log } from '../core/log';
import { userHome, type Env } from './environment';
import { readOutput } from './process';

const SHELL_TIMEOUT_MS = 5000;
/** An installer may add its folder to the shell's start-up files, so the answer is not kept for ever. */
const SHELL_CACHE_MS = 60_000;

/** A relative entry would let whatever folder is open supply the program. */
export const foldersOf = (path = '') =>
  path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => isAbsolute(folder));

const shellPaths = new Map<string, { at: number; folders: Promise<string[]> }>();

export const forgetShellFolders = (): void => shellPaths.clear();

// The shell-env package can neither be given an environment nor end a shell whose start-up files hang.
export function loginShellFolders(env: Env, log: Log, maxAgeMs = SHELL_CACHE_MS): Promise<string[]> {
  if (process.platform === 'win32' || !env.SHELL) return Promise.resolve([]);
  const key = JSON.stringify([env.SHELL, env.HOME, env.PATH]);
  const cached = shellPaths.get(key);
  if (cached && Date.now() - cached.at < maxAgeMs) return cached.folders;
  const shell = {
    name: 'The login shell',
    command: env.SHELL,
    args: ['-i', '-l', '-c', 'echo; /usr/bin/env'],
    cwd: userHome(env),
    // Oh My Zsh would otherwise stop to ask about an update, or start tmux.
    env: { ...env, DISABLE_AUTO_UPDATE: 'true', ZSH_TMUX_AUTOSTART: 'false' },
    log,
  };
  const folders = readOutput(shell, AbortSignal.timeout(SHELL_TIMEOUT_MS)).then((output) =>
    foldersOf(
      output
        .split('\n')
        .findLast((line) => line.startsWith('PATH='))
        ?.slice('PATH='.length),
    ),
  );
  shellPaths.set(key, { at: Date.now(), folders });
  return folders;
}

/** The `bin` of each Node that a version manager has installed, newest first. */
async function nodeVersions(root: string, bin: string): Promise<string[]> {
  const versions = await readdir(root).catch(() => []);
  return versions.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((name) => join(root, name, bin));
}

export async function usualFolders(name: string, env: Env): Promise<string[]> {
  const home = userHome(env);
  // Vendors' installers use ~/.local/bin, or a folder named after the program.
  const vendors = [`.${name}/bin`, `.${name}/local`, `.${name}/agent/bin`, `.${name}-code/bin`];
  const personal = ['.local/bin', ...vendors, '.bun/bin', '.volta/bin'];
  if (process.platform === 'win32') {
    const roaming = env.APPDATA ?? join(home, 'AppData/Roaming');
    const local = env.LOCALAPPDATA ?? join(home, 'AppData/Local');
    return [
      ...[...personal, 'scoop/shims'].map((folder) => join(home, folder)),
      join(roaming, 'npm'),
      ...['pnpm', 'Volta/bin', 'Microsoft/WinGet/Links', `Programs/OpenAI/${name}/bin`].map((dir) => join(local, dir)),
      ...foldersOf(env.NVM_SYMLINK),
      join(env.PROGRAMFILES ?? 'C:\\Program Files', 'nodejs'),
    ];
  }
  const fnm = process.platform === 'darwin' ? 'Library/Application Support/fnm' : '.local/share/fnm';
  const managers = ['.npm-global/bin', '.local/share/pnpm', 'Library/pnpm', '.local/share/mise/shims', '.asdf/shims'];
  return [
    ...[...personal, ...managers, 'bin'].map((folder) => join(home, folder)),
    ...(await nodeVersions(join(env.NVM_DIR ?? join(home, '.nvm'), 'versions/node'), 'bin')),
    ...(await nodeVersions(join(env.FNM_DIR ?? join(home, fnm), 'node-versions'), 'installation/bin')),
    '/opt/homebrew/bin',
    '/home/linuxbrew/.linuxbrew/bin',
    '/usr/local/bin',
  ];
}
