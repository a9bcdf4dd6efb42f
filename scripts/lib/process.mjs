// Part of the bootstrap: runs on Node 20 before anything is installed, so it imports only Node's own modules.
import { spawn, spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { constants as os } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const WINDOWS = process.platform === 'win32';
export const IS_ROOT = process.getuid?.() === 0;

/** A problem that the developer can fix. Its message is shown without a stack. */
export class SetupError extends Error {}

/** Runs a script's body and makes its result the exit code. */
export async function main(body) {
  try {
    process.exitCode = (await body()) ?? 0;
  } catch (error) {
    console.error(error instanceof SetupError ? `\n${error.message}` : error);
    process.exitCode = 1;
  }
}

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Runs a program on our terminal and resolves to its exit code.
 * A request to stop is passed on, and ends this process too once the program has cleaned up.
 */
export function run([program, ...args], options = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: ROOT, stdio: 'inherit', ...options });
    let stopped = false;
    const forward = (signal) => {
      stopped = true;
      // On Windows the console has told the child already, and kill() would end it without clean-up.
      if (!WINDOWS) child.kill(signal);
    };
    for (const signal of STOP_SIGNALS) process.on(signal, forward);
    child.on('error', (error) => reject(new SetupError(`Could not run ${program}: ${error.message}`)));
    child.on('close', (code, signal) => {
      for (const name of STOP_SIGNALS) process.off(name, forward);
      const status = code ?? 128 + os.signals[signal];
      if (stopped) process.exit(status);
      resolve(status);
    });
  });
}

/** Like `run`, but a non-zero exit is an error. */
export async function runOrThrow(command, options) {
  const code = await run(command, options);
  if (code !== 0) throw new SetupError(`"${command.join(' ')}" ended with code ${code}.`);
}

/** What a short command prints, or undefined if it fails. */
export function outputOf([program, ...args], options = {}) {
  const result = spawnSync(program, args, { encoding: 'utf8', timeout: 60_000, ...options });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The full path of a program on PATH or in one of `moreFolders`. */
export function onPath(name, moreFolders = []) {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...moreFolders];
  const names = WINDOWS ? [`${name}.exe`, `${name}.cmd`] : [name];
  return folders.flatMap((folder) => names.map((file) => join(folder, file))).find(isProgram);
}

/** Those of our variables whose names match. */
export function variablesMatching(pattern) {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => pattern.test(name)));
}

/** Windows cannot start most programs without these. Other systems have none of them. */
export const systemVariables = () => variablesMatching(/^(SystemRoot|SystemDrive|windir|ComSpec|PATHEXT)$/i);
