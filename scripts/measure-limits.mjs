// Measures change tracking at its limits, on real files and real git: the time of each step, and the longest
// stall of the event loop. Usage: npm run measure -- [files] [turn] [lines] [data] [cap] [count]
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const base = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), 'hitch-limits-')));

async function loadProduct() {
  const outfile = join(base, 'changes.cjs');
  const contents = ['folders', 'session-changes', 'git', 'state'].map((name) => `export * from './${name}';`).join('');
  const resolveDir = fileURLToPath(new URL('../src/changes', import.meta.url));
  await build({ stdin: { contents, resolveDir }, bundle: true, platform: 'node', outfile, logLevel: 'error' });
  return createRequire(import.meta.url)(outfile);
}

async function measure(label, work) {
  // Lets the set-up's garbage and fresh time stamps pass.
  await sleep(100);
  const start = performance.now();
  let [tick, stall] = [start, 0];
  const beat = () => ([stall, tick] = [Math.max(stall, performance.now() - tick), performance.now()]);
  const timer = setInterval(beat, 1);
  const result = await work();
  clearInterval(timer);
  beat();
  console.log(`| ${label} | ${((tick - start) / 1000).toFixed(2)} s | ${Math.round(stall)} ms |`);
  return result;
}

function createFolder({ Folders, SessionChanges, Git, DEFAULT_LIMITS }, name) {
  const root = join(base, name, 'project');
  const buffers = { unsaved: async () => undefined, reload: async () => {} };
  const git = new Git({ PATH: process.env.PATH, HOME: base });
  let turns = 0;
  const folder = {
    notices: [],
    limits: { ...DEFAULT_LIMITS },
    path: (file) => join(root, file),
    write(file, content) {
      fs.mkdirSync(dirname(folder.path(file)), { recursive: true });
      fs.writeFileSync(folder.path(file), content);
    },
    reload() {
      const folders = new Folders(join(base, name, 'storage'), git, buffers, () => folder.limits);
      folder.changes = new SessionChanges(folders, 'session', [root]);
      folder.stored = folders.get(root);
    },
    begin: () => folder.changes.record(`turn-${++turns}`, { notify: (_, text) => folder.notices.push(text) }),
  };
  folder.reload();
  return folder;
}

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const nameOf = (i) => `package-${Math.floor(i / 2000)}/module-${Math.floor(i / 50)}/file-${i}.ts`;
/** Three lines in five repeat all over the file, as in code. */
const codeLine = (i) => [`function f${i}() {\n`, `  const x = ${i};\n`, '  return x;\n', '}\n', '\n'][i % 5];
const source = (i) => range(60, (line) => codeLine(i * 60 + line)).join('');

function shuffled(lines) {
  let seed = 1;
  const keyed = lines.map((line) => ({ line, key: (seed = (seed * 48_271) % 2_147_483_647) }));
  return keyed.sort((a, b) => a.key - b.key).map(({ line }) => line);
}

const SCENARIOS = {
  async files(folder) {
    folder.write('.gitignore', 'node_modules/\n*.log\ndist/\n');
    for (let i = 0; i < 100_000; i++) folder.write(nameOf(i), source(i));
    const turn = await measure('100,000 files: first snapshot', folder.begin);
    folder.write(nameOf(7), 'changed\n');
    await measure('100,000 files: later snapshot', () => turn.end());
    folder.reload();
    await (await measure('100,000 files: first snapshot in a new window', folder.begin)).end();
    assert.equal((await folder.changes.list()).length, 1);
  },

  async turn(folder) {
    for (let i = 0; i < 5000; i++) folder.write(nameOf(i), source(i));
    const turn = await folder.begin();
    for (let i = 0; i < 5000; i++) folder.write(nameOf(i), source(i).replace('return x', 'return -x'));
    await measure('5,000 changed files: snapshot', () => turn.end());
    const { changes } = folder;
    const step = async (label, work) => {
      const result = await measure(`5,000 changed files: ${label}`, work);
      assert.equal((result.done ?? result).length, 5000);
    };
    await step('list', () => changes.list());
    await step('list again', () => changes.list());
    await step('list by turn', () => changes.byTurn());
    await step('undo', () => changes.undo({}, 'op'));
    await step('redo', () => changes.redo('op'));
    folder.reload();
    await step('list in a new window', () => folder.changes.list());
    await step('keep', () => folder.changes.keep());
  },

  async lines(folder) {
    const old = range(50_000, codeLine);
    const versions = {
      rewritten: range(50_000, (i) => codeLine(i + 70_001)),
      shuffled: shuffled(old),
      '2,000 scattered edits': old.map((line, i) => (i % 25 === 2 ? '}\n' : line)),
      'every other line changed': old.map((line, i) => (i % 2 ? `// ${i}\n` : line)),
    };
    folder.write('file', old.join(''));
    for (const [name, lines] of Object.entries(versions)) {
      const turn = await folder.begin();
      folder.write('file', lines.join(''));
      await turn.end();
      await measure(`50,000 lines, ${name}: list`, () => folder.changes.list());
      const { hunks } = await folder.changes.file(folder.path('file'));
      await measure(`50,000 lines, ${name}: undo of ${hunks.length} hunks`, () => folder.changes.undo());
      assert.equal(fs.readFileSync(folder.path('file'), 'utf8'), old.join(''));
    }
  },

  async data(folder) {
    folder.write('train.py', 'old\n');
    for (let i = 0; i < 1000; i++) {
      folder.write(`data/${i}.bin`, '');
      fs.truncateSync(folder.path(`data/${i}.bin`), 20 * 2 ** 20);
    }
    await (await measure('20 GB in 1,000 sparse files: first snapshot', folder.begin)).end();
    assert.match(folder.notices[0], /no room/);
    assert.ok(folder.stored.store.measure().bytes < 2 ** 20);
  },

  async cap(folder) {
    const cap = (folder.limits.maxStoreBytes = 512 * 2 ** 20);
    const rewrite = () => range(10, (i) => folder.write(`${i}.bin`, randomBytes(20 * 2 ** 20)));
    const step = async (label, work) => {
      const result = await measure(`512 MB store, 200 MB of random data: ${label}`, work);
      assert.ok(folder.stored.store.measure().bytes <= cap);
      return result;
    };
    rewrite();
    let turn = await step('first snapshot', folder.begin);
    rewrite();
    await step('snapshot after a rewrite', () => turn.end());
    await step('list', () => folder.changes.list());
    await step('keep', () => folder.changes.keep());
    turn = await step('start of a turn in the crowded store', folder.begin);
    rewrite();
    await step('snapshot that meets the cap', () => turn.end());
    await (await folder.begin()).end();
    assert.match(folder.notices[0], /no room/);
    await step('prune two days later', () => folder.stored.prune(Date.now() + 2 * 86_400_000));
  },

  async count(folder) {
    for (let i = 0; i < 250_000; i++) folder.write(nameOf(i), '');
    let beginning;
    await measure('250,000 empty files: until the notice', async () => {
      beginning = folder.begin();
      while (folder.notices.length === 0) await Promise.race([sleep(10), beginning]);
    });
    const turn = await measure('250,000 empty files: rest of the first snapshot', () => beginning);
    await measure('250,000 empty files: later snapshot', () => turn.end());
    assert.match(folder.notices[0], /past the first 200,000 files/);
  },
};

try {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
  for (const name of names) assert.ok(name in SCENARIOS, `Choose from: ${Object.keys(SCENARIOS).join(', ')}`);
  const product = await loadProduct();
  console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.version}\n`);
  console.log('| Step | Time | Longest stall |\n| --- | --- | --- |');
  for (const name of names) await SCENARIOS[name](createFolder(product, name));
} finally {
  fs.rmSync(base, { recursive: true, force: true });
}
