// A real editor for tests, offline. Each call gets a throw-away profile and an environment built from nothing.
import { launch } from './editor/launch.mjs';
import { driveWorkbench } from './editor/workbench.mjs';

export { runExtensionTests } from './editor/extension-tests.mjs';

/**
 * Opens a fresh code-server in headless Chromium. It takes 10 to 30 seconds, so share one in a test file.
 * @param {import('./editor/launch.mjs').EditorOptions} options
 */
export async function openEditor(options = {}) {
  const { page, url, userDataDir, close } = await launch(options);
  const { ready, ...workbench } = driveWorkbench(page);
  try {
    await page.goto(url);
    await ready();
  } catch (error) {
    await close();
    throw error;
  }
  return { page, ready, ...workbench, close, userDataDir };
}
