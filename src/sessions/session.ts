// One conversation and its changes. The journal is read only when something needs more than the summary.
import { rm } from 'node:fs/promises';
import { Copy } from '../changes/copies/copy';
import { IsolatedChanges } from '../changes/copies/isolated-changes';
import { SessionChanges } from '../changes/session-changes';
import type { Message, SlashCommand } from '../core/attachments';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { ReviewComment, Settings } from '../core/journal';
import type { Countdown, Helper, Phase } from '../core/messages';
import { stricter, type Mode } from '../core/mode';
import type { ResolvedProfile } from '../core/profile';
import type { Model } from '../harnesses/harness';
import type { Agent } from './agent';
import type { SendOptions } from './conversation';
import { COMPACT } from './delivery';
import { createEngine, type Engine } from './engine';
import type { Approver, Gate } from './gate';
import type { SessionHost } from './host';
import { Journal } from './journal';
import { modeAfterPlan, modeToContinueIn } from './modes';
import { commandsOnOffer, modelsOnOffer } from './offers';
import type { Queue } from './queue';
import type { TurnResult } from './result';
import { SessionReview } from './review';
import { standInFor, type Resting } from './route';
import { removeMirrors } from './site';
import { summaryOf, writeSummary, type Summary } from './summary';
import { ToolAccess } from './tool-access';

const CALLERS_PATIENCE_MS = 2 * 60_000;

export class Session {
  /** The phase, the title or the settings changed. */
  readonly changed = new Emitter();
  /** The list of pending changes may be different. */
  readonly filesChanged = new Emitter();
  readonly text = new Emitter<string>();
  /** A turn has ended, whoever began it. */
  readonly ended = new Emitter<TurnResult>();
  /** The user has pressed Stop, or it is being closed. */
  readonly stopped = new Emitter();
  readonly changes: SessionChanges;
  /** The same as `changes`, if the session works in a copy. */
  readonly isolated: IsolatedChanges | undefined;
  readonly review: SessionReview;
  readonly tools: ToolAccess;
  /** Answers approvals in the user's place. */
  approver: Approver | undefined;
  /** The loosest mode that it may work in. */
  ceiling = (): Mode => 'auto';
  summary: Summary;
  deleted = false;
  private loaded: Engine | undefined;
  /** The summary as last written. */
  private stored = '';

  /**
   * @param source the summary of a stored session, or a journal that is already open
   * @param ephemeral its journal is never written, and `delete` leaves nothing of it
   */
  constructor(
    private readonly host: SessionHost,
    readonly id: string,
    readonly dir: string,
    source: Summary | Journal,
    readonly ephemeral = false,
  ) {
    this.summary = source instanceof Journal ? summaryOf(source) : source;
    const { folders, copy } = this.summary;
    this.isolated = copy && new IsolatedChanges(host.folders, id, folders, new Copy(host.folders, copy, folders));
    this.changes = this.isolated ?? new SessionChanges(host.folders, id, folders);
    this.review = new SessionReview(this, host.editor, () => this.update());
    this.tools = new ToolAccess(host, folders);
    if (source instanceof Journal) this.attach(source);
  }

  /** @throws if it was written by a newer version of Hitch */
  get journal(): Journal {
    return this.load().journal;
  }

  get copy(): Copy | undefined {
    return this.isolated?.copy;
  }

  /** The user's folders. The agent works in `summary.folders`. */
  get origins(): string[] {
    return this.copy?.origins ?? this.summary.folders;
  }

  get title(): string {
    return this.summary.title ?? 'New session';
  }

  get phase(): Phase {
    return this.loaded?.conversation.phase ?? 'idle';
  }

  /** The mode that it works in now. */
  get mode(): Mode {
    const { mode, profile } = this.settings;
    const choice = this.host.profiles.choice(profile);
    const chosen = mode ?? (choice && !choice.problem ? choice.profile.mode : 'ask');
    return this.loaded?.conversation.turn?.mode ?? stricter(chosen, this.ceiling());
  }

  /** The one that has the running turn. */
  get turnProfile(): ResolvedProfile | undefined {
    return this.loaded?.conversation.turn?.profile;
  }

  /** What it waits for, or else the agent's own line. */
  get status(): string | undefined {
    const { wanted, status } = this.tools.team ?? {};
    return (
      [this.phase === 'sleeping' && wanted && `waiting for ${wanted.what}`, status].filter(Boolean).join(' · ') ||
      undefined
    );
  }

  get helpers(): Helper[] {
    return this.tools.team?.helpers ?? [];
  }

  get countdown(): Countdown | undefined {
    return this.loaded?.retries.countdown;
  }

  /** The fallback that gets the next prompt, while the chosen profile rests. */
  get standIn(): Resting | undefined {
    return standInFor(this.host, this.settings, this.loaded?.broken);
  }

  get isDraft(): boolean {
    return !this.ephemeral && (this.loaded?.journal.draft ?? false);
  }

  /** Its journal has been read. */
  get isOpen(): boolean {
    return this.loaded !== undefined;
  }

  get hasProcess(): boolean {
    return this.loaded?.conversation.agent.live !== undefined;
  }

  /** Whether a new process could go on with the running one's conversation. */
  get canResume(): boolean {
    return !this.loaded?.conversation.agent.live?.connection.forgetful;
  }

  /** The running turn's approvals and questions. */
  get gate(): Gate | undefined {
    return this.loaded?.conversation.turn?.gate;
  }

  get agent(): Agent {
    return this.load().conversation.agent;
  }

  get queue(): Queue {
    return this.load().queue;
  }

  get settings(): Settings {
    return this.journal.transcript.settings ?? { profile: '' };
  }

  configure(settings: Settings): void {
    const { mode, profile, model } = this.settings;
    if (settings.profile !== profile) this.cancelCountdown();
    // Limits are often a model's own.
    else if (settings.model !== model) this.host.rests.wake(profile);
    // Choosing another mode is how the user takes back "Allow for this session". Another profile may bring one too.
    if (settings.mode !== mode || settings.profile !== profile) this.journal.add({ type: 'grants', keys: [] });
    this.journal.add({ type: 'settings', settings });
    this.update();
  }

  rename(title: string): void {
    this.journal.add({ type: 'title', title });
    this.update();
  }

  setComments(comments: ReviewComment[]): void {
    this.journal.add({ type: 'comments', comments });
    this.update();
  }

  /** Takes in what another window has written, and closes a turn that it has left open. */
  refresh(): void {
    this.journal.refresh();
    if (this.phase === 'idle') this.load().conversation.recover();
    this.update();
  }

  /** Stores a draft, which until now has left nothing on disk. */
  persist(): void {
    if (!this.ephemeral) this.journal.persist();
    this.update();
  }

  /** Waits for the turns before it. A failed turn resolves too. */
  send(message: string | Message, options?: SendOptions): Promise<TurnResult> {
    if (this.deleted) throw new Error('This session was deleted. Start a new one.');
    this.persist();
    return this.load().conversation.send(typeof message === 'string' ? { text: message } : message, options);
  }

  /** As from the composer. During a turn the message joins the queue, and this resolves to nothing. */
  async submit(message: Message): Promise<TurnResult | undefined> {
    // What waits in the queue may outlast the bytes of a draft.
    if (message.attachments && this.phase !== 'idle') await this.host.attachments.keep(message.attachments, this.dir);
    return this.phase === 'idle' ? this.send(message) : void this.queue.add(message);
  }

  /** For a caller who has no countdown to watch: resolves once no other try follows. */
  async sendAndWait(message: string, options?: SendOptions): Promise<TurnResult> {
    const first = await this.send(message, { ...options, patienceMs: CALLERS_PATIENCE_MS });
    return this.load().retries.lastOf(first);
  }

  /** Runs the last turn again, if it failed. */
  retry(): Promise<TurnResult | undefined> {
    return this.load().retries.now();
  }

  /** The same with another profile, which the session keeps. */
  continueWith(profile: string): Promise<TurnResult | undefined> {
    this.host.rests.wake(profile);
    this.configure({ profile, mode: modeToContinueIn(this.host.profiles, this.settings, profile) });
    return this.retry();
  }

  retryAtReset(): void {
    this.load().retries.atReset();
  }

  cancelCountdown(): void {
    this.loaded?.retries.cancel();
  }

  /** Leaves Plan mode if the last turn ended with a plan, and gives the message that sets the agent to work. */
  approvePlan(): Message | undefined {
    const { transcript } = this.journal;
    if (this.phase !== 'idle' || !transcript.items.findLast((item) => item.kind === 'end')?.planned) return undefined;
    const mode = modeAfterPlan(this.host.profiles, this.settings, transcript.modeBeforePlan);
    if (mode !== this.settings.mode) this.configure({ ...this.settings, mode });
    this.journal.add({ type: 'note', text: 'The user approved your plan and left plan mode. You may edit files now.' });
    return { text: 'Go ahead with the plan.' };
  }

  compact(): Promise<TurnResult | undefined> {
    return this.submit({ text: `/${COMPACT.name}` });
  }

  async stop(): Promise<void> {
    this.pause();
    await Promise.all([this.loaded?.conversation.stop(), this.tools.team?.stopChildren()]);
    // What an earlier turn left running in the background.
    if (this.loaded?.conversation.agent.live?.ranCommands) await this.rest();
  }

  /** Starts the harness if need be, since only it knows. @throws FailureError */
  models(signal: AbortSignal): Promise<Model[]> {
    return modelsOnOffer(this.host, this, signal);
  }

  /** What can follow a "/". Starts the harness if need be. @throws FailureError */
  commands(signal: AbortSignal): Promise<SlashCommand[]> {
    return commandsOnOffer(this.host, this, signal);
  }

  /** After an update or a sign-in: the next prompt gets a new process, if this session runs that harness. */
  async renew(harness: string): Promise<void> {
    const live = this.loaded?.conversation.agent.live;
    if (live?.profile.harness !== harness) return;
    live.outdated = true;
    await this.rest();
  }

  /** Ends the harness if it is idle. The next prompt resumes it. */
  async rest(): Promise<void> {
    if (this.phase === 'idle') await this.loaded?.conversation.agent.close();
  }

  /** During a turn in an environment: makes the files here and there alike. */
  async sync(): Promise<void> {
    await this.loaded?.conversation.turn?.sync();
  }

  /** Stops the turn, and runs `work` with no other beginning. Resolves to nothing if the user stops that too. */
  betweenTurns<T>(work: () => Promise<T>): Promise<T | undefined> {
    this.pause();
    return this.load().conversation.betweenTurns(work);
  }

  /** Takes a step of making the copy ahead of the first turn. No turn begins, and nothing is deleted, meanwhile. */
  async making(step: (copy: Copy) => Promise<unknown>): Promise<void> {
    const { copy } = this;
    if (!copy || this.deleted || copy.stage !== 'none') return;
    await this.load().conversation.exclusively(() => step(copy));
  }

  /** Ends the turn and the process. The next prompt resumes. @param cut the window is closing */
  async suspend(cut = false): Promise<void> {
    if (!this.loaded) return;
    const { conversation, journal } = this.loaded;
    this.pause();
    await Promise.all([conversation.stop(cut ? 'cut' : 'stop'), cut || this.tools.team?.stopChildren()]);
    await conversation.agent.close();
    journal.flush();
  }

  /** Changes no file in the workspace. A copy goes too, with whatever was not applied. */
  async delete(): Promise<void> {
    const stored = !this.isDraft;
    this.deleted = true;
    await this.suspend(this.ephemeral);
    if (this.loaded) this.loaded.journal.draft = true;
    if (this.copy) void removeMirrors(this.host, this.copy);
    if (stored) await this.changes.release();
    await rm(this.dir, { recursive: true, force: true });
  }

  /** Nothing more is sent until the user says so. */
  private pause(): void {
    this.loaded?.queue.pause();
    this.cancelCountdown();
    this.stopped.fire();
  }

  private load() {
    return this.loaded ?? this.attach(new Journal(this.dir, this.host.redactor, this.host.log));
  }

  private attach(journal: Journal): Engine {
    const { host, dir, changes, origins, copy, tools, ephemeral } = this;
    this.loaded = createEngine({
      host,
      dir,
      journal,
      changes,
      origins,
      copy,
      tools,
      ephemeral,
      settings: () => this.settings,
      ceiling: () => this.ceiling(),
      approver: () => this.approver,
      onChange: () => this.update(),
      onEnd: (result) => this.ended.fire(result),
      onText: (text) => this.text.fire(text),
      onFiles: () => this.filesChanged.fire(),
    });
    this.loaded.conversation.recover();
    return this.loaded;
  }

  private update(): void {
    this.summary = summaryOf(this.journal);
    const text = JSON.stringify(this.summary);
    // During a turn it would be stale at once, and whoever finds it so reads the journal.
    if (text !== this.stored && !this.journal.draft && (this.phase === 'idle' || !this.stored)) {
      try {
        writeSummary(this.dir, this.summary);
        this.stored = text;
      } catch (error) {
        this.host.log.warn(`The summary of a session could not be saved: ${messageOf(error)}`);
      }
    }
    this.changed.fire();
  }
}
