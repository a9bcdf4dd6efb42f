// The process and its RPC: commands with their responses, events, and orders to Hitch's extension.
import { randomUUID } from 'node:crypto';
import type { Event } from '../../core/events';
import { readJsonLines, writeJsonLine } from '../../runtime/json-lines';
import { startProcess, type ProcessOptions, type RunningProcess } from '../../runtime/process';
import { Calls } from '../calls';
import type { Launch } from '../harness';
import type { Order } from './extension/api';
import { MARKER, NAME } from './launch';
import { labelSchema, messageSchema, reportSchema, type Message, type Report } from './wire';

export class Channel {
  readonly process: RunningProcess;
  readonly emit: (event: Event) => void;
  private readonly calls: Calls;
  /** The extension's reports, by the id of the order that each answers. */
  private readonly reports = new Map<string, Report>();

  constructor(
    private readonly launch: Launch,
    commandLine: Pick<ProcessOptions, 'args' | 'env'>,
    private readonly onMessage: (message: Message) => void,
  ) {
    const { command, folders, emit, log } = launch;
    this.process = startProcess({ name: NAME, command: command[0], cwd: folders[0], log, ...commandLine });
    this.emit = readJsonLines(this.process, { onValue: (value) => this.receive(value), emit, log });
    this.calls = new Calls(this.process);
  }

  /** @throws FailureError if the process goes, and Error if Pi refuses. */
  request(type: string, fields: object = {}): Promise<unknown> {
    const id = randomUUID();
    return this.calls.send(id, { id, type, ...fields });
  }

  /** An extension's command is run as a prompt, which the model never sees. It takes effect before the next request. */
  async order(order: Omit<Order, 'id'> = {}): Promise<Report> {
    const id = randomUUID();
    await this.request('prompt', { message: `/${MARKER} ${JSON.stringify({ id, ...order })}` });
    const report = this.reports.get(id);
    this.reports.delete(id);
    if (!report) throw new Error(`Hitch's extension does not work in this version of ${NAME}. Update Hitch.`);
    return report;
  }

  /** Answers a dialog. */
  respond(id: string, fields: object): void {
    writeJsonLine(this.process, { type: 'extension_ui_response', id, ...fields });
  }

  private receive(value: object): void {
    const message = messageSchema.safeParse(value).data;
    if (!message) {
      this.launch.log.trace(`${NAME}: passed over a message (${labelSchema.parse(value).type})`);
    } else if (message.type === 'response') {
      const { id, success, data, error } = message;
      if (success) this.calls.resolve(id, data);
      else this.calls.reject(id, error);
    } else if (message.type === 'extension_ui_request' && message.statusKey === MARKER) {
      const report = reportSchema.parse(JSON.parse(message.statusText ?? ''));
      this.reports.set(report.id, report);
    } else {
      this.onMessage(message);
    }
  }
}
