// Runs a suite inside the extension host: in desktop VS Code where set-up downloaded one, else in code-server.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { ROOT, variablesMatching } from '../../../scripts/lib/process.mjs';
import { findVsCode } from '../../../scripts/tools/vscode.mjs';
import { launch, prepare } from './launch.mjs';

/**
 * Takes `openEditor`'s options and the ones below. Resolves to 0 if the suite passed, else to 1.
 * @param {object} options
 * @param {string} options.extensionTestsPath a CommonJS module that exports an async run()
 * @param {string} [options.extensionDevelopmentPath] the extension's folder; by default this checkout
 * @param {(...parts: unknown[]) => void} [options.log] receives the suite's output
 * @param {number} [options.timeout] in milliseconds; rejects after it
 */
export async function runExtensionTests(options) {
  const all = { extensionDevelopmentPath: ROOT, log: console.log, timeout: 300_000, ...options };
  const executable = await findVsCode();
  return (await (executable ? runOnDesktop(executable, all) : runInCodeServer(all))) ? 0 : 1;
}

/** The workbench also reports success when the extension host dies mid-suite, so a pass must leave a marker. */
async function wrapSuite(suite, folder) {
  const entry = join(folder, 'suite.cjs');
  const marker = join(folder, 'passed');
  await writeFile(
    entry,
    `exports.run = async () => {
      await require(${JSON.stringify(resolve(suite))}).run();
      require('node:fs').writeFileSync(${JSON.stringify(marker)}, '');
    };`,
  );
  return { entry, passed: () => existsSync(marker) };
}

async function runInCodeServer({ extensionDevelopmentPath, extensionTestsPath, log, timeout, ...options }) {
  const { page, url, userDataDir, close } = await launch(options);
  let running = true; // the workbench logs harmless errors while it shuts down
  let timer;
  try {
    const suite = await wrapSuite(extensionTestsPath, userDataDir);
    const result = Promise.withResolvers();
    await page.exposeFunction('codeAutomationExit', (code) => result.resolve(code));
    await page.exposeFunction('codeAutomationLog', (level, args) => running && log(`[${level}]`, ...args));
    const remote = (path) => `vscode-remote://${new URL(url).host}${pathToFileURL(resolve(path)).pathname}`;
    const payload = [
      ['extensionDevelopmentPath', remote(extensionDevelopmentPath)],
      ['extensionTestsPath', remote(suite.entry)],
    ];
    await page.goto(`${url}&payload=${encodeURIComponent(JSON.stringify(payload))}`);
    timer = setTimeout(() => result.reject(new Error(`No test result after ${timeout} ms`)), timeout);
    return (await result.promise) === 0 && suite.passed();
  } finally {
    clearTimeout(timer);
    running = false;
    await close();
  }
}

async function runOnDesktop(executable, { extensionDevelopmentPath, extensionTestsPath, log, timeout, ...options }) {
  if (options.trust || options.vsix) {
    throw new Error('In desktop VS Code a suite runs trusted and without a .vsix. Use openEditor for this test.');
  }
  const { profile, env, remove } = await prepare(options);
  try {
    const suite = await wrapSuite(extensionTestsPath, profile.userDataDir);
    const testOptions = {
      vscodeExecutablePath: executable,
      extensionDevelopmentPath: resolve(extensionDevelopmentPath),
      extensionTestsPath: suite.entry,
      launchArgs: [...(options.folder ? [resolve(options.folder)] : []), ...profile.args],
    };
    // test-electron hands its own environment to VS Code, so it runs in a process that has only the test's.
    const runner = execa(process.execPath, [fileURLToPath(new URL('desktop.mjs', import.meta.url))], {
      input: JSON.stringify(testOptions),
      env: { ...variablesMatching(/^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR)$/), ...env },
      extendEnv: false,
      all: true,
      reject: false,
      killDescendants: true,
      timeout,
    });
    for await (const line of runner.iterable({ from: 'all' })) log(line);
    const { exitCode, timedOut } = await runner;
    if (timedOut) throw new Error(`No test result after ${timeout} ms`);
    return exitCode === 0 && suite.passed();
  } finally {
    await remove();
  }
}
