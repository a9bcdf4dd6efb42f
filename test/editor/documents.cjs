// How Hitch gets along with the editor's open documents.
const assert = require('node:assert/strict');
const { statSync } = require('node:fs');
const vscode = require('vscode');
const { pending, read, start, tabs, test, type, until, uri, write } = require('./harness.cjs');

test('unsaved typing and an edit of the same file both survive, with no save conflict', async () => {
  write('typed.txt', 'one\ntwo\n');
  const document = await type('typed.txt', 1, 'typed\n');
  const session = await start();
  await session.send('edit typed.txt');
  assert.match(read('typed.txt'), /first line.*\none\ntyped\ntwo\n.*last line/);
  await type('typed.txt', 2, 'more\n');
  assert.ok(await document.save());
  await session.undo();
  assert.equal(read('typed.txt'), 'one\nmore\ntyped\ntwo\n');
});

for (const [what, edit] of [
  ['is shorter', '5'],
  ['has the same size', 'FIVE'],
]) {
  test(`a save keeps a write that ${what}, which the editor had not loaded when typing began`, async () => {
    const name = `${what}.txt`;
    write(name, 'one\ntwo\nfive\n');
    const document = await type(name, 0, 'saved\n');
    const approve = async () => {
      await document.save();
      const typing = new vscode.WorkspaceEdit();
      typing.insert(document.uri, new vscode.Position(2, 0), 'typed\n');
      write(name, `saved\none\ntwo\n${edit}\n`);
      await vscode.workspace.applyEdit(typing);
      return document.save();
    };
    await (await start({ profile: 'asking', approve })).send('run anything');
    assert.equal(read(name), `saved\none\ntyped\ntwo\n${edit}\n`);
    assert.ok(!document.isDirty);
    assert.ok(Date.now() - statSync(document.uri.fsPath).mtimeMs < 60_000);
  });
}

test('Undo merges unsaved text, runs no save action, and the document can still be saved', async () => {
  write('dirty.txt', '\xef\xbb\xbfone  \r\ntwo\r\n');
  const session = await start();
  await session.send('edit dirty.txt');
  const document = await type('dirty.txt', 2, 'typed\n');
  assert.deepEqual(await session.undo(), { conflicts: [], failed: [] });
  assert.equal(read('dirty.txt'), '\xef\xbb\xbfone  \r\ntwo\r\n');
  assert.deepEqual([document.isDirty, document.getText()], [true, 'one  \r\ntyped\r\ntwo\r\n']);
  assert.ok(await document.save());
});

test("what the user saves, renames or deletes during a turn is not the session's", async () => {
  for (const name of ['saved.txt', 'moved/file.txt', 'deleted.txt']) write(name, 'old\n');
  const approve = async () => {
    await (await type('saved.txt', 0, 'mine\n')).save();
    const edit = new vscode.WorkspaceEdit();
    edit.renameFile(uri('moved'), uri('renamed'));
    edit.deleteFile(uri('deleted.txt'));
    return vscode.workspace.applyEdit(edit);
  };
  const session = await start({ profile: 'asking', approve });
  await session.send('edit agent.txt');
  assert.deepEqual(await pending(session), ['added agent.txt']);
});

test('the diff of a change has the baseline on its left, and closes with Keep', async () => {
  write('shown.txt', 'old\n');
  const session = await start();
  await session.send('write shown.txt new');
  await vscode.commands.executeCommand('hitch.openDiff', uri('shown.txt'));
  const { original, modified } = await until('the diff', () => vscode.window.tabGroups.activeTabGroup.activeTab?.input);
  assert.equal((await vscode.workspace.openTextDocument(original)).getText(), 'old\n');
  assert.equal(modified.toString(), uri('shown.txt').toString());
  await vscode.commands.executeCommand('hitch.keepFile');
  assert.deepEqual(await pending(session), []);
  await until('the diff to close', () => tabs().length === 0);
});

test('a comment follows its file when the folder is renamed', async () => {
  write('here/noted.txt', 'old\n');
  const session = await start();
  await session.send('write here/noted.txt new');
  await vscode.commands.executeCommand('hitch.openFile', uri('here/noted.txt'));
  const thread = { uri: uri('here/noted.txt'), range: new vscode.Range(0, 0, 0, 0), dispose() {} };
  await vscode.commands.executeCommand('hitch.addComment', { thread, text: 'Why?' });
  const edit = new vscode.WorkspaceEdit();
  edit.renameFile(uri('here'), uri('there'));
  assert.ok(await vscode.workspace.applyEdit(edit));
  await vscode.commands.executeCommand('hitch.sendComments');
  await until('the prompt', async () => (await session.export()).includes('Why?'));
  assert.match(await session.export(), /there\/noted\.txt:1\n/);
});
