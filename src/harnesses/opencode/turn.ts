// One turn, and when it is over. "Idle" alone does not say: after an error or an abort it comes twice, first while
// the turn is still being wound up. A prompt sent between the two is lost.
import type { Event, TurnEnd } from '../../core/events';
import { messageOf } from '../../core/failure';
import type { Launch } from '../harness';
import { turnFailure } from './failures';
import type { KnownModel } from './models';
import { Requests } from './requests';
import { Translator } from './translate';
import type { WireError, WireEvent } from './wire';

/** How long to wait for the second idle. */
const WIND_UP_MS = 3000;

export interface TurnContext {
  launch: Launch;
  sessionID: string;
  models: KnownModel[];
  servers: string[];
  emit: (event: Event) => void;
  send: (route: string, body?: object) => void;
}

export class Turn {
  readonly requests: Requests;
  private readonly translator: Translator;
  private phase: 'sent' | 'busy' | 'over' = 'sent';
  /** Whether each of the model's messages is complete. */
  private readonly messages = new Map<string, boolean>();
  private readonly begun = Promise.withResolvers<undefined>();
  /** The latest of the user's messages that the model has had. Their ids ascend. */
  private answered = '';
  /** The latest message that was added to the turn, and the call that sets opencode to work on it. */
  private added?: { id: string; resume: () => void };
  /** The messages that are being added, and whether opencode went idle meanwhile. */
  private adding = 0;
  private idleDue = false;
  private error?: WireError;
  private timer?: NodeJS.Timeout;

  constructor(private readonly context: TurnContext) {
    const { launch, sessionID, models, servers, emit, send } = context;
    this.translator = new Translator(sessionID, launch, models, servers);
    this.requests = new Requests(this.translator, launch.folders, emit, send);
  }

  get isOver(): boolean {
    return this.phase === 'over';
  }

  receive(event: WireEvent): void {
    if (this.phase === 'over') return;
    for (const content of this.translator.translate(event)) this.context.emit(content);
    const { type, properties } = event;
    const { sessionID, launch } = this.context;
    if (type === 'permission.asked') this.requests.askPermission(properties);
    else if (type === 'permission.replied') this.requests.closed(properties.requestID);
    else if (type === 'question.asked') this.requests.askQuestion(properties);
    else if (type === 'message.part.updated') this.requests.raise();
    else if (type === 'message.updated') {
      const { info } = properties;
      if (info.sessionID !== sessionID || info.role !== 'assistant') return;
      if (info.parentID && info.parentID > this.answered) this.answered = info.parentID;
      // opencode got over the error, as it does by compacting a context that is too long.
      if (!this.messages.has(info.id)) this.error = undefined;
      this.messages.set(info.id, info.time.completed !== undefined);
    } else if (type === 'session.error') {
      launch.log.warn(`opencode: ${properties.error.name}: ${properties.error.data.message ?? ''}`);
      if (properties.sessionID !== sessionID) return;
      this.error ??= properties.error;
      // A prompt that is refused outright is never followed by idle.
      if (this.phase === 'sent') this.endSoon();
    } else if (type === 'session.status' && properties.sessionID === sessionID) {
      if (properties.status.type === 'idle') this.idle();
      else this.busy();
    }
  }

  /** opencode looks for new messages before each model call. @param store puts one into the session */
  async steer(store: () => Promise<Turn['added']>): Promise<boolean> {
    // Or it might overtake the prompt.
    await this.begun.promise;
    if (this.isOver || this.translator.stopping || this.error) return false;
    this.adding++;
    try {
      this.added = await store();
      return true;
    } catch (error) {
      this.context.launch.log.info(messageOf(error));
      return false;
    } finally {
      this.adding--;
      if (this.idleDue) this.idle();
    }
  }

  interrupt(): void {
    if (this.translator.stopping) return;
    this.translator.stopping = true;
    // Before that there is nothing to abort, and the turn would start regardless.
    if (this.phase === 'busy') this.abort();
  }

  end(end: TurnEnd = this.outcome()): void {
    if (this.phase === 'over') return;
    this.phase = 'over';
    this.begun.resolve(undefined);
    clearTimeout(this.timer);
    this.requests.clear();
    this.context.emit({ type: 'turn-end', ...end });
  }

  private abort(): void {
    this.context.send(`/session/${this.context.sessionID}/abort`);
  }

  busy(): void {
    clearTimeout(this.timer);
    if (this.phase === 'sent' && this.translator.stopping) this.abort();
    this.phase = 'busy';
    this.idleDue = false;
    this.begun.resolve(undefined);
  }

  private idle(): void {
    if (this.phase !== 'busy') return;
    this.idleDue = this.adding > 0;
    if (this.idleDue) return;
    const { added } = this;
    if (added && added.id > this.answered && !this.error && !this.translator.stopping) {
      // It came just after opencode's last look.
      this.added = undefined;
      this.phase = 'sent';
      added.resume();
    } else if ([...this.messages.values()].includes(false)) this.endSoon();
    else this.end();
  }

  private endSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.end(), WIND_UP_MS).unref();
  }

  private outcome(): TurnEnd {
    if (this.translator.stopping || this.error?.name === 'MessageAbortedError') return { status: 'stopped' };
    return this.error
      ? { status: 'failed', error: turnFailure(this.error, this.context.launch) }
      : { status: 'completed' };
  }
}
