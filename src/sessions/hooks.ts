// A profile's own commands before and after its part of a turn.
import { FailureError, messageOf } from '../core/failure';
import type { Content } from './content';
import type { Journal } from './journal';
import { runShown } from './own-step';
import type { Site } from './site';

const TIMEOUT_MS = 10 * 60_000;

/** Resolves to why the line failed, if it did. */
async function attempt(site: Site, content: Content, title: string, line: string, signal: AbortSignal) {
  const { end, code } = await runShown(
    site,
    content,
    { title, line, env: site.profile.env, timeoutMs: TIMEOUT_MS },
    signal,
  );
  if (code === 0) return undefined;
  if (end === 'timeout' || end === 'stopped') return end === 'timeout' ? 'took over 10 minutes' : 'was stopped';
  return `${end === 'unstartable' ? 'could not start' : 'failed'}${code ? ` (exit code ${code})` : ''}`;
}

/** @throws FailureError at the first that fails */
export async function runBefore(site: Site, content: Content, signal: AbortSignal): Promise<void> {
  const { name, hooks } = site.profile;
  for (const line of hooks?.before ?? []) {
    const problem = await attempt(site, content, 'Before the turn', line, signal);
    signal.throwIfAborted();
    if (!problem) continue;
    const message = `The hook "${line}" ${problem}, so the agent was not prompted. Mend the cause, or correct "hooks.before" in the profile "${name}".`;
    throw new FailureError({ kind: 'hook', message, fixes: [{ action: 'edit-profiles' }] });
  }
}

/** All of them, since each may have something to clean up. Never rejects. */
export async function runAfter(site: Site, content: Content, journal: Journal, signal: AbortSignal): Promise<void> {
  for (const line of site.profile.hooks?.after ?? []) {
    const unrun = (error: unknown) => `did not run (${messageOf(error)})`;
    const problem = await attempt(site, content, 'After the turn', line, signal).catch(unrun);
    if (problem) journal.add({ type: 'notice', level: 'warning', text: `The hook "${line}" ${problem}.` });
  }
}
