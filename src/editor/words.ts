import { ProgressLocation, window } from 'vscode';
import { plural } from '../core/plural';
import type { Change } from './renamed';
import { labelOf } from './uris';

/** Notifications turn `[text](command:...)` into a link, and file names and titles come from agents. */
export const plain = (text: string): string => text.replaceAll('](', ']\u200b(');

export const say = (text: string): void => void window.setStatusBarMessage(`Hitch: ${text}`, 5000);

/** Shows a spinner in the status bar if the work takes long enough to notice. */
export const busy = <T>(doing: string, work: Promise<T>): PromiseLike<T> =>
  window.withProgress({ location: ProgressLocation.Window, title: `Hitch: ${doing}` }, () => work);

export function nameFiles(paths: string[]): string {
  const names = paths.slice(0, 3).map(labelOf).join(', ');
  return plain(paths.length > 3 ? `${names} and ${plural(paths.length - 3, 'other file')}` : names);
}

export const lineCounts = ({ added, removed }: { added: number; removed: number }): string =>
  [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(' ');

export const kindOf = ({ kind, from }: Change): Change['kind'] | 'renamed' => (from ? 'renamed' : kind);

/** What the lines of a diff would not show. */
export const notesOf = ({ from, notes }: Change): string[] =>
  from ? [`renamed from ${labelOf(from.path)}`, ...notes] : notes;

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export function ageOf(time: number): string {
  const age = Date.now() - time;
  const [unit, size] = UNITS.find(([, size]) => age >= size) ?? [];
  return unit ? `${plural(Math.floor(age / size), unit)} ago` : 'just now';
}
