// The live conversation: one server, and one session on it.
import type { Answers, Decision, Event } from '../../core/events';
import { failureOf, messageOf } from '../../core/failure';
import { within } from '../../runtime/time';
import type { Connection, Launch, Model, Prompt } from '../harness';
import { whileStarting } from '../starting';
import { prepareHome } from './home';
import { findModel, listModels, type KnownModel } from './models';
import { EXIT_GRACE_MS, HttpError, Server } from './server';
import { openSession } from './sessions';
import { Turn } from './turn';
import { providersSchema, type WireEvent } from './wire';

/** Two that start at once in a new or outdated home both create its tables, and the slower one exits. */
const DATABASE_CLASH = /Failed query|^params:|database is locked/m;
const START_ATTEMPTS = 3;

class OpencodeConnection implements Connection {
  resumed = false;
  private sessionID = '';
  private known: KnownModel[] = [];
  private model?: KnownModel;
  private turn?: Turn;
  /** The session's newest message, which names the point that it has reached. */
  private latest?: { id: string; created: number };
  private copied?: Set<string>;
  private closed = false;
  /** Calls go one at a time: a rejection or an abort that overtook another call would take it along. */
  private calls: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly launch: Launch,
    private readonly server: Server,
  ) {}

  async open(): Promise<void> {
    const { profile } = this.launch;
    await this.server.subscribe((event) => this.receive(event));
    this.known = listModels(providersSchema.parse(await this.server.get('/config/providers')));
    if (profile.model) await this.setModel(profile.model);
    ({ id: this.sessionID, resumed: this.resumed, copied: this.copied } = await openSession(this.server, this.launch));
    void this.server.child.exited.then(({ crashed }) => {
      this.emit({ type: 'closed', error: crashed });
      this.closed = true;
    });
  }

  private receive(event: WireEvent): void {
    if (event.type === 'message.updated' && event.properties.info.sessionID === this.sessionID) {
      const { id, time } = event.properties.info;
      // Older messages are updated too, also after their turn.
      const order = this.latest ? time.created - this.latest.created : 1;
      if (order > 0 || (order === 0 && id > (this.latest?.id ?? ''))) this.latest = { id, created: time.created };
    }
    // A fork announces its copies like new messages, and the stream may bring them after the first prompt is sent.
    // The parts of a message that a turn has not seen are passed over.
    if (event.type === 'message.updated' && this.copied?.has(event.properties.info.id)) return;
    this.turn?.receive(event);
  }

  models(): Promise<Model[]> {
    return Promise.resolve(this.known.map(({ id, label, detail }) => ({ id, label, detail })));
  }

  setModel(id: string): Promise<void> {
    return new Promise((resolve) => {
      this.model = findModel(this.known, id, this.launch.profile);
      resolve();
    });
  }

  prompt({ context, text }: Prompt): void {
    const { launch, sessionID } = this;
    const isFirst = !this.turn;
    const turn = new Turn({
      launch,
      sessionID,
      models: this.known,
      emit: (event) => this.emit(event),
      send: (route, body) => void this.call(route, body).catch((error: unknown) => launch.log.info(messageOf(error))),
    });
    this.turn = turn;
    this.emit({ type: 'turn-start' });
    if (isFirst) this.emit({ type: 'thread', id: sessionID });
    const parts = [...context, text].map((block) => ({ type: 'text', text: block }));
    this.call(`/session/${sessionID}/prompt_async`, { parts, model: this.model?.ref }).catch(async (error: unknown) => {
      if (!(error instanceof HttpError)) await within(EXIT_GRACE_MS, this.server.child.exited);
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

  close(): Promise<void> {
    this.closed = true;
    return this.server.stop();
  }

  private emit(event: Event): void {
    if (event.type === 'turn-end' && this.latest) this.emit({ type: 'thread', id: this.sessionID, at: this.latest.id });
    if (!this.closed) this.launch.emit(event);
  }

  private call(route: string, body?: object): Promise<unknown> {
    const call = this.calls.then(() => this.server.post(route, body));
    this.calls = call.catch(() => undefined);
    return call;
  }
}

export async function connect(launch: Launch): Promise<Connection> {
  await prepareHome(launch.home);
  for (let attempt = 1; ; attempt++) {
    const server = new Server(launch);
    const connection = new OpencodeConnection(launch, server);
    try {
      await whileStarting(server.child, launch.signal, connection.open());
      return connection;
    } catch (error) {
      if (attempt === START_ATTEMPTS || launch.signal.aborted || !DATABASE_CLASH.test(messageOf(error))) throw error;
      launch.log.info('opencode met another that was setting up their database, and is started again');
    }
  }
}
