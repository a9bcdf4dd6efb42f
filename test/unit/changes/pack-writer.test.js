import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { expect, it } from 'vitest';
import { writePack } from '../../../src/changes/pack-writer';
import { blobId } from '../../../src/changes/state';
import { createProject } from '../../support/project.mjs';

it('writes a pack that git accepts, and the very index that git makes for it', () => {
  const project = createProject();
  project.git('init', '-q');
  const packs = project.path('.git/objects/pack');
  const blobs = [0, 1, 15, 16, 2047, 2048, 100_000].map((size) => randomBytes(size));
  writePack(packs, [...blobs, blobs[3]]);
  writePack(packs, blobs);
  const [index, pack, ...rest] = fs.readdirSync(packs).map((name) => `${packs}/${name}`);
  expect(rest).toEqual([]);
  project.git('index-pack', '--strict', '-o', project.path('theirs.idx'), pack);
  expect(fs.readFileSync(index)).toEqual(fs.readFileSync(project.path('theirs.idx')));
  const sizes = blobs.map((blob) => Number(project.git('cat-file', '-s', blobId(blob))));
  expect(sizes).toEqual(blobs.map(({ length }) => length));
});
