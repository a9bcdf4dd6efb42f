import { cp, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
    await runOrThrow(
      [
        ...tool('@vscode/vsce', 'vsce'),
        'package',
        '--no-dependencies', // esbuild has bundled them
        // vsce would point the README's links at the repository's web address, and there is none.
        '--allow-missing-repository',
        '--no-rewrite-relative-links',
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
