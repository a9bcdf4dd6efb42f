// The editor's selection, which the composer offers as a chip.
import { Disposable, window, workspace, type Range, type TextDocument, type TextEditor } from 'vscode';
import type { Attachment } from '../../core/attachments';
import { linesOf } from '../selection';
import { pathOf } from '../uris';

const MAX_LENGTH = 100_000;
/** Dragging the mouse changes the selection many times a second. */
const SETTLE_MS = 80;

export function excerptOf(document: TextDocument, range: Range): Attachment & { kind: 'lines' } {
  const { start, end } = range;
  const limit = document.positionAt(document.offsetAt(start) + MAX_LENGTH);
  const text = end.isAfter(limit)
    ? `${document.getText(range.with({ end: limit })).toWellFormed()}\n… (the rest is left out)`
    : document.getText(range);
  return { kind: 'lines', path: pathOf(document.uri), ...linesOf(range), text };
}

/** Reports at once, and then whenever it may have changed. */
export function watchSelection(report: (selection: Attachment | undefined, edited: boolean) => void): Disposable {
  let last: TextEditor | undefined;
  let timer: NodeJS.Timeout | undefined;
  let chosen = true;
  const look = () => {
    const before = last?.document;
    // While a chat in a tab has the focus, no text editor is active.
    const candidates = [window.activeTextEditor, last, ...window.visibleTextEditors];
    last = candidates.find((each) => each?.document.uri.scheme === 'file' && window.visibleTextEditors.includes(each));
    report(
      last && !last.selection.isEmpty ? excerptOf(last.document, last.selection) : undefined,
      !chosen && last?.document === before,
    );
    chosen = false;
  };
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(look, SETTLE_MS);
  };
  look();
  return Disposable.from(
    window.onDidChangeTextEditorSelection(({ kind }) => {
      // An edit that moves the selection gives no kind.
      chosen ||= kind !== undefined;
      soon();
    }),
    window.onDidChangeActiveTextEditor(soon),
    window.onDidChangeVisibleTextEditors(soon),
    workspace.onDidChangeTextDocument(({ document }) => document === last?.document && soon()),
    { dispose: () => clearTimeout(timer) },
  );
}
