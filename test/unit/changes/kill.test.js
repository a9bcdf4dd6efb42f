// A real process is killed with SIGKILL in the middle of a snapshot, an Undo or a Redo.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { beforeAll, describe, expect, it } from 'vitest';
import { createProject, readTree } from '../../support/project.mjs';

const clean = { conflicts: [], failed: [] };
const names = Array.from({ length: 60 }, (_, i) => `dir-${i % 3}/file-${i}`);
let victim;

beforeAll(async () => {
  const dir = fs.mkdtempSync(join(tmpdir(), 'hitch-victim-'));
  victim = join(dir, 'victim.cjs');
  const entryPoints = [fileURLToPath(new URL('victim.mjs', import.meta.url))];
  await build({ entryPoints, bundle: true, platform: 'node', outfile: victim, logLevel: 'error' });
  return () => fs.rmSync(dir, { recursive: true });
});

const stored = (project, pattern) =>
  fs
    .readdirSync(project.storage, { recursive: true })
    .flatMap((name) => (pattern.test(name) ? join(project.storage, name) : []));

function killed(project, job, kill, edits = []) {
  const { root, storage, env } = project;
  const argument = JSON.stringify({ root, storage, job, kill, edits });
  const { status, signal, stderr } = spawnSync(process.execPath, [victim, argument], { env, encoding: 'utf8' });
  expect(process.platform === 'win32' ? status : signal, stderr).toBe(process.platform === 'win32' ? 1 : 'SIGKILL');
  expect(stored(project, /ledger\.lock$/), 'it died holding the lock').toHaveLength(1);
  project.reload();
}

/** Spares a test the ten seconds in which a dead window's locks go stale. One test below waits them out. */
function ageLocks(project) {
  for (const lock of stored(project, /\.lock$/)) fs.utimesSync(lock, 0, 0);
}

describe('a kill during a snapshot, in a project with a submodule', () => {
  function withSubmodule() {
    // Large enough that git has begun to store them when the kill comes.
    const files = names.map((name) => [`../library/${name}`, `${name}\n`.repeat(2000)]);
    const project = createProject({ own: 'old\n', ...Object.fromEntries(files) });
    project.commit('../library');
    project.commit();
    project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', '../library', 'sub');
    project.commit();
    const gitState = () => [readTree(project.path('.git'), { git: true }), project.read('sub/.git')];
    return { project, gitState, first: project.tree({ git: true }), firstGit: gitState() };
  }

  async function nextTurnWorks(project) {
    const changes = project.changes('B');
    const release = await changes.claim(AbortSignal.timeout(30_000), () => {});
    const before = project.tree({ git: true });
    await project.turn(() => ['own', `sub/${names[0]}`].forEach((name) => project.write(name, 'next\n')), 'B');
    await release();
    expect(await project.pending('B')).toEqual(['modified own', `modified sub/${names[0]}`]);
    expect(await changes.undo()).toMatchObject(clean);
    expect(project.tree({ git: true })).toEqual(before);
  }

  const reading = { call: 'readFileSync', pattern: 'file-\\d+', nth: 50 };

  it('leaves locks that soon give way, and the next turn works', async () => {
    const { project, first } = withSubmodule();
    killed(project, 'begin', reading);
    await nextTurnWorks(project);
    expect(project.tree({ git: true })).toEqual(first);
  });

  it.each([
    ['while it reads files', reading, true],
    ['after it wrote the ledger', { call: 'appendFileSync', pattern: 'snapshot\\.jsonl', nth: 1 }, false],
  ])("%s leaves the turn's work to review", async (_, kill, unknown) => {
    const { project, gitState, first, firstGit } = withSubmodule();
    const edits = names.map((name) => `sub/${name}`);
    killed(project, 'end', kill, edits);
    expect(gitState()).toEqual(firstGit);
    ageLocks(project);
    await nextTurnWorks(project);
    expect(await project.changes().list()).toMatchObject(edits.map(() => ({ added: 1, unknown })));
    expect(await project.changes().undo({ unknown: true })).toMatchObject(clean);
    expect(project.tree({ git: true })).toEqual(first);
  });
});

describe('a kill while many files are written', () => {
  async function afterTurn() {
    const project = createProject(Object.fromEntries(names.slice(10).map((name) => [name, `old ${name}\n`])));
    project.commit();
    const first = project.tree({ git: true });
    await project.turn(() => {
      for (const name of names.slice(0, 50)) project.write(name, `new ${name}\n`);
      for (const name of names.slice(50)) project.remove(name);
    });
    return { project, first, second: project.tree({ git: true }) };
  }

  const atWrite = (nth) => ({ call: 'appendFileSync', pattern: ' \\{"type":"write"', nth, after: true });
  const atResult = (nth) => ({ call: 'appendFileSync', pattern: ' \\{"type":"(mark|redo)"', nth });
  const moments = [
    ['before a file is written', atWrite(25), 24],
    ['just after a file was written', atResult(25), 25],
    ['just after the first file was written', atResult(1), 1],
  ];

  /** How many files are as in `to`. All else must be as in `from`. */
  function written(project, from, to) {
    const tree = project.tree({ git: true });
    const changed = Object.keys({ ...from, ...to, ...tree }).filter((path) => tree[path] !== from[path]);
    for (const path of changed) expect(tree[path], path).toBe(to[path]);
    return changed.length;
  }

  it.each(moments)('by Undo, %s: Undo goes on, and Redo brings all back', async (_, kill, count) => {
    const { project, first, second } = await afterTurn();
    killed(project, 'undo', kill);
    expect(written(project, second, first)).toBe(count);
    expect(await project.pending()).toHaveLength(names.length - count);
    ageLocks(project);
    const changes = project.changes();
    expect(await changes.undo()).toMatchObject(clean);
    expect(project.tree({ git: true })).toEqual(first);
    for (const { op } of changes.undos().reverse()) expect(await changes.redo(op)).toMatchObject(clean);
    expect(project.tree({ git: true })).toEqual(second);
    expect([(await project.pending()).length, changes.undos()]).toEqual([names.length, []]);
  });

  it.each(moments)('by Undo, %s: Redo alone takes it back', async (_, kill) => {
    const { project, second } = await afterTurn();
    killed(project, 'undo', kill);
    ageLocks(project);
    expect(project.changes().undos()).toMatchObject([{ op: 'killed' }]);
    expect(await project.changes().redo('killed')).toMatchObject(clean);
    expect(project.tree({ git: true })).toEqual(second);
  });

  it.each(moments)('by Redo, %s: Redo goes on, and all is pending again', async (_, kill, count) => {
    const { project, first, second } = await afterTurn();
    await project.changes().undo({}, 'op');
    killed(project, 'redo', kill);
    expect(written(project, first, second)).toBe(count);
    ageLocks(project);
    expect(await project.changes().redo('op')).toMatchObject(clean);
    expect(project.tree({ git: true })).toEqual(second);
    expect(await project.pending()).toHaveLength(names.length);
  });

  it('and a hand edit of the last one: Redo reports the conflict, and still has the old bytes', async () => {
    const { project, first, second } = await afterTurn();
    killed(project, 'undo', atResult(25));
    const last = project.name(project.changes().undos()[0].paths.at(-1));
    expect(project.tree()[last]).toBe(first[last]);
    project.write(last, 'hand\n');
    ageLocks(project);
    expect((await project.changes().redo('killed')).conflicts).toEqual([project.path(last)]);
    await project.changes().redo('killed', true);
    expect(project.tree({ git: true })).toEqual(second);
  });

  it('leaves nothing half written in the storage once the next turn has begun', async () => {
    const { project } = await afterTurn();
    killed(project, 'undo', atWrite(25));
    const { dir } = project.folders.get(project.root);
    for (const name of ['copy.tmp', 'store/objects/pack/tmp_pack_x']) fs.writeFileSync(join(dir, name), 'half');
    ageLocks(project);
    await project.turn(() => {}, 'B');
    expect(stored(project, /\.tmp$|tmp_pack/)).toEqual([]);
    expect(await project.pending('B')).toEqual([]);
  });
});
