// A model server's error, as a failure that tells the user what to do.
import type { Event } from '../core/events';
import type { Failure } from '../core/failure';
import type { ResolvedProfile } from '../core/profile';
import { resetTimeIn } from './reset-time';

const NO_CREDIT =
  /insufficient[_ ](quota|credits?|funds|balance)|credit balance|credits are depleted|out of credits|available credits/i;
/** OpenAI says this of a spent balance. Google says the same of a rate limit, and adds when that ends. */
const OVER_QUOTA = /exceeded your current quota/i;
/** For an error whose status the harness has not passed on. */
const LIMITED =
  /\b(rate|usage)[_ -]?limit|too many requests|resource[_ ](has been )?exhausted|exhausted your|quota exceeded|usage exceeded/i;
const NO_MODEL = /model_not_found|\b(unknown|no such) model\b|\bmodel \S+ (does not exist|(was |is )?not found)/i;
const NO_ANSWER =
  /connection (error|failed|refused)|ECONNREFUSED|ENOTFOUND|fetch failed|error sending request|(unable to|cannot) connect|did not answer/i;

interface ProviderError {
  /** The harness as the user knows it. */
  name: string;
  profile: ResolvedProfile;
  /** Whether the harness's own sign-in can be offered. */
  canSignIn: boolean;
  status?: number;
  /** The provider's own words. */
  message: string;
  /** When a limit ends, if the harness knows and these words do not say. */
  resetsAt?: number;
}

export function providerFailure(error: ProviderError): Failure {
  const { name, profile, canSignIn, status, message } = error;
  const resetsAt = resetTimeIn(message) ?? error.resetsAt;
  const said = `${message.trim().replace(/\.$/, '')}${status ? ` (HTTP ${status})` : ''}.`;
  const isOverQuota = OVER_QUOTA.test(message);
  if (status === 402 || NO_CREDIT.test(message) || (isOverQuota && !resetsAt)) {
    return { kind: 'out-of-credit', message: `${name} is out of credit: ${said} Add credit, or use another profile.` };
  }
  // Some answer 403 for a subscription that is used up.
  if (status === 429 || isOverQuota || ((!status || status === 403) && LIMITED.test(message))) {
    const advice = 'Wait, or use another profile.';
    return {
      kind: 'rate-limited',
      message: `${name} hit a rate limit: ${said} ${advice}`,
      ...(resetsAt && { resetsAt }),
    };
  }
  if (status === 401) {
    const refused = `The provider did not accept ${name}'s login or key: ${said}`;
    return canSignIn && !profile.provider
      ? { kind: 'signed-out', message: `${refused} Sign in.`, fixes: [{ action: 'sign-in', harness: profile.harness }] }
      : {
          kind: 'signed-out',
          message: `${refused} Check the key of the profile "${profile.name}".`,
          fixes: [{ action: 'edit-profiles' }],
        };
  }
  if (NO_MODEL.test(message) || (status === 404 && /model/i.test(message))) {
    const which = profile.model ? `the model "${profile.model}"` : `${name}'s default model`;
    const advice = `Choose another, or correct "model" in the profile "${profile.name}".`;
    return {
      kind: 'bad-profile',
      message: `The provider does not offer ${which}: ${said} ${advice}`,
      fixes: [{ action: 'edit-profiles' }],
    };
  }
  const advice = status && status >= 500 ? ' Try again later.' : '';
  return { kind: 'provider', message: `${name} could not answer: ${said}${advice}`, fixes: [{ action: 'show-log' }] };
}

/** Marks what tells of a server out of reach. A CLI seldom says which server that is. */
export function withAddress(event: Event, { provider, name }: ResolvedProfile): Event {
  const isUnreached = (words: string) => NO_ANSWER.test(words) && !/\b(HTTP|answered) \d{3}\b/.test(words);
  // The rest of an address may hold a secret.
  const silent = provider?.baseUrl && `The server at ${URL.parse(provider.baseUrl)?.origin} does not answer`;
  const cause = 'unreachable';
  if (event.type === 'retry' && isUnreached(event.reason)) return { ...event, reason: silent || event.reason, cause };
  if (event.type !== 'turn-end' || event.status !== 'failed') return event;
  if (event.error.kind !== 'provider' || !isUnreached(event.error.message)) return event;
  if (!silent) return { ...event, error: { ...event.error, cause } };
  const message = `${silent}. Start it, or correct "provider.baseUrl" in the profile "${name}".\n${event.error.message}`;
  return { ...event, error: { kind: 'provider', message, fixes: [{ action: 'edit-profiles' }], cause } };
}
