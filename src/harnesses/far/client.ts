// A connection to an agent that runs in an environment. To a session it is like any other.
import { randomUUID } from 'node:crypto';
import { whereIs, type FarEnvironment } from '../../core/environment';
import type { Action, Event } from '../../core/events';
import { FailureError, failureOf, messageOf, type Failure } from '../../core/failure';
import type { ResolvedProfile } from '../../core/profile';
import type { Need } from '../../runtime/environments/links';
import { PathMap } from '../../runtime/environments/paths';
import { relayTo } from '../../runtime/environments/relay';
import { within } from '../../runtime/time';
import type { Connection, Launch } from '../harness';
import type { Host } from '../locate';
import { OPTIONAL, type FarAction, type FarEvent, type Method, type Note, type Start } from './wire';

const CLOSE_MS = 3900;

export type Options = Pick<Launch, 'profile' | 'folders' | 'resume' | 'forkAt' | 'ephemeral' | 'signal' | 'emit'> & {
  /** For an environment: whose container it is, and where the folders are there. By default as the engine has them. */
  site?: Omit<Need, 'environment'> & { paths: PathMap };
};

/** It has arrived, and is at home there. */
const arrived = (profile: ResolvedProfile): ResolvedProfile => ({ ...profile, environment: undefined });

/** The buttons for installing would do that on this machine. */
function placed(failure: Failure, environment: FarEnvironment): Failure {
  if (failure.kind !== 'not-installed' && failure.kind !== 'too-old')
    return { ...failure, message: withLimits(failure.message, failure.cause, environment) };
  return {
    ...failure,
    message: `This agent runs ${whereIs(environment)}. ${failure.message}`,
    fixes: [{ action: 'edit-profiles' }],
  };
}

/** The CLI cannot know that its container's own limits are the likely cause. */
function withLimits(text: string, cause: Failure['cause'], environment: FarEnvironment): string {
  if (!cause || environment.kind !== 'container' || !environment.image) return text;
  if (cause === 'killed') return `The agent may have run out of its container's "memory". ${text}`;
  return environment.network === 'none' ? `The agent's container has "network": "none". ${text}` : text;
}

function blamingLimits(event: Event, environment: FarEnvironment): Event {
  if (event.type === 'retry') return { ...event, reason: withLimits(event.reason, event.cause, environment) };
  if (!('error' in event)) return event;
  const { error } = event;
  return { ...event, error: { ...error, message: withLimits(error.message, error.cause, environment) } };
}

function actionOf(action: FarAction, paths: PathMap, environment: FarEnvironment): Action {
  if (action.kind !== 'edit' && action.kind !== 'read') return action;
  const named = action.kind === 'edit' ? action.edits.map(({ path }) => path) : action.paths;
  const here = named.flatMap((path) => paths.here(path) ?? []);
  // A file of this machine that happens to have the same path must not be shown or captured in its place.
  if (here.length < named.length) {
    const verb = action.kind === 'edit' ? 'Edit' : 'Read';
    return {
      kind: 'other',
      title: `${verb} outside the workspace, ${whereIs(environment)}?`,
      detail: named.join('\n'),
    };
  }
  if (action.kind === 'read') return { kind: 'read', paths: here };
  const edits = action.edits.map(({ before, after }, at) => ({
    path: here[at] ?? '',
    apply: (text: string | null) => (text === before ? after : undefined),
  }));
  return { ...action, edits };
}

function eventOf(event: FarEvent, paths: PathMap, environment: FarEnvironment): Event {
  if (event.type === 'approval') return { ...event, action: actionOf(event.action, paths, environment) };
  if (event.type !== 'tool-start') return event;
  const named = event.call.paths?.map((path) => paths.here(path) ?? path);
  return { ...event, call: { ...event.call, ...(named && { paths: named }) } };
}

/** One question about a profile, answered there. @throws FailureError */
export async function askFar<T>(
  host: Host,
  environment: FarEnvironment,
  method: string,
  profile: ResolvedProfile,
  signal = new AbortController().signal,
) {
  const { link, release } = await host.links.lease({ environment }, signal);
  try {
    return { link, answer: await link.call<T>(`agent.${method}`, arrived(profile), { signal }) };
  } catch (error) {
    throw new FailureError(placed(failureOf(error), environment));
  } finally {
    await release();
  }
}

/** @throws FailureError */
export async function connectFar(host: Host, environment: FarEnvironment, options: Options): Promise<Connection> {
  const { profile, folders, resume, forkAt, ephemeral, signal, site } = options;
  const { link, release } = await host.links.lease({ environment, folders, ...site }, signal);
  const paths = site?.paths ?? new PathMap(link.engine.mounts);
  const [id, ending, started] = [
    randomUUID(),
    new AbortController(),
    Promise.withResolvers<Note & { is: 'started' }>(),
  ];
  const requests = new Map<number, AbortController>();
  let [isUp, isOver] = [false, false];
  const emit = (event: Event) => {
    if (isOver) return;
    isOver = event.type === 'closed';
    options.emit(event);
  };
  const call = <T>(method: Method, ...args: unknown[]) => link.call<T>('agent.call', { id, method, args });
  // What comes of these arrives as events, a lost link included.
  const send =
    (method: Method) =>
    (...args: unknown[]) =>
      void call(method, ...args.filter((arg) => arg !== undefined)).catch(() => undefined);

  const relay = async ({ number, request }: Note & { is: 'request' }) => {
    const own = Object.values(profile.mcp ?? {}).find((server) => 'hitch' in server);
    const gone = new AbortController();
    requests.set(number, gone);
    const refusal = (error: unknown) => ({ status: 502, headers: {}, body: messageOf(error) });
    const answer = await relayTo(own && 'url' in own ? own.url : '', request, paths, gone.signal).catch(refusal);
    requests.delete(number);
    await link.call('agent.answer', { id, number, answer });
  };
  const onNote = (note: Note) => {
    if (note.is === 'started') started.resolve(note);
    else if (note.is === 'event') emit(blamingLimits(eventOf(note.event, paths, environment), environment));
    else if (note.is === 'request') relay(note).catch(() => undefined);
    else requests.get(note.number)?.abort();
  };
  const there = folders.map((folder) => paths.there(folder) ?? folder) as Start['folders'];
  const start: Start = { id, profile: arrived(profile), folders: there, resume, forkAt, ephemeral };
  const giveUp = () => ending.abort();
  signal.addEventListener('abort', giveUp);
  const done = link
    .call('agent.run', start, { signal: ending.signal, onNote })
    .then(() => Promise.reject(new Error('The agent has gone.')))
    .catch((error: unknown) => {
      const failure = placed(failureOf(error), environment);
      giveUp();
      started.reject(new FailureError(failure));
      if (isUp) emit({ type: 'closed', error: failure });
      return release();
    });
  const { resumed, forgetful, has } = await started.promise.finally(() => signal.removeEventListener('abort', giveUp));
  isUp = true;

  const optional: Required<Pick<Connection, (typeof OPTIONAL)[number]>> = {
    contextSize: () => call<number | undefined>('contextSize').catch(() => undefined),
    isCommand: (name) => call<boolean>('isCommand', name).catch(() => false),
    commands: () => call('commands'),
    steer: (prompt) => call<boolean>('steer', prompt).catch(() => false),
    compact: send('compact'),
  };
  return {
    resumed,
    forgetful,
    ...Object.fromEntries(OPTIONAL.filter((name) => has.includes(name)).map((name) => [name, optional[name]])),
    models: () => call('models'),
    setModel: (model) => call('setModel', model),
    setEffort: (effort) => call('setEffort', effort),
    login: () => call('login'),
    prompt: send('prompt'),
    decide: send('decide'),
    answer: send('answer'),
    interrupt: send('interrupt'),
    async close() {
      isOver = true;
      giveUp();
      await within(CLOSE_MS, done);
      void release();
    },
  };
}
