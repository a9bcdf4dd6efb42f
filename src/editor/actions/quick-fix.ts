// Offered before the rest of Hitch has loaded.
import { CodeAction, CodeActionKind, type CodeActionProvider } from 'vscode';

export const quickFix: CodeActionProvider = {
  provideCodeActions({ uri }, _range, { diagnostics }) {
    if (diagnostics.length === 0) return [];
    const action = new CodeAction('Fix with Hitch', CodeActionKind.QuickFix);
    action.diagnostics = [...diagnostics];
    action.command = { command: 'hitch.fix', title: action.title, arguments: [uri, action.diagnostics] };
    return [action];
  },
};
