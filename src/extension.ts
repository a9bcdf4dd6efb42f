// One bundle runs in the editor and in environments. There it has no editor, so that half is loaded only on demand.
import type { ExtensionContext } from 'vscode';
import type { HitchApi } from './api';

export { serveFar } from './sessions/far';

export async function activate(context: ExtensionContext): Promise<HitchApi> {
  return (await import('./editor/activate')).activate(context);
}

export async function deactivate(): Promise<void> {
  await (await import('./editor/activate')).deactivate();
}
