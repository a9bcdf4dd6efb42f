// Where npm cannot link Grok's binary, as on Windows, it leaves a Node script. That unpacks 166 MB into whichever home
// it is pointed at, and runs that copy ever after, also once Grok has been updated. So it never sees a private home.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Installation } from '../harness';
import { usersGrokHome } from './launch';

const MAX_SCRIPT_BYTES = 16 * 1024;

/** A profile's own `command` may be a wrapper, and is run as it is. */
export function isLauncher({ profile, command: [file] }: Installation): boolean {
  if (profile.command || (statSync(file, { throwIfNoEntry: false })?.size ?? Infinity) > MAX_SCRIPT_BYTES) return false;
  return /@xai-official[\\/+]grok|grok-bootstrap/.test(readFileSync(file, 'utf8'));
}

/** The binary that the script would run in the user's terminal. */
export function nativeCommand(installation: Installation): Installation['command'] {
  const native = join(usersGrokHome(installation.env), 'bin', process.platform === 'win32' ? 'grok.exe' : 'grok');
  return isLauncher(installation) && existsSync(native) ? [native] : installation.command;
}
