// Profiles grouped by who pays for them. Those of one group get the same answers from their CLI.
import { farOf } from '../core/environment';
import type { Profile } from '../core/profile';
import { harnessById } from '../harnesses';
import type { ProfileChoice } from './profiles';

export interface Account {
  /** Changes with whatever could change the sign-in or the models. */
  key: string;
  harness: string;
  label: string;
  profiles: [Profile, ...Profile[]];
  canSignIn: boolean;
  /** The answers may change with secret storage. */
  usesSecret: boolean;
}

/** The environment counts because a key in it may go before the login. */
const keyOf = ({ harness, command, home, account, provider, model, env, environment }: Profile) =>
  JSON.stringify([
    harness,
    command,
    home === 'user',
    account,
    provider,
    provider && model,
    env,
    farOf({ environment }),
  ]);

function labelOf({ name, harness, home, account, provider, environment }: Profile): string {
  if (farOf({ environment })) return name;
  if (provider) return provider.baseUrl ? new URL(provider.baseUrl).host : 'API key';
  if (!harnessById(harness)?.program) return name;
  return account ?? (home === 'user' ? 'Existing setup' : 'Default');
}

/** Those with a sign-in come first, and the default one before the other accounts. */
export function accountsOf(choices: ProfileChoice[]): Account[] {
  const rank = ({ provider, account }: Profile) => (provider ? 2 : account ? 1 : 0);
  const right = choices.flatMap((choice) => (choice.problem ? [] : choice.profile)).sort((a, b) => rank(a) - rank(b));
  const accounts = [...Map.groupBy(right, keyOf)].map(([key, group]): Account => {
    const profiles = group as Account['profiles'];
    const [{ harness, provider, env = {} }] = profiles;
    const usesSecret = [provider?.apiKey, ...Object.values(env)].some(
      (each) => typeof each === 'object' && 'secret' in each,
    );
    const canSignIn = !provider && harnessById(harness)?.signIn !== undefined;
    return { key, harness, label: labelOf(profiles[0]), profiles, canSignIn, usesSecret };
  });
  return accounts.map((account) => {
    const alike = accounts.filter(({ harness, label }) => harness === account.harness && label === account.label);
    return alike.length > 1 ? { ...account, label: `${account.label} (${account.profiles[0].name})` } : account;
  });
}
