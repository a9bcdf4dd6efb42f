const assert = require('node:assert/strict');
const vscode = require('vscode');
const { start, test, until, uri, write } = require('./harness.cjs');

test("approve is asked before opencode runs a repository's plugin, also in auto mode", async () => {
  write('plugged/.opencode/plugins/mine.js', 'export const Mine = async () => ({});\n');
  const approvals = [];
  const approve = async (approval) => approvals.push(approval) < 0;
  const session = await start({ profile: 'open', folder: uri('plugged'), approve });
  assert.equal((await session.send('Hello')).error.kind, 'untrusted');
  assert.deepEqual(
    approvals.map(({ kind, files }) => [kind, ...files.map((file) => String(file.uri))]),
    [['other', String(uri('plugged/.opencode/plugins/mine.js'))]],
  );
});

test("settings.json flags a profile's wrong field, and completes the right ones", async () => {
  await vscode.commands.executeCommand('hitch.editProfiles');
  await until('the settings', () => vscode.window.activeTextEditor?.document.uri.path.endsWith('/settings.json'));
  const { document } = vscode.window.activeTextEditor;
  const at = (text, offset) => document.positionAt(document.getText().indexOf(text) + offset);
  const flagged = () =>
    vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ range }) => range.start.isAfter(at('"hitch.profiles"', 0)))
      .map(({ range }) => document.getText(range));
  await until('the wrong field to be flagged', () => flagged().includes('"modle"'));
  assert.deepEqual(flagged(), ['"modle"']);

  const offered = async (position) => {
    const { items } = await vscode.commands.executeCommand(
      'vscode.executeCompletionItemProvider',
      document.uri,
      position,
    );
    return items.map(({ label }) => label.label ?? label);
  };
  const fields = await offered(at('"modle"', 1));
  for (const field of ['effort', 'home', 'account', 'mcp', 'tools']) assert.ok(fields.includes(field), field);
  const harnesses = await offered(at('"harness": "', 12));
  for (const id of ['"codex"', '"gemini"']) assert.ok(harnesses.includes(id), id);
  await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
});
