// No test can make a system give out an id again, or be another system. So the tracker's source runs here as it does in
// the watchdog, against a made-up process table in the form of each system. Nothing real is signalled.
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { trackTree } from '../../src/runtime/process-tree';

const [HOST, ROOT] = [50, 100];
const [MARK, OTHER] = ['4611686018427387905', '4611686018427387906'];

function createSystem(platform) {
  const rows = new Map();
  const signalled = [];
  let clock = 0;
  const all = (format) => [...rows.values()].map(format).join(platform === 'win32' ? '\r\n' : '\n');
  const variables = (pid) => `A=1 HITCH_TREE_${rows.get(Number(pid))?.mark}=1`;

  function execFile(file, args, _options, done) {
    if (platform === 'win32') {
      expect(file).toBe('C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe');
      return done(
        null,
        all(({ pid, parent, start }) => `${pid} ${parent} ${134_000_000_000n + BigInt(start)}0000000`),
      );
    }
    if (args[0] === '-Eww') return done(null, variables(args.at(-1)));
    const date = (start) => `Mon Jan  5 10:00:${String(start).padStart(2, '0')} 2026`;
    done(
      null,
      all(({ pid, parent, group, start }) => `  ${pid}  ${parent}  ${group} Ss   ${date(start)}`),
    );
  }
  function stat(file) {
    const { pid, parent, group, start } = rows.get(Number(file.split('/')[2]));
    return `${pid} (a) b (c) S ${parent} ${group} ${'0 '.repeat(14)}1 0 ${start} 0`;
  }
  const modules = {
    'node:child_process': { execFile },
    'node:fs': { readFileSync: stat },
    'node:fs/promises': {
      readdir: async () => [...rows.keys()].map(String),
      readFile: async (file) => (file.endsWith('environ') ? variables(file.split('/')[2]) : ''),
    },
  };

  const system = {
    signalled,
    /** With `leads`, in a process group of its own. `onSignal` takes the place of its exit. */
    start(pid, parent, { leads, ...more } = {}) {
      const { group = pid, mark } = rows.get(parent) ?? {};
      rows.set(pid, { pid, parent, group: leads ? pid : group, mark, start: ++clock, ...more });
    },
    exit(pid) {
      rows.delete(pid);
      // On Windows an orphan keeps the id of its dead parent.
      for (const row of rows.values()) if (row.parent === pid && platform !== 'win32') row.parent = 1;
    },
    running: () => [...rows.keys()].filter((pid) => pid > HOST),
    async track(root = { pid: ROOT }) {
      const tree = runInNewContext(`(${trackTree})`, { process: fake })({ parent: HOST, mark: MARK, ...root });
      await tree.remember();
      return tree;
    },
  };
  const fake = {
    platform,
    pid: HOST,
    env: {},
    getBuiltinModule: (name) => modules[name] ?? process.getBuiltinModule(name),
    kill(pid, signal) {
      signalled.push(pid);
      (rows.get(pid).onSignal ?? (() => system.exit(pid)))(signal);
    },
  };
  system.start(1, 0);
  system.start(HOST, 1);
  system.start(ROOT, HOST, { leads: true, mark: MARK });
  return system;
}

describe.each(['linux', 'darwin', 'win32'])('on a table as %s gives it', (platform) => {
  it("ends a shim, its Node, the CLI and its commands, and spares another window's", async () => {
    const system = createSystem(platform);
    const tree = await system.track();
    for (const pid of [101, 102, 103, 104]) system.start(pid, pid - 1, { leads: pid === 103 });
    system.start(200, 1, { leads: true, mark: OTHER });
    system.start(201, 200);
    system.exit(200);

    expect(await tree.end(0)).toEqual([]);
    expect(system.running()).toEqual([201]);
  });

  it('ends what a dead root has left, and what a member starts as it goes', async () => {
    const system = createSystem(platform);
    const tree = await system.track();
    system.start(101, ROOT, { onSignal: () => (system.start(102, 101), system.exit(101)) });
    system.exit(ROOT);

    await tree.end(0);
    expect(system.running()).toEqual([]);
  });

  it("spares a stranger who has got the root's id, and that stranger's children", async () => {
    const system = createSystem(platform);
    const tree = await system.track();
    system.exit(ROOT);
    system.start(ROOT, 1, { leads: true });
    system.start(101, ROOT);

    await tree.end(0);
    expect(system.signalled).toEqual([]);
  });

  it("spares the orphans of a stranger who had a member's id for a while", async () => {
    const system = createSystem(platform);
    system.start(101, ROOT, { leads: true });
    const tree = await system.track();
    system.exit(101);
    await tree.remember();
    system.start(101, 1, { leads: true });
    system.start(102, 101);
    system.exit(101);

    await tree.end(0);
    expect(system.signalled).toEqual([ROOT]);
  });

  it("spares an older process whose dead parent's id a member has got", async () => {
    const system = createSystem(platform);
    const tree = await system.track();
    system.start(101, 1);
    system.start(102, 101);
    system.exit(101);
    system.start(101, ROOT);

    await tree.end(0);
    expect(system.running()).toEqual([102]);
  });

  if (platform === 'win32') return;
  it('finds a root by its mark when the host died before it could tell the pid', async () => {
    const system = createSystem(platform);
    const tree = await system.track({});
    system.exit(HOST);

    await tree.end(0);
    expect(system.signalled).toEqual([ROOT]);
  });
});
