// The files that opencode needs in its private home, and those of the project that concern it.
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** Holds, as JSON, the variables to put back for the agent's commands. `null` unsets one. */
export const SHELL_ENV = 'HITCH_SHELL_ENV';

// Commands would inherit the private home, the provider's key and the password that answers approvals. And opencode
// asks only about lines in which it finds a program, so "> file" would empty a file unasked.
const PLUGIN = `// Written by Hitch, which overwrites any change.
export const Hitch = async () => {
  const asked = new Set();
  return {
    event: async ({ event: { type, properties } }) => {
      if (type === 'permission.asked' && properties.permission === 'bash') asked.add(properties.tool?.callID);
    },
    'shell.env': async ({ callID }, { env }) => {
      if (callID && !asked.delete(callID)) {
        throw new Error('Not run: the user can only be asked about a command line that names a program other than cd.');
      }
      for (const [name, value] of Object.entries(JSON.parse(process.env.${SHELL_ENV}))) env[name] = value ?? undefined;
      env.${SHELL_ENV} = undefined;
    },
  };
};
`;

const LOCKFILE = JSON.stringify({ packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } });

export const homePaths = (home: string) => ({
  plugin: path.join(home, 'hitch-plugin.mjs'),
  emptyRepository: path.join(home, 'empty.git'),
});

/** Atomic, because another window may be starting opencode from the same home. */
async function ensureFile(file: string, text: string): Promise<void> {
  if ((await readFile(file, 'utf8').catch(() => undefined)) !== text) await writeFileAtomic(file, text);
}

export async function prepareHome(home: string): Promise<void> {
  const { plugin, emptyRepository } = homePaths(home);
  const config = path.join(home, 'opencode');
  const folders = [
    path.join(config, 'node_modules'),
    path.join(emptyRepository, 'objects'),
    path.join(emptyRepository, 'refs'),
  ];
  await Promise.all(folders.map((folder) => mkdir(folder, { recursive: true })));
  await Promise.all([
    ensureFile(plugin, PLUGIN),
    // With any plugin, opencode first waits for npm to install this package: over a minute when offline.
    ensureFile(path.join(config, 'package-lock.json'), LOCKFILE),
    ensureFile(path.join(emptyRepository, 'HEAD'), 'ref: refs/heads/main\n'),
  ]);
}

/** The folder and its parents up to the root of its repository, or the folder alone outside one. */
function projectFolders(folder: string): string[] {
  const chain = [];
  for (let current = folder; ; current = path.dirname(current)) {
    chain.push(current);
    if (existsSync(path.join(current, '.git'))) return chain;
    if (path.dirname(current) === current) return [folder];
  }
}

/** What opencode would read by itself, were its project config not off. */
export function instructionFiles(folders: string[]): string[] {
  const files = folders.flatMap((folder) => {
    const chain = projectFolders(folder);
    const named = (name: string) => chain.map((each) => path.join(each, name)).filter((file) => existsSync(file));
    return ['AGENTS.md', 'CLAUDE.md'].map(named).find((found) => found.length > 0) ?? [];
  });
  return [...new Set(files)];
}

/** Where the project has plugins. opencode runs them even with its project config off, and has no switch for that. */
export async function projectPlugins(folder: string): Promise<string[]> {
  const found = [];
  for (const each of projectFolders(folder)) {
    const own = path.join(each, '.opencode');
    found.push(...['plugin', 'plugins'].map((name) => path.join(own, name)).filter((dir) => existsSync(dir)));
    for (const file of [each, own].flatMap((dir) =>
      ['json', 'jsonc'].map((type) => path.join(dir, `opencode.${type}`)),
    )) {
      if (/"plugins?"\s*:\s*\[\s*[^\s\]]/.test(await readFile(file, 'utf8').catch(() => ''))) found.push(file);
    }
  }
  return found;
}
