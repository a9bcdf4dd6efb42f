// A turn's hold on its folders and its record of them, whichever profiles work in it.
import type { Recording } from '../changes/folders';
import type { SessionChanges } from '../changes/session-changes';
import { messageOf } from '../core/failure';
import type { Changed } from '../core/items';
import { shownPath } from '../core/paths';
import type { Release } from '../runtime/lock';
import { isInside } from '../runtime/paths';
import { unlessAborted, within } from '../runtime/time';
import { Checkpoints } from './checkpoints';
import type { SessionHost } from './host';
import type { Journal } from './journal';

/** Neither Stop nor a hand-off waits longer for a list of files. */
const LIST_MS = 3000;
const PATHS_KEPT = 5;

interface Options {
  host: SessionHost;
  journal: Journal;
  changes: SessionChanges;
  onFiles(): void;
}

/** The files that hold work of these turns, kept or not. Nothing if that cannot be told in time. */
export async function pathsChangedBy(changes: SessionChanges, turns: string[]): Promise<string[] | undefined> {
  const listing = changes.checkpoint().then(() => changes.list({ turns, kept: true }));
  const files = await within(
    LIST_MS,
    listing.catch(() => undefined),
  );
  return files?.map(({ path }) => path);
}

export class TurnFiles {
  checkpoints: Checkpoints;
  /** The folders cannot be recorded, so no profile may work in them. */
  failed = false;
  private begun = Promise.withResolvers<Recording>();
  private active: Recording | undefined;
  private recorded = false;
  private claimed: Release | undefined;

  constructor(
    private readonly options: Options,
    private readonly turn: string,
    /** Brings back what is in an environment. */
    private readonly sync: () => Promise<void>,
  ) {
    this.checkpoints = this.expect();
  }

  /** Resolves once the first snapshot is taken. */
  get recording(): Promise<Recording> {
    return this.begun.promise;
  }

  async claim(signal: AbortSignal, onWait: () => void): Promise<void> {
    const { host, changes } = this.options;
    this.claimed ??= await this.orFail(host.folders.git.locate().then(() => changes.claim(signal, onWait)));
  }

  /** @param save the user's unsaved files first */
  async record(signal: AbortSignal, save: boolean): Promise<void> {
    if (this.active) return;
    const { changes, journal } = this.options;
    const notify = (level: 'info' | 'warning', text: string) => {
      if (journal.transcript.items.some((item) => item.kind === 'notice' && item.text === text)) return;
      journal.add({ type: 'notice', level, text });
    };
    if (save) await unlessAborted(this.saveFiles(), signal);
    this.active = await this.orFail(changes.record(this.turn, { signal, notify }));
    this.recorded = true;
    this.begun.resolve(this.active);
  }

  /** Takes the last snapshot. */
  async end(): Promise<void> {
    this.begun.reject(new Error('The turn ended before its first snapshot.'));
    await this.checkpoints.stop();
    try {
      await this.active?.end();
    } catch (error) {
      this.warn(
        `The snapshot after this turn failed (${messageOf(error)}). Its last changes will be listed after the next prompt.`,
      );
    }
  }

  /** Lets go of the folders while the turn waits. `claim` and `record` take them again. */
  async suspend(): Promise<void> {
    await this.end();
    await this.release();
    [this.active, this.claimed, this.begun] = [undefined, undefined, Promise.withResolvers()];
    this.checkpoints = this.expect();
    this.options.onFiles();
  }

  async changed(): Promise<Changed | undefined> {
    const paths = this.recorded ? await pathsChangedBy(this.options.changes, [this.turn]) : undefined;
    return paths?.length ? { count: paths.length, paths: paths.slice(0, PATHS_KEPT) } : undefined;
  }

  /** In doubt, it has. */
  async hasChanged(): Promise<boolean> {
    await this.sync();
    return (await pathsChangedBy(this.options.changes, [this.turn]))?.length !== 0;
  }

  async release(): Promise<void> {
    await this.claimed?.();
  }

  private expect(): Checkpoints {
    const { recording, options } = this;
    recording.catch(() => undefined);
    const take = () => recording.then((begun) => this.sync().then(() => begun.checkpoint()));
    return new Checkpoints(take, options.host.log, () => options.onFiles());
  }

  private async orFail<T>(step: Promise<T>): Promise<T> {
    try {
      return await step;
    } catch (error) {
      this.failed = true;
      throw error;
    }
  }

  private async saveFiles(): Promise<void> {
    const { editor } = this.options.host;
    const { folders } = this.options.journal.transcript;
    const unsaved = editor.unsavedFiles().filter((file) => folders.some((folder) => isInside(folder, file)));
    const failed = (await editor.save(unsaved)).map((file) => shownPath(folders, file));
    if (failed.length > 0) this.warn(`Could not save ${failed.join(', ')}. The agent sees what is on disk.`);
  }

  private warn(text: string): void {
    this.options.journal.add({ type: 'notice', level: 'warning', text });
  }
}
