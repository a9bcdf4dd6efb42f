// A live connection to Hitch's own program in an environment. When its input ends, for whatever reason, that program
// ends all that it has started. So a killed window leaves nothing there either.
import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { FailureError, type Failure } from '../../core/failure';
import type { Level, Log } from '../../core/log';
import type { Env } from '../environment';
import { unlessAborted, within } from '../time';
import { guardCleanUp } from '../watchdog';
import { bootScript, NO_NODE, NODE_MAJOR, READY, SERVING } from './boot';
import { askEngine } from './container';
import { environmentFailure, type Engine } from './engine';
import { Peer, type CallOptions } from './peer';

const START_MS = 30_000;
/** VS Code gives an extension 5 s to deactivate. What is not done by then goes on by itself. */
const CLOSE_MS = 3500;
const TAIL_LENGTH = 600;
export const PING_MS = 10_000;

const LEVELS: Level[] = ['trace', 'debug', 'info', 'warn', 'error'];

export interface LinkOptions {
  /** Such as "the host build-1". */
  name: string;
  engine: Engine;
  env: Env;
  log: Log;
  /** Hitch's program, as one line. */
  program(): Promise<string>;
  nodes: string[];
  signal: AbortSignal;
}

const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export class Link {
  /** Resolves once it has gone, to what to tell the user if that was not wanted. */
  readonly closed: Promise<Failure>;
  alive = true;
  private readonly peer: Peer;
  private readonly child;
  private readonly ready = Promise.withResolvers<void>();
  private readonly serving = Promise.withResolvers<void>();
  private errors = '';
  private paused = false;
  private closing: Promise<void> | undefined;

  private constructor(private readonly options: LinkOptions) {
    const { engine, env, log, name } = options;
    const [program, ...args] = engine.shell;
    const forget = engine.remove && guardCleanUp(engine.remove, env, log);
    // Not as a guarded tree: ssh may leave a shared master behind, and Podman a process that all containers need.
    this.child = spawn(program, args, { env, cwd: dirname(program), windowsHide: true });
    log.info(`Connecting to ${name} (${this.child.pid ?? 'failed'}): ${program}`);
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errors = (this.errors + stripVTControlCharacters(text)).slice(-TAIL_LENGTH);
    });
    const logLine = ({ level, text }: { level: Level; text: string }) =>
      log[LEVELS.includes(level) ? level : 'info'](`${String(text)} [${name}]`);
    this.peer = new Peer(this.child.stdout, this.child.stdin, { log: logLine }, (line) => {
      if (line === READY) this.ready.resolve();
      if (line === SERVING) this.serving.resolve();
      const message = `${sentence(name)} has no Node.js ${NODE_MAJOR} or later, which Hitch needs there. Install it.`;
      if (line === NO_NODE) this.ready.reject(environmentFailure('not-installed', message));
    });
    const exited = new Promise<void>((resolve) => {
      this.child.on('close', () => resolve()).on('exit', () => setTimeout(resolve, 200));
      this.child.on('error', (error) => resolve(void (this.errors += error.message)));
    });
    let ping: NodeJS.Timeout | undefined;
    const beat = () => this.paused || void this.call('ping', null).catch(() => undefined);
    void this.serving.promise.then(() => this.alive && (ping = setInterval(beat, PING_MS).unref()));
    this.closed = Promise.race([exited, this.peer.ended.then(() => within(1000, exited))]).then(async () => {
      this.alive = false;
      clearInterval(ping);
      log.info(`The connection to ${name} has ended`);
      const message = `The connection to ${name} was lost${this.said}. What was finished is kept. Send again to reconnect.`;
      const failure: Failure = { kind: 'environment', message, fixes: [{ action: 'show-log' }] };
      await this.peer.close(failure);
      this.child.stdin.end();
      if (engine.remove) await askEngine(engine.remove, env);
      forget?.();
      return failure;
    });
  }

  /** @throws FailureError */
  static async open(options: LinkOptions): Promise<Link> {
    const { name, engine, nodes, signal } = options;
    const link = new Link(options);
    const refuse = (why: string) => {
      const advice = engine.advice?.(link.errors);
      return environmentFailure('environment', `Hitch could not reach ${name}${why}.${advice ? ` ${advice}` : ''}`);
    };
    const start = async () => {
      link.child.stdin.write(bootScript(nodes));
      await link.ready.promise;
      link.child.stdin.write(`${await options.program()}\n`);
      await link.serving.promise;
      await link.call('hello', null);
      return link;
    };
    try {
      const gone = link.closed.then(() => Promise.reject(refuse(link.said)));
      const opened = await within(START_MS, unlessAborted(Promise.race([start(), gone]), signal));
      if (!opened) throw refuse(` in ${START_MS / 1000} s${link.said}`);
      return opened;
    } catch (error) {
      void link.close(true);
      throw error instanceof FailureError || signal.aborted ? error : refuse(`: ${String(error)}`);
    }
  }

  get name(): string {
    return this.options.name;
  }

  get engine(): Engine {
    return this.options.engine;
  }

  /** For the engine's own commands. */
  get env(): Env {
    return this.options.env;
  }

  /** @throws FailureError */
  call<Result, Note = never>(method: string, input: unknown, options?: CallOptions<Note>): Promise<Result> {
    return this.peer.call(method, input, options);
  }

  /** Resolves to whether it is paused now. Only a container of Hitch's own can be. */
  async setPaused(paused: boolean): Promise<boolean> {
    const { engine, env, log, name } = this.options;
    const command = paused ? engine.pause : engine.resume;
    if (!command || !this.alive || paused === this.paused) return this.paused;
    const { problem } = await askEngine(command, env);
    if (!problem) return (this.paused = paused);
    log.warn(`Could not ${paused ? 'pause' : 'resume'} ${name}: ${problem}`);
    // Nothing would ever answer.
    if (!paused) await this.close(true);
    return false;
  }

  /** Never rejects. @param now without waiting for the other side to leave */
  close(now = false): Promise<void> {
    const close = async () => {
      this.alive = false;
      this.child.stdin.end();
      if (!now && !this.paused && (await within(CLOSE_MS, this.closed))) return;
      this.child.kill();
      // sudo takes no signal from us, and a paused container's client may hand it on and wait.
      this.child.stdout.destroy();
      if (now || this.paused) await within(CLOSE_MS, this.closed);
    };
    return (this.closing ??= close());
  }

  private get said(): string {
    const text = this.errors.replace(/\s+/g, ' ').trim();
    return text && ` (${text.replace(/\.$/, '')})`;
  }
}
