// The live conversation: one `codex app-server` with one thread, and its sub-agents.
import { commandIn, type SlashCommand } from '../../core/attachments';
import type { Answers, Decision, Event, TurnEnd } from '../../core/events';
import { FailureError, messageOf } from '../../core/failure';
import { COMPACT, takesNoFocus } from '../commands';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import { serverWarning } from '../mcp';
import { signedOut } from '../payer';
import { whileStarting } from '../starting';
import { readLogin } from './account';
import { NAME } from './launch';
import { ModelChoice } from './models';
import { refusalOf } from './requests';
import { Rpc } from './rpc';
import { Skills } from './skills';
import { openThread } from './thread';
import { failedPatch } from './tools';
import type { Memory } from './translate';
import { Turn } from './turn';
import type { Notification, Request, RequestId } from './wire';

/** Warnings about what the profile itself asked for. */
const EXPECTED = /^Model metadata for|bypass-hook-trust/;
const SERVER_PREAMBLE = /^MCP client for `.*?` failed to start: (MCP startup failed: )?/;
const UNUSED_KEYS = ['OPENAI_API_KEY', 'CODEX_API_KEY'];

export async function connect(launch: Launch): Promise<Connection> {
  launch.signal.throwIfAborted();
  const conversation = new Conversation(launch);
  await conversation.start();
  return conversation;
}

class Conversation implements Connection {
  resumed = false;
  private readonly rpc: Rpc;
  private readonly choice: ModelChoice;
  private readonly skills: Skills;
  private readonly memory: Memory = { agentNames: new Map(), totalTokens: new Map() };
  /** Warnings are shown once, in the next turn if none runs. */
  private readonly warnings = new Map<string, 'due' | 'shown'>();
  private root = '';
  private turn?: Turn;
  private phase: 'starting' | 'open' | 'closed' = 'starting';

  constructor(private readonly launch: Launch) {
    this.rpc = new Rpc(launch, {
      onNotification: (notification) => this.onNotification(notification),
      onRequest: (id, request) => this.onRequest(id, request),
      onErrorLine: (line) => {
        if (this.turn) for (const event of [...failedPatch(line), ...this.turn.retries.logged(line)]) this.emit(event);
      },
    });
    this.choice = new ModelChoice(this.rpc);
    this.skills = new Skills(this.rpc);
    void this.rpc.process.exited.then(({ crashed }) => {
      this.emit({ type: 'closed', error: crashed });
      this.phase = 'closed';
    });
  }

  async start(): Promise<void> {
    const handshake = this.handshake().catch((error: unknown) => {
      if (error instanceof FailureError) throw error;
      const message = `${NAME} could not begin a conversation: ${messageOf(error)}`;
      throw new FailureError({ kind: 'crashed', message, fixes: [{ action: 'show-log' }] });
    });
    await whileStarting(this.rpc.process, this.launch.signal, handshake);
    this.phase = 'open';
  }

  models(): Promise<Model[]> {
    return this.choice.offered();
  }

  setModel(id: string): Promise<void> {
    return this.choice.setModel(id);
  }

  setEffort(effort: string): Promise<void> {
    return this.choice.setEffort(effort);
  }

  login(): Promise<Login> {
    return readLogin(this.rpc, this.launch.profile);
  }

  isCommand(name: string): boolean {
    return name === COMPACT || this.skills.find(name) !== undefined;
  }

  commands(): Promise<SlashCommand[]> {
    return this.skills.list();
  }

  prompt(prompt: Prompt): void {
    const called = commandIn(prompt.text);
    if (called?.name !== COMPACT) return this.beginTurn((turn) => turn.send(this.inputOf(prompt)));
    this.compact();
    if (called.args) this.emit(takesNoFocus(NAME));
  }

  async steer(prompt: Prompt): Promise<boolean> {
    return (await this.turn?.steer(this.inputOf(prompt))) ?? false;
  }

  compact(): void {
    this.beginTurn((turn) => turn.compact());
  }

  decide(id: string, decision: Decision): void {
    if (this.phase === 'open') this.turn?.pending.decide(id, decision);
  }

  answer(id: string, answers?: Answers): void {
    this.turn?.answer(id, answers);
  }

  interrupt(): void {
    this.turn?.interrupt();
  }

  close(): Promise<void> {
    this.phase = 'closed';
    const { process } = this.rpc;
    return process.stop(() => {
      process.stdin.end();
      return process.exited;
    });
  }

  private async handshake(): Promise<void> {
    const { profile } = this.launch;
    await this.rpc.initialize();
    // A process does not notice a sign-in that comes after its start, so it would be of no use later either.
    if ((await this.login()).state === 'signed-out') throw new FailureError(signedOut(NAME, this.launch, UNUSED_KEYS));
    const { id, resumed, model, effort, hiddenSkills } = await openThread(this.rpc, this.launch);
    this.skills.hidden = hiddenSkills;
    await this.skills.list();
    this.root = id;
    this.resumed = resumed;
    this.choice.current = { model, effort };
    if (profile.effort) await this.choice.setEffort(profile.effort);
  }

  private emit(event: Event): void {
    if (this.phase === 'open') this.rpc.emit(event);
  }

  private inputOf({ context, text, images = [] }: Prompt): object[] {
    const words = (each: string) => (each ? [{ type: 'text', text: each }] : []);
    const pictures = images.map(({ mimeType, data }) => ({ type: 'image', url: `data:${mimeType};base64,${data}` }));
    return [...context.flatMap(words), ...pictures, ...(this.skills.inputFor(text) ?? words(text))];
  }

  private beginTurn(send: (turn: Turn) => Promise<void>): void {
    this.turn = this.newTurn();
    // Sent before `turn-start` goes out, so that a listener's Stop comes after it.
    void send(this.turn);
    this.announceTurn();
  }

  private newTurn(): Turn {
    const { rpc, launch, root, choice, memory } = this;
    const emit = (event: Event) => this.emit(event);
    const onEnd = (end: TurnEnd, at?: string) => {
      if (at) emit({ type: 'thread', id: root, at });
      this.turn = undefined;
      emit({ type: 'turn-end', ...end });
    };
    return new Turn({ rpc, launch, root, choice, memory, emit, onEnd });
  }

  private announceTurn(): void {
    this.emit({ type: 'turn-start' });
    this.showWarnings();
  }

  private warn(text: string): void {
    if (this.warnings.has(text)) return;
    this.warnings.set(text, 'due');
    this.showWarnings();
  }

  private showWarnings(): void {
    for (const [text, state] of this.warnings) {
      if (!this.turn || state === 'shown') continue;
      this.warnings.set(text, 'shown');
      this.emit({ type: 'notice', level: 'warning', text });
    }
  }

  private onNotification(notification: Notification): void {
    const { method, params } = notification;
    if (method === 'warning')
      return EXPECTED.test(params.message) ? undefined : this.warn(`${NAME}: ${params.message}`);
    if (method === 'mcpServer/startupStatus/updated' && params.error) {
      return this.warn(serverWarning(params.name, params.error.replace(SERVER_PREAMBLE, '')));
    }
    if (method === 'turn/started' && this.phase === 'open') {
      if (!this.turn) {
        this.turn = this.newTurn();
        this.announceTurn();
      }
      // Codex stores a thread only once it has a turn.
      if (params.threadId === this.root) this.emit({ type: 'thread', id: this.root });
    }
    this.turn?.receive(notification);
    if (method === 'thread/tokenUsage/updated') {
      this.memory.totalTokens.set(params.threadId, params.tokenUsage.total.totalTokens);
    }
  }

  private onRequest(id: RequestId, request: Request): void {
    // A script that the model left running can ask after its turn, when nobody would review what it does.
    if (this.turn) this.turn.pending.open(id, request);
    else this.rpc.respond(id, refusalOf(request));
  }
}
