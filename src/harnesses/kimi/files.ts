// Kimi's files go through Hitch, because in a git repository it asks about no edit. Reads have to as well: otherwise
// it appends to a file by itself.
import { readFile, stat } from 'node:fs/promises';
import { RequestError } from '@agentclientprotocol/sdk';
import type { Action } from '../../core/events';
import { messageOf } from '../../core/failure';
import { realPath, relativePath } from '../../runtime/paths';
import type { OpenTurn } from '../acp/agent';
import { refusal } from '../acp/failures';
import { writeInPlace, writeInstead } from '../amend';
import { STOPPED } from '../words';

/** A read is of the whole file, in one message. */
const MAX_MEGABYTES = 20;

/** Keeps a BOM, and refuses what it would garble: Kimi writes back what it has read. */
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Kimi drafts a plan in a file of the session, with its ordinary tools. */
export function isPlan(sessionFolder: string, file: string): boolean {
  return file.endsWith('.md') && /^agents\/[\w-]+\/plans\/[^/]+$/.test(relativePath(sessionFolder, realPath(file)));
}

export async function read(file: string, plan: boolean): Promise<string> {
  let bytes;
  try {
    if ((await stat(file)).size <= MAX_MEGABYTES * 2 ** 20) bytes = await readFile(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw refusal(messageOf(error));
    // Planning cannot begin if its file is reported missing.
    if (plan) return '';
    throw RequestError.resourceNotFound(file);
  }
  if (!bytes) throw refusal(`${file} has over ${MAX_MEGABYTES} MB. Use Grep or a command for it.`);
  try {
    return UTF8.decode(bytes);
  } catch {
    throw refusal(`${file} is not UTF-8 text. Use a command for it.`);
  }
}

export function write(file: string, content: string): void {
  try {
    writeInPlace(file, content);
  } catch (error) {
    throw refusal(messageOf(error));
  }
}

export async function writeIfAllowed(file: string, content: string, turn: OpenTurn, withdrawn: AbortSignal) {
  const toolCallId = turn.editOf(file);
  const action: Action = { kind: 'edit', edits: [{ path: file, apply: () => content }], amendable: true };
  const decision = await turn.approve(action, toolCallId, withdrawn);
  if (!decision?.allow) throw refusal(decision?.reason ?? STOPPED);
  if (decision.content === undefined || decision.content === content) return write(file, content);
  // Only an error tells the model that the file does not hold its text.
  const { status, reason } = writeInstead(file, decision.content);
  if (toolCallId) turn.endCall(toolCallId, status, status === 'failed' ? reason : undefined);
  throw refusal(reason);
}
