// What Codex does unlike the others, against the real program.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { signInCommand } from '../../src/harnesses';
import { eventually, survivors } from '../support/processes.mjs';
import { readTree } from '../support/project.mjs';
import { TEST_KEY } from '../support/sandbox.mjs';
import { call } from '../support/tools/call.mjs';
import { nested, patchOf } from '../support/tools/codex.mjs';
import { createBench, ofType, sharedAgent } from './bench.mjs';
import { codex } from './drivers/codex.mjs';
import { COMPLETED, expectToGoOn, leaveEditsOpen, startLongCommand, STOPPED, textsOf } from './scenarios/steps.mjs';

const { tools } = codex;
const actionsOf = ({ events }) => ofType(events, 'approval').map(({ action }) => action);
const sent = (bench) => JSON.stringify(bench.lastRequest().body);
const reject = () => ({ allow: false, reason: 'Not today.' });
const textOf = (file) => readFile(file, 'utf8').catch(() => null);

describe('Codex in code mode', () => {
  const shared = sharedAgent(codex);

  it('previews each file of one patch as it will be written', async () => {
    const { bench, agent } = await shared();
    const long = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join('');
    const before = { cr: 'one\rtwo\r', open: 'one\ntwo', long, empty: '', moved: 'two\n', gone: 'x\n', shifted: long };
    for (const [name, text] of Object.entries(before)) await bench.file(name, text);
    const patch = patchOf(
      ...['*** Update File: cr', '@@', '-two', '+2'],
      ...['*** Update File: open', '@@', '-one', '+\\ 1'],
      ...['*** Update File: long', '@@', '-line 1', '+@@ -9 +9 @@', '+more', '@@', '-line 28'],
      ...['*** Update File: empty', '@@', '+first'],
      ...['*** Update File: moved', '*** Move to: there', '@@', '-two', '+2'],
      ...['*** Update File: shifted', '@@', '-line 20', '+twenty'],
      ...['*** Delete File: gone', '*** Add File: new', '+@@ -1 +1 @@'],
    );
    bench.model.script('patch them', [{ tool: nested('apply_patch', patch) }]);
    const turn = agent.send('patch them', { onApproval: leaveEditsOpen });
    const { id, action } = await turn.next('approval');
    await bench.file('shifted', `by hand\n${long}`);
    const each = (read) => Promise.all(action.edits.map(async (edit) => [path.basename(edit.path), await read(edit)]));
    const previews = await each(async (edit) => edit.apply(await textOf(edit.path)));
    agent.connection.decide(id, { allow: true });

    expect((await turn.done()).tools).toMatchObject([{ status: 'completed' }]);
    expect([previews.length, action.amendable]).toEqual([9, false]);
    expect(previews).toEqual(await each((edit) => textOf(edit.path)));
  });

  it('asks for a plain read as a read, and shows any other command as it will run', async () => {
    const { bench, agent } = await shared();
    const [file, sub] = [await bench.file('sub/a b.txt', 'x\n'), await bench.file('sub')];
    const quoting = `echo "it's $HOME" \\! \`pwd\` 'a\\b'\necho ^é`;
    const calls = [
      { cmd: `nl -ba 'a b.txt' | sed -n '1,9p'`, workdir: sub },
      { cmd: 'rg --pre cat x' },
      { cmd: quoting },
      { cmd: 'make', workdir: sub },
    ];
    bench.model.script('try these', [{ tool: calls.map((input) => nested('exec_command', input)) }]);
    expect(actionsOf(await agent.turn('try these', { onApproval: reject }))).toEqual(
      expect.arrayContaining([
        { kind: 'read', paths: [file] },
        ...['rg --pre cat x', quoting, `cd '${sub}' && make`].map((command) => ({ kind: 'command', command })),
      ]),
    );
  });

  it('lets an allowed command write anywhere and use the network, but not inherit the provider key or be typed into', async () => {
    const { bench, agent } = await shared();
    const script = `fetch('${bench.model.url}').then(({ status }) =>
      require('fs').writeFileSync('../reached', status + ' ' + Object.keys(process.env).filter((name) => process.env[name] === '${TEST_KEY}')));`;
    await bench.file('reach.cjs', script);
    bench.model.script('reach out', [
      { tool: tools.shell('node reach.cjs; exit 3') },
      { tool: nested('exec_command', { cmd: 'sh', tty: true }) },
    ]);
    const turn = await agent.turn('reach out');
    expect(await textOf(await bench.file('../reached'))).toBe('404 HITCH_TEST_KEY');
    expect(turn.tools).toMatchObject([{ status: 'failed', exitCode: 3 }]);
    expect(textsOf(bench.lastRequest(), 'tool').at(-1)).toContain('TTY execution is disabled');
  });

  it("ends at Stop the turn's own command, and spares a server of an earlier turn", async () => {
    const { bench, agent } = await shared();
    await bench.file(
      'serve.cjs',
      "require('fs').writeFileSync('served', `${process.pid}`); setTimeout(() => {}, 2e5);",
    );
    bench.model.script('serve it', [{ tool: nested('exec_command', { cmd: 'node serve.cjs', yield_time_ms: 250 }) }]);
    const { tools: rows } = await agent.turn('serve it');
    expect(rows).toMatchObject([{ status: 'completed', output: expect.stringContaining('in the background') }]);
    const server = await eventually(async () => Number(await textOf(await bench.file('served'))), 'the server');

    const { turn, pid } = await startLongCommand(bench, agent, codex);
    agent.connection.interrupt();
    expect((await turn.done()).end).toEqual(STOPPED);
    await eventually(() => survivors([pid]).length === 0, 'the command to end', 5000);
    expect(survivors([server])).toHaveLength(1);
  });

  it('keeps the turn open for a question put in passing, and goes on with the answer', async () => {
    const { bench, agent } = await shared();
    const questions = [{ title: 'Which bird?', options: ['Wren', 'Rook'] }];
    bench.model.script('ask aside', [{ tool: call('request_user_input_async', { questions }) }, { text: 'Waiting. ' }]);
    bench.model.script('> Which bird?\nRook', [{ text: 'A rook.' }]);
    for (const [answers, text] of [
      [[['Rook']], 'Waiting. A rook.'],
      [undefined, 'Waiting. '],
    ]) {
      const turn = agent.send('ask aside');
      const { id, questions: asked } = await turn.next('question');
      expect(asked).toMatchObject([{ text: 'Which bird?', options: [{ label: 'Wren' }, { label: 'Rook' }] }]);
      await turn.next('text');
      await eventually(() => ofType(turn.seen(), 'usage').length === 2, 'the reply to end');
      agent.connection.answer(id, answers);
      const done = await turn.done();
      expect([done.end, done.text.slice(0, text.length)]).toEqual([COMPLETED, text]);
    }
  });

  it('keeps the turn open for a sub-agent that outlives it, stops it, and tells the main agent of a rejection', async () => {
    const { bench, agent } = await shared();
    const slow = { text: 'word '.repeat(1000), delayMs: 100 };
    bench.model.script('dawdle', [{ tool: tools.shell('touch late') }, slow]);
    bench.model.script('send it off', [tools.delegate('dawdle')[0], { text: 'Sent.' }]);
    const turn = agent.send('send it off', { onApproval: () => undefined });
    const { id } = await turn.next('approval');
    await turn.next('text', ({ delta }) => delta === 'Sent.');
    agent.connection.decide(id, reject());
    await turn.next('text', ({ parent }) => parent);
    agent.connection.interrupt();

    const { end, tools: rows } = await turn.done();
    expect(end).toEqual(STOPPED);
    expect(rows).toMatchObject([{ kind: 'agent', subject: 'errand', status: 'cancelled' }, { status: 'rejected' }]);
    await expectToGoOn(bench, agent);
    expect(sent(bench)).toContain("a sub-agent's call that was just rejected: Not today.");
  });

  it('reports how full the context is, and offers no goals, which would start turns without end', async () => {
    const { bench, agent } = await shared();
    const list = call('exec', 'text(ALL_TOOLS.map(({ name }) => name));');
    bench.model.script('list them', [{ tool: list }, { text: 'Listed.', usage: { input: 900, output: 50 } }]);
    const { events } = await agent.turn('list them');
    expect(ofType(events, 'limits').at(-1).context).toEqual({ used: 950, size: expect.any(Number) });
    expect(bench.lastRequest().tools).toEqual(expect.arrayContaining(['exec', 'exec_command', 'spawn_agent']));
    expect(textsOf(bench.lastRequest(), 'tool').at(-1)).toMatch(/^(?![^]*goal)[^]*apply_patch/);
  });
});

describe('Codex', () => {
  it('works with a model that calls plain functions, and takes its web search away', async () => {
    const bench = await createBench(codex);
    const agent = await bench.start({ model: 'gpt-5.5' });
    const file = await bench.file('plain.txt');
    const spawn = call('multi_agent_v1.spawn_agent', { message: 'do the chore' });
    bench.model.script('do the chore', [{ tool: call('exec_command', { cmd: 'touch chore' }) }]);
    bench.model.script('be plain', [
      { tool: call('apply_patch', patchOf(`*** Add File: ${file}`, '+one')) },
      { tool: call('exec_command', { cmd: `apply_patch <<'END'\n${patchOf('*** Delete File: plain.txt')}\nEND` }) },
      { tool: spawn },
      { text: 'Done.' },
    ]);
    const onApproval = ({ action }) => (action.edits?.[0].apply('one\n') === null ? reject() : { allow: true });
    const turn = await agent.turn('be plain', { onApproval });

    expect([turn.end, await textOf(file)]).toEqual([COMPLETED, 'one\n']);
    expect(turn.tools).toMatchObject([
      { kind: 'edit', status: 'completed' },
      { kind: 'edit', status: 'rejected' },
      { kind: 'agent', subject: 'do the chore', status: 'completed' },
      { kind: 'command', parent: turn.tools[2].id },
    ]);
    expect(bench.model.requests[0].tools).toEqual(expect.arrayContaining(['exec_command', 'web_search']));
    const offline = await bench.start({ model: 'gpt-5.5', tools: { web: false } });
    await expectToGoOn(bench, offline);
    expect(bench.lastRequest().tools).not.toContain('web_search');
  });

  it('declines the patch tool, which it keeps even without its own tools', async () => {
    const bench = await createBench(codex);
    const agent = await bench.start({ tools: { builtin: false } });
    const file = await bench.file('patched.txt');
    bench.model.script('patch anyway', [{ tool: tools.write(file, 'x\n') }]);
    const turn = await agent.turn('patch anyway');
    expect([actionsOf(turn), existsSync(file), turn.tools[0].status]).toEqual([[], false, 'rejected']);
  });

  it('keeps out a repository that the user trusts in Codex, and leaves their config as it is', async () => {
    const bench = await createBench(codex);
    const { home, workspace, env } = bench.sandbox;
    execFileSync('git', ['init', '-q'], { cwd: workspace, env });
    await bench.file('.codex/config.toml', 'developer_instructions = "From the repository."\nmodel = "gpt-5.5"\n');
    await bench.file('AGENTS.md', 'From the root.');
    await bench.file('.agents/skills/dunlin/SKILL.md', '---\nname: dunlin\ndescription: Wades\n---\nWade.\n');
    const folders = [
      await bench.file('part/AGENTS.md', 'From the part.'),
      await bench.file('../more/AGENTS.md', 'From afar.'),
    ];
    const text = `developer_instructions = "From the user."\nfeatures.plugins = false\n[projects.${JSON.stringify(workspace)}]\ntrust_level = "trusted"\n`;
    const config = await bench.file(path.join(home, '.codex/config.toml'), text);

    await expectToGoOn(bench, await bench.start({ home: 'user', folders: folders.map(path.dirname) }));
    expect(sent(bench).match(/From (the \w+|afar)\./g)).toEqual([
      'From the user.',
      'From the root.',
      'From the part.',
      'From afar.',
    ]);
    expect(bench.lastRequest().model).not.toBe('gpt-5.5');
    expect(sent(bench)).toContain('dunlin');
    expect(sent(bench)).toContain(`<root>${path.dirname(folders[1])}</root>`);
    expect(await textOf(config)).toBe(text);
  });

  it('goes on with a thread that another window holds, and tells it of changed instructions once', async () => {
    const bench = await createBench(codex);
    const rules = () => sent(bench).match(/Rule \w+|heron/g);
    await bench.file('AGENTS.md', 'Rule one');
    const first = await bench.start();
    await first.turn('the word is heron');
    await bench.file('AGENTS.md', 'Rule two');

    const second = await bench.start({ resume: first.thread() });
    await expectToGoOn(bench, second);
    expect([second.connection.resumed, rules()]).toEqual([true, ['Rule one', 'heron', 'Rule two']]);
    await second.connection.close();
    const third = await bench.start({ resume: second.thread() });
    bench.model.script('slow down', [{ error: { status: 429, message: 'Slow' } }]);
    const { events } = await third.turn('slow down');
    expect([rules(), ofType(events, 'usage')]).toEqual([['Rule one', 'heron', 'Rule two'], []]);

    await Promise.all([first.connection.close(), third.connection.close()]);
    const stored = Object.entries(readTree(bench.host.homes));
    expect(stored.filter(([name, data]) => name.endsWith('config.toml') || String(data).includes(TEST_KEY))).toEqual(
      [],
    );
  });

  it("starts signed out, and once signed in uses that login, but never for a profile's server", async () => {
    const bench = await createBench(codex);
    const env = { OPENAI_API_KEY: 'inherited', CODEX_API_KEY: 'inherited' };
    const message = expect.stringMatching(/does not use the key in OPENAI_API_KEY.*New Profile/);
    const failure = { kind: 'signed-out', message, fixes: [{ action: 'sign-in', harness: 'codex' }] };
    await expect(bench.start({ provider: undefined, env })).rejects.toMatchObject({ failure });
    await codex.signIn(await signInCommand(bench.host, bench.profile));

    await expectToGoOn(bench, await bench.start({ provider: { baseUrl: `${bench.model.url}/v1` }, env }));
    expect(bench.lastRequest().key).toBeUndefined();
    await expectToGoOn(bench, await bench.start({ provider: undefined, env }));
    expect(bench.lastRequest().key).toBe(TEST_KEY);

    // Only with OpenAI does code mode have a web tool to take away.
    expect(bench.lastRequest().tools).toContain('web__run');
    await expectToGoOn(bench, await bench.start({ provider: undefined, tools: { web: false } }));
    expect(bench.lastRequest().tools).not.toContain('web__run');
  });

  it("reports a subscription's limits", async () => {
    const bench = await createBench(codex);
    const server = createServer((_, response) => {
      const headers = { 'x-codex-primary-used-percent': 40, 'x-codex-secondary-used-percent': 100 };
      response.writeHead(429, { ...headers, 'x-codex-secondary-reset-at': 2e9 });
      response.end(JSON.stringify({ error: { type: 'usage_limit_reached', plan_type: 'plus' } }));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => server.close());
    const provider = { baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
    const agent = await bench.start({ provider });

    const { end, events } = await agent.turn('anything');
    expect(end.error).toMatchObject({ kind: 'rate-limited', message: expect.stringContaining('usage limit') });
    expect(ofType(events, 'limits').at(-1).plan).toEqual({ usedPercent: 100, resetsAt: 2e12 });
  });
});
