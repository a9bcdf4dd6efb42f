// Runs a line that the user wrote as a setting, in the system's shell. No other text may come here.
import { delimiter } from 'node:path';
import type { Log } from '../core/log';
import { childEnv, type Env } from './environment';
import { startProcess } from './process';
import { foldersOf, loginShellFolders } from './search-path';

export interface ShellOptions {
  /** For the log, such as "The check". */
  name: string;
  line: string;
  cwd: string;
  /** The extension host's. */
  env: Env;
  log: Log;
  timeoutMs?: number;
  /** Both its outputs, in the order written. */
  onOutput(text: string): void;
}

/** `code` is absent if a signal ended it. */
export type ShellResult =
  { end: 'exited' | 'unstartable'; code?: number } | { end: 'timeout' | 'stopped'; code?: never };

/** What a shell exits with when it finds no such program, or may not run it. */
const NOT_RUN = process.platform === 'win32' ? [9009] : [126, 127];
/** A longer delay overflows, and the timer fires at once. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** Ends whatever the line has left running, too. */
export async function runLine(options: ShellOptions, signal: AbortSignal): Promise<ShellResult> {
  const { name, line, cwd, log, timeoutMs } = options;
  const own = childEnv(options.env);
  const path = new Set([...foldersOf(own.PATH), ...(await loginShellFolders(own, log))]);
  if (signal.aborted) return { end: 'stopped' };
  const child = startProcess({
    ...(process.platform === 'win32'
      ? { command: line, args: [], shell: true }
      : { command: '/bin/sh', args: ['-c', `exec 2>&1; ${line}`] }),
    name,
    cwd,
    env: { ...own, PATH: [...path].join(delimiter) },
    log,
    routine: /^/,
    onErrorLine: (text) => options.onOutput(`${text}\n`),
  });
  child.stdout.setEncoding('utf8').on('data', (text: string) => options.onOutput(text));
  child.stdin.end();

  let cut: 'timeout' | 'stopped' | undefined;
  const end = (why: typeof cut) => {
    cut ??= why;
    void child.stop();
  };
  const stop = () => end('stopped');
  const timer = timeoutMs ? setTimeout(end, Math.min(timeoutMs, LONGEST_DELAY), 'timeout') : undefined;
  signal.addEventListener('abort', stop);
  const exit = await child.exited;
  signal.removeEventListener('abort', stop);
  clearTimeout(timer);
  if (cut) return { end: cut };
  if (exit.signal) return { end: 'exited' };
  if (exit.code === undefined) options.onOutput(`${exit.crashed.message}\n`);
  return { end: exit.code === undefined || NOT_RUN.includes(exit.code) ? 'unstartable' : 'exited', code: exit.code };
}
