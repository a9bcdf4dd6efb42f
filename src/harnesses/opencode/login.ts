// Who pays, as far as opencode's list of providers shows it.
import type { ResolvedProfile } from '../../core/profile';
import type { Login } from '../harness';
import { keyPays, PROVIDER_PAYS, signInPays } from '../payer';
import type { Provider } from './wire';

/** `providerID` is that of the chosen model. Without one, opencode may use any. */
export function loginOf(profile: ResolvedProfile, providers: Provider[], providerID?: string): Login {
  if (profile.provider) return PROVIDER_PAYS;
  const usable = providers.filter(({ access }) => access !== 'free');
  if (usable.length === 0) return { state: 'signed-out', detail: "Only opencode's free hosted models" };
  const payers = providers.filter(({ id, access }) => (providerID ? id === providerID : access !== 'free'));
  const payer = (['subscription', 'key'] as const).find((kind) => payers.every(({ access }) => access === kind));
  return { state: 'signed-in', ...(payer && { payer }), detail: usable.map(({ name }) => name).join(', ') };
}

/** Words for the user, if the provider has a key in the environment. */
export function payerNotice(
  { access, usesKey, env: names }: Provider,
  env: Record<string, string>,
): string | undefined {
  const variable = names.find((each) => /KEY|TOKEN/.test(each) && env[each]);
  if (!variable || access === 'free') return undefined;
  if (access === 'subscription') return signInPays('opencode', variable);
  return usesKey(env[variable] ?? '') ? keyPays('opencode', variable) : undefined;
}
