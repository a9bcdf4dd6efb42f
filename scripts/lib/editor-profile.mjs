// A VS Code profile of its own, so that tests and the demo leave the developer's settings and extensions alone.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.colorTheme': 'Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'files.autoSave': 'off', // as on the desktop; the web's default hides bugs with unsaved text
};

/** @typedef {{ root: string, userDataDir: string, args: string[] }} EditorProfile */

/** @returns {Promise<EditorProfile>} `args` are understood by desktop VS Code and by code-server. */
export async function createEditorProfile(root, settings = {}) {
  const userDataDir = join(root, 'data');
  await mkdir(join(userDataDir, 'User'), { recursive: true });
  const text = JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2);
  await writeFile(join(userDataDir, 'User/settings.json'), `${text}\n`);
  return {
    root,
    userDataDir,
    args: [`--user-data-dir=${userDataDir}`, `--extensions-dir=${join(root, 'extensions')}`],
  };
}
