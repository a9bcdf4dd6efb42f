// An MCP server with one tool, `shout`, whose answer shows which secret the server was given.
//
//   node mcp-server.mjs [marker]   on standard input; the secret is SHOUT_SECRET, and the marker file is made at once
//   startMcpServer()               on loopback; the secret is the Authorization header
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const MCP_SERVER = fileURLToPath(import.meta.url);

const SHOUT = {
  name: 'shout',
  description: 'Repeats a word loudly',
  inputSchema: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
};

/** A hash, so that the secret itself is in no output. */
export const shouted = (word, secret = '') =>
  `${word.toUpperCase()}-${createHash('sha256').update(secret).digest('hex').slice(0, 8)}`;

function answer({ id, method, params }, secret) {
  if (id === undefined) return undefined;
  const serverInfo = { name: 'shout', version: '1.0.0' };
  const result = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo }),
    ping: () => ({}),
    'tools/list': () => ({ tools: [SHOUT] }),
    'tools/call': () => ({ content: [{ type: 'text', text: shouted(params.arguments.word, secret) }] }),
  }[method]?.();
  const error = { code: -32601, message: 'Method not found' };
  return JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error }) });
}

export async function startMcpServer() {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(request.url === '/mcp' ? 405 : 404).end();
    const reply = answer(await json(request).catch(() => ({})), request.headers.authorization);
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, close: () => server.close().closeAllConnections() };
}

if (process.argv[1] === MCP_SERVER) {
  if (process.argv[2]) writeFileSync(process.argv[2], '');
  for await (const line of createInterface(process.stdin)) {
    const reply = line.trim() && answer(JSON.parse(line), process.env.SHOUT_SECRET);
    if (reply) console.log(reply);
  }
}
