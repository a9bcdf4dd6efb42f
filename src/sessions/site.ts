// Where one profile's part of a turn runs: here, or in its environment. There the agent has the session's folders
// themselves if it can reach them, and else a mirror of the session's copy.
import { basename } from 'node:path';
import type { Copy, Progress } from '../changes/copies/copy';
import { Mirror } from '../changes/mirror/mirror';
import type { SessionChanges } from '../changes/session-changes';
import { farOf, whereIs, type FarEnvironment } from '../core/environment';
import { FailureError, messageOf } from '../core/failure';
import type { Profile, ResolvedProfile } from '../core/profile';
import type { AgentSite } from '../harnesses';
import type { Link } from '../runtime/environments/link';
import type { Lease } from '../runtime/environments/links';
import { PathMap } from '../runtime/environments/paths';
import { runLine, type ShellResult } from '../runtime/shell';
import type { FarLine } from './far';
import type { SessionHost } from './host';

export type Line = Omit<FarLine, 'cwd' | 'env'> & { env?: FarLine['env']; onOutput: (text: string) => void };

export interface SiteOptions {
  host: SessionHost;
  /** The session's. */
  dir: string;
  folders: string[];
  copy: Copy | undefined;
  ephemeral: boolean;
  changes: SessionChanges;
  /** In these files a change made here has given way to the agent's. */
  onClash(files: string[]): void;
}

/** A mirror remembers what it has hashed for as long as its link lasts. */
const mirrors = new WeakMap<Copy, Mirror>();

/** Its agent cannot work in the user's own folder. */
export const needsCopy = (profile: Pick<Profile, 'environment'>): boolean => profile.environment?.kind === 'ssh';

function outOfReach(environment: FarEnvironment, why: string): FailureError {
  const ways = { ssh: '', user: ' Give that account access to it, or', container: ' Mount it there, or' }[
    environment.kind
  ];
  const message = `An agent ${whereIs(environment)} cannot work in ${why}.${ways ? `${ways} use` : ' Use'} an isolated session, whose copy Hitch sends there.`;
  return new FailureError({ kind: 'environment', message, fixes: [{ action: 'isolate' }] });
}

export class Site {
  /** For the agent's connection. Absent if it runs here. */
  forAgent: AgentSite | undefined;
  private lease: Lease | undefined;
  private mirror: Mirror | undefined;

  private constructor(
    private readonly options: SiteOptions,
    readonly profile: ResolvedProfile,
  ) {}

  /** An isolated session's copy must have its files. @throws FailureError */
  static async open(options: SiteOptions, profile: ResolvedProfile, signal: AbortSignal): Promise<Site> {
    const [site, environment] = [new Site(options, profile), farOf(profile)];
    try {
      if (environment) await site.enter(environment, signal);
      return site;
    } catch (error) {
      await site.close();
      throw error;
    }
  }

  /** The other side has no files yet: `send` them, run the set-up, then `seal`. */
  get isEmpty(): boolean {
    return this.mirror?.isEmpty ?? false;
  }

  get link(): Link | undefined {
    return this.lease?.link;
  }

  async send(progress: Progress): Promise<void> {
    await this.mirror?.send(progress);
  }

  async seal(): Promise<void> {
    await this.mirror?.seal();
  }

  /** Makes the copy and its mirror alike, if there is one. @param files only these */
  async sync(files?: string[]): Promise<void> {
    const lost = await this.mirror?.sync(this.options.changes, files);
    if (lost?.length) this.options.onClash(lost);
  }

  /** The first sync of a turn. */
  async begin(): Promise<void> {
    this.mirror?.enter();
    await this.sync();
  }

  /** Its last. */
  async end(): Promise<void> {
    await this.sync();
    await this.mirror?.leave();
  }

  /** In the session's first folder. @throws FailureError if the link is lost */
  run({ onOutput, env = {}, ...line }: Line, signal: AbortSignal): Promise<ShellResult> {
    const { host, folders } = this.options;
    const [cwd = ''] = folders;
    if (!this.link)
      return runLine({ ...line, cwd, env: { ...host.harnesses.env, ...env }, log: host.log, onOutput }, signal);
    const far: FarLine = { ...line, env, cwd: this.forAgent?.paths.there(cwd) ?? cwd };
    return this.link.call('shell', far, { signal, onNote: (text: string) => onOutput(String(text)) });
  }

  /** Never rejects. The link stays for as long as an agent uses it. */
  async close(): Promise<void> {
    await this.link?.setPaused(false);
    await this.lease?.release();
  }

  private async enter(environment: FarEnvironment, signal: AbortSignal): Promise<void> {
    const { host, dir, folders, copy } = this.options;
    if (!copy && needsCopy({ environment })) throw outOfReach(environment, 'your own folder');
    const need = { owner: dir, folders: copy?.layout.places.map(({ to }) => to) ?? folders };
    const { link } = (this.lease = await host.harnesses.links.lease({ environment, ...need }, signal));
    // Only a container that Hitch starts can be given a folder in Hitch's storage.
    if (copy && !('image' in environment)) {
      this.mirror = await this.mirrorOf(copy, environment, link);
      this.forAgent = { ...need, paths: new PathMap([{ here: copy.layout.dir, there: this.mirror.root }]) };
      return;
    }
    const paths = new PathMap(link.engine.mounts);
    const unmounted = folders.filter((folder) => !paths.there(folder)).map((folder) => `${folder} (not mounted)`);
    const [bad] = [
      ...unmounted,
      ...(await link.call<string[]>(
        'unusable',
        folders.flatMap((folder) => paths.there(folder) ?? []),
      )),
    ];
    if (bad) throw outOfReach(environment, bad);
    this.forAgent = { ...need, paths };
  }

  private async mirrorOf(copy: Copy, environment: FarEnvironment, link: Link): Promise<Mirror> {
    const known = mirrors.get(copy);
    if (known?.link === link && known.isCurrent) return known;
    const mirror = new Mirror(copy.layout, environment, link, this.options.host.folders);
    await mirror.open(this.options.ephemeral);
    mirrors.set(copy, mirror);
    return mirror;
  }
}

/** Call before the copy is removed. Nobody need wait for the result: a host may be out of reach. */
export function removeMirrors({ harnesses, log }: SessionHost, copy: Copy): Promise<unknown> {
  const remove = async (environment: FarEnvironment) => {
    try {
      const { link, release } = await harnesses.links.lease({ environment }, new AbortController().signal);
      await link.call('mirror.remove', basename(copy.layout.dir)).finally(release);
    } catch (error) {
      log.warn(`A copy stays ${whereIs(environment)} until it has been unused for 30 days: ${messageOf(error)}`);
    }
  };
  return Promise.all(copy.mirrors.read().map(({ environment }) => remove(environment)));
}
