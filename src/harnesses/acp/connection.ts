// The live conversation: one process, and one session in it.
import { RequestError, type ContentBlock, type SessionUpdate, type UsageUpdate } from '@agentclientprotocol/sdk';
import type { SlashCommand } from '../../core/attachments';
import type { Answers, Decision } from '../../core/events';
import { FailureError, messageOf, type Failure } from '../../core/failure';
import { within } from '../../runtime/time';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import type { Quirks, Send } from './agent';
import type { Commands } from './commands';
import type { Peer } from './peer';
import type { Session } from './session';
import { isWork, Turn } from './turn';
import { promptResultSchema } from './wire';

const CANCEL_MS = 500;
const CONTEXT_MS = 5000;

/** Undefined for an error that is not the agent's answer but the loss of the agent. */
export type Judge = (error: unknown) => Failure | undefined;

const blocksOf = ({ context, text, images = [] }: Prompt): ContentBlock[] => [
  ...context.map((block) => ({ type: 'text' as const, text: block })),
  ...images.map((image) => ({ type: 'image' as const, ...image })),
  { type: 'text', text },
];

export class AcpConnection implements Connection {
  closed = false;
  readonly steer?: Connection['steer'];
  readonly compact?: Connection['compact'];
  /** Settles once the latest prompt has its answer. */
  private answered?: Promise<void>;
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
    private readonly slash: Commands,
    /** The process has gone, and what must not outlast it is removed. */
    private readonly ended: Promise<void>,
  ) {
    if (quirks.compacts) this.compact = () => this.prompt({ context: [], text: '/compact' });
    if (quirks.steer) this.steer = (prompt) => this.join(prompt);
    if (!session.resumed) this.costUsd = 0;
    void peer.gone.then(({ crashed }) => {
      this.peer.emit({ type: 'closed', error: crashed });
      this.closed = true;
    });
  }

  get forgetful(): boolean {
    return this.session.forgetful;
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

  async contextSize(): Promise<number | undefined> {
    return within(CONTEXT_MS, Promise.resolve(this.quirks.contextSize?.(this.session))).catch(() => undefined);
  }

  isCommand(name: string): boolean {
    return this.slash.has(name);
  }

  commands(): Promise<SlashCommand[]> {
    return this.slash.list();
  }

  prompt(prompt: Prompt): void {
    // The agent woke just as the prompt was on its way.
    this.turn?.end({ status: 'completed' });
    const turn = this.begin(true);
    this.signedOut = false;
    this.answered = this.run(prompt, turn).catch((cause: unknown) => {
      const error = this.judge(cause);
      this.signedOut = error?.kind === 'signed-out';
      if (error) turn.end({ status: 'failed', error });
      else void this.peer.child.stop();
    });
  }

  private async run({ context, text, images = [] }: Prompt, turn: Turn): Promise<void> {
    const refusal = this.slash.refusal(text);
    if (refusal) {
      turn.emit(refusal);
      return turn.end({ status: 'completed' });
    }
    if (images.length > 0 && !(this.quirks.images ?? this.session.capabilities.promptCapabilities?.image)) {
      const message = `${this.peer.child.name} takes no images. Send the prompt without them, or use another profile.`;
      throw new FailureError({ kind: 'provider', message });
    }
    const blocks = blocksOf({ context: [...context, ...(await this.slash.instructionsFor(text))], text, images });
    const { plainMode: modeId } = this.quirks;
    if (modeId) await this.peer.rpc.request('session/set_mode', { sessionId: this.session.id, modeId });
    const send: Send = async (prompt) => {
      // A Stop that came while a hook was at work found nothing to cancel.
      if (turn.stopping || turn.over) return { stopReason: 'cancelled' };
      turn.endMessage();
      return promptResultSchema.parse(
        await this.peer.rpc.request('session/prompt', { sessionId: this.session.id, prompt }),
      );
    };
    turn.finish(await (this.quirks.prompt?.(blocks, send, turn) ?? send(blocks)));
  }

  private async join(prompt: Prompt): Promise<boolean> {
    const turn = this.running();
    if (!turn || turn.stopping || this.slash.refusal(prompt.text)) return false;
    return (await this.quirks.steer?.(blocksOf(prompt), turn)) ?? false;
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

  async close(): Promise<void> {
    const { child, rpc } = this.peer;
    const sessionId = this.session.id;
    const busy = this.turn?.over === false;
    const deletes = this.launch.ephemeral && !this.quirks.forget;
    this.closed = true;
    this.turn?.end({ status: 'stopped' });
    // In this order: several agents leave their commands running at a signal, and some at the end of their input.
    await child.stop(async () => {
      if (busy) await rpc.notify('session/cancel', { sessionId });
      await this.quirks.closing?.(this.session);
      if (this.session.capabilities.sessionCapabilities?.close) await rpc.request('session/close', { sessionId });
      if (deletes) {
        // A turn that is still ending would be stored anew.
        await within(CANCEL_MS, Promise.resolve(this.answered));
        await rpc.request('session/delete', { sessionId });
      }
      child.stdin.end();
      await child.exited;
    });
    if (this.launch.ephemeral) await this.ended;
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
    const turn = this.turn && isWork(update) ? this.wake() : this.running();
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
