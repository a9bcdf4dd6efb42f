// The process and its stream-JSON: messages one way, and control requests both ways.
import { randomUUID } from 'node:crypto';
import type { Event } from '../../core/events';
import { readJsonLines, writeJsonLine } from '../../runtime/json-lines';
import { startProcess, type RunningProcess } from '../../runtime/process';
import { Calls } from '../calls';
import type { Launch, Prompt } from '../harness';
import { commandLine, NAME } from './launch';
import type { Setup } from './setup';
import { labelSchema, messageSchema, type Message } from './wire';

export class Channel {
  readonly process: RunningProcess;
  readonly emit: (event: Event) => void;
  private readonly calls: Calls;

  constructor(
    private readonly launch: Launch,
    setup: Setup,
    private readonly onMessage: (message: Message) => void,
  ) {
    const { command, folders, emit, log } = launch;
    this.process = startProcess({
      name: NAME,
      command: command[0],
      cwd: folders[0],
      log,
      ...commandLine(launch, setup),
    });
    this.emit = readJsonLines(this.process, { onValue: (value) => this.receive(value), emit, log });
    this.calls = new Calls(this.process);
  }

  /** Each text is a block of its own. The CLI's reports on the prompt name it by `uuid`. */
  prompt(uuid: string, { context, images = [], text }: Prompt, asTyped: boolean): void {
    const blocks = (texts: string[]) => texts.filter(Boolean).map((each) => ({ type: 'text', text: each }));
    const pictures = images.map(({ mimeType, data }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mimeType, data },
    }));
    const content = [...blocks(context), ...pictures, ...blocks([text])];
    const message = { type: 'user', uuid, message: { role: 'user', content }, parent_tool_use_id: null };
    // With this mark the CLI looks for no command and no file in the text, and holds back its own reminders.
    writeJsonLine(this.process, { ...message, ...(asTyped && { client_composed: true }) });
  }

  /** @throws FailureError if the process goes, and Error if the CLI refuses. */
  request(subtype: string, fields: object = {}): Promise<unknown> {
    const id = randomUUID();
    return this.calls.send(id, { type: 'control_request', request_id: id, request: { subtype, ...fields } });
  }

  respond(id: string, reply: { response: object } | { error: string }): void {
    const subtype = 'error' in reply ? 'error' : 'success';
    writeJsonLine(this.process, { type: 'control_response', response: { subtype, request_id: id, ...reply } });
  }

  private receive(value: object): void {
    const message = messageSchema.safeParse(value).data;
    if (!message) {
      const { type, subtype } = labelSchema.parse(value);
      this.launch.log.trace(`${NAME}: passed over a message (${[type, subtype].filter(Boolean).join(' ')})`);
    } else if (message.type === 'control_response') {
      const { request_id: id, subtype, response, error } = message.response;
      if (subtype === 'success') this.calls.resolve(id, response);
      else this.calls.reject(id, error);
    } else {
      this.onMessage(message);
    }
  }
}
