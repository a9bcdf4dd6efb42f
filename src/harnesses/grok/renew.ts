// A resumed conversation keeps the system prompt and the model that it had, although the profile may have changed.
// Grok writes the prompt anew only when the model changes.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { OpenSession } from '../acp/agent';
import { ensureFile } from '../generated';
import type { Launch } from '../harness';
import { isOwnEntry, ownEntry } from './provider';
import { sessionSchema } from './wire';

/** @param prompt all that the profile puts into the system prompt, or nothing */
export async function renew(
  session: OpenSession,
  { home, resume, profile, ephemeral }: Launch,
  prompt: string,
): Promise<void> {
  const fileOf = (thread: string) => join(home, 'hitch', 'prompts', encodeURIComponent(thread));
  const stamp = prompt && createHash('sha256').update(prompt).digest('hex');
  const before = session.resumed && resume ? await readFile(fileOf(resume), 'utf8').catch(() => '') : undefined;
  const { currentModelId: current, availableModels = [] } =
    sessionSchema.safeParse(session.answers.session).data?.models ?? {};
  const other = availableModels.find(({ modelId }) => modelId !== current && !isOwnEntry(modelId))?.modelId;

  if (before !== undefined && current && other) {
    const isGone = isOwnEntry(current) && current !== ownEntry(profile);
    if (isGone || before !== stamp) await session.setOption('model', other);
    if (!isGone && before !== stamp) await session.setOption('model', current);
  }
  if ((stamp || before) && !ephemeral) await ensureFile(fileOf(session.id), stamp);
}
