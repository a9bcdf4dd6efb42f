// All that Kimi needs beyond the protocol, for one process.
import path from 'node:path';
import { RequestError } from '@agentclientprotocol/sdk';
import { userHome } from '../../runtime/environment';
import { realPath } from '../../runtime/paths';
import type { Setup } from '../acp/agent';
import { refusal } from '../acp/failures';
import { blankLines, removeNamed } from '../acp/traces';
import { hasProvider } from '../credentials';
import type { Launch } from '../harness';
import { isPlan, read, write, writeIfAllowed } from './files';
import { serveHook } from './hook';
import { environment, homeOf } from './launch';
import { ownModels, providerModels } from './models';
import { Order } from './order';
import { requireUntrusted } from './project';
import { Prompts } from './prompts';
import { Reads, ROW_MS } from './reads';
import { askForm, permission } from './requests';
import { Thread } from './thread';
import { viewOf, withArguments } from './tools';
import { Watcher } from './watcher';

/** @param warnings for the first turn */
export async function prepare(launch: Launch, warnings: string[]): Promise<Setup> {
  const { profile } = launch;
  const [cwd] = launch.folders;
  const env = environment(launch, launch.ephemeral);
  const home = realPath(homeOf(env, cwd));
  if (profile.projectConfig === false) await requireUntrusted(launch, home);

  const skillFolders = [home, path.join(userHome(env), '.agents')].map((each) => path.join(each, 'skills'));

  let opened: Thread | undefined;
  let live: { watcher: Watcher; prompts: Prompts; reads: Reads; order: Order; cancel: () => Promise<void> } | undefined;
  let gone = false;
  function known<T>(value: T | undefined): T {
    if (!value) throw RequestError.invalidRequest(undefined, 'There is no session yet');
    return value;
  }
  const thread = () => known(opened);
  const isPlanFile = (file: string) => opened !== undefined && isPlan(opened.folder, file);
  const models = hasProvider(profile) ? providerModels(launch, env, home, thread) : ownModels(launch, env);
  const notices: Setup['notices'] = warnings.map((text) => ({ level: 'warning', text }));
  const hook =
    profile.home === 'user'
      ? undefined
      : await serveHook(home, (call, signal) => known(live).reads.ofCall(call, signal));
  if (launch.signal.aborted) hook?.close();

  return {
    ...models,
    args: ['acp'],
    env: { ...env, ...hook?.env },
    notices,
    endsOwnTurns: true,
    plainMode: 'default',
    compacts: true,

    async open(standard, rpc) {
      opened = await Thread.open(launch, home, rpc, standard);
      return opened.opening;
    },
    async opened(session, turns) {
      // The user's config may start sessions in a mode that never asks, while the protocol still says "default".
      await session.setOption('mode', 'default');
      await models.opened?.(session, turns);
      notices.push(...(models.notices ?? []));
      if (gone) return;
      const watcher = new Watcher(thread().folder, turns, launch);
      const cancel = () => session.rpc.notify('session/cancel', { sessionId: session.id });
      const readable = [...launch.folders, ...(profile.skills ?? []), thread().folder, ...skillFolders];
      const prompts = new Prompts(watcher, Object.keys(profile.mcp ?? {}).length > 0);
      live = {
        watcher,
        prompts,
        reads: new Reads(launch, readable, watcher, turns),
        order: new Order(watcher),
        cancel,
      };
    },
    gone() {
      gone = true;
      hook?.close();
      live?.watcher.stop();
    },
    closing: () => Promise.resolve(live?.watcher.stop()),
    async forget() {
      if (!opened) return;
      const ids = [opened.opening.id];
      await removeNamed(path.join(home, 'sessions'), ids, 2);
      await blankLines(path.join(home, 'session_index.jsonl'), ids);
      await blankLines(path.join(home, 'logs', 'kimi-code.log'), ids);
    },

    login: () => (live?.prompts.signedOut ? { state: 'signed-out' } : models.login()),
    prompt(blocks, send, turn) {
      const { prompts, order } = known(live);
      return prompts
        .run(blocks, (each) => send(each).finally(() => order.settled()), turn)
        .finally(() => order.settled());
    },
    async interrupted(_session, turn) {
      const { watcher } = known(live);
      // A prompt that is still on its way ends by itself. Closing the session under it would fail the next one too.
      const isUnsent = () => turn.prompted && !watcher.sent;
      await watcher.until(() => turn.over || !(isUnsent() || watcher.cancellable), Infinity);
      if (!turn.over) await watcher.whileClosed(() => thread().reopen());
    },

    updates({ sessionId, update }, turns) {
      if (!live || sessionId !== turns.sessionId()) return [];
      if (update.sessionUpdate === 'usage_update') live.prompts.contextTold = true;
      const turn = turns.running();
      return live.order.pass(live.prompts.shown(withArguments(update), turn), turn);
    },
    tool(call, standard) {
      const view = viewOf(call, standard, cwd, isPlanFile);
      // Its record may come later than the sub-agent's first request.
      if (live && view?.row.kind === 'agent') live.watcher.delegated = true;
      return view;
    },

    permission(request, _standard, turn) {
      const { watcher, order } = known(live);
      return watcher.holding(async () => {
        await order.settled();
        return permission(request, turn, watcher, cwd);
      });
    },
    elicit(request, turn, withdrawn) {
      const { watcher, prompts, order, cancel } = known(live);
      return watcher.holding(async () => {
        await order.settled();
        const { response, ownWords } = await askForm(request, turn, withdrawn);
        if (!ownWords) return response;
        prompts.followUp = ownWords;
        await cancel();
        return response;
      });
    },
    async read(request) {
      const file = path.resolve(cwd, request.path);
      await live?.order.settled();
      const refused = await live?.reads.ofFile(file);
      if (refused !== undefined) throw refusal(refused);
      return read(file, isPlanFile(file));
    },
    async write(request, _standard, turns, withdrawn) {
      const file = path.resolve(cwd, request.path);
      if (isPlanFile(file)) return write(file, request.content);
      const { watcher, order } = known(live);
      return watcher.holding(async () => {
        await order.settled();
        const turn = turns.wake();
        await watcher.until(() => turn.editOf(file), ROW_MS);
        await writeIfAllowed(file, request.content, turn, withdrawn);
      });
    },
  };
}
