// The model and the effort of a running Pi, and who pays. Pi's own options would take the nearest name and the
// nearest effort in silence, so both are checked against its lists and set over RPC.
import { FailureError, type Failure } from '../../core/failure';
import { badProfile, cannotHonour, type ResolvedProfile } from '../../core/profile';
import type { Login, Model } from '../harness';
import { keyPays, PROVIDER_PAYS, signedOut, signInPays, unknownModel } from '../payer';
import type { Channel } from './channel';
import { turnFailure } from './failures';
import { MARKER, NAME, vendorOf } from './launch';
import type { ReportedModel } from './wire';

export class Models {
  /** As Pi last reported it. Another extension may change it. */
  current?: ReportedModel;
  private effort?: string;

  constructor(
    private readonly channel: Channel,
    private readonly profile: ResolvedProfile,
  ) {}

  /** Applies the profile. @throws FailureError */
  async start(): Promise<void> {
    const { model, effort } = this.profile;
    if (model) await this.setModel(model);
    else if ((await this.available()).length === 0) throw new FailureError(signedOut(NAME, { profile: this.profile }));
    if (effort) await this.setEffort(effort);
  }

  async list(): Promise<Model[]> {
    return (await this.available()).map((model) => ({
      id: this.idOf(model),
      label: model.name,
      detail: model.providerName,
      ...(model.efforts.length > 1 && { efforts: model.efforts }),
    }));
  }

  async setModel(id: string): Promise<void> {
    const { profile, effort } = this;
    // A server of the profile's own may have any model. One that does not think may refuse to be told how hard to.
    if (profile.provider?.baseUrl) await this.channel.order({ offer: { id, reasoning: effort !== undefined } });
    const models = await this.available();
    const bare = models.filter((model) => model.id === id);
    const model = models.find((each) => this.idOf(each) === id) ?? (bare.length === 1 ? bare[0] : undefined);
    if (!model) throw this.unknown(id, models);
    await this.channel.request('set_model', { provider: model.provider, modelId: model.id });
    this.current = model;
    // A change of model brings back the effort in Pi's settings.
    if (effort) await this.channel.request('set_thinking_level', { level: effort });
  }

  async setEffort(effort: string): Promise<void> {
    const { current, profile } = this;
    if (!current?.efforts.includes(effort)) {
      const levels = current?.efforts.map((level) => `"${level}"`).join(', ');
      throw cannotHonour(profile, 'effort', `${current?.id} takes only ${levels}, and not "${effort}"`);
    }
    this.effort = effort;
    await this.setModel(this.idOf(current));
  }

  async login(): Promise<Login> {
    const models = await this.available();
    const model = models.find(({ provider }) => provider === this.current?.provider);
    if (!model) return { state: 'signed-out' };
    const { credential, providerName, variable } = model;
    if (this.profile.provider) return PROVIDER_PAYS;
    const detail = credential === 'environment' && variable ? `${providerName}, by ${variable}` : providerName;
    return { state: 'signed-in', payer: credential === 'account' ? 'subscription' : 'key', detail };
  }

  /** Says who pays, where a key in the environment could surprise the user. */
  payerNotice(): string | undefined {
    const { credential, variable } = this.current ?? {};
    if (!variable || this.profile.provider || credential === 'key') return undefined;
    return (credential === 'account' ? signInPays : keyPays)(NAME, variable);
  }

  failure(text: string): Failure {
    const { current, profile } = this;
    const variable = current?.credential === 'environment' ? current.variable : undefined;
    return turnFailure(text, { ...profile, model: current && this.idOf(current) }, variable);
  }

  /** With a provider, only its models: any other would bill the user's own login. */
  private async available(): Promise<ReportedModel[]> {
    const { model, models } = await this.channel.order({ listModels: true });
    this.current = model;
    return models.filter(({ provider }) => !this.profile.provider || provider === MARKER);
  }

  private idOf({ provider, id }: ReportedModel): string {
    if (provider !== MARKER) return `${provider}/${id}`;
    return this.profile.provider?.baseUrl ? id : `${vendorOf(this.profile.model)}/${id}`;
  }

  private unknown(id: string, models: ReportedModel[]): FailureError {
    const { name, provider } = this.profile;
    if (provider) {
      const wire = provider.api ? ` that speaks "${provider.api}"` : '';
      return badProfile(name, `${NAME} knows no "model" called "${id}"${wire}, and there is no "provider.baseUrl"`);
    }
    if (models.length === 0) return new FailureError(signedOut(NAME, { profile: this.profile }));
    const providers = models.map((model) => model.provider);
    return unknownModel(NAME, this.profile, id, providers);
  }
}
