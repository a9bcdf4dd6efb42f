// A project's plugins and tools run from where they are, unless they import packages that are not installed there.
// opencode installs those into its config folder, so the code must then be in that folder too.
import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { isInside } from '../../runtime/paths';

const IMPORT = /(?<=\b(?:from|import|require)\s*\(?\s*['"])[^'"\s]+(?=['"])/g;
const isModule = (name: string) => /\.[cm]?[jt]sx?$/.test(name);
const isPackage = (name: string) => /^[@\w]/.test(name) && !isBuiltin(name) && !/^(bun$|\w+:)/.test(name);

/** Text by path. Skills are read where they are. */
async function textsIn(own: string): Promise<[string, string][]> {
  const entries = await readdir(own, { recursive: true, withFileTypes: true }).catch(() => []);
  const texts: [string, string][] = [];
  for (const entry of entries.filter((each) => each.isFile())) {
    const file = path.join(entry.parentPath, entry.name);
    const bytes = /^skills?[\\/]/.test(path.relative(own, file)) ? undefined : await readFile(file);
    if (bytes && isUtf8(bytes)) texts.push([file, bytes.toString()]);
  }
  return texts;
}

/** The text of each file to copy from a .opencode folder, by its path. Empty if the code can run where it is. */
export async function codeToCopy(own: string): Promise<[string, string][]> {
  if (existsSync(path.join(own, 'node_modules'))) return [];
  const texts = await textsIn(own);
  if (!texts.some(([file, text]) => isModule(file) && text.match(IMPORT)?.some(isPackage))) return [];
  const anchored = (file: string, name: string) => {
    const target = path.resolve(path.dirname(file), name);
    return name.startsWith('.') && !isInside(own, target) ? target.split(path.sep).join('/') : name;
  };
  return texts.map(([file, text]) => [
    file,
    isModule(file) ? text.replace(IMPORT, (name) => anchored(file, name)) : text,
  ]);
}
