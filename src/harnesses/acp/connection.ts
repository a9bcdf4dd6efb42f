// The live conversation: one process, and one session in it.
import { RequestError, type ContentBlock, type SessionUpdate, type UsageUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { Answers, Decision } from '../../core/events';
import { FailureError, messageOf, type Failure } from '../../core/failure';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import { whileStarting } from '../starting';
import type { Agent, Permission, Quirks, Send, Turns } from './agent';
import { agentFailure } from './failures';
import { handshake } from './handshake';
import { startPeer, type Peer } from './peer';
import { Session } from './session';
import { merged } from './tools';
import { Turn } from './turn';
import { promptResultSchema } from './wire';

/** The updates that show an agent has woken by itself. Others are only the tail of a turn. */
const WAKING = ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'plan'];

/** Undefined for an error that is not the agent's answer but the loss of the agent. */
type Judge = (error: unknown) => Failure | undefined;

class AcpConnection implements Connection {
  closed = false;
  private turn?: Turn;
  private turns = 0;
  private signedOut = false;
  /** What the session has cost so far. Unknown for a resumed one, until the agent says. */
  private costUsd?: number;

  constructor(
    private readonly peer: Peer,
    private readonly session: Session,
    private readonly launch: Launch,
    private readonly quirks: Quirks,
    private readonly judge: Judge,
    readonly isCommand: (name: string) => boolean,
  ) {
    if (!session.resumed) this.costUsd = 0;
    void peer.gone.then(({ crashed }) => {
      this.peer.emit({ type: 'closed', error: crashed });
      this.closed = true;
    });
  }

  get resumed(): boolean {
    return this.session.resumed;
  }

  models(): Promise<Model[]> {
    return this.session.models();
  }

  setModel(id: string): Promise<void> {
    return this.session.setModel(id);
  }

  setEffort(effort: string): Promise<void> {
    return this.session.setEffort(effort);
  }

  /** The protocol tells of a login only by refusing a request. */
  async login(): Promise<Login> {
    return (await this.quirks.login?.(this.session)) ?? { state: this.signedOut ? 'signed-out' : 'unknown' };
  }

  prompt(prompt: Prompt): void {
    // The agent woke just as the prompt was on its way.
    this.turn?.end({ status: 'completed' });
    const turn = this.begin(true);
    this.signedOut = false;
    this.run(prompt, turn).catch((cause: unknown) => {
      const error = this.judge(cause);
      this.signedOut = error?.kind === 'signed-out';
      if (error) turn.end({ status: 'failed', error });
      else void this.peer.child.stop();
    });
  }

  private async run({ context, text, images = [] }: Prompt, turn: Turn): Promise<void> {
    if (images.length > 0 && !(this.quirks.images ?? this.session.capabilities.promptCapabilities?.image)) {
      const message = `${this.peer.child.name} takes no images. Send the prompt without them, or use another profile.`;
      throw new FailureError({ kind: 'provider', message });
    }
    const blocks: ContentBlock[] = [
      ...context.map((block) => ({ type: 'text' as const, text: block })),
      ...images.map((image) => ({ type: 'image' as const, ...image })),
      { type: 'text', text },
    ];
    const { plainMode: modeId } = this.quirks;
    if (modeId) await this.peer.rpc.request('session/set_mode', { sessionId: this.session.id, modeId });
    const send: Send = async (prompt) => {
      // A Stop that came while a hook was at work found nothing to cancel.
      if (turn.stopping || turn.over) return { stopReason: 'cancelled' };
      return promptResultSchema.parse(
        await this.peer.rpc.request('session/prompt', { sessionId: this.session.id, prompt }),
      );
    };
    turn.finish(await (this.quirks.prompt?.(blocks, send, turn) ?? send(blocks)));
  }

  decide(id: string, decision: Decision): void {
    this.turn?.requests.decide(id, decision);
  }

  answer(id: string, answers?: Answers): void {
    this.turn?.requests.answer(id, answers);
  }

  interrupt(): void {
    const turn = this.running();
    if (!turn) return;
    this.peer.rpc
      .notify('session/cancel', { sessionId: this.session.id })
      .then(() => this.quirks.interrupted?.(this.session, turn))
      .catch((error: unknown) => this.launch.log.info(`Could not cancel the turn: ${messageOf(error)}`));
    turn.interrupt();
  }

  close(): Promise<void> {
    const { child, rpc } = this.peer;
    const sessionId = this.session.id;
    const busy = this.turn?.over === false;
    this.closed = true;
    this.turn?.end({ status: 'stopped' });
    // In this order: several agents leave their commands running at a signal, and some at the end of their input.
    return child.stop(async () => {
      if (busy) await rpc.notify('session/cancel', { sessionId });
      await this.quirks.closing?.(this.session);
      if (this.session.capabilities.sessionCapabilities?.close) await rpc.request('session/close', { sessionId });
      child.stdin.end();
      await child.exited;
    });
  }

  running(): Turn | undefined {
    return this.turn?.over ? undefined : this.turn;
  }

  wake(): Turn {
    if (this.closed) throw RequestError.requestCancelled();
    return this.running() ?? this.begin(false);
  }

  update(update: SessionUpdate): void {
    if (this.closed) return;
    if (update.sessionUpdate === 'config_option_update') return this.session.refresh(update);
    // Before the first prompt, it can only be a greeting or the rest of a replay.
    const turn = this.turn && WAKING.includes(update.sessionUpdate) ? this.wake() : this.running();
    if (!turn?.show(update)) this.launch.log.trace(`${this.peer.child.name}: passed over ${update.sessionUpdate}`);
    else if (update.sessionUpdate === 'usage_update') this.addCost(turn, update);
  }

  private addCost(turn: Turn, { cost }: UsageUpdate): void {
    if (cost?.currency !== 'USD') return;
    const costUsd = cost.amount - (this.costUsd ?? cost.amount);
    this.costUsd = cost.amount;
    if (costUsd > 0) turn.emit({ type: 'usage', usage: { costUsd } });
  }

  private begin(prompted: boolean): Turn {
    const turn = new Turn(++this.turns, prompted, this.launch.folders[0], this.quirks, this.peer.emit);
    this.turn = turn;
    this.peer.emit({ type: 'turn-start' });
    // Agents store a session only once it has a prompt.
    if (this.turns === 1) this.peer.emit({ type: 'thread', id: this.session.id });
    for (const notice of this.quirks.notices?.splice(0) ?? []) turn.emit({ type: 'notice', ...notice });
    return turn;
  }
}

export async function connect(agent: Agent, launch: Launch): Promise<Connection> {
  const { profile, log, signal } = launch;
  const setup = await agent.prepare(launch);
  signal.throwIfAborted();

  let session: Session | undefined;
  let connection: AcpConnection | undefined = undefined;
  /** An agent may list them before its session is open, much later, or never. */
  let commands: string[] | undefined;
  const isCommand = (name: string) => commands?.includes(name) ?? true;
  const turns = {
    sessionId: () => session?.id,
    running: () => connection?.running(),
    wake() {
      if (!connection) throw RequestError.invalidRequest(undefined, 'There is no session yet');
      return connection.wake();
    },
  } satisfies Turns;

  const peer = startPeer(agent.name, setup, launch, {
    emit(event) {
      if (!connection?.closed) launch.emit(event);
    },
    update(notification) {
      if (notification.update.sessionUpdate === 'available_commands_update') {
        commands = notification.update.availableCommands.map(({ name }) => name);
      }
      const own = notification.sessionId === session?.id ? [notification.update] : [];
      for (const update of setup.updates?.(notification, turns) ?? own) connection?.update(update);
    },
    permission({ toolCall, options, sessionId }, withdrawn) {
      const turn = turns.wake();
      const request = { call: merged(turn.callOf(toolCall.toolCallId), toolCall), options, sessionId, withdrawn };
      const standard = (each: Permission) => turn.requests.permission(each);
      return setup.permission?.(request, standard, turn) ?? standard(request);
    },
    write(request, withdrawn) {
      const standard = () => turns.wake().requests.write(request, withdrawn);
      return setup.write?.(request, standard, turns, withdrawn) ?? standard();
    },
    read: (request) => setup.read?.(request).then((content) => ({ content })),
    elicit: (request, withdrawn) => setup.elicit?.(request, turns.wake(), withdrawn),
    request: (method, params, withdrawn) => setup.request?.(method, params, turns, withdrawn),
    notification(method, params) {
      if (setup.notification) setup.notification(method, params, turns);
      else log.trace(`${agent.name}: passed over ${method}`);
    },
  });

  void peer.gone.then(() => setup.gone?.());

  const judge: Judge = (error) => {
    if (error instanceof FailureError) return error.failure;
    if (error instanceof z.ZodError) return agentFailure(error, agent, launch);
    if (!(error instanceof RequestError)) return undefined;
    const standard = agentFailure(error, agent, launch);
    return setup.failure?.(error, standard) ?? standard;
  };
  const open = async () => {
    try {
      session = new Session(peer.rpc, profile, setup, await handshake(peer.rpc, launch, setup));
      await setup.opened?.(session, turns);
      if (profile.model) await session.setModel(profile.model);
      if (profile.effort) await session.setEffort(profile.effort);
      return session;
    } catch (error) {
      const failure = judge(error);
      throw failure ? new FailureError(failure) : error;
    }
  };
  const opened = await whileStarting(peer.child, signal, open());
  connection = new AcpConnection(peer, opened, launch, setup, judge, isCommand);
  return connection;
}
