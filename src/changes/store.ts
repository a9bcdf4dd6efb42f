// A private git repository used as a store of blobs. Bytes go in and out over pipes, so no filter ever sees them.
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { AppendLog } from '../runtime/append-log';
import { Pace } from '../runtime/pace';
import { lstat, namesIn, readIfThere, stampOf } from './disk';
import type { Git } from './git';
import { writePack } from './pack-writer';
import { hasChecksum, salvage } from './packs';

const STORE = { format: 'hitch-store', version: 1 };

const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
\tcompression = 1
[fastimport]
\tunpackLimit = 0
[gc]
\tauto = 0
`;

const HEAD = 'ref: refs/heads/none\n';

const CACHE_BYTES = 16 * 2 ** 20;
/** How much `load` reads at a time, unless one item alone is larger. */
const BATCH = { items: 400, bytes: 16 * 2 ** 20 };

/** Up to this much is stored without git, and so without asking whether the store has it already. */
const SMALL = { items: 32, bytes: 128 * 2 ** 10 };

/** Callers hold the folder's lock around `put`, `mend` and `retain`. */
export class Store {
  /** A read has failed or found a blob missing since the last `mend`. */
  suspect = false;
  private readonly packs: string;
  /** The stamps of the pack files that were found whole, by name. */
  private readonly checked = new Map<string, string>();
  /** The pack files that there were when nothing was missing, and those written since. */
  private complete: string[] | undefined;
  /** Blobs that a read has missed. Missing them again is no news. */
  private readonly lost = new Set<string>();
  /** Recently read blobs, oldest first. Review reads the same few again and again. */
  private readonly cache = new Map<string, Buffer>();
  private cachedBytes = 0;

  constructor(
    private readonly dir: string,
    private readonly git: Git,
  ) {
    this.packs = join(dir, 'objects', 'pack');
  }

  /** Asked before git is run in it. @throws if a newer version of Hitch has written it. */
  get exists(): boolean {
    this.header().readNew();
    return existsSync(join(this.dir, 'HEAD'));
  }

  async put(blobs: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
    const rest = (async function* () {
      yield* blobs;
    })();
    const held: Buffer[] = [];
    const isSmall = () =>
      held.length <= SMALL.items && held.reduce((sum, { length }) => sum + length, 0) <= SMALL.bytes;
    for (let next; isSmall() && !(next = await rest.next()).done;) held.push(next.value);
    if (held.length === 0) return;
    async function* commands() {
      for (const some of [held, rest])
        for await (const bytes of some) yield Buffer.concat([Buffer.from(`blob\ndata ${bytes.length}\n`), bytes]);
    }
    if (!this.exists) await this.create();
    try {
      if (isSmall()) writePack(this.packs, held);
      else {
        const input = Readable.from(commands(), { objectMode: false });
        await this.git.inStore(['fast-import', '--quiet', '--depth=0'], { cwd: this.dir, input });
      }
    } catch (error) {
      // On a full disk they hold the last of the room.
      await this.removeLeftovers();
      throw error;
    }
    this.complete &&= [...new Set([...this.complete, ...namesIn(this.packs)])];
  }

  /** Each item with its blobs. They are read in batches, since a turn's files together may not fit in memory. */
  async *load<T>(items: T[], idsOf: (item: T) => string[]): AsyncGenerator<[T, Map<string, Buffer>]> {
    for (let at = 0; at < items.length; at += BATCH.items) {
      for (const batch of await this.bySize(items.slice(at, at + BATCH.items), idsOf)) {
        const ids = batch.flatMap(idsOf);
        const blobs = await this.get(ids);
        for (const id of ids.filter((each) => !blobs.has(each) && !this.lost.has(each))) {
          this.lost.add(id);
          this.suspect = true;
        }
        for (const item of batch) yield [item, blobs];
      }
    }
  }

  /** Blobs that the store has lost are left out of the result. */
  private async get(ids: Iterable<string>): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    let input = '';
    for (const id of new Set(ids)) {
      const cached = this.cache.get(id);
      if (cached) blobs.set(id, cached);
      else input += `${id}\n`;
    }
    if (!input || !this.exists) return blobs;
    const output = await this.read('--batch', input);
    for (let at = 0; at < output.length;) {
      const end = output.indexOf('\n', at);
      const [id = '', type, size] = output.toString('latin1', at, end).split(' ');
      at = end + 1;
      if (type !== 'blob') continue;
      blobs.set(id, this.remember(id, Buffer.from(output.subarray(at, at + Number(size)))));
      at += Number(size) + 1;
    }
    return blobs;
  }

  measure(): { bytes: number; packs: number } {
    const names = namesIn(this.packs);
    const bytes = names.reduce((sum, name) => sum + (lstat(join(this.packs, name))?.size ?? 0), 0);
    return { bytes, packs: names.filter((name) => name.endsWith('.pack')).length };
  }

  /** Removes the half-written packs of a git that was killed. They count against the cap. */
  async removeLeftovers(): Promise<void> {
    for (const name of namesIn(this.packs)) {
      if (name.startsWith('tmp_')) await rm(join(this.packs, name), { force: true });
    }
    for (const name of namesIn(this.dir)) {
      if (name.startsWith('fast_import_crash')) await rm(join(this.dir, name), { force: true });
    }
  }

  /** Those of the blobs, all once stored, that are gone. It looks only if a pack may have gone since none was. */
  async missing(stored: () => string[]): Promise<Set<string>> {
    const names = namesIn(this.packs);
    const kept = this.complete?.length && this.complete.every((name) => names.includes(name));
    const ids = kept ? [] : stored();
    let gone = new Set(ids);
    if (ids.length > 0 && this.exists) {
      const output = await this.read('--batch-check=%(objectsize)', `${ids.join('\n')}\n`);
      gone = new Set(output.toString().match(/^\w+(?= missing$)/gm));
    }
    this.complete = gone.size === 0 ? names : undefined;
    return gone;
  }

  /** Makes a damaged store work again, with all that can still be read. Resolves to whether it was damaged. */
  async mend(): Promise<boolean> {
    this.header().readNew();
    if (this.suspect) this.checked.clear();
    this.suspect = false;
    const aside = join(this.dir, 'damaged');
    const names = namesIn(this.packs).filter((name) => name.startsWith('pack-'));
    const holds = (name: string, text: string) => text === readIfThere(join(this.dir, name));
    const framed = holds('HEAD', HEAD) && holds('config', CONFIG) && existsSync(join(this.dir, 'refs'));
    let damaged = !framed && names.length > 0;
    if (damaged || (this.exists && !(framed && existsSync(this.packs)))) await this.create();

    for (const base of new Set(names.map((name) => name.replace(/\.\w+$/, '')))) {
      if ((await this.isWhole(`${base}.pack`)) && (await this.isWhole(`${base}.idx`))) continue;
      // A kill can leave one of the two without the other, and nothing is lost by that.
      damaged ||= names.includes(`${base}.pack`) && names.includes(`${base}.idx`);
      this.complete = undefined;
      // Out of git's sight, or it would not store again what it believes it has.
      await mkdir(aside, { recursive: true, mode: 0o700 });
      if (names.includes(`${base}.pack`)) await rename(join(this.packs, `${base}.pack`), join(aside, base));
      for (const name of names) if (name.startsWith(`${base}.`)) await rm(join(this.packs, name), { force: true });
    }
    for (const name of namesIn(aside)) {
      // One too large to read stays there, and does not hold up the rest.
      const pack = await readFile(join(aside, name)).catch(() => undefined);
      if (!pack) continue;
      await this.put(salvage(pack));
      await rm(join(aside, name));
    }
    return damaged;
  }

  private async isWhole(name: string): Promise<boolean> {
    const stats = lstat(join(this.packs, name));
    if (!stats) return false;
    if (this.checked.get(name) !== stampOf(stats) && !(await hasChecksum(join(this.packs, name)))) return false;
    this.checked.set(name, stampOf(stats));
    return true;
  }

  private async read(how: string, input: string): Promise<Buffer> {
    try {
      return await this.git.inStore(['cat-file', how, '--buffer'], { cwd: this.dir, input });
    } catch (error) {
      this.suspect = true;
      throw error;
    }
  }

  /** Rewrites the store as one pack that holds only `ids`, unless that would free less than `worthwhile` bytes. */
  async retain(ids: ReadonlySet<string>, worthwhile: number): Promise<void> {
    const cwd = this.dir;
    const old = readdirSync(this.packs);
    const listing = ['cat-file', '--batch-all-objects', '--batch-check=%(objectname) %(objectsize:disk)'];
    let [input, freed] = ['', 0];
    const pace = new Pace();
    for (const line of (await this.git.inStore(listing, { cwd })).toString().split('\n')) {
      if (pace.due) await pace.rest();
      const [id = '', size = 0] = line.split(' ');
      if (ids.has(id)) input += `${id}\n`;
      else freed += Number(size);
    }
    if (freed < worthwhile) return;
    const pack = await this.git.inStore(['pack-objects', '-q', '--window=0', 'objects/pack/pack'], { cwd, input });
    const current = `pack-${pack.toString().trim()}.`;
    for (const name of old) if (!name.startsWith(current)) await rm(join(this.packs, name), { force: true });
  }

  private async bySize<T>(items: T[], idsOf: (item: T) => string[]): Promise<T[][]> {
    const unread = items.flatMap(idsOf).filter((id) => !this.cache.has(id));
    if (items.length === 1 || unread.length === 0 || !this.exists) return [items];
    const input = unread.map((id) => `${id}\n`).join('');
    const output = await this.read('--batch-check=%(objectsize)', input);
    const lines = output.toString().split('\n');
    const sizes = new Map(unread.map((id, index) => [id, Number(lines[index]) || 0]));
    const batches: T[][] = [];
    let bytes = Infinity;
    for (const item of items) {
      const size = idsOf(item).reduce((sum, id) => sum + (sizes.get(id) ?? this.cache.get(id)?.length ?? 0), 0);
      if (bytes + size > BATCH.bytes) {
        batches.push([]);
        bytes = 0;
      }
      batches.at(-1)?.push(item);
      bytes += size;
    }
    return batches;
  }

  /** A log without records. A store that lacks it is of version 1. */
  private header(): AppendLog<never> {
    return new AppendLog(join(this.dir, 'format.jsonl'), STORE);
  }

  private remember(id: string, bytes: Buffer): Buffer {
    if (!this.cache.has(id)) this.cachedBytes += bytes.length;
    this.cache.set(id, bytes);
    for (const [oldest, { length }] of this.cache) {
      if (this.cachedBytes <= CACHE_BYTES) break;
      this.cache.delete(oldest);
      this.cachedBytes -= length;
    }
    return bytes;
  }

  /** By hand, since `git init` takes templates and a hash function from the user's set-up. */
  private async create(): Promise<void> {
    for (const folder of ['objects/pack', 'refs', 'info']) {
      await mkdir(join(this.dir, folder), { recursive: true, mode: 0o700 });
    }
    this.header().append([]);
    await writeFile(join(this.dir, 'config'), CONFIG);
    await writeFile(join(this.dir, 'info', 'attributes'), '* -text -filter -ident -working-tree-encoding\n');
    // The store exists once it has a HEAD, and git refuses an empty one.
    await writeFile(join(this.dir, 'HEAD.new'), HEAD);
    await rename(join(this.dir, 'HEAD.new'), join(this.dir, 'HEAD'));
  }
}
