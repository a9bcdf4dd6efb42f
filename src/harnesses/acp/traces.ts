// Removes what an agent has stored of an ephemeral conversation. Other processes go on using the same home.
import { open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Removes each file and folder whose name has one of the marks in it, down to `depth` levels. */
export async function removeNamed(folder: string, marks: readonly string[], depth: number): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const removals = entries.map(async (entry) => {
    const path = join(folder, entry.name);
    if (marks.some((mark) => entry.name.includes(mark)))
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
    else if (depth > 1 && entry.isDirectory()) await removeNamed(path, marks, depth - 1);
  });
  await Promise.all(removals);
}

/** Overwrites each line that has one of the marks with spaces. A new file would lose what others append meanwhile. */
export async function blankLines(file: string, marks: readonly string[]): Promise<void> {
  const handle = await open(file, 'r+').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!handle) return;
  try {
    const bytes = await handle.readFile();
    const runs: { start: number; end: number }[] = [];
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = bytes.indexOf('\n', start) + 1 || bytes.length;
      const line = bytes.subarray(start, end);
      if (!marks.some((mark) => line.includes(mark))) continue;
      const last = runs.at(-1);
      if (last?.end === start) last.end = end;
      else runs.push({ start, end });
    }
    for (const { start, end } of runs) await handle.write(`${' '.repeat(end - start - 1)}\n`, start);
  } finally {
    await handle.close();
  }
}
