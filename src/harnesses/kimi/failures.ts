// Kimi's errors, as failures.
import { RequestError } from '@agentclientprotocol/sdk';
import type { ContentEvent } from '../../core/events';
import type { Failure } from '../../core/failure';
import { wordsOf } from '../acp/failures';
import type { Installation } from '../harness';
import { signedOut } from '../payer';
import { providerFailure } from '../provider-failure';
import { retryEvent, waitAskedFor } from '../retry';
import { NAME } from './launch';
import type { Activity, TurnError } from './wire';

/** These errors come without a code of their own. */
const LOGIN_GONE = /Run \/login|re-login required/;

/** Kimi puts the status before the provider's words, which may be a whole JSON body. */
const reasonOf = (message: string): string => wordsOf(new RequestError(0, message.replace(/^\d{3} /, '')));

export function turnFailure(
  { code, message, details }: TurnError,
  installation: Installation,
  resetsAt?: number,
): Failure {
  const { profile } = installation;
  const status = details?.statusCode;
  if (!status && !profile.provider && (code?.startsWith('auth.') || LOGIN_GONE.test(message))) {
    return signedOut(NAME, installation);
  }
  return providerFailure({ name: NAME, profile, canSignIn: true, status, message: reasonOf(message), resetsAt });
}

export function retryOf(
  record: Extract<Activity, { type: 'turn.step.retrying' }>,
  installation: Installation,
): ContentEvent {
  const { failedAttempt: attempt, delayMs, errorMessage: message, statusCode } = record;
  const retry = { attempt, reason: reasonOf(message), delayMs: Math.round(delayMs) };
  return retryEvent(retry, turnFailure({ message, details: { statusCode } }, installation, waitAskedFor(retry)));
}
