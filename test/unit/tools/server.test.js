import { expect, it, onTestFinished } from 'vitest';
import { Redactor } from '../../../src/core/redact';
import { ToolServer } from '../../../src/tools/server';
import { callTool, listTools, post } from '../../support/mcp-client.mjs';

const inputSchema = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
const CALL = { id: 1, method: 'tools/call', params: { name: 'count', arguments: { count: 1 } } };

async function setUp(run = ({ count }) => `counted ${count}`) {
  const [logged, calls, redactor] = [[], [], new Redactor()];
  const note = (line) => logged.push(line);
  const server = new ToolServer(redactor, { trace: note, debug: note, info: note, warn: note, error: note });
  onTestFinished(() => server.dispose());
  const tool = {
    name: 'count',
    description: 'Counts.',
    inputSchema,
    run: (...given) => (calls.push(given), run(...given)),
  };
  return { server, redactor, logged, calls, seat: await server.admit([tool], ['/first']) };
}

const withHeaders = (seat, headers) => ({ url: seat.url, headers: { ...seat.headers, ...headers } });

it('serves each seat its own tools and folders, on one loopback port', async () => {
  const { server, seat } = await setUp();
  const where = {
    name: 'where',
    description: 'Says where.',
    inputSchema: { type: 'object' },
    run: (_, { folders }) => folders,
  };
  const other = await server.admit([where], ['/second']);
  expect(seat.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\//);
  expect(new URL(other.url).origin).toBe(new URL(seat.url).origin);
  expect((await listTools(seat)).result.tools).toEqual([{ name: 'count', description: 'Counts.', inputSchema }]);
  expect(await callTool(seat, 'count', { count: 2 })).toEqual({ text: 'counted 2', isError: false });
  expect(await callTool(other, 'where')).toEqual({ text: '["/second"]', isError: false });
  expect(await callTool(seat, 'where')).toEqual({ text: 'There is no tool "where". Use one of count.', isError: true });
});

it.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
  'speaks the protocol of %s',
  async (protocolVersion) => {
    const { seat } = await setUp();
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    expect((await post(seat, { id: 0, method: 'initialize', params })).result).toMatchObject({
      protocolVersion,
      capabilities: { tools: {} },
    });
  },
);

it("refuses a missing, a wrong, a revoked and another session's token", async () => {
  const { server, seat, calls } = await setUp();
  const other = await server.admit([], ['/second']);
  const { Authorization } = seat.headers;
  const wrong = [
    {},
    other.headers,
    ...['Bearer ', `${Authorization}0`, `${Authorization.slice(0, -1)}é`].map((Authorization) => ({ Authorization })),
  ];
  for (const headers of wrong) expect((await post({ url: seat.url, headers }, CALL)).status).toBe(401);
  expect(seat.used).toBe(false);
  seat.revoke();
  expect([(await post(seat, CALL)).status, calls, (await listTools(other)).status]).toEqual([401, [], 200]);
});

it('refuses a foreign Origin or Host, even with the token', async () => {
  const { seat, calls } = await setUp();
  const { port, origin } = new URL(seat.url);
  const foreign = [
    ...['https://example.test', 'null', '', 'http://127.0.0.1:1', `${origin}.example.test`].map((origin) => ({
      origin,
    })),
    ...[`example.test:${port}`, '127.0.0.1:1', '127.0.0.1'].map((host) => ({ host })),
  ];
  for (const headers of foreign)
    expect((await post(withHeaders(seat, headers), CALL)).status, JSON.stringify(headers)).toBe(403);
  expect(calls).toEqual([]);
  expect((await post(withHeaders(seat, { origin }), CALL)).status).toBe(200);
});

it('refuses an oversized or malformed request, and goes on serving', async () => {
  const { seat, calls } = await setUp();
  const huge = { ...CALL, params: { name: 'count', arguments: { count: 1, more: 'x'.repeat(4 * 2 ** 20) } } };
  for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
    expect(await post(withHeaders(seat, headers), huge)).toMatchObject({
      status: 413,
      error: { message: expect.stringContaining('4 MB') },
    });
  }
  expect((await post(seat, '{"cut')).status).toBe(400);
  expect((await post(withHeaders(seat, { 'content-type': 'text/plain' }), CALL)).status).toBe(415);
  expect((await post(seat, undefined, { method: 'GET' })).status).toBe(405);
  expect((await post(seat, { id: 1, method: 'no/such' })).error.code).toBe(-32601);
  expect([calls.length, (await post(seat, CALL)).status]).toEqual([0, 200]);
});

it('runs a tool only with input that matches its schema', async () => {
  const { seat, calls } = await setUp();
  expect(await callTool(seat, 'count', { count: 'two' })).toEqual({
    text: expect.stringMatching(/#\/count.*Expected "integer"/),
    isError: true,
  });
  expect(await callTool(seat, 'count')).toEqual({
    text: expect.stringContaining('required property "count"'),
    isError: true,
  });
  expect(calls).toEqual([]);
});

it("tells the agent of a tool's error, and of a result that is empty or cannot be sent", async () => {
  const { seat } = await setUp(({ count }) =>
    [() => Promise.reject(new Error('It broke.')), () => {}, () => 1n][count](),
  );
  expect(await callTool(seat, 'count', { count: 0 })).toEqual({ text: 'It broke.', isError: true });
  expect(await callTool(seat, 'count', { count: 1 })).toEqual({ text: '(no output)', isError: false });
  expect((await callTool(seat, 'count', { count: 2 })).isError).toBe(true);
});

it.each(['hangs up', 'cancels', 'is revoked'])('tells a running tool when its agent %s', async (how) => {
  const { seat, calls } = await setUp(() => new Promise(() => {}));
  const hangUp = new AbortController();
  post(seat, CALL, { signal: hangUp.signal }).catch(() => {});
  await expect.poll(() => calls.length, { timeout: 10_000 }).toBe(1);
  const [[, { signal }]] = calls;
  expect(signal.aborted).toBe(false);
  if (how === 'hangs up') hangUp.abort();
  else if (how === 'cancels') await post(seat, { method: 'notifications/cancelled', params: { requestId: CALL.id } });
  else seat.revoke();
  await expect.poll(() => signal.aborted, { timeout: 10_000 }).toBe(true);
});

it('has the token masked, and logs none', async () => {
  const { seat, redactor, logged } = await setUp();
  await post(withHeaders(seat, { origin: 'null' }), CALL);
  expect(redactor.text(seat.headers.Authorization)).toBe('Bearer [redacted]');
  expect(logged).toEqual([expect.stringContaining('Origin')]);
  expect(logged[0] + seat.url).not.toContain(seat.headers.Authorization.slice(-32));
});
