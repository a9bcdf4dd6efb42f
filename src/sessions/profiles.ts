// The user's profiles and the built-in ones. A wrong profile fails alone.
import { FailureError, failureOf, type Failure } from '../core/failure';
import type { Settings } from '../core/journal';
import { badProfile, parseProfile, type Profile, type ResolvedProfile, type Secret } from '../core/profile';
import type { Redactor } from '../core/redact';
import { checkProfile, HARNESSES, harnessById, isInstalled, type Host as HarnessHost } from '../harnesses';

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

/** `harness` is given for a wrong profile too, if that much of it is right. */
export type ProfileChoice = { name: string; harness?: string } & (
  { profile: Profile; problem?: undefined } | { problem: Failure }
);

const HARNESS_IDS = HARNESSES.map(({ id }) => id);
const KNOWN = HARNESSES.filter(({ program }) => program);

export const NO_AGENT: Failure = {
  kind: 'not-installed',
  message: "No coding agent was found. Install one, or add a profile that names your agent's command.",
  fixes: [{ action: 'edit-profiles' }],
};

/** Whether "Use My Existing Setup" is a way for this profile to be signed in. */
export const couldUseExistingSetup = ({ harness, home, account, provider }: Profile): boolean =>
  Boolean(harnessById(harness)?.program) && home !== 'user' && !account && !provider;

export const couldUsePrivateHome = ({ harness, home }: Profile): boolean =>
  Boolean(harnessById(harness)?.program) && home === 'user';

function secretsOf(choice: ProfileChoice): Secret[] {
  if (choice.problem) return [];
  const { provider, env, mcp = {} } = choice.profile;
  const groups = [env, ...Object.values(mcp).map((server) => ('url' in server ? server.headers : server.env))];
  const values = [provider?.apiKey, ...groups.flatMap((group) => Object.values(group ?? {}))];
  return values.filter((value) => typeof value === 'object');
}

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

  /** @throws FailureError if it is wrong, or asks for what its harness lacks */
  static parse(name: string, written: unknown): Profile {
    const profile = parseProfile(name, written, HARNESS_IDS);
    checkProfile(profile);
    return profile;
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

  /** Like `list`, but a missing secret is a problem too. */
  checked(agents: KnownAgent[]): Promise<ProfileChoice[]> {
    const check = (choice: ProfileChoice) =>
      this.resolve({ profile: choice.name }).then(
        () => choice,
        (error: unknown) => ({ name: choice.name, harness: choice.harness, problem: failureOf(error) }),
      );
    return Promise.all(this.list(agents).map(check));
  }

  /** Looks for agents only if the settings do not decide it. */
  async defaultName(): Promise<string | undefined> {
    return this.source.defaultProfile() || (Object.keys(this.own())[0] ?? this.list(await this.agents())[0]?.name);
  }

  choice(name: string): ProfileChoice {
    try {
      const profile = this.get(name);
      return { name, harness: profile.harness, profile };
    } catch (error) {
      const written = this.own()[name] as { harness?: unknown } | null | undefined;
      return { name, harness: HARNESS_IDS.find((id) => id === written?.harness), problem: failureOf(error) };
    }
  }

  /** @throws FailureError */
  get(name: string): Profile {
    const own = this.own();
    const names = [...new Set([...Object.keys(own), ...KNOWN.map(({ id }) => id)])];
    if (!names.includes(name)) {
      throw new FailureError({
        kind: 'bad-profile',
        message: `There is no profile "${name}". Choose one of ${names.join(', ')}, or add it to the setting hitch.profiles.`,
        fixes: [{ action: 'edit-profiles' }],
      });
    }
    const profile = Profiles.parse(name, Object.hasOwn(own, name) ? own[name] : { harness: name });
    // Found out at the limit, a wrong name would cost the user their way on.
    const unknown = profile.fallback?.find((other) => !names.includes(other));
    if (unknown === undefined) return profile;
    const others = names.filter((other) => other !== name).join(', ');
    throw badProfile(name, `"fallback" names "${unknown}", which is no profile. There are ${others}`);
  }

  /** The profile with the session's choices applied and its secrets looked up. @throws FailureError */
  async resolve(settings: Settings): Promise<ResolvedProfile> {
    const { mode, model, effort, ...profile } = this.get(settings.profile);
    const chosen = { mode: settings.mode ?? mode, model: settings.model ?? model, effort: settings.effort ?? effort };
    return this.revealed({ ...profile, ...chosen });
  }

  /** Without its MCP servers, whose secrets a sign-in does not need. @throws FailureError */
  async resolveAccount(name: string): Promise<ResolvedProfile> {
    return this.revealed({ ...this.get(name), mcp: undefined });
  }

  /** A prompt or a comment can hold a profile's secret, and is journalled before any turn has looked that up. */
  learnSecrets(profile: string): Promise<unknown> {
    const key = JSON.stringify([profile, this.own()[profile]]);
    // A wrong profile and a missing secret are reported when they are used.
    const learn = () => Promise.allSettled(secretsOf(this.choice(profile)).map((secret) => this.lookUp(secret)));
    const learning = this.learned.get(key) ?? learn();
    this.learned.set(key, learning);
    return learning;
  }

  /** The names in secret storage that profiles mention, each with those profiles. */
  secretNames(): Map<string, string[]> {
    const users = new Map<string, string[]>();
    for (const choice of this.list([])) {
      const names = secretsOf(choice).flatMap((secret) => ('secret' in secret ? secret.secret : []));
      for (const name of new Set(names)) users.set(name, [...(users.get(name) ?? []), choice.name]);
    }
    return users;
  }

  /** A user who is signed out in the private home may well be signed in outside it. */
  withWaysIn(failure: Failure, name: string): Failure {
    const { fixes = [] } = failure;
    const at = fixes.findIndex(({ action }) => action === 'sign-in');
    const choice = this.choice(name);
    if (at < 0 || choice.problem || !couldUseExistingSetup(choice.profile)) return failure;
    return { ...failure, fixes: fixes.toSpliced(at + 1, 0, { action: 'use-existing-setup', profile: name }) };
  }

  private async revealed({ provider, env, mcp, ...profile }: Profile): Promise<ResolvedProfile> {
    const revealAll = async (field: string, values: Record<string, string | Secret> = {}) => {
      const revealed: Record<string, string> = {};
      for (const [name, value] of Object.entries(values)) {
        revealed[name] = typeof value === 'string' ? value : await this.reveal(profile.name, `${field}.${name}`, value);
      }
      return revealed;
    };
    const resolved: ResolvedProfile = { ...profile, env: await revealAll('env', env) };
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

  /** The value is masked everywhere from now on. */
  async lookUp(secret: Secret): Promise<string | undefined> {
    const value = 'env' in secret ? this.host.env[secret.env] : await this.source.secret(secret.secret);
    if (value) this.redactor.add(value);
    return value;
  }

  private async reveal(profile: string, field: string, secret: Secret): Promise<string> {
    const value = await this.lookUp(secret);
    if (value) return (secret.prefix ?? '') + value;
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
