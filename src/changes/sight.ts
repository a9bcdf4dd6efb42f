// What a scan saw in one folder, in a form that is cheap to send to another thread, and how to check it against the disk.
import { lstatSync, readdirSync, type Dirent, type Stats } from 'node:fs';
import { sep } from 'node:path';

export interface Sight {
  path: string;
  names: string;
  /** The stamp of each name, as numbers. */
  stamps: Float64Array;
}

const FIELDS = 4;

export const namesOf = (children: Dirent[]): string =>
  children.map((child) => (child.isDirectory() ? `${child.name}/` : child.name)).join('\0');

export const noStamps = (count: number): Float64Array => new Float64Array(count * FIELDS).fill(NaN);

export function setStamp(stamps: Float64Array, index: number, { size, mtimeMs, ctimeMs, ino }: Stats): void {
  stamps.set([size, mtimeMs, ctimeMs, ino], index * FIELDS);
}

export function hasStamp(stamps: Float64Array, index: number, { size, mtimeMs, ctimeMs, ino }: Stats): boolean {
  const at = index * FIELDS;
  return stamps[at] === size && stamps[at + 1] === mtimeMs && stamps[at + 2] === ctimeMs && stamps[at + 3] === ino;
}

/** The folder has the same names, and each name with a stamp still has it. */
export function stillHolds({ path, names, stamps }: Sight): boolean {
  try {
    const children = readdirSync(path, { withFileTypes: true });
    return (
      namesOf(children) === names &&
      children.every(
        ({ name }, index) =>
          Number.isNaN(stamps[index * FIELDS]) || hasStamp(stamps, index, lstatSync(path + sep + name)),
      )
    );
  } catch {
    return false;
  }
}

/** One scan's folders, and the verdict on each. */
export interface Round {
  sights: Sight[];
  verdicts: Int8Array;
}

export const Verdict = { open: 0, same: 1, taken: 2 } as const;
