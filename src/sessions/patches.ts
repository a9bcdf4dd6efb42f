// A session's pending changes as a patch: for `git apply`, or for a model to read.
import { dirname } from 'node:path';
import type { Scope } from '../changes/review';
import { repositoryTop } from '../changes/copies/layout';
import { isInside, relativePath } from '../runtime/paths';
import { labelOf } from './policy';
import type { Session } from './session';

/** In characters. */
const ROOM = 150_000;

/** Paths are from the top of the repository, as `git apply` wants them. With several, each one's name comes first. */
export function patchFor({ changes, summary, copy }: Session): Promise<Buffer> {
  const inPlace = () => [...new Set(summary.folders.map((folder) => repositoryTop(folder) ?? folder))];
  const tops = copy?.layout.places.map(({ to }) => to) ?? inPlace();
  return changes.patch((path) => {
    const top = tops.find((each) => isInside(each, path));
    return top && relativePath(tops.length > 1 ? dirname(top) : top, path);
  });
}

/** "" if nothing has changed. A long file, such as a lock file, does not crowd out the others. */
export async function diffForReading({ changes, summary }: Session, scope?: Scope, room = ROOM): Promise<string> {
  const { folders } = summary;
  const nameOf = (path: string) =>
    folders.some((folder) => isInside(folder, path)) ? labelOf(folders, path).replace(/^(\.\.\/)+/, '') : undefined;
  const parts = (await changes.patch(nameOf, { scope, forReading: true })).toString().split(/^(?=diff --git )/m);
  const fits = new Set(parts.toSorted((a, b) => a.length - b.length).filter(({ length }) => (room -= length) >= 0));
  return parts.map((part) => (fits.has(part) ? part : `${part.split('\n', 1)[0]}\n(too long to include)\n`)).join('');
}
