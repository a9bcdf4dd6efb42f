// Part of the bootstrap: runs on Node 20 before anything is installed, so it imports only Node's own modules.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { onPath, SetupError, WINDOWS } from './process.mjs';

export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** The command that runs npm without a shell, which `npm.cmd` would need. */
export function npmCommand() {
  const { npm_execpath: script = '', npm_node_execpath: node = process.execPath } = process.env;
  if (basename(script) === 'npm-cli.js') return [node, script];
  const launcher = onPath('npm');
  if (!launcher) throw new SetupError('npm is not on PATH. Install Node.js 20 or later, which comes with it.');
  return WINDOWS ? [node, join(dirname(launcher), 'node_modules/npm/bin/npm-cli.js')] : [launcher];
}

/**
 * Whether `folder` has the packages that its lock file asks for.
 * npm writes its record in node_modules last, so an install that was cut off does not count.
 */
export function isInstalled(folder) {
  const record = join(folder, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson(join(folder, 'package-lock.json')).packages).every(([path, wanted]) => {
    if (path === '') return true;
    if (!installed[path]) return wanted.optional === true; // binaries for other platforms
    return installed[path].version === wanted.version && existsSync(join(folder, path));
  });
}
