// opencode's errors and retries.
import type { ContentEvent } from '../../core/events';
import type { Failure } from '../../core/failure';
import type { Installation } from '../harness';
import { signedOut } from '../payer';
import { providerFailure } from '../provider-failure';
import { resetTimeIn, resetTimeOf } from '../reset-time';
import { retryEvent, waitAskedFor } from '../retry';
import type { WireError } from './wire';

const NAME = 'opencode';

export function turnFailure({ name, data }: WireError, installation: Installation): Failure {
  const { profile } = installation;
  if (name === 'ProviderAuthError' && !profile.provider) return signedOut(NAME, installation);
  return providerFailure({
    name: NAME,
    profile,
    canSignIn: true,
    status: data.statusCode ?? (name === 'ProviderAuthError' ? 401 : undefined),
    // Some end in a stack trace.
    message: data.message?.split(/\n\s+at /)[0] ?? name,
    resetsAt: resetTimeIn(data.responseBody ?? '') ?? resetTimeOf(data.responseHeaders ?? {}),
  });
}

/** It leaves out the status here, so only the provider's words can tell a limit. */
export function retryOf(
  { attempt, message, next }: { attempt: number; message: string; next: number },
  { profile }: Installation,
): ContentEvent {
  const retry = { attempt, reason: message, delayMs: Math.max(0, next - Date.now()) };
  return retryEvent(
    retry,
    providerFailure({ name: NAME, profile, canSignIn: true, message, resetsAt: waitAskedFor(retry) }),
  );
}
