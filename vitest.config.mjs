import { defineConfig } from 'vitest/config';

const layer = (name, options) => ({ test: { name, include: [`test/${name}/**/*.test.{js,mjs}`], ...options } });

export default defineConfig({
  test: {
    projects: [
      // By default vitest leaves a core free, which on two cores means one file at a time.
      layer('unit', { testTimeout: 60_000, maxWorkers: 2 }),
      layer('conformance', { testTimeout: 240_000, hookTimeout: 120_000, maxWorkers: 2 }),
      layer('editor', { testTimeout: 600_000, fileParallelism: false }),
      layer('ui', { testTimeout: 240_000, hookTimeout: 240_000, fileParallelism: false }),
    ],
  },
});
