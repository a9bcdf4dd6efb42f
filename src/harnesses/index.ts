// The registry, and the one way in for code outside this folder.
import { stat } from 'node:fs/promises';
import { FailureError, failureOf } from '../core/failure';
import type { Log } from '../core/log';
import { badProfile, type ResolvedProfile } from '../core/profile';
import { findProgram } from '../runtime/discovery';
import { childEnv, expandHome, userHome } from '../runtime/environment';
import { ensureHome } from '../runtime/homes';
import { versionBelow } from '../runtime/version';
import { acp } from './acp';
import { claudeCode } from './claude-code';
import type { Connection, Harness, Launch, TerminalCommand } from './harness';
import { opencode } from './opencode';

export const HARNESSES: readonly Harness[] = [claudeCode, opencode, acp];

const START_TIMEOUT_MS = 60_000;

export interface Host {
  /** The folder that holds the harnesses' private homes. */
  homes: string;
  /** The extension host's environment. */
  env: Record<string, string>;
  log: Log;
}

type Installation = Pick<Launch, 'command' | 'home' | 'env'>;

export function harnessById(id: string): Harness | undefined {
  return HARNESSES.find((harness) => harness.id === id);
}

/** Starts no harness. False for one that has no program of its own. */
export async function isInstalled(harness: Harness, host: Host): Promise<boolean> {
  if (!harness.program) return false;
  const env = childEnv(host.env);
  return (await findProgram(harness.program.name, { env, cwd: userHome(env), log: host.log })).found;
}

/** Starts the profile's harness, up to where it can take a prompt. @throws FailureError */
export async function connect(
  host: Host,
  options: Pick<Launch, 'profile' | 'folders' | 'resume' | 'forkAt' | 'signal' | 'emit'>,
): Promise<Connection> {
  const { profile, folders } = options;
  const harness = harnessOf(profile);
  // A signal of its own, so that neither the timer nor the caller's signal reaches a connection that has started.
  const starting = new AbortController();
  const { signal } = starting;
  const giveUp = (message: string, kind: 'timeout' | 'crashed') =>
    starting.abort(new FailureError({ kind, message, fixes: [{ action: 'show-log' }] }));
  const cancel = () => giveUp(`The start of ${harness.name} was cancelled.`, 'crashed');
  const late = `${harness.name} was not ready after ${START_TIMEOUT_MS / 1000} s. Check that it starts in a terminal.`;
  const timer = setTimeout(() => giveUp(late, 'timeout'), START_TIMEOUT_MS);
  options.signal.addEventListener('abort', cancel);
  if (options.signal.aborted) cancel();

  try {
    await requireFolder(folders[0]);
    const installation = await locate(harness, host, profile, folders[0]);
    await requireVersion(harness, installation, host.log, signal);
    signal.throwIfAborted();
    const connection = await harness.connect({ ...options, ...installation, signal, log: host.log });
    if (signal.aborted) await connection.close();
    signal.throwIfAborted();
    return connection;
  } catch (error) {
    throw new FailureError(failureOf(signal.aborted ? signal.reason : error));
  } finally {
    clearTimeout(timer);
    options.signal.removeEventListener('abort', cancel);
  }
}

/** Undefined if the harness has no sign-in command. @throws FailureError if it is not installed. */
export async function signInCommand(host: Host, profile: ResolvedProfile): Promise<TerminalCommand | undefined> {
  const harness = harnessOf(profile);
  return harness.signIn?.(await locate(harness, host, profile, userHome(childEnv(host.env))));
}

function harnessOf(profile: ResolvedProfile): Harness {
  const harness = harnessById(profile.harness);
  if (!harness) throw badProfile(profile.name, `"harness" must be one of ${HARNESSES.map(({ id }) => id).join(', ')}`);
  return harness;
}

/** The system reports a missing working directory as a missing program. */
async function requireFolder(folder: string): Promise<void> {
  if ((await stat(folder).catch(() => undefined))?.isDirectory()) return;
  const message = `The folder ${folder} is no longer there. Restore it, or open another.`;
  throw new FailureError({ kind: 'crashed', message, fixes: [{ action: 'open-folder' }] });
}

async function locate(harness: Harness, host: Host, profile: ResolvedProfile, cwd: string): Promise<Installation> {
  const [program = harness.program?.name, ...args] = profile.command ?? [];
  if (!program) throw badProfile(profile.name, `the harness "${harness.id}" needs a "command" to run`);
  const result = await findProgram(program, { env: childEnv(host.env, profile.env), cwd, log: host.log });
  if (result.found) {
    const { file, env } = result;
    const home = await ensureHome(host.homes, harness.id);
    return { command: [file, ...args.map((arg) => expandHome(arg, env))], home, env };
  }
  const looked = `Hitch looked in: ${result.looked.join(', ')}`;
  throw new FailureError(
    profile.command
      ? {
          kind: 'not-installed',
          message: `Profile "${profile.name}" runs "${program}", which was not found or cannot be run. Install it, or correct "command". ${looked}`,
          fixes: [{ action: 'edit-profiles' }],
        }
      : {
          kind: 'not-installed',
          message: `${harness.name} was not found. Install it, or give the path of "${program}" as a profile's "command". ${looked}`,
          fixes: [{ action: 'install', harness: harness.id }, { action: 'edit-profiles' }],
        },
  );
}

async function requireVersion(harness: Harness, installation: Installation, log: Log, signal: AbortSignal) {
  if (!harness.program) return;
  const { name } = harness;
  const { minVersion } = harness.program;
  const [command, ...args] = installation.command;
  // Some CLIs create their config folders even for --version. The sign-in's variables point at the private home.
  const env = { ...installation.env, ...harness.signIn?.(installation).env };
  const version = await versionBelow(minVersion, { name, command, args, cwd: installation.home, env, log }, signal);
  if (!version) return;
  throw new FailureError({
    kind: 'too-old',
    message: `${name} ${version} at ${command} is too old; Hitch needs ${minVersion} or later.`,
    fixes: [{ action: 'update', harness: harness.id }, { action: 'edit-profiles' }],
  });
}
