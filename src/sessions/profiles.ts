// The user's profiles and the built-in ones. A wrong profile fails alone.
import { FailureError, failureOf, type Failure } from '../core/failure';
import type { Settings } from '../core/journal';
import { badProfile, parseProfile, type Profile, type ResolvedProfile, type Secret } from '../core/profile';
import type { Redactor } from '../core/redact';
import { HARNESSES, harnessById, isInstalled, type Host as HarnessHost } from '../harnesses';

export interface ProfileSource {
  /** The setting hitch.profiles, as the user wrote it. */
  profiles(): unknown;
  defaultProfile(): string | undefined;
  secret(name: string): Promise<string | undefined>;
}

export interface KnownAgent {
  harness: string;
  name: string;
  installed: boolean;
}

export type ProfileChoice = { name: string } & ({ profile: Profile; problem?: undefined } | { problem: Failure });

const HARNESS_IDS = HARNESSES.map(({ id }) => id);
const KNOWN = HARNESSES.filter(({ program }) => program);

export const NO_AGENT: Failure = {
  kind: 'not-installed',
  message: `No coding agent was found. Install ${KNOWN.map(({ name }) => name).join(' or ')}, or add a profile that names your agent's command.`,
  fixes: [{ action: 'edit-profiles' }],
};

export class Profiles {
  private readonly learned = new Map<string, Promise<unknown>>();

  constructor(
    private readonly source: ProfileSource,
    private readonly host: HarnessHost,
    private readonly redactor: Redactor,
  ) {
    // Agents inherit these, and may print them.
    for (const [name, value] of Object.entries(host.env)) {
      if (/(API_?KEY|_TOKEN|_SECRET|SECRET_\w*KEY)$/i.test(name) && value.length >= 16) redactor.add(value);
    }
  }

  agents(): Promise<KnownAgent[]> {
    return Promise.all(
      KNOWN.map(async (known) => ({
        harness: known.id,
        name: known.name,
        installed: await isInstalled(known, this.host),
      })),
    );
  }

  /** The user's own profiles, then one for each installed harness. */
  list(agents: KnownAgent[]): ProfileChoice[] {
    const builtIn = agents.filter(({ installed }) => installed).map(({ harness }) => harness);
    return [...new Set([...Object.keys(this.own()), ...builtIn])].map((name) => this.choice(name));
  }

  /** Looks for agents only if the settings do not decide it. */
  async defaultName(): Promise<string | undefined> {
    return this.source.defaultProfile() || (Object.keys(this.own())[0] ?? this.list(await this.agents())[0]?.name);
  }

  choice(name: string): ProfileChoice {
    try {
      return { name, profile: this.get(name) };
    } catch (error) {
      return { name, problem: failureOf(error) };
    }
  }

  /** @throws FailureError */
  get(name: string): Profile {
    const own = this.own();
    if (Object.hasOwn(own, name)) return parseProfile(name, own[name], HARNESS_IDS);
    if (harnessById(name)?.program) return parseProfile(name, { harness: name }, HARNESS_IDS);
    const names = [...new Set([...Object.keys(own), ...KNOWN.map(({ id }) => id)])].join(', ');
    throw new FailureError({
      kind: 'bad-profile',
      message: `There is no profile "${name}". Choose one of ${names}, or add it to the setting hitch.profiles.`,
      fixes: [{ action: 'edit-profiles' }],
    });
  }

  /** The profile with the session's choices applied and its secrets looked up. @throws FailureError */
  async resolve(settings: Settings): Promise<ResolvedProfile> {
    const { provider, env, mcp, ...profile } = this.get(settings.profile);
    const revealAll = async (field: string, values: Record<string, string | Secret> = {}) => {
      const revealed: Record<string, string> = {};
      for (const [name, value] of Object.entries(values)) {
        revealed[name] = typeof value === 'string' ? value : await this.reveal(profile.name, `${field}.${name}`, value);
      }
      return revealed;
    };
    const resolved: ResolvedProfile = {
      ...profile,
      mode: settings.mode ?? profile.mode,
      env: await revealAll('env', env),
    };
    if (settings.model) resolved.model = settings.model;
    for (const [name, server] of Object.entries(mcp ?? {})) {
      (resolved.mcp ??= {})[name] =
        'url' in server
          ? { url: server.url, headers: await revealAll(`mcp.${name}.headers`, server.headers) }
          : { command: server.command, env: await revealAll(`mcp.${name}.env`, server.env) };
    }
    if (provider) {
      const { apiKey, ...rest } = provider;
      resolved.provider = rest;
      if (apiKey) resolved.provider.apiKey = await this.reveal(profile.name, 'provider.apiKey', apiKey);
    }
    return resolved;
  }

  /** A prompt or a comment can hold a profile's secret, and is journalled before any turn has looked that up. */
  learnSecrets(profile: string): Promise<unknown> {
    // A wrong profile is reported when it is used.
    const learning = this.learned.get(profile) ?? this.resolve({ profile }).catch(() => undefined);
    this.learned.set(profile, learning);
    return learning;
  }

  private async reveal(profile: string, field: string, secret: Secret): Promise<string> {
    const value = 'env' in secret ? this.host.env[secret.env] : await this.source.secret(secret.secret);
    if (value) {
      this.redactor.add(value);
      return (secret.prefix ?? '') + value;
    }
    if ('env' in secret) {
      throw badProfile(profile, `"${field}" names the variable ${secret.env}, which the editor was started without`);
    }
    throw new FailureError({
      kind: 'bad-profile',
      message: `Profile "${profile}": "${field}" names the secret "${secret.secret}", which is not set. Store it with "Hitch: Set Secret".`,
      fixes: [{ action: 'set-secret', name: secret.secret }],
    });
  }

  private own(): Record<string, unknown> {
    const value = this.source.profiles();
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : {};
  }
}
