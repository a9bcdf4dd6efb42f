// Pairs the lines that two texts share, in bounded time. Myers' search finds the best pairing but takes the square
// of the number of edits, so large changes are first cut into small ones at lines that occur once on each side.
import { diffArrays } from 'diff';

/** Myers' search gives up on a stretch after this many edits. */
const MAX_EDITS = 300;
/** The steps of all searches in one comparison. Once they are spent, only easy stretches are still paired. */
const BUDGET = 400_000;
const EASY_EDITS = 8;
/** Where every line repeats, a run of several may still occur only once. */
const ANCHOR_WIDTHS = [1, 4, 16];
const MAX_DEPTH = 4;

/** Lines as numbers, and the place of each in its text. */
interface Side {
  ids: number[];
  places: number[];
}

/** Calls `pair` with the places of equal lines, in ascending order on both sides. */
export function matchLines(a: readonly string[], b: readonly string[], pair: (i: number, j: number) => void): void {
  if (a.length === 0 || b.length === 0) return;
  const numbers = new Map<string, number>();
  const sideOf = (lines: readonly string[]): Side => ({
    ids: lines.map((line) => {
      const id = numbers.get(line);
      if (id === undefined) numbers.set(line, numbers.size);
      return id ?? numbers.size - 1;
    }),
    places: lines.map((_, place) => place),
  });
  const [left, right] = [sideOf(a), sideOf(b)];
  new Matcher(numbers.size, pair).match(left, right, 0);
}

const slice = ({ ids, places }: Side, from: number, to?: number): Side => ({
  ids: ids.slice(from, to),
  places: places.slice(from, to),
});

class Matcher {
  private budget = BUDGET;
  /** For each line, the last call of `shared` that saw it. */
  private readonly seen: Uint32Array;
  private calls = 0;

  constructor(
    distinct: number,
    private readonly emit: (i: number, j: number) => void,
  ) {
    this.seen = new Uint32Array(distinct);
  }

  match(left: Side, right: Side, depth: number): void {
    // Lines that the other side lacks cannot match. Leaving them out makes most large edits small.
    const [a, b] = [this.shared(left, right), this.shared(right, left)];
    if (a.ids.length === 0 || this.search(a, b) || depth === MAX_DEPTH) return;
    for (const width of ANCHOR_WIDTHS) {
      const anchors = findAnchors(a.ids, b.ids, width);
      if (anchors.length === 0) continue;
      let [i, j] = [0, 0];
      for (const [x, y] of anchors) {
        if (x > i && y > j) this.match(slice(a, i, x), slice(b, j, y), depth + 1);
        this.pair(a, x, b, y);
        [i, j] = [x + 1, y + 1];
      }
      return this.match(slice(a, i), slice(b, j), depth + 1);
    }
  }

  private shared({ ids, places }: Side, other: Side): Side {
    const call = ++this.calls;
    for (const id of other.ids) this.seen[id] = call;
    const isShared = (id = 0) => this.seen[id] === call;
    return { ids: ids.filter((id) => isShared(id)), places: places.filter((_, at) => isShared(ids[at])) };
  }

  /** False if the two differ too much. */
  private search(a: Side, b: Side): boolean {
    const maxEditLength = this.budget > 0 ? MAX_EDITS : EASY_EDITS;
    const runs = diffArrays(a.ids, b.ids, { maxEditLength });
    let [i, j, edits] = [0, 0, runs ? 0 : maxEditLength];
    for (const { added, removed, count } of runs ?? []) {
      if (added || removed) edits += count;
      else for (let n = 0; n < count; n++) this.pair(a, i + n, b, j + n);
      if (!added) i += count;
      if (!removed) j += count;
    }
    this.budget -= edits ** 2;
    return runs !== undefined;
  }

  private pair(a: Side, i: number, b: Side, j: number): void {
    this.emit(a.places[i] ?? 0, b.places[j] ?? 0);
  }
}

/** Where each run of `width` lines starts, by its hash; -1 if it occurs more than once. */
function startsOf(ids: number[], width: number): Map<number, number> {
  const starts = new Map<number, number>();
  for (let at = 0; at + width <= ids.length; at++) {
    let hash = 0;
    for (let n = 0; n < width; n++) hash = (Math.imul(hash, 0x9e3779b1) + (ids[at + n] ?? 0)) | 0;
    starts.set(hash, starts.has(hash) ? -1 : at);
  }
  return starts;
}

interface Chain {
  pair: [number, number];
  previous: Chain | undefined;
}

/** The longest ascending series among the runs that occur once on each side. */
function findAnchors(a: number[], b: number[], width: number): [number, number][] {
  const inB = startsOf(b, width);
  /** For each length, the chain that ends earliest in `b`. */
  const best: Chain[] = [];
  for (const [hash, i] of startsOf(a, width)) {
    const j = inB.get(hash) ?? -1;
    if (i < 0 || j < 0 || a[i] !== b[j]) continue;
    let [low, high] = [0, best.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((best[middle]?.pair[1] ?? j) < j) low = middle + 1;
      else high = middle;
    }
    best[low] = { pair: [i, j], previous: low > 0 ? best[low - 1] : undefined };
  }
  const anchors: [number, number][] = [];
  for (let chain = best.at(-1); chain; chain = chain.previous) anchors.push(chain.pair);
  return anchors.reverse();
}
