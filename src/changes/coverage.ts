import type { Snapshot } from './snapshot';
import { isUncaptured, type Gap, type Limits } from './state';

const megabytes = (bytes: number) => `${Number((bytes / 2 ** 20).toFixed(2))} MB`;

export function describeGap(gap: Gap | 'too-many', limits: Limits): string {
  switch (gap) {
    case 'too-large':
      return `larger than ${megabytes(limits.maxFileBytes)} (hitch.review.maxFileSizeMB)`;
    case 'store-full':
      return `no room in the ${megabytes(limits.maxStoreBytes)} snapshot store (hitch.review.maxStoreSizeMB)`;
    case 'too-many':
      return `past the first ${limits.maxFiles.toLocaleString('en-US')} files (hitch.review.maxFiles)`;
    case 'unreadable':
      return 'not readable';
  }
}

/** What the snapshot had to leave out beyond ignored files, in words. `undefined` if it is whole. */
export function describeCoverage(snapshot: Snapshot, limits: Limits): string | undefined {
  const gaps = new Map<Gap | 'too-many', string[]>();
  for (const [path, entry] of snapshot) {
    const isFolder = entry.kind === 'folder';
    const gap = isFolder ? entry.partial : entry.kind === 'file' && isUncaptured(entry.state) && entry.state.gap;
    if (!gap) continue;
    if (!gaps.has(gap)) gaps.set(gap, []);
    gaps.get(gap)?.push(isFolder ? `${path || '.'}/` : path);
  }
  if (gaps.size === 0) return undefined;
  const clauses = [...gaps].map(([gap, paths]) => {
    const more = paths.length > 3 ? ` and ${(paths.length - 3).toLocaleString('en-US')} more` : '';
    return `${paths.sort().slice(0, 3).join(', ')}${more}: ${describeGap(gap, limits)}`;
  });
  return `Hitch cannot undo changes to ${clauses.join('; ')}.`;
}
