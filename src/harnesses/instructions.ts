// Text for a system prompt, where a CLI cannot be made to read the files by itself.
import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../core/failure';
import type { Log } from '../core/log';

const MAX_BYTES = 128 * 1024;

async function sizeOf(file: string): Promise<number | undefined> {
  const info = await stat(file).catch(() => undefined);
  return info?.isFile() ? info.size : undefined;
}

async function instructionsOf(folder: string, { pass, unless = [] }: InstructionFiles, log: Log) {
  const sizesOf = (names: string[]) => Promise.all(names.map((name) => sizeOf(join(folder, name))));
  const [sizes, own] = await Promise.all([sizesOf(pass), sizesOf(unless)]);
  const index = sizes.findIndex(Boolean);
  if (index === -1 || own.some((each) => each !== undefined)) return undefined;
  const file = join(folder, pass[index] ?? '');
  if ((sizes[index] ?? 0) > MAX_BYTES) return `The project's instructions are in ${file}. Read them before you begin.`;
  try {
    return `The project's instructions, from ${file}:\n\n${await readFile(file, 'utf8')}`;
  } catch (error) {
    log.warn(`Could not read ${file}: ${messageOf(error)}`);
    return undefined;
  }
}

interface InstructionFiles {
  /** The first of these that a folder has is passed on. */
  pass: string[];
  /** Nothing is passed on for a folder that has one of these, which the CLI reads by itself. */
  unless?: string[];
}

/** The instruction file of each folder. */
export async function projectInstructions(folders: readonly string[], files: InstructionFiles, log: Log) {
  const texts = await Promise.all(folders.map((folder) => instructionsOf(folder, files, log)));
  return texts.filter(Boolean).join('\n\n') || undefined;
}

/** The folder and its parents up to the root of its repository, or the folder alone outside one. */
export function projectFolders(folder: string): string[] {
  const chain = [];
  for (let current = folder; ; current = dirname(current)) {
    chain.push(current);
    if (existsSync(join(current, '.git'))) return chain;
    if (dirname(current) === current) return [folder];
  }
}

/** The SKILL.md of each skill in these folders. A folder may also be one skill itself. */
export async function skillFiles(folders: readonly string[] = []): Promise<string[]> {
  const lists = folders.map(async (folder) =>
    ['', ...(await readdir(folder)).sort()].map((name) => join(folder, name, 'SKILL.md')),
  );
  return [...new Set((await Promise.all(lists)).flat())].filter((file) => existsSync(file));
}

export const frontMatter = (text: string): string | undefined => /^\uFEFF?---\r?\n([^]*?)\r?\n---/.exec(text)?.[1];

/** A list of the skills for the model to choose from, as the CLIs make for their own. */
export async function skillCatalogue(folders?: readonly string[]): Promise<string | undefined> {
  const entries = (await skillFiles(folders)).map(async (file) => {
    // The model reads YAML as well as a parser would.
    const about = frontMatter(await readFile(file, 'utf8'));
    return `<skill file="${file}">\n${about ?? `name: ${basename(dirname(file))}`}\n</skill>`;
  });
  if (entries.length === 0) return undefined;
  return [
    'You have these skills. When one fits the task, read its file and follow it.',
    ...(await Promise.all(entries)),
  ].join('\n');
}
