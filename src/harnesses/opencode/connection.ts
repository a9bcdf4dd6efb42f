// The live conversation: one server, and one session on it.
import { rm } from 'node:fs/promises';
import type { Answers, Decision, Event } from '../../core/events';
import { failureOf, messageOf } from '../../core/failure';
import { within } from '../../runtime/time';
import { ensureFile } from '../generated';
import type { Connection, Launch, Login, Model, Prompt } from '../harness';
import { whileStarting } from '../starting';
import { failedServers, requireApprovals } from './checks';
import { prepareHome, type Files } from './home';
import { loginOf, payerNotice } from './login';
import { Models, type KnownModel } from './models';
import { EXIT_GRACE_MS, HttpError, Server } from './server';
import { openSession } from './sessions';
import { Turn } from './turn';
import { providersSchema, type MessageInfo, type Provider, type WireEvent } from './wire';

/** Two that start at once in a new or outdated home both create its tables, and the slower one exits. */
const DATABASE_CLASH = /Failed query|^params:|database is locked/m;
const START_ATTEMPTS = 3;

interface Started {
  server: Server;
  files: Files;
  providers: Provider[];
  models: Models;
  session: Awaited<ReturnType<typeof openSession>>;
  /** For the first turn. */
  warnings: string[];
}

function partsOf({ context, text, images = [] }: Prompt): object[] {
  const words = (block: string) => ({ type: 'text', text: block });
  const files = images.map(({ mimeType: mime, data }) => ({ type: 'file', mime, url: `data:${mime};base64,${data}` }));
  return [...context.map(words), ...files, words(text)];
}

class OpencodeConnection implements Connection {
  readonly resumed: boolean;
  private turn?: Turn;
  /** The session's newest message, which names the point that it has reached. */
  private latest?: { id: string; created: number };
  /** The model that opencode has been given besides those it started with. */
  private added?: string;
  /** False while opencode's rules have not been checked since it last read its config. */
  private asks = true;
  private readonly said = new Set<string>();
  private closed = false;
  /** Calls go one at a time: a rejection or an abort that overtook another call would take it along. */
  private calls: Promise<unknown> = Promise.resolve();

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
      if (isNew && info.role === 'assistant' && time.completed === undefined) this.onAnswer(info);
    }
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

  prompt(prompt: Prompt): void {
    const { server, session, models } = this.started;
    const { chosen, effort } = models;
    const turn = this.beginTurn();
    // opencode would send a note in the image's place.
    if (prompt.images?.length && chosen && !chosen.seesImages) {
      const message = `The model ${chosen.id} takes no images. Choose another, or send the prompt without them.`;
      return turn.end({ status: 'failed', error: { kind: 'provider', message } });
    }
    this.inOrder(async () => {
      if (chosen) await this.offer(chosen);
      const body = { parts: partsOf(prompt), model: chosen?.ref, variant: effort };
      await server.post(`/session/${session.id}/prompt_async`, body);
    }).catch(async (error: unknown) => {
      if (!(error instanceof HttpError)) await within(EXIT_GRACE_MS, server.child.exited);
      turn.end({ status: 'failed', error: failureOf(error) });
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
    await rm(this.started.files.model, { force: true }).catch(() => undefined);
  }

  private beginTurn(): Turn {
    const { launch } = this;
    const { server, session, models, warnings } = this.started;
    const isFirst = !this.turn;
    const turn = new Turn({
      launch,
      sessionID: session.id,
      models: models.known,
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
  private onAnswer({ providerID, modelID }: MessageInfo): void {
    // A plugin can prompt the session.
    if (!this.turn || this.turn.isOver) this.beginTurn().busy();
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

  private inOrder(work: () => Promise<unknown>): Promise<unknown> {
    const call = this.calls.then(work);
    this.calls = call.catch(() => undefined);
    return call;
  }
}

async function open(launch: Launch, server: Server, files: Files): Promise<Connection> {
  let connection: OpencodeConnection | undefined = undefined;
  await server.subscribe((event) => connection?.receive(event));
  const { providers } = providersSchema.parse(await server.get('/config/providers'));
  const models = new Models(launch, providers);
  await requireApprovals(server);
  const warnings = await failedServers(server, launch);
  const session = await openSession(server, launch);
  connection = new OpencodeConnection(launch, { server, files, providers, models, session, warnings });
  return connection;
}

export async function connect(launch: Launch): Promise<Connection> {
  const files = await prepareHome(launch);
  for (let attempt = 1; ; attempt++) {
    const server = new Server(launch, files);
    try {
      return await whileStarting(server.child, launch.signal, open(launch, server, files));
    } catch (error) {
      if (attempt === START_ATTEMPTS || launch.signal.aborted || !DATABASE_CLASH.test(messageOf(error))) throw error;
      launch.log.info('opencode met another that was setting up their database, and is started again');
    }
  }
}
