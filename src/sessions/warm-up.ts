// What a first prompt would wait for is done while the user types it. No model is called.
import { farOf } from '../core/environment';
import { messageOf } from '../core/failure';
import { missingConsent } from './consent';
import type { SessionHost } from './host';
import type { Session } from './session';
import { startsHarmlessly } from './start-up';

/** What was tried last, so that a start that fails is not repeated at each key. */
const tried = new WeakMap<Session, string>();

async function startAgent(host: SessionHost, session: Session, signal: AbortSignal): Promise<void> {
  const profile = await host.profiles.resolve(session.settings);
  // Only a turn reaches an environment or asks for consent, and a key press is no reason to change a file.
  if (farOf(profile) || !startsHarmlessly(profile, session.summary.folders)) return;
  if (await missingConsent(host, profile, session.summary.folders)) return;
  if (session.phase === 'idle' && !session.deleted) await session.agent.open(profile, signal);
}

/** Never rejects: the turn will meet the same fault, and say so. */
export async function warmUp(host: SessionHost, session: Session): Promise<void> {
  const attempt = JSON.stringify([session.settings, session.summary.updatedAt]);
  if (tried.get(session) === attempt || session.phase !== 'idle' || session.deleted || session.standIn) return;
  if (!host.editor.isTrusted() || !session.settings.profile || (session.copy && session.isDraft)) return;
  tried.set(session, attempt);
  const stopped = new AbortController();
  const watching = session.stopped.on(() => stopped.abort());
  const note = (error: unknown) => host.log.debug(`Warming up came to nothing: ${messageOf(error)}`);
  await Promise.all([
    session.agent.live && !session.isDraft ? undefined : startAgent(host, session, stopped.signal).catch(note),
    session.copy ? undefined : session.changes.warmUp(stopped.signal).catch(note),
  ]);
  watching.dispose();
}
