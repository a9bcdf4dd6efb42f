// Keeps a copy and its mirror in an environment alike. All of it is sent once; after that only what has changed
// crosses, in both directions. Nothing that comes back may touch a `.git`, which git on this machine would obey.
import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import type { FarEnvironment } from '../../core/environment';
import type { CopyLayout } from '../../core/journal';
import { serial } from '../../core/serial';
import type { Link } from '../../runtime/environments/link';
import { isInside, relativePath } from '../../runtime/paths';
import type { Progress } from '../copies/copy';
import { sideWorkIn } from '../copies/side-work';
import type { Folders } from '../folders';
import type { SessionChanges } from '../session-changes';
import { holdOwn } from './clash';
import type { Opening, TreeCall } from './server';
import { MirrorState, type Agreed } from './state';
import { FOLDER, Tree, type Cursor, type Marks, type Piece } from './tree';

const BATCH = 500;

type Side = {
  [M in TreeCall]: (input: Parameters<Tree[M]>[0]) => ReturnType<Tree[M]> | Promise<Awaited<ReturnType<Tree[M]>>>;
};

interface Steps {
  /** Chooses what both sides go on watching. */
  keep?: (agreed: Agreed[]) => Agreed[];
  /** Runs before these are replaced, and its result after. */
  around?: (paths: string[]) => Promise<() => void>;
}

/** Also in the spellings that Windows and macOS take for it. */
const touchesGit = (path: string) => /(^|[\\/])(\.git|git~1)[. ]*([\\/:]|$)/i.test(path.replace(/\p{Cf}/gu, ''));

/** Deletions first and the deepest of them first, so that a name is free before it is taken. */
function inOrder(marks: Marks): string[] {
  const pathsOf = (gone: boolean) => marks.flatMap(([path, mark]) => ((mark === null) === gone ? path : [])).sort();
  return [...pathsOf(true).reverse(), ...pathsOf(false)];
}

export class Mirror {
  /** The copy's folder on the other side. */
  root = '';
  /** The other side has nothing yet: call `send`. */
  isEmpty = true;
  private readonly state: MirrorState;
  private readonly inTurn = serial();
  private readonly name: string;
  private readonly there: Side;
  private here: Tree;

  constructor(
    private readonly layout: CopyLayout,
    environment: FarEnvironment,
    readonly link: Link,
    private readonly folders: Pick<Folders, 'git' | 'limits'>,
  ) {
    const name = (this.name = basename(layout.dir));
    const far =
      <M extends TreeCall>(method: M) =>
      (input: unknown) =>
        link.call<Awaited<ReturnType<Tree[M]>>>('mirror.call', { name, method, input });
    this.there = {
      survey: far('survey'),
      unmerged: far('unmerged'),
      agree: far('agree'),
      read: far('read'),
      write: far('write'),
    };
    this.state = new MirrorState(layout, environment);
    this.here = new Tree(layout.dir, folders.git, this.marks(1));
  }

  /** Whether it can be used again without another `open`. */
  get isCurrent(): boolean {
    return !this.isEmpty && !this.state.isStale;
  }

  async open(ephemeral: boolean): Promise<void> {
    const opening: Opening = { name: this.name, token: this.state.token, agreed: this.marks(2), ephemeral };
    const { root, kept } = await this.link.call<{ root: string; kept: boolean }>('mirror.open', opening);
    [this.root, this.isEmpty] = [root, !kept];
  }

  /** All of the copy, with its history and its ignored files. Until `seal`, the next `open` finds it empty again. */
  async send({ signal, onCopied }: Progress): Promise<void> {
    this.state.begin(randomUUID());
    this.here = new Tree(this.layout.dir, this.folders.git, []);
    const watched = new Set((await this.here.changes()).map(([path]) => path));
    let count = 0;
    await this.transfer(await this.here.everything(), 'out', {
      keep(agreed) {
        signal.throwIfAborted();
        onCopied?.((count += agreed.length));
        return agreed.filter(([path]) => watched.has(path));
      },
    });
  }

  async seal(): Promise<void> {
    await this.link.call('mirror.seal', { name: this.name, token: this.state.token });
    this.isEmpty = false;
  }

  /**
   * Resolves to the files in which a change made here has given way to the other side's. Undo still has it.
   * @param files only these, as absolute paths of the copy
   */
  sync(changes: SessionChanges, files?: string[]): Promise<string[]> {
    const { dir } = this.layout;
    const only = files?.filter((file) => isInside(dir, file)).map((file) => relativePath(dir, file));
    return this.inTurn(async () => {
      const walks = [this.there.survey(only), this.here.changes(only)] as const;
      // A tree takes one walk at a time, so neither may outlast a sync that fails.
      await Promise.allSettled(walks);
      const [{ marks, brought }, own] = await Promise.all(walks);
      const lost: string[] = [];
      const incoming = inOrder(marks.filter(([path]) => !touchesGit(path)));
      const disown = () => changes.disown(brought.map((path) => join(dir, path)));
      // Twice, since a snapshot may come in between.
      disown();
      await this.transfer(incoming, 'in', { around: (paths) => this.keepOwn(changes, paths, lost) }).finally(disown);
      // What came in has replaced some of these, or was merged with a save that the walk came too early for.
      const outgoing = await this.here.changes([...new Set([...own.map(([path]) => path), ...incoming])]);
      await this.transfer(inOrder(outgoing.filter(([path]) => !touchesGit(path))), 'out');
      return lost;
    });
  }

  /** Until `leave`, the other side may hold work that has not come back. */
  enter(): void {
    this.state.note({ away: true });
  }

  /** After a turn's last sync. */
  async leave(): Promise<void> {
    const { folders, layout, there } = this;
    const aside = await sideWorkIn(folders.git, layout, (folder) => there.unmerged(relativePath(layout.dir, folder)));
    this.state.note({ away: false, aside });
  }

  private marks(side: 1 | 2): Marks {
    return [...this.state.agreed.values()].map((entry) => [entry[0], entry[side]]);
  }

  private async keepOwn(changes: SessionChanges, paths: string[], lost: string[]): Promise<() => void> {
    const { dir } = this.layout;
    const agreedOn = (path: string) => this.state.agreed.get(path)?.[1] ?? null;
    const own = (await this.here.changes(paths)).filter(([path, mark]) => mark !== FOLDER && mark !== agreedOn(path));
    if (own.length > 0) await changes.checkpoint();
    const limits = this.folders.limits();
    const held = new Map<string, () => boolean>();
    for (const [path] of own) held.set(path, await holdOwn(changes, { dir, path, mark: agreedOn(path), limits }));
    return () => held.forEach((restore, path) => restore() || lost.push(join(dir, path)));
  }

  private async transfer(paths: string[], way: 'in' | 'out', { keep, around }: Steps = {}): Promise<void> {
    const [from, to]: [Side, Side] = way === 'in' ? [this.there, this.here] : [this.here, this.there];
    for (let [at, offset] = [0, 0]; at < paths.length;) {
      const cursor: Cursor = { paths: paths.slice(at, at + BATCH), offset };
      const read = await from.read(cursor);
      const pieces = read.pieces.filter(({ path }: Piece) => cursor.paths.includes(path));
      if (read.done < 1 && !(read.offset > offset)) throw new Error(`${paths[at]} could not be read.`);
      const after = await around?.(pieces.flatMap(({ path, mark }) => (mark === undefined ? [] : path)));
      const written = new Map(await to.write({ pieces, spare: way === 'out' }));
      const agreed = pieces.flatMap(({ path, mark }): Agreed[] => {
        const landed = written.get(path);
        return mark === undefined || landed === undefined
          ? []
          : [way === 'in' ? [path, landed, mark] : [path, mark, landed]];
      });
      after?.();
      await this.agree(keep?.(agreed) ?? agreed);
      [at, offset] = [at + read.done, read.offset];
    }
  }

  private async agree(agreed: Agreed[]): Promise<void> {
    if (agreed.length === 0) return;
    this.state.add(agreed);
    this.here.agree(agreed.map(([path, here]) => [path, here]));
    await this.there.agree(agreed.map(([path, , there]) => [path, there]));
  }
}
