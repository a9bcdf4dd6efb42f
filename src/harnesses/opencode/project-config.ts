// When opencode loads a project's config, it writes there: "$schema" into each config file, and a .gitignore and npm
// packages into .opencode. So it loads a copy in the home, which points at the project's code.
import { existsSync } from 'node:fs';
import { glob, readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { messageOf } from '../../core/failure';
import { cannotHonour } from '../../core/profile';
import { generatedFolder } from '../generated';
import type { Launch } from '../harness';
import { projectFolders } from '../instructions';
import { configsIn, modulesIn, parseJsonc } from './project';

const configSchema = z.looseObject({
  plugin: z.array(z.union([z.string(), z.tuple([z.string()], z.unknown())])).default([]),
  instructions: z.array(z.string()).default([]),
  skills: z.looseObject({ paths: z.array(z.string()).default([]) }).default({ paths: [] }),
});
type Config = z.infer<typeof configSchema>;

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
  config.plugin = config.plugin.map((each) =>
    typeof each === 'string' ? anchored(each) : [anchored(each[0]), ...each.slice(1)],
  );
  return config;
}

/** opencode looks for a relative pattern in each folder of the chain. */
async function instructionsOf(pattern: string, chain: string[]): Promise<string[]> {
  if (/^(https?:\/\/|~\/|\{env:)/.test(pattern) || path.isAbsolute(pattern)) return [pattern];
  const files = [];
  for (const cwd of chain) for await (const name of glob(pattern, { cwd })) files.push(path.resolve(cwd, name));
  return files;
}

/** Of one .opencode folder: its agents and its package.json as they are, and a module that stands for each tool. */
async function filesOf(own: string): Promise<[string, string][]> {
  const lists = ['agent', 'agents', 'mode', 'modes'].map(async (kind) => {
    const names = await readdir(path.join(own, kind), { recursive: true }).catch(() => []);
    return names.filter((name) => name.endsWith('.md')).map((name) => path.join(kind, name));
  });
  const names = [...(await Promise.all(lists)).flat(), 'package.json'];
  const copies = names
    .filter((name) => existsSync(path.join(own, name)))
    .map(async (name): Promise<[string, string]> => [name, await readFile(path.join(own, name), 'utf8')]);
  const tools = (await modulesIn(own, 'tool')).map((file): [string, string] => {
    const url = JSON.stringify(pathToFileURL(file).href);
    const text = `import * as tool from ${url};\nexport * from ${url};\nexport default tool.default;\n`;
    return [path.join('tools', path.basename(file)), text];
  });
  return [...(await Promise.all(copies)), ...tools];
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
  const lists = {
    $schema: 'https://opencode.ai/config.json',
    plugin,
    instructions: (await Promise.all(instructions)).flat(),
    skills: { paths: [...skills.filter((each) => existsSync(each)), ...configs.flatMap((each) => each.skills.paths)] },
  };
  const files = Object.fromEntries((await Promise.all(owns.map(filesOf))).flat());
  const hasCode = plugin.length > 0 || Object.keys(files).some((name) => name.startsWith('tools'));
  files['opencode.json'] = JSON.stringify([...configs, lists].reduce(merge, {}));
  return {
    folder: await generatedFolder(home, files),
    needsPackages: hasCode && !owns.some((own) => existsSync(path.join(own, 'node_modules'))),
  };
}
