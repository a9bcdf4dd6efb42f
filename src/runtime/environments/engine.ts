// The one thing that Hitch needs of Docker, Podman, ssh or sudo: a POSIX shell on the other side, on a pair of pipes.
import { FailureError } from '../../core/failure';
import type { Log } from '../../core/log';
import { findProgram } from '../discovery';
import { userHome, type Env } from '../environment';

export type Command = [program: string, ...args: string[]];

/** A folder of this machine, and its path on the other side. */
export interface Mount {
  here: string;
  there: string;
}

export interface Engine {
  /** Runs `sh` there. */
  shell: Command;
  /** Runs a program there, with a terminal. */
  terminal(command: string[]): Command;
  /** Which folders the other side shares. Absent if it may share any, under its own path. */
  mounts?: Mount[];
  /** The fix for a start that failed with this error output, if it is known. */
  advice?(output: string): string | undefined;
  /** Ends what `shell` has started, if the end of its input may not. It is run after a killed window too. */
  remove?: Command;
  pause?: Command;
  resume?: Command;
}

export interface EngineOptions {
  /** For the engine's own program, and not for the agent. */
  env: Env;
  log: Log;
  /** What a new container gets to see. */
  folders: readonly string[];
  /** Holds the home folders of images. */
  storage: string;
  signal: AbortSignal;
}

/** One word for any POSIX shell, fish and csh alike. */
export const shellWord = (text: string): string => `'${text.replace(/['\\!]/g, "'\\$&'")}'`;

export const environmentFailure = (kind: 'not-installed' | 'environment', message: string): FailureError =>
  new FailureError({ kind, message, fixes: [{ action: 'edit-profiles' }] });

export async function findEngine(program: string, { env, log }: EngineOptions): Promise<string | undefined> {
  const result = await findProgram(program, { env, cwd: userHome(env), log });
  return result.found ? result.file : undefined;
}

/** @throws FailureError */
export async function requireEngine(program: string, options: EngineOptions): Promise<string> {
  const file = await findEngine(program, options);
  if (file) return file;
  throw environmentFailure(
    'not-installed',
    `The profile's environment needs "${program}", which was not found. Install it.`,
  );
}
