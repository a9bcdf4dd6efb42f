// One database holds all conversations of a home, and opencode does not start while that is damaged.
import { rename, stat } from 'node:fs/promises';
import path from 'node:path';
import type { Launch } from '../harness';

export const DAMAGED = /file is not a database|database disk image is malformed|malformed database schema/;

export const databaseIn = (folder: string): string => path.join(folder, 'sessions.db');

/** Tells one database from another that has taken its place. */
export const databaseId = async (home: string): Promise<bigint | undefined> =>
  (await stat(databaseIn(home), { bigint: true }).catch(() => undefined))?.ino;

/** Keeps it under another name, unless another window has replaced it meanwhile. @param id from before the start */
export async function setAside({ home, log }: Launch, id: bigint | undefined): Promise<void> {
  if (id !== (await databaseId(home))) return;
  const file = databaseIn(home);
  const kept = path.join(home, `damaged-${Date.now()}.db`);
  // Not every part is there. If the database itself stays, the next start fails in opencode's own words.
  for (const part of ['-wal', '-shm', '']) await rename(file + part, kept + part).catch(() => undefined);
  log.warn(`opencode's database is damaged, so it begins a new one. The old one is kept as ${kept}`);
}
