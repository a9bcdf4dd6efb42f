// A window in a process of its own, as in an extension host, so that a test can kill it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { eventually, family, survivors } from './processes.mjs';
import { createSandbox } from './sandbox.mjs';

const PROGRAM = new URL('host-program.mjs', import.meta.url);
const PROTOCOL = new URL('../../src/tools/protocol.ts', import.meta.url);

/** There is no test to finish in that process: its sandbox is removed from outside. */
const withoutVitest = {
  name: 'without-vitest',
  setup(bundler) {
    bundler.onResolve({ filter: /^vitest$/ }, () => ({ path: 'vitest', namespace: 'none' }));
    bundler.onLoad({ filter: /^/, namespace: 'none' }, () => ({
      contents: 'export const onTestFinished = () => {}, expect = undefined;',
    }));
  },
};

/** As in the extension, the MCP SDK is a bundle of its own: in one with the rest, esbuild would set up zod too late. */
const protocolApart = {
  name: 'protocol-apart',
  setup: (bundler) => bundler.onResolve({ filter: /^\.\/protocol$/ }, () => ({ path: './mcp.cjs', external: true })),
};

/** Resolves to the file that `startHost` takes. */
export async function bundleHost(folder, program = PROGRAM) {
  await build({
    entryPoints: { host: fileURLToPath(program), mcp: fileURLToPath(PROTOCOL) },
    outdir: folder,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    logLevel: 'error',
    plugins: [withoutVitest, protocolApart],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': JSON.stringify(PROGRAM.href) },
  });
  return pathToFileURL(path.join(folder, 'host.cjs'));
}

/** Starts a bundle that takes orders (orders.mjs), with the sandbox's environment. */
export function forkHost(bundle, sandbox) {
  const temp = sandbox.env.TMPDIR;
  const child = fork(bundle, { env: { ...sandbox.env, TEMP: temp, TMP: temp }, execArgv: [] });
  const exited = once(child, 'exit');
  const waiting = [];
  child.on('message', ({ id, result, error }) =>
    error ? waiting[id].reject(new Error(error)) : waiting[id].resolve(result),
  );
  function ask(order, ...args) {
    const answer = Promise.withResolvers();
    child.send({ id: waiting.push(answer) - 1, order, args }, (error) => error && answer.reject(error));
    return answer.promise;
  }
  async function kill() {
    child.kill('SIGKILL');
    await exited;
  }
  return { child, exited, pid: child.pid, ask, kill };
}

/** Opens one session on a real harness. See host-program.mjs for the options and the orders. */
export async function startHost(bundle, options) {
  const sandbox = await createSandbox();
  const { child, exited, ask, kill } = forkHost(bundle, sandbox);
  async function dispose() {
    const pids = child.exitCode === null && child.signalCode === null ? family(child.pid) : [];
    await kill();
    await eventually(() => survivors(pids).length === 0, 'the watchdog');
    await sandbox.dispose();
  }
  const root = await Promise.race([
    ask('open', options),
    exited.then(() => Promise.reject(new Error('The host died'))),
  ]).catch((error) => dispose().then(() => Promise.reject(error)));
  return { pid: child.pid, root, ask, kill, dispose };
}
