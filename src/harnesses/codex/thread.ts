// Opens the thread that a connection talks in: a new one, an earlier one, or a copy of part of one.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FailureError, messageOf } from '../../core/failure';
import type { Launch } from '../harness';
import { hasRecord } from '../history';
import { projectFolders, projectInstructions } from '../instructions';
import { isInAny } from '../reading';
import {
  addedInstructions,
  APPROVALS,
  hasBuiltinTools,
  isPrivate,
  NAME,
  threadSettings,
  type Findings,
} from './launch';
import type { Rpc } from './rpc';
import { keepTold } from './told';
import { PLAN_TOOL } from './tools';
import { configReply, skillsReply, storedReply, threadReply, type OwnConfig } from './wire';

const UNKNOWN_HISTORY =
  /no rollout found|invalid (session|thread) id|\b(turn|thread)\b.*not found|thread-store internal error/i;
/** A fork's own file holds only what followed. */
const SPOKEN = /"type":"UserMessage"|"role":"assistant"|"forked_from_id":"/;
const HELD_ELSEWHERE = /already has an active writer/;

interface Thread {
  id: string;
  resumed: boolean;
  model: string;
  effort?: string;
  hiddenSkills: string[];
}

/** Adds the profile's skills. Returns those of `~/.agents`, which Codex finds whatever its home is. */
async function arrangeSkills(rpc: Rpc, { profile, home }: Launch): Promise<string[]> {
  const { skills: roots = [] } = profile;
  const listed = isPrivate(profile) ? skillsReply.parse(await rpc.call('skills/list')).data : [];
  if (roots.length > 0) await rpc.call('skills/extraRoots/set', { extraRoots: roots });
  return listed
    .flatMap(({ skills }) => skills)
    .flatMap(({ path, scope }) => (scope === 'user' && !isInAny([home, ...roots], path) ? path : []));
}

async function filtersEnv({ profile, folders }: Launch, own: OwnConfig): Promise<boolean> {
  const { exclude, filters } = own.shell_environment_policy ?? {};
  if (exclude ?? filters) return true;
  const files = profile.projectConfig
    ? projectFolders(folders[0]).map((each) => join(each, '.codex', 'config.toml'))
    : [];
  const texts = await Promise.all(files.map((file) => readFile(file, 'utf8').catch(() => '')));
  return texts.some((text) => text.includes('shell_environment_policy'));
}

async function lookUp(rpc: Rpc, launch: Launch): Promise<Findings> {
  const [first, ...further] = launch.folders;
  // Codex reads no AGENTS.md of a repository that it does not trust, nor ever one of a further folder.
  const unread = [...(launch.profile.projectConfig ? [] : projectFolders(first).reverse()), ...further];
  const [reply, hiddenSkills, instructions] = await Promise.all([
    rpc.call('config/read'),
    arrangeSkills(rpc, launch),
    projectInstructions(unread, { pass: ['AGENTS.override.md', 'AGENTS.md'] }, launch.log),
  ]);
  const own = configReply.parse(reply).config;
  return { own, hiddenSkills, filtersEnv: await filtersEnv(launch, own), projectInstructions: instructions };
}

async function isBlank(rpc: Rpc, threadId: string | undefined): Promise<boolean> {
  const file = storedReply.safeParse(await rpc.attempt('thread/read', { threadId })).data?.thread.path;
  // It compresses old files.
  return file?.endsWith('.jsonl') === true && (await hasRecord(file, SPOKEN)) === false;
}

/** Undefined if Codex does not have that history, or cannot read it. Any other failure must not cost the user theirs. */
async function reopen(rpc: Rpc, { resume, forkAt, log }: Launch, settings: object): Promise<unknown> {
  const params = { ...settings, threadId: resume, excludeTurns: true };
  if (await isBlank(rpc, resume)) return undefined;
  try {
    if (forkAt) return await rpc.call('thread/fork', { ...params, lastTurnId: forkAt });
    return await rpc.call('thread/resume', params).catch((error: unknown) => {
      if (HELD_ELSEWHERE.test(messageOf(error))) return rpc.call('thread/fork', params);
      throw error;
    });
  } catch (error) {
    if (error instanceof FailureError || !UNKNOWN_HISTORY.test(messageOf(error))) throw error;
    log.info(`${NAME} cannot go on with ${resume}: ${messageOf(error)}`);
    return undefined;
  }
}

export async function openThread(rpc: Rpc, launch: Launch): Promise<Thread> {
  const findings = await lookUp(rpc, launch);
  const settings = threadSettings(launch, findings);
  const earlier = launch.resume ? await reopen(rpc, launch, settings) : undefined;
  const dynamicTools = hasBuiltinTools(launch.profile) ? [PLAN_TOOL] : [];
  const { ephemeral } = launch;
  const reply = threadReply.parse(
    earlier ?? (await rpc.call('thread/start', { ...settings, dynamicTools, ephemeral })),
  );

  if (reply.approvalPolicy !== APPROVALS.approvalPolicy || reply.approvalsReviewer !== APPROVALS.approvalsReviewer) {
    const message = `${NAME}'s managed settings do not let it ask Hitch before each edit and command. Ask your administrator to allow the approval policy "untrusted", or use another harness.`;
    throw new FailureError({ kind: 'bad-profile', message, fixes: [{ action: 'edit-profiles' }] });
  }
  const thread = { id: reply.thread.id, resumed: earlier !== undefined };
  if (!ephemeral) await keepTold(rpc, launch, thread, addedInstructions(launch, findings));
  return {
    ...thread,
    model: reply.model,
    effort: reply.reasoningEffort ?? undefined,
    hiddenSkills: findings.hiddenSkills,
  };
}
