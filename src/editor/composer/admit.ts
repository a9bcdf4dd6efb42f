// Checks what the user picked or dropped before it becomes a chip.
import { basename } from 'node:path';
import { Range, Uri, workspace } from 'vscode';
import type { Attachment } from '../../core/attachments';
import { notText, type Questions } from '../../core/composer';
import { readContent } from '../../sessions/file-content';
import { pathOf, uriOf } from '../uris';
import { excerptOf } from './selection';

/** @throws an error fit for the user */
export async function admit(candidate: Parameters<Questions['admit']>[0]): Promise<Attachment> {
  if (candidate.kind === 'uri') {
    const uri = Uri.parse(candidate.uri);
    // In a remote window, that is how the workbench names this machine's files.
    if (uri.scheme === 'file' || uri.scheme === 'vscode-remote') return admitPath(pathOf(uri));
    throw new Error(`${basename(uri.path)} is not a file on disk. Save it first, or paste its text.`);
  }
  if (candidate.kind === 'file') return admitPath(candidate.path);
  if (candidate.kind !== 'lines') return candidate;
  const document = await workspace.openTextDocument(uriOf(candidate.path));
  const range = document.validateRange(new Range(candidate.from - 1, 0, candidate.to, 0));
  return { ...candidate, text: excerptOf(document, range).text };
}

async function admitPath(path: string): Promise<Attachment> {
  const name = basename(path);
  const { kind } = await readContent(path, 0);
  if (kind === 'missing') throw new Error(`${name} was not found at ${path}.`);
  if (kind === 'binary') throw new Error(notText(name));
  if (kind === 'large-image') throw new Error(`${name} is too large to send. Paste it, and Hitch scales it down.`);
  return { kind: kind === 'folder' ? 'folder' : 'file', path };
}
