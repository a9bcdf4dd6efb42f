// Who pays, or that nobody does, in the same words for every harness.
import type { Failure } from '../core/failure';
import type { Installation } from './harness';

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
