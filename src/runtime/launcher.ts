// A program that npm installed is a script for Node. Its package says, without running it, what it is and needs.
import { open, readFile, realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';

export interface Launcher {
  version?: string;
  /** The versions of Node that it runs on, as a range. */
  node?: string;
}

const manifestSchema = z.object({
  version: z.string(),
  bin: z.union([z.string(), z.record(z.string(), z.string())]),
  engines: z.object({ node: z.string().optional() }).optional().catch(undefined),
});

async function startOf(file: string): Promise<string> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(1024));
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** What the package that lists the script as one of its programs says. */
async function packageOf(script: string): Promise<Launcher> {
  for (let folder = dirname(script); folder !== dirname(folder); folder = dirname(folder)) {
    const manifest = await readFile(join(folder, 'package.json'), 'utf8')
      .then((text) => manifestSchema.parse(JSON.parse(text)))
      .catch(() => undefined);
    if (!manifest) continue;
    const { bin, version, engines } = manifest;
    const scripts = typeof bin === 'string' ? [bin] : Object.values(bin);
    return scripts.some((each) => resolve(folder, each) === script) ? { version, node: engines?.node } : {};
  }
  return {};
}

/** Undefined if the file does not need Node. */
export async function launcherOf(file: string): Promise<Launcher | undefined> {
  const start = await startOf(file).catch(() => '');
  if (/\.cmd$/i.test(file)) {
    const script = /"%~?dp0%?\\([^"]+)"\s+%\*/.exec(start)?.[1];
    return script && !/\.exe$/i.test(script) ? packageOf(resolve(dirname(file), script)) : {};
  }
  return /^#!.*\benv\b.*\bnode\b/.test(start) ? packageOf(await realpath(file)) : undefined;
}
