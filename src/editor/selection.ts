// What the user has in front of them.
import { window, type Range, type TextEditor } from 'vscode';

/** While a chat in a tab has the focus no editor is active, and the one beside it is meant. */
export const currentEditor = (): TextEditor | undefined =>
  window.activeTextEditor ?? window.visibleTextEditors.find(({ document }) => document.uri.scheme !== 'output');

/** Counted from 1. A selection of whole lines ends at the start of the next, which is not part of it. */
export const linesOf = ({ start, end }: Range): { from: number; to: number } => ({
  from: start.line + 1,
  to: end.character === 0 && end.line > start.line ? end.line : end.line + 1,
});

export function spanOf(range: Range): string {
  const { from, to } = linesOf(range);
  return from === to ? `${from}` : `${from}-${to}`;
}
