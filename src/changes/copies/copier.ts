// Copies files with their permissions and times, as clones where the file system has them. Never a hard link, and no
// link that leads back to the original: a write through either would reach the user's file.
import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { realPath } from '../../runtime/paths';

const AT_ONCE = 16;

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? '';

export class Copier {
  count = 0;
  /** What could not be read. */
  readonly skipped: string[] = [];

  /** @param mirror the copy's path for one of the original's, if it has one */
  constructor(
    private readonly mirror: (path: string) => string | undefined,
    private readonly signal: AbortSignal,
    private readonly onCopied: (count: number) => void,
  ) {}

  /** Its owner can always write to it, or it could be neither filled nor removed. */
  async folder(from: string, to: string): Promise<void> {
    this.signal.throwIfAborted();
    await fs.mkdir(to, { recursive: true });
    const stats = await fs.stat(from).catch(() => undefined);
    if (stats) await fs.chmod(to, stats.mode | 0o700);
  }

  /** Files and links, into folders that exist. Nothing is being written any more when this rejects. */
  async files(pairs: Iterable<readonly [from: string, to: string]>): Promise<void> {
    const queue = [...pairs];
    const work = async () => {
      for (let pair; (pair = queue.pop());) await this.file(...pair);
    };
    const workers = Array.from({ length: AT_ONCE }, work);
    await Promise.all(workers).finally(() => {
      queue.length = 0;
      return Promise.allSettled(workers);
    });
  }

  /** A file, a link or a whole folder. @param leave gets each name below it */
  async tree(from: string, to: string, leave: (name: string) => boolean): Promise<void> {
    const files: [string, string][] = [];
    const visit = async (source: string, target: string, isFolder: boolean) => {
      if (!isFolder) return void files.push([source, target]);
      await this.folder(source, target);
      for (const child of (await this.unlessGone(source, fs.readdir(source, { withFileTypes: true }))) ?? []) {
        if (!leave(child.name)) await visit(join(source, child.name), join(target, child.name), child.isDirectory());
      }
    };
    const stats = await this.unlessGone(from, fs.lstat(from));
    if (!stats) return;
    await fs.mkdir(dirname(to), { recursive: true });
    await visit(from, to, stats.isDirectory());
    await this.files(files);
  }

  private async file(from: string, to: string): Promise<void> {
    this.signal.throwIfAborted();
    const copy = async () => {
      const stats = await fs.lstat(from);
      if (stats.isSymbolicLink()) return this.link(from, to);
      if (!stats.isFile()) return;
      await fs.copyFile(from, to, constants.COPYFILE_FICLONE);
      // Build tools go by the times.
      await fs.utimes(to, stats.atime, stats.mtime);
    };
    await this.unlessGone(from, copy());
    this.onCopied(++this.count);
  }

  private async link(from: string, to: string): Promise<void> {
    const written = await fs.readlink(from);
    const meant = resolve(dirname(from), written);
    const inside = this.mirror(meant) ?? this.mirror(realPath(meant));
    let target = inside ?? meant;
    if (inside && !isAbsolute(written)) {
      target = resolve(dirname(to), written) === inside ? written : relative(dirname(to), inside);
    }
    // On Windows only a junction needs no privilege.
    const isFolder = (await fs.stat(from).catch(() => undefined))?.isDirectory();
    await fs.symlink(target, to, isFolder ? 'junction' : 'file');
  }

  /** The user works on while their folder is copied. */
  private async unlessGone<T>(path: string, work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (['EACCES', 'EPERM', 'EBUSY'].includes(codeOf(error))) this.skipped.push(path);
      else if (!['ENOENT', 'ENOTDIR'].includes(codeOf(error))) throw error;
      return undefined;
    }
  }
}
