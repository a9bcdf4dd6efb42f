// An ephemeral conversation's own folder, for what a CLI cannot be kept from writing.
import { lstat, mkdtemp, readdir, readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf } from '../core/failure';
import type { Log } from '../core/log';
import type { Env } from '../runtime/environment';
import { isRunning } from '../runtime/process';
import type { Connection, Launch } from './harness';

export interface ScratchLaunch extends Launch {
  /** With `ephemeral`: a new folder that goes when the process does. */
  scratch?: string;
}

/** The number is the id of the process that owns the folder. */
const NAME = /^hitch-(\d+)-\w{6}$/;
const MARK = '.hitch-scratch';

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

/** Containers and machines may share a temp folder, and one's process ids mean nothing in another. */
async function markOf(folder: string): Promise<string> {
  const place = process.platform === 'linux' ? [hostname(), await readlink('/proc/self/ns/pid').catch(() => '')] : [];
  return JSON.stringify([basename(folder), ...place]);
}

async function isOwn(folder: string): Promise<boolean> {
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return false;
  return (await readFile(join(folder, MARK), 'utf8')) === (await markOf(folder));
}

/** Removes the folders that killed windows have left. Never rejects. */
export async function sweepScratch(log: Log): Promise<void> {
  const parent = tmpdir();
  for (const name of await readdir(parent).catch(() => [])) {
    const [owner, folder] = [Number(NAME.exec(name)?.[1]), join(parent, name)];
    if (owner && !isRunning(owner) && (await isOwn(folder).catch(() => false))) await removeAll([folder], log);
  }
}

export function withScratch(connect: (launch: ScratchLaunch) => Promise<Connection>) {
  return async (launch: Launch): Promise<Connection> => {
    if (!launch.ephemeral) return connect(launch);
    const scratch = await mkdtemp(join(tmpdir(), `hitch-${process.pid}-`));
    const remove = () => removeAll([scratch], launch.log);
    let connection: Connection | undefined;
    const emit: Launch['emit'] = (event) => {
      launch.emit(event);
      // Nobody need close a connection whose process has gone.
      if (event.type === 'closed') void connection?.close();
    };
    try {
      await writeFile(join(scratch, MARK), await markOf(scratch));
      connection = await connect({ ...launch, scratch, emit });
    } catch (error) {
      await remove();
      throw error;
    }
    const close = connection.close.bind(connection);
    return Object.assign(connection, { close: () => close().then(remove) });
  };
}
