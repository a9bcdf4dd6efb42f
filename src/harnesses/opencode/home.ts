// The files that opencode needs from Hitch.
import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { ensureFile, generatedFolder } from '../generated';
import type { Launch } from '../harness';
import { PLUGIN } from './plugin';
import { instructionFiles } from './project';
import { copyProjectConfig } from './project-config';

const LOCKFILE = JSON.stringify({ packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } });

export interface Files {
  plugin: string;
  emptyCatalogue: string;
  instructions: string[];
  systemPrompt?: string;
  /** With `projectConfig`: a config folder that stands in for the project's. */
  project?: string;
  /** This process's own, and absent until it changes to another model of the profile's provider. */
  model: string;
}

export const emptyRepository = (home: string) => path.join(home, 'empty.git');

/** With any plugin, opencode first waits for npm to install a package into each of its config folders. */
async function skipInstall(folder: string): Promise<void> {
  await mkdir(path.join(folder, 'node_modules'), { recursive: true });
  await ensureFile(path.join(folder, 'package-lock.json'), LOCKFILE);
}

/** @throws FailureError for a project's config that cannot be read. */
export async function prepareHome(launch: Launch): Promise<Files> {
  const { home, profile, folders } = launch;
  const { instructions, systemPrompt } = profile;
  const repository = emptyRepository(home);
  const [folder, project] = await Promise.all([
    generatedFolder(home, {
      'plugin.mjs': PLUGIN,
      'catalogue.json': '{}',
      ...(instructions && { 'instructions.md': instructions }),
      ...(systemPrompt && { 'system-prompt.md': systemPrompt }),
    }),
    profile.projectConfig ? copyProjectConfig(launch) : undefined,
    skipInstall(path.join(home, 'opencode')),
    ensureFile(path.join(repository, 'HEAD'), 'ref: refs/heads/main\n'),
    ...['objects', 'refs'].map((name) => mkdir(path.join(repository, name), { recursive: true })),
  ]);
  if (project && !project.needsPackages) await skipInstall(project.folder);
  return {
    plugin: path.join(folder, 'plugin.mjs'),
    emptyCatalogue: path.join(folder, 'catalogue.json'),
    instructions: [...instructionFiles(folders), ...(instructions ? [path.join(folder, 'instructions.md')] : [])],
    systemPrompt: systemPrompt && path.join(folder, 'system-prompt.md'),
    project: project?.folder,
    model: path.join(home, 'hitch', `model-${randomUUID()}`),
  };
}
