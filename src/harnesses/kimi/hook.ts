// Kimi never asks before it searches, looks at an image or uses the web, and over the protocol it ignores its rules.
// A hook can hold such a call. Only the home's config can name one, so the user's own home has none.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../core/failure';
import type { Env } from '../../runtime/environment';
import { withLock } from '../../runtime/lock';
import { within } from '../../runtime/time';
import { ensureFile, generatedFolder } from '../generated';
import { parseJson } from '../json';
import { UNANSWERED } from '../words';
import { hookSchema, type HookCall } from './wire';

/** The most that Kimi allows. After that it goes on as if the hook had agreed. */
const HOOK_SECONDS = 600;
const PATIENCE_MS = (HOOK_SECONDS - 60) * 1000;

// Only the exit code 2 stops the call. In desktop VS Code the executable is Electron.
const COMMAND =
  process.platform === 'win32'
    ? 'set "ELECTRON_RUN_AS_NODE=1" && set "NODE_OPTIONS= " && "%HITCH_KIMI_NODE%" "%HITCH_KIMI_HOOK%" || exit 2'
    : 'ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= "$HITCH_KIMI_NODE" "$HITCH_KIMI_HOOK" || exit 2';

/** The same for every process, because they share the file. */
const ENTRY = `
[[hooks]]
event = "PreToolUse"
matcher = "^(Grep|Glob|ReadMediaFile|FetchURL|WebSearch)$"
command = ${JSON.stringify(COMMAND)}
timeout = ${HOOK_SECONDS}
`;

const SCRIPT = `// Written by Hitch. Passes a call on to it, and fails unless it answers "allow".
const [port, token] = process.env.HITCH_KIMI_GATE.split(' ');
const socket = require('node:net').connect(Number(port), '127.0.0.1');
socket.write(token);
process.stdin.pipe(socket);
require('node:stream/consumers').text(socket).then((answer) => {
  if (answer === 'allow') return;
  console.error(answer);
  process.exitCode = 2;
});
`;

/** Gives words for the model, if the call must not run. */
type Judge = (call: HookCall, withdrawn: AbortSignal) => Promise<string | undefined>;

async function addToConfig(home: string): Promise<void> {
  const file = join(home, 'config.toml');
  await withLock(file, async () => {
    const config = await readFile(file, 'utf8').catch(() => '');
    if (!config.includes('HITCH_KIMI_HOOK')) await ensureFile(file, config.replace(/^hooks = \[\s*\]$/m, '') + ENTRY);
  });
}

async function answer(socket: Socket, token: string, judge: Judge): Promise<string> {
  // Read to its end, a socket is otherwise closed.
  const request = await text(socket.iterator({ destroyOnReturn: false }));
  if (!request.startsWith(token)) return '';
  const giveUp = new AbortController();
  const call = hookSchema.parse(parseJson(request.slice(token.length)));
  const verdict = judge(call, giveUp.signal).then((refusal) =>
    refusal === undefined ? 'allow' : `Denied. ${refusal}`,
  );
  const given = await within(PATIENCE_MS, verdict);
  giveUp.abort();
  return given ?? UNANSWERED;
}

/** @returns the variables that lead the hook here */
export async function serveHook(home: string, judge: Judge): Promise<{ env: Env; close: () => void }> {
  const [folder] = await Promise.all([generatedFolder(home, { 'hook.cjs': SCRIPT }), addToConfig(home)]);
  const token = randomUUID();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    // Kimi ends the hook of a turn that is stopped.
    socket.on('error', () => undefined);
    void answer(socket, token, judge)
      .catch(messageOf)
      .then((words) => socket.end(words));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const env = {
    HITCH_KIMI_NODE: process.execPath,
    HITCH_KIMI_HOOK: join(folder, 'hook.cjs'),
    HITCH_KIMI_GATE: `${(server.address() as AddressInfo).port} ${token}`,
  };
  return { env, close: () => void server.close() };
}
