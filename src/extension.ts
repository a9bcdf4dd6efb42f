import { CodeActionKind, languages, window, workspace, type ExtensionContext } from 'vscode';
import type { HitchApi } from './api';
import { quickFix } from './editor/actions/quick-fix';
import type { Running } from './editor/activate';
import { Front } from './editor/front';
import { isQuiet } from './editor/quiet';

let running: Promise<Running> | undefined;

export function activate(context: ExtensionContext): HitchApi {
  let loaded = false;
  async function load(): Promise<Running> {
    const { activate } = await (await import('./editor/main')).editorHalf();
    loaded = true;
    return activate(context, front);
  }
  const start = () => (running ??= load());
  const front: Front = new Front(context, start);
  const look = () => void (running ?? (isQuiet(context.globalStorageUri.fsPath) || start()));
  context.subscriptions.push(
    languages.registerCodeActionsProvider('*', quickFix, { providedCodeActionKinds: [CodeActionKind.QuickFix] }),
    window.onDidChangeWindowState(look),
    workspace.onDidChangeWorkspaceFolders(look),
    // Another window may have begun a turn, and this save must not pass for its agent's.
    workspace.onWillSaveTextDocument((event) => {
      look();
      if (running && !loaded) event.waitUntil(running.then(({ noteSave }) => noteSave(event.document.uri)));
    }),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document.isDirty && contentChanges.length === 0) look();
    }),
  );
  setTimeout(look);
  return {
    version: 1,
    startSession: async (options) => (await start()).api.startSession(options),
    race: async (options) => (await start()).api.race(options),
    sessions: async () => (await start()).api.sessions(),
  };
}

export async function deactivate(): Promise<void> {
  await (await running)?.shutDown();
}
