// Tells running turns what the user saves, creates, renames and deletes in the editor, so that it is not put down to the agent.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { workspace, type Disposable, type Uri } from 'vscode';
import { lstat } from '../changes/disk';
import type { Folders } from '../changes/session-changes';
import { messageOf } from '../core/failure';
import type { Log } from '../core/log';
import { realPath } from '../runtime/paths';
import { pathOf } from './uris';

/** The files are read while the editor waits, so a folder larger than this is left to the turn. */
const MAX_FILES = 2000;

function filesAt(path: string, found: string[] = []): string[] {
  if (!lstat(path)?.isDirectory()) found.push(path);
  else for (const name of readdirSync(path)) if (found.length <= MAX_FILES) filesAt(join(path, name), found);
  return found;
}

export function trackUserWrites(folders: Folders, log: Log): Disposable[] {
  const open = new Map<string, () => Promise<void>>();
  const warn = (error: unknown) => log.warn(`An edit made during a turn could not be noted: ${messageOf(error)}`);
  const begin = (uri: Uri, files: () => string[]) => {
    open.delete(uri.toString());
    if (folders.recordings.size === 0 || uri.scheme !== 'file') return;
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
  const moved = (from: string, to: string) => filesAt(from).flatMap((file) => [file, join(to, relative(from, file))]);

  return [
    workspace.onWillSaveTextDocument(({ document: { uri } }) => begin(uri, () => [realPath(uri.fsPath)])),
    workspace.onDidSaveTextDocument(({ uri }) => end(uri)),
    workspace.onWillSaveNotebookDocument(({ notebook: { uri } }) => begin(uri, () => [realPath(uri.fsPath)])),
    workspace.onDidSaveNotebookDocument(({ uri }) => end(uri)),
    workspace.onWillCreateFiles(({ files }) => files.forEach((uri) => begin(uri, () => [pathOf(uri)]))),
    workspace.onDidCreateFiles(({ files }) => files.forEach(end)),
    workspace.onWillDeleteFiles(({ files }) => files.forEach((uri) => begin(uri, () => filesAt(pathOf(uri))))),
    workspace.onDidDeleteFiles(({ files }) => files.forEach(end)),
    workspace.onWillRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) begin(oldUri, () => moved(pathOf(oldUri), pathOf(newUri)));
    }),
    workspace.onDidRenameFiles(({ files }) => files.forEach(({ oldUri }) => end(oldUri))),
  ];
}
