// The races of one workspace. Their results outlast their sessions.
import { randomUUID } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RacePlan } from '../../core/board';
import { Emitter } from '../../core/emitter';
import { messageOf } from '../../core/failure';
import { RACE_FORMAT, type Entry, type RaceRecord } from '../../core/race';
import { ENTRIES } from '../../core/standings';
import { titleOf } from '../../core/wording';
import { folderKey } from '../../runtime/paths';
import { isolationOf, verifyOf } from '../project';
import type { Session } from '../session';
import type { Sessions } from '../sessions';
import { Race, type Finisher } from './race';
import { exactProfile, readRace, writeRace } from './store';

interface Known {
  record: RaceRecord;
  file: string;
  /** While this window runs it. */
  race?: Race;
  ended?: Promise<unknown>;
}

function requireSound({ prompt, profiles, verify, atOnce }: RacePlan): void {
  const { least, most } = ENTRIES;
  if (typeof prompt !== 'string' || !prompt.trim())
    throw new Error('The prompt is empty. Say what the agents should do.');
  if (!Array.isArray(profiles) || profiles.length < least || profiles.length > most) {
    throw new Error(`A race takes ${least} to ${most} profiles. One may be named more than once.`);
  }
  if (verify !== undefined && typeof verify !== 'string') throw new Error('"verify" must be a command, as text.');
  if (!(atOnce >= 1)) throw new Error('At least one entry must run at a time.');
}

export class Races {
  readonly changed = new Emitter<RaceRecord | undefined>();
  readonly ended = new Emitter<RaceRecord>();
  private readonly known = new Map<string, Known>();
  private readonly unreadable = new Set<string>();

  constructor(
    private readonly sessions: Sessions,
    private readonly storage: string,
  ) {}

  /** Newest first. */
  list(): RaceRecord[] {
    return [...this.known.values()].map(({ record }) => record).sort((a, b) => b.startedAt - a.startedAt);
  }

  get(id: string | undefined): RaceRecord | undefined {
    return this.known.get(id ?? '')?.record;
  }

  /** Only while this window runs it. */
  running(id: string): Race | undefined {
    return this.known.get(id)?.race;
  }

  /** Takes in the stored races of these workspace folders (real paths), as other windows have left them. */
  async load(homes: string[]): Promise<void> {
    const files: string[] = [];
    for (const folder of homes.map((home) => join(this.storage, folderKey(home)))) {
      for (const name of await readdir(folder).catch(() => []))
        if (name.endsWith('.json')) files.push(join(folder, name));
    }
    const before = JSON.stringify(this.list());
    for (const [id, { race }] of this.known) if (!race) this.known.delete(id);
    const own = new Set([...this.known.values()].map(({ file }) => file));
    for (const file of files.filter((each) => !own.has(each))) {
      try {
        const record = readRace(file);
        this.known.set(record.id, { record, file });
      } catch (error) {
        if (!this.unreadable.has(file))
          this.sessions.host.log.warn(`The race ${file} is left out: ${messageOf(error)}`);
        this.unreadable.add(file);
      }
    }
    if (JSON.stringify(this.list()) !== before) this.changed.fire(undefined);
  }

  /** `finishers` resolves to the entries, best first. @throws before anything is made, if the plan is wrong */
  start(plan: RacePlan, place: { home: string; folders: string[] }): { id: string; finishers: Promise<Finisher[]> } {
    const { sessions } = this;
    const { profiles, project } = sessions.host;
    requireSound(plan);
    const exact = plan.profiles.map((name) => exactProfile(profiles.get(name)));
    if (plan.judge) profiles.get(plan.judge);
    isolationOf(project, place.folders[0] ?? '');
    const setting = verifyOf(project, place.folders[0] ?? '');
    const verify = { ...setting, command: (plan.verify ?? setting.command).trim() };

    const id = randomUUID();
    const runners = new Map<Entry, Session>();
    exact.forEach((profile, at) => {
      const same = (names: string[]) => names.filter((name) => name === profile.name).length;
      const name = same(plan.profiles) > 1 ? `${profile.name} #${same(plan.profiles.slice(0, at + 1))}` : profile.name;
      const nature = { isolated: true, parent: id, ...(verify.command && { verify }) };
      const session = sessions.create({ ...place, settings: { profile: profile.name }, ...nature });
      session.rename(`${name}: ${titleOf(plan.prompt)}`);
      const figures = { files: 0, added: 0, removed: 0, testsTouched: [], steps: 0 };
      runners.set({ name, session: session.id, profile, state: 'waiting', ...figures }, session);
    });
    const record: RaceRecord = {
      ...RACE_FORMAT,
      id,
      prompt: plan.prompt,
      folders: place.folders,
      ...(verify.command && { verify }),
      ...(plan.judge && { judge: { profile: plan.judge } }),
      startedAt: Date.now(),
      pid: process.pid,
      entries: [...runners.keys()],
    };
    const race = new Race(sessions, record, runners, (settled) =>
      settled ? this.save(known) : this.changed.fire(record),
    );
    const known: Known = { record, race, file: join(this.storage, folderKey(place.home), `${id}.json`) };
    this.known.set(id, known);
    this.save(known);
    for (const session of runners.values()) session.persist();
    const finishers = race.run(plan, verify).finally(() => {
      known.race = undefined;
      this.changed.fire(record);
      this.ended.fire(record);
    });
    known.ended = finishers;
    return { id, finishers };
  }

  /** Call when a session's files have changed: a race remembers which entries the user took. */
  noteApplied({ id, summary, isolated }: Session): void {
    const known = this.known.get(summary.parent ?? '');
    const entry = known?.record.entries.find(({ session }) => session === id);
    if (!known || !entry || !isolated || (known.record.endedAt === undefined && !known.race)) return;
    const applied = isolated.applies().length > 0;
    if (applied === (entry.applied ?? false)) return;
    entry.applied = applied;
    this.save(known);
  }

  /** Deletes its sessions and their copies. The results stay. */
  async discard(id: string): Promise<void> {
    const known = this.known.get(id);
    if (known && known.record.endedAt === undefined && !known.race) {
      throw new Error('This race is running in another window. Stop it there first.');
    }
    await known?.race?.stop();
    await known?.ended;
    for (const session of this.sessions.childrenOf(id)) await this.sessions.delete(session);
  }

  async delete(id: string): Promise<void> {
    await this.discard(id);
    const known = this.known.get(id);
    if (known) await rm(known.file, { force: true });
    this.known.delete(id);
    this.changed.fire(undefined);
  }

  /** For a closing window. Resolves once the sessions have been shut down too. */
  async shutDown(): Promise<void> {
    const running = [...this.known.values()];
    for (const { race } of running) race?.interrupt();
    await Promise.all(running.flatMap(({ ended }) => ended ?? []));
  }

  private save({ file, record }: Known): void {
    const { redactor, log } = this.sessions.host;
    try {
      writeRace(file, record, redactor);
    } catch (error) {
      log.error(`The results of a race could not be saved: ${messageOf(error)}`);
    }
    this.changed.fire(record);
  }
}
