// What the user asks of an agent from the editor, the Explorer and Source Control.
import { CodeActionKind, languages } from 'vscode';
import type { Parts } from '../parts';
import { addFile, addSelection, editSelection, explain, fix, quickFix } from './code';
import { commitMessage, reviewChanges } from './source-control';

export const actions = { addSelection, addFile, explain, editSelection, fix, reviewChanges, commitMessage };

export function registerActions({ hitch }: Parts): void {
  hitch.own(
    languages.registerCodeActionsProvider('*', quickFix, { providedCodeActionKinds: [CodeActionKind.QuickFix] }),
  );
}
