// With a repository's settings off, Claude Code no longer falls back on AGENTS.md, so Hitch passes that on.
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../core/failure';
import type { Log } from '../../core/log';

const MAX_BYTES = 128 * 1024;

async function sizeOf(file: string): Promise<number | undefined> {
  const info = await stat(file).catch(() => undefined);
  return info?.isFile() ? info.size : undefined;
}

async function instructionsOf(folder: string, log: Log): Promise<string | undefined> {
  const file = join(folder, 'AGENTS.md');
  const [size, ...own] = await Promise.all(
    [file, join(folder, 'CLAUDE.md'), join(folder, '.claude', 'CLAUDE.md')].map(sizeOf),
  );
  if (!size || own.some((each) => each !== undefined)) return undefined;
  if (size > MAX_BYTES) return `The project's instructions are in ${file}. Read them before you begin.`;
  try {
    return `The project's instructions, from ${file}:\n\n${await readFile(file, 'utf8')}`;
  } catch (error) {
    log.warn(`Could not read ${file}: ${messageOf(error)}`);
    return undefined;
  }
}

/** Text for the system prompt: the AGENTS.md of each folder that has no CLAUDE.md. */
export async function fallbackInstructions(folders: string[], log: Log): Promise<string | undefined> {
  const texts = await Promise.all(folders.map((folder) => instructionsOf(folder, log)));
  return texts.filter(Boolean).join('\n\n') || undefined;
}
