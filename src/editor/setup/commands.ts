// Installing, signing in, and choosing a home. Each asks what it is about, unless a row or a button has said.
import { env, Uri, window } from 'vscode';
import { messageOf } from '../../core/failure';
import type { Profile } from '../../core/profile';
import { harnessById, installedCopy, isInstalled, signInCommand } from '../../harnesses';
import { childEnv, userHome } from '../../runtime/environment';
import { shellLine } from '../../runtime/watched';
import { accountsOf } from '../../sessions/accounts';
import { couldUseExistingSetup, couldUsePrivateHome } from '../../sessions/profiles';
import { requireTrust, secretKey, type Hitch } from '../hitch';
import type { Parts } from '../parts';
import { input, pick } from '../prompts';
import { settings } from '../settings';
import { plain, say } from '../words';
import { runInTerminal } from './terminal';
import type { Subject } from './tree';

const subjectOf = (given: unknown): Subject => (typeof given === 'object' && given) || {};

const allProfiles = async ({ host: { profiles } }: Hitch) => profiles.list(await profiles.agents());

/** A running harness holds on to its old version and its old login. */
async function takeEffect({ hitch, status }: Parts, harness: string): Promise<void> {
  status.refresh(harness);
  await hitch.sessions.renew(harness);
}

async function pickAgent({ host }: Hitch): Promise<string | undefined> {
  const load = async () =>
    (await host.profiles.agents()).map(({ harness, name, installed }) => {
      return { label: name, description: installed ? 'installed' : '', value: harness };
    });
  return (await pick({ placeholder: 'Choose the agent to install or update', load }))?.value;
}

async function installHarness(parts: Parts, given: unknown): Promise<void> {
  requireTrust();
  const host = parts.hitch.host.harnesses;
  const harness = harnessById(subjectOf(given).harness ?? (await pickAgent(parts.hitch)) ?? '');
  if (!harness?.program) return;
  const { name, program } = harness;
  const line = process.platform === 'win32' ? program.install.windows : program.install.posix;
  const title = `${(await isInstalled(harness, host)) ? 'Update' : 'Install'} ${name}`;
  const detail = `This runs its vendor's own command in a terminal:\n\n${line}`;
  const answer = await window.showInformationMessage(`${title}?`, { modal: true, detail }, 'Run', 'Open Instructions');
  if (answer === 'Open Instructions') await env.openExternal(Uri.parse(program.installUrl));
  if (answer !== 'Run') return;

  const place = { env: childEnv(host.env), cwd: userHome(childEnv(host.env)), log: host.log };
  const code = await runInTerminal(host, title, line, await shellLine(line, place));
  await takeEffect(parts, harness.id);
  if (code !== 0) return;
  await installedCopy(harness, host).then(
    ({ version = '' }) => say(`${`${name} ${version}`.trim()} is installed`),
    (error: unknown) => void window.showWarningMessage(plain(`The installer has ended. ${messageOf(error)}`)),
  );
}

async function pickAccount(hitch: Hitch): Promise<string | undefined> {
  const accounts = accountsOf(await allProfiles(hitch)).filter(({ canSignIn }) => canSignIn);
  if (accounts.length === 0) throw new Error('No agent is installed. Run "Hitch: Install or Update Agent" first.');
  const items = accounts.map(({ harness, label, profiles: [{ name }] }) => {
    return { label: harnessById(harness)?.name ?? harness, description: label, value: name };
  });
  items.sort((a, b) => a.label.localeCompare(b.label));
  return (await pick({ placeholder: 'Choose the agent and the account to sign in', items }))?.value;
}

async function signIn(parts: Parts, given: unknown): Promise<void> {
  requireTrust();
  const { profiles, harnesses } = parts.hitch.host;
  const name = subjectOf(given).profiles?.[0] ?? (await pickAccount(parts.hitch));
  if (name === undefined) return;
  const profile = await profiles.resolveAccount(name);
  const login = await signInCommand(harnesses, profile);
  if (!login) throw new Error("Hitch does not know this agent's sign-in command. Sign in with the agent's own CLI.");
  const who = `${harnessById(profile.harness)?.name}${profile.account ? ` (${profile.account})` : ''}`;
  await runInTerminal(
    harnesses,
    `Sign in: ${who}`,
    `Signing in to ${who}. Its vendor's terms apply to this login.`,
    login,
  );
  await takeEffect(parts, profile.harness);
}

async function pickProfile(hitch: Hitch, given: unknown, fits: (profile: Profile) => boolean, to: string) {
  const named = subjectOf(given).profiles;
  const choices = named?.map((name) => hitch.host.profiles.choice(name)) ?? (await allProfiles(hitch));
  const fitting = choices.flatMap((choice) => (!choice.problem && fits(choice.profile) ? choice.profile : []));
  if (fitting.length === 0) return void window.showInformationMessage(`There is no profile to ${to}.`);
  if (named && fitting.length === 1) return fitting[0];
  const items = fitting.map((value) => ({ label: value.name, description: harnessById(value.harness)?.name, value }));
  return (await pick({ placeholder: `Choose the profile to ${to}`, items }))?.value;
}

async function setHome({ host: { profiles } }: Hitch, { name, harness }: Profile, home?: 'user'): Promise<void> {
  const before = await profiles.defaultName();
  await settings.changeProfile(name, (written = { harness }) => {
    const changed = Object.entries({ ...written, home }).filter(([, value]) => value !== undefined);
    // That much is what the built-in profile says.
    return name === harness && changed.length === 1 ? undefined : Object.fromEntries(changed);
  });
  // The first profile in the settings is the default, and this was not meant to change that.
  if (before && before !== (await profiles.defaultName())) await settings.setDefaultProfile(before);
}

async function useExistingSetup({ hitch }: Parts, given: unknown): Promise<void> {
  requireTrust();
  const profile = await pickProfile(hitch, given, couldUseExistingSetup, 'move to your existing setup');
  if (!profile) return;
  const question = plain(`Use your existing setup for the profile "${profile.name}"?`);
  const detail = `${harnessById(profile.harness)?.name} will run as it does in your terminal: with your login, and also your settings, hooks and MCP servers. "Hitch: Use a Private Home" takes this back.`;
  if (!(await window.showInformationMessage(question, { modal: true, detail }, 'Use My Setup'))) return;
  await setHome(hitch, profile, 'user');
  say(`the profile "${profile.name}" uses your existing setup`);
}

async function usePrivateHome({ hitch }: Parts, given: unknown): Promise<void> {
  requireTrust();
  const profile = await pickProfile(hitch, given, couldUsePrivateHome, 'move back to a private home');
  if (!profile) return;
  await setHome(hitch, profile);
  say(`the profile "${profile.name}" uses a private home`);
}

async function pickSecret({ host, context }: Hitch): Promise<string | undefined> {
  const mentioned = [...host.profiles.secretNames()].map(async ([name, users]) => {
    const isSet = Boolean(await context.secrets.get(secretKey(name)));
    return { label: name, description: `${isSet ? 'set' : 'not set'} · for ${users.join(', ')}`, value: name, isSet };
  });
  const items = (await Promise.all(mentioned)).sort((a, b) => Number(a.isSet) - Number(b.isSet));
  const placeholder = `${items.length > 0 ? 'Choose a secret, or type a' : 'Type the'} name. A profile uses it as { "secret": "name" }`;
  return (await pick({ title: 'Set Secret', placeholder, items, typed: (name) => name }))?.value;
}

async function setSecret({ hitch }: Parts, given: unknown): Promise<void> {
  const name = typeof given === 'string' ? given : await pickSecret(hitch);
  if (!name) return;
  const prompt = `Value of "${plain(name)}". Leave it empty to remove the secret.`;
  const value = await input({ title: 'Set Secret', prompt, password: true });
  if (value === undefined) return;
  const { secrets } = hitch.context;
  hitch.host.redactor.add(value);
  await (value ? secrets.store(secretKey(name), value) : secrets.delete(secretKey(name)));
  say(`the secret "${name}" is ${value ? 'stored' : 'removed'}`);
}

export const setup = {
  installHarness,
  signIn,
  useExistingSetup,
  usePrivateHome,
  setSecret,
  refreshHarnesses: ({ status }: Parts) => status.refresh(),
};
