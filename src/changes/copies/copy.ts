// A session's private copy of the user's folders: made in two steps, and removed in one.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { FarEnvironment } from '../../core/environment';
import type { CopyLayout } from '../../core/journal';
import { isInside, realPath, relativePath } from '../../runtime/paths';
import { isRunning } from '../../runtime/process';
import { readIfThere, statFile } from '../disk';
import { forgetMirrors, MirrorLogs } from '../mirror/state';
import type { Folders } from '../folders';
import { Copier } from './copier';
import { copyHistory } from './history';
import { inCopy, layoutFor, originOf, OWN, repositoryTop } from './layout';
import { sideWorkIn } from './side-work';
import { surveyOf } from './survey';

const stateSchema = z.object({
  version: z.number(),
  stage: z.string().optional(),
  included: z.array(z.string()).optional(),
});

/** A folder of build output would fill the store. */
const MAX_INCLUDED = 200;

/** `copied`: it has the files and the history. `ready`: also what is ignored, and the set-up command has run. */
type Stage = 'none' | 'copied' | 'ready';

export interface Extras {
  include: readonly string[];
  dependencies: 'copy' | 'link' | 'skip';
}

export interface Progress {
  signal: AbortSignal;
  onCopied?: (count: number) => void;
}

const isGit = (name: string) => name === '.git';

/** Some package managers leave folders that even their owner may not write to. */
export async function removeTree(path: string): Promise<void> {
  const remove = () => fs.rm(path, { recursive: true, force: true, maxRetries: 3 });
  const unlock = async (folder: string) => {
    await fs.chmod(folder, 0o700);
    for (const child of await fs.readdir(folder, { withFileTypes: true })) {
      if (child.isDirectory()) await unlock(join(folder, child.name));
    }
  };
  await remove().catch(() => unlock(path).then(remove));
}

/** An ephemeral session's copy is named after its window's process. */
export function newLayout({ copies }: Folders, folders: readonly string[], ephemeral = false): CopyLayout {
  return layoutFor(join(copies, `${ephemeral ? `${process.pid}-` : ''}${randomBytes(5).toString('hex')}`), folders);
}

/** Removes what a killed window has left: copies that it was removing, and those of its ephemeral sessions. */
export async function sweepCopies({ copies }: Folders): Promise<void> {
  for (const name of await fs.readdir(copies).catch(() => [])) {
    const owner = /^(\d+)-/.exec(name)?.[1];
    if (owner && !isRunning(Number(owner))) await removeTree(join(copies, name));
  }
}

export class Copy {
  /** The user's folders. */
  readonly origins: string[];
  readonly mirrors: MirrorLogs;
  private readonly stateFile: string;
  private brought: string[] = [];

  /** @param roots the session's folders, in the copy */
  constructor(
    private readonly folders: Folders,
    readonly layout: CopyLayout,
    private readonly roots: readonly string[],
  ) {
    this.origins = roots.map((root) => originOf(layout, root) ?? root);
    this.mirrors = new MirrorLogs(layout);
    this.stateFile = join(layout.dir, OWN, 'copy.json');
  }

  /** @throws if a newer Hitch has made it */
  get stage(): Stage {
    if (!this.layout.places.some(({ to }) => existsSync(to))) return 'none';
    // In doubt it holds work, and must not be made anew.
    const stage = this.stored()?.stage;
    return stage === 'none' || stage === 'copied' ? stage : 'ready';
  }

  /** It was ready once, whatever has become of its files. */
  get wasMade(): boolean {
    return this.stored()?.stage === 'ready';
  }

  /** The ignored files that `include` has brought. They are reviewed, or a change to them would go with the copy. */
  get included(): string[] {
    return (this.stored()?.included ?? []).map((path) => join(this.layout.dir, path));
  }

  async sideWork(): Promise<string[]> {
    if (this.stage !== 'ready') return [];
    const far = this.mirrors.read().flatMap(({ aside = [] }) => aside);
    return [...new Set([...(await sideWorkIn(this.folders.git, this.layout)), ...far])];
  }

  /** The environments that may hold work which has not come back. */
  get awayIn(): FarEnvironment[] {
    return this.mirrors.read().flatMap(({ environment, away }) => (away ? environment : []));
  }

  /**
   * The files that are not ignored, and the history. Resolves to the files that could not be read.
   * @param like a copy of the same folders at the stage `copied`, to be the same as
   */
  async make(progress: Progress, like?: Copy): Promise<string[]> {
    await this.empty();
    const mirror = (path: string) => inCopy(this.layout, (like && originOf(like.layout, path)) ?? path);
    const copier = new Copier(mirror, progress.signal, (count) => progress.onCopied?.(count));
    if (like) {
      for (const { to } of like.layout.places) await copier.tree(to, mirror(to) ?? '', () => false);
    } else {
      const { folders, files, repositories } = await this.survey([], progress.signal);
      for (const folder of folders) await copier.folder(folder, this.pathFor(folder));
      await copier.files([...files].map((file) => [file, this.pathFor(file)]));
      for (const top of repositories) await copyHistory(this.folders.git, top, this.pathFor(top), copier);
    }
    await this.reach('copied');
    return copier.skipped;
  }

  /** Adds the ignored files that are wanted. Until `reach('ready')` it counts as never made. Resolves like `make`. */
  async bring({ include, dependencies }: Extras, { signal, onCopied }: Progress): Promise<string[]> {
    await this.reach('none');
    const survey = await this.survey(include, signal);
    const mirror = (path: string) => inCopy(this.layout, path);
    const copier = new Copier(mirror, signal, (count) => onCopied?.(count));
    const wanted = [...(dependencies === 'skip' ? [] : survey.dependencies), ...survey.included];
    for (const from of wanted) {
      const to = this.pathFor(from);
      // A rule may have begun to ignore it since it was copied, or it lies in a folder that has just been brought.
      if (existsSync(to) || realPath(dirname(to)) !== dirname(to)) continue;
      if (!survey.dependencies.has(from)) await copier.tree(from, to, isGit);
      else if (dependencies === 'copy') await copier.tree(realPath(from), to, isGit);
      else await this.link(from, to);
    }
    const files = [...survey.included].map((from) => this.pathFor(from)).filter((path) => statFile(path));
    this.brought = files.slice(0, MAX_INCLUDED).map((path) => relativePath(this.layout.dir, path));
    return copier.skipped;
  }

  async reach(stage: Stage): Promise<void> {
    await fs.mkdir(dirname(this.stateFile), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.stateFile, JSON.stringify({ version: 1, stage, included: this.brought }), {
      fsync: false,
    });
  }

  /** Renamed first, so that a kill leaves no half of it under its name. */
  async remove(): Promise<void> {
    const { dir } = this.layout;
    const doomed = join(dirname(dir), `${process.pid}-gone-${basename(dir)}`);
    this.folders.forget(dir);
    const renamed = await fs.rename(dir, doomed).then(
      () => doomed,
      () => dir,
    );
    await removeTree(renamed);
  }

  /** Without the files. The ledger stays, but nothing is compared with the old snapshot. */
  async empty(): Promise<void> {
    await this.reach('none');
    forgetMirrors(this.layout);
    for (const root of this.roots) this.folders.get(root).latest.discard();
    for (const { to } of this.layout.places) await removeTree(to);
  }

  private stored() {
    let state;
    try {
      state = stateSchema.parse(JSON.parse(readIfThere(this.stateFile)));
    } catch {
      return undefined;
    }
    if (state.version > 1) throw new Error(`A newer version of Hitch has made ${this.layout.dir}. Update Hitch.`);
    return state;
  }

  private pathFor(origin: string): string {
    const path = inCopy(this.layout, origin);
    if (path) return path;
    throw new Error(`${origin} has become a repository since this session began. Start a new session.`);
  }

  /** A rule for a folder, such as "node_modules/", does not match a link. */
  private async link(from: string, to: string): Promise<void> {
    await fs.mkdir(dirname(to), { recursive: true });
    await fs.symlink(from, to, 'junction');
    const top = repositoryTop(dirname(to));
    if (!top || !isInside(this.layout.dir, top)) return;
    const rule = relativePath(top, to).replace(/[\\*?[\]]/g, '\\$&');
    await fs.appendFile(join(top, '.git', 'info', 'exclude'), `\n/${rule}\n`);
  }

  private survey(include: readonly string[], signal: AbortSignal) {
    const { git, own, limits } = this.folders;
    return surveyOf(this.origins, { git, own: realPath(own), include, maxFiles: limits().maxFiles, signal });
  }
}
