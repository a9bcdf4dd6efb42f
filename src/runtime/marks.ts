// A command whose parent has gone is known only by what it inherited. So each tree carries a random number, in the name
// of a variable and, on Linux, in a resource limit. The limit is still there when a command has cleared its
// environment (`env -i`), written its title over it (nginx, Redis) or made it unreadable (ssh-agent).
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Env } from './environment';

/** Node cannot set a limit. This sets one and becomes the program, with the same pid. */
const PRLIMIT = '/usr/bin/prlimit';

interface Invocation {
  command: string;
  args: readonly string[];
  env: Env;
}

/** 62 random bits, always of 19 digits. */
export const newMark = (): string => String(2n ** 62n + (randomBytes(8).readBigUInt64BE() >> 2n));

/** Linux has not enforced the limit on file locks since 2.4.25, so it changes nothing for the program. */
const limitTo = (mark: string) => [`--locks=${mark}:`, '--'];

let limitShows: boolean | undefined;

function canMarkByLimit(mark: string): boolean {
  if (process.platform !== 'linux') return false;
  const tryIt = () => spawnSync(PRLIMIT, [...limitTo(mark), '/bin/cat', '/proc/self/limits'], { timeout: 5000 });
  return (limitShows ??= String(tryIt().stdout).includes(mark));
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return isAbsolute(file) && statSync(file).isFile();
  } catch {
    return false;
  }
}

/** `trackTree` looks for both marks. */
export function marked({ command, args, env }: Invocation, mark: string): Invocation {
  const direct = { command, args, env: { ...env, [`HITCH_TREE_${mark}`]: '1' } };
  // What cannot be started should fail in its own name.
  if (!canMarkByLimit(mark) || !isProgram(command)) return direct;
  return { ...direct, command: PRLIMIT, args: [...limitTo(mark), command, ...args] };
}
