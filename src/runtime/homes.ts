import { createHash } from 'node:crypto';
import { chmod, mkdir } from 'node:fs/promises';
import { join } from 'node:path';

/** Any name gives a valid folder of its own, also where case is ignored. */
function folderOf(account: string): string {
  const readable = account
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 24);
  return `${readable}-${createHash('sha256').update(account).digest('hex').slice(0, 8)}`;
}

/**
 * Makes sure of a harness's private config home, and returns its path. The path must never change: some CLIs
 * name their login in the system's keychain after it. The last segment is the account.
 */
export async function ensureHome(homes: string, harness: string, account?: string): Promise<string> {
  const home = join(homes, harness, account ? folderOf(account) : 'default');
  await mkdir(home, { recursive: true, mode: 0o700 });
  // It holds conversations and perhaps a login, and `mkdir` leaves an existing folder as it is.
  await chmod(home, 0o700);
  return home;
}
