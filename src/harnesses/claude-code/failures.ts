import type { Failure } from '../../core/failure';
import type { Installation } from '../harness';
import { signedOut } from '../payer';
import { resetTimeIn } from '../reset-time';
import { NAME } from './launch';
import type { Payer } from './login';

export interface RequestError {
  /** The CLI's own name for it, such as "rate_limit". */
  code?: string | null;
  status?: number | null;
  text: string;
  model?: string | null;
  /** When the limit ends, if it is one and the CLI says. */
  resetsAt?: number;
}

export const isRefusedLogin = ({ code, status }: Omit<RequestError, 'text'>): boolean =>
  code === 'authentication_failed' || status === 401;

function refusedLogin(payer: Payer, profile: string, detail: string): Failure {
  const message =
    payer === 'provider'
      ? `The provider of profile "${profile}" refused the key (${detail}). Check "provider.apiKey".`
      : `The key in ${payer} was refused (${detail}). Correct it, or set it to "" in the profile's "env" to use your sign-in.`;
  return { kind: 'signed-out', message, fixes: [{ action: 'edit-profiles' }] };
}

/** Undefined for an error that is no limit. */
export function limitFailure({ code, status, text, resetsAt = resetTimeIn(text) }: RequestError): Failure | undefined {
  if (code === 'billing_error' || status === 402) {
    return { kind: 'out-of-credit', message: `${NAME} is out of credit. Add some, or use another profile.\n${text}` };
  }
  if (code !== 'rate_limit' && status !== 429) return undefined;
  const message = `${NAME} has reached a limit. Wait, or use another profile.\n${text}`;
  return { kind: 'rate-limited', message, ...(resetsAt && { resetsAt }) };
}

export function requestFailure(error: RequestError, payer: Payer, installation: Installation): Failure {
  const { code, status, text, model } = error;
  const profile = installation.profile.name;
  if (isRefusedLogin(error) && payer === 'login') return signedOut(NAME, installation, ['ANTHROPIC_API_KEY']);
  if (isRefusedLogin(error)) return refusedLogin(payer, profile, text);
  const limit = limitFailure(error);
  if (limit) return limit;
  if (code === 'model_not_found' || status === 404) {
    const which = model ? `the model "${model}"` : 'its model';
    const message = `${NAME} cannot use ${which}. Choose another, or correct the profile "${profile}".\n${text}`;
    return { kind: 'bad-profile', message, fixes: [{ action: 'edit-profiles' }] };
  }
  const action = payer === 'provider' && !status ? 'edit-profiles' : 'show-log';
  return { kind: 'provider', message: `${NAME} could not finish the turn.\n${text}`, fixes: [{ action }] };
}

export function retryReason({ code, status }: Omit<RequestError, 'text'>): string {
  if (!status) return 'The model server did not answer';
  return `The model server answered ${status}${code && code !== 'unknown' ? ` (${code.replaceAll('_', ' ')})` : ''}`;
}
