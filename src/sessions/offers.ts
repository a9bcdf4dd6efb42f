// What a session's harness has on offer, which only a running one can say.
import type { Copy } from '../changes/copies/copy';
import type { SlashCommand } from '../core/attachments';
import { farOf } from '../core/environment';
import { FailureError } from '../core/failure';
import type { Settings } from '../core/journal';
import { inspect, modelsOf } from '../harnesses';
import type { Model } from '../harnesses/harness';
import { missingConsent } from './consent';
import type { Conversation } from './conversation';
import { COMPACT } from './delivery';
import type { SessionHost } from './host';
import { UNTRUSTED } from './turn';

interface Asker {
  settings: Settings;
  summary: { folders: string[] };
  copy: Copy | undefined;
}

/** `live` is absent if the session's own process cannot be had just now. */
async function reach(host: SessionHost, conversation: Conversation, asker: Asker, signal: AbortSignal) {
  const { settings, summary, copy } = asker;
  if (!host.editor.isTrusted()) throw new FailureError(UNTRUSTED);
  const { agent } = conversation;
  // Without the chat's own choices, which may be the very ones that the harness refuses.
  const profile = await host.profiles.resolve({ profile: settings.profile });
  const running = agent.live?.profile.name === profile.name ? agent.live : undefined;
  if (conversation.phase !== 'idle') return { profile, live: running && Promise.resolve(running) };
  // Only a turn gets the files to where the agent runs.
  if (farOf(profile)) return { profile, live: running && Promise.resolve(running) };
  if (copy && copy.stage !== 'ready') return { profile };
  if (await missingConsent(host, profile, summary.folders)) return { profile };
  const { model, effort } = running?.profile ?? profile;
  return { profile, live: agent.open({ ...profile, model, effort }, signal) };
}

type Question = Parameters<typeof reach>;

export async function modelsOnOffer(...question: Question): Promise<Model[]> {
  const [host, , , signal] = question;
  const { profile, live } = await reach(...question);
  if (!live) return (await inspect(host.harnesses, profile, signal)).models;
  return modelsOf(
    profile,
    live.then(({ connection }) => connection.models()),
    signal,
  );
}

export async function commandsOnOffer(...question: Question): Promise<SlashCommand[]> {
  const { live } = await reach(...question);
  const own = (await (await live)?.connection.commands?.()) ?? [];
  return [COMPACT, ...own.filter(({ name }) => name !== COMPACT.name)];
}
