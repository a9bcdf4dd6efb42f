// The session that a connection goes on in: the earlier one, a copy of it that is cut back, or a new one.
import type { Launch } from '../harness';
import { HttpError, type Server } from './server';
import { messagesSchema, sessionSchema } from './wire';

interface Opened {
  id: string;
  resumed: boolean;
  /** The ids of the messages that a fork has copied. */
  copied?: Set<string>;
}

export async function openSession(server: Server, launch: Launch): Promise<Opened> {
  const earlier = await findEarlier(server, launch);
  if (earlier) return earlier;
  // Without a title, opencode would spend a model call on one.
  return { id: sessionSchema.parse(await server.post('/session', { title: 'Hitch' })).id, resumed: false };
}

async function findEarlier(server: Server, { resume, forkAt, folders, log }: Launch): Promise<Opened | undefined> {
  if (!resume) return undefined;
  try {
    const { id, directory } = sessionSchema.parse(await server.get(`/session/${encodeURIComponent(resume)}`));
    // A session keeps working in the folder where it began.
    if (directory !== folders[0]) return undefined;
    if (forkAt === undefined) return (await hasMessages(server, id)) ? { id, resumed: true } : undefined;
    const copy = await fork(server, id, forkAt);
    return copy ? { id: copy, resumed: true, copied: new Set(await messageIds(server, copy)) } : undefined;
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    log.info(error.message);
    return undefined;
  }
}

/** A database that has lost its latest writes may still have the session itself. */
async function hasMessages(server: Server, id: string): Promise<boolean> {
  const latest = messagesSchema.parse(await server.get(`/session/${id}/message?limit=2`));
  // A message is stored before its words are.
  return latest.length > 1 || latest.some(({ parts }) => parts.length > 0);
}

/** The model of the session's latest answer. */
export async function latestModel(server: Server, id: string) {
  const messages = messagesSchema.parse(await server.get(`/session/${id}/message`));
  const { providerID, modelID } = messages.findLast(({ info }) => info.modelID)?.info ?? {};
  return providerID && modelID ? { providerID, modelID } : undefined;
}

const messageIds = async (server: Server, id: string) =>
  messagesSchema.parse(await server.get(`/session/${id}/message`)).map(({ info }) => info.id);

/** opencode copies the messages before the one named, and all of them if it does not know that one. */
async function fork(server: Server, id: string, at: string): Promise<string | undefined> {
  const ids = await messageIds(server, id);
  const count = ids.indexOf(at) + 1;
  if (count === 0) return undefined;
  const messageID = ids[count];
  const copy = sessionSchema.parse(await server.post(`/session/${id}/fork`, { messageID })).id;
  if (messageID || (await messageIds(server, id)).length <= count) return copy;
  // The original went on meanwhile, in another process. Now there is a message to cut at.
  return fork(server, id, at);
}
