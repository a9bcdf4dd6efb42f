import type { Failure } from '../../core/failure';
import type { ResolvedProfile } from '../../core/profile';
import { hasProvider, ID, NAME } from './launch';

export interface RequestError {
  /** The CLI's own name for it, such as "rate_limit". */
  code?: string | null;
  status?: number | null;
  text: string;
}

/** Whose credentials the requests carry, which decides what the user must put right. */
export type Payer = 'login' | 'provider' | 'environment';

export function payerOf(profile: ResolvedProfile, apiKeySource?: string | null): Payer {
  if (hasProvider(profile)) return 'provider';
  return apiKeySource === 'ANTHROPIC_API_KEY' ? 'environment' : 'login';
}

export const isRefusedLogin = ({ code, status }: Omit<RequestError, 'text'>): boolean =>
  code === 'authentication_failed' || status === 401;

function refusedLogin(payer: Payer, profile: string, detail: string): Failure {
  const kind = 'signed-out';
  if (payer === 'login') {
    const message = `${NAME} is not signed in, or its sign-in has expired. Sign in, then send the prompt again.`;
    return { kind, message, fixes: [{ action: 'sign-in', harness: ID }] };
  }
  const message =
    payer === 'provider'
      ? `The provider of profile "${profile}" refused the key (${detail}). Check "provider.apiKey".`
      : `The key in ANTHROPIC_API_KEY was refused (${detail}). Correct it, or set it to "" in the profile's "env" to use your sign-in.`;
  return { kind, message, fixes: [{ action: 'edit-profiles' }] };
}

export function requestFailure(error: RequestError, payer: Payer, profile: string): Failure {
  const { code, status, text } = error;
  if (isRefusedLogin(error)) return refusedLogin(payer, profile, text);
  if (code === 'billing_error' || status === 402) {
    return { kind: 'out-of-credit', message: `${NAME} is out of credit. Add some, or use another profile.\n${text}` };
  }
  if (code === 'rate_limit' || status === 429) {
    return { kind: 'rate-limited', message: `${NAME} has reached a limit. Wait, or use another profile.\n${text}` };
  }
  const action = status === 404 || (payer === 'provider' && !status) ? 'edit-profiles' : 'show-log';
  return { kind: 'provider', message: `${NAME} could not finish the turn.\n${text}`, fixes: [{ action }] };
}

export function retryReason({ code, status }: Omit<RequestError, 'text'>): string {
  if (!status) return 'The model server did not answer';
  return `The model server answered ${status}${code && code !== 'unknown' ? ` (${code.replaceAll('_', ' ')})` : ''}`;
}
