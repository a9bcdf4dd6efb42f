// What the buttons under an error do.
import { commands, env, Uri } from 'vscode';
import type { Fix } from '../core/failure';
import type { Session } from '../sessions/session';
import type { Hitch } from './hitch';
import { revealSetting } from './settings';

/** The session's own, unless it has moved to another harness since the error. */
function profileFor({ host }: Hitch, harness: string, session: Session | undefined): string {
  const current = session && host.profiles.choice(session.settings.profile);
  return current?.harness === harness ? current.name : harness;
}

export async function applyFix(hitch: Hitch, fix: Fix, session: Session | undefined): Promise<unknown> {
  switch (fix.action) {
    case 'install':
    case 'update':
      return commands.executeCommand('hitch.installHarness', { harness: fix.harness });
    case 'sign-in':
      return commands.executeCommand('hitch.signIn', { profiles: [profileFor(hitch, fix.harness, session)] });
    case 'use-existing-setup':
      return commands.executeCommand('hitch.useExistingSetup', { profiles: [fix.profile] });
    case 'set-secret':
      return commands.executeCommand('hitch.setSecret', fix.name);
    case 'choose-model':
      return commands.executeCommand('hitch.chooseModel', { session });
    case 'choose-effort':
      return commands.executeCommand('hitch.chooseEffort', { session });
    case 'edit-profiles':
      return commands.executeCommand('hitch.editProfiles');
    case 'edit-verify':
    case 'edit-isolation':
      return revealSetting(fix.action === 'edit-verify' ? 'verify' : 'isolation', session?.origins[0]);
    case 'isolate':
      return commands.executeCommand('hitch.runIsolated', { session });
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
