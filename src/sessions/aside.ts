// One question to an agent that can change nothing, asks the user nothing and leaves no history.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Message } from '../core/attachments';
import { FailureError } from '../core/failure';
import type { Settings } from '../core/journal';
import { realPath } from '../runtime/paths';
import type { Output } from '../tools/output';
import { NO_AGENT } from './profiles';
import type { TurnResult } from './result';
import type { Sessions } from './sessions';

/**
 * The agent works in an empty folder of Hitch's. In the user's it would wait for the turn that is running there, save
 * their unsaved files and take snapshots.
 * @param chosen the profile and model to use, if not the default
 * @returns nothing if the signal came first
 * @throws FailureError
 */
export async function askAside(
  sessions: Sessions,
  chosen: Settings | undefined,
  { prompt, output }: { prompt: string | Message; output?: Output },
  signal: AbortSignal,
): Promise<TurnResult | undefined> {
  const { profiles, folders } = sessions.host;
  const profile = chosen?.profile || (await profiles.defaultName());
  if (!profile) throw new FailureError(NO_AGENT);
  const empty = join(folders.own, 'aside');
  await mkdir(empty, { recursive: true });
  if (signal.aborted) return undefined;

  const home = realPath(empty);
  // Not "plan", in which the agent would be told to answer with one.
  const settings: Settings = { ...chosen, profile, mode: 'ask' };
  const session = sessions.create({ home, folders: [home], settings, ephemeral: true, readOnly: true });
  session.approver = () => Promise.resolve(false);
  const dismissing = session.changed.on(() => session.gate?.questions.forEach((id) => session.gate?.answer(id)));
  const stop = () => void session.suspend(true);
  signal.addEventListener('abort', stop);
  try {
    const result = await session.send(prompt, { output });
    if (signal.aborted) return undefined;
    if (result.error) throw new FailureError(result.error);
    // Some harnesses end the turn at a refusal, and what they said before it is no answer.
    return result.status === 'completed' ? result : { ...result, text: '' };
  } finally {
    signal.removeEventListener('abort', stop);
    dismissing.dispose();
    await sessions.delete(session);
  }
}
