// A session's harness process: started when needed, resumed where possible, replaced when the profile changes.
import type { Event } from '../core/events';
import type { Thread } from '../core/journal';
import type { ResolvedProfile } from '../core/profile';
import { connect } from '../harnesses';
import type { Connection } from '../harnesses/harness';
import { requireConsent, type Confirm } from './consent';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import type { ToolAccess } from './tool-access';

export interface Live {
  connection: Connection;
  profile: ResolvedProfile;
  /** Whether the harness knows the conversation so far. */
  informed: boolean;
  thread?: { id: string; at?: string };
  /** The transcript's epoch when it started. After a rewind, the process knows too much. */
  epoch: number;
  /** The program or its login has changed since it started. */
  outdated?: boolean;
}

/** What a running harness cannot change. Modes are Hitch's, and the model and the effort can be switched. */
const launchKey = (profile: ResolvedProfile) =>
  JSON.stringify({ ...profile, mode: undefined, model: undefined, effort: undefined });

/** A harness can be told another model or effort, but not to go back to its own. */
const canBecome = (from: ResolvedProfile, to: ResolvedProfile) =>
  launchKey(from) === launchKey(to) && (['model', 'effort'] as const).every((key) => to[key] ?? !from[key]);

const homeOf = ({ home, account }: ResolvedProfile) => (home === 'user' ? home : account && `account:${account}`);

/** A harness knows only the threads of the home that it runs in. */
const isThreadOf = (profile: ResolvedProfile, thread: Thread | undefined): thread is Thread =>
  thread?.profile === profile.name && thread.harness === profile.harness && thread.home === homeOf(profile);

export class Agent {
  live: Live | undefined;
  private opening: Promise<unknown> = Promise.resolve();
  private closing = new AbortController();

  constructor(
    private readonly options: { host: SessionHost; journal: Journal; tools: ToolAccess; ephemeral: boolean },
    private readonly onEvent: (event: Event) => void,
  ) {}

  /** @param confirm asks the user, if a start needs their consent @throws FailureError */
  open(profile: ResolvedProfile, signal: AbortSignal, confirm?: Confirm): Promise<Live> {
    const either = AbortSignal.any([signal, this.closing.signal]);
    const opened = this.opening.then(() => this.reuseOrStart(profile, either, confirm));
    this.opening = opened.catch(() => undefined);
    return opened;
  }

  /** Call once the harness has been given the conversation. Until then, its thread is not worth resuming. */
  informed(live: Live): void {
    live.informed = true;
    this.recordThread(live);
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
    await live?.connection.close();
  }

  private async reuseOrStart(profile: ResolvedProfile, signal: AbortSignal, confirm?: Confirm): Promise<Live> {
    signal.throwIfAborted();
    const { live } = this;
    const { tools, journal } = this.options;
    const { epoch, folders } = journal.transcript;
    if (live?.epoch === epoch && !live.outdated) {
      const granted = await tools.grant(profile);
      try {
        if (this.live === live && canBecome(live.profile, granted)) return await this.adjust(live, granted);
      } catch (error) {
        // Some CLIs learn of a server's model only as they start.
        if (!profile.provider?.baseUrl || profile.model === live.profile.model) throw error;
      }
    }
    await this.drop();
    await requireConsent(this.options.host, profile, folders, confirm);
    try {
      return await this.start(await tools.grant(profile), signal);
    } catch (error) {
      tools.revoke();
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

  private async start(profile: ResolvedProfile, signal: AbortSignal): Promise<Live> {
    const { thread, folders, epoch } = this.options.journal.transcript;
    const [cwd, ...others] = folders;
    if (!cwd) throw new Error('This session has no folder. Start a new one.');
    const resume = isThreadOf(profile, thread) ? thread.id : undefined;
    const forkAt = resume && thread?.fork ? thread.at : undefined;
    const started: { live?: Live; thread?: Live['thread'] } = {};
    const emit = (event: Event) => {
      const { live } = started;
      if (event.type === 'thread') {
        started.thread = { id: event.id, at: event.at };
        if (live) this.recordThread(Object.assign(live, { thread: started.thread }));
        return;
      }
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
      const options = { profile, folders: [cwd, ...others] as [string, ...string[]], resume, forkAt, emit };
      const connection = await connect(this.options.host.harnesses, {
        ...options,
        ephemeral: this.options.ephemeral,
        signal: starting.signal,
      });
      return (this.live = started.live =
        { connection, profile, informed: connection.resumed, thread: started.thread, epoch });
    } finally {
      signal.removeEventListener('abort', giveUp);
    }
  }

  private recordThread({ informed, thread, profile }: Live): void {
    const known = this.options.journal.transcript.thread;
    if (!informed || !thread || this.options.ephemeral) return;
    // A resumed thread names no point until its next turn ends.
    if (isThreadOf(profile, known) && known.id === thread.id && (thread.at ?? known.at) === known.at) return;
    this.options.journal.add({
      type: 'thread',
      profile: profile.name,
      harness: profile.harness,
      home: homeOf(profile),
      ...thread,
    });
  }
}
