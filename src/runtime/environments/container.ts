// A container of Docker or Podman, with only the options that both document.
import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import type { FarEnvironment } from '../../core/environment';
import { folderKey, outermost, realPath } from '../paths';
import { environmentFailure, findEngine, type Command, type Engine, type EngineOptions, type Mount } from './engine';

type Container = FarEnvironment & { kind: 'container' };

const ASK_MS = 10_000;
const HOME = '/home/hitch';

const inspected = z.tuple([
  z.object({
    State: z.object({ Running: z.boolean(), Paused: z.boolean().optional() }),
    Mounts: z.array(z.object({ Source: z.string().optional(), Destination: z.string() })).nullish(),
  }),
]);

/** Runs one short command of the engine. */
export async function askEngine([program, ...args]: Command, env: EngineOptions['env'], signal?: AbortSignal) {
  const options = {
    env,
    extendEnv: false,
    reject: false,
    timeout: ASK_MS,
    cancelSignal: signal,
    stdin: 'ignore',
  } as const;
  const { failed, timedOut, stdout, stderr, shortMessage } = await execa(program, args, options);
  signal?.throwIfAborted();
  const said = timedOut ? `it did not answer in ${ASK_MS / 1000} s` : stderr?.trim().split('\n')[0] || shortMessage;
  return { stdout, problem: failed ? said : undefined };
}

/** A client may be installed whose engine does not run. */
async function workingEngine({ engine }: Container, options: EngineOptions) {
  const problems: string[] = [];
  for (const name of engine ? [engine] : ['docker', 'podman']) {
    const program = await findEngine(name, options);
    const info = program && (await askEngine([program, 'info', '--format', '{{json .}}'], options.env, options.signal));
    const problem = !info ? 'was not found' : (info.problem ?? /"ServerErrors":\["(.*?)"/.exec(info.stdout)?.[1]);
    if (info && !problem) return { name, program, rootless: /"rootless":\s*true|name=rootless/.test(info.stdout) };
    problems.push(info ? `${name} does not work (${problem})` : `${name} ${problem}`);
  }
  throw environmentFailure(
    'not-installed',
    `The profile needs a container, but ${problems.join(', and ')}. Install or start one.`,
  );
}

/** A Windows path cannot be a container's. */
const inside = (path: string) =>
  process.platform === 'win32' ? `/${path.replace(':', '').replaceAll('\\', '/')}` : path;

/** Both read the option as a line of CSV. */
const mountOption = ({ here, there }: Mount) =>
  ['type=bind', `source=${here}`, `target=${there}`].map((field) => `"${field.replaceAll('"', '""')}"`).join(',');

export async function container(environment: Container, options: EngineOptions): Promise<Engine> {
  const {
    image,
    container: existing = '',
    memory = '4g',
    cpus = Math.min(2, availableParallelism()),
    network,
  } = environment;
  const { name: engine, program, rootless } = await workingEngine(environment, options);
  const ask = (...args: string[]) => askEngine([program, ...args], options.env, options.signal);

  if (!image) {
    const { stdout, problem } = await ask('container', 'inspect', existing);
    if (problem)
      throw environmentFailure(
        'environment',
        `${engine} has no container "${existing}". Start it, or correct "environment.container". (${problem})`,
      );
    const [{ State, Mounts }] = inspected.parse(JSON.parse(stdout));
    if (!State.Running || State.Paused) {
      throw environmentFailure('environment', `The container "${existing}" is not running. Start it, then try again.`);
    }
    return {
      shell: [program, 'exec', '-i', existing, '/bin/sh'],
      terminal: (command) => [program, 'exec', '-it', existing, ...command],
      mounts: (Mounts ?? []).flatMap(({ Source, Destination }) =>
        Source ? { here: realPath(Source), there: Destination } : [],
      ),
    };
  }

  // A pull could take minutes, and would run what the user has never looked at.
  if ((await ask('image', 'inspect', image)).problem) {
    throw environmentFailure(
      'not-installed',
      `${engine} has no image "${image}". Build it, or get it with "${engine} pull ${image}".`,
    );
  }
  // It holds the agents' logins and conversations, which must outlast the container.
  const home = join(options.storage, folderKey(image));
  await mkdir(home, { recursive: true, mode: 0o700 });
  const mounts = outermost(options.folders).map((here) => ({ here, there: inside(here) }));
  const name = `hitch-${randomBytes(6).toString('hex')}`;
  const run = [
    ...['run', '--rm', '--pull=never', '--label=hitch', '--cap-drop=ALL', '--security-opt=no-new-privileges'],
    // With SELinux the only other way to the folder is to relabel the user's files.
    '--security-opt=label=disable',
    ...[`--memory=${memory}`, `--cpus=${cpus}`, ...(network ? [`--network=${network}`] : [])],
    // A log would be a copy of the conversation.
    '--log-driver=none',
    // The root of a rootless container is the user.
    ...(process.getuid ? [`--user=${rootless ? '0:0' : `${process.getuid()}:${process.getgid?.()}`}`] : []),
    `--env=HOME=${HOME}`,
    ...[...mounts, { here: home, there: HOME }].map((mount) => `--mount=${mountOption(mount)}`),
  ];
  return {
    shell: [program, ...run, '-i', `--name=${name}`, '--entrypoint=/bin/sh', image],
    terminal: ([first = '', ...rest]) => [program, ...run, '-it', `--entrypoint=${first}`, image, ...rest],
    mounts,
    remove: [program, 'rm', '--force', ...(engine === 'podman' ? ['--time=0'] : []), name],
    pause: [program, 'pause', name],
    resume: [program, 'unpause', name],
  };
}
