// An OTLP/HTTP collector on loopback that keeps what it gets.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

export async function startCollector() {
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    collector.requests.push({ url, headers, body: await text(request) });
    collector.answer(response);
  });
  const listen = (port) => once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(0);
  const { port } = server.address();
  const collector = {
    url: `http://127.0.0.1:${port}`,
    requests: [],
    answer: (response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"partialSuccess":{}}'),
    /** Of all requests, with their attributes and those of their resource as plain objects. */
    spans: () =>
      collector.requests.flatMap(({ body }) => {
        const [{ resource, scopeSpans }] = JSON.parse(body).resourceSpans;
        const { spans } = scopeSpans[0];
        return spans.map((span) => ({
          ...span,
          attributes: flat(span.attributes),
          resource: flat(resource.attributes),
        }));
      }),
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    restart: () => listen(port),
  };
  onTestFinished(collector.stop);
  return collector;
}
