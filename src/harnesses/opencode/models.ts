// The models that a running opencode offers, under the names that profiles use, and the one that is chosen.
import { messageOf } from '../../core/failure';
import { cannotHonour } from '../../core/profile';
import { serverModels } from '../../runtime/server-models';
import type { Launch, Model } from '../harness';
import { unknownModel } from '../payer';
import { PROVIDER_ID } from './plugin';
import type { Provider } from './wire';

const LIST_MS = 3000;

export interface KnownModel extends Model {
  ref: { providerID: string; modelID: string };
  efforts: string[];
  contextSize?: number;
  /** opencode gives a model that it has no price for the price zero. */
  priced: boolean;
  seesImages: boolean;
}

function listModels(providers: Provider[]): KnownModel[] {
  return providers.flatMap((provider) =>
    Object.entries(provider.models).map(([modelID, { name, limit, cost, variants, capabilities }]) => ({
      id: provider.id === PROVIDER_ID ? modelID : `${provider.id}/${modelID}`,
      label: name ?? modelID,
      detail: provider.name,
      efforts: Object.keys(variants ?? {}),
      ref: { providerID: provider.id, modelID },
      contextSize: limit?.context,
      priced: cost !== undefined && cost.input + cost.output > 0,
      seesImages: capabilities?.input.image ?? true,
    })),
  );
}

/** opencode does not ask a profile's server what it has. Empty if that does not say. */
async function servedModels({ profile: { provider }, log }: Launch): Promise<string[]> {
  if (!provider?.baseUrl) return [];
  try {
    return await serverModels({ ...provider, baseUrl: provider.baseUrl }, AbortSignal.timeout(LIST_MS));
  } catch (error) {
    log.trace(messageOf(error));
    return [];
  }
}

export class Models {
  readonly known: KnownModel[];
  /** Undefined while opencode goes by its own default. */
  chosen?: KnownModel;
  effort?: string;

  /** @throws FailureError for a model or an effort of the profile that is not on offer. */
  constructor(
    private readonly launch: Launch,
    providers: Provider[],
  ) {
    const { model, effort } = launch.profile;
    this.known = listModels(providers);
    if (model) this.choose(model);
    if (effort) this.setEffort(effort);
  }

  async list(): Promise<Model[]> {
    const served = (await servedModels(this.launch)).flatMap((id) => this.find(id) ?? []);
    const models = [...this.known, ...served.filter((model) => !this.known.includes(model))];
    return models.map(({ id, label, detail, efforts }) => ({ id, label, detail, efforts }));
  }

  /** @throws FailureError that names the model. */
  choose(id: string): void {
    const model = this.find(id);
    if (!model) {
      const providers = this.known.map(({ ref }) => ref.providerID);
      throw unknownModel('opencode', this.launch.profile, id, providers);
    }
    this.chosen = model;
  }

  /** opencode passes over an effort that it does not know. @throws FailureError that names it. */
  setEffort(effort: string): void {
    const offered = [...new Set((this.chosen ? [this.chosen] : this.known).flatMap((model) => model.efforts))];
    if (!offered.includes(effort)) {
      const takes = offered.length > 0 ? `takes only ${offered.join(', ')}` : 'takes no effort';
      throw cannotHonour(this.launch.profile, 'effort', `${this.chosen?.id ?? 'it'} ${takes}, and not "${effort}"`);
    }
    this.effort = effort;
  }

  /** A profile's provider may have a model of any name, which is taken to be like the profile's. */
  private find(id: string): KnownModel | undefined {
    const found = this.known.find((model) => model.id === id);
    const [like] = this.known;
    if (found || !like || !this.launch.profile.provider) return found;
    return { ...like, id, label: id, ref: { providerID: PROVIDER_ID, modelID: id } };
  }
}
