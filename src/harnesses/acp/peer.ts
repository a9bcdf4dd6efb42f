// The agent's process, and the protocol's SDK on its pipes.
import {
  client,
  type AnyMessage,
  type ClientContext,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { Event } from '../../core/events';
import { readJsonLines, writeJsonLine } from '../../runtime/json-lines';
import { startProcess, type Exit, type RunningProcess } from '../../runtime/process';
import type { Launch } from '../harness';

/** How many messages may wait. A fast agent is held back, or Stop would have to wait for all that it has sent. */
const BACKLOG = 500;

/** What differs between ACP agents. A known agent is one file that fills this in. */
export interface Agent {
  name: string;
  /** The arguments after the command's own, and the whole environment. @throws FailureError for a wrong profile. */
  prepare(launch: Launch): { args: string[]; env: Record<string, string> };
}

interface Handlers {
  emit: (event: Event) => void;
  update: (notification: SessionNotification) => void;
  permission: (request: RequestPermissionRequest, withdrawn: AbortSignal) => Promise<RequestPermissionResponse>;
  write: (request: WriteTextFileRequest, withdrawn: AbortSignal) => Promise<void>;
}

export interface Peer {
  child: RunningProcess;
  rpc: ClientContext;
  /** Use this in place of the handler's own, so that stray output is reported within a turn. */
  emit: (event: Event) => void;
  /** The process has gone, and all that it sent has been handled. */
  gone: Promise<Exit>;
}

export function startPeer(agent: Agent, launch: Launch, handlers: Handlers): Peer {
  const { log, folders } = launch;
  const [command, ...leading] = launch.command;
  const { args, env } = agent.prepare(launch);
  const child = startProcess({ name: agent.name, command, args: [...leading, ...args], cwd: folders[0], env, log });

  // Not the SDK's own framing: it answers a stray line with an error, where Hitch tells the user.
  let incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  const readable = new ReadableStream<AnyMessage>(
    {
      start: (controller) => void (incoming = controller),
      pull: () => void child.stdout.resume(),
      cancel: () => (incoming = undefined),
    },
    { highWaterMark: BACKLOG },
  );
  const emit = readJsonLines(child, {
    onValue(value) {
      // The SDK validates the rest.
      if ('jsonrpc' in value) incoming?.enqueue(value as AnyMessage);
      else log.warn(`${agent.name} printed JSON that is no message: ${JSON.stringify(value).slice(0, 500)}`);
      if ((incoming?.desiredSize ?? 1) <= 0) child.stdout.pause();
    },
    emit: handlers.emit,
    log,
  });
  const writable = new WritableStream<AnyMessage>({ write: (message) => writeJsonLine(child, message) });

  const connection = client({ name: 'hitch' })
    .onNotification('session/update', ({ params }) => handlers.update(params))
    .onNotification('*', ({ method }) => log.trace(`${agent.name}: passed over ${method}`))
    .onRequest('session/request_permission', ({ params, signal }) => handlers.permission(params, signal))
    .onRequest('fs/write_text_file', ({ params, signal }) => handlers.write(params, signal))
    .connect({ readable, writable });

  const gone = child.exited.then(async (exit) => {
    incoming?.close();
    await connection.closed;
    return exit;
  });
  return { child, rpc: connection.agent, emit, gone };
}
