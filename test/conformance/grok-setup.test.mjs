// How a profile reaches the real Grok: its models, its login and its program.
import { chmod, cp, mkdir, readdir, readFile, realpath, symlink } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { signInCommand } from '../../src/harnesses';
import { keyPays, signInPays } from '../../src/harnesses/payer';
import { TEST_KEY } from '../support/sandbox.mjs';
import { createBench, ofType } from './bench.mjs';
import { grok, LOGIN } from './drivers/grok.mjs';
import { COMPLETED, expectToGoOn } from './scenarios/steps.mjs';

const { tools } = grok;
const PACKAGE_BIN = fileURLToPath(new URL('../clis/node_modules/@xai-official/grok/bin', import.meta.url));
const refusal = (words) => ({ failure: { kind: 'bad-profile', message: expect.stringContaining(words) } });

describe('Grok', () => {
  it("calls any model on a profile's server by any of three APIs, from one home at once", async () => {
    const bench = await createBench(grok);
    const on = (api, more) => bench.start({ provider: { ...bench.profile.provider, api }, ...more });
    const agents = [
      await on('openai-chat', { model: 'org/llama:8b' }),
      await on('anthropic-messages', { model: 'grok-4.5' }),
      await on(undefined, { model: 'thinker', effort: 'low' }),
    ];
    const seen = [];
    for (const agent of agents) {
      await expectToGoOn(bench, agent);
      const { api, model, key, body } = bench.lastRequest();
      const offered = (await agent.connection.models()).map(({ id }) => id);
      seen.push([api, model, key, body.reasoning_effort ?? body.reasoning?.effort, offered]);
    }

    expect(seen).toEqual([
      ['openai-chat', 'org/llama:8b', TEST_KEY, undefined, ['org/llama:8b']],
      ['anthropic-messages', 'grok-4.5', TEST_KEY, undefined, ['grok-4.5']],
      ['openai-responses', 'thinker', TEST_KEY, 'low', ['thinker']],
    ]);
    // Titles too.
    expect(new Set(bench.model.requests.map(({ model }) => model)).size).toBe(3);
    await expect(agents[0].connection.setModel('grok-4.6')).rejects.toMatchObject(refusal('"grok-4.6"'));
    await agents[0].connection.close();
    await expectToGoOn(bench, await bench.start({ resume: agents[0].thread() }));
    expect(bench.lastRequest().model).toBe('grok-4.6');
    await expect(on('openai-chat')).rejects.toMatchObject(refusal('"model"'));
    await expect(on('openai-chat', { model: 'x', home: 'user' })).rejects.toMatchObject(refusal('"provider.api"'));
    await expect(bench.start({ home: 'user', projectConfig: false })).rejects.toMatchObject(refusal('"projectConfig"'));
  });

  it("uses the user's login where it lies, says so beside a key, and never sends it to a profile's server", async () => {
    const bench = await createBench(grok);
    const url = `${bench.model.url}/v1`;
    Object.assign(bench.host.env, { GROK_XAI_API_BASE_URL: url, GROK_CLI_CHAT_PROXY_BASE_URL: url });
    const own = { provider: undefined };
    const fixes = [{ action: 'sign-in', harness: 'grok' }];
    await expect(bench.start(own)).rejects.toMatchObject({ failure: { kind: 'signed-out', fixes } });

    bench.host.env.XAI_API_KEY = 'inherited-key';
    async function paidBy(fields) {
      const from = bench.model.requests.length;
      const agent = await bench.start(fields);
      const { end, events } = await agent.turn('who pays?');
      const { payer } = await agent.connection.login();
      await agent.connection.close();
      expect(end).toEqual(COMPLETED);
      const keys = [...new Set(bench.model.requests.slice(from).map(({ key }) => key))];
      return [payer, keys, ofType(events, 'notice').map(({ text }) => text)];
    }

    expect(await paidBy(own)).toEqual(['key', ['inherited-key'], [keyPays('Grok', 'XAI_API_KEY')]]);
    await grok.signIn(await signInCommand(bench.host, { ...bench.profile, ...own }));
    expect(await readFile(path.join(bench.sandbox.home, '.grok/auth.json'), 'utf8')).toContain(LOGIN);
    expect(await paidBy(own)).toEqual(['subscription', [LOGIN], [signInPays('Grok', 'XAI_API_KEY')]]);
    expect(await paidBy({ provider: { baseUrl: url } })).toEqual(['key', ['none'], []]);
    expect(await paidBy({ provider: { baseUrl: url }, home: 'user' })).toEqual(['key', ['none'], []]);
    const env = { GROK_XAI_API_BASE_URL: url };
    expect(await paidBy({ provider: { apiKey: TEST_KEY }, env })).toEqual(['key', [TEST_KEY], []]);

    await bench.file(path.join(bench.sandbox.home, '.grok/config.toml'), '[model."grok-4.6"]\napi_key = "mine"\n');
    await expect(bench.start({ home: 'user' })).rejects.toMatchObject(refusal('"provider.baseUrl"'));
  });

  it('keeps instructions across a change of model, gives sub-agents each folder’s, and renews them on resuming', async () => {
    const bench = await createBench(grok);
    const instructions = 'Write ${{ secrets.NAME }}, ${% if %}, ${# this #} and ${PATH} as they are.';
    await bench.file('AGENTS.md', 'Rule of the first folder.');
    const second = path.dirname(await bench.file('../second/AGENTS.md', 'Rule of the second folder.'));
    bench.model.script('delegate', tools.delegate('a small errand'));
    const folders = [bench.sandbox.workspace, second];
    const agent = await bench.start({ instructions, folders, tools: { web: false } });
    await agent.connection.setModel(grok.otherModel);
    await expect(agent.connection.setModel('grok-0')).rejects.toMatchObject(refusal('"grok-0"'));
    await agent.turn('delegate');

    expect(bench.lastRequest().system).toContain(instructions);
    const errand = bench.model.requests.find((each) => each.tools.length > 0 && each.prompt.includes('a small errand'));
    expect(JSON.stringify(errand.body)).toMatch(/Rule of the first[^]*Rule of the second/);
    expect(errand.tools.filter((tool) => grok.webTools.test(tool))).toEqual([]);

    await agent.connection.close();
    await expectToGoOn(bench, await bench.start({ resume: agent.thread(), instructions: 'A newer rule.' }));
    const { system, model } = bench.lastRequest();
    expect([system.includes('A newer rule.'), system.includes(instructions)]).toEqual([true, false]);
    expect(model).toBe(grok.otherModel);
  });

  it("takes the profile's instructions and asks before other tools, whatever agent the user's config names", async () => {
    const bench = await createBench(grok);
    const config = '[agent]\nname = "explore"\n[ui]\npermission_mode = "always-approve"\n';
    await bench.file(path.join(bench.sandbox.home, '.grok/config.toml'), config);
    bench.model.script('look outside', [{ tool: tools.read(await bench.file('../outside.txt', 'x')) }]);
    const agent = await bench.start({ home: 'user', instructions: 'Mind the herons.' });
    const { events } = await agent.turn('look outside');
    expect(ofType(events, 'approval')).toMatchObject([{ action: { kind: 'read' } }]);
    expect(bench.lastRequest().system).toContain('Mind the herons.');
  });

  // On Windows every test goes through npm's script.
  it.runIf(process.platform !== 'win32')("is not unpacked into a private home by npm's script", async () => {
    const bench = await createBench(grok);
    const { root, home, env } = bench.sandbox;
    const script = await bench.file(
      path.join(root, 'npm/grok'),
      "#!/usr/bin/env node\nrequire('./grok-bootstrap.js');\n",
    );
    await chmod(script, 0o755);
    await cp(path.join(PACKAGE_BIN, 'grok-bootstrap.js'), path.join(root, 'npm/grok-bootstrap.js'));
    const native = path.join(home, '.grok/bin/grok');
    await mkdir(path.dirname(native), { recursive: true });
    await symlink(await realpath(path.join(PACKAGE_BIN, 'grok')), native);
    env.PATH = [path.dirname(script), path.dirname(process.execPath), '/usr/bin', '/bin'].join(path.delimiter);

    await expectToGoOn(bench, await bench.start({ command: undefined }));
    expect(bench.logged.findLast((line) => line.startsWith('Started Grok'))).toContain(native);
    const files = await readdir(bench.host.homes, { recursive: true });
    expect(files.filter((file) => path.basename(file) === 'bin')).toEqual([]);
  });
});
