import { linkSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { expect, it } from 'vitest';
import { FileIndex } from '../../../src/editor/composer/file-index';
import { createProject } from '../../support/project.mjs';

const indexOf = (project, excludes = []) => new FileIndex(project.root, '', project.folders.git, () => excludes);
const paths = async (index, query) => (await index.search(query, 30)).map(({ path }) => path);

it('leaves out what git ignores and the editor excludes, and lists again only for news that counts', async () => {
  const names = ['src/a.ts', 'src/a.map', 'dist/a.js', 'lib/node_modules/a.js', 'out/a', 'src/out/a'];
  const project = createProject({ '.gitignore': 'dist\n', ...Object.fromEntries(names.map((name) => [name, ''])) });
  project.commit();
  const index = indexOf(project, ['**/node_modules', '**/*.{map,log}', 'out']);
  await index.refresh();
  expect((await paths(index, '')).sort()).toEqual(['.gitignore', 'lib/', 'src/', 'src/a.ts', 'src/out/', 'src/out/a']);

  for (const path of ['dist/b.js', '.git/index.lock', 'lib/node_modules/b.js']) index.touch(path);
  expect(index.refresh()).toBeUndefined();
  project.write('src/b.ts', '');
  project.remove('src/a.ts');
  index.touch('src/b.ts');
  await index.refresh();
  expect(await paths(index, '.ts')).toEqual(['src/b.ts']);
});

it('searches 50,000 files at once, and never holds up the event loop', { timeout: 180_000 }, async () => {
  const project = createProject({ '.gitignore': 'dist\n*.log\n', 'src/cart/total-price.ts': '' });
  const words = ['component', 'service', 'controller', 'parser', 'session', 'router', 'adapter', 'table'];
  for (let folder = 0; folder < 1000; folder++) {
    const at = `packages/${words[folder % 8]}-${folder % 40}/src/${words[folder % 7]}${folder}`;
    project.write(`${at}/index.ts`, '');
    for (let file = 1; file < 50; file++) {
      linkSync(project.path(`${at}/index.ts`), project.path(`${at}/${words[file % 8]}-${words[file % 5]}${file}.ts`));
    }
  }
  /** In milliseconds of processor time, which other tests do not add to. */
  async function cost(work) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    return Math.round((user + system) / 1000);
  }
  const index = indexOf(project);
  const delay = monitorEventLoopDelay();
  delay.enable();
  const listing = await cost(() => index.refresh());
  const searches = [];
  for (const query of ['s', 'se', 'ses', 'sessparser', 'pack/rout/index', 'totprice', 'zzz']) {
    searches.push(await cost(() => index.search(query, 30)));
  }
  delay.disable();
  const pause = Math.round(delay.max / 1e6);
  console.log(`Listing: ${listing} ms. Searches: ${searches.join(', ')} ms. Longest pause: ${pause} ms.`);

  expect((await paths(index, 'totprice'))[0]).toBe('src/cart/total-price.ts');
  expect((await paths(index, 'cart'))[0]).toBe('src/cart/');
  expect(searches.toSorted((a, b) => a - b)[3]).toBeLessThan(250);
  expect(pause).toBeLessThan(1000);
});
