// Finds a program. An editor started from the desktop often lacks the PATH that the user's terminal has.
import { open, readdir } from 'node:fs/promises';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import which from 'which';
import type { Log } from '../core/log';
import { expandHome, userHome, type Env } from './environment';
import { readOutput } from './process';

const SHELL_TIMEOUT_MS = 5000;
/** An installer may add its folder to the shell's start-up files, so the answer is not kept for ever. */
const SHELL_CACHE_MS = 60_000;

type Discovery =
  /** `env` is the environment to run it in: its PATH also has what the program needs to start. */
  | { found: true; file: string; env: Env }
  /** The folders that were searched. */
  | { found: false; looked: string[] };

/** A relative entry would let whatever folder is open supply the program. */
const foldersOf = (path = '') =>
  path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => isAbsolute(folder));

const shellPaths = new Map<string, { at: number; folders: Promise<string[]> }>();

// The shell-env package can neither be given an environment nor end a shell whose start-up files hang.
function loginShellFolders(env: Env, log: Log): Promise<string[]> {
  if (process.platform === 'win32' || !env.SHELL) return Promise.resolve([]);
  const key = JSON.stringify([env.SHELL, env.HOME, env.PATH]);
  const cached = shellPaths.get(key);
  if (cached && Date.now() - cached.at < SHELL_CACHE_MS) return cached.folders;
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

async function usualFolders(name: string, env: Env): Promise<string[]> {
  const home = userHome(env);
  // Vendors' installers use ~/.local/bin, or a folder named after the program.
  const personal = ['.local/bin', `.${name}/bin`, `.${name}/local`, '.bun/bin', '.volta/bin'];
  if (process.platform === 'win32') {
    const roaming = env.APPDATA ?? join(home, 'AppData/Roaming');
    const local = env.LOCALAPPDATA ?? join(home, 'AppData/Local');
    return [
      ...[...personal, 'scoop/shims'].map((folder) => join(home, folder)),
      join(roaming, 'npm'),
      ...['pnpm', 'Volta/bin', 'Microsoft/WinGet/Links'].map((folder) => join(local, folder)),
      ...foldersOf(env.NVM_SYMLINK),
      join(env.PROGRAMFILES ?? 'C:\\Program Files', 'nodejs'),
    ];
  }
  const managers = ['.npm-global/bin', '.local/share/pnpm', 'Library/pnpm', '.local/share/mise/shims', '.asdf/shims'];
  return [
    ...[...personal, ...managers, 'bin'].map((folder) => join(home, folder)),
    ...(await nodeVersions(join(env.NVM_DIR ?? join(home, '.nvm'), 'versions/node'), 'bin')),
    ...(await nodeVersions(join(env.FNM_DIR ?? join(home, '.local/share/fnm'), 'node-versions'), 'installation/bin')),
    '/opt/homebrew/bin',
    '/home/linuxbrew/.linuxbrew/bin',
    '/usr/local/bin',
  ];
}

async function firstIn(folders: string[], name: string, env: Env): Promise<string | undefined> {
  for (const folder of folders) {
    const file = await which(join(folder, name), { nothrow: true, pathExt: env.PATHEXT });
    if (file) return file;
  }
  return undefined;
}

async function search(name: string, env: Env, log: Log): Promise<Discovery> {
  const path = foldersOf(env.PATH);
  const onPath = await firstIn(path, name, env);
  if (onPath) return { found: true, file: onPath, env };
  const shell = await loginShellFolders(env, log);
  const elsewhere = [...shell, ...(await usualFolders(name, env))];
  const file = await firstIn(elsewhere, name, env);
  if (!file) return { found: false, looked: [...new Set([...path, ...elsewhere])] };
  // The editor's PATH has proved to be short, and the agent's own commands would miss the rest too.
  return { found: true, file, env: withPath(env, [...path, ...shell, dirname(file)]) };
}

const withPath = (env: Env, folders: string[]): Env => ({ ...env, PATH: [...new Set(folders)].join(delimiter) });

async function needsNode(file: string): Promise<boolean> {
  if (/\.cmd$/i.test(file)) return true;
  const handle = await open(file).catch(() => undefined);
  if (!handle) return false;
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(128));
    return /^#!.*\benv\b.*\bnode\b/.test(buffer.toString('latin1', 0, bytesRead));
  } finally {
    await handle.close();
  }
}

async function withNode(file: string, env: Env, editorPath: string[], log: Log): Promise<Env> {
  if (!(await needsNode(file))) return env;
  const folder = dirname(file);
  // Under nvm the Node beside a CLI is the one it was installed for; the one on the PATH may be far older.
  if (!editorPath.includes(folder) && (await firstIn([folder], 'node', env))) {
    return withPath(env, [folder, ...foldersOf(env.PATH)]);
  }
  const node = await search('node', env, log);
  return node.found ? node.env : env;
}

/**
 * Looks on the PATH, then on the login shell's PATH, then in the usual install folders. A `program` with a
 * folder in it is looked for only there, relative to `cwd`. Runs nothing but the login shell.
 */
export async function findProgram(program: string, { env, cwd, log }: { env: Env; cwd: string; log: Log }) {
  const path = expandHome(program, env);
  const result = basename(path) === path ? await search(path, env, log) : await lookAt(resolve(cwd, path), env);
  return result.found ? { ...result, env: await withNode(result.file, result.env, foldersOf(env.PATH), log) } : result;
}

async function lookAt(path: string, env: Env): Promise<Discovery> {
  const file = await firstIn([dirname(path)], basename(path), env);
  return file ? { found: true, file, env } : { found: false, looked: [dirname(path)] };
}
