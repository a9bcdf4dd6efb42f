// Hitch's program in an environment. It serves one window over its standard streams, and ends with them.
import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { mirrorServer } from '../changes/mirror/server';
import { messageOf } from '../core/failure';
import type { Level, Log } from '../core/log';
import { agentHandlers } from '../harnesses/far/server';
import { ownEnv, userHome } from '../runtime/environment';
import { SERVING } from '../runtime/environments/boot';
import { environmentFailure } from '../runtime/environments/engine';
import { PING_MS } from '../runtime/environments/link';
import { Links } from '../runtime/environments/links';
import { Peer, type Context } from '../runtime/environments/peer';
import { runLine, type ShellOptions } from '../runtime/shell';

/** A network that has gone closes no stream. Ticks are counted, since a paused container's clock runs on. */
const MISSED_PINGS = 9;

export type FarLine = Pick<ShellOptions, 'name' | 'line' | 'cwd' | 'timeoutMs' | 'env'>;

/** The folders that this account cannot work in, each with the reason. */
function unusable(folders: string[]): string[] {
  return folders.flatMap((folder) => {
    try {
      return accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK) ?? [];
    } catch (error) {
      return `${folder} (${(error as NodeJS.ErrnoException).code === 'ENOENT' ? 'not there' : 'no permission'})`;
    }
  });
}

export function serveFar(): void {
  const env = ownEnv();
  const storage = join(env.XDG_DATA_HOME || join(userHome(env), '.local', 'share'), 'hitch');
  const write = (level: Level) => (text: string) => void peer.call('log', { level, text }).catch(() => undefined);
  const log: Log = {
    trace() {},
    debug: write('debug'),
    info: write('info'),
    warn: write('warn'),
    error: write('error'),
  };
  const links = new Links({ env, log, storage, program: () => Promise.reject(new Error('Environments do not nest.')) });
  const mirrors = mirrorServer(storage, env);
  let missed = 0;

  function hello(): void {
    try {
      mkdirSync(storage, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw environmentFailure(
        'environment',
        `The agent's account needs a home folder that it can write to: ${messageOf(error)}`,
      );
    }
  }

  const peer: Peer = new Peer(process.stdin, process.stdout, {
    ...agentHandlers({ homes: join(storage, 'homes'), env, log, links }),
    ...mirrors.handlers,
    hello,
    unusable,
    ping: () => void (missed = 0),
    shell: (line: FarLine, { signal, tell }: Context<string>) =>
      runLine({ ...line, env: { ...env, ...line.env }, log, onOutput: tell }, signal),
  });
  const leave = async () => {
    await peer.close({ kind: 'environment', message: 'The window has gone.' });
    await mirrors.close();
    process.exit(0);
  };
  setInterval(() => ++missed === MISSED_PINGS && void leave(), PING_MS);
  for (const signal of ['SIGTERM', 'SIGHUP', 'SIGINT']) process.on(signal, () => void leave());
  // One agent's fault must not end the others, as it would not in an extension host.
  process.on('uncaughtException', (error) => log.error(`Hitch's own program: ${error.stack}`));
  void peer.ended.then(leave);
  process.stdin.resume();
  process.stdout.write(`${SERVING}\n`);
}
