// One turn from its prompt (or the agent's own wake-up) to its last snapshot.
import { randomUUID } from 'node:crypto';
import type { Recording, SessionChanges } from '../changes/session-changes';
import type { Event, TurnEnd } from '../core/events';
import { FailureError, failureOf, messageOf, type Failure } from '../core/failure';
import type { Item } from '../core/items';
import type { Settings } from '../core/journal';
import type { Phase } from '../core/messages';
import type { Mode } from '../core/mode';
import { isNews } from '../core/untold';
import { harnessById } from '../harnesses';
import type { Release } from '../runtime/lock';
import { isInside } from '../runtime/paths';
import type { Agent, Live } from './agent';
import { Checkpoints } from './checkpoints';
import { blamingChoices } from './choices';
import type { Confirm } from './consent';
import { Content } from './content';
import { briefOf, notesOf } from './context';
import { Gate, type Approver } from './gate';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { pathWithin, shownPath } from './policy';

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
  changes: SessionChanges;
  settings(): Settings;
  approver(): Approver | undefined;
  onPhase(): void;
  onText(text: string): void;
  onFiles(): void;
}

export class Turn {
  readonly gate: Gate;
  /** False once the harness is done with this turn: later events belong to the next. */
  listening = true;
  private stage: 'queued' | 'starting' | 'working' | 'stopping' = 'starting';
  private readonly content: Content;
  private readonly checkpoints: Checkpoints;
  private readonly stopping = new AbortController();
  private readonly recording = Promise.withResolvers<Recording>();
  private readonly ended = Promise.withResolvers<TurnEnd>();
  private readonly inputs = new Map<string, string | undefined>();
  /** Set while the agent finishes a turn of its own that began before our prompt could be sent. */
  private ownTurn: PromiseWithResolvers<void> | undefined;
  private prompted: boolean;
  private profileMode: Mode = 'ask';
  private cut = false;

  /** @param prompt absent if the agent woke by itself */
  constructor(
    private readonly options: TurnOptions,
    private readonly prompt?: string,
  ) {
    const { host, dir, journal, agent } = options;
    this.prompted = prompt === undefined;
    this.content = new Content(dir, journal, host.redactor, (text) => options.onText(text));
    this.checkpoints = new Checkpoints(this.recording.promise, host.log, () => options.onFiles());
    this.recording.promise.catch(() => undefined);
    this.gate = new Gate({
      host,
      journal,
      recording: this.recording.promise,
      connection: () => agent.live?.connection,
      carriesReasons: () => harnessById(agent.live?.profile.harness ?? '')?.capabilities.rejectReasons ?? false,
      mode: () => options.settings().mode ?? this.profileMode,
      approver: () => options.approver(),
      show: (event) => this.content.add(event),
      onChange: () => options.onPhase(),
    });
  }

  get phase(): Phase {
    const asking = this.gate.approvals.size + this.gate.questions.size > 0;
    return asking && this.stage !== 'stopping' ? 'waiting' : this.stage;
  }

  /** Never rejects. Events may be handed in as soon as it has been called. */
  async run(): Promise<void> {
    const { host, journal, changes } = this.options;
    const { signal } = this.stopping;
    const [id, settings, history] = [randomUUID(), this.options.settings(), journal.transcript.items.slice()];
    journal.add({ type: 'turn-start', turn: id, at: Date.now(), profile: settings.profile, prompt: this.prompt });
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
      const confirm: Confirm = async (request) => this.listening && !signal.aborted && this.gate.confirm(request);
      const opening = this.prompt === undefined ? undefined : this.options.agent.open(profile, signal, confirm);
      opening?.catch(() => undefined);
      if (opening) await this.saveFiles();
      const notify = (level: 'info' | 'warning', text: string) => {
        if (!history.some((item) => item.kind === 'notice' && item.text === text)) this.notice(level, text);
      };
      recording = await changes.record(id, { signal, notify });
      this.recording.resolve(recording);
      if (opening) await this.send(await opening, history);
      this.enter('working');
      end = await this.ended.promise;
    } catch (error) {
      end = signal.aborted ? { status: 'stopped' } : { status: 'failed', error: failureOf(error) };
      this.recording.reject(error);
      // An agent that woke by itself must not go on unrecorded.
      if (this.prompt === undefined || this.ownTurn) await this.options.agent.close();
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
        break;
      case 'turn-end':
        if (this.prompted)
          this.end(event.status === 'failed' ? { status: 'failed', error: event.error } : { status: event.status });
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
    }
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

  private async send(live: Live, history: Item[]): Promise<void> {
    const { journal, agent } = this.options;
    const text = this.prompt ?? '';
    await this.ownTurn?.promise;
    this.stopping.signal.throwIfAborted();
    if (!this.listening) return;
    this.prompted = true;
    const command = /^\/([\w:-]+)(\s|$)/.exec(text)?.[1];
    if (command && live.connection.isCommand?.(command)) return live.connection.prompt({ context: [], text });
    const { transcript } = journal;
    const brief = live.informed ? undefined : briefOf(history, transcript.folders);
    if (brief) this.notice('info', 'This agent does not have the conversation so far, so Hitch gave it a summary.');
    const context = [...(brief ? [brief] : []), ...notesOf(transcript, live.profile.mode)];
    if (isNews(transcript.untold.news())) journal.add({ type: 'told' });
    agent.informed(live);
    live.connection.prompt({ context, text });
  }

  private async finish(end: TurnEnd, recording: Recording | undefined): Promise<void> {
    this.listening = false;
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
    this.options.journal.add({ type: 'turn-end', at: Date.now(), ...end, ...(this.cut && { cut: true }) });
    this.options.onFiles();
  }
}
