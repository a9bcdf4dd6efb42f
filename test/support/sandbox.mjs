// Where a harness under test lives: a temporary home and workspace, and an environment built from nothing, so that
// it never sees the developer's keys or logins.
import { spawnSync } from 'node:child_process';
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { networkInterfaces, tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** `npm run test:latest` names a folder with newer ones. */
const CLIS = path.join(process.env.HITCH_CLIS ?? fileURLToPath(new URL('../clis', import.meta.url)), 'node_modules');

/** The value of HITCH_TEST_KEY, which the scripted model reports as a request's `key`. */
export const TEST_KEY = 'dummy-key-for-tests';

function systemFolders() {
  if (process.platform !== 'win32') return ['/usr/bin', '/bin', '/usr/sbin', '/sbin'];
  const system = path.join(process.env.SystemRoot, 'System32');
  const git = path.join(process.env.ProgramFiles, 'Git', 'cmd');
  return [system, path.join(system, 'WindowsPowerShell', 'v1.0'), git];
}

/** An environment with `home` as the home folder, and only the pinned CLIs, this Node and system tools on the PATH. */
export function cleanEnv(home) {
  const { SystemRoot, ComSpec, PATHEXT, TEMP, TMP } = process.env;
  return {
    HOME: home,
    PATH: [path.join(CLIS, '.bin'), path.dirname(process.execPath), ...systemFolders()].join(path.delimiter),
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    ...(process.platform === 'win32' && {
      ...{ SystemRoot, ComSpec, PATHEXT, TEMP, TMP },
      USERPROFILE: home,
      APPDATA: path.join(home, 'AppData', 'Roaming'),
      LOCALAPPDATA: path.join(home, 'AppData', 'Local'),
    }),
    HITCH_TEST_KEY: TEST_KEY,
    DO_NOT_TRACK: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    GEMINI_TELEMETRY_ENABLED: 'false',
    PI_OFFLINE: '1',
    KIMI_DISABLE_TELEMETRY: '1',
    // opencode installs a package into each config folder that lacks it.
    npm_config_offline: 'true',
    // For the CLIs that run on Bun: a short life does not repay its optimising compiler or an early collection.
    BUN_JSC_useDFGJIT: '0',
    BUN_JSC_largeHeapSize: '268435456',
    BUN_JSC_smallHeapSize: '268435456',
    // The CLIs that run on Node spend much of their start on compiling themselves.
    NODE_COMPILE_CACHE: path.join(CLIS, '.cache', 'node'),
  };
}

function requireLoopbackOnly() {
  if (process.platform !== 'linux') return;
  const outer = Object.entries(networkInterfaces()).find(([, addresses]) => addresses.some((each) => !each.internal));
  if (!outer) return;
  const flags = ['-n', '-rn'].find((each) => spawnSync('unshare', [each, 'true'], { stdio: 'ignore' }).status === 0);
  if (!flags) return;
  throw new Error(
    `A harness under test could reach the network through ${outer[0]}. Use "npm test", or run the command as: ` +
      `unshare ${flags} sh -c 'ip link set lo up && <command>'`,
  );
}

export async function createSandbox() {
  requireLoopbackOnly();
  const root = await realpath(await mkdtemp(path.join(tmpdir(), 'hitch-')));
  const [home, workspace, temp] = ['home', 'workspace', 'tmp'].map((name) => path.join(root, name));
  await Promise.all([home, workspace, temp].map((folder) => mkdir(folder)));
  return {
    root,
    home,
    workspace,
    env: { ...cleanEnv(home), TMPDIR: temp },
    dispose: () => rm(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}

/** Each known harness's program, the path of the scripted model that it takes, and the model to ask for. */
const SETUPS = {
  'claude-code': { program: 'claude', route: '' },
  opencode: { program: 'opencode', route: '/v1', model: 'scripted' },
  codex: { program: 'codex', route: '/v1' },
  kimi: { program: 'kimi', route: '/v1', model: 'scripted' },
  grok: { program: 'grok', route: '/v1' },
  pi: { program: 'pi', route: '/v1', model: 'scripted' },
  // Its default, "auto", first asks a small model which one to use.
  gemini: { program: 'gemini', route: '', model: 'gemini-2.5-pro' },
};

/** By its path, or Hitch would take a newer one that the developer has installed. */
export const pinnedCommand = (harness) => SETUPS[harness] && [path.join(CLIS, '.bin', SETUPS[harness].program)];

/** A profile, as written in the settings, in which the real CLI talks to the scripted model. */
export function profileFor(harness, modelUrl, apiKey = { env: 'HITCH_TEST_KEY' }) {
  const { route, model } = SETUPS[harness];
  const provider = { baseUrl: modelUrl + route, apiKey };
  return { harness, command: pinnedCommand(harness), ...(model && { model }), provider };
}
