// An open session's settings: how its model and its effort are chosen.
import { RequestError, type ClientContext } from '@agentclientprotocol/sdk';
import { badProfile, type ResolvedProfile } from '../../core/profile';
import type { Model } from '../harness';
import type { OpenSession, Quirks } from './agent';
import { wordsOf } from './failures';
import type { Opened } from './handshake';
import { settingsSchema, type Capabilities, type ConfigOption, type Settings } from './wire';

const choicesOf = (option?: ConfigOption) =>
  option?.options?.flatMap((entry) => ('options' in entry ? entry.options : entry));

export class Session implements OpenSession {
  readonly id: string;
  readonly resumed: boolean;
  readonly forgetful: boolean;
  readonly answers: OpenSession['answers'];
  readonly capabilities: Capabilities;
  private settings: Settings;
  private effort?: string;

  constructor(
    readonly rpc: ClientContext,
    private readonly profile: ResolvedProfile,
    private readonly quirks: Quirks,
    opened: Opened,
  ) {
    this.id = opened.id;
    this.resumed = opened.resumed;
    this.forgetful =
      !(quirks.open ?? opened.capabilities.sessionCapabilities?.resume) && !opened.capabilities.loadSession;
    this.answers = opened.answers;
    this.capabilities = opened.capabilities;
    this.settings = settingsSchema.parse(opened.answers.session ?? {});
  }

  /** Takes the config options from an answer or an update, if it has any. */
  refresh(value: unknown): void {
    const configOptions = settingsSchema.safeParse(value).data?.configOptions;
    if (configOptions) this.settings = { ...this.settings, configOptions };
  }

  async setOption(configId: string, value: string): Promise<void> {
    this.refresh(await this.rpc.request('session/set_config_option', { sessionId: this.id, configId, value }));
  }

  async models(): Promise<Model[]> {
    const option = this.modelOption();
    const choices =
      choicesOf(option) ?? this.settings.models?.availableModels.map((model) => ({ ...model, value: model.modelId }));
    // The protocol tells the efforts of the model in use only.
    const efforts = this.efforts();
    const models = (choices ?? []).map(({ value, name, description }) => ({
      id: value,
      label: name,
      detail: description,
      ...(efforts && value === option?.currentValue && { efforts }),
    }));
    return (await this.quirks.models?.(models, this)) ?? models;
  }

  async setModel(id: string): Promise<void> {
    await (this.quirks.setModel?.(id, (each) => this.chooseModel(each), this) ?? this.chooseModel(id));
    // An agent may go back to the new model's default.
    if (this.effort && this.efforts()?.includes(this.effort)) await this.chooseEffort(this.effort);
  }

  setEffort(effort: string): Promise<void> {
    return this.quirks.setEffort?.(effort, (each) => this.chooseEffort(each), this) ?? this.chooseEffort(effort);
  }

  private modelOption() {
    return this.settings.configOptions?.find(({ id, category }) => category === 'model' || id === 'model');
  }

  private effortOption() {
    return this.settings.configOptions?.find(
      ({ id, category }) => category === 'thought_level' || /^(reasoning_)?effort$/.test(id),
    );
  }

  private efforts(): string[] | undefined {
    return choicesOf(this.effortOption())?.map(({ value }) => value);
  }

  /** The agent is the judge: some take models that they do not list. */
  private async chooseModel(id: string): Promise<void> {
    const option = this.modelOption();
    if (!option && !this.settings.models) throw this.refusal('model', id, 'this agent offers no choice of model');
    const request = option
      ? this.setOption(option.id, id)
      : this.rpc.request('session/set_model', { sessionId: this.id, modelId: id });
    await this.unlessRefused('model', id, request);
  }

  /** The list is the judge: some agents take any value, and pass over it. */
  private async chooseEffort(effort: string): Promise<void> {
    const option = this.effortOption();
    const efforts = this.efforts();
    if (!option || !efforts)
      throw this.refusal('effort', effort, 'this agent offers no choice of effort for the model');
    if (!efforts.includes(effort)) throw this.refusal('effort', effort, `the model takes only ${efforts.join(', ')}`);
    await this.unlessRefused('effort', effort, this.setOption(option.id, effort));
    this.effort = effort;
  }

  private async unlessRefused(field: string, value: string, request: Promise<unknown>): Promise<void> {
    try {
      await request;
    } catch (error) {
      throw error instanceof RequestError
        ? this.refusal(field, value, `the agent refused it (${wordsOf(error)})`)
        : error;
    }
  }

  private refusal(field: string, value: string, why: string) {
    const { name, harness } = this.profile;
    return badProfile(name, `the harness "${harness}" cannot set "${field}" to "${value}", because ${why}`);
  }
}
