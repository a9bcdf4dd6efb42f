// Locks that hold across windows. One whose holder was killed goes stale and is taken over.
// The calls are synchronous: a prompt takes five locks, and each trip through the thread pool would delay it.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkSync, lockSync } from 'proper-lockfile';
import { CLAIM } from './claim-files';
import { folderKey, isInside } from './paths';

const POLL_MS = 100;
// By default a lock lost while the computer slept would throw from a timer and take the extension host down.
const OPTIONS = { realpath: false, stale: 10_000, update: 2000, onCompromised: () => undefined };

export type Release = () => Promise<void>;

async function acquire(path: string): Promise<Release> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  for (;;) {
    try {
      const release = lockSync(path, OPTIONS);
      return () =>
        Promise.resolve()
          .then(release)
          .catch(() => undefined);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await pause(POLL_MS);
    }
  }
}

const queues = new Map<string, Promise<unknown>>();

/** Runs `work` while no other window, and nothing else in this one, holds the lock on `path`. Not re-entrant. */
export function withLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const run = async () => {
    const release = await acquire(path);
    try {
      return await work();
    } finally {
      await release();
    }
  };
  const result = (queues.get(path) ?? Promise.resolve()).then(run, run);
  queues.set(path, result);
  return result;
}

/** Claims all of `folders` or none: a claim on one of them, above it or below it, is in the way. */
export function tryClaimFolders(claims: string, folders: readonly string[]): Promise<Release | undefined> {
  return withLock(join(claims, 'all'), async () => {
    for (const name of readdirSync(claims)) {
      if (!name.endsWith(CLAIM)) continue;
      const file = join(claims, name);
      if (!checkSync(file, OPTIONS)) {
        rmSync(file, { force: true });
        continue;
      }
      const held = readFileSync(file, 'utf8');
      if (folders.some((folder) => isInside(held, folder) || isInside(folder, held))) return undefined;
    }
    const releases: Release[] = [];
    const releaseAll = async () => void (await Promise.all(releases.map((release) => release())));
    try {
      for (const folder of new Set(folders)) {
        const file = join(claims, folderKey(folder) + CLAIM);
        writeFileSync(file, folder);
        releases.push(await acquire(file));
      }
    } catch (error) {
      await releaseAll();
      throw error;
    }
    return releaseAll;
  });
}

/** The folders that any live window has claimed. Takes no lock, so it may be out of date at once. */
export function heldFolders(claims: string): string[] {
  try {
    const files = readdirSync(claims).flatMap((name) => (name.endsWith(CLAIM) ? join(claims, name) : []));
    return files.filter((file) => checkSync(file, OPTIONS)).map((file) => readFileSync(file, 'utf8'));
  } catch {
    return [];
  }
}

/** After the computer has slept every lock looks stale, until its holder has had the time to touch it. */
async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  const start = Date.now();
  await sleep(ms, undefined, { signal });
  if (Date.now() - start > OPTIONS.stale / 2) await sleep(OPTIONS.update * 1.5, undefined, { signal });
}

/** Waits for the claim, calling `onWait` if it cannot be had at once. */
export async function claimFolders(
  claims: string,
  folders: readonly string[],
  signal: AbortSignal,
  onWait: () => void,
): Promise<Release> {
  for (let first = true; ; first = false) {
    signal.throwIfAborted();
    const release = await tryClaimFolders(claims, folders);
    if (release) return release;
    if (first) onWait();
    await pause(POLL_MS * 2, signal);
  }
}
