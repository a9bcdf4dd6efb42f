// Each way in which Hitch reads an agent, on a program of the test's choice and without an adapter above it.
import { tmpdir } from 'node:os';
import { onTestFinished } from 'vitest';
import { startPeer } from '../../src/harnesses/acp/peer';
import { Server } from '../../src/harnesses/opencode/server';
import { readJsonLines } from '../../src/runtime/json-lines';
import { startProcess } from '../../src/runtime/process';
import { cleanEnv } from './sandbox.mjs';

const ignore = () => undefined;
export const silent = { trace: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore };

const event = (type, properties) => `data: ${JSON.stringify({ payload: { type, properties } })}`;

const ON_PIPE = 'play(process.stdout, () => process.stdout.end(() => process.exit()));';
const ON_SOCKET = `
  const server = require('http').createServer((request, response) => {
    if (request.method === 'POST') return response.end();
    response.write(${JSON.stringify(`${event('server.connected', {})}\n\n`)});
    play(response, () => response.end());
  });
  server.listen(0, '127.0.0.1', () => console.log('listening on http://127.0.0.1:' + server.address().port));`;

/** `frame` wraps a text in a message, which takes `newlines` to end. */
export const TRANSPORTS = {
  'JSON lines': {
    frame: (text) => JSON.stringify({ text }),
    newlines: 1,
    main: ON_PIPE,
    open({ command: [command, ...args], env, log }, onText) {
      const child = startProcess({ name: 'Tool', command, args, cwd: tmpdir(), env, log });
      readJsonLines(child, { onValue: ({ text }) => onText(text), emit: ignore, log });
      return { child, gone: child.exited };
    },
  },
  ACP: {
    frame(text) {
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
      return JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 's', update } });
    },
    newlines: 1,
    main: ON_PIPE,
    open: (launch, onText) =>
      startPeer('Tool', { args: [], env: launch.env }, launch, {
        emit: ignore,
        notification: ignore,
        request: ignore,
        update: ({ update }) => onText(update.content.text),
      }),
  },
  "opencode's event stream": {
    frame: (delta) => event('message.part.delta', { partID: 'p', field: 'text', delta }),
    newlines: 2,
    main: ON_SOCKET,
    open(launch, onText) {
      const server = new Server(launch, { plugin: 'plugin.js', instructions: [] });
      void server.subscribe(({ properties }) => onText(properties.delta));
      return { child: server.child, gone: server.child.exited };
    },
  },
};

/** @param play the source of a function that gets the agent's output stream, and a function that ends it */
export function listen(transport, play, { onText = ignore, log = silent } = {}) {
  const command = [process.execPath, '-e', `const play = ${play}; ${transport.main}`, '--'];
  const profile = { name: 'test', harness: 'opencode', mode: 'ask', env: {} };
  const launch = { command, profile, folders: [tmpdir()], home: tmpdir(), env: cleanEnv(tmpdir()), log };
  const opened = transport.open(launch, onText);
  onTestFinished(() => opened.child.stop());
  return opened;
}
