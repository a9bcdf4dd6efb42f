import { chmod, mkdir } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * Makes sure of a harness's private config home, and returns its path. The path must never change: some CLIs
 * name their login in the system's keychain after it. The last segment is the account.
 */
export async function ensureHome(homes: string, harness: string): Promise<string> {
  const home = join(homes, harness, 'default');
  await mkdir(home, { recursive: true, mode: 0o700 });
  // It holds conversations and perhaps a login, and `mkdir` leaves an existing folder as it is.
  await chmod(home, 0o700);
  return home;
}
