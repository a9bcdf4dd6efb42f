// The live conversation. A turn ends with Pi's `agent_settled`: its `turn_end` is one model call, and its `agent_end`
// also comes before each retry.
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { SlashCommand } from '../../core/attachments';
import type { Answers, ContentEvent, Decision, Event, TurnEnd } from '../../core/events';
import { FailureError, messageOf } from '../../core/failure';
import { realPath } from '../../runtime/paths';
import { COMPACT, menuOf } from '../commands';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import { explainOldNode } from '../old-node';
import { whileStarting } from '../starting';
import { CHANGES_SETUP, NEEDS_TERMINAL, refusalOf, turnOf, type Withheld } from '../withheld';
import { Channel } from './channel';
import { extensionFile } from './extension';
import type { Settings } from './extension/api';
import { commandLine, ID, MARKER, NAME, promptsOf } from './launch';
import { Models } from './models';
import { sendPrompt, sendSteer } from './prompts';
import { CANCELLED, isDialog, Requests } from './requests';
import { sessionToOpen } from './sessions';
import { notice, remarkOf, Translator } from './translate';
import { commandsSchema, type Message, type MessageOf, type Report } from './wire';

const MIN_NODE = '22.19.0';
const MAX_HELD_REMARKS = 20;
/** After these Pi may be idle. The last two end work that an extension began, and that is no run. */
const ENDINGS = new Set<Message['type']>(['agent_settled', 'compaction_end', 'extension_error']);

interface Turn {
  content: Translator;
  requests: Requests;
  /** The prompts that Pi has not answered yet. It does when a run begins, or when an extension's command is over. */
  prompting: number;
  /** Settles once it has answered the first. */
  begun?: Promise<unknown>;
  running: boolean;
}

export async function connect(launch: Launch): Promise<Connection> {
  const [extension, session, prompts] = await Promise.all([
    extensionFile(launch.home),
    sessionToOpen(launch),
    promptsOf(launch),
  ]);
  launch.signal.throwIfAborted();
  try {
    return await new Conversation(launch, { extension, session }).start(prompts);
  } catch (error) {
    throw explainOldNode(error, { id: ID, name: NAME }, MIN_NODE);
  }
}

class Conversation implements Connection {
  readonly resumed: boolean;
  private readonly channel: Channel;
  private readonly choice: Models;
  private readable: string[] = [];
  /** What was said between turns, for the next one. */
  private held: ContentEvent[] = [];
  private payerShown?: string;
  private known: string[] = [];
  private withheld: Withheld = new Map();
  private menu: SlashCommand[] = [];
  private turn?: Turn;
  private phase: 'starting' | 'open' | 'closed' = 'starting';

  constructor(
    private readonly launch: Launch,
    files: { extension: string; session?: string },
  ) {
    this.resumed = Boolean(files.session);
    this.channel = new Channel(launch, commandLine(launch, files), (message) => this.receive(message));
    this.choice = new Models(this.channel, launch.profile);
    void this.channel.process.exited.then(({ crashed }) => {
      this.emit({ type: 'closed', error: crashed });
      this.phase = 'closed';
    });
  }

  async start(prompts: Settings['prompts']): Promise<this> {
    await whileStarting(this.channel.process, this.launch.signal, this.handshake(prompts));
    this.phase = 'open';
    return this;
  }

  models(): Promise<Model[]> {
    return this.choice.list();
  }

  setModel(id: string): Promise<void> {
    return this.choice.setModel(id).catch((error: unknown) => this.refused(error));
  }

  setEffort(effort: string): Promise<void> {
    return this.choice.setEffort(effort).catch((error: unknown) => this.refused(error));
  }

  login(): Promise<Login> {
    return this.choice.login();
  }

  contextSize(): Promise<number | undefined> {
    return Promise.resolve(this.choice.current?.contextSize ?? undefined);
  }

  isCommand(name: string): boolean {
    return this.known.includes(name);
  }

  commands(): Promise<SlashCommand[]> {
    return Promise.resolve(this.menu);
  }

  prompt(prompt: Prompt): void {
    const refusal = refusalOf(prompt.text, this.withheld);
    if (refusal) return (this.turn ? [refusal] : turnOf(refusal)).forEach((event) => this.emit(event));
    // Sent before `turn-start` goes out, so that a listener's Stop comes after it.
    const sent = sendPrompt(this.channel, prompt, this.launch.log);
    const turn = this.beginTurn();
    turn.begun = this.awaiting(
      turn,
      prompt,
      sent.catch((error: unknown) => (turn.content.error = messageOf(error))),
    );
  }

  async steer(prompt: Prompt): Promise<boolean> {
    const { turn } = this;
    await turn?.begun;
    if (!turn || turn !== this.turn || turn.content.stopping) return false;
    // A Stop may have cleared the queue before the message was in it.
    const queued = sendSteer(this.channel, prompt).then(() => {
      if (turn.content.stopping) this.interrupt();
      return true;
    });
    return this.awaiting(turn, prompt, queued).catch(() => false);
  }

  compact(): void {
    this.prompt({ context: [], text: `/${COMPACT}` });
  }

  decide(id: string, decision: Decision): void {
    if (this.phase === 'open') this.turn?.requests.decide(id, decision);
  }

  answer(id: string, answers?: Answers): void {
    this.turn?.requests.answer(id, answers);
  }

  interrupt(): void {
    if (!this.turn) return;
    this.turn.content.stopping = true;
    // What an extension has queued would stay, and run with the next prompt.
    for (const command of ['clear_queue', 'abort']) {
      this.channel.request(command).catch((error: unknown) => {
        this.launch.log.info(`${NAME} did not take ${command}: ${messageOf(error)}`);
      });
    }
    this.turn.requests.withdrawAll();
  }

  close(): Promise<void> {
    this.phase = 'closed';
    // On SIGTERM it ends its commands and its servers, and lets extensions clean up.
    return this.channel.process.stop();
  }

  private async handshake(prompts: Settings['prompts']): Promise<void> {
    const { commands } = commandsSchema.parse(await this.channel.request('get_commands'));
    if (!commands.some(({ name }) => name === MARKER)) {
      throw new Error(`${NAME} did not load Hitch's extension, without which it would ask about nothing.`);
    }
    this.known = [COMPACT, ...commands.map(({ name }) => name)];
    // Those of Pi's built-in extensions open screens of its terminal.
    const hidden = commands.filter(({ name, sourceInfo }) => name === MARKER || sourceInfo.path.startsWith('builtin:'));
    this.withheld = new Map(hidden.map(({ name }) => [name, name === 'mcp' ? CHANGES_SETUP : NEEDS_TERMINAL]));
    this.menu = menuOf(commands.filter(({ name }) => !this.withheld.has(name)));
    const skills = commands.flatMap(({ source, sourceInfo: { path } }) =>
      source !== 'skill' ? [] : basename(path) === 'SKILL.md' ? dirname(path) : path,
    );
    this.readable = [...this.launch.folders, ...skills.map(realPath)];
    await this.channel.order({ prompts });
    await this.choice.start();
  }

  private refused(error: unknown): never {
    throw error instanceof FailureError ? error : new FailureError(this.choice.failure(messageOf(error)));
  }

  /** Holds the turn open until Pi has answered. */
  private async awaiting<T>(turn: Turn, { images }: Prompt, answer: Promise<T>): Promise<T> {
    turn.prompting++;
    if (images?.length && this.choice.current?.seesImages === false) {
      this.emit(notice('warning', `${this.choice.current.name} takes no images, so ${NAME} left them out.`));
    }
    try {
      return await answer;
    } finally {
      turn.prompting--;
      void this.settle(turn);
    }
  }

  private emit(event: Event): void {
    if (this.phase === 'open') this.channel.emit(event);
  }

  private beginTurn(): Turn {
    if (this.turn) return this.turn;
    const [cwd] = this.launch.folders;
    const content = new Translator(cwd, this.choice);
    const requests = new Requests({
      cwd,
      readable: this.readable,
      content,
      emit: (event) => this.emit(event),
      respond: (id, response) => this.channel.respond(id, response),
    });
    const turn = { content, requests, prompting: 0, running: false };
    this.turn = turn;
    this.emit({ type: 'turn-start' });
    const payer = this.choice.payerNotice();
    if (payer && payer !== this.payerShown) this.emit(notice('info', payer));
    this.payerShown = payer;
    for (const remark of this.held.splice(0)) this.emit(remark);
    return turn;
  }

  /** Ends the turn at the point that Pi reports, unless Pi is still at work. */
  private async settle(turn: Turn): Promise<void> {
    let report: Report | undefined;
    try {
      report = await this.channel.order();
      this.choice.current = report.model;
    } catch (error) {
      // `closed` ends the turn.
      if (error instanceof FailureError) return;
      this.launch.log.warn(messageOf(error));
    }
    if (this.turn !== turn || turn.running || turn.prompting > 0 || report?.busy) return;
    turn.requests.withdrawAll();
    if (report) this.nameThread(report.session);
    this.turn = undefined;
    this.emit({ type: 'turn-end', ...this.endOf(turn) });
  }

  /** Pi writes the file only once there is a prompt in it. */
  private nameThread({ id, file, at }: Report['session']): void {
    if (file && existsSync(file)) this.emit({ type: 'thread', id, ...(at && { at }) });
  }

  private endOf({ content: { stopping, error } }: Turn): TurnEnd {
    if (stopping) return { status: 'stopped' };
    return error === undefined ? { status: 'completed' } : { status: 'failed', error: this.choice.failure(error) };
  }

  private receive(message: Message): void {
    if (this.phase === 'closed') return;
    if (message.type === 'extension_ui_request' && isDialog(message)) return this.onDialog(message);
    if (message.type === 'agent_start') return this.onRun();
    const { turn } = this;
    const remark = remarkOf(message);
    if (remark && turn) return this.emit(remark);
    if (remark) this.held = [...this.held, remark].slice(-MAX_HELD_REMARKS);
    if (!turn) return;

    if (message.type === 'tool_execution_end') turn.requests.withdrawAll(message.toolCallId);
    for (const event of turn.content.translate(message)) this.emit(event);
    if (message.type === 'message_end' && message.message.role === 'user') this.onPromptStored();
    if (message.type === 'agent_settled') {
      turn.running = false;
      if (message.aborted) turn.content.stopping = true;
    }
    if (!turn.running && ENDINGS.has(message.type)) void this.settle(turn);
  }

  private onRun(): void {
    // No turn can be shown before `connect` has returned.
    if (this.phase !== 'open') return;
    const turn = this.beginTurn();
    turn.running = true;
    // Pi forgets an abort that came while it was preparing the run.
    if (turn.content.stopping) this.interrupt();
  }

  /** Names the thread at once, so that it can be resumed even if the process is lost in its first turn. */
  private onPromptStored(): void {
    this.channel.order().then(
      ({ session }) => this.nameThread({ ...session, at: undefined }),
      (error: unknown) => this.launch.log.info(messageOf(error)),
    );
  }

  private onDialog(dialog: MessageOf<'extension_ui_request'>): void {
    const { turn } = this;
    if (!turn || turn.content.stopping) return this.channel.respond(dialog.id, CANCELLED);
    try {
      turn.requests.receive(dialog);
    } catch (error) {
      // Pi would wait for ever.
      this.channel.respond(dialog.id, CANCELLED);
      throw error;
    }
  }
}
