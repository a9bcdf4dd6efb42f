// Which copy of a harness a profile runs: the newest that is recent enough, unless its `command` says otherwise.
import { basename, extname } from 'node:path';
import lt from 'semver/functions/lt';
import rcompare from 'semver/functions/rcompare';
import valid from 'semver/functions/valid';
import { FailureError } from '../core/failure';
import type { Log } from '../core/log';
import { badProfile, type ResolvedProfile } from '../core/profile';
import { findProgram, findPrograms, forgetPrograms, type Found, type Place } from '../runtime/discovery';
import { childEnv, expandHome, type Env } from '../runtime/environment';
import type { Links } from '../runtime/environments/links';
import { ensureHome } from '../runtime/homes';
import { inScratchFolder } from '../runtime/scratch';
import { askVersion, cachedVersion } from '../runtime/version';
import type { Harness, Installation, Program } from './harness';

export interface Host {
  /** The folder that holds the harnesses' private homes. */
  homes: string;
  /** The extension host's environment. */
  env: Record<string, string>;
  log: Log;
  links: Links;
}

export interface Copy extends Pick<Installation, 'command' | 'env'> {
  version?: string;
}

type Candidate = Copy & Omit<Found, 'env'>;
type Wanted = Pick<ResolvedProfile, 'name' | 'command' | 'env'>;

const HOME_VARIABLES = /^(XDG_\w+_HOME|APPDATA|LOCALAPPDATA)$/;

/** @throws FailureError */
export function programOf(harness: Harness, { name, command }: Pick<Wanted, 'name' | 'command'>): string {
  const program = command?.[0] ?? harness.program?.name;
  if (!program) throw badProfile(name, `the harness "${harness.id}" needs a "command" to run`);
  return program;
}

/** Some CLIs create their config folders even for --version, so it runs in a home that is thrown away. */
async function versionOf(harness: Harness, host: Host, copy: Candidate, signal?: AbortSignal) {
  const { command, file, launcher } = copy;
  const ask = (home: string, base: Env) => {
    const profile: ResolvedProfile = { name: harness.id, harness: harness.id, mode: 'ask', env: {} };
    const env = { ...base, ...harness.signIn?.({ profile, command, home, env: base }).env };
    return askVersion(
      { name: harness.name, command: file, args: command.slice(1), cwd: home, env, log: host.log },
      signal,
    );
  };
  const askApart = (folder: string) => {
    const kept = Object.entries(copy.env).filter(([name]) => !HOME_VARIABLES.test(name));
    return ask(folder, { ...Object.fromEntries(kept), HOME: folder, USERPROFILE: folder });
  };
  const isItself = basename(file, extname(file)) === harness.program?.name;
  const stated = isItself && valid(launcher?.version);
  if (stated) return stated;
  return cachedVersion(command, async () => {
    const version = isItself ? await inScratchFolder(askApart) : undefined;
    // A wrapper or a version manager's shim needs the real home to find the program.
    return version ?? ask(await ensureHome(host.homes, harness.id), copy.env);
  });
}

function notFound(harness: Harness, profile: Wanted, looked: string[]): FailureError {
  const program = programOf(harness, profile);
  const where = `Hitch looked in: ${looked.join(', ')}`;
  return new FailureError(
    profile.command
      ? {
          kind: 'not-installed',
          message: `Profile "${profile.name}" runs "${program}", which was not found or cannot be run. Install it, or correct "command". ${where}`,
          fixes: [{ action: 'edit-profiles' }],
        }
      : {
          kind: 'not-installed',
          message: `${harness.name} was not found. Install it, or give the path of "${program}" as a profile's "command". ${where}`,
          fixes: [{ action: 'install', harness: harness.id }, { action: 'edit-profiles' }],
        },
  );
}

/** @throws FailureError that names the newest, if none will do */
function newestOf({ id, name }: Harness, { minVersion }: Program, first: Candidate, all: Candidate[]): Copy {
  const ranked = all.toSorted((a, b) => rcompare(a.version ?? '0.0.0', b.version ?? '0.0.0'));
  const isRecent = ({ version }: Copy) => version !== undefined && !lt(version, minVersion);
  const best = ranked.find((copy) => isRecent(copy) && !copy.lacksNode);
  if (best) return best;
  // What a terminal would run gets the benefit of the doubt: if it is broken, the real start says how.
  if (!first.version && !first.lacksNode) return first;

  // The user will now update something, perhaps behind a wrapper whose own file stays the same.
  forgetPrograms();
  const [newest = first] = ranked;
  const copy = `${[name, newest.version].filter(Boolean).join(' ')} at ${newest.file}`;
  const message =
    newest.version && !isRecent(newest)
      ? `${copy} is too old; Hitch needs ${minVersion} or later.`
      : `${copy} needs Node ${newest.launcher?.node}, and no such Node was found. Install one, or update ${name}.`;
  throw new FailureError({
    kind: 'too-old',
    message,
    fixes: [{ action: 'update', harness: id }, { action: 'edit-profiles' }],
  });
}

async function copiesOf(harness: Harness, program: string, place: Place) {
  if (program === harness.program?.name) return findPrograms(program, place);
  const result = await findProgram(program, place);
  return result.found ? { all: [result], looked: [] } : { all: [], looked: result.looked };
}

/** @throws FailureError if it is missing or too old */
export async function locate(
  harness: Harness,
  host: Host,
  profile: Wanted,
  { cwd, signal }: { cwd: string; signal?: AbortSignal },
): Promise<Copy> {
  const place = { env: childEnv(host.env, profile.env), cwd, log: host.log };
  const { all, looked } = await copiesOf(harness, programOf(harness, profile), place);
  const args = (profile.command ?? []).slice(1).map((arg) => expandHome(arg, place.env));
  const candidates = await Promise.all(
    all.map(async (found) => {
      const copy: Candidate = { ...found, command: [found.file, ...args] };
      return harness.program ? { ...copy, version: await versionOf(harness, host, copy, signal) } : copy;
    }),
  );
  const [first] = candidates;
  if (!first) throw notFound(harness, profile, looked);
  const { command, env, version } = harness.program ? newestOf(harness, harness.program, first, candidates) : first;
  return { command, env, version };
}
