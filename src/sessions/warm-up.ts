// What a first prompt would wait for is done while the user types it. No model is called.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { farOf } from '../core/environment';
import { messageOf } from '../core/failure';
import type { ResolvedProfile } from '../core/profile';
import { harnessById } from '../harnesses';
import { missingConsent } from './consent';
import type { SessionHost } from './host';
import type { Session } from './session';

/** What was tried last, so that a start that fails is not repeated at each key. */
const tried = new WeakMap<Session, string>();

/**
 * Outside a turn nothing is reviewed, so an agent starts early only if its start is known to write nothing. Hooks,
 * plugins and MCP servers may, and Pi rearranges a project's own `.pi`.
 */
function startsHarmlessly(profile: ResolvedProfile, folders: string[]): boolean {
  const { harness, home, projectConfig, hooks, mcp = {} } = profile;
  const runsMore =
    home === 'user' ||
    projectConfig ||
    hooks?.before?.length ||
    Object.values(mcp).some((server) => 'command' in server);
  const hasOwnFolder = folders.some((folder) => existsSync(join(folder, `.${harness}`)));
  return Boolean(harnessById(harness)?.program) && !runsMore && !hasOwnFolder;
}

async function startAgent(host: SessionHost, session: Session, signal: AbortSignal): Promise<void> {
  const profile = await host.profiles.resolve(session.settings);
  // Only a turn reaches an environment or asks for consent.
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
