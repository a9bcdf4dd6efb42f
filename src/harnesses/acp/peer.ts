// The agent's process, and the protocol's SDK on its pipes.
import {
  client,
  RequestError,
  type AnyMessage,
  type ClientContext,
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  type ReadTextFileRequest,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { Event } from '../../core/events';
import { quoted } from '../../core/log';
import { readJsonLines, writeJsonLine } from '../../runtime/json-lines';
import { startProcess, type Exit, type RunningProcess } from '../../runtime/process';
import { rationed } from '../../runtime/ration';
import type { Launch } from '../harness';
import type { Setup } from './agent';

interface Handlers {
  emit: (event: Event) => void;
  update: (notification: SessionNotification) => void;
  permission: (request: RequestPermissionRequest, withdrawn: AbortSignal) => Promise<RequestPermissionResponse>;
  write: (request: WriteTextFileRequest, withdrawn: AbortSignal) => Promise<void>;
  /** These three give undefined for a method that the agent was not offered. */
  read: (request: ReadTextFileRequest) => Promise<{ content: string }> | undefined;
  elicit: (request: CreateElicitationRequest, withdrawn: AbortSignal) => Promise<CreateElicitationResponse> | undefined;
  request: (method: string, params: unknown, withdrawn: AbortSignal) => Promise<unknown> | undefined;
  notification: (method: string, params: unknown) => void;
}

export interface Peer {
  child: RunningProcess;
  rpc: ClientContext;
  /** Use this in place of the handler's own, so that stray output is reported within a turn. */
  emit: (event: Event) => void;
  /** The process has gone, and all that it sent has been handled. */
  gone: Promise<Exit>;
}

const unknown = (method: string) => Promise.reject(RequestError.methodNotFound(method));

export function startPeer(
  name: string,
  { args, env, cwd, bareErrors }: Setup,
  launch: Launch,
  handlers: Handlers,
): Peer {
  const { log, folders } = launch;
  const [command, ...leading] = launch.command;
  const child = startProcess({ name, command, args: [...leading, ...args], cwd: cwd ?? folders[0], env, log });

  // Not the SDK's own framing: it answers a stray line with an error, where Hitch tells the user.
  let incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  let wanted: (() => void) | undefined;
  const readable = new ReadableStream<AnyMessage>({
    start: (controller) => void (incoming = controller),
    pull: () => wanted?.(),
    cancel() {
      incoming = undefined;
      wanted?.();
    },
  });
  const note = rationed(log, name);
  const emit = readJsonLines(child, {
    onValue(value) {
      // The SDK validates the rest.
      if ('jsonrpc' in value) incoming?.enqueue(value as AnyMessage);
      else note('warn', `${name} printed JSON that is no message: ${quoted(log, JSON.stringify(value).slice(0, 500))}`);
    },
    // A fast agent is held back, or Stop would have to wait for all that it has sent.
    ready: () => ((incoming?.desiredSize ?? 1) > 0 ? undefined : new Promise((resolve) => (wanted = resolve))),
    emit: handlers.emit,
    log,
  });
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      // The proper answer follows, for a version that passes over a malformed one.
      if (bareErrors && 'error' in message) writeJsonLine(child, { ...message, error: message.error.message });
      return writeJsonLine(child, message);
    },
  });

  const connection = client({ name: 'hitch' })
    .onNotification('session/update', ({ params }) => handlers.update(params))
    .onNotification('*', ({ method, params }) => handlers.notification(method, params))
    .onRequest('session/request_permission', ({ params, signal }) => handlers.permission(params, signal))
    .onRequest('fs/write_text_file', ({ params, signal }) => handlers.write(params, signal))
    .onRequest('fs/read_text_file', ({ method, params }) => handlers.read(params) ?? unknown(method))
    .onRequest('elicitation/create', ({ method, params, signal }) => handlers.elicit(params, signal) ?? unknown(method))
    .onRequest('*', ({ method, params, signal }) => handlers.request(method, params, signal) ?? unknown(method))
    .connect({ readable, writable });

  const gone = child.exited.then(async (exit) => {
    incoming?.close();
    incoming = undefined;
    await connection.closed;
    return exit;
  });
  return { child, rpc: connection.agent, emit, gone };
}
