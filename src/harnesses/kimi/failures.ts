// Kimi's errors, as failures.
import { RequestError } from '@agentclientprotocol/sdk';
import type { Failure } from '../../core/failure';
import { wordsOf } from '../acp/failures';
import type { Installation } from '../harness';
import { signedOut } from '../payer';
import { providerFailure } from '../provider-failure';
import { NAME } from './launch';
import type { TurnError } from './wire';

/** These errors come without a code of their own. */
const LOGIN_GONE = /Run \/login|re-login required/;

/** Kimi puts the status before the provider's words, which may be a whole JSON body. */
export const reasonOf = (message: string): string => wordsOf(new RequestError(0, message.replace(/^\d{3} /, '')));

export function turnFailure({ code, message, details }: TurnError, installation: Installation): Failure {
  const { profile } = installation;
  const status = details?.statusCode;
  if (!status && !profile.provider && (code?.startsWith('auth.') || LOGIN_GONE.test(message))) {
    return signedOut(NAME, installation);
  }
  const failure = providerFailure({ name: NAME, profile, canSignIn: true, status, message: reasonOf(message) });
  // A subscription that is used up answers 403.
  return status === 403 && /usage limit/i.test(message) ? { kind: 'rate-limited', message: failure.message } : failure;
}
