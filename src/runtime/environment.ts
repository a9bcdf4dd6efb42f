import { homedir } from 'node:os';

export type Env = Record<string, string>;

// ELECTRON_RUN_AS_NODE turns every Electron app that an agent starts into a bare Node, and the VSCODE_ variables
// make `code` take itself for an extension host. Git's password prompt needs those that start with VSCODE_GIT_.
const HOST_ONLY = /^(ELECTRON_(RUN_AS_NODE|NO_ASAR|NO_ATTACH_CONSOLE)$|VSCODE_(?!GIT_)|NODE_CHANNEL_|NODE_UNIQUE_ID$)/;

/** Windows ignores the case of a name, so "Path" and "PATH" must not both be set. */
const entriesOf = (env: Env) =>
  Object.entries(env).map(
    ([name, value]) => [process.platform === 'win32' ? name.toUpperCase() : name, value] as const,
  );

export const ownEnv = (): Env =>
  Object.fromEntries(Object.entries(process.env).filter((entry): entry is [string, string] => entry[1] !== undefined));

/** The extension host's environment without what belongs to the host itself, and with a profile's own on top. */
export function childEnv(host: Env, own: Env = {}): Env {
  return Object.fromEntries([...entriesOf(host).filter(([name]) => !HOST_ONLY.test(name)), ...entriesOf(own)]);
}

export const userHome = (env: Env): string => (process.platform === 'win32' ? env.USERPROFILE : env.HOME) ?? homedir();

/** Expands a leading `~`, as a shell would. */
export function expandHome(path: string, env: Env): string {
  const tilde = process.platform === 'win32' ? /^~(?=$|[\\/])/ : /^~(?=$|\/)/;
  return path.replace(tilde, () => userHome(env));
}
