// A long conversation on its way to the page. VS Code takes seconds over one huge message and lets no other past it,
// so the end goes first, with light stand-ins for the heavy rows before it, and those follow as the page asks.
import type { Item, Patch } from './items';

/** In characters. */
const WHOLE_END = 300_000;
const BATCH = 1_000_000;
const HEAVY = 500;

function weightOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((sum: number, each) => sum + weightOf(each), 0);
}

/** It keeps the row's place under its call, and offers nothing to press that would act on a part of the text. */
function standInFor(item: Item): Item | undefined {
  const loading = { kind: 'notice', level: 'info', text: 'Loading…' } as const;
  switch (item.kind) {
    case 'text':
    case 'thinking':
      return { ...item, text: loading.text };
    case 'tool': {
      const { call, status, nested, parent } = item;
      return {
        kind: 'tool',
        call: { kind: call.kind, title: call.title.slice(0, 80) },
        status,
        output: '',
        nested,
        parent,
      };
    }
    case 'prompt':
    case 'steer':
      return loading;
    case 'approval':
      return item.outcome && loading;
    default:
      return undefined;
  }
}

export class Backfill {
  /** What the page starts with. */
  readonly first: Item[];
  /** The rows that it has stand-ins for, oldest first. */
  private readonly owed: number[] = [];

  /** @param items the transcript's own list, so that a row is sent as it is by then and undoes no patch */
  constructor(private readonly items: readonly Item[]) {
    const weights = items.map(weightOf);
    let after = weights.reduce((sum, weight) => sum + weight, 0);
    this.first = items.map((item, index) => {
      const weight = weights[index] ?? 0;
      after -= weight;
      const standIn = weight > (after < WHOLE_END ? BATCH : HEAVY) && standInFor(item);
      if (!standIn) return item;
      this.owed.push(index);
      return standIn;
    });
  }

  get more(): boolean {
    return this.owed.length > 0;
  }

  /** The newest of the rows that are owed. */
  next(): Patch[] {
    const patches: Patch[] = [];
    for (let weight = 0, index; weight < BATCH && (index = this.owed.pop()) !== undefined;) {
      const item = this.items[index];
      if (item) patches.push({ op: 'set', index, item });
      weight += weightOf(item);
    }
    return patches;
  }
}
