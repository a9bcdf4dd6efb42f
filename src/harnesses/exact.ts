// A profile is exact: before anything starts, all that it asks for is known to be there.
import { stat } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import type { Log } from '../core/log';
import { badProfile, cannotHonour, type McpServer, type Profile, type ResolvedProfile } from '../core/profile';
import { findProgram } from '../runtime/discovery';
import { expandHome, type Env } from '../runtime/environment';
import type { Demand, Harness } from './harness';

const DEMANDS: Record<Demand, (profile: Profile | ResolvedProfile) => unknown> = {
  provider: ({ provider }) => provider,
  effort: ({ effort }) => effort,
  'home: private': ({ home }) => home === 'private',
  account: ({ account }) => account,
  'projectConfig: true': ({ projectConfig }) => projectConfig === true,
  'projectConfig: false': ({ projectConfig }) => projectConfig === false,
  instructions: ({ instructions }) => instructions,
  systemPrompt: ({ systemPrompt }) => systemPrompt,
  skills: ({ skills }) => skills?.length,
  mcp: ({ mcp = {} }) => Object.keys(mcp).length,
  'tools.builtin: false': ({ tools }) => tools?.builtin === false,
  'tools.web: false': ({ tools }) => tools?.web === false,
};

/** Reads nothing. @throws FailureError that names the field and the harness */
export function requireHonoured({ lacks = {}, capabilities }: Harness, profile: Profile | ResolvedProfile): void {
  for (const [demand, why] of Object.entries(lacks)) {
    if (DEMANDS[demand as Demand](profile)) throw cannotHonour(profile, demand.replace(/:.*/, ''), why);
  }
  const api = profile.provider?.api;
  if (api && !capabilities.apis.includes(api)) {
    const spoken = capabilities.apis.map((each) => `"${each}"`).join(' and ') || "its vendor's own API";
    throw cannotHonour(profile, 'provider.api', `it speaks only ${spoken}, and not "${api}"`);
  }
}

interface Place {
  env: Env;
  cwd: string;
  log: Log;
}

async function skillsFolder(profile: string, given: string, { env }: Place): Promise<string> {
  const folder = expandHome(given, env);
  // A relative one would let whatever repository is open supply it.
  if (!isAbsolute(folder))
    throw badProfile(profile, `"skills" has "${given}", but a path there begins at the root or with ~`);
  if ((await stat(folder).catch(() => undefined))?.isDirectory()) return folder;
  throw badProfile(profile, `"skills" names the folder ${folder}, which is not there`);
}

async function located(profile: string, name: string, server: McpServer, place: Place): Promise<McpServer> {
  if ('url' in server) return server;
  const [program = '', ...args] = server.command;
  const result = await findProgram(program, place);
  if (!result.found) throw badProfile(profile, `"mcp.${name}.command" runs "${program}", which was not found`);
  // Some CLIs give a server next to nothing of their environment.
  const env = { ...(result.env.PATH && { PATH: result.env.PATH }), ...server.env };
  return { command: [result.file, ...args.map((arg) => expandHome(arg, place.env))], env };
}

/** The profile with its skill folders and its servers' programs as absolute paths. @throws FailureError */
export async function withPaths(profile: ResolvedProfile, place: Place): Promise<ResolvedProfile> {
  const { name, skills = [], mcp = {} } = profile;
  const servers = Object.entries(mcp).map(
    async ([id, server]) => [id, await located(name, id, server, place)] as const,
  );
  return {
    ...profile,
    mcp: Object.fromEntries(await Promise.all(servers)),
    skills: await Promise.all(skills.map((folder) => skillsFolder(name, folder, place))),
  };
}
