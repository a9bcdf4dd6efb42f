// The registry, and the one way in for code outside this folder.
import { stat } from 'node:fs/promises';
import { farOf } from '../core/environment';
import { FailureError, failureOf } from '../core/failure';
import { forEphemeral } from '../core/log';
import { badProfile, type Profile, type ResolvedProfile } from '../core/profile';
import { hasProgram } from '../runtime/discovery';
import { childEnv, userHome } from '../runtime/environment';
import { ensureHome } from '../runtime/homes';
import { inScratchFolder } from '../runtime/scratch';
import { serverModels } from '../runtime/server-models';
import { within } from '../runtime/time';
import { acp } from './acp';
import { claudeCode } from './claude-code';
import { codex } from './codex';
import { requireHonoured, withPaths } from './exact';
import { askFar, connectFar, type Options } from './far/client';
import { gemini } from './gemini';
import { grok } from './grok';
import type { Connection, Harness, Installation, Launch, Login, Model, TerminalCommand } from './harness';
import { kimi } from './kimi';
import { locate, programOf, type Copy, type Host } from './locate';
import { opencode } from './opencode';
import { pi } from './pi';
import { withAddress } from './provider-failure';
import { sweepScratch } from './scratch';

export type { Copy, Host };
export type AgentSite = NonNullable<Options['site']>;

/** The first that is installed is the default, so a new one goes after the others. */
export const HARNESSES: readonly Harness[] = [claudeCode, opencode, codex, kimi, grok, pi, gemini, acp];

const START_TIMEOUT_MS = 60_000;

/** What a CLI says of one way to run it. */
export interface Report {
  login: Login;
  models: Model[];
}

export function harnessById(id: string): Harness | undefined {
  return HARNESSES.find((harness) => harness.id === id);
}

/** Starts no harness. False for one that has no program of its own. */
export async function isInstalled(harness: Harness, host: Host): Promise<boolean> {
  if (!harness.program) return false;
  const env = childEnv(host.env);
  return hasProgram(harness.program.name, { env, cwd: userHome(env), log: host.log });
}

/** The copy that this profile runs, or those without a `command`. @throws FailureError if it is missing or too old */
export async function installedCopy(
  harness: Harness,
  host: Host,
  profile?: ResolvedProfile,
  signal?: AbortSignal,
): Promise<Copy> {
  const far = profile && farOf(profile);
  if (far) return (await askFar<Copy>(host, far, 'copy', profile, signal)).answer;
  return locate(harness, host, profile ?? { name: harness.id, env: {} }, { cwd: userHome(childEnv(host.env)), signal });
}

/** What can be told without looking for anything. @throws FailureError that names the field and the harness */
export function checkProfile(profile: Profile): void {
  const harness = harnessOf(profile);
  requireHonoured(harness, profile);
  programOf(harness, profile);
}

/** Starts the profile's harness, up to where it can take a prompt. @throws FailureError */
export async function connect(host: Host, options: Options): Promise<Connection> {
  const { profile, folders } = options;
  const far = farOf(profile);
  if (far) return connectFar(host, far, options);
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

  void sweepScratch(host.log);
  try {
    requireHonoured(harness, profile);
    await requireFolder(folders[0]);
    const installation = await prepare(harness, host, profile, { cwd: folders[0], signal });
    signal.throwIfAborted();
    const emit: Launch['emit'] = (event) => options.emit(withAddress(event, profile));
    const log = options.ephemeral ? forEphemeral(host.log) : host.log;
    const connection = await harness.connect({ ...options, ...installation, emit, signal, log });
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

/** The files of these folders that would run although the profile has not asked for that. */
export async function unaskedFiles(profile: ResolvedProfile, folders: readonly string[]): Promise<string[]> {
  return profile.projectConfig ? [] : ((await harnessOf(profile).runsRegardless?.(folders)) ?? []);
}

/** Only what decides who is signed in and which models there are. With a provider, a CLI may need the model. */
function bare({ name, harness, command, mode, provider, model, home, account, env }: ResolvedProfile): ResolvedProfile {
  return { name, harness, command, mode, home, account, env, ...(provider && { provider, model }) };
}

/** The models of the profile's own server, which a CLI may know nothing of; else those that the CLI lists. */
export async function modelsOf(
  profile: ResolvedProfile,
  ofCli: Promise<Model[]>,
  signal: AbortSignal,
): Promise<Model[]> {
  const { apis } = harnessOf(profile).capabilities;
  const { baseUrl, apiKey, api = apis.length === 1 ? apis[0] : undefined } = profile.provider ?? {};
  // An environment has asked the server itself, where its address means something.
  if (!baseUrl || apis.length === 0 || farOf(profile)) return ofCli;
  const served = serverModels({ baseUrl, apiKey, api }, signal).catch(() => []);
  const [ids, known] = await Promise.all([served, ofCli.catch(() => [])]);
  if (ids.length === 0) return ofCli;
  return ids.map((id) => ({ id, label: id, efforts: known.find((model) => model.id === id)?.efforts }));
}

/** Starts the CLI in an empty folder, asks it, and ends it. Makes no model call. @throws FailureError */
export async function inspect(host: Host, profile: ResolvedProfile, signal: AbortSignal): Promise<Report> {
  const far = farOf(profile);
  if (far) return (await askFar<Report>(host, far, 'inspect', bare(profile), signal)).answer;
  return inScratchFolder(async (folder) => {
    let connection: Connection | undefined;
    const close = () => void connection?.close();
    signal.addEventListener('abort', close);
    try {
      const [file] = await unaskedFiles(bare(profile), [folder]);
      const message = `${harnessOf(profile).name} was not started, because it would run ${file}.`;
      if (file) throw new FailureError({ kind: 'untrusted', message });
      connection = await connect(host, { profile: bare(profile), folders: [folder], signal, emit: () => undefined });
      const answers = Promise.all([connection.login(), modelsOf(profile, connection.models(), signal)]);
      const report = await within(START_TIMEOUT_MS, answers);
      if (report) return { login: report[0], models: report[1] };
      throw new FailureError({ kind: 'timeout', message: `${harnessOf(profile).name} did not list its models.` });
    } catch (error) {
      if (failureOf(error).kind !== 'signed-out') throw error;
      return { login: { state: 'signed-out' }, models: [] };
    } finally {
      signal.removeEventListener('abort', close);
      await connection?.close();
    }
  });
}

/** Undefined if the harness has no sign-in command. @throws FailureError if it is not installed. */
export async function signInCommand(host: Host, profile: ResolvedProfile): Promise<TerminalCommand | undefined> {
  const [harness, far] = [harnessOf(profile), farOf(profile)];
  if (far) {
    const { link, answer } = await askFar<TerminalCommand | undefined>(host, far, 'signIn', bare(profile));
    const variables = Object.entries(answer?.env ?? {}).map(([name, value]) => `${name}=${value}`);
    return (
      answer && { ...answer, command: link.engine.terminal(['env', ...variables, ...answer.command]), env: link.env }
    );
  }
  return harness.signIn?.(await prepare(harness, host, bare(profile), { cwd: userHome(childEnv(host.env)) }));
}

function harnessOf(profile: Pick<Profile, 'name' | 'harness'>): Harness {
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

async function prepare(
  harness: Harness,
  host: Host,
  profile: ResolvedProfile,
  where: { cwd: string; signal?: AbortSignal },
): Promise<Installation> {
  const { command, env } = await locate(harness, host, profile, where);
  const home = await ensureHome(host.homes, harness.id, profile.account);
  return { profile: await withPaths(profile, { env, cwd: where.cwd, log: host.log }), command, home, env };
}
