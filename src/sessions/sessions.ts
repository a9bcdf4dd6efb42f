// The sessions of one workspace. Each is stored under the workspace folder that it was started in.
import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { newLayout, sweepCopies } from '../changes/copies/copy';
import { inCopy, originOf } from '../changes/copies/layout';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { Nature, Settings } from '../core/journal';
import { heldFolders } from '../runtime/lock';
import { Pace } from '../runtime/pace';
import { folderKey, isInside } from '../runtime/paths';
import { isRunning } from '../runtime/process';
import type { SessionHost } from './host';
import { IdleHarnesses } from './idle';
import { Journal, journalPath } from './journal';
import type { TurnResult } from './result';
import { Session } from './session';
import { needsCopy } from './site';
import { bindToParent } from './team/children';
import { Team } from './team/team';
import { isStale, readSummary, type Summary } from './summary';

/** Holds the large outputs and the attachments of ephemeral sessions, each folder named after its window's process. */
const EPHEMERAL = 'ephemeral';

export interface NewSession extends Omit<Nature, 'copy'> {
  /** The real path of the workspace folder that the session belongs to. */
  home: string;
  /** Real paths; the agent works in the first. */
  folders: string[];
  settings: Settings;
  /** It is never stored, and `delete` leaves nothing of it. */
  ephemeral?: boolean;
  /** The agent works in a copy of `folders`. */
  isolated?: boolean;
}

export class Sessions {
  /** A session came, went or changed. */
  readonly changed = new Emitter<Session | undefined>();
  readonly filesChanged = new Emitter<Session>();
  /** A turn of any session has ended. */
  readonly ended = new Emitter<{ session: Session; result: TurnResult }>();
  /** Why a listed session cannot be opened, where that is known. */
  readonly problems = new WeakMap<Session, string>();
  private readonly known = new Map<string, { session: Session; home: string }>();
  private homes: string[] = [];
  private readonly closing = new AbortController();
  private recovered: Promise<unknown> = Promise.resolve();
  private readonly idle = new IdleHarnesses(() => [...this.known.values()].map(({ session }) => session));

  constructor(
    readonly host: SessionHost,
    private readonly storage: string,
  ) {
    host.folders.damaged.on((text) => host.log.warn(text));
    host.folders.moved.on(() => this.list().forEach((session) => session.filesChanged.fire()));
  }

  /** Newest first, without drafts. */
  list(wanted = (_: Summary) => true): Session[] {
    return [...this.known.values()]
      .filter(({ session, home }) => wanted(session.summary) && !session.isDraft && this.homes.includes(home))
      .map(({ session }) => session)
      .reverse()
      .sort((a, b) => b.summary.createdAt - a.summary.createdAt);
  }

  get(id: string): Session | undefined {
    return this.known.get(id)?.session;
  }

  homeOf({ id }: Session): string | undefined {
    return this.known.get(id)?.home;
  }

  /** Those that belong to a session or a race, oldest first. */
  childrenOf(id: string): Session[] {
    return this.list((summary) => summary.parent === id).reverse();
  }

  /** All that are deleted with a session or a race. */
  allUnder(id: string): Session[] {
    return this.childrenOf(id).flatMap((child) => [child, ...this.allUnder(child.id)]);
  }

  /** The user's own path for one in a copy. Any other stays as it is. */
  originOf(path: string): string {
    if (!isInside(this.host.folders.copies, path)) return path;
    for (const { session } of this.known.values()) {
      const origin = session.copy && originOf(session.copy.layout, path);
      if (origin) return this.originOf(origin);
    }
    return path;
  }

  /** The session of this window whose turn has one of this one's folders. */
  ahead({ summary: { folders } }: Session): { id: string; title: string } | undefined {
    const overlaps = (other: string) => folders.some((own) => isInside(own, other) || isInside(other, own));
    const found = this.list().find(
      ({ phase, summary }) => !['idle', 'queued', 'sleeping'].includes(phase) && summary.folders.some(overlaps),
    );
    return found && { id: found.id, title: found.title };
  }

  /** Looks for the stored sessions of these workspace folders (real paths). */
  async load(homes: string[]): Promise<void> {
    this.homes = homes;
    const pace = new Pace();
    const listed = () => [...this.known.keys()].join();
    const before = listed();
    for (const home of homes) {
      const parent = join(this.storage, folderKey(home));
      for (const entry of await readdir(parent, { withFileTypes: true }).catch(() => [])) {
        if (pace.due) await pace.rest();
        if (entry.isDirectory() && !this.known.has(entry.name)) this.open(home, entry.name, join(parent, entry.name));
      }
    }
    for (const session of this.list()) {
      if (pace.due) await pace.rest();
      // Deleted in another window. One that is at work here saves itself again.
      if (session.summary.bytes !== 0 && session.phase === 'idle' && !existsSync(session.dir)) {
        this.known.delete(session.id);
        await session.suspend();
      } else this.catchUp(session);
    }
    this.learnSecrets(this.list());
    if (listed() !== before) this.changed.fire(undefined);
    this.recover();
    await this.sweep();
  }

  /** The session is a draft, and leaves no trace, until it is prompted or persisted. */
  create({ home, folders, settings, ephemeral, isolated, ...nature }: NewSession): Session {
    const id = randomUUID();
    const dir = join(this.storage, ephemeral ? EPHEMERAL : folderKey(home), ephemeral ? `${process.pid}-${id}` : id);
    const journal = new Journal(dir, this.host.redactor, this.host.log, true);
    const choice = this.host.profiles.choice(settings.profile);
    const isFar = choice && !choice.problem && needsCopy(choice.profile);
    const copy = isolated || isFar ? newLayout(this.host.folders, folders, ephemeral) : undefined;
    const places = folders.map((folder) => (copy && inCopy(copy, folder)) ?? folder);
    journal.add({ type: 'created', at: Date.now(), folders: places, copy, ...nature });
    journal.add({ type: 'settings', settings });
    const session = this.add(home, new Session(this.host, id, dir, journal, ephemeral));
    this.learnSecrets([session]);
    return session;
  }

  /** With those that belong to it. */
  async delete(session: Session): Promise<void> {
    // Once it has stopped here, a claim on it is another window's.
    if (!session.ephemeral && session.phase !== 'idle') await session.stop();
    if (!session.ephemeral && heldFolders(join(this.host.folders.storage, 'session-claims')).includes(session.dir)) {
      session.refresh();
      throw new Error(`"${session.title}" is at work in another window. Stop it there, then delete it.`);
    }
    for (const child of this.childrenOf(session.id)) await this.delete(child);
    await session.delete();
    this.known.delete(session.id);
    this.changed.fire(undefined);
  }

  /** For a draft that nobody shows any more. It stays if files have changed while its agent started. */
  async abandon(draft: Session): Promise<void> {
    await draft.rest();
    if (draft.isDraft) await this.delete(draft);
  }

  async renew(harness: string): Promise<void> {
    await Promise.all([...this.known.values()].map(({ session }) => session.renew(harness)));
  }

  /** For a closing window. */
  async shutDown(): Promise<void> {
    this.idle.dispose();
    this.closing.abort();
    await Promise.allSettled(
      [...this.known.values()].map(({ session }) => (session.ephemeral ? session.delete() : session.suspend(true))),
    );
    await this.recovered;
  }

  /** A journal may have ended its turn while the ledger could not, as on a full disk or at a second kill. */
  private recover(): void {
    const { editor, folders, log } = this.host;
    if (!editor.isTrusted()) return;
    const recovering = folders.recover(this.closing.signal).catch((error) => {
      log.error(`The changes of a turn that was cut off could not be listed: ${messageOf(error)}`);
    });
    this.recovered = Promise.all([this.recovered, recovering]);
  }

  /** Removes what the ephemeral sessions of a killed window have left. */
  private async sweep(): Promise<void> {
    // That may take long, and nothing waits for it.
    sweepCopies(this.host.folders).catch((error) => this.host.log.warn(`A copy was not removed: ${messageOf(error)}`));
    const parent = join(this.storage, EPHEMERAL);
    for (const name of await readdir(parent).catch(() => [])) {
      if (!isRunning(Number.parseInt(name))) await rm(join(parent, name), { recursive: true, force: true });
    }
  }

  private open(home: string, id: string, dir: string): void {
    const summary = readSummary(dir);
    const stale = summary && isStale(dir, summary);
    // A turn that was left open has changes to recover, even if nobody opens its session.
    if (summary && !stale && summary.last !== 'open')
      return void this.add(home, new Session(this.host, id, dir, summary));
    const stored = statSync(journalPath(dir), { throwIfNoEntry: false });
    if (!stored?.size) return;
    const { mtimeMs: at } = stored;
    const { folders = [home], createdAt = at, copy, parent, readOnly, delegated } = summary ?? {};
    try {
      const journal = new Journal(dir, this.host.redactor, this.host.log);
      if (journal.transcript.folders.length === 0)
        journal.add({ type: 'created', at: createdAt, folders, copy, parent, readOnly, delegated });
      const session = this.add(home, new Session(this.host, id, dir, journal));
      if (stale) session.refresh();
    } catch (error) {
      // It is listed all the same, and says what is wrong when it is opened.
      const standIn = summary ?? { version: 1, title: 'Unreadable session', folders, createdAt, updatedAt: at };
      this.fail(this.add(home, new Session(this.host, id, dir, standIn)), error);
    }
  }

  /** Takes in what another window has done with a session. */
  private catchUp(session: Session): void {
    if (session.isDraft || session.ephemeral || !isStale(session.dir, session.summary)) return;
    try {
      session.refresh();
      this.problems.delete(session);
    } catch (error) {
      this.fail(session, error);
    }
  }

  private fail(session: Session, error: unknown): void {
    if (this.problems.has(session)) return;
    this.problems.set(session, messageOf(error));
    this.host.log.error(`A session could not be opened: ${messageOf(error)}`);
    this.changed.fire(session);
  }

  private learnSecrets(sessions: Session[]): void {
    for (const profile of new Set(sessions.map(({ summary }) => summary.profile ?? '')))
      void this.host.profiles.learnSecrets(profile);
  }

  private add(home: string, session: Session): Session {
    this.known.set(session.id, { session, home });
    session.filesChanged.on(() => this.filesChanged.fire(session));
    session.ended.on((result) => this.ended.fire({ session, result }));
    if (!session.summary.readOnly) session.tools.team = new Team(this, session, home);
    if (session.summary.delegated) bindToParent(session, () => this.get(session.summary.parent ?? ''));
    session.changed.on(() => {
      this.learnSecrets([session]);
      this.changed.fire(session);
      this.idle.look();
    });
    return session;
  }
}
