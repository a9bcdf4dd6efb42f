// The live conversation. A turn lasts from the CLI's "running" to its "idle", not to a `result`: a sub-agent in the
// background outlives the result, and its edits belong to the turn that started it.
import { randomUUID } from 'node:crypto';
import type { SlashCommand } from '../../core/attachments';
import type { Answers, Decision, Event, TurnEnd } from '../../core/events';
import { messageOf, type Failure } from '../../core/failure';
import { COMPACT } from '../commands';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import { keyPays } from '../payer';
import { outsideMentions } from '../reading';
import { refusalOf, turnOf } from '../withheld';
import { answerReply, decisionReply, openRequest, type OpenRequest, type Reply } from './approvals';
import { Channel } from './channel';
import { contextSize, initialize, setEffort, setModel, type Greeting } from './controls';
import { isRefusedLogin, requestFailure, type RequestError } from './failures';
import { NAME } from './launch';
import { ContextGauge } from './limits';
import { loginOf, payerOf } from './login';
import { followOutput } from './output';
import { prepare, type Setup } from './setup';
import { Thread } from './thread';
import { TodoList } from './todos';
import { needsNoLeave } from './tools';
import { Traces } from './traces';
import { Translator } from './translate';
import type { Message, MessageOf } from './wire';

const UNKNOWN_HISTORY = /No conversation found|--resume requires a valid|No message found/;

interface Turn {
  content: Translator;
  /** Approvals and questions that wait for the user. */
  open: Map<string, OpenRequest>;
  /** The background commands and sub-agents that it has started and that still run. */
  tasks: Set<string>;
  /** Prompts that the CLI has not acknowledged. Until it does, an "idle" is about earlier work. */
  unacknowledged: Set<string>;
  end: TurnEnd;
}

export async function connect(launch: Launch): Promise<Connection> {
  const setup = await prepare(launch);
  try {
    return await new Conversation(launch, setup).start();
  } catch (error) {
    // The CLI exits rather than begin anew. Any other failure must not cost the user their history.
    if (!launch.resume || !UNKNOWN_HISTORY.test(messageOf(error))) throw error;
    launch.log.info(`${NAME} cannot go on with ${launch.resume}: ${messageOf(error)}`);
    return new Conversation({ ...launch, resume: undefined }, setup).start();
  }
}

class Conversation implements Connection {
  readonly resumed: boolean;
  private readonly channel: Channel;
  private readonly todos = new TodoList();
  private readonly gauge = new ContextGauge();
  private readonly traces?: Traces;
  private greeting: Greeting = { models: [], account: {}, commands: [], menu: [], withheld: new Map(), warnings: [] };
  private prompted = false;
  private readonly thread = new Thread();
  private turn?: Turn;
  private phase: 'starting' | 'open' | 'closed' = 'starting';

  constructor(
    private readonly launch: Launch,
    private readonly setup: Setup,
  ) {
    launch.signal.throwIfAborted();
    this.resumed = Boolean(launch.resume);
    if (launch.ephemeral) this.traces = new Traces(launch);
    this.channel = new Channel(launch, setup, (message) => this.receive(message));
    void this.channel.process.exited.then(({ crashed }) => {
      this.emit({ type: 'closed', error: crashed });
      this.phase = 'closed';
    });
  }

  async start(): Promise<this> {
    const { signal, profile } = this.launch;
    const giveUp = () => void this.close();
    signal.addEventListener('abort', giveUp);
    try {
      this.greeting = await initialize(this.channel, profile, this.setup);
      signal.throwIfAborted();
      this.phase = 'open';
      return this;
    } catch (error) {
      await this.close();
      throw error;
    } finally {
      signal.removeEventListener('abort', giveUp);
    }
  }

  models(): Promise<Model[]> {
    // The picker has a row of its own for the default. Whoever has named the CLI's still needs its efforts.
    const isOffered = ({ id }: Model) => id !== 'default' || id === this.launch.profile.model;
    return Promise.resolve(this.greeting.models.filter(isOffered));
  }

  setModel(model: string): Promise<void> {
    return setModel(this.channel, model);
  }

  setEffort(effort: string): Promise<void> {
    return setEffort(this.channel, this.launch.profile, this.greeting.models, effort);
  }

  login(): Promise<Login> {
    return Promise.resolve(loginOf(this.launch.profile, this.greeting.account));
  }

  contextSize(): Promise<number | undefined> {
    return contextSize(this.channel);
  }

  isCommand(name: string): boolean {
    // Its list lacks the commands of servers that start later.
    return name.startsWith('mcp__') || this.greeting.commands.includes(name);
  }

  commands(): Promise<SlashCommand[]> {
    return Promise.resolve(this.greeting.menu);
  }

  prompt(prompt: Prompt): void {
    const refusal = refusalOf(prompt.text, this.greeting.withheld);
    if (refusal) return this.refuse(refusal);
    this.send(prompt);
    if (this.prompted) return;
    this.prompted = true;
    const { account, warnings } = this.greeting;
    for (const text of warnings) this.emit({ type: 'notice', level: 'warning', text });
    const payer = payerOf(this.launch.profile, account);
    if (payer === 'login' || payer === 'provider') return;
    this.emit({ type: 'notice', level: 'info', text: keyPays(NAME, payer) });
  }

  /** It joins at the next tool's result, or else follows the answer without an "idle" between. */
  steer(prompt: Prompt): Promise<boolean> {
    const isTaken = this.phase === 'open' && this.turn?.content.stopping === false;
    if (isTaken) this.send(prompt);
    return Promise.resolve(isTaken);
  }

  compact(): void {
    this.prompt({ context: [], text: `/${COMPACT}` });
  }

  decide(id: string, decision: Decision): void {
    this.reply(id, (request) => decisionReply(request, decision));
  }

  answer(id: string, answers?: Answers): void {
    this.reply(id, (request) => answerReply(request, answers));
  }

  interrupt(): void {
    this.abortTurn({ status: 'stopped' });
  }

  async close(): Promise<void> {
    this.phase = 'closed';
    // SIGTERM is its polite way out. With its input closed it would work on.
    await this.channel.process.stop();
    await this.traces?.remove();
  }

  private refuse(notice: Event): void {
    const point = this.thread.point();
    for (const event of this.turn ? [notice] : turnOf(notice, ...(point ? [point] : []))) this.emit(event);
  }

  private send(prompt: Prompt): void {
    const uuid = randomUUID();
    // Sent before `turn-start` goes out, so that a listener's Stop comes after it.
    this.channel.prompt(uuid, prompt, this.mustStayAsTyped(prompt.text));
    this.beginTurn().unacknowledged.add(uuid);
  }

  /** The CLI attaches a file that follows an `@` unasked, and keeps from the model the commands of its own screen. */
  private mustStayAsTyped(text: string): boolean {
    const word = /^\s*\/\s*([\w:-]+)(\s|$)/.exec(text)?.[1];
    if (word) return !text.startsWith(`/${word}`) || !this.isCommand(word);
    return outsideMentions(text, this.launch).length > 0;
  }

  private emit(event: Event | undefined): void {
    if (!event || this.phase !== 'open') return;
    this.traces?.follow(event);
    this.channel.emit(event);
  }

  private beginTurn(): Turn {
    if (this.turn) return this.turn;
    const content = new Translator(this.launch.folders[0], this.todos, this.gauge);
    const turn: Turn = {
      content,
      open: new Map(),
      tasks: new Set(),
      unacknowledged: new Set(),
      end: { status: 'completed' },
    };
    this.turn = turn;
    this.emit({ type: 'turn-start' });
    return turn;
  }

  private abortTurn(end: TurnEnd): void {
    const { turn } = this;
    if (!turn) return;
    turn.end = end;
    turn.content.stopping = true;
    const tell = (subtype: string, fields: object) =>
      void this.channel.request(subtype, fields).catch((error: unknown) => {
        this.launch.log.info(`${NAME} did not take ${subtype}: ${messageOf(error)}`);
      });
    tell('interrupt', { cancel_queued: true });
    // An interrupt spares commands in the background.
    for (const task_id of turn.tasks) tell('stop_task', { task_id });
    for (const id of [...turn.open.keys()]) this.withdraw(id);
  }

  private withdraw(id: string): void {
    if (this.turn?.open.delete(id)) this.emit({ type: 'withdrawn', id });
  }

  private reply(id: string, replyTo: (open: OpenRequest) => Reply): void {
    const { turn } = this;
    const open = turn?.open.get(id);
    if (!turn || !open || this.phase === 'closed') return;
    turn.open.delete(id);
    const { declined, ...response } = { declined: undefined, ...replyTo(open) };
    if (response.behavior === 'deny') turn.content.denied.set(open.request.tool_use_id, declined);
    this.channel.respond(id, { response });
  }

  private failure(error: RequestError): Failure {
    return requestFailure(error, payerOf(this.launch.profile, this.greeting.account), this.launch);
  }

  private receive(message: Message): void {
    if (this.phase === 'closed') return;
    if (message.type === 'control_request') return this.onRequest(message);
    if (message.type === 'control_cancel_request') return this.withdraw(message.request_id);
    if (message.type === 'system' && message.subtype === 'session_state_changed') return this.onState(message.state);
    const { turn } = this;
    if (!turn) return;
    for (const event of turn.content.translate(message)) this.emit(event);
    this.emit(this.thread.follow(message));

    if (message.type === 'system') this.onSystem(message, turn);
    else if (message.type === 'result') this.onResult(message, turn);
    else if (message.type === 'command_lifecycle') turn.unacknowledged.delete(message.command_uuid);
  }

  private onState(state: string): void {
    const { turn } = this;
    if (state !== 'idle') {
      this.beginTurn();
    } else if (turn?.unacknowledged.size === 0) {
      this.emit(this.thread.point());
      this.turn = undefined;
      this.emit({ type: 'turn-end', ...turn.end });
    }
  }

  private onRequest({ request_id: id, request }: MessageOf<'control_request'>): void {
    if (!request) return this.channel.respond(id, { error: 'Hitch does not support this request.' });
    const turn = this.beginTurn();
    const open = openRequest(id, request, this.launch.folders[0]);
    const { event } = open;
    turn.open.set(id, open);
    if (turn.content.stopping) this.decide(id, { allow: false, reason: 'The user stopped the turn.' });
    else if (event.type === 'approval' && needsNoLeave(event.action, this.launch)) this.decide(id, { allow: true });
    else this.emit(event);
  }

  private onSystem(message: MessageOf<'system'>, turn: Turn): void {
    if (message.subtype === 'task_started') this.onTask(message.task_id, message.tool_use_id ?? '', turn);
    else if (message.subtype === 'task_notification') turn.tasks.delete(message.task_id);
    else if (message.subtype === 'api_retry' && message.attempt > 1 && !turn.content.stopping) {
      // One retry lets the CLI renew an expired token. Nine more would take minutes and change nothing.
      const error = { code: message.error, status: message.error_status, text: `HTTP ${message.error_status ?? 401}` };
      if (isRefusedLogin(error)) this.abortTurn({ status: 'failed', error: this.failure(error) });
    }
  }

  private onTask(task: string, id: string, turn: Turn): void {
    turn.tasks.add(task);
    const runs = () => this.turn === turn && turn.content.isRunning(id);
    void followOutput(this.channel, task, runs, (delta) => this.emit({ type: 'tool-output', id, delta }));
  }

  private onResult(result: MessageOf<'result'>, turn: Turn): void {
    if (turn.content.stopping) return;
    if (result.terminal_reason?.startsWith('aborted')) {
      turn.end = { status: 'stopped' };
    } else if (result.is_error) {
      const text = result.result ?? result.errors.join('\n');
      const { error, model } = turn.content;
      turn.end = { status: 'failed', error: this.failure({ ...error, status: result.api_error_status, text, model }) };
    } else {
      turn.end = { status: 'completed' };
    }
  }
}
