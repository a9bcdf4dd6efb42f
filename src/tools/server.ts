// The window's one MCP server, on loopback. Each agent process has a seat: an address and a token of its own.
import { randomBytes, randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { FailureError, messageOf } from '../core/failure';
import type { Log } from '../core/log';
import type { Redactor } from '../core/redact';
import { callTool } from './call';
import { refuse, Refusal, relay } from './http';
import type { Offer } from './protocol';
import type { Tool } from './tool';

const ADDRESS = '127.0.0.1';
/** A process that is being ended may still print its token. */
const MASKED_AFTER_MS = 60_000;

export interface Seat {
  readonly url: string;
  readonly headers: Record<string, string>;
  /** Whether an agent has come with the token. */
  readonly used: boolean;
  /** The token is worthless from now on, and running calls are cut off. */
  revoke(): void;
}

interface Place {
  authorization: Buffer;
  used: boolean;
  open: Set<ServerResponse>;
  handler(this: void, request: Request): Promise<Response>;
}

export class ToolServer {
  private listening: Promise<Server> | undefined;
  private readonly places = new Map<string, Place>();

  constructor(
    private readonly redactor: Redactor,
    private readonly log: Log,
  ) {}

  /** Starts the server if need be. @throws FailureError */
  async admit(tools: Tool[], folders: readonly string[]): Promise<Seat> {
    const [server, { createHandler }] = await Promise.all([this.listen(), import('./protocol')]);
    // The redactor holds back streamed text that may begin a secret, and little text ends in a tilde.
    const token = `~${randomBytes(32).toString('hex')}`;
    const Authorization = `Bearer ${token}`;
    const path = `/mcp/${randomUUID()}`;
    const handler = createHandler(this.offer(tools, folders));
    const place: Place = { authorization: Buffer.from(Authorization), used: false, open: new Set(), handler };
    this.redactor.add(token);
    this.places.set(path, place);
    return {
      url: `http://${ADDRESS}:${(server.address() as AddressInfo).port}${path}`,
      headers: { Authorization },
      get used() {
        return place.used;
      },
      revoke: () => {
        this.places.delete(path);
        for (const response of place.open) response.destroy();
        setTimeout(() => this.redactor.remove(token), MASKED_AFTER_MS).unref();
      },
    };
  }

  dispose(): void {
    this.listening?.then(
      (server) => server.close().closeAllConnections(),
      () => undefined,
    );
    this.listening = undefined;
    this.places.clear();
  }

  private listen(): Promise<Server> {
    const start = async () => {
      const server = createServer((request, response) => void this.serve(request, response));
      await once(server.listen(0, ADDRESS), 'listening');
      return server.on('error', (error) => this.log.error(`Hitch's tool server: ${error.message}`));
    };
    return (this.listening ??= start().catch((error: unknown) => {
      this.listening = undefined;
      const message = `Hitch could not open a port on ${ADDRESS} for its tools (${messageOf(error)}). Allow that, or set "tools": { "editor": false } in the profile.`;
      throw new FailureError({ kind: 'crashed', message, fixes: [{ action: 'edit-profiles' }] });
    }));
  }

  private offer(tools: Tool[], folders: readonly string[]): Offer {
    const running = new Map<unknown, AbortController>();
    return {
      tools,
      async call(name, input, id, closed) {
        const cancelled = new AbortController();
        running.set(id, cancelled);
        const answer = await callTool(tools, name, input, {
          folders,
          signal: AbortSignal.any([closed, cancelled.signal]),
        });
        if (running.get(id) === cancelled) running.delete(id);
        return answer;
      },
      cancel: (id) => running.get(id)?.abort(),
      onError: ({ message }) => this.log.trace(`Hitch's tool server: ${message}`),
    };
  }

  /** @throws Refusal */
  private placeOf({ headers, socket, url = '', method }: IncomingMessage): Place {
    const own = `${ADDRESS}:${socket.localPort}`;
    // A web page can reach loopback, also under a name of its own that it points there.
    if (headers.host !== own) throw new Refusal(403, `The Host must be ${own}.`);
    if (headers.origin !== undefined && headers.origin !== `http://${own}`)
      throw new Refusal(403, 'Requests from another Origin are refused.');
    const place = this.places.get(url);
    const given = Buffer.from(headers.authorization ?? '');
    if (place?.authorization.length !== given.length || !timingSafeEqual(place.authorization, given))
      throw new Refusal(401, "The token is missing, revoked or another session's.");
    place.used = true;
    if (method !== 'POST') throw new Refusal(405, 'Only POST is served.');
    return place;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const { open, handler } = this.placeOf(request);
      open.add(response);
      response.on('close', () => open.delete(response));
      await relay(request, response, handler);
    } catch (error) {
      this.log.trace(`Hitch's tool server did not answer a request: ${messageOf(error)}`);
      if (response.headersSent) response.destroy();
      else refuse(response, error instanceof Refusal ? error : new Refusal(500, 'The request could not be served.'));
    }
  }
}
