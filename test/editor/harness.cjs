// A small test runner and helpers for the suite, which runs where vitest cannot: in the extension host.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');

const tests = [];
const started = [];

const hitch = () => vscode.extensions.getExtension('hitch-agents.hitch').activate();
const uri = (name, folder = 0) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders[folder].uri, name);

async function until(what, check) {
  for (const deadline = Date.now() + 20_000; Date.now() < deadline; await sleep(50)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`Timed out waiting for ${what}`);
}

module.exports = {
  hitch,
  uri,
  until,
  test: (name, body) => tests.push({ name, body }),
  read: (name, folder) => fs.readFileSync(uri(name, folder).fsPath, 'latin1'),
  tabs: () => vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.label)),
  pending: async (session) => (await session.changes()).map(({ kind, uri }) => `${kind} ${path.basename(uri.fsPath)}`),

  write(name, content, folder) {
    fs.mkdirSync(path.dirname(uri(name, folder).fsPath), { recursive: true });
    fs.writeFileSync(uri(name, folder).fsPath, content, 'latin1');
  },

  async start(options) {
    started.push(await (await hitch()).startSession(options));
    return started.at(-1);
  },

  /** Types without saving, once the editor shows what is on disk. */
  async type(name, line, text, folder) {
    const editor = await vscode.window.showTextDocument(uri(name, folder));
    const { document } = editor;
    const onDisk = () =>
      vscode.workspace.decode(fs.readFileSync(uri(name, folder).fsPath), { encoding: document.encoding });
    await until('the file to load', async () => document.isDirty || document.getText() === (await onDisk()));
    assert.ok(await editor.edit((edit) => edit.insert(new vscode.Position(line, 0), text)));
    return document;
  },

  async run() {
    let failed = 0;
    for (const { name, body } of tests) {
      try {
        await body();
        console.log(`ok - ${name}`);
      } catch (error) {
        failed++;
        console.log(`FAILED - ${name}\n${error.stack}`);
      }
      for (const session of started.splice(0)) {
        await session.stop();
        await session.keep();
        session.dispose();
      }
      while (vscode.window.tabGroups.all.some((group) => group.tabs.length > 0)) {
        await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
        await sleep(20);
      }
    }
    assert.ok(tests.length > 0);
    assert.equal(failed, 0);
  },
};
