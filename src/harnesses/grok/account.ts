// Who pays, and which models that gives.
import type { Limits } from '../../core/events';
import { badProfile, type ResolvedProfile } from '../../core/profile';
import type { Env } from '../../runtime/environment';
import type { OpenSession } from '../acp/agent';
import { hasProvider } from '../credentials';
import type { Login, Model } from '../harness';
import { PROVIDER_PAYS } from '../payer';
import { hasGroksApi, isOwnEntry, ownEntry } from './provider';
import { billingSchema, initializeSchema, sessionSchema } from './wire';

export const keyVariable = (env: Env) => ['XAI_API_KEY', 'GROK_CODE_XAI_API_KEY'].find((name) => env[name]);

/** Grok opens no session without a login or a key, and a login outranks a key. */
export function loginOf({ answers }: OpenSession, profile: ResolvedProfile, env: Env): Login {
  const method = initializeSchema.safeParse(answers.initialize).data?._meta?.defaultAuthMethodId;
  if (method === 'cached_token') return { state: 'signed-in', payer: 'subscription' };
  if (method !== 'xai.api_key') return { state: 'unknown' };
  return hasProvider(profile) ? PROVIDER_PAYS : { state: 'signed-in', payer: 'key', detail: keyVariable(env) };
}

/** A subscription's allowance, for which Grok asks its vendor. */
export async function planOf({ rpc }: OpenSession): Promise<Limits['plan']> {
  const config = billingSchema.safeParse(await rpc.request('_x.ai/billing', {})).data?.config;
  const usedPercent = config?.creditUsagePercent;
  const resetsAt = Date.parse(config?.currentPeriod?.end ?? '') || undefined;
  return (usedPercent ?? resetsAt) === undefined ? undefined : { usedPercent, resetsAt };
}

const catalogue = ({ answers }: OpenSession) =>
  sessionSchema.safeParse(answers.session).data?.models?.availableModels ?? [];

/** The id to give Grok. A model that it knows keeps its own entry, which has its context size and its efforts. */
export function entryFor(id: string, session: OpenSession, profile: ResolvedProfile): string {
  if (hasGroksApi(profile) && catalogue(session).some(({ modelId }) => modelId === id)) return id;
  const own = ownEntry(profile);
  if (own && id === profile.model) return own;
  if (!own) return id;
  throw badProfile(
    profile.name,
    `Grok knows only "${profile.model}" on this server. To use "${id}", make it the "model"`,
  );
}

export function modelsOf(standard: Model[], session: OpenSession, profile: ResolvedProfile): Model[] {
  const { model } = profile;
  const described = standard.map((each) => {
    const { description, _meta } = catalogue(session).find(({ modelId }) => modelId === each.id) ?? {};
    const efforts = _meta?.reasoningEfforts?.map(({ id }) => id).sort((a, b) => rank(a) - rank(b));
    return { id: each.id, label: each.label, detail: description, ...(efforts?.length && { efforts }) };
  });
  const own = model && described.find(({ id }) => isOwnEntry(id) && id === entryFor(model, session, profile));
  return own ? [{ ...own, id: model, label: model }] : described.filter(({ id }) => !isOwnEntry(id));
}

const rank = (effort: string) => ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'].indexOf(effort);
