import { existsSync, realpathSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readJson } from '../lib/npm.mjs';
import { isProgram, onPath, runOrThrow, SetupError, WINDOWS } from '../lib/process.mjs';
import {
  CACHE,
  fetchFromFirst,
  fetchInto,
  installFromCondaForge,
  isFetched,
  override,
  requireReachable,
} from './sources.mjs';

// Pinned, because the tests rely on the workbench's markup and on its automation hooks.
const VERSION = '4.114.0';
const FOLDER = join(CACHE, `code-server-${VERSION}`);
const ENTRY = 'out/node/entry.js';

/** Where each kind of install keeps the application and its Node, from the folder above the launcher. */
const LAYOUTS = [
  { app: '.', node: 'lib/node' }, // release archive
  { app: 'share/code-server', node: 'bin/node' }, // conda
  { app: 'lib/code-server', node: 'lib/code-server/lib/node' }, // deb, rpm
  { app: 'libexec' }, // Homebrew
  { app: '..' }, // npm, whose launcher is the entry file itself
];

// The launchers are passed over: they need tools on PATH, and conda's splits its arguments at spaces.
function inspect(prefix) {
  const layout = LAYOUTS.find(({ app }) => existsSync(join(prefix, app, ENTRY)));
  if (!layout) return undefined;
  const node = layout.node && isProgram(join(prefix, layout.node)) ? join(prefix, layout.node) : process.execPath;
  const { version } = readJson(join(prefix, layout.app, 'package.json'));
  return { command: [node, join(prefix, layout.app, ENTRY)], version };
}

const inspectLauncher = (launcher) => inspect(dirname(dirname(realpathSync(launcher))));
const fetched = () => (isFetched(FOLDER) ? inspect(FOLDER)?.command : undefined);

function chosen() {
  const launcher = override('HITCH_CODE_SERVER');
  if (!launcher) return undefined;
  const found = inspectLauncher(launcher);
  if (!found) throw new SetupError(`HITCH_CODE_SERVER is set to ${launcher}, which is not code-server's launcher.`);
  return found.command;
}

function installed() {
  const launcher = onPath('code-server');
  const found = launcher && inspectLauncher(launcher);
  return found?.version === VERSION ? found.command : undefined;
}

async function downloadRelease() {
  const system = process.platform === 'darwin' ? 'macos' : process.platform;
  const file = `code-server-${VERSION}-${system}-${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const url = `https://github.com/coder/code-server/releases/download/v${VERSION}/${file}`;
  await requireReachable(url);
  await fetchInto(FOLDER, async () => {
    const response = await fetch(url);
    if (!response.ok) throw new SetupError(`${url} answered ${response.status}`);
    const archive = join(FOLDER, file);
    await mkdir(FOLDER);
    await writeFile(archive, response.body);
    await runOrThrow(['tar', '-xzf', archive, '-C', FOLDER, '--strip-components=1']);
    await rm(archive);
  });
  return fetched();
}

/** The command that runs code-server, as [program, ...arguments]. It needs nothing on PATH. Fetches it if need be. */
export async function findCodeServer() {
  if (WINDOWS) {
    throw new SetupError(
      'code-server does not exist for Windows. Run the UI tests in WSL. "npm start" and the editor tests work with ' +
        'desktop VS Code: install it, or set HITCH_VSCODE to Code.exe.',
    );
  }
  return (
    chosen() ??
    fetched() ??
    installed() ??
    fetchFromFirst(
      `code-server ${VERSION}`,
      {
        'its release archive': downloadRelease,
        'conda-forge': () => installFromCondaForge(FOLDER, `code-server=${VERSION}`).then(fetched),
      },
      `Install code-server ${VERSION} or micromamba, or set HITCH_CODE_SERVER to the path of a code-server.`,
    )
  );
}
