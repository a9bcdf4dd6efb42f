// The tools for what the user sees: the selection, the open files, and showing one.
import { Range, TabInputWebview, TextEditorRevealType, ViewColumn, window, type TextEditor } from 'vscode';
import { plural } from '../../core/plural';
import { labelOf } from '../../sessions/policy';
import type { Tool } from '../../tools/tool';
import { currentEditor, spanOf } from '../selection';
import { allTabs } from '../versions';
import { caughtUp, documentAt, fileIn, PATH, pathIn, uriIn } from './files';

const MAX_SELECTED = 16_000;
const MAX_SELECTIONS = 10;
const MAX_TABS = 50;

function describeEditor(editor: TextEditor | undefined, folders: readonly string[]): string[] {
  if (!editor) return ['No text editor is active.'];
  const { document, selection, selections } = editor;
  const path = pathIn(folders, document.uri);
  if (!path) return ["The active editor shows no file of this session's folders."];
  const label = labelOf(folders, path);
  const selected = selections.filter(({ isEmpty }) => !isEmpty);
  const shown = selected.slice(0, MAX_SELECTIONS);
  const room = Math.floor(MAX_SELECTED / shown.length);
  const texts = shown.map((range) => {
    const text = document.getText(range);
    const kept = text.length > room ? `${text.slice(0, room).toWellFormed()}\n… cut short` : text;
    return `Selected, ${label}:${spanOf(range)}:\n${kept}`;
  });
  const more = selected.length - shown.length;
  return [
    `Cursor: ${label}:${selection.active.line + 1}:${selection.active.character + 1}`,
    ...(texts.length > 0 ? texts : ['Nothing is selected.']),
    ...(more > 0 ? [`… and ${plural(more, 'more selection')}.`] : []),
  ];
}

function describeTabs(folders: readonly string[]): string[] {
  const labels = allTabs().flatMap((tab) => {
    const uri = uriIn(tab);
    const path = uri && pathIn(folders, uri);
    return path ? `${labelOf(folders, path)}${tab.isDirty ? ' (unsaved)' : ''}` : [];
  });
  const files = [...new Set(labels)];
  if (files.length === 0) return ['No file of these folders is open.'];
  const more = files.length - MAX_TABS;
  return ['Open files:', ...files.slice(0, MAX_TABS), ...(more > 0 ? [`… and ${plural(more, 'more file')}.`] : [])];
}

const selection: Tool = {
  name: 'selection',
  description: "What the user is looking at in the editor: the cursor's place, the selected text and the open files.",
  inputSchema: { type: 'object', properties: {}, additionalProperties: false },
  run: (_input, { folders }) => [...describeEditor(currentEditor(), folders), '', ...describeTabs(folders)].join('\n'),
};

/** A file that took the place of the active one would get the keys that the user is typing. Nor is a chat covered. */
function freeColumn(): ViewColumn {
  const { all, activeTabGroup } = window.tabGroups;
  if (!activeTabGroup.activeTab) return activeTabGroup.viewColumn;
  const other = all.find(({ isActive, activeTab }) => !isActive && !(activeTab?.input instanceof TabInputWebview));
  return other?.viewColumn ?? Math.min(all.length + 1, ViewColumn.Nine);
}

const showFile: Tool = {
  name: 'show_file',
  description:
    'Shows the user a file in the editor, at some lines if you name them. It does not give you the text. Use it ' +
    'when they ask to see something.',
  inputSchema: {
    type: 'object',
    properties: {
      path: PATH,
      line: { type: 'integer', minimum: 1, description: 'The first line to show, counted from 1' },
      endLine: { type: 'integer', minimum: 1, description: 'The last one' },
    },
    required: ['path'],
    additionalProperties: false,
  },
  async run(input, { folders, signal }) {
    const { path, line, endLine = line } = input as { path: string; line?: number; endLine?: number };
    const file = await fileIn(folders, path);
    const document = await documentAt(file);
    if (!document) throw new Error(`${path} is binary or too large to be shown as text.`);
    await caughtUp(document, signal);
    if (line && line > document.lineCount) throw new Error(`${path} has only ${plural(document.lineCount, 'line')}.`);
    const last = line && document.lineAt(Math.min(Math.max(line, endLine ?? line), document.lineCount) - 1);
    const range = line && last ? new Range(line - 1, 0, last.lineNumber, last.text.length) : undefined;
    const shown = window.visibleTextEditors.find((editor) => editor.document === document);
    // Where the file is in sight, the cursor is the user's.
    if (!shown)
      await window.showTextDocument(document, { viewColumn: freeColumn(), preserveFocus: true, selection: range });
    else if (range) shown.revealRange(range, TextEditorRevealType.InCenterIfOutsideViewport);
    return `The editor shows ${labelOf(folders, file)}${range ? `:${spanOf(range)}` : ''}.`;
  },
};

export const viewTools: Tool[] = [selection, showFile];
