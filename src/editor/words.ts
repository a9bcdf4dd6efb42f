import { plural } from '../core/plural';
import { labelOf } from './uris';

/** Notifications turn `[text](command:...)` into a link, and file names and titles come from agents. */
export const plain = (text: string): string => text.replaceAll('](', ']\u200b(');

export function nameFiles(paths: string[]): string {
  const names = paths.slice(0, 3).map(labelOf).join(', ');
  return plain(paths.length > 3 ? `${names} and ${plural(paths.length - 3, 'other file')}` : names);
}

export const lineCounts = ({ added, removed }: { added: number; removed: number }): string =>
  [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(' ');
