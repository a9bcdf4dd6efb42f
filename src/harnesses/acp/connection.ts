// The live conversation: one process, and one session in it.
import { RequestError, type SessionNotification, type UsageUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { Answers, Decision } from '../../core/events';
import { FailureError, messageOf } from '../../core/failure';
import type { Connection, Launch, Model, Prompt } from '../harness';
import { whileStarting } from '../starting';
import { agentFailure } from './failures';
import { startPeer, type Agent, type Peer } from './peer';
import { openSession, type Session } from './session';
import { Turn } from './turn';
import { promptResultSchema } from './wire';

/** The updates that show an agent has woken by itself. Others are only the tail of a turn. */
const WAKING = ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'plan'];

/** Whether an error is the agent's answer, and not the loss of the agent. */
const isAnswer = (error: unknown) => error instanceof RequestError || error instanceof z.ZodError;

class AcpConnection implements Connection {
  closed = false;
  private turn?: Turn;
  private turns = 0;
  /** What the session has cost so far. Unknown for a resumed one, until the agent says. */
  private costUsd?: number;

  constructor(
    private readonly peer: Peer,
    private readonly session: Session,
    private readonly launch: Launch,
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
    return Promise.resolve(this.session.models());
  }

  setModel(id: string): Promise<void> {
    return this.session.setModel(id);
  }

  prompt({ context, text }: Prompt): void {
    // The agent woke just as the prompt was on its way.
    this.turn?.end({ status: 'completed' });
    const turn = this.begin(true);
    const prompt = [...context, text].map((block) => ({ type: 'text' as const, text: block }));
    this.peer.rpc
      .request('session/prompt', { sessionId: this.session.id, prompt })
      .then((result) => turn.finish(promptResultSchema.parse(result)))
      .catch((error: unknown) => {
        const { child } = this.peer;
        if (isAnswer(error))
          turn.end({ status: 'failed', error: agentFailure(error, child.name, this.launch.profile) });
        else void child.stop();
      });
  }

  decide(id: string, decision: Decision): void {
    this.turn?.requests.decide(id, decision);
  }

  answer(id: string, answers?: Answers): void {
    this.turn?.requests.answer(id, answers);
  }

  interrupt(): void {
    if (!this.turn || this.turn.over) return;
    this.peer.rpc
      .notify('session/cancel', { sessionId: this.session.id })
      .catch((error: unknown) => this.launch.log.info(`Could not cancel the turn: ${messageOf(error)}`));
    this.turn.interrupt();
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
      if (this.session.capabilities.sessionCapabilities?.close) await rpc.request('session/close', { sessionId });
      child.stdin.end();
      await child.exited;
    });
  }

  /** The turn in progress, or else a new one that the agent has begun by itself. */
  currentTurn(): Turn {
    if (this.closed) throw RequestError.requestCancelled();
    return this.turn && !this.turn.over ? this.turn : this.begin(false);
  }

  update({ sessionId, update }: SessionNotification): void {
    if (this.closed || sessionId !== this.session.id) return;
    if (update.sessionUpdate === 'config_option_update') return this.session.refresh(update);
    // Before the first prompt, it can only be a greeting or the rest of a replay.
    const wanted = this.turn && (!this.turn.over || WAKING.includes(update.sessionUpdate));
    const turn = wanted ? this.currentTurn() : undefined;
    const events = turn?.translator.translate(update);
    if (!turn || !events) return this.launch.log.trace(`${this.peer.child.name}: passed over ${update.sessionUpdate}`);
    for (const event of events) turn.emit(event);
    if (update.sessionUpdate === 'usage_update') this.addCost(turn, update);
  }

  private addCost(turn: Turn, { cost }: UsageUpdate): void {
    if (cost?.currency !== 'USD') return;
    const costUsd = cost.amount - (this.costUsd ?? cost.amount);
    this.costUsd = cost.amount;
    if (costUsd > 0) turn.emit({ type: 'usage', usage: { costUsd } });
  }

  private begin(prompted: boolean): Turn {
    const turn = new Turn(++this.turns, prompted, this.launch.folders[0], this.peer.emit);
    this.turn = turn;
    this.peer.emit({ type: 'turn-start' });
    // Agents store a session only once it has a prompt.
    if (this.turns === 1) this.peer.emit({ type: 'thread', id: this.session.id });
    return turn;
  }
}

export async function connect(agent: Agent, launch: Launch): Promise<Connection> {
  let connection: AcpConnection | undefined = undefined;
  const requests = () => {
    if (!connection) throw RequestError.invalidRequest(undefined, 'There is no session yet');
    return connection.currentTurn().requests;
  };
  const peer = startPeer(agent, launch, {
    emit(event) {
      if (!connection?.closed) launch.emit(event);
    },
    update: (notification) => connection?.update(notification),
    permission: (request, withdrawn) => requests().permission(request, withdrawn),
    write: (request, withdrawn) => requests().write(request, withdrawn),
  });

  const handshake = async () => {
    try {
      const session = await openSession(peer.rpc, launch);
      if (launch.profile.model) await session.setModel(launch.profile.model);
      return session;
    } catch (error) {
      throw isAnswer(error) ? new FailureError(agentFailure(error, agent.name, launch.profile)) : error;
    }
  };
  connection = new AcpConnection(peer, await whileStarting(peer.child, launch.signal, handshake()), launch);
  return connection;
}
