// Hitch's MCP server, for an agent that cannot reach this machine's loopback. The other side listens on its own, and
// each request travels over the link. Only the one address is relayed, and it still takes its token.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { PathMap } from './paths';

export interface Relayed {
  method: string;
  headers: Record<string, string>;
  body: string;
}

export interface RelayedAnswer {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const PASSED = /^(accept|authorization|content-type|allow|origin|mcp-.*)$/;

const passed = (headers: [string, unknown][]) =>
  Object.fromEntries(
    headers.filter((pair): pair is [string, string] => PASSED.test(pair[0]) && typeof pair[1] === 'string'),
  );

/** On the other side. Resolves to the address for the agent. */
export async function openRelay(forward: (request: Relayed, gone: AbortSignal) => Promise<RelayedAnswer>) {
  const ask = async (request: IncomingMessage, gone: AbortSignal) => {
    const { method = 'GET', headers } = request;
    return forward(
      { method, headers: passed(Object.entries(headers)), body: (await buffer(request)).toString() },
      gone,
    );
  };
  const server = createServer((request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    ask(request, gone.signal).then(
      ({ status, headers, body }) => response.writeHead(status, headers).end(body),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return { url, close: () => server.close().closeAllConnections() };
}

/** On this side. */
export async function relayTo(
  url: string,
  request: Relayed,
  paths: PathMap,
  signal: AbortSignal,
): Promise<RelayedAnswer> {
  const { method, headers } = request;
  const body = method === 'POST' ? paths.inJson(request.body, 'here') : undefined;
  const answer = await fetch(url, { method, headers: passed(Object.entries(headers)), body, signal });
  return {
    status: answer.status,
    headers: passed([...answer.headers]),
    body: paths.inJson(await answer.text(), 'there'),
  };
}
