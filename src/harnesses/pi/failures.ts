// Pi reports a failure as text only. These are the failures that the text stands for.
import * as z from 'zod';
import type { Failure } from '../../core/failure';
import type { ResolvedProfile } from '../../core/profile';
import { parseJson } from '../json';
import { signedOut } from '../payer';
import { providerFailure } from '../provider-failure';
import { resetTimeIn } from '../reset-time';
import { NAME } from './launch';

const said = z.object({ message: z.string() });
const bodySchema = z.union([z.object({ error: said }).transform(({ error }) => error), said]);

/** By its wire, Pi writes `401: {…}`, `401 {…}`, `401 words` or `name API error (401): {…}`. */
function readError(text: string): { status?: number; message: string } {
  const [, status, rest = text] = /^(?:.*? API error \()?([45]\d\d)\)?:? ([^]*)$/.exec(text) ?? [];
  const message = rest.replace(/\{.*\}/, (body) => bodySchema.safeParse(parseJson(body)).data?.message ?? body);
  // It joins an error and its cause.
  return { status: status ? Number(status) : undefined, message: message.replace('.: ', ': ') };
}

export function retryReason(text: string): string {
  const { status, message } = readError(text);
  return status ? `The model server answered ${status}` : message;
}

/** @param variable the variable that holds the key, if the key came from the environment */
export function turnFailure(text: string, profile: ResolvedProfile, variable?: string): Failure {
  const lapsed = /^(No API key|Authentication failed for|OAuth refresh failed)/i.test(text);
  if (lapsed && !profile.provider) return signedOut(NAME, { profile });
  const error = readError(text);
  const failure = providerFailure({ name: NAME, profile, canSignIn: true, ...error, resetsAt: resetTimeIn(text) });
  if (failure.kind !== 'signed-out' || !variable) return failure;
  return { ...failure, message: `${failure.message} The key was the one in ${variable}.` };
}
