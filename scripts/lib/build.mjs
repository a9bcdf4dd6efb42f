import { rename, rm } from 'node:fs/promises';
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

/** Builds and writes hitch.vsix, which is replaced only by a whole package. */
export async function buildPackage() {
  await build();
  const partial = join(ROOT, `hitch-${process.pid}.vsix`);
  try {
    await runOrThrow([
      ...tool('@vscode/vsce', 'vsce'),
      'package',
      '--no-dependencies', // esbuild has bundled them
      // vsce would point the README's links at the repository's web address, and there is none.
      '--allow-missing-repository',
      '--no-rewrite-relative-links',
      `--out=${partial}`,
    ]);
    await rename(partial, VSIX);
  } finally {
    await rm(partial, { force: true });
  }
  console.log(`Wrote ${VSIX}`);
}
