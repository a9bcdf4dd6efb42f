// The text editor that the user last worked in. While a chat in a tab has the focus, VS Code calls none active.
import { window, type Disposable, type TextEditor } from 'vscode';
import { currentEditor } from './selection';

let last: TextEditor | undefined;

/** Logs and the boxes of comments are editors too. */
const holdsWork = ({ document }: TextEditor) =>
  !document.isClosed && !['output', 'comment'].includes(document.uri.scheme);

export function followEditors(): Disposable {
  const note = (editor: TextEditor | undefined) => editor && holdsWork(editor) && (last = editor);
  note(window.activeTextEditor);
  return window.onDidChangeActiveTextEditor(note);
}

/** It may be hidden behind the chat's tab by now. */
export const lastEditor = (): TextEditor | undefined =>
  [last, currentEditor()].find((editor) => editor && holdsWork(editor));
