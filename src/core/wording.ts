// Sentences that the chat page, the editor and the exports share.
import type { Changed, Handoff } from './items';
import { plural } from './plural';

export const describeHandoff = ({ from, to }: Handoff): string => `Switched from ${from} to ${to}`;

/** Such as "Already changed 5 files: a.ts, b.ts and 3 more." */
export function describeChanged({ count, paths }: Changed, shown: (path: string) => string): string {
  const more = count > paths.length ? ` and ${count - paths.length} more` : '';
  return `Already changed ${plural(count, 'file')}${paths.length > 0 ? `: ${paths.map(shown).join(', ')}${more}` : ''}.`;
}
