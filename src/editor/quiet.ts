// Whether a window has a reason to load Hitch before it is opened. A workspace folder with nothing to review and
// nothing running has a mark beside its sessions, so that telling takes no reading.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seemsClaimed } from '../runtime/claim-files';
import { folderKey } from '../runtime/paths';
import { workspaceFolders } from './uris';

const MARK = 'quiet';

const sessionFolders = (storage: string) =>
  workspaceFolders().map(({ real }) => join(storage, 'sessions', folderKey(real)));

/** The user's saves here must not be put down to a turn that another window runs. */
const hasTurnElsewhere = (storage: string) => seemsClaimed(join(storage, 'folders', 'claims'));

export const isQuiet = (storage: string): boolean =>
  sessionFolders(storage).every((folder) => existsSync(join(folder, MARK)) || !existsSync(folder)) &&
  !hasTurnElsewhere(storage);

export function markQuiet(storage: string, quiet: boolean): void {
  for (const folder of sessionFolders(storage)) {
    if (!quiet) rmSync(join(folder, MARK), { force: true });
    else if (existsSync(folder)) writeFileSync(join(folder, MARK), '');
  }
}
