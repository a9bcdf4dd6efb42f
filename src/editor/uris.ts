// Below editor/, paths are real. The editor knows files by the way the folder was opened, which may go through a link.
import { basename, dirname, join } from 'node:path';
import { Uri, workspace } from 'vscode';
import { isInside, realPath, relativePath } from '../runtime/paths';

const reals = new Map<string, string>();

export function workspaceFolders(): { uri: Uri; real: string }[] {
  return (workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => {
      const real = reals.get(uri.fsPath) ?? realPath(uri.fsPath);
      reals.set(uri.fsPath, real);
      return { uri, real };
    });
}

export function uriOf(path: string): Uri {
  const folder = workspaceFolders().find(({ real }) => isInside(real, path));
  return folder ? Uri.joinPath(folder.uri, relativePath(folder.real, path)) : Uri.file(path);
}

/** The path under which a change to this entry is listed. A link itself is not followed. */
export function pathOf(uri: Uri): string {
  const { fsPath } = uri.with({ scheme: 'file', authority: uri.scheme === 'file' ? uri.authority : '' });
  return join(realPath(dirname(fsPath)), basename(fsPath));
}

let originOf = (path: string) => path;

/** From now on a file in a copy goes by the name of the user's own. */
export const labelCopies = (find: typeof originOf): void => void (originOf = find);

export const labelOf = (path: string): string => workspace.asRelativePath(uriOf(originOf(path)));

/** The scheme of the versions in the diff of a pending change. */
export const REVIEW_SCHEME = 'hitch-review';

/** Which version of a file a URI of `Versions` stands for. */
export const keyText = ({ authority }: Uri): string => Buffer.from(authority, 'hex').toString();

/** Whether it shows a file with an agent's changes in it: the file itself, or the user's as a Keep would leave it. */
export const showsChanges = (uri: Uri): boolean =>
  uri.scheme === 'file' || (uri.scheme === REVIEW_SCHEME && keyText(uri).includes('"side":"applied"'));
