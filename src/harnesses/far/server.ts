// In an environment: runs an adapter as if it were at home, for the window at the other end of the link.
import { readFileSync, statSync } from 'node:fs';
import type { Action, Event, ProposedEdit } from '../../core/events';
import type { ResolvedProfile } from '../../core/profile';
import type { Context } from '../../runtime/environments/peer';
import { openRelay, type Relayed, type RelayedAnswer } from '../../runtime/environments/relay';
import { realPath } from '../../runtime/paths';
import type { Connection } from '../harness';
import { connect, harnessById, inspect, installedCopy, modelsOf, signInCommand, type Host } from '../index';
import { OPTIONAL, type FarAction, type FarEdit, type FarEvent, type Method, type Note, type Start } from './wire';

/** Both sides of an edit travel in one line. */
const MAX_PREVIEW_BYTES = 5 * 2 ** 20;

function editOf(path: string, edits: ProposedEdit[]): FarEdit {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && (!stats.isFile() || stats.size > MAX_PREVIEW_BYTES)) return { path };
    const before = stats ? readFileSync(path, 'utf8') : null;
    let after: FarEdit['after'] = before;
    for (const { apply } of edits) if (after !== undefined) after = apply(after);
    return { path, before, after };
  } catch {
    return { path };
  }
}

/** With links followed here, where they mean something. */
function actionOf(action: Action): FarAction {
  if (action.kind === 'read') return { ...action, paths: action.paths.map(realPath) };
  if (action.kind !== 'edit') return action;
  const byFile = Map.groupBy(action.edits, ({ path }) => realPath(path));
  return { ...action, edits: [...byFile].map(([path, edits]) => editOf(path, edits)) };
}

const eventOf = (event: Event): FarEvent =>
  event.type === 'approval' ? { ...event, action: actionOf(event.action) } : event;

interface Served {
  connection?: Connection;
  profile: ResolvedProfile;
  answers: Map<number, (answer: RelayedAnswer) => void>;
}

export function agentHandlers(host: Host) {
  const agents = new Map<string, Served>();
  let requests = 0;

  /** Lasts as long as the agent. */
  async function run({ id, ...start }: Start, { signal, tell }: Context<Note>): Promise<void> {
    const { profile } = start;
    const served: Served = { profile, answers: new Map() };
    const forward = (request: Relayed, gone: AbortSignal) =>
      new Promise<RelayedAnswer>((resolve) => {
        const number = ++requests;
        served.answers.set(number, resolve);
        gone.addEventListener('abort', () => served.answers.delete(number) && tell({ is: 'request-gone', number }));
        tell({ is: 'request', number, request });
      });
    const over = Promise.withResolvers<void>();
    const emit = (event: Event) => {
      tell({ is: 'event', event: eventOf(event) });
      if (event.type === 'closed') over.resolve();
    };
    signal.addEventListener('abort', () => over.resolve());
    agents.set(id, served);
    const own = Object.values(profile.mcp ?? {}).find((server) => 'hitch' in server);
    const relay = own && (await openRelay(forward));
    try {
      if (relay) Object.assign(own, { url: relay.url });
      const connection = (served.connection = await connect(host, { ...start, signal, emit }));
      const { resumed, forgetful } = connection;
      tell({ is: 'started', resumed, forgetful, has: OPTIONAL.filter((name) => connection[name] !== undefined) });
      await over.promise;
    } finally {
      agents.delete(id);
      await served.connection?.close();
      relay?.close();
    }
  }

  function call({ id, method, args }: { id: string; method: Method; args: unknown[] }, { signal }: Context): unknown {
    const { connection, profile } = agents.get(id) ?? {};
    if (!connection || !profile) throw new Error('The agent has gone.');
    if (method === 'models') return modelsOf(profile, connection.models(), signal);
    return (connection[method] as (...given: unknown[]) => unknown).call(connection, ...args);
  }

  function answer({ id, number, answer }: { id: string; number: number; answer: RelayedAnswer }): void {
    const answers = agents.get(id)?.answers;
    answers?.get(number)?.(answer);
    answers?.delete(number);
  }

  /** Only the variables that the sign-in adds: they end up in a command line. */
  async function signIn(profile: ResolvedProfile) {
    const found = await signInCommand(host, { ...profile, env: {}, provider: undefined });
    const added = Object.entries(found?.env ?? {}).filter(([name, value]) => host.env[name] !== value);
    return found && { ...found, env: Object.fromEntries(added) };
  }

  async function copy(profile: ResolvedProfile, { signal }: Context) {
    const harness = harnessById(profile.harness);
    return harness && { ...(await installedCopy(harness, host, profile, signal)), env: {} };
  }

  return {
    'agent.run': run,
    'agent.call': call,
    'agent.answer': answer,
    'agent.inspect': (profile: ResolvedProfile, { signal }: Context) => inspect(host, profile, signal),
    'agent.signIn': signIn,
    'agent.copy': copy,
  };
}
