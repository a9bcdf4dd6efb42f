// Talks to Hitch's MCP server as an agent would. Node's own client, because fetch does not let a caller set the Host.
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

export async function post({ url, headers }, message, { method = 'POST', signal } = {}) {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const sent = request(url, { method, signal, headers: { ...usual, ...headers } });
  sent.end(typeof message === 'object' ? JSON.stringify({ jsonrpc: '2.0', ...message }) : message);
  const [response] = await once(sent, 'response');
  const body = await text(response);
  return { status: response.statusCode, ...(body && JSON.parse(/^data: (.+)$/m.exec(body)?.[1] ?? body)) };
}

export const listTools = (seat) => post(seat, { id: 1, method: 'tools/list' });

export async function callTool(seat, name, input, options) {
  const { result } = await post(seat, { id: 1, method: 'tools/call', params: { name, arguments: input } }, options);
  return { text: result.content[0].text, isError: result.isError };
}
