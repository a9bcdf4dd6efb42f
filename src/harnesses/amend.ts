// An edit that the user has rewritten, where the harness's own tool cannot produce those bytes: Hitch writes them,
// and declines the tool's call in words that tell the model what happened.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Action, ContentEvent } from '../core/events';
import { messageOf } from '../core/failure';

/** Text for an action that takes none counts as a rejection: the user did not approve the proposal as it stands. */
export const NOT_AMENDABLE = 'The user wants other text than this call would write.';

export interface Declined {
  /** For the model. */
  reason: string;
  status: 'completed' | 'failed';
}

/** The end of a call that Hitch denied: for the user, or because it wrote the file itself. */
export function deniedEnd(id: string, declined: Declined | undefined): ContentEvent {
  const status = declined?.status ?? 'rejected';
  return { type: 'tool-end', id, status, ...(declined?.status === 'failed' && { output: declined.reason }) };
}

/** The file whose text a decision may give. */
export const amendableFile = (action: Action): string | undefined =>
  action.kind === 'edit' && action.amendable ? action.edits[0]?.path : undefined;

/** Without a BOM, and with LF. */
export const plainText = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

/** In place, so that permissions and links stay. Synchronous, so that no Stop comes between it and the reply. */
export function writeInPlace(file: string, content: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, content);
}

export function writeInstead(file: string, content: string): Declined {
  try {
    writeInPlace(file, content);
  } catch (error) {
    const reason = `The user changed this edit, but their version could not be saved: ${messageOf(error)}`;
    return { status: 'failed', reason };
  }
  const reason =
    `The user changed this edit and saved their own version of ${file} in its place. ` +
    'Do not repeat the edit. Read the file before you change it again.';
  return { status: 'completed', reason };
}
