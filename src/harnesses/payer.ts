// Who pays, or that nobody does, in the same words for every harness.
import { FailureError, type Failure, type Fix } from '../core/failure';
import { badProfile, type ResolvedProfile } from '../core/profile';
import type { Installation, Login } from './harness';

export const PROVIDER_PAYS: Login = { state: 'signed-in', payer: 'key', detail: "the profile's provider" };

export const keyPays = (name: string, variable: string): string =>
  `${name} bills the key in ${variable}, not a subscription.`;

export const signInPays = (name: string, variable: string): string =>
  `${name} bills your subscription, not the key in ${variable}.`;

/** @param unused the vendor's usual variables for a key, where the CLI would be signed out in spite of them */
export function signedOut(
  name: string,
  { profile, env = {} }: Pick<Installation, 'profile'> & Partial<Installation>,
  unused: readonly string[] = [],
): Failure {
  const variable = unused.find((each) => env[each]);
  const state = variable ? `is not signed in, and does not use the key in ${variable}` : 'is not signed in';
  return {
    kind: 'signed-out',
    message: `${name} ${state}. Sign in, or give a profile a key with "Hitch: New Profile".`,
    fixes: [{ action: 'sign-in', harness: profile.harness }],
  };
}

/** For a CLI that serves the models of whichever providers it is signed in to. */
export function unknownModel(name: string, profile: ResolvedProfile, id: string, providers: string[]): FailureError {
  const known = [...new Set(providers)].join(', ') || 'none';
  const { failure } = badProfile(
    profile.name,
    `${name} has no "model" called "${id}". It takes provider/model, from the providers it is signed in to (${known})`,
  );
  const fixes: Fix[] = [{ action: 'edit-profiles' }, { action: 'sign-in', harness: profile.harness }];
  return new FailureError({ ...failure, fixes });
}
