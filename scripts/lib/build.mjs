import { cp, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { extensionPage } from './extension-page.mjs';
import { readJson } from './npm.mjs';
import { ROOT, runOrThrow } from './process.mjs';

export const VSIX = join(ROOT, 'hitch.vsix');

/** The command for a package's program, run by this Node: the launchers in .bin need a shell on Windows. */
export function tool(packageName, program = packageName) {
  const folder = join(ROOT, 'node_modules', packageName);
  const { bin } = readJson(join(folder, 'package.json'));
  return [process.execPath, join(folder, typeof bin === 'string' ? bin : bin[program])];
}

export const build = (args = []) => runOrThrow([process.execPath, 'esbuild.mjs', ...args]);

/** vsce lists every file below it before it reads .vscodeignore, and the agent CLIs in test/ make that take 10 s. */
async function copyForPacking() {
  const copy = await mkdtemp(join(tmpdir(), 'hitch-package-'));
  const names = (await readdir(ROOT)).filter((name) => !['node_modules', 'test', '.git'].includes(name));
  await Promise.all(names.map((name) => cp(join(ROOT, name), join(copy, name), { recursive: true })));
  return copy;
}

/** Builds and writes hitch.vsix, which is replaced only by a whole package. */
export async function buildPackage() {
  await build();
  const partial = join(ROOT, `hitch-${process.pid}.vsix`);
  const copy = await copyForPacking();
  try {
    // With a repository, vsce points the README's links and pictures at it.
    const { repository } = readJson(join(ROOT, 'package.json'));
    for (const page of ['README.md', 'CHANGELOG.md'].map((name) => join(copy, name)))
      await writeFile(page, extensionPage(await readFile(page, 'utf8'), { online: repository !== undefined }));
    await runOrThrow(
      [
        ...tool('@vscode/vsce', 'vsce'),
        'package',
        '--no-dependencies', // esbuild has bundled them
        '--allow-missing-repository',
        `--out=${partial}`,
      ],
      { cwd: copy },
    );
    await rename(partial, VSIX);
  } finally {
    await rm(partial, { force: true });
    await rm(copy, { recursive: true, force: true });
  }
  console.log(`Wrote ${VSIX}`);
}
