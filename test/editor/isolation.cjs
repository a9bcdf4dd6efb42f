const assert = require('node:assert/strict');
const fs = require('node:fs');
const { hitch, pending, read, start, test, type, uri, write } = require('./harness.cjs');

const CLEAN = { conflicts: [], failed: [] };

test("an isolated session names the user's files, merges with unsaved text, and can take a keep back", async () => {
  write('apart.txt', 'old\n', 1);
  write('other/dropped.txt', 'x\n');
  const session = await start({ isolated: true });
  write('late.txt', 'not in the copy\n');
  await session.send(`node -e require('fs').writeFileSync('../real-second/apart.txt','new\\n')`);
  await session.send('write late.txt agent');
  await session.send('write other/dropped.txt one');
  assert.deepEqual(
    (await session.changes()).map((change) => change.uri.toString()).sort(),
    [uri('late.txt'), uri('other/dropped.txt'), uri('apart.txt', 1)].map(String).sort(),
  );
  await session.undo(uri('other/dropped.txt'));
  assert.equal(read('apart.txt', 1), 'old\n');

  const document = await type('apart.txt', 0, 'typed\n', 1);
  const { conflicts } = await session.keep();
  assert.deepEqual([conflicts.map(String), read('late.txt')], [[uri('late.txt').toString()], 'not in the copy\n']);
  assert.deepEqual([read('apart.txt', 1), document.getText()], ['new\n', 'typed\nnew\n']);
  // The first discards what is pending, and the second takes back the keep.
  assert.deepEqual([await session.undo(), read('apart.txt', 1)], [CLEAN, 'new\n']);
  assert.deepEqual([await session.undo(), read('apart.txt', 1), document.getText()], [CLEAN, 'old\n', 'typed\nold\n']);
  assert.deepEqual(await pending(session), ['modified apart.txt']);

  await session.keep(uri('apart.txt', 1));
  await session.undo();
  assert.equal(read('apart.txt', 1), 'new\n');
  await session.undo(uri('apart.txt', 1));
  assert.equal(read('apart.txt', 1), 'old\n');
  // As after a turn that failed.
  await session.keep();
  await session.send('say nothing');
  await session.undo();
  assert.equal(read('apart.txt', 1), 'new\n');
});

test('a race resolves best first, and writes nothing until an entry is kept', async () => {
  write('track/start.txt', '');
  const api = await hitch();
  const options = { prompt: 'write won.txt yes', profiles: ['broken', 'load'], folder: uri('track') };
  const [first, second] = await api.race({ ...options, verify: 'test -f start.txt -a -f won.txt' });
  assert.deepEqual([first.verified, first.result.profile, first.result.verdict], [true, 'load', 'passed']);
  assert.deepEqual([second.verified, second.result.error.kind], [false, 'not-installed']);
  assert.equal(fs.existsSync(uri('track/won.txt').fsPath), false);
  assert.deepEqual([await first.session.keep(), read('track/won.txt')], [CLEAN, 'yes\n']);
  assert.ok((await api.sessions()).includes(first.session));

  await assert.rejects(api.race({ ...options, profiles: ['load'] }), /2 to 8/);
  await assert.rejects(api.race({ ...options, profiles: ['load', 'wrong'] }), /"modle"/);
  await assert.rejects(api.race({ ...options, speed: 2 }), /no option "speed"/);
});
