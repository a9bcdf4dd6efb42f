// Looks afresh at each CLI and account, for a diagnosis. It runs programs, so it is for trusted workspaces only.
import { farOf } from '../core/environment';
import { failureOf } from '../core/failure';
import { limited } from '../core/serial';
import { HARNESSES, harnessById, inspect, installedCopy, type Host } from '../harnesses';
import type { Harness } from '../harnesses/harness';
import { findPrograms, forgetPrograms } from '../runtime/discovery';
import { childEnv, userHome } from '../runtime/environment';
import { inScratchFolder } from '../runtime/scratch';
import { askVersion } from '../runtime/version';
import { accountsOf, type Account } from './accounts';
import type { SessionHost } from './host';
import type { KnownAgent, ProfileChoice } from './profiles';

/** A harness takes up to half a gigabyte, and seconds of a core to start. */
const AT_A_TIME = 2;

export interface CliFinding extends KnownAgent {
  /** The copy that runs, or why none does. */
  verdict: string;
  copies: string[];
  looked: string[];
}

export interface Survey {
  git: string;
  clis: CliFinding[];
  profiles: ProfileChoice[];
  accounts: { account: Account; facts: string[] }[];
}

const describeCopy = (file: string, version = 'unknown version') => `${version} at ${file}`;

function describeError(error: unknown): string {
  const { kind, message } = failureOf(error);
  return `${kind}: ${message}`;
}

/** One answer that fails, or that the user does not wait for, leaves the others in the report. */
async function attempt(signal: AbortSignal, ask: () => Promise<string>): Promise<string> {
  const skipped = Promise.withResolvers<string>();
  const skip = () => skipped.resolve('not checked: cancelled');
  signal.addEventListener('abort', skip);
  if (signal.aborted) skip();
  try {
    return await (signal.aborted ? skipped.promise : Promise.race([skipped.promise, ask().catch(describeError)]));
  } finally {
    signal.removeEventListener('abort', skip);
  }
}

async function findCli(harness: Harness, program: string, host: Host, signal: AbortSignal): Promise<CliFinding> {
  const env = childEnv(host.env);
  let [copies, looked]: [string[], string[]] = [[], []];
  const verdict = await attempt(signal, async () => {
    const search = await findPrograms(program, { env, cwd: userHome(env), log: host.log });
    [copies, looked] = [search.all.map(({ file }) => file), search.looked];
    if (copies.length === 0) return 'not installed';
    const { command, version } = await installedCopy(harness, host, undefined, signal);
    return describeCopy(command[0], version);
  });
  return { harness: harness.id, name: harness.name, installed: copies.length > 0, verdict, copies, looked };
}

async function askAccount({ profiles: [first] }: Account, host: SessionHost, signal: AbortSignal): Promise<string[]> {
  const { profiles, harnesses } = host;
  const harness = harnessById(first.harness);
  const login = async () => {
    // Asking would send the key to the provider.
    if (first.provider) return first.provider.apiKey ? "uses the profile's key, not tried" : 'uses no key';
    const { login, models } = await inspect(harnesses, await profiles.resolveAccount(first.name), signal);
    return [login.state, login.payer, login.detail, `models: ${models.length}`].filter(Boolean).join(', ');
  };
  const facts = [await attempt(signal, login)];
  if (!harness || !(first.command ?? farOf(first))) return facts;
  const program = await attempt(signal, async () => {
    const copy = await installedCopy(harness, harnesses, await profiles.resolveAccount(first.name), signal);
    return `runs ${describeCopy(copy.command[0], copy.version)}`;
  });
  return [...new Set([...facts, program])];
}

async function findGit({ folders, log, harnesses }: SessionHost, signal: AbortSignal): Promise<string> {
  const command = await folders.git.locate();
  const ask = (cwd: string) =>
    askVersion({ name: 'Git', command, args: [], cwd, env: childEnv(harnesses.env), log }, signal);
  return describeCopy(command, await inScratchFolder(ask));
}

/** Makes no model call. The signal ends what runs, and leaves the rest unchecked. */
export async function survey(given: SessionHost, signal: AbortSignal): Promise<Survey> {
  // These messages would push out the ones that the user wants to show.
  const host = { ...given, harnesses: { ...given.harnesses, log: { ...given.harnesses.log, wire: undefined } } };
  const inTurn = limited(AT_A_TIME);
  forgetPrograms();
  const git = await attempt(signal, () => findGit(host, signal));
  const clis = await Promise.all(
    HARNESSES.flatMap((harness) => {
      const { program } = harness;
      return program ? inTurn(() => findCli(harness, program.name, host.harnesses, signal)) : [];
    }),
  );
  const profiles = await host.profiles.checked(clis);
  const accounts = await Promise.all(
    accountsOf(profiles).map((account) =>
      inTurn(async () => ({ account, facts: await askAccount(account, host, signal) })),
    ),
  );
  return { git, clis, profiles, accounts };
}
