// The chat's choice of mode after a step that changes it. With none, the profile's own holds.
import type { Settings } from '../core/journal';
import { stricter, type Mode } from '../core/mode';
import type { Profiles } from './profiles';

/** @param before the chat's choice before it was Plan */
export function modeAfterPlan(profiles: Profiles, { profile, mode }: Settings, before?: Mode): Mode | undefined {
  const own = profiles.get(profile).mode;
  // With neither in Plan mode it was a fallback's, which only a choice in the chat overrides. That choice
  // holds for every fallback, so it allows no more than the edits that the user has just agreed to.
  if ((mode ?? own) !== 'plan') return mode ?? stricter(own, 'edit');
  return before ?? (own === 'plan' ? 'edit' : undefined);
}

/** A request that was made in one mode is not finished in a looser one. */
export function modeToContinueIn(profiles: Profiles, { profile, mode }: Settings, next: string): Mode | undefined {
  const [from, to] = [profiles.choice(profile), profiles.choice(next)];
  if (mode || from.problem || to.problem) return mode;
  const strictest = stricter(from.profile.mode, to.profile.mode);
  return strictest === to.profile.mode ? undefined : strictest;
}
