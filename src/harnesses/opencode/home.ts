// The files that opencode needs in its private home.
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { ensureFile } from '../generated';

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
