// One side of a mirror: a folder that can say what has changed since both sides last agreed, and take the other
// side's changes. The same class runs on both. Paths are relative, with forward slashes.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { Pace } from '../../runtime/pace';
import { isInside, realPath } from '../../runtime/paths';
import { OWN } from '../copies/layout';
import { unmergedIn } from '../copies/side-work';
import { isFileOrLink, isRecent, lstat, removeIfEmpty, stampOf } from '../disk';
import type { Git } from '../git';
import { IgnoreRules } from '../ignore-rules';
import { below } from '../snapshot';
import type { Content } from '../state';
import { GitWatch } from './git-watch';

/** Is another whenever the entry is. `null`: nothing is there. */
export type Mark = string | null;
export type Marks = [path: string, mark: Mark][];

export const FOLDER = 'folder';
const MAX_SURVEYS = 3;
const PIECE_BYTES = 2 * 2 ** 20;

/** An entry on its way, or a part of a large file. Without `kind` it is gone. */
export interface Piece {
  path: string;
  kind?: 'folder' | 'file' | 'link';
  mode?: number;
  /** Base64 for a file. For a link, its target, with "\0" in place of the root. */
  data?: string;
  offset?: number;
  /** Of the last piece: the entry as it was read. */
  mark?: Mark;
}

/** Where to go on reading. */
export interface Cursor {
  paths: string[];
  offset: number;
}

const fileMark = (hash: string, { mode }: { mode: number }) => `${hash}:${(mode & 0o7777).toString(8)}`;

/** The file that a mark stands for, if these are its bytes. */
export function contentFor(mark: string, bytes: Buffer): Content | undefined {
  const content = { bytes, mode: Number.parseInt(mark.slice(mark.indexOf(':') + 1), 8) };
  return fileMark(createHash('sha1').update(bytes).digest('hex'), content) === mark ? content : undefined;
}

export class Tree {
  private readonly agreed: Map<string, Mark>;
  private readonly hashed = new Map<string, { stamp: string; mark: string }>();
  private readonly rules: IgnoreRules;
  private reading: ReturnType<typeof createHash> | undefined;

  constructor(
    private readonly root: string,
    private readonly git: Git,
    agreed: Marks,
  ) {
    this.agreed = new Map(agreed);
    this.rules = new IgnoreRules(root, git, OWN);
  }

  /** What differs from the agreement: among `only`, or else among all that is agreed on or not ignored. */
  async changes(only?: string[]): Promise<Marks> {
    const paths = only ?? new Set([...(await this.walk(false)), ...this.agreed.keys()]);
    const changes: Marks = [];
    const pace = new Pace();
    for (const path of paths) {
      if (pace.due) await pace.rest();
      const mark = await this.markOf(path);
      // What a tool has named is watched from now on, even if it is ignored.
      if (mark !== undefined && mark !== this.agreed.get(path)) changes.push([path, mark]);
    }
    return changes;
  }

  /** The changes, and the paths that checkouts, pulls and stashes have touched since the last survey. */
  async survey(only?: string[]): Promise<{ marks: Marks; brought: string[] }> {
    const log = new GitWatch(this.root);
    for (let attempt = 1; ; attempt++) {
      const before = JSON.stringify(log.read(this.rules.repositories));
      const marks = await this.changes(only);
      // A git command meanwhile may be half in the list.
      if (before !== JSON.stringify(log.read(this.rules.repositories)) && attempt < MAX_SURVEYS) continue;
      return { marks, brought: await log.brought(this.rules.repositories, only === undefined) };
    }
  }

  unmerged(folder: string): Promise<string[]> {
    return unmergedIn(this.git, join(this.root, folder));
  }

  /** With `.git` and what is ignored, parents first. */
  everything(): Promise<string[]> {
    return this.walk(true);
  }

  agree(marks: Marks): void {
    for (const [path, mark] of marks) this.agreed.set(path, mark);
  }

  /** About one piece's worth, from the start of `paths`. `done` is how many of them that finishes. */
  read({ paths, offset }: Cursor): { pieces: Piece[]; done: number; offset: number } {
    const pieces: Piece[] = [];
    let room = PIECE_BYTES;
    for (const path of paths) {
      if (room <= 0) break;
      const { piece, bytes } = this.readPiece(path, offset);
      pieces.push(piece);
      if (piece.mark === undefined) return { pieces, done: pieces.length - 1, offset: offset + bytes };
      [room, offset] = [room - bytes, 0];
    }
    return { pieces, done: pieces.length, offset: 0 };
  }

  /**
   * Resolves to the marks of the entries that are complete. A file appears whole or not at all.
   * @param spare passes over what has changed here meanwhile, which the next sync then settles
   */
  async write({ pieces, spare }: { pieces: Piece[]; spare: boolean }): Promise<Marks> {
    const marks: Marks = [];
    const incoming = join(this.root, OWN, 'incoming');
    const pace = new Pace();
    fs.mkdirSync(dirname(incoming), { recursive: true });
    for (const piece of pieces) {
      if (pace.due) await pace.rest();
      const { path, kind, data = '', offset, mode = 0o644 } = piece;
      const file = this.reachable(path);
      if (kind === 'file') fs.writeFileSync(incoming, Buffer.from(data, 'base64'), { flag: offset ? 'a' : 'w' });
      if (piece.mark === undefined) continue;
      if (spare && this.agreed.has(path) && this.agreed.get(path) !== (await this.markOf(path))) continue;
      if (file) this.place(file, { kind, data, mode }, incoming);
      marks.push([path, (await this.markOf(path)) ?? null]);
    }
    return marks;
  }

  private place(file: string, { kind, data = '', mode = 0 }: Omit<Piece, 'path'>, incoming: string): void {
    const isFolder = lstat(file)?.isDirectory();
    if (isFolder && kind === 'folder') return;
    // An emptied folder may still hold ignored files, which stay unless its name is needed.
    if (isFolder && !kind) return removeIfEmpty(file);
    if (isFolder || kind !== 'file') fs.rmSync(file, { recursive: true, force: true });
    if (kind) fs.mkdirSync(kind === 'folder' ? file : dirname(file), { recursive: true });
    if (kind === 'link')
      fs.symlinkSync(
        data.replace(/^\0/, () => this.root),
        file,
      );
    if (kind !== 'file') return;
    fs.chmodSync(incoming, mode & 0o777);
    fs.renameSync(incoming, file);
  }

  /** Nothing for a path that leads out of the root, through a link or a file, or into Hitch's own. */
  private reachable(path: string): string | undefined {
    const file = join(this.root, path);
    if (file === this.root || !isInside(this.root, file) || isInside(join(this.root, OWN), file)) return undefined;
    const parent = lstat(dirname(file));
    return realPath(dirname(file)) === dirname(file) && (!parent || parent.isDirectory()) ? file : undefined;
  }

  private readPiece(path: string, offset: number): { piece: Piece; bytes: number } {
    const file = this.reachable(path);
    const stats = file ? lstat(file) : undefined;
    if (!file || !stats?.isFile()) {
      if (stats?.isDirectory()) return { piece: { path, kind: 'folder', mark: FOLDER }, bytes: 0 };
      const data = file && stats?.isSymbolicLink() ? this.targetOf(file) : undefined;
      return { piece: data ? { path, kind: 'link', data, mark: `-> ${data}` } : { path, mark: null }, bytes: 0 };
    }
    const buffer = Buffer.allocUnsafe(Math.min(PIECE_BYTES, Math.max(0, stats.size - offset)));
    const fd = fs.openSync(file, 'r');
    try {
      const bytes = buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, offset));
      // Of what was sent, so that a write meanwhile shows as a change.
      const hash = (this.reading = (offset > 0 && this.reading) || createHash('sha1')).update(bytes);
      const mark = offset + bytes.length >= stats.size ? fileMark(hash.digest('hex'), stats) : undefined;
      return {
        piece: { path, kind: 'file', mode: stats.mode, data: bytes.toString('base64'), offset, mark },
        bytes: bytes.length,
      };
    } finally {
      fs.closeSync(fd);
    }
  }

  private targetOf(link: string): string {
    const target = fs.readlinkSync(link);
    return isAbsolute(target) && isInside(this.root, target) ? `\0/${relative(this.root, target)}` : target;
  }

  /** `undefined` for what cannot be read, which must not pass for deleted. */
  private async markOf(path: string): Promise<Mark | undefined> {
    try {
      const stats = lstat(join(this.root, path));
      const known = this.hashed.get(path);
      if (stats && known?.stamp === stampOf(stats)) return known.mark;
      const file = this.reachable(path);
      if (!file || !stats) return null;
      if (stats.isDirectory()) return FOLDER;
      if (!stats.isFile()) return stats.isSymbolicLink() ? `-> ${this.targetOf(file)}` : null;
      const hash = createHash('sha1');
      if (stats.size <= PIECE_BYTES) hash.update(fs.readFileSync(file));
      else for await (const chunk of fs.createReadStream(file)) hash.update(chunk as Buffer);
      const mark = fileMark(hash.digest('hex'), stats);
      if (!isRecent(stats)) this.hashed.set(path, { stamp: stampOf(stats), mark });
      return mark;
    } catch {
      return undefined;
    }
  }

  private async walk(all: boolean): Promise<string[]> {
    const { rules } = this;
    const [paths, queue, pace] = [[] as string[], [''], new Pace()];
    rules.reset();
    for (const folder of queue) {
      if (pace.due) await pace.rest();
      const children = await fs.promises.readdir(join(this.root, folder), { withFileTypes: true }).catch(() => []);
      if (!all)
        await rules.enter(
          folder,
          children.map(({ name }) => name),
        );
      for (const child of children) {
        const path = below(folder, child.name);
        if (path === OWN || (!all && (child.name === '.git' || rules.ignores(folder, path, child.isDirectory()))))
          continue;
        if (child.isDirectory()) queue.push(path);
        if (child.isDirectory() || isFileOrLink(child)) paths.push(path);
      }
    }
    return paths;
  }
}
