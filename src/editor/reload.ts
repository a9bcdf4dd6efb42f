// Puts a document with unsaved text on top of a file that has changed under it. Otherwise it could only be saved
// through a conflict dialog.
import {
  commands,
  Range,
  Selection,
  TabInputText,
  TabInputTextDiff,
  TextEdit,
  window,
  workspace,
  WorkspaceEdit,
  type EndOfLine,
  type Position,
  type TextDocument,
} from 'vscode';
import { diffLines, growthOf } from '../changes/line-diff';
import { splitLines } from '../changes/text';
import { plain } from './words';

/** Opens text that would otherwise be lost. */
export async function rescue(content: string, { languageId }: TextDocument, why: string): Promise<void> {
  const copy = await workspace.openTextDocument({ content, language: languageId });
  await window.showTextDocument(copy, { preview: false, preserveFocus: true });
  void window.showWarningMessage(plain(`${why} It is in a new, unsaved tab.`));
}

const rescueUnsaved = (text: string, document: TextDocument) =>
  rescue(text, document, `Your unsaved text could not be put back in ${workspace.asRelativePath(document.uri)}.`);

const linesOf = (text: string) => splitLines(text.replaceAll('\r\n', '\n'));

/** Changes only the lines that differ, in one step. Resolves to false, with nothing done, if a key came first. */
export async function applyText(document: TextDocument, text: string, eol = document.eol): Promise<boolean> {
  const edits = diffLines(linesOf(document.getText()), linesOf(text)).map(({ start, end, lines }) =>
    TextEdit.replace(document.validateRange(new Range(start, 0, end, 0)), lines.join('')),
  );
  if (document.eol !== eol) edits.push(TextEdit.setEndOfLine(eol));
  const edit = new WorkspaceEdit();
  edit.set(document.uri, edits);
  return edits.length === 0 || workspace.applyEdit(edit);
}

export async function setText(document: TextDocument, text: string, eol?: EndOfLine): Promise<void> {
  if (!(await applyText(document, text, eol))) await rescueUnsaved(text, document);
}

function isInActiveTab({ uri }: TextDocument): boolean {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  const shown = input instanceof TabInputTextDiff ? input.modified : input instanceof TabInputText && input.uri;
  return shown && shown.toString() === uri.toString();
}

/** The only way to reload is a command that acts on the active tab, or on what is selected in Open Editors. */
async function revertActive(document: TextDocument, text: string | undefined): Promise<void> {
  const others = workspace.textDocuments.filter((other) => other.isDirty && other !== document);
  const unsaved = others.map((other) => ({ other, version: other.version, text: other.getText(), eol: other.eol }));
  const { eol } = document;
  const texts: string[] = [];
  const listening = workspace.onDidChangeTextDocument((event) => {
    if (event.document === document && event.contentChanges.length > 0) texts.push(document.getText());
  });
  try {
    await commands.executeCommand('workbench.action.files.revert');
  } finally {
    listening.dispose();
  }
  if (text !== undefined) await setText(document, text, eol);
  for (const { other, version, text, eol } of unsaved) {
    if (!other.isDirty && other.version !== version) await setText(other, text, eol);
  }
  // More than the reload itself: a key was pressed in that very moment.
  const typed = texts.length > 1 ? texts.at(document.isDirty && text === undefined ? -1 : -2) : undefined;
  if (typed !== undefined) await rescueUnsaved(typed, document);
}

/** Loads the file into the document, then puts `text` there without saving. The cursor stays at its text. */
export async function reload(document: TextDocument, text: string | undefined): Promise<void> {
  const [previous, old] = [window.activeTextEditor, document.getText()];
  const shown = window.visibleTextEditors.find((editor) => editor.document === document);
  const selections = shown?.selections ?? [];
  const { version } = document;
  if (!isInActiveTab(document)) {
    await window.showTextDocument(document, { viewColumn: shown?.viewColumn, preview: false });
  }
  // If the user has moved on or typed more, the editor's own conflict dialog is the safe way.
  if (!isInActiveTab(document) || document.version !== version) return;
  await revertActive(document, text);

  const edits = diffLines(linesOf(old), linesOf(document.getText()));
  const moved = (at: Position) =>
    at.with(edits.reduce((line, edit) => (edit.end <= at.line ? line + growthOf(edit) : line), at.line));
  if (shown) shown.selections = selections.map(({ anchor, active }) => new Selection(moved(anchor), moved(active)));
  if (previous && previous.document !== document && !previous.document.isClosed && previous.viewColumn) {
    await window.showTextDocument(previous.document, previous.viewColumn);
  }
}
