// Starts and stops code-server on loopback, for the tests and the demo.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { findCodeServer } from '../tools/code-server.mjs';

const START_TIMEOUT = 90_000;
const FLAGS = [
  '--bind-addr=127.0.0.1:0',
  '--disable-telemetry',
  '--disable-update-check',
  '--disable-getting-started-override',
  '--disable-proxy',
  '--ignore-last-opened',
];

/**
 * @param {object} options
 * @param {import('./editor-profile.mjs').EditorProfile} options.profile
 * @param {Record<string, string>} options.env the server's whole environment
 * @param {string[]} [options.vsix] packages to install first
 * @param {string} [options.password] without one, anyone on this machine can connect
 * @param {string[]} [options.args] more arguments, such as the folder to open
 */
export async function startCodeServer({ profile, env: callerEnv, vsix = [], password, args = [] }) {
  const [program, ...entry] = await findCodeServer();
  const env = { ...callerEnv, EXTENSIONS_GALLERY: '{}' }; // no requests to a marketplace

  // A config file of our own keeps the password out of the agents' environment, and the user's config unread.
  const config = join(profile.root, 'code-server.yaml');
  await mkdir(profile.root, { recursive: true });
  await writeFile(config, JSON.stringify(password ? { auth: 'password', password } : { auth: 'none' }), {
    mode: 0o600,
  });
  const common = [...entry, '--config', config, ...profile.args];

  for (const file of vsix) await execa(program, [...common, '--install-extension', file], { env, extendEnv: false });

  const server = spawn(program, [...common, ...FLAGS, ...args], {
    cwd: profile.root,
    env,
    detached: true, // a process group of its own, so that all of it can be ended
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  await once(server, 'spawn');
  let output = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (output += chunk));

  const signal = (name) => {
    try {
      return process.kill(-server.pid, name);
    } catch {
      return false;
    }
  };
  const kill = () => signal('SIGKILL');
  process.once('exit', kill);

  /** Ends the server, its extension hosts and those of their children that stayed in its group. */
  async function stop() {
    signal('SIGTERM');
    await waitUntil(() => !signal(0), 5000);
    kill();
    process.off('exit', kill);
  }

  const count = (text) => output.split(text).length - 1;
  /** After the page is left, an extension host gets five seconds for deactivate(). */
  const hostsExited = () =>
    waitUntil(() => count('Launched Extension Host') <= count('Extension Host Process exited'), 7000);

  const origin = () => /HTTP server listening on (http:\/\/[\d.]+:\d+)/.exec(output)?.[1];
  const exited = once(server, 'exit');
  await waitUntil(() => origin() || server.exitCode !== null || server.signalCode !== null, START_TIMEOUT);
  if (!origin()) {
    await stop();
    throw new Error(`code-server did not start:\n${output}`);
  }
  return { origin: origin(), output: () => output, exited, hostsExited, stop };
}

async function waitUntil(done, timeout) {
  for (const deadline = Date.now() + timeout; !done() && Date.now() < deadline;) await sleep(100);
}
