// What the finders share: the cache, overrides, and the ways to fetch a program.
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { IS_ROOT, onPath, run, runOrThrow, SetupError } from '../lib/process.mjs';

export const CACHE = resolve(
  process.env.HITCH_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hitch'),
);

/** The path in an environment variable. A wrong one is an error: falling back would hide the typo. */
export function override(variable) {
  const path = process.env[variable];
  if (!path) return undefined;
  if (!existsSync(path)) throw new SetupError(`${variable} is set to ${path}, which does not exist.`);
  return resolve(path);
}

// A marker rather than a final rename, because a conda environment cannot be moved.
const marker = (folder) => `${folder}.incomplete`;

export const isFetched = (folder) => existsSync(folder) && !existsSync(marker(folder));

/** Has `fill` make `folder` anew. The folder does not count as fetched until `fill` has succeeded. */
export async function fetchInto(folder, fill) {
  await mkdir(dirname(folder), { recursive: true });
  await writeFile(marker(folder), '');
  await rm(folder, { recursive: true, force: true });
  await fill();
  await rm(marker(folder));
}

/** Asks once before a download, because the downloaders retry for minutes where there is no network. */
export async function requireReachable(url) {
  if (process.env.HITCH_NO_DOWNLOADS) throw new SetupError('HITCH_NO_DOWNLOADS is set');
  const response = await fetch(url, { method: 'HEAD', signal: AbortSignal.timeout(5000) }).catch(() => undefined);
  if (!response) throw new SetupError(`${new URL(url).host} cannot be reached`);
}

export async function installDebianPackage(name) {
  const apt = onPath('apt-get');
  if (!apt) throw new SetupError('this system has no apt-get');
  if (!IS_ROOT) throw new SetupError('apt-get needs root');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  // One dead source fails the update, though the package may well come from another.
  await run([apt, 'update', '-qq'], { env });
  await runOrThrow([apt, 'install', '-y', '-qq', '--no-install-recommends', name], { env });
}

export async function installFromCondaForge(folder, spec) {
  const micromamba = onPath('micromamba');
  if (!micromamba) throw new SetupError('micromamba is not on PATH');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await fetchInto(folder, () =>
    runOrThrow([micromamba, 'create', '--yes', '--quiet', '--prefix', folder, ...channel, spec]),
  );
}

/**
 * Tries each source in turn and resolves to the first result.
 * @param {Record<string, () => Promise<unknown>>} sources
 * @throws SetupError that says why each one failed, followed by `advice`.
 */
export async function fetchFromFirst(what, sources, advice) {
  const reasons = [];
  for (const [name, source] of Object.entries(sources)) {
    console.log(`Fetching ${what}: trying ${name}`);
    try {
      const found = await source();
      if (found) return found;
      reasons.push(`  ${name}: it finished, but the program is not there`);
    } catch (error) {
      reasons.push(`  ${name}: ${error.message}`);
    }
  }
  throw new SetupError([`${what} is not installed and could not be fetched.`, ...reasons, advice].join('\n'));
}
