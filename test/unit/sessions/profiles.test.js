import { createServer } from 'node:http';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cannotHonour, parseProfile } from '../../../src/core/profile';
import { Redactor } from '../../../src/core/redact';
import { HARNESSES, harnessById } from '../../../src/harnesses';
import { serverModels } from '../../../src/runtime/server-models';
import { accountsOf } from '../../../src/sessions/accounts';
import { blamingChoices } from '../../../src/sessions/choices';
import { profileOf, sourcesOf, wordsOf } from '../../../src/sessions/draft-profile';
import { Profiles } from '../../../src/sessions/profiles';

function profilesOf(written, secrets = {}, env = {}) {
  const redactor = new Redactor();
  const source = { profiles: () => written, defaultProfile: () => undefined, secret: async (name) => secrets[name] };
  return Object.assign(new Profiles(source, { env }, redactor), { mask: (text) => redactor.text(text) });
}

const harness = 'claude-code';
const url = 'http://127.0.0.1:1/mcp';

describe('a wrong profile names its field when it is read, and leaves the others working', () => {
  it.each([
    [{ effort: 3 }, '"effort" must be a string'],
    [{ effort: '' }, '"effort" must not be empty'],
    [{ home: 'mine' }, '"home" must be one of "private", "user"'],
    [{ account: '' }, '"account" must not be empty'],
    [{ account: 'work', home: 'user' }, '"account" is a private home of its own'],
    [{ projectConfig: 'yes' }, '"projectConfig" must be a boolean'],
    [{ instructions: ['a'] }, '"instructions" must be a string'],
    [{ systemPrompt: '' }, '"systemPrompt" must not be empty'],
    [{ skills: '~/skills' }, '"skills" must be an array'],
    [{ skills: [''] }, '"skills.0" must not be empty'],
    [{ tools: { web: 'off' } }, '"tools.web" must be a boolean'],
    [{ tools: { builtin: 0 } }, '"tools.builtin" must be a boolean'],
    [{ tools: { other: true } }, '"tools.other" is not a field'],
    [{ hooks: { before: 'make' } }, '"hooks.before" must be an array'],
    [{ environment: { kind: 'cloud' } }, '"environment.kind" must be'],
    [{ environment: { kind: 'container' } }, 'either an "image" or a "container"'],
    [{ environment: { kind: 'container', container: 'a', cpus: 1 } }, '"environment.cpus" cannot be changed'],
    [{ environment: { kind: 'ssh', host: '-oProxyCommand=x' } }, '"environment.host" must be one word'],
    [{ mcp: [] }, '"mcp" must be an object'],
    [{ mcp: { 'a b': { url } } }, '"mcp.a b" must be named with letters'],
    [{ mcp: { db: {} } }, '"mcp.db" must have either a "url" or a "command"'],
    [{ mcp: { db: { url: 'ftp://x' } } }, '"mcp.db.url" must be an http or https URL'],
    [{ mcp: { db: { command: [] } } }, '"mcp.db.command" must not be empty'],
    [{ mcp: { db: { command: 'db-mcp' } } }, '"mcp.db.command" must be an array'],
    [{ mcp: { db: { command: ['db'], args: [] } } }, '"mcp.db.args" is not a field'],
    [{ mcp: { db: { command: ['db'], env: { A: 1 } } } }, '"mcp.db.env.A" must be text'],
    [{ mcp: { db: { url, headers: { A: { secrt: 'x' } } } } }, '"mcp.db.headers.A" must be text'],
    [{ mcp: { db: { url, headers: { 'A:': 'x' } } } }, '"mcp.db.headers.A:" is not a valid header name'],
    [{ provider: { api: 'openai-chat' } }, 'the harness "claude-code" cannot honour "provider.api"'],
    [{ harness: 'acp', command: ['a'], account: 'work' }, 'the harness "acp" cannot honour "account"'],
    [{ harness: 'acp' }, 'needs a "command"'],
  ])('%j', (fields, message) => {
    const [wrong, right] = profilesOf({ wrong: { harness, ...fields }, right: { harness } }).list([]);
    expect(wrong.problem).toMatchObject({ kind: 'bad-profile', message: expect.stringContaining(message) });
    expect([wrong.harness, right.problem]).toEqual([fields.harness ?? harness, undefined]);
  });
});

describe('secrets in MCP servers', () => {
  const mcp = {
    docs: { url, headers: { Authorization: { secret: 'docs', prefix: 'Bearer ' } } },
    db: { command: ['db'], env: { PASSWORD: { env: 'DB' }, USER: 'plain-user' } },
  };
  const written = { mine: { harness, mcp }, other: { harness, provider: { apiKey: { secret: 'docs' } } } };

  it('are looked up, and listed by name', async () => {
    const profiles = profilesOf(written, { docs: 'docs-value' }, { DB: 'db-password' });
    expect((await profiles.resolve({ profile: 'mine' })).mcp).toEqual({
      docs: { url, headers: { Authorization: 'Bearer docs-value' } },
      db: { command: ['db'], env: { PASSWORD: 'db-password', USER: 'plain-user' } },
    });
    expect([...profiles.secretNames()]).toEqual([['docs', ['mine', 'other']]]);
  });

  it('name themselves when missing, but keep neither a sign-in from starting nor the rest from being masked', async () => {
    const profiles = profilesOf(written, {}, { DB: 'db-password' });
    await profiles.learnSecrets('mine');
    expect(profiles.mask('db-password plain-user')).toBe('[redacted] plain-user');
    await expect(profiles.resolve({ profile: 'mine' })).rejects.toMatchObject({
      message: expect.stringContaining('"mcp.docs.headers.Authorization" names the secret "docs"'),
      failure: { fixes: [{ action: 'set-secret', name: 'docs' }] },
    });
    expect((await profiles.resolveAccount('mine')).mcp).toBeUndefined();
    await expect(profilesOf(written, { docs: 'x' }).resolve({ profile: 'mine' })).rejects.toThrow(
      '"mcp.db.env.PASSWORD" names the variable DB',
    );
  });
});

describe('accounts', () => {
  const profiles = profilesOf({
    local: { harness, provider: { baseUrl: 'http://127.0.0.1:8080' } },
    work: { harness, account: 'work' },
    careful: { harness, model: 'opus', mode: 'ask' },
    mine: { harness, home: 'user' },
    keyed: { harness, home: 'user', env: { ANTHROPIC_API_KEY: '' } },
  });

  it('gather the profiles that share a sign-in', () => {
    const accounts = accountsOf(profiles.list([{ harness, installed: true }]));
    expect(accounts.map((each) => [each.label, each.canSignIn, ...each.profiles.map(({ name }) => name)])).toEqual([
      ['Default', true, 'careful', 'claude-code'],
      ['Existing setup (mine)', true, 'mine'],
      ['Existing setup (keyed)', true, 'keyed'],
      ['work', true, 'work'],
      ['127.0.0.1:8080', false, 'local'],
    ]);
  });

  it('offer the existing setup only to a profile that is signed out in the default private home', () => {
    const failure = { kind: 'signed-out', message: '', fixes: [{ action: 'sign-in', harness }] };
    expect(profiles.withWaysIn(failure, harness).fixes[1]).toEqual({ action: 'use-existing-setup', profile: harness });
    for (const name of ['local', 'work', 'mine', 'gone']) expect(profiles.withWaysIn(failure, name)).toBe(failure);
  });
});

it('blames the chat, and not the profile, for a model that was chosen there', () => {
  const { failure } = cannotHonour({ name: 'mine', harness }, 'model', 'it has no "nope-9"');
  expect(blamingChoices(failure, { profile: 'mine', model: 'nope-9' })).toEqual({
    kind: 'bad-profile',
    message: `The model chosen in this chat was refused: the harness "${harness}" cannot honour "model", because it has no "nope-9".`,
    fixes: [{ action: 'choose-model' }],
  });
  expect(blamingChoices(failure, { profile: 'mine', effort: 'low' })).toBe(failure);
});

describe('a new profile', () => {
  it('is right for every source that a harness is offered with', () => {
    const answers = { account: 'work', baseUrl: 'http://127.0.0.1:1/v1', key: 'the-key', model: 'm', mode: 'ask' };
    for (const each of HARNESSES.filter(({ program }) => program)) {
      for (const source of sourcesOf(each)) {
        const text = JSON.stringify(profileOf({ ...answers, harness: each, source }, { secret: 'new' }));
        expect(text).not.toContain('the-key');
        const { account, provider } = Profiles.parse('new', JSON.parse(text));
        expect([account !== undefined, provider?.baseUrl === answers.baseUrl]).toEqual(
          ['account', 'server'].map((kind) => source.kind === kind),
        );
      }
    }
    const labels = (id) => sourcesOf(harnessById(id)).map(({ label }) => label);
    expect(labels('opencode')).toEqual(expect.arrayContaining(['An OpenAI-compatible server', 'An OpenAI API key']));
    expect(labels(harness)).not.toContain('An OpenAI-compatible server');
  });

  it('splits a command at spaces outside quotes', () => {
    expect(wordsOf(`"C:\\My Tools\\a.exe"  --name='x y' it's`)).toEqual(['C:\\My Tools\\a.exe', '--name=x y', "it's"]);
  });

  it("lists a server's models with its key, or says why not", async () => {
    const server = createServer(({ url, headers }, response) => {
      if (url !== '/v1/models') return response.end('<html>');
      const allowed = headers.authorization === 'Bearer key' || headers['x-api-key'] === 'key';
      response.writeHead(allowed ? 200 : 401).end(JSON.stringify({ data: [{ id: 'small' }, { id: 'large' }] }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const origin = `http://127.0.0.1:${server.address().port}`;
    const list = (path, more) => serverModels({ baseUrl: origin + path, ...more }, new AbortController().signal);
    expect(await list('/v1/', { apiKey: 'key' })).toEqual(['small', 'large']);
    expect(await list('', { apiKey: 'key', api: 'anthropic-messages' })).toEqual(['small', 'large']);
    await expect(list('/v1')).rejects.toThrow(`${origin}/v1/models listed no models (status 401)`);
    await expect(list('')).rejects.toThrow('not a list of models');
  });
});

it('builds the schema of profiles once for each list of harnesses', () => {
  let reads = 0;
  const harnesses = new Proxy(['one'], { get: (list, key) => (reads++, list[key]) });
  expect(parseProfile('first', { harness: 'one' }, harnesses).name).toBe('first');
  const once = reads;
  expect(parseProfile('second', { harness: 'one', model: 'm' }, harnesses).model).toBe('m');
  expect([once > 0, reads]).toEqual([true, once]);
  expect(() => parseProfile('third', { harness: 'one' }, ['two'])).toThrow('"harness"');
});
