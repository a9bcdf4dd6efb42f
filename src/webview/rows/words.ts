// What rows show of an item. Find counts its matches in the same words, so the two cannot disagree.
import { GAP, type Item, type SmallDiff, type ToolItem } from '../../core/items';
import { shownPath } from '../../core/paths';
import { oneLine } from '../text';

export function headingOf({ call }: ToolItem, folders: readonly string[]): { title: string; subject: string } {
  const { title, subject, paths = [] } = call;
  return {
    title: oneLine(title),
    subject: oneLine(subject ?? paths.map((path) => shownPath(folders, path)).join(', ')),
  };
}

/** A diff is made before the edit is, and would mislead if that then failed. */
export const diffsOf = ({ status, diffs = [] }: ToolItem): SmallDiff[] =>
  status === 'running' || status === 'completed' ? diffs : [];

export function pathsWithoutDiff(item: ToolItem): string[] {
  const diffs = diffsOf(item);
  return item.call.paths?.filter((path) => !diffs.some((diff) => diff.path === path)) ?? [];
}

/** The start and the end of the output, or one part if nothing is missing between them. */
export function partsOf({ output, tail = '' }: ToolItem): string[] {
  return tail.startsWith(GAP) ? [output, tail.slice(GAP.length)] : [output + tail];
}

export const answerOf = ({ answers }: Extract<Item, { kind: 'question' }>, index: number): string =>
  answers?.[index]?.join(', ') || 'Skipped';
