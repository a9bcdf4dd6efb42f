// Sentences that the chat page, the editor and the exports share.
import type { Changed, Handoff } from './items';
import { plural } from './plural';

export const describeHandoff = ({ from, to }: Handoff): string => `Switched from ${from} to ${to}`;

/** Whose turn it was, and so whose tokens. */
export const describeWorkers = ({ earlier = [], profile }: { earlier?: string[]; profile: string }): string =>
  [...earlier, profile].join(' + ');

/** Such as "Already changed 5 files: a.ts, b.ts and 3 more." */
export function describeChanged({ count, paths }: Changed, shown: (path: string) => string): string {
  const more = count > paths.length ? ` and ${count - paths.length} more` : '';
  return `Already changed ${plural(count, 'file')}${paths.length > 0 ? `: ${paths.map(shown).join(', ')}${more}` : ''}.`;
}

/** Such as "17:30", in local time. The day is named unless it is today: "17:30 on Dec 28". */
export function describeTime(at: number, now = Date.now()): string {
  const date = new Date(at);
  const time = date.toLocaleTimeString(undefined, { timeStyle: 'short' });
  if (date.toDateString() === new Date(now).toDateString()) return time;
  return `${time} on ${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })}`;
}

export const describeLimitEnd = (at: number, now = Date.now()): string =>
  `The limit ${at > now ? 'resets' : 'ended'} at ${describeTime(at, now)}.`;

export function titleOf(prompt: string, length = 60): string {
  const letters = [...prompt.trim().slice(0, 1000).replace(/\s+/g, ' ')];
  return letters.length > length ? `${letters.slice(0, length).join('').trimEnd()}…` : letters.join('');
}
