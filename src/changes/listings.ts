// What a scan remembers of each name for the next. Every name is still listed and every file's times are still read:
// this only spares building its path, matching the ignore rules and writing out its stamp, which cost more than that.
import type { Stats } from 'node:fs';
import { stampOf } from './disk';
import type { IgnoreRules } from './ignore-rules';
import { below, type Entry } from './snapshot';

/** By folder, in the order of its listing. */
export type Listings = Map<string, Listed[]>;

export class Listed {
  readonly path: string;
  /** The rules that were found not to match it. */
  private clearedBy: object | undefined;
  /** The entry whose stamp the numbers are. */
  private entry: Entry | undefined;
  private size = 0;
  private mtimeMs = 0;
  private ctimeMs = 0;
  private ino = 0;

  constructor(
    private readonly folder: string,
    readonly name: string,
    readonly isFolder: boolean,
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
    const { size, mtimeMs, ctimeMs, ino } = stats;
    if (entry === this.entry)
      return size === this.size && mtimeMs === this.mtimeMs && ctimeMs === this.ctimeMs && ino === this.ino;
    if (entry.stamp !== stampOf(stats)) return false;
    [this.entry, this.size, this.mtimeMs, this.ctimeMs, this.ino] = [entry, size, mtimeMs, ctimeMs, ino];
    return true;
  }
}
