// `npm start`: opens a real VS Code with Hitch on a copy of the sample project, until Ctrl+C.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openInCodeServer, openOnDesktop } from '../demo/editors.mjs';
import { demoScript } from '../demo/script.mjs';
import { copySample, demoEnvironment, demoSettings } from '../demo/workspace.mjs';
import { startModel } from '../test/support/model.mjs';
import { buildPackage, VSIX } from './lib/build.mjs';
import { createEditorProfile } from './lib/editor-profile.mjs';
import { main, STOP_SIGNALS } from './lib/process.mjs';
import { findOpencode } from './tools/clis.mjs';
import { findCodeServer } from './tools/code-server.mjs';
import { findCodeLauncher } from './tools/vscode.mjs';

await main(async () => {
  await buildPackage();
  const opencode = await findOpencode();
  const desktop = await findCodeLauncher();
  if (!desktop) await findCodeServer();

  // The listeners stay: Ctrl+C arrives once from the terminal and again from each script above this one.
  const interrupted = new Promise((resolve) => STOP_SIGNALS.forEach((signal) => process.on(signal, resolve)));
  const root = await realpath(await mkdtemp(join(tmpdir(), 'hitch-demo-')));
  const folder = join(root, 'cart');
  let model, editor;
  try {
    await copySample(folder);
    model = await startModel();
    model.script('', demoScript(folder));
    const settings = await demoSettings({ opencode, modelUrl: model.url, home: join(root, 'opencode-home') });
    const options = { profile: await createEditorProfile(root, settings), env: demoEnvironment(), vsix: VSIX, folder };
    editor = await (desktop ? openOnDesktop(desktop, options) : openInCodeServer(options));

    console.log(['', ...editor.lines, `Sample:    ${folder}`].join('\n  '));
    console.log('\nPress F1 there and run "Hitch: Open Chat". Ctrl+C here ends the demo and deletes the sample.');
    return await Promise.race([interrupted.then(() => 0), editor.exited]);
  } finally {
    await editor?.stop();
    await model?.close();
    await rm(root, { recursive: true, force: true, maxRetries: 10 });
  }
});
