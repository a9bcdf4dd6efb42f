// What Hitch tells the agent ahead of the user's words.
import { isAside, type Item } from '../core/items';
import type { Mode } from '../core/mode';
import type { Transcript } from '../core/transcript';
import { labelOf } from './policy';

/** About 12,000 tokens, which fits the context window of every current model. */
const BRIEF_LENGTH = 48_000;
const ENTRY_LENGTH = 6000;
const MAX_FILES = 50;

export const block = (text: string) => `<hitch-context>\n${text}\n</hitch-context>`;
const cut = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

function entryOf(item: Item, folders: string[]): string[] {
  if (item.kind === 'prompt' || item.kind === 'steer') return [`User: ${cut(item.text, ENTRY_LENGTH)}`];
  if (item.kind === 'text' && !item.nested) return [`Assistant: ${cut(item.text, ENTRY_LENGTH)}`];
  if (item.kind !== 'tool' || item.nested) return [];
  const { title, subject, paths = [] } = item.call;
  const target = subject ?? paths.map((path) => labelOf(folders, path)).join(', ');
  return [`Tool (${item.status}): ${cut(`${title} ${target}`, 200)}`];
}

/** The conversation so far, for a harness that does not have it: the first request and as much of the end as fits. */
export function briefOf(history: Item[], folders: string[]): string | undefined {
  // A prompt that got no answer at all was given back to the user.
  const answered = history.filter((item, index) => {
    if (item.kind !== 'prompt') return true;
    for (let next = index + 1; ; next++) if (!isAside(history[next])) return history[next]?.kind !== 'end';
  });
  const [first, ...rest] = answered.flatMap((item) => entryOf(item, folders));
  if (!first) return undefined;
  let room = BRIEF_LENGTH - first.length;
  const from = rest.findLastIndex((entry) => (room -= entry.length) < 0) + 1;
  const entries = [first, ...(from > 0 ? [`(${from} entries left out)`] : []), ...rest.slice(from)];
  return block(`You are continuing a conversation that began elsewhere. So far:\n\n${entries.join('\n\n')}`);
}

function listFiles(folders: string[], paths: string[]): string {
  const lines = paths.slice(0, MAX_FILES).map((path) => `- ${labelOf(folders, path)}`);
  return [...lines, ...(paths.length > MAX_FILES ? [`- and ${paths.length - MAX_FILES} more`] : [])].join('\n');
}

export function notesOf({ untold, folders }: Transcript, mode: Mode): string[] {
  const { undone, redone, diverged, ...news } = untold.news();
  const list = (paths: string[]) => listFiles(folders, paths);
  const notes = [...news.notes];
  if (diverged.length > 0) {
    notes.push(
      `These files have changed since this point in the conversation. Read them again before you rely on them:\n${list(diverged)}`,
    );
  }
  if (undone.length > 0) {
    notes.push(
      `The user undid some or all of your changes in these files. Read them again before you rely on them:\n${list(undone)}`,
    );
  }
  if (redone.length > 0) notes.push(`The user brought back your changes in these files:\n${list(redone)}`);
  if (mode === 'plan')
    notes.push('For this request only, the user wants a plan. Do not change any file: edits will be refused.');
  return notes.map(block);
}
