// Both ends of a mirror in one process, on a pair of pipes. Tests play the agent by writing to the far folder.
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Copy, newLayout } from '../../../src/changes/copies/copy';
import { IsolatedChanges } from '../../../src/changes/copies/isolated-changes';
import { inCopy } from '../../../src/changes/copies/layout';
import { Mirror } from '../../../src/changes/mirror/mirror';
import { mirrorServer } from '../../../src/changes/mirror/server';
import { MirrorState } from '../../../src/changes/mirror/state';
import { Tree } from '../../../src/changes/mirror/tree';
import { DEFAULT_LIMITS } from '../../../src/changes/state';
import { Peer } from '../../../src/runtime/environments/peer';
import { createProject } from '../../support/project.mjs';

const HOST = { kind: 'ssh', host: 'box' };
const progress = { signal: new AbortController().signal };

/** A turn is running when it resolves. */
async function setUp(files, limits) {
  const { folders, root, base, env } = createProject(files, limits);
  const layout = newLayout(folders, [root]);
  const here = inCopy(layout, root);
  const copy = new Copy(folders, layout, [here]);
  await copy.make(progress);
  await copy.reach('ready');

  const [out, back] = [new PassThrough(), new PassThrough()];
  new Peer(out, back, mirrorServer(join(base, 'far'), env).handlers);
  const mirror = new Mirror(layout, HOST, new Peer(back, out, {}), folders);
  await mirror.open(false);
  await mirror.send(progress);
  await mirror.seal();
  const changes = new IsolatedChanges(folders, 'A', [here], copy);
  const recording = await changes.record('turn');
  onTestFinished(() => recording.end());
  const side = (folder) => ({
    read: (name) => fs.readFileSync(join(folder, name), 'utf8'),
    write: (name, text) => fs.writeFileSync(join(folder, name), text),
  });
  const there = join(mirror.root, relative(layout.dir, here));
  return { copy, mirror, here: side(here), there: side(there), sync: () => mirror.sync(changes) };
}

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

it('walks both sides at once, and merges a save that the walk here came too early for', async () => {
  const { here, there, sync } = await setUp({ a: '1\n2\n3\n', b: 'old\n' });
  there.write('a', 'agent\n2\n3\n');
  here.write('b', 'new\n');
  const { survey } = Tree.prototype;
  const walks = spyOn(Tree.prototype, 'changes');
  spyOn(Tree.prototype, 'survey').mockImplementation(async function (only) {
    await vi.waitFor(() => expect(walks).toHaveResolved(), 10_000);
    here.write('a', '1\n2\nmine\n');
    return survey.call(this, only);
  });
  expect(await sync()).toEqual([]);
  expect([here.read('a'), there.read('a'), there.read('b')]).toEqual(['agent\n2\nmine\n', 'agent\n2\nmine\n', 'new\n']);
});

it('merges a file above the default size limit, if the user has raised that', async () => {
  const middle = `${'x'.repeat(DEFAULT_LIMITS.maxFileBytes / 8)}\n`.repeat(8);
  const limits = { maxFileBytes: 2 * DEFAULT_LIMITS.maxFileBytes };
  const { here, there, sync } = await setUp({ a: `first\n${middle}last\n` }, limits);
  there.write('a', `agent\n${middle}last\n`);
  here.write('a', `first\n${middle}mine\n`);
  expect([await sync(), here.read('a').replace(/^x+\n/gm, '')]).toEqual([[], 'agent\nmine\n']);
});

it('merges a file that has outgrown a lowered limit, since Undo would not have it', async () => {
  const { here, there, sync } = await setUp({ a: '1\n2\n3\n' }, { maxFileBytes: 20 });
  there.write('a', 'agent\n2\n3\n');
  here.write('a', '1\n2\nmine, and a good deal longer\n');
  expect([await sync(), here.read('a')]).toEqual([[], 'agent\n2\nmine, and a good deal longer\n']);
});

it("parses each line of a mirror's log once, however many turns ask what is left there", async () => {
  const { copy, mirror } = await setUp({ a: 'old\n' });
  const parse = spyOn(JSON, 'parse');
  for (let turn = 0; turn < 3; turn++) {
    mirror.enter();
    expect(copy.awayIn).toEqual([HOST]);
    await mirror.leave();
    expect([await copy.sideWork(), copy.awayIn]).toEqual([[], []]);
  }
  expect(parse.mock.calls.filter(([text]) => text.startsWith('{"agreed"'))).toHaveLength(1);
});

it('knows what is left on a host after another window has begun its log anew', async () => {
  const { copy, mirror } = await setUp({ a: 'old\n' });
  mirror.enter();
  expect(copy.awayIn).toEqual([HOST]);
  const other = new MirrorState(copy.layout, HOST);
  other.begin('another');
  other.note({ aside: ['side'] });
  // Longer than the old one, so that its size does not give it away.
  other.add([['long'.repeat(500), null, null]]);
  expect([copy.awayIn, await copy.sideWork()]).toEqual([[], ['side']]);
  await copy.empty();
  expect(copy.awayIn).toEqual([]);
});
