// Ticks off the steps of the walkthrough once their work is done. A press of a step's button alone does not count.
import { commands } from 'vscode';
import type { Mode } from '../core/mode';
import type { Parts } from './parts';

/** The manifest completes each on its context key, and VS Code remembers that. */
export function completeStep(step: 'agent' | 'task' | 'review' | 'mode'): void {
  // VS Code starts to listen when a window first shows a walkthrough, and ignores a key that is true by then.
  for (const value of [true, false]) void commands.executeCommand('setContext', `hitch.walkthrough.${step}`, value);
}

export async function openWalkthrough({ hitch }: Parts): Promise<void> {
  const open = () => commands.executeCommand('workbench.action.openWalkthrough', `${hitch.context.extension.id}#start`);
  // The first call makes VS Code read extensions' walkthroughs. A new installation shows its own one meanwhile.
  await open();
  await open();
}

export function followWalkthrough({ hitch, chat, status }: Parts): void {
  let mode: Mode | undefined;
  hitch.own(
    status.changed.on(() => status.foundAny() && completeStep('agent')),
    hitch.sessions.changed.on((session) => {
      if (!session || session !== chat.session || session.settings.mode === mode) return;
      mode = session.settings.mode;
      if (mode) completeStep('mode');
    }),
    hitch.sessions.ended.on(({ result }) => {
      if (result.status !== 'completed') return;
      // The user may never have opened the Harnesses view.
      completeStep('agent');
      completeStep('task');
    }),
  );
}
