import { expect, it } from 'vitest';
import { Exporter } from '../../../src/sessions/otlp/exporter';
import { Tracing } from '../../../src/sessions/otlp/tracing';
import { startCollector } from '../../support/collector.mjs';
import { createWindow } from '../../support/window.mjs';

const TOKEN = 'collector-token-123';
const DONE = { status: 'completed', text: 'an answer', profile: 'work', answered: true, durationMs: 1500 };
const soon = (read) => expect.poll(read, { timeout: 20_000 });

async function setUp(written = ({ url }) => ({ endpoint: url })) {
  const [window, collector, told] = [createWindow(), await startCollector(), []];
  const sessions = await window.open();
  const settings = written(collector);
  window.secret = async (name) => (name === 'otlp' ? TOKEN : undefined);
  const tracing = new Tracing(sessions.host, {
    settings: () => settings,
    version: '1.2.3',
    tell: (one) => told.push(one),
  });
  sessions.ended.on(({ session, result }) => tracing.record(session.id, result));
  return { window, collector, told, settings, tracing };
}

it('sends one span for each turn, with its outcome and none of its text', async () => {
  const headers = { Authorization: { secret: 'otlp', prefix: 'Bearer ' }, 'X-Team': 'tools' };
  const { window, collector, told, tracing } = await setUp(({ url }) => ({ endpoint: `${url}/`, headers }));
  const session = await window.start();
  await session.send('say PRIVATE words');
  const { error } = await session.send('fail -32603 PRIVATE reason');
  expect(error.message).toContain('PRIVATE');
  await soon(() => collector.spans().length).toBe(2);

  const common = { 'gen_ai.conversation.id': session.id, 'gen_ai.agent.name': 'load' };
  expect(collector.spans()).toMatchObject([
    { name: 'invoke_agent load', attributes: { ...common, 'hitch.outcome': 'completed' }, status: {} },
    { attributes: { ...common, 'hitch.outcome': 'failed', 'error.type': error.kind }, status: { code: 2 } },
  ]);
  expect(collector.requests[0]).toMatchObject({
    url: '/v1/traces',
    headers: { authorization: `Bearer ${TOKEN}`, 'x-team': 'tools', 'content-type': 'application/json' },
  });
  expect(JSON.stringify(collector.requests)).not.toContain('PRIVATE');
  expect(window.sessions.host.redactor.text(TOKEN)).toBe('[redacted]');
  await soon(() => tracing.status).toContain('delivered');
  expect(told).toEqual([]);
});

it('gives tokens, cost and time as OpenTelemetry counts them, and leaves out what is unknown', async () => {
  const { collector, tracing } = await setUp(({ url }) => ({ endpoint: `${url}/own/v1/traces` }));
  const usage = { input: 10, cacheRead: 200, cacheWrite: 30, output: 7, reasoning: 4, costUsd: 0.25 };
  const before = BigInt(Date.now()) * 1_000_000n;
  tracing.record('s', { ...DONE, harness: 'codex', model: 'gpt-5.5', usage, earlier: ['a', 'b'] });
  tracing.record('s', { ...DONE, status: 'stopped', durationMs: undefined });
  await soon(() => collector.spans().length).toBe(2);
  const [full, bare] = collector.spans();
  const always = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.conversation.id': 's',
    'gen_ai.agent.name': 'work',
  };
  expect(bare.attributes).toEqual({ ...always, 'hitch.outcome': 'stopped' });
  expect(full.attributes).toEqual({
    ...always,
    'gen_ai.request.model': 'gpt-5.5',
    'gen_ai.usage.input_tokens': '240',
    'gen_ai.usage.cache_read.input_tokens': '200',
    'gen_ai.usage.cache_creation.input_tokens': '30',
    'gen_ai.usage.output_tokens': '7',
    'gen_ai.usage.reasoning.output_tokens': '4',
    'hitch.cost_usd': 0.25,
    'hitch.harness': 'codex',
    'hitch.earlier_profiles': 'a,b',
    'hitch.outcome': 'completed',
  });
  expect(`${full.traceId} ${full.spanId}`).toMatch(/^[0-9a-f]{32} [0-9a-f]{16}$/);
  expect(BigInt(full.endTimeUnixNano)).toBeGreaterThanOrEqual(before);
  expect(BigInt(full.endTimeUnixNano) - BigInt(full.startTimeUnixNano)).toBe(1_500_000_000n);
  expect(full.resource).toEqual({ 'service.name': 'hitch', 'service.version': '1.2.3' });
  expect(collector.requests[0].url).toBe('/own/v1/traces');
});

it('sends nothing without an endpoint, and follows the setting', async () => {
  const { collector, tracing, settings, told } = await setUp(() => ({ endpoint: '' }));
  for (const [session, endpoint] of [
    ['before', ''],
    ['during', collector.url],
    ['after', undefined],
  ]) {
    settings.endpoint = endpoint;
    tracing.configure();
    tracing.record(session, DONE);
    await tracing.close();
  }
  await soon(() => collector.spans().map(({ attributes }) => attributes['gen_ai.conversation.id'])).toEqual(['during']);
  expect([tracing.status, told]).toEqual(['off', []]);
});

it('tells once of a dead collector, and delivers what it missed when it is back', async () => {
  const { collector, tracing, told } = await setUp();
  await collector.stop();
  for (let turn = 0; turn < 3; turn++) {
    tracing.record('s', DONE);
    tracing.configure();
    await tracing.close();
  }
  await soon(() => told.length).toBe(1);
  expect(told[0].message).toContain(`${collector.url}/v1/traces could not be reached (ECONNREFUSED). Start it`);
  await collector.restart();
  tracing.record('s', DONE);
  await soon(() => collector.spans().length).toBe(4);
  expect(told).toHaveLength(1);
});

it('holds up neither turns nor a closing window for a collector that does not answer', async () => {
  const { window, collector, tracing, told } = await setUp();
  collector.answer = () => undefined;
  const session = await window.start();
  expect((await session.send('say one')).status).toBe('completed');
  await soon(() => collector.requests.length).toBe(1);
  expect((await session.send('say two')).status).toBe('completed');
  await tracing.close();
  // The first request is still open.
  expect([collector.requests.length, told]).toEqual([1, []]);
});

it('gives up on a request in time, and keeps only the newest spans', async () => {
  const [collector, results] = [await startCollector(), []];
  const { answer } = collector;
  collector.answer = () => undefined;
  const exporter = new Exporter({ url: collector.url, headers: {}, version: '1' }, (one) => results.push(one), 1000);
  for (let turn = 0; turn < 500; turn++) exporter.add(String(turn), DONE, 5000);
  await exporter.flush();
  expect(results).toEqual([expect.stringContaining('no answer in 1 s')]);
  collector.answer = answer;
  await soon(() => exporter.flush().then(() => results.at(-1))).toBeUndefined();
  collector.requests.splice(0, collector.requests.length - 1);
  const sent = collector.spans().map(({ attributes }) => attributes['gen_ai.conversation.id']);
  expect([sent.length, sent[0], sent.at(-1)]).toEqual([200, '300', '499']);
});

it.each([
  [401, {}, '', 'status 401. Check the setting hitch.otlp.headers.'],
  [404, {}, '', 'status 404. Check the setting hitch.otlp.endpoint.'],
  [415, {}, '', 'must take OTLP over HTTP as JSON'],
  [307, { location: '/elsewhere' }, '', 'follows no redirect'],
  [200, {}, '<!doctype html>', 'answered with a web page'],
  [200, {}, '{"partialSuccess":{"rejectedSpans":"1"}}', 'rejected 1 of them'],
])('tells once of the answer %i %j %s, and does not send that span again', async (status, headers, body, words) => {
  const { collector, tracing, told } = await setUp(({ url }) => ({ endpoint: `${url}?key=hush` }));
  collector.answer = (response) => response.writeHead(status, headers).end(body);
  for (const count of [1, 2]) {
    tracing.record('s', DONE);
    await soon(() => collector.spans().length).toBe(count);
    await tracing.close();
  }
  await soon(() => told.map(({ message }) => message)).toEqual([expect.stringContaining(words)]);
  expect(told[0].message).not.toContain('hush');
  expect(collector.requests.map(({ url }) => url)).toEqual(Array(2).fill('/v1/traces?key=hush'));
});

it.each([
  [() => ({ endpoint: 'hush' }), 'hitch.otlp.endpoint must be an http or https URL'],
  [() => ({ endpoint: 4318 }), 'must be an http or https URL'],
  [(url) => ({ endpoint: url.replace('http', 'grpc') }), 'must be an http or https URL'],
  [(url) => ({ endpoint: url.replace('//', '//me:hush@') }), 'must hold no user or password'],
  [() => ({ headers: 'a=hush' }), 'hitch.otlp.headers must be an object'],
  [() => ({ headers: { 'a b': 'hush' } }), 'hitch.otlp.headers must be an object'],
  [() => ({ headers: { Key: 'hush\nhush' } }), '"Key" in hitch.otlp.headers must be one line'],
  [() => ({ headers: { Key: { env: 'NO_SUCH' } } }), 'names the variable NO_SUCH'],
])('tells once of wrong settings, without their values (%#)', async (wrong, words) => {
  const { collector, tracing, told, window } = await setUp(({ url }) => ({ endpoint: url, ...wrong(url) }));
  await tracing.close();
  expect(told).toEqual([]);
  tracing.record('s', DONE);
  tracing.record('s', DONE);
  await tracing.close();
  await soon(() => told.map(({ message }) => message)).toEqual([expect.stringContaining(words)]);
  expect([told[0].message, tracing.status, ...window.log].join()).not.toContain('hush');
  expect(collector.requests).toEqual([]);
});

it('offers to set a missing secret, and uses it once it is set', async () => {
  const { collector, tracing, told, window } = await setUp(({ url }) => ({
    endpoint: url,
    headers: { Key: { secret: 'new' } },
  }));
  tracing.record('s', DONE);
  await soon(() => told[0]?.fixes).toEqual([{ action: 'set-secret', name: 'new' }]);
  window.secret = async () => TOKEN;
  tracing.configure();
  tracing.record('s', DONE);
  await soon(() => collector.requests[0]?.headers.key).toBe(TOKEN);
});
