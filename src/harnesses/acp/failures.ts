// An agent's JSON-RPC error, as a failure.
import { RequestError } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { failureOf, type Failure } from '../../core/failure';
import type { Installation } from '../harness';
import { parseJson } from '../json';
import { signedOut } from '../payer';
import { providerFailure } from '../provider-failure';
import type { Agent } from './agent';
import { errorDetailSchema } from './wire';

export const AUTH_REQUIRED = -32000;
const INTERNAL_ERROR = -32603;

/** An error for the agent in just these words. The SDK's own would put "Internal error" before them. */
export const refusal = (message: string): RequestError => new RequestError(INTERNAL_ERROR, message);

export function fromJson(text: string): string {
  const body = errorDetailSchema.safeParse(parseJson(text)).data;
  return body?.error?.message ?? body?.message ?? text;
}

/** The agent's own words, which may be in the message, in a JSON body there, or in the data. */
export function wordsOf({ message, data }: RequestError): string {
  const detail = errorDetailSchema.safeParse(data).data;
  const more = typeof data === 'string' ? data : (detail?.error?.message ?? detail?.message ?? detail?.details);
  return more && !message.includes(more) ? `${fromJson(message)}: ${fromJson(more)}` : fromJson(message);
}

export function agentFailure(
  error: unknown,
  { name, canSignIn, unusedKeys }: Agent,
  installation: Installation,
): Failure {
  const { profile } = installation;
  if (error instanceof z.ZodError) {
    const message = `${name} gave an answer that the Agent Client Protocol does not allow:\n${z.prettifyError(error)}`;
    return { kind: 'crashed', message, fixes: [{ action: 'show-log' }] };
  }
  if (!(error instanceof RequestError)) return failureOf(error);
  const message = wordsOf(error);
  if (error.code === AUTH_REQUIRED && canSignIn) {
    if (profile.provider) return providerFailure({ name, profile, canSignIn, status: 401, message });
    return signedOut(name, installation, unusedKeys);
  }
  if (error.code === AUTH_REQUIRED) {
    return {
      kind: 'signed-out',
      message: `${name} is not signed in: ${message.replace(/\.$/, '')}. Sign in with its own command in a terminal, or give it a key in the "env" of the profile "${profile.name}".`,
      fixes: [{ action: 'edit-profiles' }],
    };
  }
  const isHttp = error.code >= 400 && error.code < 600;
  const status = isHttp ? error.code : errorDetailSchema.safeParse(error.data).data?.http_status;
  return providerFailure({ name, profile, canSignIn, status, message });
}
