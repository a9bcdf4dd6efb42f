// What the demo opens: a copy of the sample, user settings with the demo's profile, and the editor's variables.
import { cp, mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { onPath, ROOT, SetupError } from '../scripts/lib/process.mjs';

const PROFILE = 'Demo (scripted model)';
const KEY_VARIABLE = 'HITCH_DEMO_KEY';

/** Copies the sample to `folder` and commits it there. */
export async function copySample(folder) {
  if (!onPath('git')) throw new SetupError('git is not on PATH. Install it: Hitch needs it to track changes.');
  await cp(join(ROOT, 'demo/sample'), folder, { recursive: true });
  // The user's git config may ask for signatures or hooks, or have no name in it.
  const env = { GIT_CONFIG_GLOBAL: join(folder, 'no-such-config'), GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => execa('git', args, { cwd: folder, env });
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=Hitch demo', '-c', 'user.email=demo@example.invalid', 'commit', '-m', 'Add the cart');
}

/** `home` takes the place of every folder in which opencode would find or leave the user's data. */
export async function demoSettings({ opencode, modelUrl, home }) {
  await mkdir(home, { recursive: true });
  return {
    'workbench.startupEditor': 'readme',
    'security.workspace.trust.enabled': false,
    'hitch.defaultProfile': PROFILE,
    'hitch.profiles': {
      [PROFILE]: {
        harness: 'opencode',
        command: [opencode],
        model: 'scripted',
        provider: { baseUrl: `${modelUrl}/v1`, apiKey: { env: KEY_VARIABLE } },
        mode: 'ask',
        env: {
          HOME: home,
          USERPROFILE: home,
          XDG_DATA_HOME: join(home, 'data'),
          XDG_STATE_HOME: join(home, 'state'),
          XDG_CACHE_HOME: join(home, 'cache'),
          OPENCODE_DISABLE_MODELS_FETCH: '1',
          OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
        },
      },
    },
  };
}

/** The user's own variables, less what npm and our scripts added, so that their agents behave as they always do. */
export function demoEnvironment() {
  const ours = /[\\/]node_modules[\\/](\.bin|node[\\/]bin|.*node-gyp-bin)$/;
  const withoutOurs = (path) => path.split(delimiter).filter((folder) => !ours.test(folder));
  const variables = Object.entries(process.env)
    // code-server would let PORT and the two passwords overrule what it is told.
    .filter(([name]) => !/^(npm_.*|INIT_CWD|NODE|PORT|(HASHED_)?PASSWORD|CODE_SERVER_.*|VSCODE_.*)$/.test(name))
    .map(([name, value]) => [name, name.toUpperCase() === 'PATH' ? withoutOurs(value).join(delimiter) : value]);
  return {
    ...Object.fromEntries(variables),
    VSCODE_CLI: '1', // as when VS Code is started from a terminal: it keeps these and asks no login shell
    [KEY_VARIABLE]: 'not-a-real-key',
  };
}
