// Real CLIs, installed and signed in as users have them.
import { mkdir, readdir, readFile, realpath, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { signInCommand } from '../../src/harnesses';
import { isInside } from '../../src/runtime/paths';
import { family, survivors } from '../support/processes.mjs';
import { pinnedCommand } from '../support/sandbox.mjs';
import { createBench } from './bench.mjs';
import { DRIVERS } from './drivers/index.mjs';
import { COMPLETED, startLongCommand } from './scenarios/steps.mjs';

const { codex } = DRIVERS;
const windows = process.platform === 'win32';
const LAUNCHER = path.join(pinnedCommand('codex')[0], '../../@openai/codex/bin/codex.js');

it.runIf(!windows)('runs a CLI and a Node from nvm, in an editor that was started from the desktop', async () => {
  const bench = await createBench(codex);
  const bin = path.join(bench.sandbox.home, '.nvm/versions/node', process.version, 'bin');
  await mkdir(bin, { recursive: true });
  // Under a name of its own, or a newer Codex that the developer has installed would be taken.
  await symlink(LAUNCHER, path.join(bin, 'codex-from-nvm'));
  await symlink(process.execPath, path.join(bin, 'node'));
  bench.host.env.PATH = '/usr/bin:/bin';
  bench.model.script('which one', [{ tool: codex.tools.shell('command -v node') }]);

  const { end, tools } = await (await bench.start({ command: ['codex-from-nvm'] })).turn('which one');
  expect(end).toEqual(COMPLETED);
  expect(tools[0].output).toContain(path.join(bin, 'node'));
});

it('starts codex.cmd from a path with spaces, and ends its whole tree', async () => {
  const bench = await createBench(codex);
  const shim = path.join(bench.sandbox.root, 'Program Files (x86)', 'npm & co', 'codex.cmd');
  await mkdir(path.dirname(shim), { recursive: true });
  // Like cmd.exe, this shell stays between Hitch and the CLI, and passes on no signal.
  const script = windows ? `@node "${LAUNCHER}" %*\r\n` : `#!/bin/sh\nnode "${LAUNCHER}" "$@"\nexit $?\n`;
  await writeFile(shim, script, { mode: 0o755 });
  const agent = await bench.start({ command: [shim] });
  const { pid } = await startLongCommand(bench, agent, codex);
  const pids = family(agent.pid);
  expect(pids).toContain(pid);

  await agent.connection.close();
  expect(survivors(pids)).toEqual([]);
});

/** Where each CLI keeps its login below the user's home, and the variable that says so to its driver. */
const LOGINS = {
  'claude-code': ['.claude', '.credentials.json', 'CLAUDE_CONFIG_DIR'],
  opencode: ['.local/share', 'opencode/auth.json', 'XDG_DATA_HOME'],
  codex: ['.codex', 'auth.json', 'CODEX_HOME'],
  kimi: ['.kimi-code', 'credentials', 'KIMI_CODE_HOME'],
  grok: ['.grok', 'auth.json', 'GROK_HOME'],
  pi: ['.pi/agent', 'auth.json', 'PI_CODING_AGENT_DIR'],
  gemini: ['', '.gemini/gemini-credentials.json', 'GEMINI_CLI_HOME'],
};

async function entriesIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => !entry.isDirectory()).map((entry) => path.join(entry.parentPath, entry.name));
}

it.each(Object.keys(DRIVERS))("%s: the user's login is neither copied nor linked into a private home", async (id) => {
  const bench = await createBench(DRIVERS[id]);
  const { root, home } = bench.sandbox;
  const [below, name, variable] = LOGINS[id];
  const [folder, login] = [path.join(home, below), path.join(home, below, name)];
  const byLogin = { provider: undefined, model: undefined };
  const { command, env } = await signInCommand(bench.host, { ...bench.profile, ...byLogin, home: 'user' });
  await mkdir(folder, { recursive: true });
  await DRIVERS[id].signIn({ command, env: { ...env, [variable]: folder } });
  const files = (await entriesIn(home)).filter((file) => isInside(login, file));
  expect(files).toHaveLength(1);
  const secret = await readFile(files[0], 'latin1');
  // Gemini CLI encrypts its file.
  const token = /dummy-[\w-]+/.exec(secret)?.[0] ?? secret;

  await signInCommand(bench.host, { ...bench.profile, ...byLogin, account: 'work' });
  await bench.start(byLogin).then(
    ({ connection }) => connection.close(),
    ({ failure }) => expect(failure.kind).toBe('signed-out'),
  );

  const holders = [];
  for (const file of await entriesIn(root)) {
    const [target, bytes] = await Promise.all([realpath(file), readFile(file, 'latin1')].map((p) => p.catch(() => '')));
    if (bytes.includes(token) || (target && isInside(target, files[0]))) holders.push(file);
  }
  expect(holders).toEqual(files);
});
