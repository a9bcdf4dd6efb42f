// The editor's open documents, as sessions and Undo see them.
import { commands, Range, window, workspace, WorkspaceEdit, type TextDocument } from 'vscode';
import type { Buffers } from '../changes/writer';
import { realPath } from '../runtime/paths';
import type { Editor } from '../sessions/host';

const dirtyDocuments = () => workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');
const dirtyAt = (path: string) => dirtyDocuments().find(({ uri }) => realPath(uri.fsPath) === path);

/** The document's text as a save would write it, without the save's formatters. */
export async function bytesOf(document: TextDocument): Promise<Buffer> {
  return Buffer.from(await workspace.encode(document.getText(), { encoding: document.encoding }));
}

/** Replaces only what differs, so that the cursor stays where it is. */
async function setText(document: TextDocument, text: string): Promise<void> {
  const old = document.getText();
  if (old === text) return;
  const shortest = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === text[head]) head++;
  while (tail < shortest - head && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  // Whole lines, or the cut could fall inside a CRLF or a surrogate pair.
  head = old.slice(0, head).lastIndexOf('\n') + 1;
  const lineEnd = old.indexOf('\n', old.length - tail);
  tail = lineEnd === -1 ? 0 : old.length - lineEnd - 1;
  const edit = new WorkspaceEdit();
  const range = new Range(document.positionAt(head), document.positionAt(old.length - tail));
  edit.replace(document.uri, range, text.slice(head, text.length - tail));
  if (!(await workspace.applyEdit(edit))) {
    await window.showTextDocument(await workspace.openTextDocument({ content: text, language: document.languageId }));
    void window.showWarningMessage(
      `Your unsaved text could not be put back in ${workspace.asRelativePath(document.uri)}. It is in this new tab.`,
    );
  }
}

export const documents: Editor & Buffers = {
  isTrusted: () => workspace.isTrusted,

  unsavedFiles: () => dirtyDocuments().map(({ uri }) => realPath(uri.fsPath)),

  async save(files) {
    const saved = await Promise.all(files.map(async (file) => (await dirtyAt(file)?.save()) ?? true));
    return files.filter((_, index) => !saved[index]);
  },

  async unsaved(path) {
    const document = dirtyAt(path);
    return document && bytesOf(document);
  },

  // A dirty document that was not reloaded after a write could only be saved through a conflict dialog.
  async reload(path, unsaved) {
    const document = dirtyAt(path);
    if (!document) return;
    const text = unsaved && (await workspace.decode(unsaved, { encoding: document.encoding }));
    // The only way to reload is this command, and it acts on the active editor.
    const previous = window.activeTextEditor;
    const shown = window.visibleTextEditors.find((editor) => editor.document === document);
    await window.showTextDocument(document, { viewColumn: shown?.viewColumn, preview: false });
    if (window.activeTextEditor?.document !== document) return;
    await commands.executeCommand('workbench.action.files.revert');
    if (text !== undefined) await setText(document, text);
    if (previous && previous.document !== document && !previous.document.isClosed) {
      await window.showTextDocument(previous.document, previous.viewColumn);
    }
  },
};
