// The pinned agent CLIs. They are a package of their own, so that building Hitch does not need their size.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isInstalled, npmCommand, readJson } from '../lib/npm.mjs';
import { outputOf, ROOT, runOrThrow, systemVariables, variablesMatching } from '../lib/process.mjs';

const FOLDER = join(ROOT, 'test/clis');

/** What npm needs to reach its registry. */
const KEPT = /^(PATH|TMPDIR|TEMP|TMP|npm_config_.*|NPM_TOKEN|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_.*)$/i;

async function npmIn(folder, verb) {
  const npm = npmCommand();
  const setting = (name) => outputOf([...npm, 'config', 'get', name]);
  // The install scripts start the CLIs, which must not meet the developer's keys, config or logins.
  const home = await mkdtemp(join(tmpdir(), 'hitch-install-'));
  const env = {
    ...systemVariables(),
    ...variablesMatching(KEPT),
    HOME: home,
    USERPROFILE: home,
    npm_config_userconfig: setting('userconfig'),
    npm_config_cache: setting('cache'),
  };
  try {
    // npm itself may be on Node 20, and would warn about every package that wants 22.
    await runOrThrow([...npm, verb, '--no-audit', '--no-fund', '--loglevel=error'], { cwd: folder, env });
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

export async function installClis() {
  if (isInstalled(FOLDER)) return;
  console.log('Installing the pinned agent CLIs in test/clis (about 2 GB)');
  await npmIn(FOLDER, 'ci');
}

/** Installs the latest release of each CLI afresh in `folder`, and prints how they differ from the pinned ones. */
export async function installLatestClis(folder) {
  const manifest = readJson(join(FOLDER, 'package.json'));
  const pinned = Object.entries(manifest.dependencies);
  const dependencies = Object.fromEntries(pinned.map(([name]) => [name, 'latest']));
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'package.json'), JSON.stringify({ ...manifest, dependencies }));
  await npmIn(folder, 'install');
  for (const [name, version] of pinned) {
    const latest = readJson(join(folder, 'node_modules', name, 'package.json')).version;
    console.log(`${name} ${latest}${latest === version ? '' : ` (pinned: ${version})`}`);
  }
}

/** The pinned opencode's own binary, which needs no `.cmd` launcher on Windows. */
export async function findOpencode() {
  await installClis();
  const folder = join(FOLDER, 'node_modules/opencode-ai');
  return join(folder, readJson(join(folder, 'package.json')).bin.opencode);
}
