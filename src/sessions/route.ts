// The profiles that may serve one turn: the chosen one, then those that it lists, but for those that rest.
import type { Failure } from '../core/failure';
import type { Settings } from '../core/journal';
import { stricter, type Mode } from '../core/mode';
import type { Profile, ResolvedProfile } from '../core/profile';
import { describeTime } from '../core/wording';
import type { SessionHost } from './host';

type Host = Pick<SessionHost, 'profiles' | 'rests'>;

export interface Resting {
  profile: string;
  until: number;
}

const names = new Intl.ListFormat('en');

export class Route {
  /** The fallbacks that failed before they did anything. */
  readonly broken = new Set<string>();
  /** A fallback's own list is not followed: the user wrote it for another purpose. */
  private readonly all: string[];
  private readonly chosen: Profile | undefined;
  private readonly tried = new Set<string>();
  /** Only ever gets stricter. */
  private mode: Mode | undefined;

  /** @param alone the turn can go to no other profile @param awake the one whose agent has begun it */
  constructor(
    private readonly host: Host,
    private readonly settings: Settings,
    alone = false,
    awake = settings.profile,
  ) {
    const choice = host.profiles.choice(settings.profile);
    this.chosen = choice.problem ? undefined : choice.profile;
    this.all = [...new Set([awake, ...(alone ? [] : (this.chosen?.fallback ?? []))])];
    this.mode = this.chosen?.mode;
  }

  get hasFallback(): boolean {
    return this.all.length > 1;
  }

  /** The user's choice when the turn began. */
  get profile(): string {
    return this.settings.profile;
  }

  /** The profile that is free first. A rest may have ended while another profile had the turn. */
  get soonest(): Resting | undefined {
    const now = Date.now();
    return this.all
      .filter((profile) => !this.broken.has(profile))
      .map((profile) => ({ profile, until: this.host.rests.until(profile) ?? now }))
      .sort((a, b) => a.until - b.until)[0];
  }

  /** The mode that holds unless the chat has chosen one. */
  get profileMode(): Mode {
    return this.mode ?? 'ask';
  }

  /** The profile that `take` would give. With nowhere else to go, a resting one is tried all the same. */
  peek(): string | undefined {
    const open = this.all.filter((name) => !this.tried.has(name));
    return open.find((name) => !this.hasFallback || !this.host.rests.until(name));
  }

  /** @param insist if all rest, the one whose rest ends first */
  take(insist = false): string | undefined {
    const name = this.peek() ?? (insist ? this.soonest?.profile : undefined);
    if (name === undefined) return undefined;
    this.tried.add(name);
    const choice = this.host.profiles.choice(name);
    if (this.mode && !choice.problem) this.mode = stricter(this.mode, choice.profile.mode);
    return name;
  }

  /** It has failed for a reason that no wait mends. */
  giveUp(name: string): void {
    this.broken.add(name);
  }

  /** The chat's model and effort are the chosen profile's words, and mean nothing to another. @throws FailureError */
  async resolve(name: string, mode: Mode | undefined): Promise<ResolvedProfile> {
    if (name === this.settings.profile) return this.host.profiles.resolve({ ...this.settings, mode });
    const profile = await this.host.profiles.resolve({ profile: name, mode: mode ?? this.mode });
    return { ...profile, timeouts: { ...this.chosen?.timeouts, ...profile.timeouts } };
  }

  /** For a turn that finds nobody to go to. */
  get allResting(): Failure {
    const resting = this.resting();
    const each = resting.map(({ profile, until }) => `${profile} until ${describeTime(until)}`);
    return {
      kind: 'rate-limited',
      message: `Resting after a limit: ${names.format(each)}.`,
    };
  }

  private resting(): Resting[] {
    return this.all.flatMap((profile) => {
      const until = this.host.rests.until(profile);
      return until ? { profile, until } : [];
    });
  }
}

/** While the chosen profile rests: the one that gets the next prompt. @param broken are tried, but will hardly take it */
export function standInFor(host: Host, settings: Settings, broken?: ReadonlySet<string>): Resting | undefined {
  const route = new Route(host, settings);
  const isUnfit = (name: string) => broken?.has(name) || host.profiles.choice(name).problem;
  let profile = route.take();
  while (profile !== undefined && profile !== settings.profile && isUnfit(profile)) profile = route.take();
  const until = profile === settings.profile ? undefined : host.rests.until(settings.profile);
  return profile && until ? { profile, until } : undefined;
}
