import { setImmediate as nextTask } from 'node:timers/promises';

const SLICE_MS = 15;

/** For long synchronous loops: `if (pace.due) await pace.rest()` keeps the extension host responsive. */
export class Pace {
  private since = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get due(): boolean {
    return performance.now() - this.since > SLICE_MS;
  }

  async rest(): Promise<void> {
    await nextTask();
    this.signal?.throwIfAborted();
    this.since = performance.now();
  }
}
