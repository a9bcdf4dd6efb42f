// Pi's session files: a header line, then entries that each name their parent. Pi goes on from the last one.
import { randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { Launch } from '../harness';
import { hasRecord } from '../history';
import { parseJson } from '../json';

const SPOKEN = /"role":"(user|assistant)"/;

const headerSchema = z.looseObject({ type: z.literal('session'), cwd: z.string() });
const entrySchema = z.object({ id: z.string() });

export const sessionsFolder = (home: string): string => join(home, 'sessions');

/** Any other failure must not cost the user their history. */
function ifAbsent(error: NodeJS.ErrnoException): string[] {
  if (error.code === 'ENOENT') return [];
  throw error;
}

/**
 * The file to go on with, or undefined to begin anew. Hitch must look first: given a file that is missing or empty,
 * Pi starts an empty session and says nothing.
 */
export async function sessionToOpen({ home, folders, resume, forkAt }: Launch): Promise<string | undefined> {
  if (!resume) return undefined;
  const folder = sessionsFolder(home);
  const name = (await readdir(folder).catch(ifAbsent)).find((each) => each.endsWith(`_${resume}.jsonl`));
  if (!name) return undefined;
  const file = join(folder, name);
  if (!(await hasRecord(file, SPOKEN))) return undefined;
  const [first = '', ...entries] = (await readFile(file, 'utf8')).split('\n').filter(Boolean);
  const header = headerSchema.safeParse(parseJson(first)).data;
  const idOf = (line: string) => entrySchema.safeParse(parseJson(line)).data?.id;
  const end = forkAt ? entries.findIndex((line) => idOf(line) === forkAt) + 1 : entries.length;
  if (!header || end === 0) return undefined;
  // Pi works in the folder that the header names, wherever it is started.
  if (!forkAt && header.cwd === folders[0]) return file;

  // Pi's own fork cuts only before a prompt, and must first open the original, which another process may be writing.
  const id = randomUUID();
  const timestamp = new Date().toISOString();
  const copy = join(folder, `${timestamp.replace(/[:.]/g, '-')}_${id}.jsonl`);
  const own = JSON.stringify({ ...header, id, timestamp, cwd: folders[0], parentSession: file });
  await writeFileAtomic(copy, [own, ...entries.slice(0, end), ''].join('\n'));
  return copy;
}
