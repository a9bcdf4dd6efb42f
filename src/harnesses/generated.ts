// Files that Hitch makes for a CLI. Profiles and windows share a home, and must not overwrite each other's.
import { createHash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** Atomic, because another window may be starting the CLI from the same home. */
export async function ensureFile(file: string, text: string): Promise<void> {
  if ((await readFile(file, 'utf8').catch(() => undefined)) === text) return;
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, text);
}

/**
 * A folder in the home that holds these files, named after their content. They stay on disk, so no secret goes in.
 *
 * @param files text by relative path
 */
export async function generatedFolder(home: string, files: Record<string, string>): Promise<string> {
  const folder = join(home, 'hitch', createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 16));
  await Promise.all(Object.entries(files).map(([name, text]) => ensureFile(join(folder, name), text)));
  return folder;
}
