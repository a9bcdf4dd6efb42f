// The models that a running opencode offers, under the names that profiles use.
import { FailureError } from '../../core/failure';
import { badProfile, type ResolvedProfile } from '../../core/profile';
import type { Model } from '../harness';
import { PROVIDER_ID } from './launch';
import type { Providers } from './wire';

export interface KnownModel extends Model {
  ref: { providerID: string; modelID: string };
  contextSize?: number;
  /** opencode gives a model that it has no price for the price zero. */
  priced: boolean;
}

export function listModels({ providers }: Providers): KnownModel[] {
  return providers.flatMap((provider) =>
    Object.entries(provider.models).map(([modelID, { name, limit, cost }]) => ({
      id: provider.id === PROVIDER_ID ? modelID : `${provider.id}/${modelID}`,
      label: name ?? modelID,
      detail: provider.name,
      ref: { providerID: provider.id, modelID },
      contextSize: limit?.context,
      priced: cost !== undefined && cost.input + cost.output > 0,
    })),
  );
}

/** @throws FailureError that names the model. */
export function findModel(models: KnownModel[], id: string, profile: ResolvedProfile): KnownModel {
  const found = models.find((model) => model.id === id);
  if (found) return found;
  if (profile.provider) {
    throw badProfile(profile.name, `with "provider", opencode offers only the profile's "model", and not "${id}"`);
  }
  const providers = [...new Set(models.map((model) => model.ref.providerID))].join(', ') || 'none';
  const { failure } = badProfile(
    profile.name,
    `opencode has no "model" called "${id}". It takes provider/model, from the providers it is signed in to (${providers})`,
  );
  throw new FailureError({
    ...failure,
    fixes: [{ action: 'edit-profiles' }, { action: 'sign-in', harness: 'opencode' }],
  });
}
