// The `opencode serve` process and the HTTP client that talks to it.
import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { messageOf } from '../../core/failure';
import { quoted } from '../../core/log';
import { readEventStream } from '../../runtime/event-stream';
import { readLines, TOO_LONG } from '../../runtime/lines';
import { startProcess, type RunningProcess } from '../../runtime/process';
import { rationed } from '../../runtime/ration';
import { within } from '../../runtime/time';
import type { Launch } from '../harness';
import type { Files } from './home';
import { serveArgs, serverEnv, USERNAME } from './launch';
import { parseFrame, type WireEvent } from './wire';

/** When the process dies, its sockets close a moment before its exit is known. */
export const EXIT_GRACE_MS = 2500;

export class HttpError extends Error {}

export class Server {
  readonly child: RunningProcess;
  private readonly origin: Promise<string>;
  private readonly password = randomBytes(24).toString('base64url');
  private readonly stopped = new AbortController();
  private readonly note: ReturnType<typeof rationed>;
  private listening = false;

  constructor(
    private readonly launch: Launch,
    files: Files,
  ) {
    const { folders, log } = launch;
    const [command, ...args] = launch.command;
    const env = serverEnv(launch, this.password, files);
    this.child = startProcess({
      name: 'opencode',
      command,
      args: [...args, ...serveArgs(launch)],
      cwd: folders[0],
      env,
      log,
    });
    void this.child.exited.then(() => this.stopped.abort());
    this.note = rationed(log, 'opencode');
    this.origin = new Promise((resolve) => {
      void readLines(this.child.stdout, {
        onLine: (line) => {
          this.note('info', `opencode: ${quoted(log, line)}`);
          const origin = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
          if (!origin) return;
          this.listening = true;
          resolve(origin);
        },
        onTooLong: () => this.note('warn', 'opencode: passed over a very long line of output'),
      });
    });
  }

  private async fetch(method: 'GET' | 'POST', route: string, body?: object): Promise<Response> {
    this.child.tap('sent', { method, route, body });
    const directory = `directory=${encodeURIComponent(this.launch.folders[0])}`;
    const response = await fetch(`${await this.origin}${route}${route.includes('?') ? '&' : '?'}${directory}`, {
      method,
      headers: {
        authorization: `Basic ${Buffer.from(`${USERNAME}:${this.password}`).toString('base64')}`,
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
      signal: this.stopped.signal,
    });
    if (response.ok) return response;
    this.child.tap('received', { route, status: response.status });
    const text = (await response.text()).slice(0, 500);
    throw new HttpError(`opencode answered ${method} ${route} with ${response.status}: ${text}`);
  }

  private async call(method: 'GET' | 'POST', route: string, body?: object): Promise<unknown> {
    const response = await this.fetch(method, route, body);
    const text = await response.text();
    const answer: unknown = text ? JSON.parse(text) : undefined;
    this.child.tap('received', { route, status: response.status, body: answer });
    return answer;
  }

  get(route: string): Promise<unknown> {
    return this.call('GET', route);
  }

  post(route: string, body: object = {}): Promise<unknown> {
    return this.call('POST', route, body);
  }

  /** Resolves once events flow. If they ever stop, the process is ended: what it does could no longer be seen. */
  async subscribe(onEvent: (event: WireEvent) => void): Promise<void> {
    const { log } = this.launch;
    const { body } = await this.fetch('GET', '/global/event');
    const connected = Promise.withResolvers<undefined>();
    const onData = (data: string) => {
      try {
        const event = parseFrame(data);
        this.child.tap('received', typeof event === 'string' ? { type: event } : event);
        if (typeof event === 'string') log.trace(`opencode: passed over ${event}`);
        else if (event.type === 'server.connected') connected.resolve(undefined);
        else onEvent(event);
      } catch (error) {
        this.note('error', `Could not handle an event from opencode: ${messageOf(error)}`);
      }
    };
    const stream = body ? Readable.fromWeb(body) : Readable.from([]);
    void readEventStream(stream, { onData, onTooLong: () => this.child.abandon(TOO_LONG) })
      .catch((error: unknown) => log.trace(`opencode's event stream broke: ${messageOf(error)}`))
      .then(() => within(EXIT_GRACE_MS, this.child.exited))
      .then((exit) => exit ?? this.child.abandon('was stopped because its event stream ended'));
    await connected.promise;
  }

  /** SIGTERM alone would leave a running command behind. */
  stop(): Promise<void> {
    return this.child.stop(this.listening ? () => this.post('/global/dispose') : undefined);
  }
}
