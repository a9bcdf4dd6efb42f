// Who pays for a request, and what to tell the user when one fails.
import * as z from 'zod';
import type { Failure } from '../../core/failure';
import type { ResolvedProfile } from '../../core/profile';
import { hasProvider } from '../credentials';
import type { Login } from '../harness';
import { parseJson } from '../json';
import { PROVIDER_PAYS } from '../payer';
import { providerFailure } from '../provider-failure';
import { NAME } from './launch';
import type { Rpc } from './rpc';
import { accountReply, type TurnError } from './wire';

const STATUS_OF: Record<string, number> = {
  unauthorized: 401,
  rateLimitExceeded: 429,
  internalServerError: 500,
  serverOverloaded: 503,
};

/** Codex says "exceeded retry limit" also of a first try, and just before it tries again. */
const PREAMBLE = /^(unexpected status \d+[^:]*: |exceeded retry limit, last status: \d+ )/;

const bodySchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

export async function readLogin(rpc: Rpc, profile: ResolvedProfile): Promise<Login> {
  if (profile.provider?.apiKey) return PROVIDER_PAYS;
  if (hasProvider(profile)) return { state: 'unknown', detail: "the profile's server" };
  const { account, requiresOpenaiAuth } = accountReply.parse(await rpc.call('account/read'));
  if (!account) return { state: requiresOpenaiAuth ? 'signed-out' : 'unknown' };
  if (account.type !== 'chatgpt') return { state: 'signed-in', payer: 'key' };
  return { state: 'signed-in', payer: 'subscription', detail: `ChatGPT ${account.planType ?? ''}`.trim() };
}

/** The provider's own words, which Codex wraps in its own or passes on as the whole JSON body. */
export function wordsOf(message: string): string {
  const said = message.replace(PREAMBLE, '').replace(/, url: \S+.*$/s, '');
  return bodySchema.safeParse(parseJson(said)).data ?? said;
}

/**
 * @param profile with the model that the turn used
 * @param resetsAt when the limit ends, if it is one and Codex has said
 */
export function turnFailure(
  { message, codexErrorInfo: info }: TurnError,
  profile: ResolvedProfile,
  resetsAt?: number,
): Failure {
  const code = typeof info === 'string' ? info : '';
  const said = wordsOf(message);
  if (code === 'usageLimitExceeded' && !/quota/i.test(said)) {
    return { kind: 'rate-limited', message: `${NAME} hit a usage limit: ${said}`, ...(resetsAt && { resetsAt }) };
  }
  if (code === 'usageLimitExceeded' || code.endsWith('SpendLimitExceeded')) {
    return { kind: 'out-of-credit', message: `${NAME} is out of credit: ${said} Add credit, or use another profile.` };
  }
  const status = typeof info === 'object' && info ? Object.values(info)[0]?.httpStatusCode : STATUS_OF[code];
  const noModel = code === 'modelNotFound' || /model is not supported/.test(said);
  return providerFailure({
    name: NAME,
    profile,
    canSignIn: true,
    status: status ?? undefined,
    resetsAt,
    message: noModel ? `Unknown model. ${said}` : said,
  });
}
