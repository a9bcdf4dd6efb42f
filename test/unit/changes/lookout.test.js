import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { Folders } from '../../../src/changes/folders';
import { Git } from '../../../src/changes/git';
import { Lookout } from '../../../src/changes/lookout';
import { blobId } from '../../../src/changes/state';
import { createProject } from '../../support/project.mjs';

const FOLDERS = 20;
const HEAD_START_MS = 400;

/** A project whose scans let the lookout finish first, so that each folder rests on its verdict. */
async function setUp({ broken = false } = {}) {
  const names = Array.from({ length: FOLDERS * 100 }, (_, n) => `d${n % FOLDERS}/f${n}`);
  const project = createProject({ ...Object.fromEntries(names.map((name) => [name, name])), '.gitignore': 'out/\n' });
  const script = join(project.base, 'lookout.cjs');
  if (!broken)
    await build({ entryPoints: ['src/changes/lookout-thread.ts'], bundle: true, platform: 'node', outfile: script });
  const [errors, confirmed] = [[], new Set()];
  const lookout = new Lookout(script, (error) => errors.push(error));
  onTestFinished(() => lookout.dispose());
  const watch = (listings) => {
    const real = lookout.watch(listings);
    if (!real) return undefined;
    confirmed.clear();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, HEAD_START_MS);
    const confirms = (listing) => real.confirms(listing) && Boolean(confirmed.add(project.name(listing.sight.path)));
    return { ...real, confirms };
  };
  const { storage, env, limits } = project;
  project.folders = new Folders(storage, new Git(env), project.folders.buffers, () => limits, storage, { watch });
  // A stamp counts only once the file is no longer new.
  await sleep(100);
  await project.turn(() => {});
  return { project, errors, confirmed };
}

it('confirms the unchanged folders, and hides no kind of change', async () => {
  const { project, errors, confirmed } = await setUp();
  fs.mkdirSync(project.path('d6/out'));
  fs.utimesSync(project.path('d0/f0'), 1000, 1000);
  await sleep(100);
  await project.turn(() => {});
  const before = project.tree();
  await project.turn(() => {
    project.write('d0/f0', 'D0/F0');
    fs.utimesSync(project.path('d0/f0'), 1000, 1000);
    fs.chmodSync(project.path('d1/f1'), 0o755);
    project.remove('d2/f2');
    project.write('d3/added', 'new');
    project.remove('d4/f4');
    project.write('d4/f4/inside', 'new');
    fs.renameSync(project.path('d5/f25'), project.path('d5/f5'));
    project.remove('d6/out');
    project.write('d6/out', 'a file, which the rule does not match');
  });
  expect([...confirmed].filter((name) => /^d\d$/.test(name)).sort()).toEqual(['d7', 'd8', 'd9']);
  const changed = (await project.changes().list()).map(({ path }) => project.name(path));
  expect(changed).toEqual(expect.arrayContaining(['d0/f0', 'd1/f1', 'd2/f2', 'd3/added', 'd4/f4/inside', 'd5/f5']));
  expect(project.folders.get(project.root).latest.snapshot.get('d6/out').kind).toBe('file');
  await project.changes().undo();
  const untouched = (tree) => Object.entries(tree).filter(([name]) => !name.startsWith('d6/out'));
  expect(untouched(project.tree())).toEqual(untouched(before));
  expect(errors).toEqual([]);
}, 60_000);

it('still looks at a file of a confirmed folder that it had no stamp for', async () => {
  const { project, confirmed } = await setUp();
  await project.turn(async (recording) => {
    project.write('d0/added', 'one');
    await recording.checkpoint();
    project.write('d0/added', 'two');
  });
  expect(confirmed).toContain('d0');
  expect(project.folders.get(project.root).latest.snapshot.get('d0/added').state.blob).toBe(blobId(Buffer.from('two')));
}, 60_000);

it('records all the same if the thread cannot start', async () => {
  const { project, errors, confirmed } = await setUp({ broken: true });
  await project.turn(() => project.write('d9/f9', 'new'));
  expect([await project.pending(), confirmed.size]).toEqual([['modified d9/f9'], 0]);
  await expect.poll(() => errors).toHaveLength(1);
}, 60_000);
