// One turn: the answer to a prompt, or what the agent does by itself.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Action, Event, Question, ToolStatus, TurnEnd } from '../../core/events';
import { CUT_OFF } from '../words';
import type { OpenTurn, Quirks } from './agent';
import { Requests } from './requests';
import { Translator, usageOf } from './translate';
import type { PromptResult } from './wire';

// The protocol has no end for a turn that no prompt began, so silence ends it. A running tool may be silent for longer.
const QUIET_MS = 2000;
const QUIET_TOOL_MS = 60_000;

const CUT_SHORT: Record<string, string> = {
  max_tokens: CUT_OFF,
  max_turn_requests: 'The agent stopped at its limit of model calls for one turn.',
  refusal: 'The model refused to go on.',
};

/** Whether an update shows an agent at work. Others may be only the tail of a turn. */
export const isWork = ({ sessionUpdate }: SessionUpdate): boolean =>
  ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'plan'].includes(sessionUpdate);

export class Turn implements OpenTurn {
  private readonly translator: Translator;
  readonly requests: Requests;
  over = false;
  private heard = Date.now();
  private timer?: NodeJS.Timeout;

  constructor(
    number: number,
    readonly prompted: boolean,
    cwd: string,
    private readonly quirks: Quirks,
    private readonly send: (event: Event) => void,
  ) {
    this.translator = new Translator(number, cwd, quirks);
    this.requests = new Requests(number, this.translator, cwd, quirks, (event) => this.emit(event));
    if (!prompted && !quirks.endsOwnTurns) this.timer = setInterval(() => this.endIfQuiet(), QUIET_MS / 4).unref();
  }

  get stopping(): boolean {
    return this.translator.stopping;
  }

  emit(event: Event): void {
    this.heard = Date.now();
    if (!this.over) this.send(event);
  }

  /** False for an update that Hitch does not show. */
  show(update: SessionUpdate, parent?: string): boolean {
    const events = this.translator.translate(update, parent);
    for (const event of events ?? []) this.emit(event);
    return events !== undefined;
  }

  endMessage(): void {
    this.translator.endMessage();
  }

  callOf(toolCallId: string) {
    return this.translator.callOf(toolCallId);
  }

  editOf(file: string) {
    return this.translator.callOn('edit', file);
  }

  readOf(file: string) {
    return this.translator.callOn('read', file);
  }

  endCall(toolCallId: string, status: ToolStatus, output?: string): void {
    for (const event of this.translator.end(toolCallId, status, output)) this.emit(event);
  }

  approve(action: Action, toolCallId?: string, withdrawn?: AbortSignal) {
    return this.requests.approve(action, toolCallId, withdrawn);
  }

  ask(questions: Question[], withdrawn?: AbortSignal) {
    return this.requests.ask(questions, withdrawn);
  }

  interrupt(): void {
    this.translator.stopping = true;
    this.requests.close();
    if (!this.prompted && !this.quirks.endsOwnTurns) this.end({ status: 'stopped' });
  }

  finish({ stopReason, usage }: PromptResult): void {
    if (usage) this.emit({ type: 'usage', usage: usageOf(usage) });
    const text = CUT_SHORT[stopReason];
    if (text) this.emit({ type: 'notice', level: 'warning', text });
    this.end({ status: stopReason === 'cancelled' ? 'stopped' : 'completed' });
  }

  end(end: TurnEnd): void {
    if (this.over) return;
    this.over = true;
    clearInterval(this.timer);
    this.requests.close();
    // Some agents answer a cancelled prompt with an error, or as if it had run its course.
    this.send({ type: 'turn-end', ...(this.translator.stopping ? { status: 'stopped' } : end) });
  }

  private endIfQuiet(): void {
    const limit = this.translator.hasRunningTools ? QUIET_TOOL_MS : QUIET_MS;
    if (this.requests.waiting) this.heard = Date.now();
    else if (Date.now() - this.heard >= limit) this.end({ status: 'completed' });
  }
}
