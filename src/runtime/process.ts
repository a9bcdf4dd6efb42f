// Starts a program and ends it with all that it started. Adapters see streams and never a pid, so the program
// could as well run in a container or on another machine.
import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { messageOf, type Failure } from '../core/failure';
import { quoted, type Direction, type Log } from '../core/log';
import { readLines } from './lines';
import { marked, newMark } from './marks';
import { trackTree } from './process-tree';
import { rationed } from './ration';
import { within } from './time';
import { guard, release } from './watchdog';

// VS Code gives an extension 5 s to deactivate.
const STOP_MS = 3800;
const POLITE_MS = 1200;
const TERM_MS = 1200;
const DRAIN_MS = 1000;

/** How a wrapper passes on that its program got SIGKILL. */
const KILLED_IN_SHELL = 128 + 9;

const TAIL_LINES = 8;
const TAIL_LINE_LENGTH = 400;

export interface ProcessOptions {
  /** The program as the user knows it, such as "Claude Code". */
  name: string;
  command: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  log: Log;
  /** `command` is a line for the system's shell. */
  shell?: boolean;
  /** Gets each line of its error output, without colours. */
  onErrorLine?: (line: string) => void;
  /** Lines of error output that tell of no fault. They are logged only at trace level, and explain no crash. */
  routine?: RegExp;
}

export interface Exit {
  code?: number;
  signal?: string;
  /** What to tell the user if the exit was not wanted. */
  crashed: Failure;
}

export interface RunningProcess {
  readonly name: string;
  /** Writing after the exit does no harm. */
  readonly stdin: Writable;
  /** Start reading at once: output that nobody listens to is dropped. */
  readonly stdout: Readable;
  /** Shows the log a message that went to it or came from it. */
  tap(direction: Direction, message: unknown): void;
  /** The last lines of its error output, without colours. */
  stderrTail(): string[];
  /** Resolves once it has gone or failed to start, its output is read and its leftovers are ended. Never rejects. */
  readonly exited: Promise<Exit>;
  /**
   * Ends the whole tree in under 4 s: the polite step, then SIGTERM, then SIGKILL. SIGTERM follows as soon as
   * `polite` settles, so a step that should make the program leave also awaits `exited`. Never rejects.
   */
  stop(polite?: () => Promise<unknown>): Promise<void>;
  /** Ends a program that cannot be talked to any more. `crashed` then says "<name> <problem>." */
  abandon(problem: string): void;
}

function keepTail(stderr: Readable, { name, log, onErrorLine, routine }: ProcessOptions): string[] {
  const tail: string[] = [];
  const note = rationed(log, name);
  void readLines(stderr, {
    onLine(raw) {
      const line = stripVTControlCharacters(raw).trimEnd();
      if (!line) return;
      const isRoutine = routine?.test(line);
      note(isRoutine ? 'trace' : 'info', `${name}: ${quoted(log, line)}`);
      onErrorLine?.(line);
      if (isRoutine) return;
      tail.push(line.length > TAIL_LINE_LENGTH ? `${line.slice(0, TAIL_LINE_LENGTH)}…` : line);
      if (tail.length > TAIL_LINES) tail.shift();
    },
    onTooLong: () => note('warn', `${name}: passed over a very long line of error output`),
    maxBytes: 1024 * 1024,
  });
  return tail;
}

function spawnGuarded(options: ProcessOptions, mark: string) {
  const { command, args, env } = marked(options, mark);
  guard({ parent: process.pid, mark }, options.log);
  try {
    return execa(command, args, {
      cwd: options.cwd,
      env,
      extendEnv: false,
      shell: options.shell,
      buffer: false,
      reject: false,
      // A process group of its own, or taskkill on Windows.
      killDescendants: true,
      // The watchdog does that, and for the whole tree.
      cleanup: false,
    });
  } catch (error) {
    release(mark);
    throw error;
  }
}

/** A program that cannot be started shows as `exited`. @throws for arguments that no program can take (a NUL). */
export function startProcess(options: ProcessOptions): RunningProcess {
  const { name, command, log } = options;
  const mark = newMark();
  const child = spawnGuarded(options, mark);
  const { stdin, stdout, stderr, pid, nodeChildProcess } = child;
  log.info(`Started ${name} (${pid ?? 'failed'}): ${command}`);
  stdin.on('error', (error) => log.trace(`${name} takes no more input: ${error.message}`));
  const tail = keepTail(stderr, options);

  const root = pid === undefined ? undefined : { pid, parent: process.pid, mark };
  const tree = root && trackTree(root);
  if (root) guard(root, log);

  let running = root !== undefined;
  void tree?.started.then((start) => root && running && guard({ ...root, start }, log));
  let problem: string | undefined;
  let ending: Promise<void> | undefined;
  // On a slow machine this outlasts the wait for it, and the tree stays guarded until it is done.
  async function sweep(): Promise<void> {
    const left = (await tree?.end(TERM_MS)) ?? [];
    if (left.length > 0) log.warn(`${name} left processes that Hitch could not end: ${left.join(', ')}`);
    await gone;
    release(mark);
  }
  const endTree = () =>
    (ending ??= (async () => {
      await within(TERM_MS + 700, sweep());
      // For where the process table is slow or cannot be read.
      if (running) child.kill('SIGKILL');
    })());

  // execa's own promise waits for the pipes, which a leftover command may hold open.
  const gone = new Promise<Omit<Exit, 'crashed'>>((resolve) => {
    if (running) {
      nodeChildProcess.once('exit', (code, signal) => {
        running = false;
        resolve({ code: code ?? undefined, signal: signal ?? undefined });
      });
    } else {
      void child.then((result) => {
        problem = `could not be started (${result.originalMessage ?? command})`;
        resolve({});
      });
    }
  });

  const exited = gone.then(async ({ code, signal }): Promise<Exit> => {
    await endTree();
    await within(DRAIN_MS, Promise.allSettled([finished(stdout), finished(stderr)]));
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    // Their readers pass on a last line as they close.
    await within(DRAIN_MS, Promise.allSettled([finished(stdout), finished(stderr)]));
    const how = signal ? `signal ${signal}` : `exit code ${code}`;
    log.info(`${name} ${problem ?? `ended (${how})`}`);
    const summary = `${name} ${problem ?? `stopped unexpectedly (${how})`}.`;
    const message = tail.length > 0 ? `${summary} Its last output:\n${tail.join('\n')}` : summary;
    const crashed: Failure = { kind: 'crashed', message, fixes: [{ action: 'show-log' }] };
    if (!problem && !stopping && (signal === 'SIGKILL' || code === KILLED_IN_SHELL)) crashed.cause = 'killed';
    return { code, signal, crashed };
  });

  async function stopInSteps(polite?: () => Promise<unknown>): Promise<void> {
    if (polite && running) {
      const ask = async () => {
        await tree?.remember();
        await polite();
      };
      const asked = ask().catch((error: unknown) => log.info(`${name} did not stop when asked: ${messageOf(error)}`));
      await within(POLITE_MS, Promise.race([asked, gone]));
    }
    await endTree();
    await exited;
  }

  let stopping: Promise<void> | undefined;
  const stop = (polite?: () => Promise<unknown>) => (stopping ??= within(STOP_MS, stopInSteps(polite)));

  return {
    name,
    stdin,
    stdout,
    tap: (direction, message) => log.wire?.(`${name} (${pid})`, direction, message),
    stderrTail: () => [...tail],
    exited,
    stop,
    abandon(why) {
      problem ??= why;
      void stop();
    },
  };
}

/** Runs a short program to its end and gives the start of its output. The signal ends it early. */
export async function readOutput(options: ProcessOptions, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const child = startProcess(options);
  const stop = () => void child.stop();
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (output.length < 1024 * 1024) output += text;
  });
  child.stdin.end();
  signal.addEventListener('abort', stop);
  await child.exited;
  signal.removeEventListener('abort', stop);
  return output;
}

/** Whether there is a process with this id, whoever owns it. Nothing is sent to it. */
export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
