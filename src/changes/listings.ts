// What a scan remembers of each name for the next. Every name is still listed and every file's times are still read:
// this only spares building its path, matching the ignore rules and writing out its stamp, which cost more than that.
import type { Dirent, Stats } from 'node:fs';
import { stampOf } from './disk';
import type { IgnoreRules } from './ignore-rules';
import { hasStamp, namesOf, noStamps, setStamp, type Sight } from './sight';
import { below, type Entry } from './snapshot';

/** By folder. */
export type Listings = Map<string, Listing>;

export class Listing {
  readonly sight: Sight;
  readonly children: Listed[];

  constructor(folder: string, path: string, found: Dirent[]) {
    const stamps = noStamps(found.length);
    this.sight = { path, names: namesOf(found), stamps };
    this.children = found.map((child, index) => new Listed(folder, child.name, child.isDirectory(), stamps, index));
  }

  matches(found: Dirent[]): boolean {
    const { children } = this;
    return (
      found.length === children.length &&
      found.every((child, at) => children[at]?.name === child.name && children[at].isFolder === child.isDirectory())
    );
  }
}

export class Listed {
  readonly path: string;
  /** The entry whose stamp is among its folder's. */
  stamped: Entry | undefined;
  /** The rules that were found not to match it. */
  private clearedBy: object | undefined;

  constructor(
    private readonly folder: string,
    readonly name: string,
    readonly isFolder: boolean,
    private readonly stamps: Float64Array,
    private readonly index: number,
  ) {
    this.path = below(folder, name);
  }

  /** @param scope `rules.scopeOf` its folder */
  isIgnored(rules: IgnoreRules, scope: object): boolean {
    if (this.clearedBy === scope) return false;
    const ignored = this.name === '.git' || rules.ignores(this.folder, this.path, this.isFolder);
    if (!ignored && !rules.isExcepted(this.path)) this.clearedBy = scope;
    return ignored;
  }

  hasStampOf(entry: Entry & { kind: 'file' }, stats: Stats): boolean {
    if (entry === this.stamped) return hasStamp(this.stamps, this.index, stats);
    if (entry.stamp !== stampOf(stats)) return false;
    this.stamped = entry;
    setStamp(this.stamps, this.index, stats);
    return true;
  }
}
