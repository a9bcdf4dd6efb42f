// The lookout's thread, a bundle of its own. It starts at the far end of the folders and works towards the scan.
import { parentPort } from 'node:worker_threads';
import { stillHolds, Verdict, type Round } from './sight';

parentPort?.on('message', ({ sights, verdicts }: Round) => {
  for (const [at, sight] of [...sights.entries()].reverse()) {
    if (Atomics.load(verdicts, at) === Verdict.open && stillHolds(sight))
      Atomics.compareExchange(verdicts, at, Verdict.open, Verdict.same);
  }
});
