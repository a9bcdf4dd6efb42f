// An extension host that is killed runs no clean-up, and the agents would work on unseen. So one small process
// holds a pipe from the host, and ends every tree that is still listed when the pipe closes.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import type { Log } from '../core/log';
import { trackTree, type ProcessTree, type TreeRoot } from './process-tree';

interface CleanUp {
  command: [string, ...string[]];
  env: Record<string, string>;
}

/** The watchdog's program. Each line lists all trees. It runs from its source text: it can use only its argument. */
function watch(track: typeof trackTree): void {
  let trees = new Map<string, ProcessTree>();
  const lines = process.getBuiltinModule('node:readline').createInterface({ input: process.stdin });
  let cleanUps: CleanUp[] = [];
  lines.on('line', (line) => {
    const { roots, ...rest } = JSON.parse(line) as { roots: TreeRoot[]; cleanUps: CleanUp[] };
    cleanUps = rest.cleanUps;
    const keyed = roots.map((root) => [JSON.stringify(root), root] as const);
    trees = new Map(keyed.map(([key, root]) => [key, trees.get(key) ?? track(root)]));
  });
  lines.on('close', () => {
    for (const tree of trees.values()) void tree.end(1500);
    for (const {
      command: [program, ...args],
      env,
    } of cleanUps) {
      process
        .getBuiltinModule('node:child_process')
        .execFile(program, args, { env, windowsHide: true }, () => undefined);
    }
  });
}

/** By mark. */
const guarded = new Map<string, TreeRoot>();
const cleanUps = new Set<CleanUp>();
let pipe: Writable | undefined;
/** Before the next watchdog. It grows, in case none can run. */
let pauseMs = 250;

const sendList = () => pipe?.write(`${JSON.stringify({ roots: [...guarded.values()], cleanUps: [...cleanUps] })}\n`);

function startWatchdog(log: Log): void {
  if (pipe) return;
  const watchdog = spawn(process.execPath, ['-e', `(${watch.toString()})(${trackTree.toString()})`], {
    // In desktop VS Code the executable is Electron.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '' },
    cwd: dirname(process.execPath),
    stdio: ['pipe', 'ignore', 'ignore'],
    // Out of reach of whatever kills the host's process group or job.
    detached: true,
    windowsHide: true,
  });
  const { stdin } = watchdog;
  const lost = (why: unknown) => {
    if (pipe !== stdin) return;
    pipe = undefined;
    log.warn(`The watchdog has gone (${String(why)}). Another is started while an agent runs.`);
    setTimeout(() => guarded.size + cleanUps.size > 0 && startWatchdog(log), pauseMs).unref();
    pauseMs = Math.min(pauseMs * 2, 60_000);
  };
  watchdog.on('error', lost).on('exit', (code, signal) => lost(signal ?? code));
  stdin.on('error', lost);
  watchdog.unref();
  (stdin as Socket).unref();
  pipe = stdin;
  sendList();
}

/**
 * Has the tree ended if this process dies. Call it before the root starts, since this process may die at any
 * moment, and again as more is known. Without the root's `start`, the watchdog ends nothing older than itself.
 */
export function guard(root: TreeRoot, log: Log): void {
  startWatchdog(log);
  guarded.set(root.mark, root);
  sendList();
}

/** Has the command run if this process dies, until the result is called. For what is no process of ours: a container. */
export function guardCleanUp(command: CleanUp['command'], env: CleanUp['env'], log: Log): () => void {
  const cleanUp = { command, env };
  startWatchdog(log);
  cleanUps.add(cleanUp);
  sendList();
  return () => void (cleanUps.delete(cleanUp) && sendList());
}

export function release(mark: string): void {
  guarded.delete(mark);
  sendList();
}
