// What is known of each harness and account. Nothing is found out before it is asked for, and then only once.
import { Emitter } from '../../core/emitter';
import { failureOf, type Failure } from '../../core/failure';
import { limited } from '../../core/serial';
import { inspect, installedCopy, type Copy, type Report } from '../../harnesses';
import type { Harness } from '../../harnesses/harness';
import { forgetPrograms } from '../../runtime/discovery';
import type { Account } from '../../sessions/accounts';
import type { Hitch } from '../hitch';

/** A harness takes up to half a gigabyte, and seconds of a core to start. */
const AT_A_TIME = 2;

/** Neither is set while the answer is on its way. */
export interface Known<T> {
  value?: T;
  failure?: Failure;
}

type Entry<T> = Known<T> & { harness: string; usesSecret?: boolean; dropped: AbortController };

export class HarnessStatus {
  readonly changed = new Emitter();
  /** A harness may have been installed, updated or signed in. */
  readonly refreshed = new Emitter();
  private readonly copies = new Map<string, Entry<Copy>>();
  private readonly reports = new Map<string, Entry<Report>>();
  private readonly inTurn = limited(AT_A_TIME);

  constructor(private readonly hitch: Hitch) {
    hitch.own(
      hitch.context.secrets.onDidChange(() => this.drop(this.reports, ({ usesSecret }) => usesSecret === true)),
      { dispose: () => this.reports.forEach(({ dropped }) => dropped.abort()) },
    );
  }

  copy(harness: Harness): Known<Copy> {
    return this.ask(this.copies, harness.id, { harness: harness.id }, () =>
      installedCopy(harness, this.hitch.host.harnesses),
    );
  }

  report({ key, harness, usesSecret, profiles: [{ name }] }: Account): Known<Report> {
    const { profiles, harnesses } = this.hitch.host;
    return this.ask(this.reports, key, { harness, usesSecret }, async (signal) =>
      inspect(harnesses, await profiles.resolveAccount(name), signal),
    );
  }

  /** The report, without starting a CLI for it. */
  reportSoFar({ key }: Account): Known<Report> | undefined {
    return this.reports.get(key);
  }

  /** Looks for nothing. */
  readonly foundAny = (): boolean => [...this.copies.values()].some(({ value }) => value);

  /** By default of all harnesses. */
  refresh(harness?: string): void {
    const concerned = (entry: Entry<unknown>) => (harness ?? entry.harness) === entry.harness;
    forgetPrograms();
    this.drop(this.copies, concerned);
    this.drop(this.reports, concerned);
    this.refreshed.fire();
  }

  /** The user may be back from installing one. */
  retryMissing(): void {
    for (const entries of [this.copies, this.reports])
      this.drop(entries, ({ failure }) => failure?.kind === 'not-installed');
  }

  private drop(entries: Map<string, Entry<unknown>>, concerned: (entry: Entry<unknown>) => boolean): void {
    for (const [key, entry] of entries) {
      if (!concerned(entry)) continue;
      entry.dropped.abort();
      entries.delete(key);
    }
    this.changed.fire();
  }

  private ask<T>(
    entries: Map<string, Entry<T>>,
    key: string,
    about: Pick<Entry<T>, 'harness' | 'usesSecret'>,
    find: (signal: AbortSignal) => Promise<T>,
  ): Known<T> {
    const known = entries.get(key);
    if (known) return known;
    const entry: Entry<T> = { ...about, dropped: new AbortController() };
    const { signal } = entry.dropped;
    const { redactor } = this.hitch.host;
    entries.set(key, entry);
    void this.inTurn(async () => {
      try {
        signal.throwIfAborted();
        entry.value = redactor.value(await find(signal));
      } catch (error) {
        entry.failure = redactor.value(failureOf(error));
      }
      if (!signal.aborted) this.changed.fire();
    });
    return entry;
  }
}
