// Runs suite.cjs inside a real extension host, in a workspace of two folders.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { runExtensionTests } from '../support/editor.mjs';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { loadAgent } from '../support/ui.mjs';

it('passes the suite in the extension host', async () => {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const [first, second] = ['first', 'real-second'].map((name) => join(sandbox.workspace, name));
  for (const folder of [first, second]) mkdirSync(folder);
  symlinkSync(second, join(sandbox.workspace, 'second'), 'junction');
  const folder = join(sandbox.workspace, 'both.code-workspace');
  const planted = { 'hitch.profiles': { planted: loadAgent() } };
  writeFileSync(folder, JSON.stringify({ folders: [{ path: 'first' }, { path: 'second' }], settings: planted }));

  const call = tools['claude-code'];
  model.script('greet', [
    { tool: call.read(join(second, 'greeting.txt')) },
    { tool: call.edit(join(second, 'greeting.txt'), 'hello', 'goodbye') },
    { tool: call.shell('echo made > made.txt') },
    { text: 'Both are done.' },
  ]);
  const submit = (json) => call.mcp('hitch', 'submit_output', { json });
  model.script('price of', [...call.mcp('hitch', 'price', { item: 'xanthophyll' }), ...submit('"cheap"')]);
  // The answer of the caller's tool, as the model was given it.
  const priced = ({ messages }) => submit(/\{"euros":\d+\}/.exec(messages.map(({ text }) => text).join())[0])[0];
  model.script('without a valid result', [priced]);
  model.script('in stock', submit('false'));
  model.script('refuse', [{ error: { status: 400, message: 'No such model' } }]);

  const output = [];
  const code = await runExtensionTests({
    extensionTestsPath: fileURLToPath(new URL('suite.cjs', import.meta.url)),
    folder,
    env: sandbox.env,
    settings: {
      'files.trimTrailingWhitespace': true,
      'typescript.tsserver.useSyntaxServer': 'never',
      'hitch.defaultProfile': 'load',
      'hitch.profiles': {
        load: loadAgent(),
        asking: { ...loadAgent(), mode: 'ask' },
        tooled: loadAgent('--rich', '--state', join(sandbox.root, 'transcripts')),
        claude: { ...profileFor('claude-code', model.url), mode: 'ask' },
        open: { ...profileFor('opencode', model.url), mode: 'auto' },
        broken: { harness: 'acp', command: ['no-such-agent'] },
        wrong: { harness: 'claude-code', modle: 'x' },
      },
    },
    log: (...parts) => output.push(parts.join(' ')),
  });
  console.log(output.filter((line) => /\b(ok|FAILED) - /.test(line)).join('\n'));
  expect(code, output.join('\n')).toBe(0);
});
