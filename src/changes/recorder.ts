// Records one turn in one folder: takes the snapshots, and writes their differences into the ledger by owner.
// The caller holds the folder's claim from `begin` to `end`.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeCoverage } from './coverage';
import type { Folder } from './folder';
import { isAtOrBelow, moveEntries, pathAfter, type Move } from './moves';
import { isAdoption, type Change, type LedgerRecord, type TurnRef, type Write } from './records';
import type { Reflogs, Repository } from './repository';
import { scan, scanNamed, type ScanOptions } from './scan';
import { changedPaths, stateIn, type Entry, type Snapshot } from './snapshot';
import { isUncaptured, sameState, type FileState } from './state';
import { noteUserWrites } from './user-writes';

/** A save that fails is never reported, so waiting for one has to end. */
const SAVE_WAIT_MS = 3000;
const MAX_RESCANS = 3;
/** Reading this many takes long enough for the user to wonder. */
const MANY_FILES = 10_000;

/** Who waits for a turn's first snapshot. */
export interface Watcher {
  signal?: AbortSignal;
  notify?: (level: 'info' | 'warning', text: string) => void;
}

export class Recorder {
  private readonly named = new Set<string>();
  /** Changed by a git command in an environment. The next snapshot uses them up. */
  private readonly disowned = new Set<string>();
  private readonly saving = new Set<Promise<unknown>>();
  /** Whose work the snapshots find. */
  owner: 'session' | 'unknown' = 'session';
  private saves = 0;
  private ended = false;
  private reflogs = new Map<Repository, Reflogs>();

  private constructor(
    readonly folder: Folder,
    private readonly turn: TurnRef,
  ) {}

  /** Takes the snapshot before the turn. Whatever changed since the last one is the user's, and needs no record. */
  static async begin(folder: Folder, turn: TurnRef, watcher: Watcher): Promise<Recorder> {
    await Recorder.recover(folder);
    const recorder = new Recorder(folder, turn);
    await folder.locked(async () => {
      await folder.mend();
      await folder.prune();
      await folder.latest.refresh();
      for (const path of folder.ledger.openPaths(turn.session)) recorder.named.add(path);
      await recorder.takeFirst(watcher);
      folder.ledger.append([{ type: 'turn-start', at: Date.now(), ...turn }]);
      recorder.reflogs = recorder.readReflogs();
    });
    return recorder;
  }

  /** Not for a copy, where what changes between turns is listed. Needs no claim. */
  static async warmUp(folder: Folder, signal: AbortSignal): Promise<void> {
    if (folder.latest.snapshot.size > 0) return;
    await folder.locked(async () => {
      await folder.latest.refresh();
      if (folder.ledger.openTurn) return;
      await folder.mend();
      const recorder = new Recorder(folder, { session: '', turn: '' });
      // Only a second scan notes the stamps that make later ones quick, and starts the lookout.
      for (let round = 0; round < 2; round++) await recorder.takeFirst({ signal });
    });
  }

  /** Closes a turn that a crash cut off. Nobody can say who made what followed its last snapshot. */
  static recover(folder: Folder): Promise<void> {
    return folder.locked(async () => {
      const turn = folder.ledger.openTurn;
      if (!turn) return;
      const recorder = new Recorder(folder, turn);
      await folder.mend();
      await folder.latest.refresh();
      const start = folder.ledger.records.findLastIndex(({ type }) => type === 'turn-start');
      // Compared with a snapshot from before the turn, the user's own work would be listed.
      if (folder.latest.snapshot.size === 0 || folder.latest.cursor < start) {
        folder.report(
          `A turn in ${folder.root} was cut off, and its last snapshot is damaged. What it changed after that is ` +
            'still on disk, but not in review.',
        );
        return folder.ledger.append([{ type: 'turn-end', turn: turn.turn }]);
      }
      await recorder.recordUnknown();
      folder.ledger.append([{ type: 'turn-end', turn: turn.turn }]);
    });
  }

  /** Lists what has changed since the last turn for the session's review, as work of no known author. Needs no claim. */
  static absorb(folder: Folder, session: string): Promise<void> {
    return folder.locked(async () => {
      await folder.latest.refresh();
      if (folder.ledger.openTurn || folder.latest.snapshot.size === 0) return;
      await folder.mend();
      await new Recorder(folder, { session, turn: randomUUID() }).recordUnknown();
    });
  }

  /** Captures files that a tool is about to write, if the snapshot has passed them over. Takes real paths. */
  cover(files: string[]): Promise<void> {
    const { folder } = this;
    return folder.locked(async () => {
      const { snapshot, cursor } = folder.latest;
      const paths = files
        .map((file) => folder.relative(file))
        .filter((path) => {
          const state = stateIn(snapshot, path);
          const uncovered = state === undefined || isUncaptured(state) || folder.rules.wouldIgnore(path);
          return uncovered && !this.named.has(path) && !path.split('/').includes('.git');
        });
      if (paths.length === 0) return;
      for (const path of paths) this.named.add(path);
      await folder.latest.save(await scanNamed({ ...this.scanOptions(), named: paths }), cursor);
    });
  }

  /** What the next snapshot finds in these files may not be the session's work. Takes real paths. */
  disown(files: string[]): void {
    for (const file of files) this.disowned.add(this.folder.relative(file));
  }

  /** Call before the editor writes or removes these files, and the result once it has. That work is the user's. */
  userWrites(files: string[]): () => Promise<void> {
    const finish = noteUserWrites(this.folder, files, this.turn);
    const resume = this.holdSnapshots();
    return () => finish().finally(resume);
  }

  /** Call before the editor renames something within the folder, and the result once the ledger has the move. */
  userMoves(move: Move): () => void {
    const resume = this.holdSnapshots();
    return () => {
      for (const path of [...this.named]) this.named.add(pathAfter(move, path));
      resume();
    };
  }

  private holdSnapshots(): () => void {
    const { promise, resolve } = Promise.withResolvers<void>();
    const waiting = Promise.race([promise, sleep(SAVE_WAIT_MS, undefined, { ref: false })]);
    this.saving.add(waiting);
    this.saves++;
    void waiting.then(() => this.saving.delete(waiting));
    return resolve;
  }

  /** Records what has changed so far. Only makes the display earlier, so it gives way to a git command. */
  async checkpoint(): Promise<void> {
    if (!this.folder.rules.repositories.some((repository) => repository.busy)) await this.takeSnapshot(false);
  }

  end(): Promise<void> {
    return this.takeSnapshot(true);
  }

  private async takeFirst({ signal, notify }: Watcher): Promise<void> {
    const { folder } = this;
    const previous = await folder.storedSnapshot();
    const onListed = (listed: Snapshot, unread: number) => {
      const coverage = describeCoverage(listed, folder.limits());
      if (coverage) notify?.('warning', coverage);
      if (unread < MANY_FILES) return;
      notify?.(
        'info',
        `Taking a snapshot of ${unread.toLocaleString('en-US')} files. Later turns read only what has changed.`,
      );
    };
    const snapshot = await scan({ ...this.scanOptions(previous), first: true, signal, onListed });
    await folder.latest.save(snapshot, folder.ledger.records.length);
  }

  private async takeSnapshot(last: boolean): Promise<void> {
    const { folder } = this;
    for (let attempt = 1, done = false; !done; attempt++) {
      await Promise.all(this.saving);
      done = await folder.locked(async () => {
        if (this.ended) return true;
        const [saves, reflogs] = [this.saves - this.saving.size, this.readReflogs()];
        const snapshot = await scan(this.scanOptions());
        // A save or a checkout during the scan may be half in it, and would be put down to the session.
        const later = this.readReflogs();
        const disturbed =
          saves !== this.saves || JSON.stringify([...reflogs.values()]) !== JSON.stringify([...later.values()]);
        if (disturbed && attempt < MAX_RESCANS) return false;

        const brought = new Set(this.disowned);
        this.disowned.clear();
        for (const [repository, now] of later) {
          const files = await repository.broughtBetween(this.reflogs.get(repository) ?? now, now);
          for (const file of files) brought.add(folder.relative(file));
        }
        this.reflogs = later;
        await this.record(snapshot, (path) => (brought.has(path) ? 'unknown' : this.owner));
        if (last) folder.ledger.append([{ type: 'turn-end', turn: this.turn.turn }]);
        this.ended = last;
        return true;
      });
    }
  }

  private async recordUnknown(): Promise<void> {
    for (const [path, entry] of this.folder.latest.snapshot) {
      if (entry.kind === 'file' && entry.named) this.named.add(path);
    }
    await this.record(await scan({ ...this.scanOptions(), first: true }), () => 'unknown');
  }

  private async record(snapshot: Snapshot, ownerOf: (path: string) => Change['owner']): Promise<void> {
    const { ledger, latest } = this.folder;
    const { previous, writes } = this.sinceSnapshot();
    const records: LedgerRecord[] = [];
    const known = new Map<string, FileState | undefined>();
    const reach = (path: string, state: FileState | undefined) => {
      const before = known.has(path) ? known.get(path) : stateIn(previous, path);
      if (before !== undefined && state !== undefined) records.push(...this.change(ownerOf(path), path, before, state));
    };

    // Saves and undos since the last snapshot are in the ledger already. The turn's work lies between them.
    for (const write of writes) {
      if (stateIn(snapshot, write.path) === undefined) continue;
      reach(write.path, write.before);
      known.set(write.path, write.after);
    }
    const made: string[] = [];
    const removed: [string, number][] = [];
    const changed = await changedPaths(previous, snapshot);
    for (const path of new Set([...changed, ...known.keys()])) {
      reach(path, stateIn(snapshot, path));
      const [old, now] = [previous.get(path), snapshot.get(path)];
      if (now?.kind === 'folder' && old?.kind !== 'folder' && stateIn(previous, path) !== undefined) made.push(path);
      if (old?.kind === 'folder' && now?.kind !== 'folder') removed.push([path, old.mode]);
    }
    if (made.length + removed.length > 0) records.push({ type: 'folders', ...this.turn, made, removed });
    ledger.append(records);
    await latest.save(snapshot, ledger.records.length, previous === latest.snapshot ? changed : undefined);
  }

  /** The last snapshot and the writes that the ledger has had since, all under the names that the files have now. */
  private sinceSnapshot(): { previous: Snapshot; writes: (Change | Write)[] } {
    const { ledger, latest } = this.folder;
    let moved: Map<string, Entry> | undefined;
    let writes: (Change | Write)[] = [];
    for (const record of ledger.records.slice(latest.cursor)) {
      if (record.type === 'change' || (record.type === 'write' && !isAdoption(record.op))) writes.push(record);
      if (record.type !== 'move') continue;
      moveEntries(record, (moved ??= new Map(latest.snapshot)));
      writes = writes.flatMap((write) =>
        isAtOrBelow(record.to, write.path) ? [] : { ...write, path: pathAfter(record, write.path) },
      );
    }
    return { previous: moved ?? latest.snapshot, writes };
  }

  private change(owner: Change['owner'], path: string, before: FileState, after: FileState): Change[] {
    if (sameState(before, after)) return [];
    const id = this.folder.ledger.nextId();
    return [{ type: 'change', id, at: Date.now(), owner, ...this.turn, path, before, after }];
  }

  private readReflogs(): Map<Repository, Reflogs> {
    return new Map(this.folder.rules.repositories.map((repository) => [repository, repository.reflogs()]));
  }

  private scanOptions(previous = this.folder.latest.snapshot): ScanOptions {
    const { root, store, rules, listings, lookout, limits } = this.folder;
    return { root, store, rules, listings, lookout, limits: limits(), previous, first: false, named: this.named };
  }
}
