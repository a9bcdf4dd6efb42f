// One question to an agent that can change nothing, asks the user nothing and leaves no history.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { FailureError } from '../../core/failure';
import type { Settings } from '../../core/journal';
import { realPath } from '../../runtime/paths';
import { NO_AGENT } from '../../sessions/profiles';
import type { Hitch } from '../hitch';

/**
 * The agent works in an empty folder of Hitch's. In the user's it would wait for the turn that is running there, save
 * their unsaved files and take snapshots.
 * @param chosen the profile and model to use, if not the default
 * @returns nothing if the signal came first
 * @throws FailureError
 */
export async function askAside(
  { context, host, sessions }: Hitch,
  chosen: Settings | undefined,
  prompt: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const profile = chosen?.profile || (await host.profiles.defaultName());
  if (!profile) throw new FailureError(NO_AGENT);
  const empty = join(context.globalStorageUri.fsPath, 'aside');
  await mkdir(empty, { recursive: true });
  if (signal.aborted) return undefined;

  const home = realPath(empty);
  // Not "plan", in which the agent would be told to answer with one.
  const settings: Settings = { ...chosen, profile, mode: 'ask' };
  const session = sessions.create({ home, folders: [home], settings, ephemeral: true });
  session.approver = () => Promise.resolve(false);
  const dismissing = session.changed.on(() => session.gate?.questions.forEach((id) => session.gate?.answer(id)));
  const stop = () => void session.suspend(true);
  signal.addEventListener('abort', stop);
  try {
    const { status, text, error } = await session.send(prompt);
    if (signal.aborted) return undefined;
    if (error) throw new FailureError(error);
    // Some harnesses end the turn at a refusal, and what they said before it is no answer.
    return status === 'completed' ? text : '';
  } finally {
    signal.removeEventListener('abort', stop);
    dismissing.dispose();
    await sessions.delete(session);
  }
}
