// The process and its JSON-RPC: calls both ways, and notifications from Codex.
import type { Event } from '../../core/events';
import { messageOf } from '../../core/failure';
import { readJsonLines, writeJsonLine } from '../../runtime/json-lines';
import { startProcess, type RunningProcess } from '../../runtime/process';
import { Calls } from '../calls';
import type { Launch } from '../harness';
import { commandLine, NAME, ROUTINE } from './launch';
import {
  envelopeSchema,
  notificationSchema,
  requestSchema,
  type Notification,
  type Request,
  type RequestId,
} from './wire';

const METHOD_NOT_FOUND = -32601;

interface Handlers {
  onNotification: (notification: Notification) => void;
  onRequest: (id: RequestId, request: Request) => void;
  onErrorLine: (line: string) => void;
}

export class Rpc {
  readonly process: RunningProcess;
  readonly emit: (event: Event) => void;
  private readonly calls: Calls;
  private lastId = 0;

  constructor(
    private readonly launch: Launch,
    private readonly handlers: Handlers,
  ) {
    const { command, folders, emit, log } = launch;
    const { onErrorLine } = handlers;
    this.process = startProcess({
      name: NAME,
      command: command[0],
      cwd: folders[0],
      log,
      onErrorLine,
      routine: ROUTINE,
      ...commandLine(launch),
    });
    this.emit = readJsonLines(this.process, { onValue: (value) => this.receive(value), emit, log });
    this.calls = new Calls(this.process);
  }

  async initialize(): Promise<void> {
    const clientInfo = { name: 'hitch', title: 'Hitch', version: '1' };
    await this.call('initialize', { clientInfo, capabilities: { experimentalApi: true } });
    writeJsonLine(this.process, { method: 'initialized' });
  }

  /** @throws FailureError if the process goes, and Error if Codex refuses. */
  call(method: string, params: object = {}): Promise<unknown> {
    const id = ++this.lastId;
    return this.calls.send(id, { id, method, params });
  }

  /** A call that Hitch can go on without. Gives undefined if it fails. */
  attempt(method: string, params: object): Promise<unknown> {
    return this.call(method, params).catch((error: unknown) => {
      this.launch.log.info(`${NAME} did not take ${method}: ${messageOf(error)}`);
    });
  }

  respond(id: RequestId, result: object): void {
    writeJsonLine(this.process, { id, result });
  }

  private receive(value: object): void {
    const { id, method, result, error } = envelopeSchema.parse(value);
    if (method === undefined) {
      if (id === undefined) return;
      if (error) this.calls.reject(id, error.message);
      else this.calls.resolve(id, result);
    } else if (id === undefined) {
      const notification = notificationSchema.safeParse(value).data;
      if (notification) this.handlers.onNotification(notification);
      else this.launch.log.trace(`${NAME}: passed over a notification (${method})`);
    } else {
      const request = requestSchema.safeParse(value).data;
      if (request) return this.handlers.onRequest(id, request);
      this.launch.log.warn(`${NAME}: refused a request that Hitch does not know (${method})`);
      writeJsonLine(this.process, { id, error: { code: METHOD_NOT_FOUND, message: 'Hitch does not support this.' } });
    }
  }
}
