import * as z from 'zod';
import { messageOf } from '../core/failure';
import type { ResolvedProfile } from '../core/profile';

const TIMEOUT_MS = 10_000;

const listSchema = z.object({ data: z.array(z.object({ id: z.string().min(1) })) });

type Server = NonNullable<ResolvedProfile['provider']> & { baseUrl: string };

/** The models that a server lists. @throws an error that names the address */
export async function serverModels({ baseUrl, apiKey, api }: Server, signal: AbortSignal): Promise<string[]> {
  const anthropic = api === 'anthropic-messages';
  // Anthropic's own clients take the address without its version, so both forms are in use.
  const url = anthropic ? baseUrl.replace(/(\/v1)?\/*$/, '/v1/models') : baseUrl.replace(/\/*$/, '/models');
  const headers: Record<string, string> = anthropic ? { 'anthropic-version': '2023-06-01' } : {};
  if (apiKey) Object.assign(headers, anthropic ? { 'x-api-key': apiKey } : { authorization: `Bearer ${apiKey}` });
  try {
    const either = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
    // The key is for this address alone.
    const response = await fetch(url, { headers, signal: either, redirect: 'error' });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const list = listSchema.safeParse(await response.json().catch(() => undefined));
    if (!list.success) throw new Error('the answer is not a list of models');
    return list.data.data.map(({ id }) => id);
  } catch (error) {
    const why = messageOf((error instanceof Error && error.cause) || error) || 'no connection';
    throw new Error(`${url} listed no models (${why}). Check the address and the key, or type the model's name.`, {
      cause: error,
    });
  }
}
