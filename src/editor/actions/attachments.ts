// From what the user points at in the editor to what is attached to a message.
import { posix } from 'node:path';
import { FileType, Range, window, workspace, type TextDocument, type TextEditor, type Uri } from 'vscode';
import type { Attachment } from '../../core/attachments';
import { plural } from '../../core/plural';
import { currentEditor, linesOf, spanOf } from '../selection';
import { uriIn } from '../tools/files';
import { labelOf, pathOf } from '../uris';

const MAX_TEXT = 100_000;

export const isOnDisk = ({ uri }: TextDocument): boolean => uri.scheme === 'file';

export const nameOf = ({ uri }: TextDocument): string =>
  uri.scheme === 'file' ? labelOf(pathOf(uri)) : posix.basename(uri.path);

export function requireEditor(): TextEditor {
  const editor = currentEditor();
  if (!editor) throw new Error('No text editor is open. Open a file first.');
  return editor;
}

export const selectedIn = ({ selections }: TextEditor): Range[] =>
  selections.filter(({ isEmpty }) => !isEmpty).sort((a, b) => a.start.compareTo(b.start));

/** Text that is in no file, such as an untitled one or the old side of a diff, must not pass for the file's. */
export function rangesOf(document: TextDocument, ranges: Range[]): Attachment[] {
  const length = ranges.reduce((sum, { start, end }) => sum + document.offsetAt(end) - document.offsetAt(start), 0);
  if (length > MAX_TEXT) {
    const fix = isOnDisk(document) ? 'add the whole file, which the agent reads itself' : 'save it and add the file';
    throw new Error(`That is more than ${plural(MAX_TEXT, 'character')}. Select less, or ${fix}.`);
  }
  return ranges.map((range) => {
    const text = document.getText(range);
    if (isOnDisk(document)) return { kind: 'lines', path: pathOf(document.uri), ...linesOf(range), text };
    const isOld = ['git', 'hitch-review'].includes(document.uri.scheme);
    const label = `${nameOf(document)}:${spanOf(range)}${isOld ? ' (old)' : ''}`;
    const elsewhere = isOld ? 'is from an earlier version of that file' : 'is not the text of a file on disk';
    const origin = document.isUntitled ? 'has not been saved' : elsewhere;
    return { kind: 'note', label, text: `${label} (${document.languageId}), which ${origin}:\n${text}` };
  });
}

function wholeOf(document: TextDocument): Attachment[] {
  if (isOnDisk(document)) return [{ kind: 'file', path: pathOf(document.uri) }];
  if (!document.getText().trim()) throw new Error(`${nameOf(document)} is empty. Type something into it first.`);
  return rangesOf(document, [document.validateRange(new Range(0, 0, document.lineCount, 0))]);
}

/** Without a selection, the whole file. */
export function selectionOf(editor: TextEditor): Attachment[] {
  const ranges = selectedIn(editor);
  return ranges.length > 0 ? rangesOf(editor.document, ranges) : wholeOf(editor.document);
}

async function entryAt(uri: Uri): Promise<Attachment[]> {
  if (uri.scheme !== 'file') return wholeOf(await workspace.openTextDocument(uri));
  const path = pathOf(uri);
  const stats = await workspace.fs.stat(uri).then(undefined, () => undefined);
  if (!stats) throw new Error(`${labelOf(path)} is no longer on disk. Save it, or choose another file.`);
  return [{ kind: stats.type & FileType.Directory ? 'folder' : 'file', path }];
}

/** @param uris by default the file in front, or else those that the user picks */
export async function entriesAt(uris: Uri[]): Promise<Attachment[]> {
  const inFront = uriIn(window.tabGroups.activeTabGroup.activeTab) ?? currentEditor()?.document.uri;
  const ask = () => window.showOpenDialog({ canSelectMany: true, title: 'Add File to Chat', openLabel: 'Add' });
  const chosen = uris.length > 0 ? uris : inFront ? [inFront] : ((await ask()) ?? []);
  return (await Promise.all(chosen.map(entryAt))).flat();
}
