import { Heights } from './heights';
import { ROOT, type Enters, type Outline } from './outline';

/**
 * A number for each item, such as its height, with running sums in the outline's order. Each call sums its own
 * children, so a step that arrives in the middle of the page costs O(log n) for each call above it.
 */
export class Sums {
  private readonly own: number[] = [];
  private readonly groups = new Map<number, Heights>();

  /** `enters`: whose children count. When that changes for an item, `set` it again. */
  constructor(
    private readonly outline: Outline,
    private readonly enters: Enters,
  ) {}

  get total(): number {
    return this.groups.get(ROOT)?.total ?? 0;
  }

  set(index: number, value: number): void {
    this.own[index] = value;
    for (let at = index; at !== ROOT; at = this.outline.parentOf(at)) {
      const parent = this.outline.parentOf(at);
      const group = this.groups.get(parent) ?? new Heights();
      this.groups.set(parent, group);
      const position = this.outline.positionOf(at);
      while (group.length < position) group.set(group.length, 0);
      group.set(position, this.ownOf(at) + (this.groupUnder(at)?.total ?? 0));
    }
  }

  /** The sum of all that comes before the item. */
  offsetOf(index: number): number {
    let offset = 0;
    for (let at = index; at !== ROOT; at = this.outline.parentOf(at)) {
      const parent = this.outline.parentOf(at);
      const group = this.groups.get(parent);
      offset += this.ownOf(parent) + (group?.offsetOf(Math.min(this.outline.positionOf(at), group.length)) ?? 0);
    }
    return offset;
  }

  /** The item that covers `offset`; the first or the last for one outside, and `ROOT` if there is none. */
  indexAt(offset: number): number {
    let index = ROOT;
    let rest = offset;
    for (let group = this.groups.get(ROOT); group; group = rest < 0 ? undefined : this.groupUnder(index)) {
      const position = group.indexAt(rest);
      index = this.outline.childrenOf(index)[position] ?? index;
      rest -= group.offsetOf(position) + this.ownOf(index);
    }
    return index;
  }

  private ownOf(index: number): number {
    return this.own[index] ?? 0;
  }

  private groupUnder(index: number): Heights | undefined {
    return this.enters(index) ? this.groups.get(index) : undefined;
  }
}
