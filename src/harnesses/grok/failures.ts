// Grok's errors have a code that says little, and the HTTP status in their text.
import type { RequestError } from '@agentclientprotocol/sdk';
import type { Failure } from '../../core/failure';
import type { ResolvedProfile } from '../../core/profile';
import { providerFailure } from '../provider-failure';
import { NAME } from './launch';
import { errorDataSchema } from './wire';

const STATUS = /^(?:API error \(status (\d{3})[^)]*\)|Unauthorized \((401)\) from \S+): /;
/** The model, the version and more, for a bug report. */
const FOOTER = /\n\n\s+Model:[^]*/;

export function failureFrom(words: string, profile: ResolvedProfile, known?: number): Failure {
  const found = STATUS.exec(words);
  const status = found ? Number(found[1] ?? found[2]) : known;
  const message = words.replace(STATUS, '').replace(FOOTER, '');
  return providerFailure({ name: NAME, profile, canSignIn: true, status, message });
}

const RATE_LIMITED = -32003;

export function errorFailure({ code, data }: RequestError, standard: Failure, profile: ResolvedProfile): Failure {
  const detail = errorDataSchema.safeParse(data).data;
  const words = typeof data === 'string' ? data : detail?.message;
  if (!words || standard.kind === 'signed-out') return standard;
  return failureFrom(words, profile, code === RATE_LIMITED ? 429 : detail?.http_status);
}
