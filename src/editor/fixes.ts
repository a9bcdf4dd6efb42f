// What the buttons under an error do.
import { commands, env, Uri, window } from 'vscode';
import type { Fix } from '../core/failure';
import { harnessById, signInCommand } from '../harnesses';
import type { Session } from '../sessions/session';
import type { Hitch } from './hitch';

async function signIn(hitch: Hitch, harness: string, session: Session | undefined): Promise<void> {
  const { profiles, harnesses, editor } = hitch.host;
  if (!editor.isTrusted()) throw new Error('Trust this workspace before you sign in from it.');
  const current = session && (await profiles.resolve(session.settings));
  const profile = current?.harness === harness ? current : await profiles.resolve({ profile: harness });
  const login = await signInCommand(harnesses, profile);
  if (!login) throw new Error("Hitch does not know this agent's sign-in command. Sign in with the agent's own CLI.");
  const [shellPath, ...shellArgs] = login.command;
  window
    .createTerminal({
      name: `Sign in: ${profile.name}`,
      shellPath,
      shellArgs,
      env: login.env,
      strictEnv: true,
      isTransient: true,
    })
    .show();
  // A running harness may hold on to its old login.
  if (session?.phase === 'idle') await session.suspend();
}

export async function applyFix(hitch: Hitch, fix: Fix, session: Session | undefined): Promise<unknown> {
  switch (fix.action) {
    case 'install':
    case 'update': {
      const url = harnessById(fix.harness)?.program?.installUrl;
      return url && env.openExternal(Uri.parse(url));
    }
    case 'sign-in':
      return signIn(hitch, fix.harness, session);
    case 'set-secret':
      return commands.executeCommand('hitch.setSecret', fix.name);
    case 'edit-profiles':
      return commands.executeCommand('hitch.editProfiles');
    case 'install-git':
      return env.openExternal(Uri.parse('https://git-scm.com/downloads'));
    case 'open-folder':
      return commands.executeCommand('vscode.openFolder');
    case 'trust':
      return commands.executeCommand('workbench.trust.manage');
    case 'show-log':
      return hitch.output.show();
  }
}
