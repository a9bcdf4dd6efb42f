// What a session's harness has on offer, which only a running one can say.
import type { Copy } from '../changes/copies/copy';
import { FolderBusy } from '../changes/session-changes';
import type { SlashCommand } from '../core/attachments';
import { farOf } from '../core/environment';
import { FailureError } from '../core/failure';
import type { Settings } from '../core/journal';
import type { Phase } from '../core/messages';
import { inspect, modelsOf } from '../harnesses';
import type { Model } from '../harnesses/harness';
import type { Agent, Live } from './agent';
import { missingConsent } from './consent';
import { COMPACT } from './delivery';
import type { SessionHost } from './host';
import { recorded, startsHarmlessly, type Starter } from './start-up';
import { UNTRUSTED } from './turn';

interface Asker extends Starter {
  settings: Settings;
  summary: { folders: string[] };
  copy: Copy | undefined;
  phase: Phase;
  agent: Agent;
}

/** `live` is absent, or gives nothing, if the session's own process cannot be had just now. */
async function reach(host: SessionHost, session: Asker, signal: AbortSignal) {
  const { settings, summary, copy, agent } = session;
  if (!host.editor.isTrusted()) throw new FailureError(UNTRUSTED);
  // Without the chat's own choices, which may be the very ones that the harness refuses.
  const profile = await host.profiles.resolve({ profile: settings.profile });
  const running = agent.live?.profile.name === profile.name ? agent.live : undefined;
  if (session.phase !== 'idle') return { profile, live: running && Promise.resolve(running) };
  // Only a turn gets the files to where the agent runs.
  if (farOf(profile)) return { profile, live: running && Promise.resolve(running) };
  if (copy && copy.stage !== 'ready') return { profile };
  if (await missingConsent(host, profile, summary.folders)) return { profile };
  const { model, effort } = running?.profile ?? profile;
  // A copy lists what changes between turns anyway.
  const isSafe = copy !== undefined || startsHarmlessly(profile, summary.folders);
  const around = isSafe ? undefined : (start: () => Promise<Live>) => recorded(session, start, signal);
  const live = agent.open({ ...profile, model, effort }, signal, { around }).catch((error: unknown) => {
    if (error instanceof FolderBusy) return undefined;
    throw error;
  });
  return { profile, live };
}

type Question = Parameters<typeof reach>;

export async function modelsOnOffer(...question: Question): Promise<Model[]> {
  const [host, , signal] = question;
  const { profile, live } = await reach(...question);
  const apart = async () => (await inspect(host.harnesses, profile, signal)).models;
  if (!live) return apart();
  const ofCli = live.then((own) => own?.connection.models() ?? apart());
  return modelsOf(profile, ofCli, signal);
}

export async function commandsOnOffer(...question: Question): Promise<SlashCommand[]> {
  const { live } = await reach(...question);
  const own = (await (await live)?.connection.commands?.()) ?? [];
  return [COMPACT, ...own.filter(({ name }) => name !== COMPACT.name)];
}
