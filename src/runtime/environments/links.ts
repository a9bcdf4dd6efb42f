// A window's connections to environments. All sessions share one for each, except that each has its own container of
// an image. A connection ends with its last user.
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { describeEnvironment, type FarEnvironment } from '../../core/environment';
import type { Log } from '../../core/log';
import { childEnv, type Env } from '../environment';
import { unlessAborted } from '../time';
import { container } from './container';
import type { Engine, EngineOptions } from './engine';
import { Link } from './link';
import { ssh } from './ssh';
import { sudo } from './sudo';

export interface Lease {
  link: Link;
  /** Never rejects. */
  release: () => Promise<void>;
}

export interface Need {
  environment: FarEnvironment;
  /** What a new container gets to see, and whose it is. */
  folders?: readonly string[];
  owner?: string;
}

interface Shared {
  link: Promise<Link>;
  opened?: Link;
  users: number;
  unwanted: AbortController;
}

interface Options {
  env: Env;
  log: Log;
  storage: string;
  /** A CommonJS bundle that exports `serveFar`. */
  program(): Promise<string | Buffer>;
}

function engineOf(environment: FarEnvironment, options: EngineOptions): Promise<Engine> {
  if (environment.kind === 'container') return container(environment, options);
  return environment.kind === 'ssh' ? ssh(environment, options) : sudo(environment, options);
}

export class Links {
  private readonly shared = new Map<string, Shared>();
  private packed: Promise<string> | undefined;

  constructor(private readonly options: Options) {}

  /** @throws FailureError */
  async lease({ environment, folders = [], owner }: Need, signal: AbortSignal): Promise<Lease> {
    signal.throwIfAborted();
    const key = JSON.stringify([environment, 'image' in environment && [owner, folders]]);
    const known = this.shared.get(key);
    const shared = known && known.opened?.alive !== false ? known : this.open(environment, folders);
    this.shared.set(key, shared);
    shared.users++;
    const leave = async () => {
      if (--shared.users > 0) return;
      if (this.shared.get(key) === shared) this.shared.delete(key);
      shared.unwanted.abort();
      await (await shared.link.catch(() => undefined))?.close();
    };
    let left: Promise<void> | undefined;
    try {
      return { link: await unlessAborted(shared.link, signal), release: () => (left ??= leave()) };
    } catch (error) {
      await leave();
      throw error;
    }
  }

  private open(environment: FarEnvironment, folders: readonly string[]): Shared {
    const { log, storage } = this.options;
    const [env, unwanted] = [childEnv(this.options.env), new AbortController()];
    const { signal } = unwanted;
    const open = async () => {
      const engine = await engineOf(environment, { env, log, folders, storage, signal });
      // The editor's own, where that is a real Node: another account, or a host with the same files, may reach it.
      const nodes = process.versions.electron ? [] : [process.execPath];
      const name = describeEnvironment(environment);
      return (shared.opened = await Link.open({
        name,
        engine,
        env,
        log,
        nodes,
        signal,
        program: () => this.program(),
      }));
    };
    const shared: Shared = { link: open(), users: 0, unwanted };
    return shared;
  }

  private program(): Promise<string> {
    const pack = async () => (await promisify(gzip)(await this.options.program())).toString('base64');
    return (this.packed ??= pack());
  }
}
