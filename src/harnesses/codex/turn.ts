// One of Hitch's turns. It lasts until no thread works and no question is open, so it can span several of Codex's:
// a sub-agent outlives the turn that started it, and the answer to a question may start another.
import type { Answers, Event, TurnEnd } from '../../core/events';
import { FailureError, messageOf, type Failure } from '../../core/failure';
import type { Launch } from '../harness';
import { turnFailure } from './account';
import { NAME } from './launch';
import type { ModelChoice } from './models';
import { Pending } from './pending';
import { Retries } from './retries';
import type { Rpc } from './rpc';
import { Translator, type Memory } from './translate';
import { terminalsReply, turnReply, type Notification, type ParamsOf, type TurnError } from './wire';

/** Stands for the id of a compaction's turn, which Codex does not give ahead. */
const COMPACTION = 'compaction';

interface TurnContext {
  rpc: Rpc;
  launch: Launch;
  /** The conversation's own thread. Any other is a sub-agent's. */
  root: string;
  choice: ModelChoice;
  memory: Memory;
  emit: (event: Event) => void;
  /** @param at the last of Codex's turns in the conversation's own thread */
  onEnd: (end: TurnEnd, at?: string) => void;
}

export class Turn {
  readonly pending: Pending;
  readonly retries: Retries = new Retries((error, resetsAt) => this.failureOf(error, resetsAt));
  private readonly content: Translator;
  /** Codex's turn in each thread that works. */
  private readonly running = new Map<string, string>();
  private readonly started = new Set<string>();
  /** Turns that Codex has promised and not begun. */
  private readonly promised = new Set<string>();
  /** Calls that must return before the turn can end. */
  private busy = 0;
  private end: TurnEnd = { status: 'completed' };
  private at?: string;
  private over = false;
  private readonly settings: { model: string; effort?: string };

  constructor(private readonly context: TurnContext) {
    const { rpc, launch, root, memory, emit, choice } = context;
    this.content = new Translator(root, launch.folders[0], memory, this.retries);
    this.pending = new Pending(rpc, launch, root, this.content, emit);
    this.settings = choice.current;
  }

  async send(input: object[]): Promise<void> {
    await this.request(
      () => this.start(input),
      (reason) => this.refused('the prompt', reason),
    );
  }

  async steer(input: object[]): Promise<boolean> {
    if (this.over || this.end.status !== 'completed' || this.promised.has(COMPACTION)) return false;
    return this.request(
      () => this.start(input),
      (reason) => this.context.launch.log.info(`${NAME} did not take a message: ${reason}`),
    );
  }

  async compact(): Promise<void> {
    const { rpc, root } = this.context;
    this.promised.add(COMPACTION);
    await this.request(
      () => rpc.call('thread/compact/start', { threadId: root }),
      (reason) => {
        this.promised.delete(COMPACTION);
        this.refused('the request to compact', reason);
      },
    );
  }

  answer(id: string, answers?: Answers): void {
    const text = this.pending.answer(id, answers);
    // That a question was skipped is no reason to set an idle agent to work.
    if (text && (answers || this.running.has(this.context.root))) void this.send([{ type: 'text', text }]);
    else this.settle();
  }

  interrupt(): void {
    if (this.content.stopping) return;
    this.content.stopping = true;
    this.end = { status: 'stopped' };
    this.pending.withdrawAll();
    for (const [threadId, turnId] of this.running)
      void this.context.rpc.attempt('turn/interrupt', { threadId, turnId });
    this.settle();
  }

  receive(notification: Notification): void {
    const { method, params } = notification;
    // A resumed thread reports its old counts, perhaps only after the prompt has gone out.
    if (method === 'thread/tokenUsage/updated' && !this.started.has(params.turnId)) return;
    for (const event of this.content.translate(notification)) this.context.emit(event);
    if (method === 'turn/started') this.onStarted(params);
    else if (method === 'turn/completed') this.onCompleted(params);
    else if (method === 'serverRequest/resolved') this.pending.withdraw(String(params.requestId));
    else if (method === 'item/completed' && params.item.type === 'agentMessage' && params.item.questions?.length) {
      this.pending.openAside(params.item.id, params.item.questions);
    }
  }

  /** Starts one of Codex's turns, or steers the one that runs. */
  private async start(input: object[]): Promise<void> {
    const { rpc, root } = this.context;
    const { turn } = turnReply.parse(await rpc.call('turn/start', { threadId: root, input, ...this.settings }));
    if (!this.started.has(turn.id)) this.promised.add(turn.id);
  }

  /** Holds the turn open until Codex has answered. */
  private async request(call: () => Promise<unknown>, onRefused: (reason: string) => void): Promise<boolean> {
    this.busy++;
    try {
      await call();
      return true;
    } catch (error) {
      // If the process has gone, `closed` says so.
      if (error instanceof FailureError) this.over = true;
      onRefused(messageOf(error));
      return false;
    } finally {
      this.busy--;
      this.settle();
    }
  }

  private refused(what: string, reason: string): void {
    this.fail({ kind: 'provider', message: `${NAME} did not take ${what}: ${reason}` });
  }

  private onStarted({ threadId, turn }: ParamsOf<'turn/started'>): void {
    this.started.add(turn.id);
    this.promised.delete(turn.id);
    if (threadId === this.context.root) this.promised.delete(COMPACTION);
    this.running.set(threadId, turn.id);
    if (this.content.stopping) void this.context.rpc.attempt('turn/interrupt', { threadId, turnId: turn.id });
  }

  private onCompleted({ threadId, turn }: ParamsOf<'turn/completed'>): void {
    const { root } = this.context;
    this.started.add(turn.id);
    this.promised.delete(turn.id);
    if (this.running.get(threadId) === turn.id) this.running.delete(threadId);
    this.pending.withdrawOf(threadId);
    if (threadId === root) {
      this.at = turn.id;
      if (turn.status === 'interrupted') this.interrupt();
      else if (turn.error) this.fail(this.failureOf(turn.error));
    }
    this.settle();
  }

  private failureOf(error: TurnError, resetsAt = this.content.resetsAt): Failure {
    return turnFailure(error, { ...this.context.launch.profile, model: this.settings.model }, resetsAt);
  }

  private fail(error: Failure): void {
    if (this.content.stopping) return;
    this.end = { status: 'failed', error };
    this.pending.withdrawAll();
  }

  private settle(): void {
    if (this.over || this.busy + this.running.size + this.promised.size > 0 || !this.pending.isEmpty) return;
    this.over = true;
    if (this.content.stopping) return void this.endCommands().finally(() => this.context.onEnd(this.end, this.at));
    for (const event of this.content.leftRunning()) this.context.emit(event);
    this.context.onEnd(this.end, this.at);
  }

  /** An interrupt leaves commands running. Those of earlier turns, such as a server, are meant to. */
  private async endCommands(): Promise<void> {
    const { rpc } = this.context;
    const { calls } = this.content;
    for (const threadId of new Set([...calls.values()].map((call) => call.threadId))) {
      const terminals = terminalsReply.safeParse(await rpc.attempt('thread/backgroundTerminals/list', { threadId }));
      for (const { itemId, processId } of terminals.data?.data ?? []) {
        if (calls.has(itemId)) await rpc.attempt('thread/backgroundTerminals/terminate', { threadId, processId });
      }
    }
  }
}
