// Between Node's HTTP server and the web's Request and Response, which the SDK takes.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';

const MAX_BODY_MB = 4;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function refuse(response: ServerResponse, { status, message }: Refusal): void {
  response.writeHead(status, { 'content-type': 'application/json', ...(status === 405 && { allow: 'POST' }) });
  response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32000, message } }));
}

/** Reads on past the limit and keeps nothing, so that the sender gets to hear the refusal. */
async function bodyOf(request: IncomingMessage): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let room = MAX_BODY_MB * 2 ** 20;
  for await (const chunk of request as AsyncIterable<Buffer>) if ((room -= chunk.length) >= 0) chunks.push(chunk);
  if (room < 0) throw new Refusal(413, `The request is larger than ${MAX_BODY_MB} MB. Send less at a time.`);
  return Buffer.concat(chunks);
}

/** @throws Refusal */
export async function relay(
  request: IncomingMessage,
  response: ServerResponse,
  handler: (request: Request) => Promise<Response>,
): Promise<void> {
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) {
    if (typeof value === 'string' && name !== 'authorization') headers.set(name, value);
  }
  const body = await bodyOf(request);
  const url = `http://${request.headers.host}${request.url}`;
  const answer = await handler(new Request(url, { method: 'POST', headers, body, signal: gone.signal }));
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  if (!answer.body) return void response.end();
  // A client may give up on a slow tool if it sees no headers.
  response.flushHeaders();
  await pipeline(answer.body, response);
}
