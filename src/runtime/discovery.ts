// Finds a program, and a Node that it can run on.
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import satisfies from 'semver/functions/satisfies';
import which from 'which';
import type { Log } from '../core/log';
import { expandHome, userHome, type Env } from './environment';
import { launcherOf, type Launcher } from './launcher';
import { realPath } from './paths';
import { foldersOf, forgetShellFolders, loginShellFolders, usualFolders } from './search-path';
import { askVersion, cachedVersion, forgetVersions } from './version';

export interface Place {
  env: Env;
  cwd: string;
  log: Log;
}

export interface Found {
  file: string;
  /** The environment to run it in: its PATH also has what the program needs to start. */
  env: Env;
  launcher?: Launcher;
  /** No Node was found that its package accepts. */
  lacksNode?: boolean;
}

interface Search {
  all: Found[];
  /** The folders that were searched. */
  looked: string[];
}

/** For when something may have been installed or updated. */
export function forgetPrograms(): void {
  forgetShellFolders();
  forgetVersions();
}

const withPath = (env: Env, folders: string[]): Env => ({ ...env, PATH: [...new Set(folders)].join(delimiter) });

async function filesIn(folders: string[], name: string, env: Env): Promise<string[]> {
  const lookIn = (folder: string) => which(join(folder, name), { nothrow: true, pathExt: env.PATHEXT });
  return (await Promise.all([...new Set(folders)].map(lookIn))).filter((file) => file !== null);
}

/** In the order of the PATH, the login shell's PATH and the usual install folders. Links to one file count once. */
async function search(program: string, { env, cwd, log }: Place, wanted: 'first' | 'all'): Promise<Search> {
  const name = expandHome(program, env);
  if (basename(name) !== name) {
    const looked = [dirname(resolve(cwd, name))];
    return { all: (await filesIn(looked, basename(name), env)).map((file) => ({ file, env })), looked };
  }
  const path = foldersOf(env.PATH);
  const onPath = (await filesIn(path, name, env)).map((file) => ({ file, env }));
  if (wanted === 'first' && onPath.length > 0) return { all: onPath, looked: path };

  // With one at hand, a start does not wait for the shell a second time.
  const shell = await loginShellFolders(env, log, onPath.length > 0 ? Infinity : undefined);
  const elsewhere = [...shell, ...(await usualFolders(name, env))];
  // The editor's PATH has proved to be short, and the agent's own commands would miss the rest too.
  const others = (await filesIn(elsewhere, name, env)).map((file) => {
    return { file, env: withPath(env, [...path, ...shell, dirname(file)]) };
  });
  const copies = Map.groupBy([...onPath, ...others], ({ file }) => realPath(file));
  return {
    all: [...copies.values()].flatMap((same) => same.slice(0, 1)),
    looked: [...new Set([...path, ...elsewhere])],
  };
}

/** The Nodes that could run a script, the likeliest first. Later ones are looked for only if need be. */
async function* nodesFor({ file, env }: Found, place: Place): AsyncGenerator<string> {
  const beside = await filesIn([dirname(file)], 'node', env);
  const onPath = await filesIn(foldersOf(env.PATH), 'node', env);
  // Under nvm the Node beside a CLI is the one it was installed for; the one on the PATH may be far older.
  yield* foldersOf(place.env.PATH).includes(dirname(file)) ? [...onPath, ...beside] : [...beside, ...onPath];
  yield* (await search('node', place, 'all')).all.map((node) => node.file);
}

async function withNode(found: Found, place: Place): Promise<Found> {
  const launcher = await launcherOf(found.file);
  if (!launcher) return found;
  const { env } = found;
  const path = foldersOf(env.PATH);
  const [usual] = await filesIn(path, 'node', env);
  const using = (node?: string) => (node && node !== usual ? withPath(env, [dirname(node), ...path]) : env);
  let first: string | undefined;
  for await (const node of nodesFor(found, place)) {
    first ??= node;
    const ask = () => askVersion({ name: 'Node', command: node, args: [], cwd: userHome(env), env, log: place.log });
    const version = launcher.node && (await cachedVersion([node], ask));
    if (!launcher.node || (version && satisfies(version, launcher.node)))
      return { ...found, launcher, env: using(node) };
  }
  return { ...found, launcher, env: using(first), lacksNode: launcher.node !== undefined };
}

/** Runs nothing but the login shell. */
export async function hasProgram(program: string, place: Place): Promise<boolean> {
  return (await search(program, place, 'first')).all.length > 0;
}

/**
 * The first on the PATH, on the login shell's PATH, or in the usual install folders. A `program` with a folder in
 * it is looked for only there, relative to `cwd`. Runs nothing but the login shell and `node --version`.
 */
export async function findProgram(
  program: string,
  place: Place,
): Promise<({ found: true } & Found) | { found: false; looked: string[] }> {
  const { all, looked } = await search(program, place, 'first');
  return all[0] ? { found: true, ...(await withNode(all[0], place)) } : { found: false, looked };
}

/** Like `findProgram`, but gives every copy. */
export async function findPrograms(program: string, place: Place): Promise<Search> {
  const { all, looked } = await search(program, place, 'all');
  const ready = [];
  // One after another, so that each Node is asked once.
  for (const found of all) ready.push(await withNode(found, place));
  return { all: ready, looked };
}
