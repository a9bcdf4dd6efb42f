// Where a private copy lies, and which of the user's paths each of its paths stands for.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { CopyLayout } from '../../core/journal';
import { isInside, outermost } from '../../runtime/paths';

/** In a copy's folder, beside the copied ones: what Hitch stores about it. It goes when the copy does. */
export const OWN = '.hitch';

/** The nearest folder at or above this one that has a `.git`. */
export function repositoryTop(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryTop(dirname(folder));
}

/** A folder inside a repository keeps its place in it, so that git and the project's tools find the top. */
export function layoutFor(dir: string, folders: readonly string[]): CopyLayout {
  const taken = new Set([OWN]);
  const places = outermost(folders.map((folder) => repositoryTop(folder) ?? folder)).map((from) => {
    const plain = basename(from) || 'root';
    let name = plain;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${plain}-${number}`;
    taken.add(name.toLowerCase());
    return { from, to: join(dir, name) };
  });
  return { dir, places };
}

/** The copy's path for one of the user's. Nothing if that lies outside what was copied. */
export function inCopy({ dir, places }: CopyLayout, path: string): string | undefined {
  const place = isInside(dir, path) ? undefined : places.find(({ from }) => isInside(from, path));
  return place && join(place.to, relative(place.from, path));
}

/** The user's path for one of the copy's. */
export function originOf({ places }: CopyLayout, path: string): string | undefined {
  const place = places.find(({ to }) => isInside(to, path));
  return place && join(place.from, relative(place.to, path));
}

/** The folder of the copy that holds `path`, if one of those in `copies` does. */
export function copyAround(copies: string, path: string): string | undefined {
  const [name] = isInside(copies, path) ? relative(copies, path).split(sep) : [];
  return name ? join(copies, name) : undefined;
}
