import { setImmediate as nextTask } from 'node:timers/promises';

/** A message to the chat needs several rounds of the event loop to leave the host, and waits a slice for each. */
const SLICE_MS = 1;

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
