// One profile's part of a turn: it starts the harness, hands over the prompt, and listens until the harness is done.
import type { Message } from '../core/attachments';
import type { Event, TurnEnd } from '../core/events';
import { failureOf } from '../core/failure';
import type { Item } from '../core/items';
import type { Phase } from '../core/messages';
import type { Mode } from '../core/mode';
import type { ResolvedProfile } from '../core/profile';
import type { Live } from './agent';
import type { Confirm } from './consent';
import type { Content } from './content';
import { briefFor, compactInstead, deliver, isCommand, isCompact, promptAfter, promptOf, type Told } from './delivery';
import type { Gate } from './gate';
import { LimitWatch } from './limit-watch';
import { pathWithin } from './policy';
import { Reminder } from './reminder';
import { startsHarmlessly } from './start-up';
import type { Timeouts } from './timeouts';
import type { Request, TurnOptions } from './turn-options';
import type { TurnFiles } from './turn-files';
import type { TurnSite } from './turn-site';

/** How long a harness gets to end its turn when asked to, before its process is ended. */
const GRACE_MS = 4000;

export type Stage = Exclude<Phase, 'idle' | 'waiting' | 'stopping'>;

/** What the legs of a turn share. */
export interface Shared extends TurnOptions {
  gate: Gate;
  content: Content;
  files: TurnFiles;
  place: TurnSite;
  timeouts: Timeouts;
  hasFallback: boolean;
  mode(): Mode;
  enter: (stage: Stage) => void;
}

export class Leg {
  /** False once the harness is done: later events belong to another turn. */
  listening = true;
  /** Its answer is a plan. */
  planning = false;
  /** Hitch has ended it, so the harness may be in any state. */
  brokenOff = false;
  profile: ResolvedProfile | undefined;
  private readonly ended = Promise.withResolvers<TurnEnd>();
  private readonly breaking = new AbortController();
  /** The harness has the prompt, or never will. */
  private readonly underWay = Promise.withResolvers<void>();
  private readonly inputs = new Map<string, string | undefined>();
  private readonly reminder: Reminder;
  private readonly limits: LimitWatch;
  /** Set while the agent finishes a turn of its own that began before our prompt could be sent. */
  private ownTurn: PromiseWithResolvers<void> | undefined;
  private prompted: boolean;
  /** The prompt carried what the agent is told only once. */
  private told: Told;
  /** How it ends, unless the harness completes first. */
  private verdict: TurnEnd | undefined;

  /** @param request absent if the agent woke by itself */
  constructor(
    private readonly shared: Shared,
    private readonly request?: Request,
  ) {
    this.prompted = !request;
    this.reminder = new Reminder(request?.output, (text) => this.remind(text));
    this.limits = new LimitWatch(shared.hasFallback, (error) => this.breakOff({ status: 'failed', error }));
  }

  /** Never rejects. Events may be handed in before it is called. */
  async run(resolve: () => Promise<ResolvedProfile>): Promise<TurnEnd> {
    const { agent, timeouts } = this.shared;
    try {
      const profile = await this.begin(resolve);
      this.shared.enter('working');
      timeouts.start(profile, (error) => this.breakOff({ status: 'failed', error }));
    } catch (error) {
      this.end({ status: 'failed', error: failureOf(error) });
      // An agent that woke by itself must not go on unrecorded.
      if (!this.request || this.ownTurn) await agent.close();
    }
    this.underWay.resolve();
    const end = await this.ended.promise;
    timeouts.stop();
    this.limits.stop();
    this.shared.gate.withdraw();
    this.shared.content.release();
    await this.takeBackTelling(end);
    return end;
  }

  handle(event: Event): void {
    const { gate, content, journal, files } = this.shared;
    this.shared.timeouts.see(event);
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
        content.release((held) => held.type !== 'tool-output');
        if (!this.verdict) void gate.ask(event, this.inputs.get(event.toolId ?? ''));
        break;
      case 'question':
        content.release((held) => held.type !== 'tool-output');
        gate.question(event);
        break;
      case 'withdrawn':
        gate.withdraw([event.id]);
        break;
      case 'thread':
        break;
      case 'tool-start': {
        const paths = event.call.paths?.map((path) => pathWithin(journal.transcript.folders, path));
        this.inputs.set(event.id, event.call.input);
        content.add(paths ? { ...event, call: { ...event.call, paths } } : event);
        break;
      }
      default:
        if (event.type === 'tool-end' && this.inputs.delete(event.id)) files.checkpoints.request();
        content.add(event);
        if (event.type === 'usage' || event.type === 'limits') {
          journal.flush();
          this.shared.onPhase();
        }
    }
    this.limits.see(event);
  }

  dropped(): void {
    this.ownTurn?.resolve();
  }

  /** Adds a message. False if the harness cannot take it now. @param isWorking whether the turn is, at that time */
  async steer(message: Message, isStarting: boolean, isWorking: () => boolean): Promise<boolean> {
    if (isStarting) await this.underWay.promise;
    const { live } = this.shared.agent;
    if (!live?.connection.steer || isCompact(message) || (await isCommand(message, live))) return false;
    const prompt = await promptOf(this.shared, message);
    // Behind an open request the message would only wait.
    if (!this.listening || this.verdict || !isWorking() || !(await live.connection.steer(prompt))) return false;
    this.shared.content.release((held) => held.type !== 'tool-output');
    this.shared.journal.add({ type: 'steer', text: message.text, attachments: message.attachments });
    return true;
  }

  /** Ends it in bounded time. The user's Stop goes before Hitch's own reasons. @param now without asking the harness */
  breakOff(verdict: TurnEnd, now = false): void {
    if (!this.listening) return;
    const { agent, gate } = this.shared;
    const kill = () => void agent.close().then(() => this.end({ status: 'stopped' }));
    const repeated = this.verdict !== undefined;
    if (!repeated || verdict.status === 'stopped') this.verdict = verdict;
    this.brokenOff ||= verdict.status === 'failed';
    this.breaking.abort();
    gate.withdraw();
    this.ownTurn?.resolve();
    if (now) return kill();
    if (repeated || !this.prompted) return;
    agent.live?.connection.interrupt();
    const timer = setTimeout(kill, GRACE_MS);
    void this.ended.promise.then(() => clearTimeout(timer));
  }

  private async begin(resolve: () => Promise<ResolvedProfile>): Promise<ResolvedProfile> {
    const { agent, files, place, gate, journal } = this.shared;
    const { request } = this;
    const { signal } = this.breaking;
    const history = journal.transcript.items.slice();
    const profile = (this.profile = await resolve());
    const { forAgent } = await place.arrive(profile, signal, () => this.shared.enter('copying'));
    await files.claim(signal, () => this.shared.enter('queued'));
    this.shared.enter('starting');
    const confirm: Confirm = async (asked) => this.listening && !signal.aborted && gate.confirm(asked);
    const open = () => agent.open(profile, signal, { confirm, site: forAgent });
    // What it wrote during the snapshot would count as having been there before.
    const opening = request && startsHarmlessly(profile, journal.transcript.folders) ? open() : undefined;
    opening?.catch(() => undefined);
    await files.record(signal, request !== undefined);
    await place.begin(signal, request !== undefined);
    if (request) await this.send(request, await (opening ?? open()), history);
    return profile;
  }

  private async send({ message, told = [], output, followUp }: Request, live: Live, history: Item[]): Promise<void> {
    const { shared } = this;
    const prompt = await promptAfter(
      shared,
      followUp ? [] : history,
      message,
      output ? [...told, output.request] : told,
    );
    const brief = isCompact(message) ? undefined : await briefFor(shared, live, history);
    const asCommand = await isCommand(message, live);
    await this.ownTurn?.promise;
    this.breaking.signal.throwIfAborted();
    if (!this.listening) return;
    if (isCompact(message) && !(live.informed && live.connection.compact)) {
      await compactInstead(shared, history);
      return this.end(output ? { status: 'failed', error: output.failure } : { status: 'completed' });
    }
    this.prompted = true;
    live.surroundings = undefined;
    this.planning = shared.mode() === 'plan' && !isCompact(message) && !asCommand;
    this.told = deliver(shared, live, prompt, asCommand, brief);
  }

  /** Some harnesses drop a prompt that they could not answer, and with it all that Hitch had added. */
  private async takeBackTelling({ status }: TurnEnd): Promise<void> {
    const { journal, agent } = this.shared;
    journal.flush();
    if (!this.told || status === 'completed' || journal.transcript.turn?.rows.answered) return;
    if (this.told === 'brief') await agent.close();
    journal.add({ type: 'unheard' });
  }

  private complete(): void {
    // An agent that waits hands in its result afterwards.
    const end = this.shared.tools.team?.wanted ? ({ status: 'completed' } as const) : this.reminder.verdict();
    if (end) this.end(end);
  }

  private remind(text: string): void {
    const { agent, gate, content, journal } = this.shared;
    if (!this.listening || !agent.live || this.verdict) return this.end({ status: 'stopped' });
    gate.withdraw();
    content.release();
    const notice = 'The agent gave no output that matches the schema, so Hitch asked once more.';
    journal.add({ type: 'notice', level: 'info', text: notice });
    agent.live.connection.prompt({ context: [], text });
  }

  private end(end: TurnEnd): void {
    this.listening = false;
    this.ended.resolve(end.status === 'completed' ? end : (this.verdict ?? end));
  }
}
