// When opencode loads a project's config, it writes there: "$schema" into each config file, and a .gitignore and npm
// packages into .opencode. So it loads a copy in the home.
import { existsSync } from 'node:fs';
import { glob, readFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { messageOf } from '../../core/failure';
import { cannotHonour } from '../../core/profile';
import { relativePath } from '../../runtime/paths';
import { generatedFolder } from '../generated';
import type { Launch } from '../harness';
import { projectFolders } from '../instructions';
import { codeToCopy } from './project-code';
import { configsIn, modulesIn, parseJsonc } from './project';

const configSchema = z.looseObject({
  plugin: z.array(z.union([z.string(), z.tuple([z.string()], z.unknown())])).default([]),
  instructions: z.array(z.string()).default([]),
  skills: z.looseObject({ paths: z.array(z.string()).default([]) }).default({ paths: [] }),
});
type Config = z.infer<typeof configSchema>;
type Plugin = Config['plugin'][number];

const renamed = (entry: Plugin, rename: (name: string) => string): Plugin =>
  typeof entry === 'string' ? rename(entry) : [rename(entry[0]), ...entry.slice(1)];

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function merge(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over;
  return { ...base, ...Object.fromEntries(Object.entries(over).map(([key, each]) => [key, merge(base[key], each)])) };
}

/** With the paths that are relative to the file made absolute. */
async function readConfig(file: string): Promise<Config> {
  const folder = path.dirname(file);
  const text = (await readFile(file, 'utf8')).replace(
    /\{file:(?!~\/|\{env:)([^}]+)\}/g,
    (_, name: string) => `{file:${path.resolve(folder, name).split(path.sep).join('/')}}`,
  );
  const config = configSchema.parse(parseJsonc(text));
  const anchored = (name: string) => (name.startsWith('.') ? pathToFileURL(path.resolve(folder, name)).href : name);
  return { ...config, plugin: config.plugin.map((entry) => renamed(entry, anchored)) };
}

/** opencode looks for a relative pattern in each folder of the chain. */
async function instructionsOf(pattern: string, chain: string[]): Promise<string[]> {
  if (/^(https?:\/\/|~\/|\{env:)/.test(pattern) || path.isAbsolute(pattern)) return [pattern];
  const files = [];
  for (const cwd of chain) for await (const name of glob(pattern, { cwd })) files.push(path.resolve(cwd, name));
  return files;
}

async function definitionsOf(own: string): Promise<[string, string][]> {
  const files: [string, string][] = [];
  for await (const name of glob('{agent,agents,mode,modes,command,commands}/**/*.md', { cwd: own })) {
    files.push([name, await readFile(path.join(own, name), 'utf8')]);
  }
  return files;
}

/** The files that give opencode the project's plugins and tools, and the URL that it is to load each plugin by. */
async function codeOf(owns: string[]) {
  const files: Record<string, string> = {};
  const copies = new Map<string, string>();
  for (const [index, own] of owns.entries()) {
    for (const [file, text] of await codeToCopy(own)) {
      const name = `code/${index}/${relativePath(own, file)}`;
      files[name] = text;
      copies.set(pathToFileURL(file).href, name);
      if (file === path.join(own, 'package.json')) files['package.json'] = text;
    }
    for (const file of await modulesIn(own, 'tool')) {
      const { href } = pathToFileURL(file);
      const from = JSON.stringify(copies.has(href) ? `../${copies.get(href)}` : href);
      files[`tools/${path.basename(file)}`] =
        `import * as tool from ${from};\nexport * from ${from};\nexport default tool.default;\n`;
    }
  }
  return {
    files,
    isCopied: copies.size > 0,
    located: (url: string) => (copies.has(url) ? `./${copies.get(url)}` : url),
  };
}

/** `needsPackages`: the project has code whose imports opencode must install. @throws FailureError */
export async function copyProjectConfig({ home, folders, profile }: Launch) {
  const chain = projectFolders(folders[0]).reverse();
  const owns = chain.map((folder) => path.join(folder, '.opencode'));
  const configs = await Promise.all(
    [...chain, ...owns].flatMap(configsIn).map((file) =>
      readConfig(file).catch((error: unknown) => {
        const problem = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
        throw cannotHonour(profile, 'projectConfig', `${file} cannot be read (${problem})`);
      }),
    ),
  );
  const modules = (await Promise.all(owns.map((own) => modulesIn(own, 'plugin')))).flat();
  const plugin = [...configs.flatMap((each) => each.plugin), ...modules.map((file) => pathToFileURL(file).href)];
  const instructions = configs.flatMap((each) => each.instructions).map((each) => instructionsOf(each, chain));
  const skills = chain.flatMap((folder) =>
    ['.claude/skills', '.agents/skills', '.opencode/skill', '.opencode/skills'].map((name) => path.join(folder, name)),
  );
  const code = await codeOf(owns);
  const lists = {
    $schema: 'https://opencode.ai/config.json',
    plugin: plugin.map((entry) => renamed(entry, code.located)),
    instructions: (await Promise.all(instructions)).flat(),
    skills: { paths: [...skills.filter((each) => existsSync(each)), ...configs.flatMap((each) => each.skills.paths)] },
  };
  const files = {
    ...code.files,
    ...Object.fromEntries((await Promise.all(owns.map(definitionsOf))).flat()),
    'opencode.json': JSON.stringify([...configs, lists].reduce(merge, {})),
  };
  return { folder: await generatedFolder(home, files), needsPackages: code.isCopied };
}
