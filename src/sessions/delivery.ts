// Hands the user's message to the harness, with all that Hitch has to add to it.
import type { Message } from '../core/attachments';
import { FailureError, messageOf } from '../core/failure';
import type { Item } from '../core/items';
import { isNews } from '../core/untold';
import type { Prompt } from '../harnesses/harness';
import type { Agent, Live } from './agent';
import { block, briefOf, notesOf } from './context';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { unsureSteers } from './result';

export const COMPACT = { name: 'compact', description: 'Shorten the conversation, to make room in the context' };

interface Place {
  host: SessionHost;
  dir: string;
  journal: Journal;
  agent: Agent;
}

export const isCompact = ({ text }: Message): boolean => text.trim() === `/${COMPACT.name}`;

export function isCommand({ text }: Message, { connection }: Live): boolean {
  const name = /^\/([\w:.-]+)(\s|$)/.exec(text)?.[1];
  return name !== undefined && (connection.isCommand?.(name) ?? false);
}

/** @param told what Hitch has to say about this message alone @throws FailureError */
export async function promptOf({ host, dir, journal }: Place, message: Message, told: string[] = []): Promise<Prompt> {
  try {
    const { folders } = journal.transcript;
    const { context, images } = await host.attachments.expand(message.attachments ?? [], { dir, folders });
    return { context: [...told.map(block), ...context], text: message.text, ...(images?.length && { images }) };
  } catch (error) {
    throw new FailureError({ kind: 'crashed', message: messageOf(error) });
  }
}

/** The message, after those that the agent may have missed in its last turn. @throws FailureError */
export function promptAfter(place: Place, history: Item[], message: Message, told: string[]): Promise<Prompt> {
  const missed = message.text.startsWith('/') ? [] : unsureSteers(history);
  const again = missed.map(({ text }) => `The user sent this during your last turn, which broke off:\n${text}`);
  const attachments = [...missed, message].flatMap((each) => each.attachments ?? []);
  return promptOf(place, { text: message.text, attachments }, [...again, ...told]);
}

/** @param history the rows before this prompt */
export function deliver({ journal, agent }: Place, live: Live, prompt: Prompt, history: Item[]): void {
  const { connection } = live;
  const notice = (text: string) => journal.add({ type: 'notice', level: 'info', text });
  if (isCompact(prompt) && connection.compact) return connection.compact();
  const { transcript } = journal;
  const brief = live.informed ? undefined : briefOf(history, transcript.folders);
  if (isCommand(prompt, live)) {
    // A summary has to wait for a prompt that can carry it.
    if (!brief) agent.informed(live);
    if (prompt.context.length > 0 || prompt.images)
      notice('A command is sent alone, so the agent got nothing attached.');
    return connection.prompt({ context: [], text: prompt.text });
  }
  if (brief) notice('This agent does not have the conversation so far, so Hitch gave it a summary.');
  const context = [...(brief ? [brief] : []), ...notesOf(transcript, live.profile.mode), ...prompt.context];
  if (isNews(transcript.untold.news())) journal.add({ type: 'told' });
  agent.informed(live);
  connection.prompt({ ...prompt, context });
}

/** For a harness that cannot shorten its own history, or has not been given this conversation. */
export async function compactInstead({ journal, agent }: Place, history: Item[]): Promise<void> {
  if (!briefOf(history, []))
    return journal.add({ type: 'notice', level: 'info', text: 'There is nothing to compact.' });
  await agent.close();
  journal.add({ type: 'thread-dropped' });
  const text = 'Compacted. The next prompt starts the agent afresh, with a summary that leaves out tool output.';
  journal.add({ type: 'notice', level: 'info', text });
}
