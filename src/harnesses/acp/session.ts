// The handshake, and the session that comes of it: how it is resumed, and how its model is chosen.
import { PROTOCOL_VERSION, RequestError, type ClientContext } from '@agentclientprotocol/sdk';
import { badProfile } from '../../core/profile';
import type { Launch, Model } from '../harness';
import { wordsOf } from './failures';
import { initializeSchema, newSessionSchema, settingsSchema, type Capabilities, type Settings } from './wire';

export class Session {
  constructor(
    private readonly rpc: ClientContext,
    private readonly launch: Launch,
    readonly id: string,
    readonly resumed: boolean,
    readonly capabilities: Capabilities,
    private settings: Settings,
  ) {}

  /** Takes the config options from an answer or an update, if it has any. */
  refresh(value: unknown): void {
    const configOptions = settingsSchema.safeParse(value).data?.configOptions;
    if (configOptions) this.settings = { ...this.settings, configOptions };
  }

  private modelOption() {
    return this.settings.configOptions?.find(({ id, category }) => category === 'model' || id === 'model');
  }

  models(): Model[] {
    const choices =
      this.modelOption()?.options?.flatMap((entry) => ('options' in entry ? entry.options : entry)) ??
      this.settings.models?.availableModels.map((model) => ({ ...model, value: model.modelId }));
    return (choices ?? []).map(({ value, name, description }) => ({ id: value, label: name, detail: description }));
  }

  /** The agent is the judge: some take models that they do not list. */
  async setModel(id: string): Promise<void> {
    const { profile } = this.launch;
    const refusal = (why: string) =>
      badProfile(profile.name, `the harness "${profile.harness}" cannot set "model" to "${id}", because ${why}`);
    const option = this.modelOption();
    if (!option && !this.settings.models) throw refusal('this agent offers no choice of model');
    try {
      const sessionId = this.id;
      if (!option) await this.rpc.request('session/set_model', { sessionId, modelId: id });
      else
        this.refresh(
          await this.rpc.request('session/set_config_option', { sessionId, configId: option.id, value: id }),
        );
    } catch (error) {
      throw error instanceof RequestError ? refusal(`the agent refused it (${wordsOf(error)})`) : error;
    }
  }
}

async function initialize(rpc: ClientContext, { profile }: Launch): Promise<Capabilities> {
  const { protocolVersion, agentCapabilities = {} } = initializeSchema.parse(
    await rpc.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      // Writes come through Hitch because some agents ask about no edit. Reads do not: agents disagree on how a
      // missing file is to be answered.
      clientCapabilities: { fs: { readTextFile: false, writeTextFile: true }, terminal: false },
    }),
  );
  if (protocolVersion === PROTOCOL_VERSION) return agentCapabilities;
  const versions = `version ${protocolVersion} of the Agent Client Protocol, and Hitch version ${PROTOCOL_VERSION}`;
  throw badProfile(profile.name, `its "command" speaks ${versions}`);
}

export async function openSession(rpc: ClientContext, launch: Launch): Promise<Session> {
  const capabilities = await initialize(rpc, launch);
  const { loadSession, sessionCapabilities: offers } = capabilities;
  const [cwd, ...others] = launch.folders;
  const place = {
    cwd,
    mcpServers: [],
    ...(offers?.additionalDirectories && others.length > 0 && { additionalDirectories: others }),
  };

  // The protocol cannot cut a history, and the whole of it holds turns that the user has taken back.
  const sessionId = launch.forkAt === undefined ? launch.resume : undefined;
  const ways = [...(offers?.resume ? ['session/resume'] : []), ...(loadSession ? ['session/load'] : [])];
  for (const method of ways) {
    if (!sessionId) break;
    try {
      const settings = settingsSchema.parse((await rpc.request(method, { sessionId, ...place })) ?? {});
      return new Session(rpc, launch, sessionId, true, capabilities, settings);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      launch.log.info(`The agent could not go on by ${method}: ${wordsOf(error)}`);
    }
  }
  const created = newSessionSchema.parse(await rpc.request('session/new', place));
  return new Session(rpc, launch, created.sessionId, false, capabilities, created);
}
