// MCP itself, by its SDK. That is large, so esbuild.mjs makes this module a bundle of its own, which is loaded on first
// use. Import only types from the rest of Hitch: anything else would be a second copy.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import type { Answer } from './call';
import type { Tool } from './tool';

export interface Offer {
  tools: Tool[];
  /** @param id the request's, by which a cancellation names it */
  call(name: string, input: Record<string, unknown>, id: unknown, signal: AbortSignal): Promise<Answer>;
  cancel(id: unknown): void;
  onError(error: Error): void;
}

/** Answers requests in every revision of the protocol, and keeps no state between them. */
export function createHandler(offer: Offer): (request: Request) => Promise<Response> {
  const tools = offer.tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    // Some providers refuse an object schema without properties.
    inputSchema: { type: 'object' as const, properties: {}, ...inputSchema },
  }));
  const createServer = () => {
    const { server } = new McpServer({ name: 'hitch', version: '1' });
    server.registerCapabilities({ tools: {} });
    server.setRequestHandler('tools/list', () => ({ tools }));
    server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
      const { text, isError } = await offer.call(params.name, params.arguments ?? {}, mcpReq.id, mcpReq.signal);
      return { content: [{ type: 'text', text }], isError };
    });
    // It comes in a request of its own, where the SDK knows nothing of the call.
    server.setNotificationHandler('notifications/cancelled', ({ params }) => offer.cancel(params.requestId));
    return server;
  };
  return createMcpHandler(createServer, { onerror: (error) => offer.onError(error) }).fetch;
}
