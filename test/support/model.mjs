// A scripted model server on loopback. It speaks Anthropic messages, OpenAI chat completions, OpenAI responses
// and Gemini.
//
//   const model = await startModel();
//   model.script('fix the bug', [{ text: 'Looking.', tool: tools.opencode.read(file) }, { text: 'Done.' }]);
//
// model.url       the server's origin, without /v1
// model.requests  each model call so far: { api, model, key, system, messages, tools, prompt, body, headers }
//                   messages  [{ role: 'user' | 'assistant' | 'tool', text, blocks }], `blocks` being the texts
//                   tools     the names of the tools on offer
//                   prompt    the last text block of the latest user message
// model.script(promptSubstring, steps)
// model.close()
//
// A reply depends on the request alone: the latest user prompt picks the script (the longest substring wins, and ''
// matches any prompt), and the number of assistant messages since that prompt picks the step. So a retry gets the
// same step again. A request that offers no tools (a title, a summary), has no script or is past the last step is
// answered with "OK".
//
// A step is an object, or a function (possibly async) of the request that returns one:
//   thinking, text  streamed word by word; an array gives the chunks exactly
//   delayMs         the pause between chunks
//   tool            { name, input }, or an array of them for parallel calls
//   error           { status, message, headers? }, in place of a reply
//   limit           in place of a reply, a 429 as its vendor words it. {}: requests have come too fast. { resetsAt }:
//                   the same, and it says when that ends (epoch ms). { resetsAt, plan: true }: a subscription is used up
//   noCredit        true, in place of a reply: its vendor's error for a key whose balance is spent
//   headers         of a streamed reply
//   usage           { input, output }, by default 100 and 20 tokens
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic } from './wires/anthropic.mjs';
import { chat } from './wires/chat.mjs';
import { gemini } from './wires/gemini.mjs';
import { responses } from './wires/responses.mjs';

const WIRES = [anthropic, chat, responses, gemini];
const DEFAULT_STEP = { text: 'OK' };

/** Harnesses put notes of their own into user messages. */
const isPrompt = (block) => !/^\s*<system-reminder>[^]*<\/system-reminder>\s*$/.test(block);

const chunks = (value) => (Array.isArray(value) ? value : (value?.match(/\s*\S+\s*|\s+/g) ?? []));

/** Google's client takes U+2028 and U+2029 for the end of a line. */
const oneLine = (value) => JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');

function normalise(wire, url, headers, body) {
  const { system, messages: entries, tools, model = body.model } = wire.read(body, url);
  const messages = [];
  for (const { role, blocks } of entries) {
    if (role === 'assistant' && messages.at(-1)?.role === role) messages.at(-1).blocks.push(...blocks);
    else if (role === 'system' || role === 'developer') system.push(...blocks);
    else if (role !== 'user' || blocks.length > 0) messages.push({ role, blocks });
  }
  for (const message of messages) message.text = message.blocks.join('\n');
  const prompt = messages.flatMap(({ role, blocks }) => (role === 'user' ? blocks : [])).findLast(isPrompt) ?? '';
  const key = headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization?.replace(/^Bearer /, '');
  // Grok asks for a title through a tool.
  const offered = tools.filter((name) => name !== 'session_title');
  return { api: wire.api, model, key, system: system.join('\n'), messages, tools: offered, prompt, body, headers };
}

function pickStep(scripts, { messages, tools }) {
  if (tools.length === 0) return undefined;
  let played = 0;
  for (let index = messages.length - 1; index >= 0; index--) {
    const { role, blocks } = messages[index];
    if (role === 'assistant') played++;
    const prompts = role === 'user' ? blocks.filter(isPrompt) : [];
    if (prompts.length === 0) continue;
    // Text that rides on a tool result is the harness's own, unless a script names it.
    const followsTool = messages[index - 1]?.role === 'tool';
    for (const prompt of prompts.toReversed()) {
      // Of two as long, the later: some harnesses join a prompt that got no answer with the next.
      const [match] = [...scripts.keys()]
        .filter((substring) => substring !== '' && prompt.includes(substring))
        .sort((a, b) => b.length - a.length || prompt.lastIndexOf(b) - prompt.lastIndexOf(a));
      if (match !== undefined) return scripts.get(match)[played];
    }
    if (!followsTool || scripts.has('')) return scripts.get('')?.[played];
  }
  return undefined;
}

function sendJson(response, status, value, headers) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

async function play(wire, request, step, streams, response) {
  if (step.error) {
    const { status, message, headers } = step.error;
    return sendJson(response, status, wire.error(status, message), headers);
  }
  if (step.limit) {
    const { resetsAt, plan } = step.limit;
    const seconds = resetsAt && Math.max(1, Math.ceil((resetsAt - Date.now()) / 1000));
    const { body, headers } = wire.limit({ plan, seconds, at: Math.round(resetsAt / 1000) });
    return sendJson(response, 429, body, headers);
  }
  if (step.noCredit) return sendJson(response, ...wire.noCredit());
  const reply = {
    id: randomUUID().replaceAll('-', ''),
    model: request.model,
    thinking: chunks(step.thinking),
    text: chunks(step.text),
    calls: [step.tool ?? []].flat().map((call) => ({ id: `call_${randomUUID().slice(0, 8)}`, ...call })),
    usage: { input: 100, output: 20, ...step.usage },
  };
  if (!streams) return sendJson(response, 200, wire.whole(reply));
  response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  for (const { data, paced } of wire.stream(reply)) {
    const name = data.type ? `event: ${data.type}\n` : '';
    response.write(`${name}data: ${typeof data === 'string' ? data : oneLine(data)}\n\n`);
    if (paced && step.delayMs) await sleep(step.delayMs, undefined, { signal: gone.signal }).catch(() => {});
    if (gone.signal.aborted) return;
  }
  response.end();
}

export async function startModel() {
  const scripts = new Map();
  const requests = [];

  async function serve(incoming, response) {
    const url = new URL(incoming.url, 'http://127.0.0.1');
    if (/count_?tokens$/i.test(url.pathname)) return sendJson(response, 200, { input_tokens: 100, totalTokens: 100 });
    const wire = incoming.method === 'POST' && WIRES.find(({ path }) => path.test(url.pathname));
    if (!wire) return sendJson(response, 404, { error: { message: `No such route: ${url.pathname}` } });
    const request = normalise(wire, url, incoming.headers, await json(incoming));
    requests.push(request);
    const step = pickStep(scripts, request) ?? DEFAULT_STEP;
    const streams = request.body.stream === true || url.pathname.endsWith(':streamGenerateContent');
    await play(wire, request, typeof step === 'function' ? await step(request) : step, streams, response);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      // 400, because harnesses would retry a 500 for minutes and hide the broken script.
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, { error: { message: `The scripted model failed: ${error.stack}` } });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    script(promptSubstring, steps) {
      scripts.set(promptSubstring, steps);
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
