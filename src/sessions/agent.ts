// A session's harness process: started when needed, resumed where possible, replaced when the profile changes.
import type { Event, ToolKind } from '../core/events';
import type { Thread } from '../core/journal';
import type { ResolvedProfile } from '../core/profile';
import { connect, type AgentSite } from '../harnesses';
import type { Connection } from '../harnesses/harness';
import { unlessAborted } from '../runtime/time';
import { requireConsent, type Confirm } from './consent';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { surroundingsOf } from './surroundings';
import type { ToolAccess } from './tool-access';

export interface Live {
  connection: Connection;
  profile: ResolvedProfile;
  /** Whether the harness knows the conversation: all of it, or up to where its thread was parked. */
  informed: boolean;
  /** It had a thread, and could not resume it. */
  lostThread: boolean;
  /** It may have started processes that outlast a turn. */
  ranCommands?: boolean;
  /** The last turn that this window ran or knew of. */
  lastTurn: string | undefined;
  thread?: { id: string; at?: string };
  /** The transcript's epoch when it started. After a rewind, the process knows too much. */
  epoch: number;
  /** The program or its login has changed since it started. */
  outdated?: boolean;
  /** As it found them, until it has had a prompt. */
  surroundings?: string;
}

/** The model and the effort can be switched, and the rest is Hitch's business. */
const NOT_AT_LAUNCH = {
  model: undefined,
  effort: undefined,
  mode: undefined,
  fallback: undefined,
  timeouts: undefined,
  hooks: undefined,
};

const MAY_START_PROCESSES = new Set<ToolKind>(['command', 'agent', 'other']);

/** What a running harness cannot change. */
const launchKey = (profile: ResolvedProfile) => JSON.stringify({ ...profile, ...NOT_AT_LAUNCH });

/** A harness can be told another model or effort, but not to go back to its own. */
const canBecome = (from: ResolvedProfile, to: ResolvedProfile) =>
  launchKey(from) === launchKey(to) && (['model', 'effort'] as const).every((key) => to[key] ?? !from[key]);

const homeOf = ({ home, account }: ResolvedProfile) => (home === 'user' ? home : account && `account:${account}`);

/** A harness knows only the threads of the home that it runs in. */
export const isThreadOf = (profile: ResolvedProfile, thread: Thread | undefined): boolean =>
  thread?.profile === profile.name && thread.harness === profile.harness && thread.home === homeOf(profile);

interface OpenOptions {
  /** Asks the user, if a start needs their consent. */
  confirm?: Confirm;
  site?: AgentSite;
  /** Is given the start of a new process, if one is needed. */
  around?: (start: () => Promise<Live>) => Promise<Live>;
}

export class Agent {
  live: Live | undefined;
  private opening: Promise<unknown> = Promise.resolve();
  private closing = new AbortController();

  constructor(
    private readonly options: { host: SessionHost; journal: Journal; tools: ToolAccess; ephemeral: boolean },
    private readonly onEvent: (event: Event) => void,
    private readonly onDrop: () => void,
  ) {}

  /** @throws FailureError */
  open(profile: ResolvedProfile, signal: AbortSignal, options: OpenOptions = {}): Promise<Live> {
    const either = AbortSignal.any([signal, this.closing.signal]);
    // The start before it may be a warm-up that hangs, and Stop must not wait for that.
    const opened = unlessAborted(this.opening, either).then(() => this.reuseOrStart(profile, either, options));
    this.opening = Promise.allSettled([this.opening, opened]).then(() => undefined);
    return opened;
  }

  /** Call once the harness has been given the conversation. Until then, its thread is not worth resuming. */
  informed(live: Live): void {
    [live.informed, live.lostThread] = [true, false];
    this.recordThread(live, true);
  }

  /** Call before each turn of this window. A process knows nothing of the turns that another window has run. */
  expect(turn: string): void {
    const { live } = this;
    if (live && live.lastTurn !== this.options.journal.transcript.turns.at(-1)?.id) live.outdated = true;
    if (live) live.lastTurn = turn;
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.closing = new AbortController();
    this.opening = this.opening.then(() => this.drop());
    await this.opening;
  }

  private async drop(): Promise<void> {
    const { live } = this;
    this.live = undefined;
    this.options.tools.revoke();
    if (live) this.onDrop();
    await live?.connection.close();
  }

  private async reuseOrStart(
    profile: ResolvedProfile,
    signal: AbortSignal,
    { confirm, site, around = (start) => start() }: OpenOptions,
  ): Promise<Live> {
    signal.throwIfAborted();
    const { live } = this;
    const { tools, journal } = this.options;
    const { epoch, folders } = journal.transcript;
    if (live?.surroundings) live.outdated ||= live.surroundings !== surroundingsOf(folders);
    if (live?.epoch === epoch && !live.outdated) {
      const granted = await tools.grant(profile);
      try {
        if (this.live === live && canBecome(live.profile, granted))
          return await unlessAborted(this.adjust(live, granted), signal);
      } catch (error) {
        live.outdated ||= signal.aborted;
        signal.throwIfAborted();
        // Some CLIs learn of a server's model only as they start.
        if (!profile.provider?.baseUrl || profile.model === live.profile.model) throw error;
      }
    }
    await this.drop();
    await requireConsent(this.options.host, profile, folders, confirm);
    try {
      return await around(async () => this.start(await tools.grant(profile), signal, site));
    } catch (error) {
      await this.drop();
      throw error;
    }
  }

  private async adjust(live: Live, profile: ResolvedProfile): Promise<Live> {
    const { model, effort } = profile;
    const { connection, profile: before } = live;
    if (model && model !== before.model) await connection.setModel(model);
    try {
      // Also after a new model, which may not have kept it.
      if (effort && (effort !== before.effort || model !== before.model)) await connection.setEffort(effort);
    } catch (error) {
      live.outdated = model !== before.model;
      throw error;
    }
    live.profile = profile;
    return live;
  }

  private async start(profile: ResolvedProfile, signal: AbortSignal, site?: AgentSite): Promise<Live> {
    const { threads, turns, folders, epoch } = this.options.journal.transcript;
    const thread = [threads.thread, ...(threads.parked ?? [])].find((each) => isThreadOf(profile, each));
    const lastTurn = turns.at(-1)?.id;
    const [cwd, ...others] = folders;
    if (!cwd) throw new Error('This session has no folder. Start a new one.');
    const surroundings = surroundingsOf(folders);
    const resume = thread?.id;
    const forkAt = resume && thread?.fork ? thread.at : undefined;
    const started: { live?: Live; thread?: Live['thread'] } = {};
    const emit = (event: Event) => {
      const { live } = started;
      if (event.type === 'thread') {
        started.thread = { id: event.id, at: event.at };
        if (live) this.recordThread(Object.assign(live, { thread: started.thread }));
        return;
      }
      if (live && event.type === 'tool-start' && MAY_START_PROCESSES.has(event.call.kind)) live.ranCommands = true;
      if (event.type === 'closed' && this.live === live) {
        this.live = undefined;
        this.options.tools.revoke();
      }
      this.onEvent(event);
    };
    // The caller's signal only gives up the start. Later it would mean Stop, which must not end the process.
    const starting = new AbortController();
    const giveUp = () => starting.abort(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener('abort', giveUp);
    try {
      const options = { profile, folders: [cwd, ...others] as [string, ...string[]], resume, forkAt, emit, site };
      const connection = await connect(this.options.host.harnesses, {
        ...options,
        ephemeral: this.options.ephemeral,
        signal: starting.signal,
      });
      const informed = connection.resumed;
      const lostThread = resume !== undefined && !informed;
      // Not every harness names a thread again that it has resumed.
      if (informed && resume && !forkAt) started.thread ??= { id: resume };
      started.live = {
        connection,
        profile,
        informed,
        lostThread,
        thread: started.thread,
        epoch,
        lastTurn,
        surroundings,
      };
      return (this.live = started.live);
    } finally {
      signal.removeEventListener('abort', giveUp);
    }
  }

  /** @param caughtUp it has just been told what it missed */
  private recordThread({ informed, thread, profile }: Live, caughtUp = false): void {
    const { thread: known, parked = [] } = this.options.journal.transcript.threads;
    if (!informed || !thread || this.options.ephemeral) return;
    if (!caughtUp && parked.some((each) => isThreadOf(profile, each))) return;
    // A resumed thread names no point until its next turn ends.
    if (isThreadOf(profile, known) && known?.id === thread.id && (thread.at ?? known.at) === known.at) return;
    this.options.journal.add({
      type: 'thread',
      profile: profile.name,
      harness: profile.harness,
      home: homeOf(profile),
      ...thread,
    });
  }
}
