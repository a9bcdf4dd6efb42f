// The rows of a transcript, with the patches that say how they have changed.
import { applyPatch, type Item, type Patch } from './items';

export class Rows {
  items: Item[] = [];
  private patches: Patch[] = [];

  set(index: number, item: Item): void {
    this.emit({ op: 'set', index, item });
  }

  push(item: Item): void {
    this.set(this.items.length, item);
  }

  append(index: number, text: string): void {
    this.emit({ op: 'append', index, text });
  }

  takePatches(): Patch[] {
    return this.patches.splice(0);
  }

  private emit(patch: Patch): void {
    applyPatch(this.items, patch);
    this.patches.push(patch);
  }
}
