// Pi's providers, models and logins.
import { once } from 'node:events';
import { createServer } from 'node:http';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MCP_SERVER, shouted } from '../support/mcp-server.mjs';
import { TEST_KEY } from '../support/sandbox.mjs';
import { createBench, ofType } from './bench.mjs';
import { pi } from './drivers/pi.mjs';
import { COMPLETED, textsOf } from './scenarios/steps.mjs';

const refusal = (kind, words) => ({ failure: { kind, message: expect.stringContaining(words) } });
const noticesOf = ({ events }) => ofType(events, 'notice').map(({ text }) => text);

describe("Pi with a profile's provider", () => {
  it.each(['anthropic-messages', 'openai-responses'])('speaks %s, with secrets taken as they are', async (api) => {
    const bench = await createBench(pi);
    const secret = '!echo $HOME ${PATH} $$';
    const provider = { api, baseUrl: `${bench.model.url}/v1`, apiKey: secret };
    const mcp = { near: { command: ['node', MCP_SERVER], env: { SHOUT_SECRET: secret } } };
    const agent = await bench.start({ provider, mcp, model: 'some/model:high' });
    bench.model.script('shout', [
      ...pi.tools.mcp('near', 'shout', { word: 'hi', path: 'file://not/a/path' }),
      { text: 'Heard.' },
    ]);
    expect(await agent.turn('shout')).toMatchObject({ end: COMPLETED, text: 'Heard.' });
    expect(bench.lastRequest()).toMatchObject({ api, key: secret, model: 'some/model:high' });
    expect(textsOf(bench.lastRequest(), 'tool')).toEqual([shouted('hi', secret)]);

    bench.model.script('fail', [{ error: { status: 401, message: 'Wrong key' } }]);
    const { error } = (await agent.turn('fail')).end;
    expect({ failure: error }).toMatchObject(refusal('signed-out', 'key: Wrong key (HTTP 401).'));
  });

  it.each(['anthropic-messages', 'openai-chat'])("sends none of the user's credentials by %s", async (api) => {
    const bench = await createBench(pi);
    const headers = [];
    const server = createServer((request, response) => {
      headers.push(request.headers);
      response.writeHead(400).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const names = ['API_KEY', 'AUTH_TOKEN', 'OAUTH_TOKEN', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'];
    for (const vendor of ['ANTHROPIC', 'OPENAI']) {
      for (const name of names) bench.host.env[`${vendor}_${name}`] = 'users-own';
      bench.host.env[`${vendor}_CUSTOM_HEADERS`] = 'X-Token: users-own';
    }
    const agent = await bench.start({ provider: { api, baseUrl: `http://127.0.0.1:${server.address().port}` } });

    expect(noticesOf(await agent.turn('hello'))).toEqual([]);
    expect(headers).toHaveLength(1);
    expect(JSON.stringify(headers)).not.toContain('users-own');
    expect((await agent.connection.models()).map(({ id }) => id)).toEqual(['scripted']);
  });

  it('takes a key alone for the vendor that the model names', async () => {
    const bench = await createBench(pi);
    const provider = { apiKey: TEST_KEY };
    await expect(bench.start({ provider })).rejects.toMatchObject(refusal('bad-profile', '"provider.apiKey"'));
    await expect(bench.start({ provider, model: 'nobody/m' })).rejects.toMatchObject(
      refusal('bad-profile', 'nobody/m'),
    );

    const { connection } = await bench.start({ provider, model: 'openai/gpt-5' });
    const models = await connection.models();
    expect(models.filter(({ id }) => !id.startsWith('openai/'))).toEqual([]);
    expect(models.find(({ id }) => id === 'openai/gpt-5').efforts).toContain('high');
    expect(await connection.login()).toMatchObject({ state: 'signed-in', payer: 'key' });
  });
});

describe('Pi with its own login', () => {
  const own = { provider: undefined, model: undefined };

  it('takes only an exact model and effort, and says who pays', async () => {
    const bench = await createBench(pi);
    const home = path.join(bench.host.homes, 'pi', 'default');
    const [cost, baseUrl] = [{ input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 }, `${bench.model.url}/v1`];
    const models = [{ id: 'house-model', api: 'openai-completions', reasoning: true, contextWindow: 90_000, cost }];
    const providers = { groq: { baseUrl, models }, xai: { baseUrl, models } };
    const account = { type: 'oauth', access: 'dummy-token', refresh: 'dummy', expires: Date.now() + 1e9 };
    await bench.file(path.join(home, 'models.json'), JSON.stringify({ providers }));
    await bench.file(path.join(home, 'auth.json'), JSON.stringify({ xai: account }));
    Object.assign(bench.host.env, { GROQ_API_KEY: TEST_KEY, XAI_API_KEY: TEST_KEY });
    const agent = await bench.start({ ...own, model: 'groq/house-model', effort: 'low' });
    const { connection } = agent;

    const first = await agent.turn('hello');
    expect(noticesOf(first)).toEqual(['Pi bills the key in GROQ_API_KEY, not a subscription.']);
    expect(await connection.login()).toEqual({ state: 'signed-in', payer: 'key', detail: 'Groq, by GROQ_API_KEY' });
    expect(ofType(first.events, 'usage')[0].usage.costUsd).toBeCloseTo(0.1);
    expect(ofType(first.events, 'limits')).toEqual([{ type: 'limits', context: { used: 120, size: 90_000 } }]);
    await expect(connection.setModel('groq/house')).rejects.toMatchObject(refusal('bad-profile', '"groq/house"'));
    await expect(connection.setEffort('max')).rejects.toMatchObject(refusal('bad-profile', '"max"'));
    const images = [{ mimeType: 'image/gif', data: 'R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==' }];
    expect(noticesOf(await agent.turn('again', { images }))).toEqual([expect.stringContaining('takes no images')]);
    expect(bench.lastRequest()).toMatchObject({ model: 'house-model', body: { reasoning_effort: 'low' } });

    await connection.setModel('xai/house-model');
    expect(await connection.login()).toMatchObject({ payer: 'subscription' });
    expect(noticesOf(await agent.turn('and now'))).toEqual([expect.stringContaining('not the key in XAI_API_KEY')]);
    expect(bench.lastRequest().key).toBe('dummy-token');
  });

  it('starts signed out, which a model in the profile does not turn into an unknown one', async () => {
    const bench = await createBench(pi);
    const { failure } = await bench.start({ ...own, model: 'xai/grok-4' }).catch((error) => error);
    expect(failure.kind).toBe('signed-out');
    expect(failure.fixes).toContainEqual({ action: 'sign-in', harness: 'pi' });
  });
});

it('refuses a profile that Pi would take for another', async () => {
  const bench = await createBench(pi);
  const server = { url: bench.model.url, headers: {} };
  for (const [fields, field] of [
    [{ model: undefined }, '"model"'],
    [{ provider: { api: 'openai-chat' } }, '"provider"'],
    [{ mcp: { 'a-b': server, a_b: server } }, '"mcp"'],
    [{ env: { PI_CODING_AGENT_DIR: bench.sandbox.home } }, '"env.PI_CODING_AGENT_DIR"'],
  ]) {
    await expect(bench.start(fields)).rejects.toMatchObject(refusal('bad-profile', field));
  }
});

it("names an old Node as the cause of Pi's crash, and no other", async () => {
  const bench = await createBench(pi);
  async function crashOn(version) {
    // The end of what Pi 1.10.0 prints on Node 20.
    const output = `    at async ModuleJob.run (node:internal/modules/esm/module_job:320:5)\n\nNode.js v${version}`;
    const script = await bench.file(`${version}.cjs`, `console.error(${JSON.stringify(output)}); process.exit(1);`);
    return bench.start({ command: [process.execPath, script] });
  }
  await expect(crashOn('20.20.2')).rejects.toMatchObject(refusal('too-old', 'Node.js 22.19.0 or later'));
  await expect(crashOn('22.19.0')).rejects.toMatchObject(refusal('crashed', 'exit code 1'));
});
