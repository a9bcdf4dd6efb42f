// Whose credentials the requests carry, which decides who pays and what the user must put right.
import type { ResolvedProfile } from '../../core/profile';
import { hasProvider } from '../credentials';
import type { Login } from '../harness';
import { PROVIDER_PAYS } from '../payer';
import type { Account } from './wire';

export type Payer = 'login' | 'provider' | 'ANTHROPIC_API_KEY' | 'ANTHROPIC_AUTH_TOKEN';

export function payerOf(profile: ResolvedProfile, { apiKeySource, tokenSource }: Account): Payer {
  if (hasProvider(profile)) return 'provider';
  if (tokenSource === 'ANTHROPIC_AUTH_TOKEN') return tokenSource;
  return apiKeySource === 'ANTHROPIC_API_KEY' ? apiKeySource : 'login';
}

export function loginOf(profile: ResolvedProfile, account: Account): Login {
  const { apiProvider, apiKeySource, tokenSource, subscriptionType } = account;
  const key = (detail: string): Login => ({ state: 'signed-in', payer: 'key', detail });
  const payer = payerOf(profile, account);
  if (payer === 'provider') return PROVIDER_PAYS;
  if (apiProvider && apiProvider !== 'firstParty') return key(apiProvider);
  if (payer !== 'login') return key(payer);
  if (subscriptionType) return { state: 'signed-in', payer: 'subscription', detail: subscriptionType };
  if (apiKeySource && apiKeySource !== 'none') return key(apiKeySource);
  if (!tokenSource) return { state: 'unknown' };
  if (tokenSource === 'none') return { state: 'signed-out' };
  return /OAUTH|claude\.ai/.test(tokenSource)
    ? { state: 'signed-in', payer: 'subscription', detail: tokenSource }
    : key(tokenSource);
}
