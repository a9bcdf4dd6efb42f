// Which item stands under which. Items come in the order of time, but a sub-agent's are shown under its call.
import type { Item } from '../../core/items';

/** The parent of the items that stand under no call. */
export const ROOT = -1;

/** Whether to go into an item's children. */
export type Enters = (index: number) => boolean;

export class Outline {
  private readonly parents: number[] = [];
  private readonly positions: number[] = [];
  private readonly children = new Map<number, number[]>();

  constructor(private readonly items: readonly Item[]) {}

  /** Places the next item. Approvals and questions name no parent, so no fold can hide them. */
  add(item: Item): void {
    const index = this.parents.length;
    const named = ('parent' in item ? item.parent : undefined) ?? ROOT;
    const parent = named < index && this.items[named]?.kind === 'tool' ? named : ROOT;
    const siblings = this.children.get(parent) ?? [];
    this.children.set(parent, siblings);
    this.parents.push(parent);
    this.positions.push(siblings.push(index) - 1);
  }

  parentOf(index: number): number {
    return this.parents[index] ?? ROOT;
  }

  /** Its place among its parent's children. */
  positionOf(index: number): number {
    return this.positions[index] ?? 0;
  }

  childrenOf(index: number): readonly number[] {
    return this.children.get(index) ?? [];
  }

  /** The calls that it stands under, the nearest first. */
  ancestorsOf(index: number): number[] {
    const ancestors = [];
    for (let at = this.parentOf(index); at !== ROOT; at = this.parentOf(at)) ancestors.push(at);
    return ancestors;
  }

  next(index: number, enters: Enters): number | undefined {
    let next = enters(index) ? this.childrenOf(index)[0] : undefined;
    for (let at = index; next === undefined && at !== ROOT; at = this.parentOf(at)) next = this.sibling(at, 1);
    return next;
  }

  previous(index: number, enters: Enters): number | undefined {
    const sibling = this.sibling(index, -1);
    if (sibling !== undefined) return this.lastOf(sibling, enters);
    const parent = this.parentOf(index);
    return parent === ROOT ? undefined : parent;
  }

  /** The last item under this one, or else itself. */
  lastOf(index: number, enters: Enters): number {
    for (let at = index; ;) {
      const child = at === ROOT || enters(at) ? this.childrenOf(at).at(-1) : undefined;
      if (child === undefined) return at;
      at = child;
    }
  }

  private sibling(index: number, step: 1 | -1): number | undefined {
    return this.childrenOf(this.parentOf(index))[this.positionOf(index) + step];
  }
}
