// The files of a project that concern opencode.
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { projectFolders } from '../instructions';

/** What opencode would read by itself, were its project config not off. */
export function instructionFiles(folders: string[]): string[] {
  const files = folders.flatMap((folder) => {
    const chain = projectFolders(folder);
    const named = (name: string) => chain.map((each) => path.join(each, name)).filter((file) => existsSync(file));
    return ['AGENTS.md', 'CLAUDE.md'].map(named).find((found) => found.length > 0) ?? [];
  });
  return [...new Set(files)];
}

/** JSON that may have comments and trailing commas. @throws SyntaxError */
export function parseJsonc(text: string): unknown {
  const keepStrings = (_: string, string = ' ') => string;
  const bare = text.replace(/^\uFEFF/, '').replace(/("(?:[^"\\]|\\.)*")|\/\/[^\r\n]*|\/\*[^]*?\*\//g, keepStrings);
  return JSON.parse(bare.replace(/("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g, keepStrings).trim() || '{}');
}

export const configsIn = (folder: string) =>
  ['opencode.json', 'opencode.jsonc'].map((name) => path.join(folder, name)).filter((file) => existsSync(file));

/** The modules in a config folder's `<kind>` and `<kind>s`. */
export async function modulesIn(folder: string, kind: 'plugin' | 'tool'): Promise<string[]> {
  const lists = [kind, `${kind}s`].map(async (name) => {
    const names = await readdir(path.join(folder, name)).catch(() => []);
    return names.filter((each) => /\.[jt]s$/i.test(each)).map((each) => path.join(folder, name, each));
  });
  return (await Promise.all(lists)).flat().sort();
}

const pluginList = z
  .array(
    z.union([
      z.string(),
      z.tuple([z.string()], z.unknown()).transform(([name]) => name),
      z.object({ package: z.string() }).transform((entry) => entry.package),
    ]),
  )
  .default([]);
const pluginsSchema = z.object({ plugin: pluginList, plugins: pluginList });

/** A config file that names plugins, and those of them that are files. */
async function pluginsOf(config: string): Promise<string[]> {
  try {
    const { plugin, plugins } = pluginsSchema.parse(parseJsonc(await readFile(config, 'utf8')));
    const files = [...plugin, ...plugins].map((name) =>
      name.startsWith('file://') ? fileURLToPath(name) : path.resolve(path.dirname(config), name),
    );
    return files.length > 0 ? [config, ...files.filter((file) => /\.[cm]?[jt]s$/.test(file) && existsSync(file))] : [];
  } catch {
    // opencode may make more of it than Hitch can.
    return [config];
  }
}

/** Up to the root of the repository, or outside one up to that of the disk, as opencode looks for plugins. */
function searched(folder: string): string[] {
  const isLast = existsSync(path.join(folder, '.git')) || path.dirname(folder) === folder;
  return isLast ? [folder] : [folder, ...searched(path.dirname(folder))];
}

/** opencode runs these even with its project config off. It looks only from its working directory. */
export async function projectPlugins([cwd]: readonly string[]): Promise<string[]> {
  const lists = (cwd ? searched(cwd) : []).flatMap((folder) => {
    const own = path.join(folder, '.opencode');
    return [modulesIn(own, 'plugin'), ...[folder, own].flatMap(configsIn).map(pluginsOf)];
  });
  return [...new Set((await Promise.all(lists)).flat())];
}
