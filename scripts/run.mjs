// The entry of every npm script. It works on a fresh clone: it needs only Node 20, installs the dependencies,
// and hands over to tasks.mjs under the Node version that package.json pins.
import { delimiter, dirname, join } from 'node:path';
import { isInstalled, npmCommand, readJson } from './lib/npm.mjs';
import { main, outputOf, ROOT, run, runOrThrow, SetupError, WINDOWS } from './lib/process.mjs';

const PINNED_NODE = join(ROOT, 'node_modules/node/bin', WINDOWS ? 'node.exe' : 'node');
const PINNED_VERSION = `v${readJson(join(ROOT, 'package.json')).devDependencies.node}`;

const hasPinnedNode = () => outputOf([PINNED_NODE, '--version']) === PINNED_VERSION;

async function install() {
  console.log('Installing dependencies');
  // `npm ci` empties node_modules first, which Windows refuses while a program in it is running.
  const verb = WINDOWS && process.execPath === PINNED_NODE ? ['install', '--no-save'] : ['ci'];
  // npm itself may be on Node 20, and would warn about every package that wants 22.
  await runOrThrow([...npmCommand(), ...verb, '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']);
}

await main(async () => {
  if (Number.parseInt(process.versions.node) < 20) {
    throw new SetupError(`This is Node ${process.version}. Install Node.js 20 or later.`);
  }
  if (!isInstalled(ROOT) || !hasPinnedNode()) await install();
  if (!hasPinnedNode()) {
    throw new SetupError(
      `Node ${PINNED_VERSION} is not at ${PINNED_NODE}. The "node" package fetches it in an install script: ` +
        'run "npm ci --ignore-scripts=false".',
    );
  }
  process.env.PATH = dirname(PINNED_NODE) + delimiter + process.env.PATH;
  return run([PINNED_NODE, join(ROOT, 'scripts/tasks.mjs'), ...process.argv.slice(2)]);
});
