// The editor's tools, called over MCP as an agent calls them, with VS Code's own language servers.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');
const { start, tabs, test, type, until, uri, write } = require('./harness.cjs');

const { window, workspace } = vscode;

/** Starts a session in `folder`, and takes the place of its agent. */
async function agentIn(folder) {
  const { callTool } = await import('../support/mcp-client.mjs');
  const state = workspace.getConfiguration('hitch').get('profiles').tooled.command.at(-1);
  fs.rmSync(state, { recursive: true, force: true });
  const session = await start({ profile: 'tooled', folder: uri(folder) });
  assert.equal((await session.send('setup')).status, 'completed');
  // Hitch masks the token in what an agent says, so it is read from the agent's own transcript.
  const said = fs
    .readFileSync(path.join(state, fs.readdirSync(state)[0]), 'utf8')
    .trim()
    .split('\n');
  const setup = said.map((line) => JSON.parse(line).content?.text).find((text) => text?.includes('mcpServers'));
  const [{ url, headers }] = JSON.parse(setup).mcpServers;
  const seat = { url, headers: Object.fromEntries(headers.map(({ name, value }) => [name, value])) };
  const answerOf = (failing) => async (name, input) => {
    const { text, isError = false } = await callTool(seat, name, input ?? {});
    assert.equal(isError, failing, text);
    return text;
  };
  return { session, call: answerOf(false), refusal: answerOf(true) };
}

const WRONG_TYPE = "error: Type 'string' is not assignable to type 'number'. (ts 2322)";
const half = (result) => `export function half(n: number) {\n  return ${result};\n}\n`;
const USE = "import { half } from './half';\nexport const two: number = half(4);\n";

test('diagnostics are those of what was just written, in files that are open or not', async () => {
  write('typed/tsconfig.json', '{ "compilerOptions": { "lib": ["es5"], "types": [] } }');
  write('typed/half.ts', half("'2'"));
  write('typed/use.ts', USE);
  write('typed/notes.txt', 'notes\n');
  const { session, call } = await agentIn('typed');
  await window.showTextDocument(uri('typed/notes.txt'));
  const check = (...paths) => call('diagnostics', { paths });

  assert.equal(await check('use.ts'), `use.ts:2:14 ${WRONG_TYPE}`);
  assert.deepEqual(tabs(), ['notes.txt']);
  assert.equal(window.activeTextEditor.document.uri.path, uri('typed/notes.txt').path);

  void session.send('paced 5000 2');
  await new Promise((resolve) => session.onText(resolve));
  write('typed/half.ts', half('n / 2'));
  assert.equal(await check('use.ts'), 'No problems.');
  write('typed/new.ts', "export const n: number = '1';\n");
  assert.match(await check(), /^new\.ts:1:14 error: .*\nNot sure of notes\.txt: .*\nChecked 3 changed or open files/);

  await window.showTextDocument(uri('typed/new.ts'), { preview: false });
  await until('the error to be shown', () => vscode.languages.getDiagnostics(uri('typed/new.ts')).length > 0);
  write('typed/new.ts', 'export const n: number = 1;\n');
  assert.equal(await check('new.ts'), 'No problems.');
  await type('typed/new.ts', 0, "export const typed: number = '';\n");
  const unsaved = await check('new.ts');
  assert.equal(unsaved.split('\n')[0], `new.ts:1:14 ${WRONG_TYPE}`);
  assert.match(unsaved, /\nNot sure of new\.ts: .*unsaved text/);
});

test('diagnostics wait for other language servers too, and stay short', async () => {
  write('data/one.json', '{ "a": 1 }\n');
  write('data/picture.bin', '\0\0\0\x01');
  const { call } = await agentIn('data');
  const check = (...paths) => call('diagnostics', { paths });
  write('data/one.json', '{ "a": 1 "b": 2 }\n');
  // The first call starts the server, which may take longer than a call waits. It then says so.
  const first = await until('the server', async () => /^(?![^]*Not sure)[^]*/.exec(await check('one.json'))?.[0]);
  assert.match(first, /^one\.json:1:10 error: Expected comma \(json \d+\)$/);
  write('data/one.json', '{ "a": 1, "b": 2 }\n');
  assert.equal(await check('one.json'), 'No problems.');
  write('data/one.json', `[${'1\n'.repeat(151)}]`);
  const many = (await check('one.json', 'picture.bin')).split('\n');
  assert.deepEqual(many.slice(100), [
    '… and 50 more problems.',
    'Not sure of picture.bin: it is binary or too large, and was not checked.',
  ]);
  assert.deepEqual(tabs(), []);
});

test('symbols are found, and nothing outside the folder is given away', async () => {
  write('walled/tsconfig.json', '{ "compilerOptions": { "lib": ["es5"], "types": [] } }');
  write('walled/half.ts', half('n / 2'));
  write('walled/use.ts', `${USE}import { halfHidden } from '../beyond/hidden';\nhalfHidden();\n`);
  write('beyond/hidden.ts', "export const halfHidden = () => 1;\nexport const wrong: number = 'classified';\n");
  fs.symlinkSync(uri('beyond').fsPath, uri('walled/link').fsPath, 'junction');
  const { call, refusal } = await agentIn('walled');

  const at = { path: 'use.ts', line: 2, symbol: 'half' };
  assert.equal(await call('definition', at), 'half.ts:1:17 export function half(n: number) {');
  assert.deepEqual((await call('references', at)).split('\n').sort(), [
    'half.ts:1:17 export function half(n: number) {',
    "use.ts:1:10 import { half } from './half';",
    'use.ts:2:28 export const two: number = half(4);',
  ]);
  assert.match(await refusal('definition', { ...at, symbol: 'hal' }), /not on line 2, which reads: export const two/);
  assert.match(await refusal('references', { ...at, line: 99 }), /only 5 lines/);
  const hidden = await call('definition', { path: 'use.ts', line: 4, symbol: 'halfHidden' });
  assert.match(hidden, /^Not shown: \d results? outside this session's folders\.$/);
  const symbols = await call('workspace_symbols', { query: 'half', path: 'use.ts' });
  assert.match(symbols, /^half\.ts:1:1 function half/m);
  assert.doesNotMatch(symbols, /hidden\.ts/);

  const outside = ['../beyond/hidden.ts', 'link/hidden.ts', 'link/absent.ts', uri('beyond/hidden.ts').fsPath];
  for (const path of outside) {
    const inputs = {
      diagnostics: { paths: [path] },
      definition: { ...at, path },
      references: { ...at, path },
      workspace_symbols: { query: 'half', path },
      show_file: { path },
    };
    for (const [name, input] of Object.entries(inputs)) assert.match(await refusal(name, input), /is outside this/);
  }
  assert.match(await refusal('diagnostics', { paths: ['absent.ts'] }), /does not exist/);
  assert.match(await refusal('show_file', { path: '.' }), /is not a file/);

  const linked = uri('walled/link/hidden.ts');
  await window.showTextDocument(linked, { selection: new vscode.Range(0, 0, 2, 0) });
  await until('the error to be shown', () => vscode.languages.getDiagnostics(linked).length > 0);
  assert.doesNotMatch((await call('selection')) + (await call('diagnostics')), /hidden|classified|2322/i);
});

test('the selection is told, and showing a file leaves the user where they are', async () => {
  write('seen/a.txt', 'one\ntwo\nthree\n');
  write('seen/b.txt', 'line\n'.repeat(500));
  const { call, refusal } = await agentIn('seen');
  await type('seen/a.txt', 0, 'zero\n');
  const editor = window.activeTextEditor;
  editor.selection = new vscode.Selection(1, 0, 3, 0);
  const told = 'Cursor: a.txt:4:1\nSelected, a.txt:2-3:\none\ntwo\n\n\nOpen files:\na.txt (unsaved)';
  assert.equal(await call('selection'), told);

  assert.equal(await call('show_file', { path: 'b.txt', line: 300, endLine: 302 }), 'The editor shows b.txt:300-302.');
  const shown = () => window.visibleTextEditors.find(({ document }) => document.uri.path.endsWith('/b.txt'));
  await until('the lines', () => shown()?.visibleRanges[0].contains(new vscode.Position(300, 0)));
  await call('show_file', { path: 'a.txt', line: 1 });
  assert.equal(await call('selection'), `${told}\nb.txt`);
  assert.match(await refusal('show_file', { path: 'b.txt', line: 900 }), /only 501 lines/);
});
