// What the rows of the conversation ask of the editor.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { commands, env, Range, Selection, TabInputWebview, Uri, ViewColumn, window, workspace } from 'vscode';
import type { Place, RowRequest } from '../core/row-actions';
import { outputPath } from '../sessions/output-file';
import { globFor, namedFile } from '../sessions/named-file';
import { lastEditor } from './last-editor';
import type { Handlers, Page } from './page';
import { pick } from './prompts';
import { uriOf, workspaceFolders } from './uris';
import { busy, plain } from './words';

const MAX_MATCHES = 50;
/** The editor brings a position past the end of a line back to it. */
const LINE_END = 2 ** 30;

const warn = (text: string) => void window.showWarningMessage(plain(text));

/** A file must not cover the chat whose tab it was opened from. */
function open(uri: Uri, selection?: Range): PromiseLike<unknown> {
  const { activeTab, viewColumn: chat } = window.tabGroups.activeTabGroup;
  const others = [lastEditor(), ...window.tabGroups.all].map((each) => each?.viewColumn);
  const beside = others.find((column) => column !== undefined && column !== chat) ?? ViewColumn.Beside;
  const viewColumn = activeTab?.input instanceof TabInputWebview ? beside : undefined;
  return commands.executeCommand('vscode.open', uri, { selection, viewColumn });
}

function rangeOf({ line, column = 1, endLine }: Place): Range | undefined {
  if (!line) return undefined;
  const start = [line - 1, column - 1] as const;
  return endLine ? new Range(...start, endLine - 1, LINE_END) : new Range(...start, ...start);
}

/** For a name that is only the end of a path. */
async function search(name: string): Promise<Uri | undefined> {
  const glob = globFor(name);
  const find = async (pattern: string) => workspace.findFiles(pattern, '**/{node_modules,.git}/**', MAX_MATCHES);
  const found = glob ? await busy(`looking for ${plain(name)}`, find(glob)) : [];
  if (found.length === 0) warn(`${name} was not found. It may have been moved or deleted, or the agent misnamed it.`);
  if (found.length <= 1) return found[0];
  const items = found.map((uri) => ({ label: workspace.asRelativePath(uri), value: uri }));
  items.sort((a, b) => a.label.localeCompare(b.label));
  return (await pick({ placeholder: `Several files are called ${name}. Choose one`, items }))?.value;
}

async function openPlace(place: Place, { session }: Page): Promise<unknown> {
  const folders = [...(session?.summary.folders ?? []), ...workspaceFolders().map(({ real }) => real)];
  const named = await namedFile(place.path, folders);
  const uri = named ? uriOf(named.path) : await search(place.path);
  if (!uri || !named?.isFolder) return uri && open(uri, rangeOf(place));
  if (!workspace.getWorkspaceFolder(uri)) return warn(`${place.path} is a folder outside the workspace.`);
  return commands.executeCommand('revealInExplorer', uri);
}

async function insert(text: string): Promise<void> {
  const last = lastEditor();
  if (!last) return warn('No editor is open. Open a file, put the cursor where the code should go, and try again.');
  const { document, viewColumn, selections } = last;
  const refuse = () => warn(`${basename(document.fileName)} cannot be edited here. Put the cursor in another file.`);
  if (workspace.fs.isWritableFileSystem(document.uri.scheme) === false) return refuse();
  // One side of a diff has no column, and showing it again would open another tab.
  const inDiff = viewColumn === undefined && window.visibleTextEditors.includes(last);
  const editor = inDiff ? last : await window.showTextDocument(document, viewColumn);
  editor.selections = selections;
  if (!(await editor.edit((edit) => selections.forEach((selection) => edit.replace(selection, text))))) return refuse();
  editor.selections = editor.selections.map(({ end }) => new Selection(end, end));
  editor.revealRange(editor.selection);
}

export const rowActions: Handlers<RowRequest> = {
  'open-file': openPlace,
  'open-output': ({ file }, { session }) => {
    const path = session && outputPath(session.dir, basename(file));
    return path && existsSync(path) ? open(Uri.file(path)) : warn('The full output is no longer stored.');
  },
  'open-link': ({ url }) => /^(https?|mailto):/i.test(url) && env.openExternal(Uri.parse(url)),
  copy: ({ text }) => env.clipboard.writeText(text),
  insert: ({ text }) => insert(text),
  'approve-plan': (_, page) => {
    const message = page.session?.approvePlan();
    if (message) page.send(message);
  },
  'revise-plan': ({ text }, page) => page.send({ text }),
};
