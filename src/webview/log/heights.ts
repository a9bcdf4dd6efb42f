/** A list of heights with their running sums (a Fenwick tree): no operation takes longer than O(log n). */
export class Heights {
  private readonly heights: number[] = [];
  /** Node n, counted from 1, holds the sum of the `n & -n` heights that end at n. */
  private readonly sums: number[] = [0];

  get length(): number {
    return this.heights.length;
  }

  get total(): number {
    return this.offsetOf(this.length);
  }

  at(index: number): number {
    return this.heights[index] ?? 0;
  }

  /** Changes a height, or adds one if `index` is the length. */
  set(index: number, height: number): void {
    if (index === this.length) {
      const node = index + 1;
      this.sums.push(this.offsetOf(index) - this.offsetOf(node - (node & -node)));
    }
    const change = height - this.at(index);
    this.heights[index] = height;
    for (let node = index + 1; node <= this.length; node += node & -node) this.sums[node] = this.sum(node) + change;
  }

  truncate(length: number): void {
    if (length >= this.length) return;
    this.heights.length = length;
    this.sums.length = length + 1;
  }

  /** The sum of all heights before `index`. */
  offsetOf(index: number): number {
    let offset = 0;
    for (let node = index; node > 0; node -= node & -node) offset += this.sum(node);
    return offset;
  }

  /** The index that covers `offset`; the first or the last for one outside, and 0 in an empty list. */
  indexAt(offset: number): number {
    let index = 0;
    let rest = offset;
    for (let step = 1 << (31 - Math.clz32(this.length || 1)); step > 0; step >>= 1) {
      if (index + step >= this.length || this.sum(index + step) > rest) continue;
      index += step;
      rest -= this.sum(index);
    }
    return index;
  }

  private sum(node: number): number {
    return this.sums[node] ?? 0;
  }
}
