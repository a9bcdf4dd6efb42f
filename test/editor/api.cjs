const assert = require('node:assert/strict');
const vscode = require('vscode');
const { hitch, pending, read, start, tabs, test, until, uri, write } = require('./harness.cjs');

const CLEAN = { conflicts: [], failed: [] };

test('every command of the manifest is registered, and no other', async () => {
  assert.equal((await hitch()).version, 1);
  const { commands } = vscode.extensions.getExtension('hitch-agents.hitch').packageJSON.contributes;
  const registered = (await vscode.commands.getCommands(true)).filter((id) => /^hitch\.(sideBar\.)?\w+$/.test(id));
  assert.deepEqual(registered.sort(), commands.map(({ command }) => command).sort());
});

test('Claude Code edits a second folder, opened through a link, and runs a command; Undo takes both back', async () => {
  write('greeting.txt', 'hello\r\nworld\r\n', 1);
  const approvals = [];
  const session = await start({ profile: 'claude', approve: async (approval) => approvals.push(approval) > 0 });
  let streamed = '';
  session.onText((text) => (streamed += text));
  const { usage, ...result } = await session.send('Please greet');
  assert.deepEqual(result, { status: 'completed', text: 'Both are done.', profile: 'claude' });
  assert.deepEqual([streamed, usage.input, usage.output], ['Both are done.', 400, 80]);

  const [{ files }, command] = approvals;
  assert.equal(files[0].uri.toString(), uri('greeting.txt', 1).toString());
  assert.deepEqual([files[0].before, files[0].after], ['hello\r\nworld\r\n', read('greeting.txt', 1)]);
  assert.deepEqual([command.kind, command.detail], ['command', 'echo made > made.txt']);
  assert.deepEqual(await pending(session), ['added made.txt', 'modified greeting.txt']);
  assert.match(await session.export(), /Please greet[^]*echo made > made\.txt[^]*Both are done\./);

  assert.deepEqual(await session.undo(uri('greeting.txt', 1)), CLEAN);
  assert.equal(read('greeting.txt', 1), 'hello\r\nworld\r\n');
  assert.deepEqual(await session.keep(uri('made.txt')), CLEAN);
  assert.deepEqual([await pending(session), read('made.txt')], [[], 'made\n']);

  const { status, error } = await session.send('Now refuse');
  assert.deepEqual([status, error.kind], ['failed', 'provider']);
});

test("an ephemeral session runs the caller's tool unasked, gives each send its output, and is gone once disposed", async () => {
  const seen = [];
  const inputSchema = { type: 'object', properties: { item: { type: 'string' } } };
  const tools = [
    {
      name: 'price',
      description: 'Gives a price.',
      inputSchema,
      run: async (input) => (seen.push(input), { euros: 3 }),
    },
  ];
  const api = await hitch();
  const session = await api.startSession({ profile: 'claude', ephemeral: true, tools, approve: async () => false });
  try {
    const [price, stock, never, plain] = await Promise.all([
      session.send('What is the price of xanthophyll?', { outputSchema: { type: 'object', required: ['euros'] } }),
      session.send('Is it in stock?', { outputSchema: { type: 'boolean' } }),
      session.send('Anything else?', { outputSchema: { type: 'array' } }),
      session.send('Thanks'),
    ]);
    assert.deepEqual([price.status, price.output, price.usage.output], ['completed', { euros: 3 }, 100]);
    assert.deepEqual([seen, stock.output], [[{ item: 'xanthophyll' }], false]);
    assert.deepEqual([never.status, never.error.kind, 'output' in never], ['failed', 'bad-output', false]);
    assert.deepEqual([plain.status, 'output' in plain], ['completed', false]);
  } finally {
    session.dispose();
  }
  assert.ok(!(await api.sessions()).some(({ id }) => id === session.id));
});

test('approve can reject, and no diff opens for it', async () => {
  write('asked.txt', 'old\n');
  const session = await start({ profile: 'asking', approve: async () => tabs().length > 0 });
  assert.match((await session.send('edit asked.txt')).text, /declined/);
  assert.equal(read('asked.txt'), 'old\n');
});

test('without approve, the user is asked with a diff that closes afterwards', async () => {
  const session = await start({ profile: 'asking' });
  await vscode.commands.executeCommand('hitch.openSession', session.id);
  const result = session.send('edit asked.txt');
  await until('the diff', () => tabs().includes('asked.txt (Proposed Edit)'));
  await vscode.commands.executeCommand('hitch.allow');
  assert.match((await result).text, /written/);
  await until('the diff to close', () => tabs().length === 0);
});

test('stop ends a turn, and the session goes on until it is disposed', async () => {
  const session = await start();
  const begun = new Promise((resolve) => session.onText(resolve));
  const result = session.send('paced 5000 20');
  await begun;
  await session.stop();
  assert.equal((await result).status, 'stopped');
  assert.equal((await session.send('stream 1')).status, 'completed');
  session.dispose();
  await assert.rejects(session.send('stream 1'), /disposed/);
});

test('sessions are listed newest first, and one can work in a folder inside the workspace', async () => {
  write('inner/file', '');
  const [older, newer] = [await start(), await start({ folder: uri('inner') })];
  const [first, second] = await (await hitch()).sessions();
  assert.deepEqual([first.id, second.id], [newer.id, older.id]);
  await first.send('write here.txt text');
  assert.equal((await newer.changes())[0].uri.toString(), uri('inner/here.txt').toString());
});

test('bad arguments are refused with the cause', async () => {
  await assert.rejects(start({ profile: 'wrong' }), /"modle" is not a field/);
  await assert.rejects(start({ profile: 'planted' }), /There is no profile "planted"/);
  await assert.rejects(start({ folder: uri('..') }), /outside this workspace/);
  await assert.rejects(start({ folder: uri('missing') }), /is not a folder/);
  await assert.rejects(start({ remote: true }), /no option "remote"/);
  await assert.rejects(start({ ephemeral: 'yes' }), /"ephemeral" must be true or false/);
  await assert.rejects(start({ tools: [{ name: 'price' }] }), /tool "price" needs a "description"/);
  const session = await start();
  await assert.rejects(session.send('  '), /prompt is empty/);
  await assert.rejects(session.send('say it', { outputSchema: { type: 'text' } }), /"outputSchema" is not a valid/);
});

test('a conflict is reported, and the file stays pending', async () => {
  write('clash.txt', 'old\n');
  const session = await start();
  await session.send('write clash.txt agent');
  write('clash.txt', 'mine\n');
  assert.deepEqual((await session.undo()).conflicts.map(String), [uri('clash.txt').toString()]);
  assert.deepEqual([read('clash.txt'), await pending(session)], ['mine\n', ['modified clash.txt']]);
});

test('a pending change follows a rename in the editor, during a turn and after it', async () => {
  const rename = async (from, to) => {
    const edit = new vscode.WorkspaceEdit();
    edit.renameFile(uri(from), uri(to));
    assert.ok(await vscode.workspace.applyEdit(edit));
  };
  write('before/first.txt', 'old\n');
  const session = await start();
  const begun = new Promise((resolve) => session.onText(resolve));
  const result = session.send('paced 5000 20');
  await begun;
  write('before/first.txt', 'agent\n');
  await rename('before', 'after');
  await session.stop();
  await result;
  await rename('after/first.txt', 'after/second.txt');
  await until('the change to follow', async () => String(await pending(session)) === 'modified second.txt');
  assert.deepEqual([await session.undo(), read('after/second.txt')], [CLEAN, 'old\n']);
});
