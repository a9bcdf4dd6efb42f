// One turn from its prompt (or the agent's own wake-up) to its last snapshot. At a limit it goes on with another profile.
import { randomUUID } from 'node:crypto';
import type { Message } from '../core/attachments';
import type { Event, TurnEnd } from '../core/events';
import { FailureError, isLimit, type Failure } from '../core/failure';
import type { Settings } from '../core/journal';
import type { Phase } from '../core/messages';
import { stricter, type Mode } from '../core/mode';
import type { ResolvedProfile } from '../core/profile';
import { harnessById } from '../harnesses';
import { blamingChoices } from './choices';
import { Content } from './content';
import { isCompact, looksLikeCommand } from './delivery';
import { Gate } from './gate';
import { warnOfGitWork } from './git-work';
import { CARRY_ON, Handoffs } from './handoffs';
import { Leg, type Shared, type Stage } from './leg';
import { Route } from './route';
import { Sleep } from './sleep';
import { Timeouts } from './timeouts';
import { TurnFiles } from './turn-files';
import type { Request, TurnOptions } from './turn-options';
import { TurnSite } from './turn-site';
import { Verification } from './verification';

export const UNTRUSTED: Failure = {
  kind: 'untrusted',
  message:
    'Agents run commands and edit files, so Hitch starts none in an untrusted workspace. Trust this one to go on.',
  fixes: [{ action: 'trust' }],
};

/** Failures that the next profile would meet too, or that the user has asked for. */
const ENDS_THE_TURN = new Set<Failure['kind']>(['untrusted', 'timeout']);

/** How long the `after` hooks get once the user has pressed Stop. */
const AFTER_STOP_MS = 10_000;

/** `interrupt` makes way for the user's next message, and leaves the harness's commands alone. `cut`: the window is closing. */
export type StopKind = 'stop' | 'interrupt' | 'cut';

export class Turn {
  readonly id = randomUUID();
  readonly gate: Gate;
  readonly route: Route;
  private readonly settings: Settings;
  private readonly shared: Shared;
  private readonly handoffs: Handoffs;
  private leg: Leg;
  private readonly verification: Verification;
  private readonly sleep: Sleep;
  private readonly stopping = new AbortController();
  private stage: Stage = 'starting';
  private stopped: StopKind | undefined;
  private over = false;

  /** @param request absent if the agent woke by itself @param onListen it takes events again, after a check */
  constructor(
    private readonly options: TurnOptions,
    private readonly request: Request | undefined,
    private readonly onListen: () => void,
  ) {
    const { host, dir, journal, agent, tools } = options;
    const chosen = options.settings();
    const awake = request ? undefined : agent.live?.profile.name;
    this.settings = awake === undefined || awake === chosen.profile ? chosen : { profile: awake };
    // A command is the chosen harness's own.
    const alone = !request || request.alone || (looksLikeCommand(request.message) && !isCompact(request.message));
    this.route = new Route(host, chosen, alone, awake);
    this.handoffs = new Handoffs(options, this.route);
    const content = new Content(dir, journal, host.redactor, (text) => options.onText(text));
    const place = new TurnSite(options, content);
    const files = new TurnFiles(options, this.id, () => place.sync());
    this.verification = new Verification(options, content, request?.verify);
    tools.output = request?.output;
    this.gate = new Gate({
      host,
      journal,
      tools,
      recording: () => files.recording,
      sync: (named) => place.sync(named),
      connection: () => agent.live?.connection,
      carriesReasons: () => harnessById(agent.live?.profile.harness ?? '')?.capabilities.rejectReasons ?? false,
      mode: () => this.mode,
      approver: () => options.approver(),
      show: (event) => content.add(event),
      onChange: () => options.onPhase(),
    });
    this.shared = {
      ...options,
      gate: this.gate,
      content,
      files,
      place,
      timeouts: new Timeouts(() => this.phase === 'waiting'),
      hasFallback: this.route.hasFallback,
      mode: () => this.mode,
      enter: (stage) => {
        this.stage = stage;
        options.onPhase();
      },
    };
    this.sleep = new Sleep(this.shared);
    this.leg = new Leg(this.shared, request);
  }

  get phase(): Phase {
    if (this.stopped) return 'stopping';
    return this.gate.approvals.size + this.gate.questions.size > 0 ? 'waiting' : this.stage;
  }

  /** False once the harness is done with this turn: later events belong to the next. */
  get listening(): boolean {
    return this.leg.listening;
  }

  /** The one that had the turn last, if it could be read. */
  get profile(): ResolvedProfile | undefined {
    return this.leg.profile;
  }

  get mode(): Mode {
    return stricter(this.options.settings().mode ?? this.route.profileMode, this.options.ceiling());
  }

  /** Brings back what the agent has done in an environment, and sends what has changed here. */
  sync(): Promise<void> {
    return this.shared.place.sync();
  }

  /** Never rejects. Events may be handed in as soon as it has been called. */
  async run(): Promise<void> {
    const { journal } = this.options;
    const { text: prompt, attachments } = this.request?.message ?? {};
    const first = this.route.take(this.request?.insist);
    const profile = first ?? this.handoffs.last ?? this.settings.profile;
    journal.add({ type: 'turn-start', turn: this.id, at: Date.now(), profile, prompt, attachments });
    if (first !== undefined && this.request) this.handoffs.begin(first);
    await this.finish(
      first === undefined ? this.refuse() : await this.followUp(await this.travel(first, this.request)),
    );
    await this.shared.files.release();
  }

  handle(event: Event): void {
    this.leg.handle(event);
  }

  /** The process has been ended. */
  dropped(): void {
    this.leg.dropped();
  }

  /** Adds a message to this turn. False if the harness cannot take it now. */
  async steer(message: Message): Promise<boolean> {
    if (this.phase === 'sleeping') return !looksLikeCommand(message) && this.sleep.wake(message);
    return this.leg.steer(
      message,
      this.phase === 'starting' || this.phase === 'copying',
      () => this.phase === 'working',
    );
  }

  stop(kind: StopKind): void {
    if (this.over) return;
    if (this.stopped !== 'cut' && !(this.stopped && kind === 'interrupt')) this.stopped = kind;
    this.options.onPhase();
    this.stopping.abort();
    this.leg.breakOff({ status: 'stopped' }, kind === 'cut');
  }

  private refuse(): TurnEnd {
    this.leg.listening = false;
    return { status: 'failed', error: this.route.allResting };
  }

  /** Another leg follows a wait, and a check that fails. */
  private async followUp(end: TurnEnd): Promise<TurnEnd> {
    const { shared, stopping } = this;
    const { tools } = this.options;
    while (end.status === 'completed' && !this.stopped) {
      const wait = tools.team?.wanted;
      if (!wait && !(await this.needsCheck())) break;
      const next = await (wait ? this.sleep.run(wait, stopping.signal) : this.check());
      if (this.stopped) return { status: 'stopped' };
      if (!next) break;
      const request = { ...next, followUp: true, output: tools.output?.given ? undefined : tools.output };
      const profile = this.leg.profile?.name ?? this.settings.profile;
      this.leg = new Leg(shared, request);
      this.onListen();
      end = await this.travel(profile, request);
    }
    return end;
  }

  private async needsCheck(): Promise<boolean> {
    const { verification, shared } = this;
    return verification.isSet && (verification.check !== undefined || (await shared.files.hasChanged()));
  }

  private async check(): Promise<Request | undefined> {
    const { changes, place, enter } = this.shared;
    const { site } = place;
    if (!site) return undefined;
    enter('checking');
    const run = () => this.verification.run(site, this.stopping.signal).finally(() => place.sync());
    const message = await changes.checking(run);
    return message && { message };
  }

  /** Leg after leg, until one ends for another reason than a limit, or no profile is left. */
  private async travel(first: string, request: Request | undefined): Promise<TurnEnd> {
    const { host, agent, journal } = this.options;
    let limit: Failure | undefined;
    let answered = false;
    for (let name: string | undefined = first; ;) {
      const end = await this.runLeg(name);
      const worked = journal.transcript.turn?.rows.answered ?? false;
      answered ||= worked;
      // A command may complete without the model.
      if (end.status === 'completed' && !(request && looksLikeCommand(request.message))) host.rests.wake(name);
      if (end.status !== 'failed') return end;
      const { error } = end;
      if (isLimit(error)) host.rests.limited(name, (limit = error));
      else if (
        name === this.settings.profile ||
        worked ||
        this.shared.files.failed ||
        this.shared.place.failed ||
        ENDS_THE_TURN.has(error.kind)
      )
        return end;
      else limit = this.handoffs.passOver(name, error, limit);

      // Its commands must not go on under the next agent's hands.
      if (this.route.peek() !== undefined) await agent.close();
      if (this.stopped) return { status: 'stopped' };
      const from = name;
      name = this.route.take();
      if (name === undefined || !request) return { status: 'failed', error: limit };
      this.leg = new Leg(this.shared, answered ? { ...request, told: [CARRY_ON] } : request);
      this.handoffs.goOn(from, name, error);
      this.shared.enter('starting');
    }
  }

  private async runLeg(name: string): Promise<TurnEnd> {
    const { host, agent } = this.options;
    const end = await this.leg.run(() => {
      if (!host.editor.isTrusted()) throw new FailureError(UNTRUSTED);
      const { settings, ceiling } = this.options;
      return this.route.resolve(name, ceiling() === 'auto' ? settings().mode : this.mode);
    });
    if (this.leg.brokenOff && end.status !== 'completed') await agent.close();
    if (end.status !== 'failed') return end;
    const error = name === this.settings.profile ? blamingChoices(end.error, this.settings) : end.error;
    return { ...end, error: host.profiles.withWaysIn(error, name) };
  }

  private async finish(end: TurnEnd): Promise<void> {
    const { agent, journal, tools } = this.options;
    const { files, place } = this.shared;
    tools.output = undefined;
    if (this.stage === 'sleeping') this.stage = 'working';
    // Only the end of the process ends the commands that it has detached, and they may be writing.
    if (this.stopped === 'stop' && agent.live?.ranCommands) await agent.close();
    await place.leave(
      this.stopped && this.stopped !== 'cut' ? AbortSignal.timeout(AFTER_STOP_MS) : this.stopping.signal,
    );
    this.over = true;
    await files.end();
    await tools.team?.endTurn();
    if (this.stopped !== 'cut') await warnOfGitWork(this.options, this.id);
    const cut = this.stopped === 'cut' && end.status !== 'completed';
    const changed = end.status === 'completed' || cut ? undefined : await files.changed();
    const planned = this.leg.planning && this.mode === 'plan' && end.status === 'completed';
    const { check } = this.verification;
    const marks = {
      ...(cut && { cut }),
      ...(planned && { planned }),
      ...(changed && { changed }),
      ...(check && { check }),
    };
    journal.add({ type: 'turn-end', at: Date.now(), ...end, ...marks });
    this.options.onFiles();
  }
}
