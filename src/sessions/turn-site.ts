// A turn's stay in a profile's environment: getting the files there, its hooks, and getting the work back.
import { farOf, whereIs, type FarEnvironment } from '../core/environment';
import { messageOf } from '../core/failure';
import type { ResolvedProfile } from '../core/profile';
import type { Content } from './content';
import { runAfter, runBefore } from './hooks';
import { openSite } from './isolation';
import type { Site } from './site';
import type { TurnOptions } from './turn-options';

const stillAway = (environment: FarEnvironment) =>
  `The agent's last changes may still be ${whereIs(environment)}. They come back with the next prompt that runs there.`;

export class TurnSite {
  site: Site | undefined;
  /** The session's copy cannot be made, so no profile can work. */
  failed = false;
  /** Its `before` hooks have begun, so there may be something to clean up. */
  private begun = false;

  constructor(
    private readonly options: TurnOptions,
    private readonly content: Content,
  ) {}

  /** Before the first snapshot. A later leg of the same profile stays where it is. @throws FailureError */
  async arrive(profile: ResolvedProfile, signal: AbortSignal, onCopy: () => void): Promise<Site> {
    if (this.site?.profile.name === profile.name && this.site.link?.alive !== false) return this.site;
    if (this.site?.profile.name === profile.name) await this.site.close();
    else await this.leave(signal);
    this.site = undefined;
    const { copy } = this.options;
    try {
      return (this.site = await openSite({ ...this.options, content: this.content, signal, onCopy }, profile));
    } catch (error) {
      // Another profile may be in an environment that works.
      this.failed = copy !== undefined && copy.stage !== 'ready' && !farOf(profile);
      throw error;
    }
  }

  /** After it, so that what a hook writes, or what a lost connection had left there, is reviewed. @throws FailureError */
  async begin(signal: AbortSignal, withHooks: boolean): Promise<void> {
    await this.site?.begin();
    if (!this.site || this.begun || !withHooks) return;
    this.warnOfWorkAway(this.site.profile);
    this.begun = true;
    await runBefore(this.site, this.content, signal);
  }

  /** Never rejects: a lost link fails the turn by itself. @param files only these */
  async sync(files?: string[]): Promise<void> {
    const { log } = this.options.host;
    await this.site?.sync(files).catch((error) => log.warn(`The copy could not be synced: ${messageOf(error)}`));
  }

  /** Before the last snapshot. Never rejects. @param signal ends the `after` hooks. If it has fired, they do not run. */
  async leave(signal: AbortSignal): Promise<void> {
    const { site, begun, content } = this;
    const { journal } = this.options;
    if (!site) return;
    this.begun = false;
    if (begun && !signal.aborted && site.link?.alive !== false) await runAfter(site, content, journal, signal);
    const environment = farOf(site.profile);
    await site.end().catch((error) => {
      if (!environment) return;
      const text = stillAway(environment);
      journal.add({
        type: 'notice',
        level: 'warning',
        text: site.link?.alive ? `${text} (${messageOf(error)})` : text,
      });
    });
    this.site = undefined;
    await site.close();
  }

  private warnOfWorkAway(profile: ResolvedProfile): void {
    const { copy, journal } = this.options;
    for (const environment of copy?.awayIn ?? []) {
      if (JSON.stringify(environment) === JSON.stringify(farOf(profile))) continue;
      journal.add({ type: 'notice', level: 'warning', text: stillAway(environment) });
    }
  }
}
