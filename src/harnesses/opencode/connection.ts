// The live conversation: one server, and one session on it.
import type { Answers, Decision, Event } from '../../core/events';
import { failureOf, messageOf } from '../../core/failure';
import { within } from '../../runtime/time';
import type { Connection, Launch, Model, Prompt } from '../harness';
import { whileStarting } from '../starting';
import { prepareHome, projectPlugins } from './home';
import { findModel, listModels, type KnownModel } from './models';
import { EXIT_GRACE_MS, HttpError, Server } from './server';
import { Turn } from './turn';
import { providersSchema, sessionSchema } from './wire';

class OpencodeConnection implements Connection {
  resumed = false;
  private sessionID = '';
  private known: KnownModel[] = [];
  private model?: KnownModel;
  private plugins: string[] = [];
  private turn?: Turn;
  private closed = false;
  /** Calls go one at a time: a rejection or an abort that overtook another call would take it along. */
  private calls: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly launch: Launch,
    private readonly server: Server,
  ) {}

  async open(): Promise<void> {
    const { profile, folders } = this.launch;
    this.plugins = await projectPlugins(folders[0]);
    await this.server.subscribe((event) => this.turn?.receive(event));
    this.known = listModels(providersSchema.parse(await this.server.get('/config/providers')));
    if (profile.model) await this.setModel(profile.model);
    const earlier = await this.findEarlier();
    this.resumed = earlier !== undefined;
    // Without a title, opencode would spend a model call on one.
    this.sessionID = earlier ?? sessionSchema.parse(await this.server.post('/session', { title: 'Hitch' })).id;
    void this.server.child.exited.then(({ crashed }) => {
      this.emit({ type: 'closed', error: crashed });
      this.closed = true;
    });
  }

  private async findEarlier(): Promise<string | undefined> {
    const { resume, folders, log } = this.launch;
    if (!resume) return undefined;
    try {
      const session = sessionSchema.parse(await this.server.get(`/session/${encodeURIComponent(resume)}`));
      // A session keeps working in the folder where it began.
      return session.directory === folders[0] ? session.id : undefined;
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      log.info(error.message);
      return undefined;
    }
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
    if (isFirst && this.plugins.length > 0) {
      const warning = `opencode runs this project's own plugins, and cannot be told not to: ${this.plugins.join(', ')}`;
      this.emit({ type: 'notice', level: 'warning', text: warning });
    }
    const parts = [...context, text].map((block) => ({ type: 'text', text: block }));
    this.call(`/session/${sessionID}/prompt_async`, { parts, model: this.model?.ref }).catch(async (error: unknown) => {
      if (!(error instanceof HttpError)) await within(EXIT_GRACE_MS, this.server.child.exited);
      turn.end({ status: 'failed', error: failureOf(error) });
    });
  }

  decide(id: string, decision: Decision): void {
    this.turn?.requests.decide(id, decision);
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
  const server = new Server(launch);
  const connection = new OpencodeConnection(launch, server);
  await whileStarting(server.child, launch.signal, connection.open());
  return connection;
}
