// An ephemeral conversation's own folder, for what a CLI cannot be kept from writing.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../core/failure';
import type { Log } from '../core/log';
import type { Env } from '../runtime/environment';
import type { Connection, Launch } from './harness';

export interface ScratchLaunch extends Launch {
  /** With `ephemeral`: an empty folder that goes when the process does. */
  scratch?: string;
}

export const tempEnv = (folder: string): Env =>
  process.platform === 'win32' ? { TEMP: folder, TMP: folder } : { TMPDIR: folder };

/** Never rejects. */
export async function removeAll(paths: Iterable<string>, log: Log): Promise<void> {
  for (const path of paths) {
    await rm(path, { recursive: true, force: true, maxRetries: 3 }).catch((error: unknown) => {
      log.warn(`Could not remove ${path}: ${messageOf(error)}`);
    });
  }
}

export function withScratch(connect: (launch: ScratchLaunch) => Promise<Connection>) {
  return async (launch: Launch): Promise<Connection> => {
    if (!launch.ephemeral) return connect(launch);
    const scratch = await mkdtemp(join(tmpdir(), 'hitch-'));
    const remove = () => removeAll([scratch], launch.log);
    let connection: Connection | undefined;
    const emit: Launch['emit'] = (event) => {
      launch.emit(event);
      // Nobody need close a connection whose process has gone.
      if (event.type === 'closed') void connection?.close();
    };
    try {
      connection = await connect({ ...launch, scratch, emit });
    } catch (error) {
      await remove();
      throw error;
    }
    const close = connection.close.bind(connection);
    return Object.assign(connection, { close: () => close().then(remove) });
  };
}
