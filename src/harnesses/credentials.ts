// Whose credentials a CLI gets: the profile's own, or those that the editor has inherited.
import type { ResolvedProfile } from '../core/profile';
import type { Env } from '../runtime/environment';
import type { Installation } from './harness';

export const hasProvider = ({ provider }: ResolvedProfile): boolean => Boolean(provider?.baseUrl ?? provider?.apiKey);

/** The environment without the variables of these names, unless the profile itself sets them. */
export function withoutInherited({ env, profile }: Pick<Installation, 'env' | 'profile'>, ...names: RegExp[]): Env {
  const isKept = (name: string) => name in profile.env || !names.some((each) => each.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name)));
}
