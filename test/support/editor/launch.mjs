import { copyFile, mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { startCodeServer } from '../../../scripts/lib/code-server.mjs';
import { createEditorProfile } from '../../../scripts/lib/editor-profile.mjs';
import { systemVariables } from '../../../scripts/lib/process.mjs';
import { openPage } from './workbench.mjs';

/**
 * @typedef {object} EditorOptions
 * @property {string} [folder] a folder or a .code-workspace file; without one, an empty window
 * @property {string | string[]} [vsix] what to install first
 * @property {object} [settings] user settings
 * @property {object[]} [keybindings] the user's
 * @property {Record<string, string>} [env] the extension host's variables, PATH included. None is inherited
 * @property {boolean} [trust] true leaves workspace trust on, so the folder opens in Restricted Mode
 * @property {{ width: number, height: number }} [viewport]
 */

/** Makes an editor's profile and environment in a temporary folder. */
export async function prepare({ settings, keybindings = [], env, trust }) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'hitch-editor-')));
  const home = join(root, 'home');
  const nothing = join(root, 'bin'); // an empty PATH would mean the current folder, and none the system's default
  await Promise.all([mkdir(home), mkdir(nothing)]);
  const profile = await createEditorProfile(root, {
    'security.workspace.trust.startupPrompt': 'never',
    'editor.cursorBlinking': 'solid',
    // Type checking the samples costs seconds at each load of a window.
    'typescript.tsserver.useSyntaxServer': 'always',
    'typescript.disableAutomaticTypeAcquisition': true,
    ...settings,
  });
  await writeFile(join(profile.userDataDir, 'User/keybindings.json'), JSON.stringify(keybindings));
  return {
    profile,
    args: trust ? [] : ['--disable-workspace-trust'],
    env: {
      ...systemVariables(),
      HOME: home,
      USERPROFILE: home,
      PATH: nothing,
      LANG: 'C.UTF-8',
      VSCODE_CLI: '1', // or VS Code asks a login shell for its variables, and that one's PATH wins
      ...env,
    },
    remove: () => rm(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}

/** Copies the packages out of the checkout, so that nothing can lean on it and a new build cannot interfere. */
function copyPackages(vsix, folder) {
  return Promise.all(
    [vsix].flat().map(async (file, index) => {
      const copy = join(folder, `${index}-${basename(file)}`);
      await copyFile(file, copy);
      return copy;
    }),
  );
}

function queryFor(folder) {
  if (!folder) return 'ew=true';
  return `${folder.endsWith('.code-workspace') ? 'workspace' : 'folder'}=${encodeURIComponent(resolve(folder))}`;
}

/**
 * Starts code-server and a browser whose page has not been pointed at `url` yet.
 * @param {EditorOptions} options
 */
export async function launch(options) {
  const { profile, args, env, remove } = await prepare(options);
  let server, browser, closing;

  async function shutDown() {
    // Stopping the server while the page is open would skip deactivate().
    await browser?.page.goto('about:blank', { timeout: 5000 }).catch(() => {});
    await server?.hostsExited();
    await browser?.close();
    await server?.stop();
    await remove();
  }
  const close = () => (closing ??= shutDown());

  try {
    server = await startCodeServer({ profile, env, args, vsix: await copyPackages(options.vsix ?? [], profile.root) });
    browser = await openPage(options.viewport);
  } catch (error) {
    await close();
    throw error;
  }
  const url = `${server.origin}/?${queryFor(options.folder)}`;
  return { page: browser.page, url, userDataDir: profile.userDataDir, close };
}
