// From the paths that an agent names to the editor's documents. Nothing outside the session's folders gets through.
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  TabInputCustom,
  TabInputNotebook,
  TabInputText,
  TabInputTextDiff,
  workspace,
  type Tab,
  type TextDocument,
  type Uri,
} from 'vscode';
import { isInside, realPath } from '../../runtime/paths';
import { decode } from '../encoding';
import { uriOf } from '../uris';

const MAX_BYTES = 5 * 2 ** 20;
const RELOAD_MS = 5000;
const POLL_MS = 50;

export const PATH = { type: 'string', minLength: 1, description: 'Absolute, or relative to the working directory' };

const holds = (folders: readonly string[], path: string) => folders.some((folder) => isInside(folder, path));

/** The real path of a file inside these folders. Nothing for any other, nor for a link that leads out. */
export function pathIn(folders: readonly string[], uri: Uri): string | undefined {
  const path = uri.scheme === 'file' ? realPath(uri.fsPath) : undefined;
  return path && holds(folders, path) ? path : undefined;
}

/** The real path. @throws if that is no file in these folders */
export async function fileIn(folders: readonly string[], given: string): Promise<string> {
  const path = realPath(resolve(folders[0] ?? '', given));
  // First, so that the answer does not tell what exists out there.
  if (!holds(folders, path)) {
    throw new Error(`${given} is outside this session's folders. Name a file in ${folders.join(' or ')}.`);
  }
  const stats = await stat(path).catch(() => undefined);
  if (!stats) throw new Error(`${given} does not exist. A relative path starts at ${folders[0]}.`);
  if (!stats.isFile()) throw new Error(`${given} is not a file. Name a file.`);
  return path;
}

/** The file that a tab shows. Of a diff, the new side. */
export function uriIn(tab: Tab | undefined): Uri | undefined {
  const input = tab?.input;
  if (input instanceof TabInputTextDiff) return input.modified;
  const isFile = input instanceof TabInputText || input instanceof TabInputCustom || input instanceof TabInputNotebook;
  return isFile ? input.uri : undefined;
}

/** Nothing for a file that is gone or too large. */
export async function bytesAt(path: string): Promise<Buffer | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= MAX_BYTES ? readFile(path).catch(() => undefined) : undefined;
}

/** Without a tab. Nothing for a file that is binary, gone or too large. */
export async function documentAt(path: string): Promise<TextDocument | undefined> {
  if (!(await bytesAt(path))) return undefined;
  return workspace.openTextDocument(uriOf(path)).then(undefined, () => undefined);
}

/** False if `ms` pass first. @throws once the signal is aborted */
export async function until(ms: number, signal: AbortSignal, done: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + ms;
  while (!(await done())) {
    if (Date.now() >= deadline) return false;
    await sleep(POLL_MS, undefined, { signal });
  }
  return true;
}

/** Waits for the editor to load what was written to the file. Resolves to the reason if its text is still another. */
export async function caughtUp(document: TextDocument, signal: AbortSignal): Promise<string | undefined> {
  const isCurrent = async () => {
    const bytes = await bytesAt(document.uri.fsPath);
    return !bytes || (await decode(bytes, document).catch(() => undefined)) === document.getText();
  };
  const loaded = await until(RELOAD_MS, signal, () => document.isDirty || isCurrent());
  if (document.isDirty) return "the editor has the user's unsaved text, which is not what is on disk";
  return loaded ? undefined : 'the editor has not yet loaded what is on disk';
}
