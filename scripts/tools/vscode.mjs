// Desktop VS Code is optional: without it, callers go on with code-server.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readJson } from '../lib/npm.mjs';
import { onPath, ROOT } from '../lib/process.mjs';
import { CACHE, fetchInto, isFetched, override, requireReachable } from './sources.mjs';

// The oldest version that the manifest promises is the one most likely to break.
const VERSION = readJson(join(ROOT, 'package.json')).engines.vscode.replace(/^\D+/, '');
const FOLDER = join(CACHE, `vscode-${VERSION}`);
const POINTER = join(FOLDER, 'executable.txt');

const wantsDesktop = () =>
  !process.env.HITCH_CODE_SERVER &&
  (process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY));

/** The VS Code executable for the editor tests, if one was chosen or downloaded. Never uses the network. */
export async function findVsCode() {
  const chosen = override('HITCH_VSCODE');
  if (chosen || !wantsDesktop() || !isFetched(FOLDER)) return chosen;
  const executable = await readFile(POINTER, 'utf8');
  return existsSync(executable) ? executable : undefined;
}

/** Like `findVsCode`, but downloads it first where there is a display and a network. */
export async function fetchVsCode() {
  const found = await findVsCode();
  if (found || !wantsDesktop()) return found;
  try {
    await requireReachable('https://update.code.visualstudio.com');
    const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
    await fetchInto(FOLDER, async () =>
      writeFile(POINTER, await downloadAndUnzipVSCode({ version: VERSION, cachePath: FOLDER })),
    );
  } catch (error) {
    console.log(`VS Code ${VERSION} was not downloaded (${error.message}). Going on with code-server.`);
  }
  return findVsCode();
}

/** The `code` launcher of a desktop VS Code that can open a window here. */
export async function findCodeLauncher() {
  const chosen = override('HITCH_VSCODE');
  if (chosen) return (await import('@vscode/test-electron')).resolveCliPathFromVSCodeExecutablePath(chosen);
  if (!wantsDesktop()) return undefined;
  const launcher = onPath('code', ['/Applications/Visual Studio Code.app/Contents/Resources/app/bin']);
  // In a remote terminal and in WSL, `code` talks to the user's own window and ignores --user-data-dir.
  return launcher?.includes('remote-cli') || process.env.WSL_DISTRO_NAME ? undefined : launcher;
}
