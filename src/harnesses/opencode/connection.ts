// The live conversation: one server, and one session on it.
import { commandIn, type SlashCommand } from '../../core/attachments';
import type { Answers, Decision, Event } from '../../core/events';
import { failureOf, messageOf } from '../../core/failure';
import { serial } from '../../core/serial';
import { within } from '../../runtime/time';
import { COMPACT, takesNoFocus } from '../commands';
import { ensureFile } from '../generated';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import { removeAll } from '../scratch';
import { requireApprovals } from './checks';
import type { Commands } from './commands';
import type { Files } from './home';
import { loginOf, payerNotice } from './login';
import type { KnownModel, Models } from './models';
import { EXIT_GRACE_MS, HttpError, type Server } from './server';
import { latestModel, type openSession } from './sessions';
import { Turn } from './turn';
import { storedSchema, type MessageInfo, type Part, type Provider, type WireEvent } from './wire';

interface Started {
  server: Server;
  files: Files;
  providers: Provider[];
  models: Models;
  commands: Commands;
  servers: string[];
  session: Awaited<ReturnType<typeof openSession>>;
  /** For the first turn. */
  warnings: string[];
}

function partsOf({ context, text, images = [] }: Prompt): object[] {
  const words = (block: string) => ({ type: 'text', text: block });
  const files = images.map(({ mimeType: mime, data }) => ({ type: 'file', mime, url: `data:${mime};base64,${data}` }));
  return [...context.map(words), ...files, words(text)];
}

export class OpencodeConnection implements Connection {
  readonly resumed: boolean;
  private turn?: Turn;
  /** The session's newest message, which names the point that it has reached. */
  private latest?: { id: string; created: number };
  /** The model that opencode has been given besides those it started with. */
  private added?: string;
  /** False while opencode's rules have not been checked since it last read its config. */
  private asks = true;
  private readonly said = new Set<string>();
  /** The model, effort and agent of the turn, which each message has to name. */
  private settings: object = {};
  /** To be removed at the end. */
  private readonly traces = new Set<string>();
  private closed = false;
  /** Calls go one at a time: a rejection or an abort that overtook another call would take it along. */
  private readonly inOrder = serial();

  constructor(
    private readonly launch: Launch,
    private readonly started: Started,
  ) {
    this.resumed = started.session.resumed;
    void started.server.child.exited.then(({ crashed }) => {
      this.emit({ type: 'closed', error: crashed });
      this.closed = true;
    });
  }

  receive(event: WireEvent): void {
    const { session } = this.started;
    if (event.type === 'message.updated' && event.properties.info.sessionID === session.id) {
      const { info } = event.properties;
      const { id, time } = info;
      // Older messages are updated too, also after their turn.
      const order = this.latest ? time.created - this.latest.created : 1;
      const isNew = order > 0 || (order === 0 && id > (this.latest?.id ?? ''));
      if (isNew) this.latest = { id, created: time.created };
      // A fork announces its copies like new messages, and the stream may bring them after the first prompt is sent.
      // The parts of a message that a turn has not seen are passed over.
      if (session.copied?.has(id)) return;
      if (isNew && info.role === 'assistant') this.onAnswer(info);
    }
    if (this.launch.ephemeral && event.type === 'message.part.updated') this.noteTrace(event.properties.part);
    this.turn?.receive(event);
  }

  models(): Promise<Model[]> {
    return this.started.models.list();
  }

  setModel(id: string): Promise<void> {
    return Promise.resolve().then(() => this.started.models.choose(id));
  }

  setEffort(effort: string): Promise<void> {
    return Promise.resolve().then(() => this.started.models.setEffort(effort));
  }

  login(): Promise<Login> {
    const { providers, models } = this.started;
    return Promise.resolve(loginOf(this.launch.profile, providers, models.chosen?.ref.providerID));
  }

  contextSize(): Promise<number | undefined> {
    // It gives zero for a model that it does not know.
    return Promise.resolve(this.started.models.chosen?.contextSize || undefined);
  }

  isCommand(name: string): boolean {
    return name === COMPACT || this.started.commands.find(name) !== undefined;
  }

  commands(): Promise<SlashCommand[]> {
    return Promise.resolve(this.started.commands.list());
  }

  prompt(prompt: Prompt): void {
    const called = commandIn(prompt.text);
    if (called?.name === COMPACT) {
      this.compact();
      return called.args ? this.emit(takesNoFocus('opencode')) : undefined;
    }
    const { server, session, models, commands } = this.started;
    const { chosen, effort } = models;
    const turn = this.beginTurn();
    if (chosen && this.isBlindTo(prompt)) {
      const message = `The model ${chosen.id} takes no images. Choose another, or send the prompt without them.`;
      return turn.end({ status: 'failed', error: { kind: 'provider', message } });
    }
    const { text = prompt.text, agent } = commands.expand(prompt.text) ?? {};
    const settings = (this.settings = { model: chosen?.ref, variant: effort, agent });
    const parts = partsOf({ ...prompt, text });
    this.begin(turn, () => server.post(`/session/${session.id}/prompt_async`, { ...settings, parts }));
  }

  async steer(prompt: Prompt): Promise<boolean> {
    const { server, session } = this.started;
    const { turn, settings } = this;
    if (!turn || this.isBlindTo(prompt)) return false;
    return turn.steer(async () => {
      const route = `/session/${session.id}`;
      const body = { ...settings, parts: partsOf(prompt), noReply: true };
      const { id } = storedSchema.parse(await this.inOrder(() => server.post(`${route}/message`, body))).info;
      const again = () => server.post(`${route}/prompt_async`, { ...settings, messageID: id, parts: [] });
      return { id, resume: () => void this.inOrder(again).catch((error: unknown) => this.fail(turn, error)) };
    });
  }

  compact(): void {
    const { server, session, models } = this.started;
    const turn = this.beginTurn();
    this.settings = { model: models.chosen?.ref, variant: models.effort };
    this.begin(turn, async () => {
      const model = models.chosen?.ref ?? (await latestModel(server, session.id));
      if (!model) {
        this.emit({ type: 'notice', level: 'info', text: 'There is nothing to compact yet.' });
        return turn.end();
      }
      // The reply comes only at the end, and a Stop must not wait for it. Events say how it went.
      server.post(`/session/${session.id}/summarize`, model).catch((error: unknown) => {
        if (error instanceof HttpError) void this.fail(turn, error);
      });
    });
  }

  decide(id: string, decision: Decision): void {
    if (!this.closed) this.turn?.requests.decide(id, decision);
  }

  answer(id: string, answers?: Answers): void {
    this.turn?.requests.answer(id, answers);
  }

  interrupt(): void {
    this.turn?.interrupt();
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.started.server.stop();
    await removeAll([this.started.files.model, ...this.traces], this.launch.log);
  }

  /** opencode keeps long output in a folder beside the login. */
  private noteTrace(part: Part): void {
    const file = part.type === 'tool' ? part.state.metadata.outputPath : undefined;
    if (file && /[\\/]tool-output[\\/]tool_\w+$/.test(file)) this.traces.add(file);
  }

  /** opencode would send a note in an image's place. */
  private isBlindTo({ images }: Prompt): boolean {
    return Boolean(images?.length) && this.started.models.chosen?.seesImages === false;
  }

  private begin(turn: Turn, call: () => Promise<unknown>): void {
    const { chosen } = this.started.models;
    this.inOrder(async () => {
      if (chosen) await this.offer(chosen);
      await call();
    }).catch((error: unknown) => this.fail(turn, error));
  }

  private async fail(turn: Turn, error: unknown): Promise<void> {
    if (!(error instanceof HttpError)) await within(EXIT_GRACE_MS, this.started.server.child.exited);
    turn.end({ status: 'failed', error: failureOf(error) });
  }

  private beginTurn(): Turn {
    const { launch } = this;
    const { server, session, models, servers, warnings } = this.started;
    const isFirst = !this.turn;
    const turn = new Turn({
      launch,
      sessionID: session.id,
      models: models.known,
      servers,
      emit: (event) => this.emit(event),
      send: (route, body) =>
        void this.inOrder(() => server.post(route, body)).catch((error: unknown) => launch.log.info(messageOf(error))),
    });
    this.turn = turn;
    this.emit({ type: 'turn-start' });
    if (isFirst) this.emit({ type: 'thread', id: session.id });
    for (const warning of warnings) this.sayOnce('warning', warning);
    return turn;
  }

  /** Only now is the model known, if opencode chose it. */
  private onAnswer({ providerID, modelID, time }: MessageInfo): void {
    // Within a turn, a quick answer may be complete at first sight: opencode writes its events out late.
    if (!this.turn || this.turn.isOver) {
      if (time.completed !== undefined) return;
      // A plugin can prompt the session.
      this.beginTurn().busy();
    }
    const { providers, models } = this.started;
    const provider = providers.find(({ id }) => id === providerID);
    this.sayOnce('info', provider && payerNotice(provider, this.launch.env));
    const model = models.known.find(({ ref }) => ref.providerID === providerID && ref.modelID === modelID);
    if (model && models.effort && !model.efforts.includes(models.effort)) {
      this.sayOnce('warning', `${model.id} does not take the effort "${models.effort}", and uses its default.`);
    }
  }

  /** opencode uses only the models that its config names, and reads that again after a "dispose". */
  private async offer(model: KnownModel): Promise<void> {
    const { server, files, models } = this.started;
    if (!models.known.includes(model) && model.id !== this.added) {
      await ensureFile(files.model, model.id);
      this.asks = false;
      await server.post('/global/dispose');
      this.added = model.id;
    }
    if (!this.asks) await requireApprovals(server);
    this.asks = true;
  }

  private sayOnce(level: 'info' | 'warning', text: string | undefined): void {
    if (!text || this.said.has(text)) return;
    this.said.add(text);
    this.emit({ type: 'notice', level, text });
  }

  private emit(event: Event): void {
    const { id } = this.started.session;
    if (event.type === 'turn-end' && this.latest) this.emit({ type: 'thread', id, at: this.latest.id });
    if (!this.closed) this.launch.emit(event);
  }
}
