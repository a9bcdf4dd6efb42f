// A program's version. Some take seconds to name it, so each file is asked once.
import { realpath, stat } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import valid from 'semver/functions/valid';
import { readOutput, type ProcessOptions } from './process';

const VERSION_TIMEOUT_MS = 20_000;

const known = new Map<string, string | undefined>();

/** Behind a wrapper, an update does not change the file that Hitch starts. */
export const forgetVersions = (): void => known.clear();

/** Runs the program with `--version` after its leading arguments. Undefined if it names none in time. */
export async function askVersion(program: ProcessOptions, signal?: AbortSignal): Promise<string | undefined> {
  const either = AbortSignal.any([AbortSignal.timeout(VERSION_TIMEOUT_MS), ...(signal ? [signal] : [])]);
  const output = await readOutput({ ...program, args: [...program.args, '--version'] }, either);
  signal?.throwIfAborted();
  // A wrapper's banner comes first, and may name versions of its own.
  const lines = stripVTControlCharacters(output).split('\n');
  const version = valid(lines.map((line) => /\d+\.\d+\.\d+/.exec(line)?.[0]).findLast(Boolean)) ?? undefined;
  program.log.info(`${program.command} ${version ? `is version ${version}` : 'did not name its version'}`);
  return version;
}

/** Calls `ask` only if this command has not been asked since its file last changed. */
export async function cachedVersion(
  [file, ...args]: [string, ...string[]],
  ask: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const { ino, mtimeMs, size } = await stat(file);
  // The name counts too: a version manager's shims are all one file.
  const key = JSON.stringify([file, args, await realpath(file), ino, mtimeMs, size]);
  if (!known.has(key)) known.set(key, await ask());
  return known.get(key);
}
