// A second thread that finds unchanged folders ahead of a scan. The scan never waits for it, and looks for itself
// wherever it has no verdict, so a thread that is slow or dead costs only time.
import { Worker } from 'node:worker_threads';
import type { Listing, Listings } from './listings';
import { Verdict, type Round } from './sight';

/** Below this, a scan is over before the thread could help. */
const WORTHWHILE_NAMES = 2000;

/** The lookout's help with one scan. */
export interface Watch {
  /** The folder was found as listed, since the scan began. Ask once. */
  confirms(listing: Listing): boolean;
  end(): void;
}

export class Lookout {
  private thread: Worker | undefined;

  /** @param script the bundle of lookout-thread.ts */
  constructor(
    private readonly script: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  watch(listings: Listings): Watch | undefined {
    const all = [...listings.values()];
    if (all.reduce((sum, { children }) => sum + children.length, 0) < WORTHWHILE_NAMES) return undefined;
    const verdicts = new Int8Array(new SharedArrayBuffer(all.length));
    this.send({ sights: all.map(({ sight }) => sight), verdicts });
    const places = new Map(all.map((listing, at) => [listing, at]));
    return {
      confirms(listing) {
        const at = places.get(listing);
        return at !== undefined && Atomics.exchange(verdicts, at, Verdict.taken) === Verdict.same;
      },
      end: () => void verdicts.fill(Verdict.taken),
    };
  }

  dispose(): void {
    void this.thread?.terminate();
  }

  private send(round: Round): void {
    try {
      this.thread ??= new Worker(this.script).on('error', this.onError);
      this.thread.unref();
      this.thread.postMessage(round);
    } catch (error) {
      this.onError(error);
    }
  }
}
