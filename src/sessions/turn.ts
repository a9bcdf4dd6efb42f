// One turn from its prompt (or the agent's own wake-up) to its last snapshot.
import { randomUUID } from 'node:crypto';
import type { Recording, SessionChanges } from '../changes/session-changes';
import type { Message } from '../core/attachments';
import type { Event, TurnEnd } from '../core/events';
import { FailureError, failureOf, messageOf, type Failure } from '../core/failure';
import type { Item } from '../core/items';
import type { Settings } from '../core/journal';
import type { Phase } from '../core/messages';
import type { Mode } from '../core/mode';
import { harnessById } from '../harnesses';
import type { Release } from '../runtime/lock';
import { isInside } from '../runtime/paths';
import type { Output } from '../tools/output';
import type { Agent, Live } from './agent';
import { Checkpoints } from './checkpoints';
import { blamingChoices } from './choices';
import type { Confirm } from './consent';
import { Content } from './content';
import { compactInstead, deliver, isCommand, isCompact, promptAfter, promptOf } from './delivery';
import { Gate, type Approver } from './gate';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { pathWithin, shownPath } from './policy';
import { Reminder } from './reminder';
import type { ToolAccess } from './tool-access';

/** How long a harness gets to end its turn after Stop, before its process is ended. */
const STOP_GRACE_MS = 4000;

export const UNTRUSTED: Failure = {
  kind: 'untrusted',
  message:
    'Agents run commands and edit files, so Hitch starts none in an untrusted workspace. Trust this one to go on.',
  fixes: [{ action: 'trust' }],
};

export interface TurnOptions {
  host: SessionHost;
  dir: string;
  journal: Journal;
  agent: Agent;
  tools: ToolAccess;
  changes: SessionChanges;
  settings(): Settings;
  approver(): Approver | undefined;
  onPhase(): void;
  onText(text: string): void;
  onFiles(): void;
}

export interface Request {
  message: Message;
  /** What Hitch tells the agent ahead of this message alone. */
  told?: string[];
  /** What the agent must hand in for the turn to complete. */
  output?: Output;
}

export class Turn {
  readonly gate: Gate;
  /** False once the harness is done with this turn: later events belong to the next. */
  listening = true;
  private stage: 'queued' | 'starting' | 'working' | 'stopping' = 'starting';
  private readonly content: Content;
  private readonly checkpoints: Checkpoints;
  private readonly reminder: Reminder;
  private readonly stopping = new AbortController();
  private readonly recording = Promise.withResolvers<Recording>();
  private readonly ended = Promise.withResolvers<TurnEnd>();
  /** The harness has the prompt, or never will. */
  private readonly underWay = Promise.withResolvers<void>();
  private readonly inputs = new Map<string, string | undefined>();
  /** Set while the agent finishes a turn of its own that began before our prompt could be sent. */
  private ownTurn: PromiseWithResolvers<void> | undefined;
  private prompted: boolean;
  private profileMode: Mode = 'ask';
  private cut = false;
  private planning = false;

  /** @param request absent if the agent woke by itself */
  constructor(
    private readonly options: TurnOptions,
    private readonly request?: Request,
  ) {
    const { host, dir, journal, agent, tools } = options;
    this.prompted = !request;
    this.content = new Content(dir, journal, host.redactor, (text) => options.onText(text));
    this.checkpoints = new Checkpoints(this.recording.promise, host.log, () => options.onFiles());
    this.reminder = new Reminder(request?.output, (text) => this.remind(text));
    tools.output = request?.output;
    this.recording.promise.catch(() => undefined);
    this.gate = new Gate({
      host,
      journal,
      tools,
      recording: this.recording.promise,
      connection: () => agent.live?.connection,
      carriesReasons: () => harnessById(agent.live?.profile.harness ?? '')?.capabilities.rejectReasons ?? false,
      mode: () => this.mode,
      approver: () => options.approver(),
      show: (event) => this.content.add(event),
      onChange: () => options.onPhase(),
    });
  }

  get phase(): Phase {
    const asking = this.gate.approvals.size + this.gate.questions.size > 0;
    return asking && this.stage !== 'stopping' ? 'waiting' : this.stage;
  }

  private get mode(): Mode {
    return this.options.settings().mode ?? this.profileMode;
  }

  /** Never rejects. Events may be handed in as soon as it has been called. */
  async run(): Promise<void> {
    const { host, journal, changes } = this.options;
    const { signal } = this.stopping;
    const [id, settings, history] = [randomUUID(), this.options.settings(), journal.transcript.items.slice()];
    const { request } = this;
    const { text: prompt, attachments } = request?.message ?? {};
    journal.add({ type: 'turn-start', turn: id, at: Date.now(), profile: settings.profile, prompt, attachments });
    let release: Release | undefined;
    let recording: Recording | undefined;
    let end: TurnEnd;
    try {
      if (!host.editor.isTrusted()) throw new FailureError(UNTRUSTED);
      const profile = await host.profiles.resolve(settings);
      this.profileMode = profile.mode;
      await host.folders.git.locate();
      release = await changes.claim(signal, () => this.enter('queued'));
      this.enter('starting');
      // The harness starts while the snapshot is taken. It writes nothing before it has the prompt.
      const confirm: Confirm = async (asked) => this.listening && !signal.aborted && this.gate.confirm(asked);
      const opening = request && this.options.agent.open(profile, signal, confirm);
      opening?.catch(() => undefined);
      if (opening) await this.saveFiles();
      const notify = (level: 'info' | 'warning', text: string) => {
        if (!history.some((item) => item.kind === 'notice' && item.text === text)) this.notice(level, text);
      };
      recording = await changes.record(id, { signal, notify });
      this.recording.resolve(recording);
      if (request && opening) await this.send(request, await opening, history);
      this.enter('working');
      this.underWay.resolve();
      end = await this.ended.promise;
    } catch (error) {
      end = signal.aborted ? { status: 'stopped' } : { status: 'failed', error: failureOf(error) };
      this.recording.reject(error);
      // An agent that woke by itself must not go on unrecorded.
      if (!request || this.ownTurn) await this.options.agent.close();
    }
    if (end.status === 'failed') {
      end = { ...end, error: host.profiles.withWaysIn(blamingChoices(end.error, settings), settings.profile) };
    }
    await this.finish(end, recording);
    await release?.();
  }

  handle(event: Event): void {
    switch (event.type) {
      case 'turn-start':
        if (!this.prompted) this.ownTurn = Promise.withResolvers();
        this.reminder.postpone();
        break;
      case 'turn-end':
        if (this.prompted && event.status === 'completed') this.complete();
        else if (this.prompted)
          this.end(event.status === 'failed' ? { status: 'failed', error: event.error } : { status: 'stopped' });
        this.ownTurn?.resolve();
        break;
      case 'closed':
        this.end({ status: 'failed', error: event.error });
        this.ownTurn?.resolve();
        break;
      case 'approval':
        this.content.release((held) => held.type !== 'tool-output');
        if (this.stage === 'stopping') break;
        void this.gate.ask(event, this.inputs.get(event.toolId ?? ''));
        break;
      case 'question':
        this.content.release((held) => held.type !== 'tool-output');
        this.gate.question(event);
        break;
      case 'withdrawn':
        this.gate.withdraw([event.id]);
        break;
      case 'thread':
        break;
      case 'tool-start': {
        const { folders } = this.options.journal.transcript;
        const paths = event.call.paths?.map((path) => pathWithin(folders, path));
        this.inputs.set(event.id, event.call.input);
        this.content.add(paths ? { ...event, call: { ...event.call, paths } } : event);
        break;
      }
      default:
        if (event.type === 'tool-end' && this.inputs.delete(event.id)) this.checkpoints.request();
        this.content.add(event);
        if (event.type === 'usage' || event.type === 'limits') {
          this.options.journal.flush();
          this.options.onPhase();
        }
    }
  }

  /** Adds a message to this turn. False if the harness cannot take it now. */
  async steer(message: Message): Promise<boolean> {
    if (this.phase === 'starting') await this.underWay.promise;
    const { live } = this.options.agent;
    if (!live?.connection.steer || isCompact(message) || isCommand(message, live)) return false;
    const prompt = await promptOf(this.options, message);
    // Behind an open request the message would only wait.
    if (!this.listening || this.phase !== 'working' || !(await live.connection.steer(prompt))) return false;
    this.content.release((held) => held.type !== 'tool-output');
    this.options.journal.add({ type: 'steer', text: message.text, attachments: message.attachments });
    return true;
  }

  /** @param cut the window is closing, so there is no time to ask the harness */
  stop(cut = false): void {
    if (!this.listening) return;
    const { agent } = this.options;
    const kill = () => void agent.close().then(() => this.end({ status: 'stopped' }));
    const repeated = this.stage === 'stopping';
    this.cut ||= cut;
    this.enter('stopping');
    this.stopping.abort();
    this.gate.withdraw();
    this.ownTurn?.resolve();
    if (cut) return kill();
    if (repeated || !this.prompted) return;
    agent.live?.connection.interrupt();
    const timer = setTimeout(kill, STOP_GRACE_MS);
    void this.ended.promise.then(() => clearTimeout(timer));
  }

  private complete(): void {
    const end = this.reminder.verdict();
    if (end) this.end(end);
  }

  private remind(text: string): void {
    const { live } = this.options.agent;
    if (!this.listening || !live || this.stage === 'stopping') return this.end({ status: 'stopped' });
    this.gate.withdraw();
    this.content.release();
    this.notice('info', 'The agent gave no output that matches the schema, so Hitch asked once more.');
    live.connection.prompt({ context: [], text });
  }

  private end(end: TurnEnd): void {
    this.listening = false;
    this.ended.resolve(this.stage === 'stopping' && end.status === 'failed' ? { status: 'stopped' } : end);
  }

  private enter(stage: Turn['stage']): void {
    if (this.stage === 'stopping') return;
    this.stage = stage;
    this.options.onPhase();
  }

  private notice(level: 'info' | 'warning', text: string): void {
    this.options.journal.add({ type: 'notice', level, text });
  }

  private async saveFiles(): Promise<void> {
    const { editor } = this.options.host;
    const { folders } = this.options.journal.transcript;
    const unsaved = editor.unsavedFiles().filter((file) => folders.some((folder) => isInside(folder, file)));
    const failed = (await editor.save(unsaved)).map((file) => shownPath(folders, file));
    if (failed.length > 0)
      this.notice('warning', `Could not save ${failed.join(', ')}. The agent sees what is on disk.`);
  }

  private async send({ message, told = [], output }: Request, live: Live, history: Item[]): Promise<void> {
    const prompt = await promptAfter(this.options, history, message, output ? [...told, output.request] : told);
    await this.ownTurn?.promise;
    this.stopping.signal.throwIfAborted();
    if (!this.listening) return;
    if (isCompact(message) && !(live.informed && live.connection.compact)) {
      await compactInstead(this.options, history);
      return this.end(output ? { status: 'failed', error: output.failure } : { status: 'completed' });
    }
    this.prompted = true;
    this.planning = this.mode === 'plan' && !isCompact(message) && !isCommand(message, live);
    deliver(this.options, live, prompt, history);
  }

  private async finish(end: TurnEnd, recording: Recording | undefined): Promise<void> {
    this.listening = false;
    this.options.tools.output = undefined;
    this.underWay.resolve();
    this.gate.withdraw();
    this.content.release();
    await this.checkpoints.stop();
    try {
      await recording?.end();
    } catch (error) {
      this.notice(
        'warning',
        `The snapshot after this turn failed (${messageOf(error)}). Its last changes will be listed after the next prompt.`,
      );
    }
    const planned = this.planning && this.mode === 'plan' && end.status === 'completed';
    const marks = { ...(this.cut && { cut: this.cut }), ...(planned && { planned }) };
    this.options.journal.add({ type: 'turn-end', at: Date.now(), ...end, ...marks });
    this.options.onFiles();
  }
}
