// Kimi's errors, as failures.
import { RequestError } from '@agentclientprotocol/sdk';
import type { Failure } from '../../core/failure';
import type { ResolvedProfile } from '../../core/profile';
import { wordsOf } from '../acp/failures';
import { providerFailure } from '../provider-failure';
import { ID, NAME } from './launch';
import type { TurnError } from './wire';

/** These errors come without a code of their own. */
const LOGIN_GONE = /Run \/login|re-login required/;

/** Kimi puts the status before the provider's words, which may be a whole JSON body. */
export const reasonOf = (message: string): string => wordsOf(new RequestError(0, message.replace(/^\d{3} /, '')));

export function turnFailure({ code, message, details }: TurnError, profile: ResolvedProfile): Failure {
  const status = details?.statusCode;
  if (!status && !profile.provider && (code?.startsWith('auth.') || LOGIN_GONE.test(message))) {
    const advice = `${NAME}'s login is missing or has run out. Sign in, or use another profile.`;
    return { kind: 'signed-out', message: advice, fixes: [{ action: 'sign-in', harness: ID }] };
  }
  const failure = providerFailure({ name: NAME, profile, canSignIn: true, status, message: reasonOf(message) });
  // A subscription that is used up answers 403.
  return status === 403 && /usage limit/i.test(message) ? { kind: 'rate-limited', message: failure.message } : failure;
}
