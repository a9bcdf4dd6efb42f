// Runs one race: copies of one state for all entries, a few turns at a time, then the judge and the ranking.
import type { Copy } from '../../changes/copies/copy';
import type { RacePlan, RaceStage } from '../../core/board';
import { failureOf, messageOf } from '../../core/failure';
import type { Entry, RaceRecord } from '../../core/race';
import { limited, serial } from '../../core/serial';
import { isOver, ranked, tiedForFirst } from '../../core/standings';
import { copyFiles } from '../isolation';
import { isolationOf, type Verify } from '../project';
import type { TurnResult } from '../result';
import type { Session } from '../session';
import type { Sessions } from '../sessions';
import { changesOf, effortOf, WorkClock } from './figures';
import { judge } from './judge';

const LOOK_MS = 500;

/** An entry as the caller of a race gets it. */
export interface Finisher {
  entry: Entry;
  session: Session;
  result: TurnResult;
}

export class Race {
  stage: RaceStage = 'copying';
  copied = 0;
  private readonly stopping = new AbortController();
  private readonly results = new Map<string, TurnResult>();
  /** The window is closing. */
  private cut = false;

  /** @param onChange `settled`: it is worth storing */
  constructor(
    private readonly sessions: Sessions,
    readonly record: RaceRecord,
    private readonly runners: Map<Entry, Session>,
    private readonly onChange: (settled: boolean) => void,
  ) {}

  /** Resolves to the entries, best first. Never rejects. */
  async run({ prompt, atOnce }: RacePlan, verify: Verify): Promise<Finisher[]> {
    const { record, runners } = this;
    await this.copy();
    this.enter('running');
    const inTurn = limited(atOnce);
    await Promise.all([...runners].map(([entry, session]) => inTurn(() => this.play(entry, session, prompt, verify))));
    await this.breakTie(prompt);
    const byId = new Map([...runners.values()].map((session) => [session.id, session]));
    Object.assign(record, { entries: ranked(record), endedAt: Date.now(), pid: undefined });
    this.enter('ended');
    return record.entries.flatMap((entry) => {
      const [session, result] = [byId.get(entry.session), this.results.get(entry.session)];
      return session && result ? { entry, session, result } : [];
    });
  }

  /** One entry, or all of them and the judge. */
  async stop(id?: string): Promise<void> {
    if (id === undefined) this.stopping.abort();
    const meant = [...this.runners].filter(([entry]) => (id ?? entry.session) === entry.session);
    for (const [entry] of meant) if (entry.state === 'waiting') this.finish(entry, { status: 'stopped' });
    await Promise.all(meant.flatMap(([entry, session]) => (entry.state === 'running' ? session.stop() : [])));
  }

  /** The sessions end their own turns. */
  interrupt(): void {
    this.cut = true;
    this.stopping.abort();
  }

  private enter(stage: RaceStage): void {
    this.stage = stage;
    this.onChange(true);
  }

  /** All before any runs, so that an edit which the user makes during the race reaches none. */
  private async copy(): Promise<void> {
    let first: Copy | undefined;
    let shownAt = 0;
    const onCopied = () => {
      this.copied++;
      if (Date.now() - shownAt < LOOK_MS) return;
      shownAt = Date.now();
      this.onChange(false);
    };
    const progress = { signal: this.stopping.signal, onCopied };
    for (const [entry, session] of this.runners) {
      if (!session.copy || isOver(entry)) continue;
      try {
        await session.making(async (copy) => {
          if (first?.stage === 'copied') await copy.make(progress, first);
          // The user may have deleted that session, or prompted it, while it was being read.
          if (first?.stage === 'copied') return;
          const { host } = this.sessions;
          await copyFiles(host, (first = copy), progress);
          await copy.bring({ ...isolationOf(host.project, copy.origins[0] ?? ''), dependencies: 'skip' }, progress);
          await copy.reach('copied');
        });
      } catch (error) {
        const failure = failureOf(error);
        const message = `The private copy could not be made. ${failure.message}`;
        this.finish(
          entry,
          progress.signal.aborted ? { status: 'stopped' } : { status: 'failed', error: { ...failure, message } },
        );
      }
    }
  }

  private async play(entry: Entry, session: Session, prompt: string, verify: Verify): Promise<void> {
    if (this.stopping.signal.aborted || session.deleted) this.finish(entry, { status: 'stopped' });
    if (isOver(entry)) return;
    Object.assign(entry, { state: 'running', durationMs: 0 });
    const clock = new WorkClock(session);
    this.onChange(true);
    const inTurn = serial();
    let [filesChanged, looking] = [false, false];
    const look = async () => {
      looking = true;
      Object.assign(entry, effortOf(session), { durationMs: clock.read() });
      const due = filesChanged && !session.deleted;
      filesChanged = false;
      const report = (error: unknown) =>
        this.sessions.host.log.warn(`An entry's changes were not listed: ${messageOf(error)}`);
      if (due) Object.assign(entry, await changesOf(session, verify.command).catch(report));
      looking = false;
      this.onChange(false);
    };
    const watching = session.filesChanged.on(() => (filesChanged = true));
    const timer = setInterval(() => looking || void inTurn(look), LOOK_MS);
    // With a fallback's work the result would not be this profile's.
    const result = await session.send(prompt, { verify, alone: true });
    clearInterval(timer);
    watching.dispose();
    await inTurn(look);
    clock.dispose();
    this.finish(entry, result);
    await session.rest();
  }

  private finish(entry: Entry, result: Partial<TurnResult> & Pick<TurnResult, 'status'>): void {
    if (isOver(entry)) return;
    const { status, error, check } = result;
    this.results.set(entry.session, { text: '', profile: entry.profile.name, answered: false, ...result });
    entry.state = status === 'stopped' && this.cut ? 'interrupted' : status;
    Object.assign(entry, { verdict: check?.verdict, repairs: check?.repairs });
    if (error) entry.error = { kind: error.kind, message: error.message };
    this.onChange(true);
  }

  private async breakTie(prompt: string): Promise<void> {
    const { record, stopping } = this;
    const tied = tiedForFirst(record);
    if (!record.judge || tied.length === 0 || stopping.signal.aborted) return;
    this.enter('judging');
    try {
      record.judge.costUsd = await judge(
        this.sessions,
        { profile: record.judge.profile, prompt, tied },
        stopping.signal,
      );
    } catch (error) {
      record.judge.problem = messageOf(error);
    }
  }
}
