// Finds and ends all that a program started. Its process group is not enough: agents give each command a session
// of its own, and a command whose parent has died is nobody's child any more.

export interface TreeRoot {
  /** Absent while it is being started. */
  pid?: number;
  /** When it started, once that has been looked up. */
  start?: number;
  /** The process that started it. */
  parent: number;
  /** What orphans are known by: see marks.ts. */
  mark: string;
}

export interface ProcessTree {
  /** The root's `start`, unless it had gone before that could be looked up. */
  readonly started: Promise<number | undefined>;
  /** Notes today's members, so that they are still known after their parents have gone. */
  remember(): Promise<void>;
  /** SIGTERM, then SIGKILL for what is left after `graceMs`. Resolves to the pids that outlast both. Never rejects. */
  end(graceMs: number): Promise<number[]>;
}

interface Row {
  pid: number;
  parent: number;
  group: number;
  /** When it started, in the system's own unit. A pid may be given out again; a pid with its start is not. */
  start: number;
}

/**
 * Call it right after starting the root.
 * The watchdog runs this function's source text, so it must use no import and nothing else from this file but types.
 */
export function trackTree(root: TreeRoot): ProcessTree {
  const { readdir, readFile } = process.getBuiltinModule('node:fs/promises');
  const { readFileSync } = process.getBuiltinModule('node:fs');
  const { execFile } = process.getBuiltinModule('node:child_process');
  const { setImmediate: pause, setTimeout: sleep } = process.getBuiltinModule('node:timers/promises');

  const output = (file: string, args: string[]) =>
    new Promise<string>((resolve) => {
      const options = { env: { ...process.env, LC_ALL: 'C' }, timeout: 5000, maxBuffer: 2 ** 26, windowsHide: true };
      execFile(file, args, options, (_error, stdout) => resolve(stdout));
    });

  async function linuxTable(): Promise<Row[]> {
    const pids = (await readdir('/proc').catch(() => [])).filter((name) => /^\d+$/.test(name));
    const stats: string[] = [];
    // These come from memory, and going through the thread pool would cost seven times as much.
    for (const [index, pid] of pids.entries()) {
      if (index % 200 === 199) await pause();
      try {
        stats.push(readFileSync(`/proc/${pid}/stat`, 'utf8'));
      } catch {
        // It has just gone.
      }
    }
    return stats.flatMap((stat) => {
      // The program's name comes in brackets, and may hold brackets and spaces itself.
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      // A process whose first thread has ended shows as a zombie, though its other threads may run on.
      if (!stat || (fields[0] === 'Z' && Number(fields[17]) <= 1)) return [];
      return { pid: parseInt(stat), parent: Number(fields[1]), group: Number(fields[2]), start: Number(fields[19]) };
    });
  }

  async function psTable(): Promise<Row[]> {
    const text = await output('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat=,lstart=']);
    return text.split('\n').flatMap((line) => {
      const [pid, parent, group, state, ...date] = line.trim().split(/\s+/);
      if (!state || state.startsWith('Z')) return [];
      return { pid: Number(pid), parent: Number(parent), group: Number(group), start: Date.parse(date.join(' ')) };
    });
  }

  async function windowsTable(): Promise<Row[]> {
    const shell = `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
    const query =
      'Get-CimInstance Win32_Process | ForEach-Object ' +
      "{ '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }";
    const text = await output(shell, ['-NoProfile', '-NonInteractive', '-Command', query]);
    return text.split('\n').flatMap((line) => {
      const [pid, parent, start] = line.trim().split(' ').map(Number);
      // Windows has no groups, but an orphan keeps its parent's id, which serves as well.
      return pid && parent && start ? { pid, parent, group: parent, start } : [];
    });
  }

  const table = process.platform === 'linux' ? linuxTable : process.platform === 'win32' ? windowsTable : psTable;

  async function isMarked(pid: number): Promise<boolean> {
    if (process.platform === 'win32') return false;
    const variable = `HITCH_TREE_${root.mark}=`;
    if (process.platform !== 'linux') {
      return (await output('/bin/ps', ['-Eww', '-o', 'command=', '-p', String(pid)])).includes(variable);
    }
    // Reading a process's memory blocks for as long as that process hangs on a dead disk.
    const read = (name: string) =>
      Promise.race([readFile(`/proc/${pid}/${name}`).catch(() => ''), sleep(1000, '', { ref: false })]);
    return (await read('limits')).includes(` ${root.mark} `) || (await read('environ')).includes(variable);
  }

  /** The start of every member seen so far, by pid. */
  const known = new Map<number, number>();

  /** Nothing that is older than `earliest` is a member. */
  async function findRoot(): Promise<{ start?: number; earliest: number }> {
    const rows = root.start === undefined ? await table() : [];
    const start = root.start ?? rows.find(({ pid, parent }) => pid === root.pid && parent === root.parent)?.start;
    if (root.pid !== undefined && start !== undefined) known.set(root.pid, start);
    return { start, earliest: start ?? rows.find(({ pid }) => pid === process.pid)?.start ?? Infinity };
  }
  const since = findRoot();

  async function members(): Promise<Row[]> {
    const { earliest } = await since;
    const all = await table();
    const rows = all.filter(({ start }) => start >= earliest);
    const live = new Map(rows.map((row) => [row.pid, row]));
    const isMember = (row: Row) => known.get(row.pid) === row.start;
    const descendsFrom = (row: Row, pid: number) => {
      const start = known.get(pid);
      // If a stranger has the pid by now, its children and its group are not ours.
      return start !== undefined && start <= row.start && (live.get(pid)?.start ?? start) === start;
    };

    // Only an orphan needs its mark looked for, and it has been adopted by a process older than the tree.
    const strays = rows.filter((row) => !isMember(row) && !live.has(row.parent));
    await Promise.all(strays.map(async (row) => (await isMarked(row.pid)) && known.set(row.pid, row.start)));
    for (;;) {
      const more = rows.filter(
        (row) => !isMember(row) && (descendsFrom(row, row.parent) || descendsFrom(row, row.group)),
      );
      if (more.length === 0) break;
      for (const row of more) known.set(row.pid, row.start);
    }
    const found = rows.filter(isMember);
    // An id that no member has, or has as its group, is free for a stranger. An empty table is one that was not read.
    const inUse = new Set(found.flatMap(({ pid, group }) => [pid, group]));
    for (const pid of known.keys()) if (all.length > 0 && !inUse.has(pid)) known.delete(pid);
    return found;
  }

  /** Resolves to what is left. It looks again and again, since members may still be starting others. */
  async function signalAll(signal: NodeJS.Signals, waitMs: number): Promise<number[]> {
    const deadline = Date.now() + waitMs;
    const signalled = new Set<number>();
    for (;;) {
      let rows = await members();
      // The table is not read in one moment: a member that starts another and leaves can hide both from one look.
      if (rows.length === 0 && process.platform !== 'win32') rows = await members();
      if (rows.length === 0) return [];
      for (const { pid } of rows.filter((row) => !signalled.has(row.pid))) {
        signalled.add(pid);
        try {
          process.kill(pid, signal);
        } catch {
          // It has just gone, or runs as another user.
        }
      }
      if (Date.now() >= deadline) return rows.map(({ pid }) => pid);
      await sleep(40);
    }
  }

  return {
    started: since.then(({ start }) => start),
    async remember() {
      await members();
    },
    async end(graceMs) {
      const left = await signalAll('SIGTERM', graceMs);
      return left.length > 0 ? signalAll('SIGKILL', 5000) : left;
    },
  };
}
