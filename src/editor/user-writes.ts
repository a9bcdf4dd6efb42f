// Tells running turns what the user saves, creates, renames and deletes in the editor, so that it is not put down to the agent.
// Renames count between turns too: pending changes follow them.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { window, workspace, type Disposable, type Uri } from 'vscode';
import { lstat } from '../changes/disk';
import type { Folders } from '../changes/folders';
import type { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { Log } from '../core/log';
import { realPath } from '../runtime/paths';
import { pathOf } from './uris';
import { nameFiles } from './words';

/** The files are read while the editor waits, so a folder larger than this is left to the turn. */
const MAX_FILES = 2000;

function filesAt(path: string, found: string[] = []): string[] {
  if (!lstat(path)?.isDirectory()) found.push(path);
  else for (const name of readdirSync(path)) if (found.length <= MAX_FILES) filesAt(join(path, name), found);
  return found;
}

function filesMoved(from: string, to: string): string[] {
  const files = filesAt(from).flatMap((file) => [file, join(to, relative(from, file))]);
  return files.length <= MAX_FILES ? files : [];
}

function sayLeftBehind(files: string[]): void {
  if (files.length === 0) return;
  void window.showWarningMessage(
    `The agent's changes to ${nameFiles(files)} are still on disk, but no longer in review: Hitch cannot follow a move ` +
      "out of a session's folder. Undo the move to get them back.",
  );
}

function trackRenames(folders: Folders, log: Log): Disposable[] {
  type Rename = { oldUri: Uri; newUri: Uri };
  const open = new Map<string, () => Promise<string[]>>();
  const warn = (error: unknown) => log.warn(`A rename could not be noted: ${messageOf(error)}`);
  const keyOf = ({ oldUri, newUri }: Rename) => `${oldUri.toString()} ${newUri.toString()}`;
  const onDisk = (renames: readonly Rename[]) =>
    renames.filter(({ oldUri, newUri }) => oldUri.scheme === 'file' && newUri.scheme === 'file');
  const begin = async (renames: Rename[]) => {
    await folders.checkpoint().catch(warn);
    for (const rename of renames) {
      const [from, to] = [pathOf(rename.oldUri), pathOf(rename.newUri)];
      open.set(keyOf(rename), folders.userMoves(from, to, filesMoved(from, to)));
    }
  };
  const end = (rename: Rename) => {
    // The Explorer's own Undo gives no notice beforehand.
    const finish = open.get(keyOf(rename)) ?? folders.userMoves(pathOf(rename.oldUri), pathOf(rename.newUri), []);
    open.delete(keyOf(rename));
    return finish();
  };

  return [
    workspace.onWillRenameFiles((event) => {
      open.clear();
      if (folders.busy) event.waitUntil(begin(onDisk(event.files)).catch(warn));
    }),
    workspace.onDidRenameFiles(({ files }) => {
      Promise.all(onDisk(files).map(end)).then((left) => sayLeftBehind(left.flat()), warn);
    }),
  ];
}

/** @param earlySaves those that began before Hitch was loaded */
export function trackUserWrites(folders: Folders, log: Log, earlySaves: Emitter<Uri>): Disposable[] {
  const open = new Map<string, () => Promise<void>>();
  const warn = (error: unknown) => log.warn(`An edit made during a turn could not be noted: ${messageOf(error)}`);
  const begin = (uri: Uri, files: () => string[]) => {
    open.delete(uri.toString());
    if (uri.scheme !== 'file' || !folders.busy) return;
    try {
      const all = files();
      if (all.length <= MAX_FILES) open.set(uri.toString(), folders.userWrites(all));
    } catch (error) {
      warn(error);
    }
  };
  const end = (uri: Uri) => {
    open.get(uri.toString())?.().catch(warn);
    open.delete(uri.toString());
  };

  return [
    workspace.onWillSaveTextDocument(({ document: { uri } }) => begin(uri, () => [realPath(uri.fsPath)])),
    earlySaves.on((uri) => begin(uri, () => [realPath(uri.fsPath)])),
    workspace.onDidSaveTextDocument(({ uri }) => end(uri)),
    workspace.onWillSaveNotebookDocument(({ notebook: { uri } }) => begin(uri, () => [realPath(uri.fsPath)])),
    workspace.onDidSaveNotebookDocument(({ uri }) => end(uri)),
    workspace.onWillCreateFiles(({ files }) => files.forEach((uri) => begin(uri, () => [pathOf(uri)]))),
    workspace.onDidCreateFiles(({ files }) => files.forEach(end)),
    workspace.onWillDeleteFiles(({ files }) => files.forEach((uri) => begin(uri, () => filesAt(pathOf(uri))))),
    workspace.onDidDeleteFiles(({ files }) => files.forEach(end)),
    ...trackRenames(folders, log),
  ];
}
