// A session's turns, one after another, whether the user or the agent starts them.
import { join } from 'node:path';
import type { Message } from '../core/attachments';
import type { Event } from '../core/events';
import { failureOf, messageOf, type Failure } from '../core/failure';
import type { Phase } from '../core/messages';
import { claimFolders } from '../runtime/lock';
import { Agent } from './agent';
import { resultOf, type TurnResult } from './result';
import type { Route } from './route';
import { Turn, type StopKind } from './turn';
import type { Request, TurnOptions } from './turn-options';

export interface SendOptions extends Omit<Request, 'message'> {
  /** The message is in the journal. */
  onStart?: () => void;
}

interface Options extends Omit<TurnOptions, 'agent'> {
  /** Before every turn that has a prompt. */
  onPrompt(): void;
  /** After every turn. @param request if there was one, and the user has not stopped it */
  onEnd(result: TurnResult, route: Route, request?: Request): void;
}

export class Conversation {
  readonly agent: Agent;
  turn: Turn | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private blocked = false;
  private rewinding = false;
  /** A rewind stopped this turn, and decides what becomes of its prompt. */
  private takenBack: Turn | undefined;
  private stopping = new AbortController();
  /** What the agent sent while no turn was listening. */
  private inbox: Event[] = [];

  constructor(private readonly options: Options) {
    this.agent = new Agent(
      options,
      (event) => this.receive(event),
      // A turn that the process began by itself will never end.
      () => {
        this.inbox = [];
        this.turn?.dropped();
      },
    );
  }

  get phase(): Phase {
    if (this.rewinding) return 'working';
    return this.turn?.phase ?? (this.blocked ? 'queued' : this.waiting > 0 ? 'starting' : 'idle');
  }

  /** Waits for the turns before it. Never rejects. */
  async send(message: Message, { onStart, ...request }: SendOptions = {}): Promise<TurnResult> {
    const { host, dir } = this.options;
    const { signal } = this.stopping;
    const nothing = resultOf([], this.options.settings().profile);
    try {
      const result = await this.exclusively(async () => {
        await host.profiles.learnSecrets(this.options.settings().profile);
        await host.attachments.keep(message.attachments ?? [], dir);
        return signal.aborted ? undefined : this.play({ ...request, message }, onStart);
      });
      return result ?? nothing;
    } catch (error) {
      return { ...nothing, status: 'failed', error: failureOf(error) };
    }
  }

  /** Closes a turn that the journal has open, as soon as it is sure that no other window is running it. */
  recover(): void {
    if (this.options.journal.transcript.turn) this.inBackground(() => Promise.resolve());
  }

  /** Ends the running turn and drops the prompts that wait. */
  async stop(kind: StopKind = 'stop'): Promise<void> {
    this.stopping.abort();
    this.stopping = new AbortController();
    this.turn?.stop(kind);
    await this.queue;
  }

  /** Stops the turn, and runs `work` with no other beginning. Resolves to nothing if the user stops that too. */
  async betweenTurns<T>(work: () => Promise<T>): Promise<T | undefined> {
    const { transcript } = this.options.journal;
    this.takenBack = this.turn;
    await this.stop();
    return this.exclusively(async () => {
      const { epoch } = transcript;
      this.rewinding = true;
      this.options.onPhase();
      try {
        return await work();
      } finally {
        if (transcript.epoch !== epoch) {
          await this.agent.close();
          // A turn that the agent began meanwhile belongs to the other conversation, and will never end.
          this.inbox = [];
        }
        this.rewinding = false;
        this.options.onFiles();
      }
    });
  }

  private receive(event: Event): void {
    if (this.turn?.listening) return this.handle(this.turn, event);
    if (event.type === 'turn-start' || this.inbox.length > 0) this.inbox.push(event);
    else if (event.type === 'closed') this.logExit(event.error);
    if (event.type === 'turn-start') this.inBackground(async () => this.inbox.length > 0 && this.play());
  }

  /** The message holds the last lines of output, which may quote the conversation. */
  private logExit({ kind, message }: Failure): void {
    this.options.host.log.warn(this.options.ephemeral ? `An idle agent has gone (${kind}).` : message);
  }

  private handle(turn: Turn, event: Event): void {
    try {
      turn.handle(event);
    } catch (error) {
      this.options.host.log.error(`A ${event.type} event was lost: ${messageOf(error)}`);
    }
  }

  private async play(request?: Request, onStart?: () => void): Promise<TurnResult> {
    const { transcript } = this.options.journal;
    const from = transcript.items.length;
    const { signal } = this.stopping;
    const listen = () => this.inbox.splice(0).forEach((event) => this.receive(event));
    const turn = (this.turn = new Turn({ ...this.options, agent: this.agent }, request, listen));
    this.agent.expect(turn.id);
    const running = turn.run();
    if (request) this.options.onPrompt();
    onStart?.();
    this.options.onPhase();
    listen();
    await running;
    this.turn = undefined;
    const result = resultOf(transcript.items.slice(from), this.options.settings().profile);
    result.answered ||= this.takenBack === turn;
    Object.assign(result, { harness: turn.profile?.harness, model: turn.profile?.model });
    this.options.onEnd(result, turn.route, signal.aborted ? undefined : request);
    return result;
  }

  private inBackground(work: () => Promise<unknown>): void {
    this.exclusively(work).catch((error) => this.options.host.log.error(messageOf(error)));
  }

  /** Runs `work` when it is its turn in this window, and no other window is using the session. Stop cancels the wait. */
  exclusively<T>(work: () => Promise<T>): Promise<T | undefined> {
    const { host, dir, journal } = this.options;
    const { signal } = this.stopping;
    const block = () => {
      this.blocked = true;
      this.options.onPhase();
    };
    const run = async () => {
      let release;
      try {
        release = await claimFolders(join(host.folders.storage, 'session-claims'), [dir], signal, block);
        journal.takeOver();
        if (journal.transcript.turn) await this.closeCutTurn(signal, block);
        this.blocked = false;
        signal.throwIfAborted();
        return await work();
      } catch (error) {
        if (!signal.aborted) throw error;
        return undefined;
      } finally {
        await release?.();
        this.blocked = false;
        this.waiting--;
        this.options.onPhase();
      }
    };
    this.waiting++;
    this.options.onPhase();
    const result = this.queue.then(run);
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async closeCutTurn(signal: AbortSignal, onWait: () => void): Promise<void> {
    const { host, journal, changes } = this.options;
    // The harness may have died before it stored the prompt, and with it all that Hitch had added.
    if (!journal.transcript.turn?.rows.answered) journal.add({ type: 'unheard' });
    journal.add({ type: 'turn-end', at: journal.transcript.updatedAt, status: 'stopped', cut: true });
    if (!host.editor.isTrusted()) return;
    const release = await changes.claim(signal, onWait);
    try {
      await changes.recover();
    } catch (error) {
      host.log.error(`The changes of a turn that was cut off could not be listed: ${messageOf(error)}`);
    } finally {
      await release();
    }
    this.options.onFiles();
  }
}
