import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** These time the editor or the page. At the end of their layer, `npm test` no longer runs others beside them. */
const isTimed = ({ moduleId }) => /\/ui\/(chat|page-find|page-load|review-edges)\.test\.js$/.test(moduleId);

class TimedLast extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => isTimed(a) - isTimed(b));
  }
}

const layer = (name, options) => ({ test: { name, include: [`test/${name}/**/*.test.{js,mjs}`], ...options } });

export default defineConfig({
  test: {
    sequence: { sequencer: TimedLast },
    projects: [
      // By default vitest leaves a core free, which on two cores means one file at a time.
      layer('unit', { testTimeout: 60_000, maxWorkers: 2 }),
      layer('conformance', { testTimeout: 240_000, hookTimeout: 120_000, maxWorkers: 2 }),
      layer('editor', { testTimeout: 600_000, fileParallelism: false }),
      layer('ui', { testTimeout: 240_000, hookTimeout: 240_000, fileParallelism: false }),
      layer('screenshots', { testTimeout: 240_000, hookTimeout: 240_000 }),
      layer('bench', {
        include: ['test/bench/*.bench.mjs'],
        globalSetup: 'test/bench/report.mjs',
        testTimeout: 3_600_000,
        hookTimeout: 240_000,
        fileParallelism: false,
      }),
    ],
  },
});
