// Points in a conversation, and going on from one. A point is a thread and a count of its prompts.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { RequestError, type ClientContext } from '@agentclientprotocol/sdk';
import type { Opening, OpenSession, OpenTurn } from '../acp/agent';
import { wordsOf } from '../acp/failures';
import type { Launch } from '../harness';
import { hasRecord } from '../history';
import { homeOf } from './launch';
import { forkSchema, infoSchema, rewindSchema } from './wire';

/** A prompt, an answer, or the summary that stands for them. */
const SPOKEN = /"prompt_index":|"type":"assistant"|"compaction_meta"/;

const infoOf = async (rpc: ClientContext, sessionId: string) =>
  infoSchema.parse(await rpc.request('_x.ai/session/info', { sessionId })).result;

export const contextSize = async ({ id, rpc }: OpenSession): Promise<number | undefined> =>
  (await infoOf(rpc, id)).context?.total;

/** Tells the point that the conversation has reached, and how full the context is. */
export async function takeStock({ id, rpc }: OpenSession, turn: OpenTurn): Promise<void> {
  const { turnIndex, context } = await infoOf(rpc, id);
  if (context) turn.emit({ type: 'limits', context: { used: context.used, size: context.total } });
  turn.emit({ type: 'thread', id, at: `${id}/${turnIndex}` });
}

async function cutBack(rpc: ClientContext, sessionId: string, prompts: number): Promise<void> {
  if ((await infoOf(rpc, sessionId)).turnIndex <= prompts) return;
  const params = { sessionId, targetPromptIndex: prompts, mode: 'conversation_only', force: true };
  const { success, error } = rewindSchema.parse(await rpc.request('_x.ai/rewind/execute', params));
  if (!success) throw RequestError.internalError(error);
}

/** A history that is missing altogether, Grok makes again from its other records. */
async function isBlank(home: string, thread: string): Promise<boolean> {
  const sessions = join(home, 'sessions');
  const projects = await readdir(sessions, { withFileTypes: true }).catch(() => []);
  for (const project of projects.filter((each) => each.isDirectory())) {
    const spoken = await hasRecord(join(sessions, project.name, thread, 'chat_history.jsonl'), SPOKEN);
    if (spoken !== undefined) return !spoken;
  }
  return false;
}

export async function openThread(
  launch: Launch,
  open: (thread?: string) => Promise<Opening>,
  rpc: ClientContext,
): Promise<Opening> {
  const {
    resume,
    forkAt,
    folders: [cwd],
    log,
  } = launch;
  if (resume && (await isBlank(homeOf(launch).folder, resume))) return open();
  if (forkAt === undefined) return open(resume);
  const [, thread, prompts] = /^(.+)\/(\d+)$/.exec(forkAt) ?? [];
  if (!resume || thread !== resume) return open();
  let copy: Opening | undefined;
  try {
    // A fork can cut too, but keeps the summary of a later compaction, and with it the turns that were taken back.
    const fork = await rpc.request('_x.ai/session/fork', { sourceSessionId: resume, sourceCwd: cwd, newCwd: cwd });
    copy = await open(forkSchema.parse(fork).newSessionId);
    if (copy.resumed) await cutBack(rpc, copy.id, Number(prompts));
    return copy;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    log.info(`Grok could not go on from an earlier point: ${wordsOf(error)}`);
    if (copy) await rpc.request('session/close', { sessionId: copy.id });
    return open();
  }
}
