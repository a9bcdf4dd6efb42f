import { stat } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import lt from 'semver/functions/lt';
import valid from 'semver/functions/valid';
import { readOutput, type ProcessOptions } from './process';

/** Only a pass is kept: behind a wrapper, an update does not change the file that Hitch starts. */
const passed = new Set<string>();

/**
 * Runs the program with `--version` after its leading arguments.
 *
 * @returns its version if that is below `minimum`. A program that names none gets the benefit of the doubt: if it
 * is broken, the real start says how.
 */
export async function versionBelow(
  minimum: string,
  program: ProcessOptions,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { mtimeMs, size } = await stat(program.command);
  const key = JSON.stringify([program.command, program.args, mtimeMs, size, minimum]);
  if (passed.has(key)) return undefined;

  const output = await readOutput({ ...program, args: [...program.args, '--version'] }, signal);
  signal.throwIfAborted();
  // A wrapper's banner comes first, and may name versions of its own.
  const lines = stripVTControlCharacters(output).split('\n');
  const version = valid(lines.map((line) => /\d+\.\d+\.\d+/.exec(line)?.[0]).findLast(Boolean));
  if (!version) {
    program.log.warn(`${program.name} did not name its version`);
    return undefined;
  }
  program.log.info(`${program.name} is version ${version}`);
  if (lt(version, minimum)) return version;
  passed.add(key);
  return undefined;
}
