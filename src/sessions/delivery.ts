// Hands the user's message to the harness, with all that Hitch has to add to it.
import { existsSync } from 'node:fs';
import { inCopy } from '../changes/copies/layout';
import { commandIn, type Attachment, type Message } from '../core/attachments';
import { FailureError, messageOf } from '../core/failure';
import type { Item } from '../core/items';
import type { CopyLayout } from '../core/journal';
import { isNews } from '../core/untold';
import type { Prompt } from '../harnesses/harness';
import { within } from '../runtime/time';
import { isThreadOf, type Live } from './agent';
import { briefOf, needsBrief } from './brief';
import { block, notesOf } from './context';
import { refusedPrompts, unsureSteers } from './result';
import { pathsChangedBy } from './turn-files';
import type { TurnOptions } from './turn-options';

export const COMPACT = { name: 'compact', description: 'Shorten the conversation, to make room in the context' };

/** How long a harness gets to name its context window. */
const SIZE_MS = 2000;

const NOTICES = {
  summary: 'This agent does not have the conversation so far, so Hitch gave it a summary.',
  lost: 'This agent could not resume its own history, which is gone, damaged or held by another window, so Hitch gave it a summary.',
};

const REFUSED = 'This earlier request met a usage limit and got no answer. The new one may add to it or replace it:';

type Place = Pick<TurnOptions, 'host' | 'dir' | 'journal' | 'agent' | 'changes' | 'origins'>;
export type Told = 'brief' | 'news' | undefined;

interface Brief {
  text: string;
  notice?: string;
}

export const looksLikeCommand = (message: Message): boolean => commandIn(message.text) !== undefined;

export const isCompact = ({ text }: Message): boolean => text.trim() === `/${COMPACT.name}`;

export async function isCommand(message: Message, { connection }: Live): Promise<boolean> {
  const name = commandIn(message.text)?.name;
  return name !== undefined && ((await connection.isCommand?.(name)) ?? false);
}

/** The user attaches their own files, and an isolated agent must be pointed at its copies of them. */
function copied(layout: CopyLayout, attachment: Attachment): Attachment {
  const path = 'path' in attachment && inCopy(layout, attachment.path);
  return path && existsSync(path) ? { ...attachment, path } : attachment;
}

/** @param told what Hitch has to say about this message alone @throws FailureError */
export async function promptOf(place: Place, message: Message, told: string[] = []): Promise<Prompt> {
  const { host, dir, journal, origins } = place;
  try {
    const { folders, nature } = journal.transcript;
    const attachments = (message.attachments ?? []).map((each) => (nature.copy ? copied(nature.copy, each) : each));
    const { context, images } = await host.attachments.expand(attachments, { dir, folders, origins });
    return { context: [...told.map(block), ...context], text: message.text, ...(images?.length && { images }) };
  } catch (error) {
    throw new FailureError({ kind: 'crashed', message: messageOf(error) });
  }
}

/** The message, after those that the agent may have missed in its last turn. @throws FailureError */
export function promptAfter(place: Place, history: Item[], message: Message, told: string[]): Promise<Prompt> {
  const past = message.text.startsWith('/') ? [] : history;
  const missed = unsureSteers(past);
  const refused = refusedPrompts(past).filter((text) => !message.text.includes(text));
  const again = [
    ...missed.map(({ text }) => `The user sent this during your last turn, which broke off:\n${text}`),
    ...refused.map((text) => `${REFUSED}\n${text}`),
  ];
  const attachments = [...missed, message].flatMap((each) => each.attachments ?? []);
  return promptOf(place, { text: message.text, attachments }, [...again, ...told]);
}

/** What the agent lacks of the conversation, if anything. @param history the rows up to this prompt */
export async function briefFor({ journal, changes }: Place, live: Live, history: Item[]): Promise<Brief | undefined> {
  const { threads, turns, untold, folders, windows } = journal.transcript;
  const parked = live.informed ? threads.parked?.find((thread) => isThreadOf(live.profile, thread)) : undefined;
  const items = parked ? history.slice(parked.seen) : live.informed ? [] : history;
  if (!needsBrief(items)) return undefined;
  // A turn that a fork inherited is older than all of the fork's own.
  const missed = turns.slice(
    Math.max(
      0,
      turns.findIndex(({ id }) => id === parked?.turn),
    ),
  );
  const [written = [], window = windows.get(live.profile.name)] = await Promise.all([
    pathsChangedBy(
      changes,
      missed.map(({ id }) => id),
    ),
    within(SIZE_MS, live.connection.contextSize?.() ?? Promise.resolve(undefined)),
  ]);
  // The notes that follow name these.
  const recent = new Set(untold.news().undone);
  const unheard = untold.missedSince(parked?.turn);
  const undone = unheard.undone.filter((path) => !recent.has(path));
  const changed = [...new Set([...written, ...unheard.redone, ...unheard.diverged])];
  const notes = unheard.notes.filter((note) => !untold.news().notes.includes(note));
  const text = briefOf({ items, catchingUp: parked !== undefined, folders, changed, undone, notes, window });
  if (live.lostThread) return { text, notice: NOTICES.lost };
  // A marker says it already.
  return { text, notice: parked || history.at(-1)?.kind === 'handoff' ? undefined : NOTICES.summary };
}

/** Says what went with the prompt that the agent is told only once. */
export function deliver(
  { journal, agent }: Place,
  live: Live,
  prompt: Prompt,
  asCommand: boolean,
  brief?: Brief,
): Told {
  const { connection } = live;
  const notice = (text: string) => journal.add({ type: 'notice', level: 'info', text });
  if (isCompact(prompt) && connection.compact) return void connection.compact();
  const { transcript } = journal;
  if (asCommand) {
    // A summary has to wait for a prompt that can carry it.
    if (!brief) agent.informed(live);
    if (prompt.context.length > 0 || prompt.images)
      notice('A command is sent alone, so the agent got nothing attached.');
    return void connection.prompt({ context: [], text: prompt.text });
  }
  if (brief?.notice) notice(brief.notice);
  const context = [...(brief ? [brief.text] : []), ...notesOf(transcript, live.profile.mode), ...prompt.context];
  const news = isNews(transcript.untold.news());
  if (news) journal.add({ type: 'told' });
  agent.informed(live);
  connection.prompt({ ...prompt, context });
  if (brief) return 'brief';
  return news ? 'news' : undefined;
}

/** For a harness that cannot shorten its own history, or has not been given this conversation. */
export async function compactInstead({ journal, agent }: Place, history: Item[]): Promise<void> {
  if (!needsBrief(history)) return journal.add({ type: 'notice', level: 'info', text: 'There is nothing to compact.' });
  await agent.close();
  journal.add({ type: 'thread-dropped' });
  const text = 'Compacted. The next prompt starts the agent afresh, with a summary that leaves out tool output.';
  journal.add({ type: 'notice', level: 'info', text });
}
